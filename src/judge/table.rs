//! One row per provider.

use crate::config::{File, providers::Provider};

/// How much one request to a provider can hold.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub state_bytes: usize,
    pub options: usize,
    pub questions: usize,
}

impl Capacity {
    /// Such a model reads the state and one question in 512 to 1,024 tokens.
    pub fn is_small(&self) -> bool {
        self.state_bytes < 4000
    }
}

pub struct Row {
    pub name: &'static str,
    pub key_variable: &'static str,
    /// Holds a complete URL.
    pub endpoint_variable: &'static str,
    /// Holds a base URL, to which `/v1/systemone` is added.
    pub base_variable: Option<&'static str>,
    pub model_variables: &'static [&'static str],
    pub base_url: &'static str,
    pub path: &'static str,
    pub model: &'static str,
    /// The base URL, path and model that the config sets.
    pub configured: fn(&File) -> [Option<&String>; 3],
    pub timeout_ms: u64,
    pub capacity: Capacity,
    /// US dollars per million input tokens, where the reply states no cost.
    pub price: fn(model: &str) -> Option<f64>,
}

pub const DEFAULT_LOCAL_MODEL: &str = "convaiinnovations/laya";

/// A token is at least a byte, so these many bytes fit Jev's 32k tokens with room for a question.
const HOSTED: Capacity = Capacity {
    state_bytes: 30_000,
    options: 255,
    questions: 64,
};

pub fn row(provider: Provider) -> &'static Row {
    match provider {
        Provider::Typesafe => &Row {
            name: "typesafe",
            key_variable: "TYPESAFE_API_KEY",
            endpoint_variable: "TYPESAFE_ENDPOINT",
            base_variable: Some("TYPESAFE_BASE_URL"),
            model_variables: &["JEV_MODEL", "TYPESAFE_MODEL", "TYPESAFE_DEFAULT_MODEL"],
            base_url: "https://api.typesafe.ai/v1",
            path: "/systemone",
            model: "jev-latest",
            configured: |file| {
                [
                    &file.typesafe_base_url,
                    &file.jev_endpoint_path,
                    &file.jev_model,
                ]
                .map(Option::as_ref)
            },
            timeout_ms: 2000,
            capacity: HOSTED,
            price: |_| Some(0.042),
        },
        Provider::Openrouter => &Row {
            name: "openrouter",
            key_variable: "OPENROUTER_API_KEY",
            endpoint_variable: "OPENROUTER_DECISIONS_ENDPOINT",
            base_variable: None,
            model_variables: &["OPENROUTER_DECISIONS_MODEL"],
            base_url: "https://openrouter.ai/api",
            path: "/alpha/decisions",
            model: "~typesafe/jev-latest",
            configured: |file| {
                [
                    &file.openrouter_base_url,
                    &file.openrouter_endpoint_path,
                    &file.openrouter_model,
                ]
                .map(Option::as_ref)
            },
            timeout_ms: 5000,
            capacity: HOSTED,
            price: |_| None,
        },
        Provider::Clef => &Row {
            name: "clef",
            key_variable: "CLOUDFLARE_API_TOKEN",
            endpoint_variable: "CLEF_ENDPOINT",
            base_variable: None,
            model_variables: &["CLEF_MODEL"],
            base_url: "https://api.cloudflare.com/client/v4",
            path: "/accounts/{account}/ai/run/@cf/cloudflare/{model}",
            model: "clef",
            configured: |file| [None, None, file.clef_model.as_ref()],
            timeout_ms: 5000,
            capacity: HOSTED,
            price: |model| Some(if model.contains("flash") { 0.09 } else { 0.24 }),
        },
        Provider::Laya => &Row {
            name: "laya",
            key_variable: "LAYA_API_KEY",
            endpoint_variable: "LAYA_ENDPOINT",
            base_variable: Some("LAYA_BASE_URL"),
            model_variables: &["LAYA_MODEL"],
            base_url: "http://127.0.0.1:8000",
            path: "/v1/systemone",
            model: DEFAULT_LOCAL_MODEL,
            configured: |file| {
                let model = file.local_model.as_ref().or(file.laya_model.as_ref());
                [
                    file.laya_base_url.as_ref(),
                    file.laya_endpoint_path.as_ref(),
                    model,
                ]
            },
            timeout_ms: 5000,
            // About 400 tokens of state; 26 options is Ollama's limit.
            capacity: Capacity {
                state_bytes: 1300,
                options: 26,
                questions: 64,
            },
            price: |_| Some(0.0),
        },
    }
}
