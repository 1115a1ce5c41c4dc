//! OpenTelemetry's standard variables.

use crate::config::Env;
use crate::text::redact;
use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use std::time::Duration;

const LOGS_PATH: &str = "/v1/logs";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Settings {
    pub url: String,
    pub headers: IndexMap<String, String>,
    pub resource: IndexMap<String, String>,
    pub timeout: Duration,
}

impl Settings {
    pub fn read(given_url: Option<&str>, env: Env) -> Result<Self> {
        let headers = pairs(&for_logs("HEADERS", env), env)?;
        for value in headers.values() {
            // Without a scheme such as `Bearer`.
            redact::protect(value.rsplit(' ').next().unwrap_or(value));
        }
        let mut resource = IndexMap::from([
            ("service.name".into(), "jev".into()),
            ("service.version".into(), env!("CARGO_PKG_VERSION").into()),
        ]);
        resource.extend(pairs("OTEL_RESOURCE_ATTRIBUTES", env)?);
        resource.extend(
            env.text("OTEL_SERVICE_NAME")
                .map(|name| ("service.name".into(), name)),
        );
        Ok(Self {
            url: given_url.map_or_else(|| url_in(env), |url| Ok(with_the_logs_path(url)))?,
            timeout: timeout(env)?,
            headers,
            resource,
        })
    }
}

/// The name of the variable for logs if it is set, and else of the one for all signals.
fn for_logs(setting: &str, env: Env) -> String {
    let specific = format!("OTEL_EXPORTER_OTLP_LOGS_{setting}");
    match env.text(&specific) {
        Some(_) => specific,
        None => format!("OTEL_EXPORTER_OTLP_{setting}"),
    }
}

fn with_the_logs_path(url: &str) -> String {
    format!(
        "{}{LOGS_PATH}",
        url.trim_end_matches('/').trim_end_matches(LOGS_PATH)
    )
}

fn url_in(env: Env) -> Result<String> {
    let protocol = for_logs("PROTOCOL", env);
    ensure!(
        env.text(&protocol).as_deref() != Some("grpc"),
        "{protocol} is grpc, and jev sends over HTTP; give --otlp the collector's HTTP address"
    );
    let general = || {
        env.text("OTEL_EXPORTER_OTLP_ENDPOINT")
            .map(|url| with_the_logs_path(&url))
    };
    let url = env
        .text("OTEL_EXPORTER_OTLP_LOGS_ENDPOINT")
        .or_else(general);
    url.context("no collector is named; give --otlp a URL, or set OTEL_EXPORTER_OTLP_ENDPOINT")
}

fn timeout(env: Env) -> Result<Duration> {
    let variable = for_logs("TIMEOUT", env);
    let Some(text) = env.text(&variable) else {
        return Ok(DEFAULT_TIMEOUT);
    };
    let milliseconds: u32 = text
        .parse()
        .with_context(|| format!("{variable} must be a number of milliseconds"))?;
    // The standard takes 0 for no limit.
    Ok(Duration::from_millis(
        if milliseconds == 0 {
            u32::MAX
        } else {
            milliseconds
        }
        .into(),
    ))
}

fn pairs(variable: &str, env: Env) -> Result<IndexMap<String, String>> {
    let listed = env.text(variable).unwrap_or_default();
    let pair = |pair: &str| {
        let (name, value) = pair
            .split_once('=')
            .with_context(|| format!("{variable} must be NAME=VALUE pairs, with commas between"))?;
        let value = percent_encoding::percent_decode_str(value.trim()).decode_utf8_lossy();
        Ok((name.trim().to_owned(), value.into_owned()))
    };
    listed
        .split(',')
        .filter(|pair| !pair.trim().is_empty())
        .map(pair)
        .collect()
}
