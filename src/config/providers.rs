//! The names by which users choose providers: one provider, or one of four chains and their aliases.

use serde::{Deserialize, Deserializer, Serialize, de::Error};
use serde_json::Value;
use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Provider {
    Typesafe,
    Openrouter,
    Clef,
    #[serde(alias = "local")]
    Laya,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostedProvider(pub Provider);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChainMode {
    ApiOnly,
    ApiWithLocalFallback,
    LocalOnly,
    LocalWithApiFallback,
}

/// A value of `jev_provider`. Without a mode it is `auto`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct ChainName {
    pub mode: Option<ChainMode>,
    pub pins_clef: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Selection {
    Demo,
    Alone(Provider),
    Chain(ChainName),
}

/// A failure that hands over to the next provider.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    Transport,
    Timeout,
    Status(u16),
    ServerError,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VariableNames {
    pub api_key_env: Option<String>,
    pub endpoint_env: Option<String>,
    pub model_env: Option<String>,
}

const MODES: &str = "api_with_local_fallback, api_only, local_only or local_with_api_fallback";

fn folded(name: &str) -> String {
    name.trim().to_ascii_lowercase()
}

impl FromStr for ChainName {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        use ChainMode::*;
        let (mode, pins_clef) = match folded(name).as_str() {
            "auto" => (None, false),
            "api_only" | "typesafe" | "openrouter" | "jev_api" => (Some(ApiOnly), false),
            "clef_api" => (Some(ApiOnly), true),
            "api_with_local_fallback" => (Some(ApiWithLocalFallback), false),
            "clef" | "clef_with_local_fallback" => (Some(ApiWithLocalFallback), true),
            "local_only" | "laya" | "laya_local" => (Some(LocalOnly), false),
            "local_with_api_fallback" | "laya_then_hosted" | "laya_with_jev_fallback" => {
                (Some(LocalWithApiFallback), false)
            }
            _ => return Err(format!("unknown provider mode {name:?}; use {MODES}")),
        };
        Ok(Self { mode, pins_clef })
    }
}

impl Selection {
    /// Whether it promises that nothing goes to a hosted provider.
    pub fn is_local_only(self) -> bool {
        match self {
            Self::Demo => false,
            Self::Alone(provider) => provider == Provider::Laya,
            Self::Chain(name) => name.mode == Some(ChainMode::LocalOnly),
        }
    }

    /// The canonical name; an alias is never shown, except where it also pins Clef.
    pub fn name(self) -> String {
        match self {
            Self::Demo => "demo".into(),
            Self::Alone(provider) => crate::policy::name_of(provider),
            Self::Chain(ChainName {
                mode: Some(ChainMode::ApiOnly),
                pins_clef: true,
            }) => "clef_api".into(),
            Self::Chain(ChainName {
                pins_clef: true, ..
            }) => "clef_with_local_fallback".into(),
            Self::Chain(name) => name.mode.map_or("auto".into(), crate::policy::name_of),
        }
    }
}

impl FromStr for Selection {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        if folded(name) == "demo" {
            return Ok(Self::Demo);
        }
        let alone = crate::policy::named(&folded(name)).map(Self::Alone);
        alone.or_else(|_| name.parse().map(Self::Chain)).map_err(|_| {
            format!("unknown provider {name:?}; use demo, typesafe, openrouter, clef, laya, or a mode: {MODES}")
        })
    }
}

impl FromStr for HostedProvider {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        let hosted = crate::policy::named(&folded(name))
            .ok()
            .filter(|&provider| provider != Provider::Laya);
        hosted.map(Self).ok_or_else(|| {
            format!("{name:?} is no hosted provider; use typesafe, openrouter or clef")
        })
    }
}

impl FromStr for Trigger {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        match folded(name).as_str() {
            "transport" | "transport_error" => Ok(Self::Transport),
            "timeout" => Ok(Self::Timeout),
            "5xx" => Ok(Self::ServerError),
            other => {
                other.parse().ok().filter(|status| (400..600).contains(status)).map(Self::Status).ok_or_else(|| {
                    format!("unknown fallback trigger {name:?}; use transport, timeout, 5xx or an HTTP error status")
                })
            }
        }
    }
}

impl TryFrom<String> for ChainName {
    type Error = String;
    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl TryFrom<String> for Selection {
    type Error = String;
    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

/// `api_provider`, where `auto` pins nothing.
pub(super) fn pin<'de, D: Deserializer<'de>>(input: D) -> Result<Option<HostedProvider>, D::Error> {
    let name = Option::<String>::deserialize(input)?.filter(|name| folded(name) != "auto");
    name.map(|name| name.parse().map_err(D::Error::custom))
        .transpose()
}

/// An array, or one string with commas.
pub(super) fn list<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(
    input: D,
) -> Result<Option<Vec<T>>, D::Error> {
    let name = |item: &Value| {
        item.as_str()
            .map_or_else(|| item.to_string(), str::to_owned)
    };
    let names: Vec<String> = match Value::deserialize(input)? {
        Value::Null => return Ok(None),
        Value::Array(items) => items.iter().map(name).collect(),
        other => name(&other).split(',').map(str::to_owned).collect(),
    };
    names
        .iter()
        .map(|name| name.parse().map_err(D::Error::custom))
        .collect::<Result<_, _>>()
        .map(Some)
}
