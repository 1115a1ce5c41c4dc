//! What a stream or a transcript tells, whichever agent wrote it.

use crate::policy::Reason;
use crate::stuck::step::Step;
use crate::system::Millis;
use crate::text::Clean;
use serde::{Deserialize, Serialize};

const MAX_MESSAGE_LENGTH: usize = 300;

pub enum Event<'a> {
    /// A new run starts, in a file that holds several.
    Run {
        id: Option<&'a str>,
    },
    /// The agent's own id for the session, once.
    Session(&'a str),
    Prompt(&'a str),
    /// Context that the person did not type: a system prompt, a document, a subagent's brief.
    Instructions(&'a str),
    /// The client's word that work in the background has ended.
    Notification(&'a str),
    /// What the model wrote: a message, or the next piece of one.
    Text(&'a str),
    Thinking(&'a str),
    /// A call that has no result yet. Its step follows, if it ever gets one.
    Call(&'a Step<'a>),
    Step(&'a Step<'a>),
    /// A call that had no result when the person spoke again, or when the file ended.
    Unanswered(&'a Step<'a>),
    /// A result whose call is not on record.
    Unpaired(&'a str),
}

/// `None` is unknown, not zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Input, cached input and output.
    pub tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

impl Usage {
    pub fn plus(self, other: Self) -> Self {
        Self {
            tokens: [self.tokens, other.tokens]
                .into_iter()
                .flatten()
                .reduce(u64::saturating_add),
            cost_usd: [self.cost_usd, other.cost_usd]
                .into_iter()
                .flatten()
                .reduce(|sum, cost| sum + cost),
        }
    }
}

/// The agent's own report that it did not finish.
#[derive(Clone, Debug)]
pub struct Trouble {
    pub reason: Reason,
    pub message: Clean,
    pub resets_at: Option<Millis>,
}

/// Phrases of error events. They are never looked for in prose or in a tool's output.
const PHRASES: &[(Reason, &[&str])] = &[
    (Reason::Stuck, &["loop detected"]),
    (
        Reason::Halted,
        &[
            "aborted",
            "rejected permission",
            "stopped by hook",
            "max session turns",
        ],
    ),
    (
        Reason::Quota,
        &[
            "429",
            "402",
            "quota",
            "rate limit",
            "rate_limit",
            "usage limit",
            "usage_limit",
            "hit your",
            "billing",
            "credit balance",
            "resource_exhausted",
            "too many requests",
        ],
    ),
    (
        Reason::Login,
        &[
            "401",
            "unauthorized",
            "unauthenticated",
            "authentication",
            "autherror",
            "api key",
            "/login",
            "log in",
            "sign in",
            "not logged in",
            "token has expired",
            "refresh token",
        ],
    ),
    (
        Reason::Outage,
        &[
            "500",
            "502",
            "503",
            "504",
            "529",
            "overloaded",
            "server_error",
            "server error",
            "unavailable",
            "high demand",
            "disconnected",
            "connection",
            "unable to connect",
            "timed out",
            "fetch failed",
        ],
    ),
];

impl Trouble {
    pub fn new(reason: Reason, message: &str) -> Self {
        Self {
            reason,
            message: Clean::new(message).one_line(MAX_MESSAGE_LENGTH),
            resets_at: stated_reset(message),
        }
    }

    /// From an error event: its status or code if that tells, else its message.
    pub fn of_error(code: &str, message: &str) -> Self {
        let reason = classify(code)
            .or_else(|| classify(message))
            .unwrap_or(Reason::AgentError);
        Self::new(reason, if message.is_empty() { code } else { message })
    }

    /// A launch that is given a number of turns ends so however well it works.
    pub fn is_a_cap_on_turns(&self) -> bool {
        ["max_turns", "maximum number of turns"]
            .iter()
            .any(|words| self.message.contains(words))
    }
}

fn classify(error: &str) -> Option<Reason> {
    let error = error.to_lowercase();
    let (reason, _) = PHRASES
        .iter()
        .find(|(_, phrases)| phrases.iter().any(|phrase| mentions(&error, phrase)))?;
    Some(*reason)
}

/// A status code counts only as a whole word, since it may be part of any longer number.
fn mentions(error: &str, phrase: &str) -> bool {
    if phrase.starts_with(char::is_numeric) {
        error
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| word == phrase)
    } else {
        error.contains(phrase)
    }
}

/// Some versions of Claude Code end the message with `|` and the time in seconds.
fn stated_reset(message: &str) -> Option<Millis> {
    let (_, seconds) = message.trim_end().rsplit_once("limit reached|")?;
    seconds.parse::<Millis>().ok()?.checked_mul(1000)
}
