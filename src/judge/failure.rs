//! Why a provider gave no answer, in words that name the fix and never echo the request.

use crate::config::providers::Trigger;
use crate::text::Clean;
use serde_json::Value;
use std::{fmt, time::Duration};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// Nothing was sent, since a setting is wrong.
    Setup,
    MissingKey,
    Transport,
    Timeout,
    Status(u16),
    /// A firewall disliked the text. The key is fine, and so is the provider.
    BlockedContent,
    /// The reply is not a set of answers.
    Malformed,
    BadAnswer,
}

impl Cause {
    pub fn matches(self, trigger: Trigger) -> bool {
        match (self, trigger) {
            (Self::Transport, Trigger::Transport) | (Self::Timeout, Trigger::Timeout) => true,
            (Self::Status(status), Trigger::Status(wanted)) => status == wanted,
            (Self::Status(status), Trigger::ServerError) => status >= 500,
            _ => false,
        }
    }

    pub fn category(self) -> String {
        match self {
            Self::Status(status) => status.to_string(),
            other => format!("{other:?}").to_lowercase(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub cause: Cause,
    pub message: Clean,
    pub provider: Option<&'static str>,
    pub retry_after: Option<Duration>,
}

impl Failure {
    pub fn new(cause: Cause, message: impl AsRef<str>) -> Self {
        Self {
            cause,
            message: Clean::new(message).one_line(400),
            provider: None,
            retry_after: None,
        }
    }

    pub fn setup(message: impl AsRef<str>) -> Self {
        Self::new(Cause::Setup, message)
    }

    /// Whether the same request may succeed in a moment.
    pub fn is_transient(&self) -> bool {
        let soon = self
            .retry_after
            .is_none_or(|wait| wait <= Duration::from_secs(5));
        soon && matches!(
            self.cause,
            Cause::Transport | Cause::Timeout | Cause::Status(408 | 429 | 500..)
        )
    }

    pub(super) fn from_transport(provider: &str, error: &ureq::Error, timeout: Duration) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::new(
                Cause::Timeout,
                format!("{provider} timed out after {} ms", timeout.as_millis()),
            ),
            ureq::Error::BodyExceedsLimit(limit) => Self::new(
                Cause::Malformed,
                format!("{provider} sent more than the limit of {limit} bytes"),
            ),
            other => Self::new(
                Cause::Transport,
                format!(
                    "cannot reach {provider}: {}",
                    super::endpoint::describe(other)
                ),
            ),
        }
    }

    pub(super) fn from_status(
        provider: &str,
        key_variable: &str,
        status: u16,
        body: Option<&Value>,
    ) -> Self {
        let meaning = match status {
            403 if body.is_none() => {
                let message = format!(
                    "{provider}'s firewall blocked the request's content (HTTP 403); the key is not at fault"
                );
                return Self::new(Cause::BlockedContent, message);
            }
            300..400 => "a redirect, which is never followed".into(),
            401 | 403 => format!("the key was refused; check {key_variable}"),
            402 => "no credit is left".into(),
            400 | 413 | 422 => "the request was rejected".into(),
            429 => "rate limited".into(),
            503 | 529 => "overloaded".into(),
            _ => "an error".to_owned(),
        };
        let said = body
            .and_then(stated_cause)
            .map(|said| format!(" ({})", Clean::new(said).one_line(120)));
        let message = format!(
            "{provider} answered HTTP {status}: {meaning}{}",
            said.unwrap_or_default()
        );
        // Cloudflare's code for a spent daily quota.
        let spent = body.is_some_and(|body| body["errors"][0]["code"] == 4006);
        Self {
            retry_after: spent.then_some(Duration::from_secs(3600)),
            ..Self::new(Cause::Status(status), message)
        }
    }
}

/// Only the fields that name a cause; the rest of an error body may repeat the request.
pub(super) fn stated_cause(body: &Value) -> Option<&str> {
    [
        "/detail/message",
        "/detail/error_type",
        "/detail/0/msg",
        "/detail",
        "/error/message",
        "/error",
        "/errors/0/message",
    ]
    .iter()
    .find_map(|pointer| body.pointer(pointer)?.as_str())
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.message.fmt(formatter)
    }
}

impl std::error::Error for Failure {}
