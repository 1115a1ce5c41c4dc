//! What a provider is shown: sanitised, filtered, and trimmed to fit.

use super::request::{Capability, Kind, Risk};
use crate::config::FilterMode;
use crate::text::redact::{MARK, redact};
use crate::text::{anchors, budget, clip};
use serde::Serialize;
use serde_json::{Value, json};
use std::borrow::Cow;
use std::collections::BTreeSet;

pub const MAX_STATE_BYTES: usize = 6000;
pub const LIST_KEYS: [&str; 6] = [
    "messages",
    "events",
    "logs",
    "tool_results",
    "history",
    "transcript",
];
const SECRET_KEYS: &[&str] = &[
    "secret",
    "password",
    "passwd",
    "authorization",
    "cookie",
    "credential",
    "session",
    "apikey",
    "privatekey",
];
const KEPT_PER_LIST: usize = 8;

fn is_secret(key: &str, value: &Value) -> bool {
    let key = key.to_ascii_lowercase().replace(['_', '-'], "");
    // `max_tokens` and the like are counts.
    let is_a_token = key.contains("token")
        && !key.contains("tokeniz")
        && !value.is_number()
        && !value.is_boolean()
        && !value.is_null();
    is_a_token || SECRET_KEYS.iter().any(|word| key.contains(word))
}

pub fn cut(text: &str, units: usize) -> Cow<'_, str> {
    match redact(text) {
        Cow::Borrowed(text) => clip::cut(text, units),
        Cow::Owned(text) => clip::cut(&text, units).into_owned().into(),
    }
}

pub fn sanitised(value: &Value) -> Value {
    sanitised_to(value, 4)
}

/// Values more than `depth` levels down are left out.
pub fn sanitised_to(value: &Value, depth: i32) -> Value {
    match value {
        _ if depth < 0 => "[DEPTH_LIMIT]".into(),
        Value::String(text) => cut(text, 2000).into(),
        Value::Array(items) => items
            .iter()
            .take(32)
            .map(|item| sanitised_to(item, depth - 1))
            .collect(),
        Value::Object(fields) => {
            let field = |(key, value): (&String, _)| {
                (
                    cut(key, 200).into_owned(),
                    if is_secret(key, value) {
                        MARK.into()
                    } else {
                        sanitised_to(value, depth - 1)
                    },
                )
            };
            Value::Object(fields.iter().take(64).map(field).collect())
        }
        other => other.clone(),
    }
}

pub fn text_of(item: &Value) -> Cow<'_, str> {
    item.as_str()
        .map_or_else(|| item.to_string().into(), Into::into)
}

/// The context under the filter, and the filter's report.
fn filtered(context: &Value, mode: FilterMode) -> (Value, Value) {
    let (mut context, mut reasons) = (context.clone(), BTreeSet::new());
    let (mut considered, mut dropped, mut pinned) = (0, 0, 0);
    for key in LIST_KEYS {
        let Some(items) = context.get_mut(key).and_then(Value::as_array_mut) else {
            continue;
        };
        let mut left = items.len();
        considered += left;
        items.retain(|item| {
            let pins = anchors::pins(&text_of(item));
            let is_kept = !pins.is_empty() || left <= KEPT_PER_LIST;
            (left, pinned, dropped) = (
                left - 1,
                pinned + usize::from(!pins.is_empty()),
                dropped + usize::from(!is_kept),
            );
            reasons.extend(pins);
            is_kept || mode == FilterMode::Shadow
        });
    }
    let changed = dropped > 0 && mode == FilterMode::Conservative;
    if changed {
        context["_jev_relevance"] = json!({ "mode": mode, "dropped": dropped, "pinned": pinned });
    }
    let report = json!({
        "mode": mode, "changed": changed, "considered": considered, "kept": considered - dropped, "dropped": dropped,
        "pinned": pinned, "pinned_reasons": reasons,
    });
    (context, report)
}

#[derive(Clone, Serialize)]
struct Listed<'a> {
    id: &'a str,
    kind: Kind,
    name: Cow<'a, str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<Cow<'a, str>>,
    risk: Risk,
}

#[derive(Clone, Serialize)]
pub struct State<'a> {
    pub intent: Cow<'a, str>,
    pub context: Value,
    capabilities: Vec<Listed<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context_filter: Option<Value>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    context_truncated: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    capabilities_truncated: bool,
}

impl<'a> State<'a> {
    pub fn new(
        intent: &'a str,
        context: &Value,
        options: &[&'a Capability],
        filter: Option<FilterMode>,
    ) -> Self {
        let (context, context_filter) = match filter.map(|mode| filtered(context, mode)) {
            Some((context, report)) => (sanitised(&context), Some(report)),
            None => (sanitised(context), None),
        };
        let listed = |option: &&'a Capability| Listed {
            id: &option.id,
            kind: option.kind,
            name: cut(&option.name, 240),
            description: Some(cut(&option.description, 2000)),
            risk: option.risk,
        };
        let capabilities = options.iter().map(listed).collect();
        Self {
            intent: cut(intent, 2000),
            context,
            capabilities,
            context_filter,
            context_truncated: false,
            capabilities_truncated: false,
        }
    }

    /// Returns the size. The question describes every option too, so the list here gives way before the context does.
    pub fn fit(&mut self, bytes: usize) -> usize {
        let size = budget::json_bytes(self);
        if size <= bytes {
            return size;
        }
        self.capabilities
            .iter_mut()
            .for_each(|listed| listed.description = None);
        while budget::json_bytes(self) > bytes && budget::json_bytes(&self.capabilities) > bytes / 3
        {
            self.capabilities
                .truncate((self.capabilities.len() / 2).min(32));
            self.capabilities_truncated = true;
        }
        if budget::json_bytes(self) > bytes {
            self.intent = clip::ends_in_bytes(&self.intent, bytes / 3)
                .into_owned()
                .into();
            let mut context = self.context.take();
            self.context_truncated = true;
            self.context_truncated =
                budget::fit_json(&mut context, bytes.saturating_sub(budget::json_bytes(self)));
            self.context = context;
        }
        budget::json_bytes(self)
    }
}
