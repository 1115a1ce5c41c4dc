//! One table of tools, for `jev mcp` and for the operation lines of `jev cli`.

use crate::advice::request::{Object, Request, RouteRequest};
use crate::advice::{
    Caller, Layer, browser, execution, log, model_route, shadow_compaction, supervise,
};
use crate::text::{CleanJson, input::MB};
use anyhow::Result;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub const MAX_REQUEST_BYTES: u64 = 16 * MB;

#[derive(Default)]
pub struct Call {
    pub arguments: Value,
    /// For a receipt whose decision was not logged.
    pub decision: Option<Value>,
    /// The adapter protocol repeats the request in the result.
    pub echoes_request: bool,
}

/// What a call does besides answering. A client decides by it whether to ask a person first.
#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Reads,
    /// It adds a record to the project's replay log, and changes nothing that was there.
    Logs,
}

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub effect: Effect,
    pub schema: fn() -> Object,
    pub call: fn(&Layer, Call) -> Result<Value>,
}

impl Call {
    pub fn read<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_path_to_error::deserialize(&self.arguments)?)
    }

    fn echoing(&self, (mut result, request): (Value, Request)) -> Value {
        if self.echoes_request {
            result["_jev_request"] = CleanJson::new(log::logged_request(&request)).into_value();
        }
        result
    }
}

/// Without references, nulls or formats, each of which some client's model refuses.
pub fn schema<T: JsonSchema>() -> Object {
    let simplify = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        let fields = schema.ensure_object();
        fields.retain(|key, _| !matches!(&**key, "format" | "default" | "title"));
        for key in ["type", "enum"] {
            let Some(Value::Array(options)) = fields.get_mut(key) else {
                continue;
            };
            options.retain(|option| !option.is_null() && option != "null");
            if let ("type", [only]) = (key, &options[..]) {
                fields[key] = only.clone();
            }
        }
    });
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| (settings.inline_subschemas, settings.meta_schema) = (true, None));
    let mut fields = std::mem::take(
        settings
            .with_transform(simplify)
            .into_generator()
            .into_root_schema_for::<T>()
            .ensure_object(),
    );
    fields
        .entry("properties")
        .or_insert_with(|| Object::new().into());
    fields
}

static ADVICE: [Tool; 6] = [
    Tool {
        name: "jev_route",
        description: "Pick one capability from a closed set. The answer is advice: check its status, and execute through your own path.",
        effect: Effect::Logs,
        schema: schema::<RouteRequest>,
        call: |layer, call| {
            let request = call.read::<RouteRequest>()?.checked()?;
            Ok(call.echoing((
                layer.logged(&request, &layer.route(&request, Caller::Tool)),
                request,
            )))
        },
    },
    Tool {
        name: "jev_record_execution",
        description: "Record what the host did after a decision, once, under that decision's correlation_id.",
        effect: Effect::Logs,
        schema: schema::<execution::Arguments>,
        call: |layer, call| layer.record_execution(&call.read()?, call.decision.as_ref()),
    },
    Tool {
        name: "jev_supervise",
        description: "Judge a worker's state, and advise continue, verify, retry, finish or escalate.",
        effect: Effect::Logs,
        schema: schema::<supervise::Arguments>,
        call: |layer, call| Ok(layer.supervise(call.read()?)),
    },
    Tool {
        name: "jev_model_route",
        description: "Recommend one of the host's models for a task. It switches nothing.",
        effect: Effect::Logs,
        schema: schema::<model_route::Arguments>,
        call: |layer, call| Ok(call.echoing(layer.model_route(call.read()?)?)),
    },
    Tool {
        name: "jev_browser_step",
        description: "Advise one browser action from an observation. Clicks, selections and navigation need the host's approval.",
        effect: Effect::Logs,
        schema: schema::<browser::Arguments>,
        call: |layer, call| Ok(call.echoing(layer.browser_step(call.read()?)?)),
    },
    Tool {
        name: "jev_shadow_compaction",
        description: "Report which items of a context could be dropped. It changes nothing.",
        effect: Effect::Reads,
        schema: schema::<shadow_compaction::Arguments>,
        call: |layer, call| layer.shadow_compaction(call.read()?),
    },
];

pub fn all() -> impl Iterator<Item = &'static Tool> {
    ADVICE.iter().chain(&super::recall_tools::RECALL)
}
