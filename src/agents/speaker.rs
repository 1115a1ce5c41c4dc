//! Who wrote a message that comes in the user's name.

use super::hook::VOICE;

const NOTIFICATIONS: &[&str] = &[
    "<task-notification>",
    "<subagent_notification>",
    "<teammate-message",
    "<bash-notification>",
];
const CLIENT_OPENINGS: &[&str] = &[
    VOICE,
    "Tool loaded.",
    "Stop hook feedback:",
    "<system-reminder>",
    "<dynamic_tools>",
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Speaker {
    Person,
    /// The client, telling of work that has ended in the background.
    Notification,
    /// The client on any other errand, or one of its hooks.
    Client,
}

impl Speaker {
    pub fn of(message: &str) -> Self {
        let starts_with = |openings: &[&str]| {
            openings
                .iter()
                .any(|opening| message.trim_start().starts_with(opening))
        };
        if starts_with(NOTIFICATIONS) {
            Self::Notification
        } else if starts_with(CLIENT_OPENINGS) && !has_words_after_a_reminder(message) {
            Self::Client
        } else {
            Self::Person
        }
    }
}

fn has_words_after_a_reminder(message: &str) -> bool {
    message
        .rsplit_once("</system-reminder>")
        .is_some_and(|(_, after)| !after.trim().is_empty())
}
