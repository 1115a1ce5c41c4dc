//! Which of the host's models suits a task. It is a recommendation in shadow, and switches nothing.

use super::request::{
    Availability, Kind, Object, Offered, Policy, Request, RouteRequest, filled, or_default,
};
use super::{Caller, Layer};
use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
pub struct Arguments {
    intent: String,
    /// The models that the host can really call
    models: Vec<Model>,
    #[serde(default, deserialize_with = "or_default")]
    context: Object,
    harness: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    policy: Policy,
    provider: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Model {
    id: String,
    model: Option<String>,
    provider: Option<String>,
    reasoning_effort: Option<String>,
    description: Option<String>,
    available: Option<bool>,
    availability: Option<Availability>,
}

impl Model {
    fn capability_and_profile(self) -> Result<(Offered, Value)> {
        let id = filled(self.id, "a model's id")?;
        let (model, provider) = (
            self.model.unwrap_or_else(|| id.clone()),
            self.provider.unwrap_or_else(|| "unknown".into()),
        );
        let effort = self.reasoning_effort.unwrap_or_else(|| "default".into());
        let is_available = self.available != Some(false)
            && self
                .availability
                .as_ref()
                .is_none_or(|stated| stated.available != Some(false));
        let profile = json!({ "id": id, "provider": provider, "model": model, "reasoning_effort": effort, "available": is_available });
        let description = self
            .description
            .unwrap_or_else(|| format!("{provider}/{model}; reasoning={effort}"));
        let mut capability = Offered::low_risk(id, model.clone(), description);
        (capability.kind, capability.source) = (Some(Kind::Model), Some(provider));
        (capability.available, capability.availability) = (self.available, self.availability);
        capability.metadata = Some(Object::from_iter([("model".into(), model.into())]));
        Ok((capability, profile))
    }
}

impl Layer {
    pub fn model_route(&self, arguments: Arguments) -> Result<(Value, Request)> {
        let Arguments {
            intent,
            models,
            mut context,
            harness,
            policy,
            provider,
        } = arguments;
        ensure!(!models.is_empty(), "models must hold at least one model");
        let (capabilities, profiles): (Vec<_>, Vec<_>) = models
            .into_iter()
            .map(Model::capability_and_profile)
            .collect::<Result<_>>()?;
        // First, so that no limit on keys drops it: the report finds these cases by it.
        context.shift_insert(
            0,
            "model_route".into(),
            json!({ "mode": "shadow", "profiles": profiles }),
        );
        let request = RouteRequest {
            intent,
            capabilities,
            context,
            harness,
            policy,
            provider,
            ..RouteRequest::default()
        }
        .checked()?;
        let mut json = self.logged(&request, &self.route(&request, Caller::Tool));
        json["route_mode"] = "shadow".into();
        json["recommended_model"] = json!(
            profiles
                .iter()
                .find(|profile| profile["id"] == json["selected"])
        );
        Ok((json, request))
    }
}
