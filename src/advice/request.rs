//! A routing request, as it is sent and as it is understood.

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const MAX_CAPABILITIES: usize = 10_000;
const METADATA_KEYS: &[&str] = &[
    "skill",
    "mcp",
    "cli",
    "dsh",
    "subagent",
    "model",
    "manifest",
    "source_ref",
];

pub type Object = Map<String, Value>;

/// Hosts write `null` for what they leave out.
pub fn or_default<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Skill,
    Tool,
    #[serde(alias = "mcp_tool")]
    Mcp,
    Cli,
    Dsh,
    Subagent,
    Model,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RouteRequest {
    /// What the host is trying to do
    #[serde(alias = "request")]
    pub intent: String,
    /// The closed set to choose from
    pub capabilities: Vec<Offered>,
    pub harness: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub context: Object,
    pub actor: Option<String>,
    /// Absent skips the permission check; empty grants nothing
    pub actor_permissions: Option<Vec<String>>,
    #[serde(default, deserialize_with = "or_default")]
    pub policy: Policy,
    pub provider: Option<String>,
    pub engine: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Policy {
    /// From 0 to 1; 0.62 by default
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_confidence: Option<f64>,
    /// high by default
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_risk: Option<Risk>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmation_risk_levels: Option<Vec<Risk>>,
    /// Ask no model if the id and the preferences below leave one candidate
    #[serde(default, deserialize_with = "or_default")]
    pub deterministic: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deterministic_capability_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefer_kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefer_source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefer_verified: Option<bool>,
    /// shadow or conservative
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub context_filter_mode: Option<Value>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Offered {
    pub id: String,
    pub name: String,
    pub description: String,
    pub kind: Option<Kind>,
    #[serde(rename = "type")]
    #[schemars(skip)]
    kind_alias: Option<Value>,
    #[schemars(skip)]
    execution: Option<Value>,
    /// medium by default
    #[schemars(with = "Option<Risk>")]
    pub risk: Option<Value>,
    pub permissions: Option<Vec<String>>,
    pub source: Option<String>,
    pub verified: Option<bool>,
    pub available: Option<bool>,
    pub availability: Option<Availability>,
    pub policy: Option<CapabilityPolicy>,
    #[serde(alias = "discovery")]
    pub metadata: Option<Object>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Availability {
    pub available: Option<bool>,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct CapabilityPolicy {
    #[serde(default, deserialize_with = "or_default")]
    pub requires_confirmation: bool,
}

/// In the shape that the log keeps, which reads back as an [`Offered`].
#[derive(Clone, Debug, Serialize)]
pub struct Capability {
    pub id: String,
    pub kind: Kind,
    pub name: String,
    pub description: String,
    pub permissions: Vec<String>,
    pub risk: Risk,
    pub available: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub availability: Option<Availability>,
    pub source: Option<String>,
    pub verified: bool,
    pub metadata: Object,
    pub policy: CapabilityPolicy,
}

/// A request that has been checked.
#[derive(Clone, Debug, Serialize)]
pub struct Request {
    pub schema_version: u8,
    pub harness: String,
    pub intent: String,
    pub context: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor_permissions: Option<Vec<String>>,
    pub policy: Policy,
    pub capabilities: Vec<Capability>,
    #[serde(skip)]
    pub provider: Option<String>,
    #[serde(skip)]
    pub engine: Option<String>,
}

pub fn filled(text: String, name: &str) -> Result<String> {
    ensure!(
        !text.trim().is_empty(),
        "{name} must be a string that is not blank"
    );
    Ok(if text.trim().len() == text.len() {
        text
    } else {
        text.trim().into()
    })
}

pub fn share(value: Option<f64>, name: &str, default: f64) -> Result<f64> {
    ensure!(
        value.is_none_or(|value| (0.0..=1.0).contains(&value)),
        "{name} must be from 0 to 1"
    );
    Ok(value.unwrap_or(default))
}

impl Offered {
    fn checked(self) -> Result<Capability> {
        let id = filled(self.id, "a capability's id")?;
        let in_capability = |error| anyhow::anyhow!("capability {id}: {error}");
        let other_kind = self.kind_alias.as_ref().or(self
            .execution
            .as_ref()
            .and_then(|execution| execution.get("mode")));
        let kind = self
            .kind
            .map_or_else(|| other_kind.map_or(Ok(Kind::Tool), Kind::deserialize), Ok)
            .map_err(in_capability)?;
        let risk = self
            .risk
            .as_ref()
            .map_or(Ok(Risk::Medium), |risk| {
                Risk::deserialize(risk.get("level").unwrap_or(risk))
            })
            .map_err(in_capability)?;
        let mut metadata = self.metadata.unwrap_or_default();
        metadata.retain(|key, value| {
            METADATA_KEYS.contains(&&**key) && (value.is_string() || value.is_boolean())
        });
        Ok(Capability {
            name: filled(self.name, "a capability's name")?,
            description: filled(self.description, "a capability's description")?,
            permissions: self.permissions.unwrap_or_default(),
            available: self.available != Some(false)
                && self
                    .availability
                    .as_ref()
                    .is_none_or(|stated| stated.available != Some(false)),
            availability: self.availability,
            source: self.source,
            verified: self.verified.unwrap_or(false),
            policy: self.policy.unwrap_or_default(),
            id,
            kind,
            risk,
            metadata,
        })
    }

    pub fn low_risk(id: String, name: String, description: String) -> Self {
        Self {
            id,
            name,
            description,
            risk: Some("low".into()),
            ..Self::default()
        }
    }
}

impl RouteRequest {
    pub fn checked(self) -> Result<Request> {
        ensure!(
            self.capabilities.len() <= MAX_CAPABILITIES,
            "there are more capabilities than the limit of {MAX_CAPABILITIES}"
        );
        share(self.policy.min_confidence, "policy.min_confidence", 0.0)?;
        self.policy
            .context_filter_mode
            .as_ref()
            .map(crate::config::FilterMode::of)
            .transpose()?;
        let capabilities: Vec<Capability> = self
            .capabilities
            .into_iter()
            .map(Offered::checked)
            .collect::<Result<_>>()?;
        let mut ids = rustc_hash::FxHashSet::default();
        let twice = capabilities
            .iter()
            .find(|capability| !ids.insert(&*capability.id));
        ensure!(
            twice.is_none(),
            "duplicate capability id: {}",
            twice.map_or("", |capability| &capability.id)
        );
        Ok(Request {
            schema_version: 1,
            harness: self.harness.unwrap_or_else(|| "unknown".into()),
            intent: filled(self.intent, "intent")?,
            context: self.context.into(),
            actor: self.actor,
            actor_permissions: self.actor_permissions,
            policy: self.policy,
            provider: self.provider,
            engine: self.engine,
            capabilities,
        })
    }
}
