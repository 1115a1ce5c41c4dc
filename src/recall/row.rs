//! One archived message, or one call with its result.

use crate::agents::event::Event;
use crate::stuck::step::Step;
use crate::text::redact::redact;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// The text of a call that got none.
pub const NO_RESULT: &str = "[no result]";
pub const BRIEFING_TITLE: &str = "# Briefing";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Written by the client, or by us, and not by the person.
    System,
    User,
    Assistant,
    Tool,
}

pub struct Row<'a> {
    pub role: Role,
    pub tool: Cow<'a, str>,
    pub failed: Option<bool>,
    pub input: Cow<'a, str>,
    pub text: Cow<'a, str>,
}

const CLIENT_OPENINGS: &[&str] = &[
    BRIEFING_TITLE,
    "<environment_context>",
    "<system-reminder>",
    "<command-",
    "# AGENTS.md",
];

impl<'a> Row<'a> {
    pub fn of(event: &Event<'a>) -> Option<Self> {
        let said = |role, text: &'a str| Self {
            role,
            tool: "".into(),
            failed: None,
            input: "".into(),
            text: text.into(),
        };
        let is_the_clients = |text: &str| {
            CLIENT_OPENINGS
                .iter()
                .any(|opening| text.starts_with(opening))
        };
        Some(match *event {
            Event::Run { .. } | Event::Session(_) | Event::Thinking(_) | Event::Call(_) => {
                return None;
            }
            Event::Prompt(text) if !is_the_clients(text) => said(Role::User, text),
            Event::Prompt(text) | Event::Instructions(text) | Event::Notification(text) => {
                said(Role::System, text)
            }
            Event::Text(text) => said(Role::Assistant, text),
            Event::Unpaired(text) => said(Role::Tool, text),
            Event::Unanswered(call) => Self {
                tool: Cow::from(&*call.tool),
                input: Cow::from(&*call.input),
                ..said(Role::Tool, NO_RESULT)
            },
            Event::Step(step) => {
                let (tool, input) = (Cow::from(&*step.tool), Cow::from(&*step.input));
                Self {
                    tool,
                    input,
                    failed: step.failed,
                    ..said(Role::Tool, step.output())
                }
            }
        })
    }

    pub fn content_hash(&self) -> u64 {
        let parts = [&self.tool, &self.input, &self.text].map(|part| crate::text::hash(&**part));
        crate::text::hash(
            [parts[0], parts[1], parts[2], self.role as u64]
                .map(u64::to_le_bytes)
                .as_flattened(),
        )
    }

    pub fn redacted(&self) -> Row<'static> {
        let [tool, input, text] =
            [&self.tool, &self.input, &self.text].map(|part| redact(part).into_owned().into());
        Row {
            tool,
            input,
            text,
            role: self.role,
            failed: self.failed,
        }
    }

    pub fn step(&self) -> Step<'_> {
        let [tool, input, text] =
            [&self.tool, &self.input, &self.text].map(|part| Cow::from(&**part));
        Step {
            tool,
            input,
            output: Some(text),
            failed: self.failed,
            ..Step::default()
        }
    }

    /// What `expand` gives: the call on its own line, if there is one, then the text.
    pub fn body(&self) -> Cow<'_, str> {
        match self.tool.is_empty() && self.input.is_empty() {
            true => Cow::from(&*self.text),
            false => format!("{}: {}\n{}", self.tool, self.input, self.text).into(),
        }
    }

    /// The body with its JSON arguments decoded, since an escape would hide a phrase from a search.
    pub fn searchable(&self) -> Cow<'_, str> {
        let arguments = (self.step().has_arguments() && self.input.contains('\\'))
            .then(|| self.input.parse().ok());
        let Some(arguments) = arguments.flatten() else {
            return self.body();
        };
        let mut text = format!("{}:", self.tool);
        add_decoded(&arguments, &mut text);
        (text + "\n" + &self.text).into()
    }
}

fn add_decoded(value: &serde_json::Value, text: &mut String) {
    match value {
        serde_json::Value::String(string) => text.extend([" ", string]),
        serde_json::Value::Array(items) => items.iter().for_each(|item| add_decoded(item, text)),
        serde_json::Value::Object(fields) => fields.iter().for_each(|(key, field)| {
            text.extend([" ", key, ":"]);
            add_decoded(field, text);
        }),
        other => text.extend([" ", &other.to_string()]),
    }
}
