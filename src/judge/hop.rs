//! One provider, resolved from the settings, and one request to it.

use super::endpoint::Endpoint;
use super::table::{self, Row};
use super::{Cause, Failure, Reply, Request, failure::stated_cause};
use crate::config::{Env, File, Settings, providers::Provider};
use crate::text::{Clean, CleanJson, input::MB, redact};
use serde_json::{Value, json};
use std::{sync::OnceLock, time::Duration, time::Instant};

const MAX_REPLY_BYTES: u64 = MB;

pub struct Hop {
    pub provider: Provider,
    pub row: &'static Row,
    pub endpoint: Endpoint,
    pub model: Clean,
    key_variable: String,
    headers: Vec<(&'static str, String)>,
    timeout: Duration,
    client: OnceLock<ureq::Agent>,
}

/// The variables that must be set before a provider can be used.
pub fn required_variables(provider: Provider, file: &File) -> Vec<&str> {
    match provider {
        Provider::Laya => vec![],
        Provider::Clef => vec![key_variable(provider, file), "CLOUDFLARE_ACCOUNT_ID"],
        _ => vec![key_variable(provider, file)],
    }
}

/// Every variable that some provider reads.
pub fn all_variables(file: &File) -> Vec<&str> {
    let mut variables = Vec::new();
    for provider in super::status::ALL {
        let row = table::row(provider);
        variables.extend(required_variables(provider, file));
        variables.extend([key_variable(provider, file), row.endpoint_variable]);
        variables.extend(row.base_variable);
        variables.extend(row.model_variables);
        if let Some(names) = file.providers.get(&provider) {
            variables.extend(names.endpoint_env.as_deref());
            variables.extend(names.model_env.as_deref());
        }
    }
    variables
}

pub fn key_variable(provider: Provider, file: &File) -> &str {
    let custom = file
        .providers
        .get(&provider)
        .and_then(|names| names.api_key_env.as_deref());
    custom.unwrap_or(table::row(provider).key_variable)
}

impl Hop {
    pub fn new(provider: Provider, file: &File, settings: &Settings) -> Result<Self, Failure> {
        let (row, env, key_variable) = (
            table::row(provider),
            settings.env,
            key_variable(provider, file),
        );
        let mut headers = Vec::new();
        if let Some(key) = env.text(key_variable) {
            redact::protect(&key);
            headers.push(("Authorization", format!("Bearer {key}")));
        }
        if provider == Provider::Openrouter {
            let attribution = [
                ("HTTP-Referer", "OPENROUTER_HTTP_REFERER"),
                ("X-Title", "OPENROUTER_APP_TITLE"),
            ];
            headers.extend(
                attribution
                    .into_iter()
                    .filter_map(|(header, name)| Some((header, env.text(name)?))),
            );
        }
        if let Some((header, _)) = headers
            .iter()
            .find(|(_, value)| value.contains(char::is_control))
        {
            let source = if *header == "Authorization" {
                key_variable
            } else {
                header
            };
            return Err(Failure::setup(format!(
                "the value of {source} holds a control character"
            )));
        }
        let names = file.providers.get(&provider).cloned().unwrap_or_default();
        let from_env = match &names.model_env {
            Some(name) => env.text(name),
            None => row.model_variables.iter().find_map(|name| env.text(name)),
        };
        let model = Clean::new(
            from_env
                .as_ref()
                .or((row.configured)(file)[2])
                .map_or(row.model, String::as_str),
        );
        let endpoint_variable = names
            .endpoint_env
            .as_deref()
            .unwrap_or(row.endpoint_variable);
        let (url, source) = url(row, file, env, endpoint_variable, &model)?;
        let endpoint =
            Endpoint::parse(&url).map_err(|fault| Failure::setup(format!("{source} {fault}")))?;
        let path = endpoint.uri.path().trim_end_matches('/');
        if provider == Provider::Openrouter
            && !path.ends_with("/decisions")
            && !path.ends_with("/systemone")
        {
            return Err(Failure::setup(format!(
                "{source} must end in /alpha/decisions or /v1/systemone: OpenRouter's chat endpoint refuses these models"
            )));
        }
        let timeout = settings
            .timeout
            .unwrap_or(Duration::from_millis(row.timeout_ms));
        let key_variable = key_variable.to_owned();
        Ok(Self {
            provider,
            row,
            endpoint,
            model,
            key_variable,
            headers,
            timeout,
            client: OnceLock::new(),
        })
    }

    pub fn send(&self, request: Request) -> Result<Reply, Failure> {
        self.exchange(request).map_err(|failure| Failure {
            provider: Some(self.row.name),
            ..failure
        })
    }

    fn exchange(&self, Request { state, questions }: Request) -> Result<Reply, Failure> {
        let (name, started) = (self.row.name, Instant::now());
        let client = self.client.get_or_init(|| {
            self.endpoint
                .client(self.timeout, self.provider != Provider::Laya)
        });
        let mut post = client
            .post(&self.endpoint.uri)
            .content_type("application/json");
        for (header, value) in &self.headers {
            post = post.header(*header, value);
        }
        let transport = |error| Failure::from_transport(name, &error, self.timeout);
        let payload =
            json!({ "model": self.model, "state": state, "questions": questions }).to_string();
        let mut response = post.send(payload).map_err(transport)?;
        let bytes = response
            .body_mut()
            .with_config()
            .limit(MAX_REPLY_BYTES)
            .read_to_vec()
            .map_err(transport)?;
        let header = |header| response.headers().get(header)?.to_str().ok();
        let body: Option<Value> = serde_json::from_slice(&bytes).ok();
        if !response.status().is_success() {
            let failure = Failure::from_status(
                name,
                &self.key_variable,
                response.status().as_u16(),
                body.as_ref(),
            );
            let retry_after = super::endpoint::retry_after(response.headers());
            return Err(Failure {
                retry_after: retry_after.or(failure.retry_after),
                ..failure
            });
        }
        let mut body = body
            .ok_or_else(|| Failure::new(Cause::Malformed, format!("{name}'s reply is not JSON")))?;
        if let Some(wrapped) = body.get_mut("result").filter(|result| result.is_object()) {
            body = wrapped.take();
        }
        if !body["answers"].is_object() {
            let said = stated_cause(&body)
                .map(|said| format!(": {said}"))
                .unwrap_or_default();
            return Err(Failure::new(
                Cause::Malformed,
                format!("{name}'s reply has no answers{said}"),
            ));
        }
        let request_id = header("x-typesafe-request-id")
            .or(header("cf-ai-req-id"))
            .or(body["id"].as_str());
        let priced =
            || Some(body["usage"]["input_tokens"].as_f64()? * (self.row.price)(&self.model)? / 1e6);
        Ok(Reply {
            provider: name,
            model: body["model"].as_str().map_or_else(
                || self.model.clone(),
                |model| Clean::new(model).one_line(100),
            ),
            requested_model: self.model.clone(),
            request_id: request_id.map(|id| Clean::new(id).one_line(100)),
            latency_ms: crate::system::elapsed_ms(started),
            cost_usd: body["usage"]["cost"]
                .as_f64()
                .filter(|cost| *cost >= 0.0)
                .or_else(priced),
            confidence_is_jevs: match self.provider {
                Provider::Typesafe => true,
                Provider::Openrouter => self.model.contains("jev"),
                Provider::Clef | Provider::Laya => false,
            },
            body: CleanJson::new(body),
            questions,
        })
    }
}

/// The request URL, and the setting to blame if it is unusable.
fn url(
    row: &Row,
    file: &File,
    env: Env,
    endpoint_variable: &str,
    model: &str,
) -> Result<(String, String), Failure> {
    if let Some(url) = env.text(endpoint_variable) {
        return Ok((url, endpoint_variable.into()));
    }
    if let Some((name, base)) = row
        .base_variable
        .and_then(|name| Some((name, env.text(name)?)))
    {
        return Ok((
            format!(
                "{}/v1/systemone",
                base.trim_end_matches('/').trim_end_matches("/v1")
            ),
            name.into(),
        ));
    }
    let [base, path, _] = (row.configured)(file);
    let (base, mut path) = (
        base.map_or(row.base_url, String::as_str),
        path.map_or(row.path, String::as_str).to_owned(),
    );
    let account = env.text("CLOUDFLARE_ACCOUNT_ID").unwrap_or_default();
    for (slot, value, setting) in [
        ("{account}", &*account, "CLOUDFLARE_ACCOUNT_ID"),
        ("{model}", model, "clef_model"),
    ] {
        if path.contains(slot)
            && !value
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        {
            return Err(Failure::setup(format!(
                "{setting} may hold only letters, digits and - _ ."
            )));
        }
        path = path.replace(slot, value);
    }
    let url = format!(
        "{}/{}",
        base.trim_end_matches('/'),
        path.trim_start_matches('/')
    );
    Ok((url, format!("the configured URL of {}", row.name)))
}
