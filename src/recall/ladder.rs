//! Shrinking the history that a model is shown, one tier at a time, until it fits.

use super::history::{Entry, squashed};
use super::row::Role;
use crate::text::{budget, clip};
use serde_json::{Value, json};

pub struct Shrunk {
    pub history: Vec<Value>,
    pub tier: usize,
    /// How many of the oldest rows are left out.
    pub folded: usize,
}

/// Leading characters of a result, of a call's arguments, and of other text.
fn lengths(tier: usize, head_chars: usize) -> [usize; 3] {
    const WHOLE: usize = usize::MAX;
    [
        [WHOLE; 3],
        [head_chars, 1000, WHOLE],
        [50, 200, 200],
        [0, 60, 60],
        [0, 30, 60],
    ][tier]
}

fn message(entry: &Entry, [result, arguments, other]: [usize; 3]) -> Value {
    if entry.role != Role::Tool {
        let text = if other == usize::MAX {
            entry.text.clone()
        } else {
            squashed(&entry.text)
        };
        return json!({ "role": entry.role, "text": clip::head(&text, other) });
    }
    let head = clip::head(&entry.text, result);
    let note = if head.len() < entry.text.len() {
        "[cut]"
    } else {
        ""
    };
    json!({ "call": clip::head(&entry.call, arguments), "result": format!("{head}{note}") })
}

/// The newest unbroken run that fits, oldest first.
fn newest(history: &[Entry], lengths: [usize; 3], bytes: usize) -> Vec<Value> {
    let mut left = bytes;
    let fitting = history
        .iter()
        .rev()
        .map(|entry| message(entry, lengths))
        .map_while(|message| {
            left = left.checked_sub(budget::json_bytes(&message) + 1)?;
            Some(message)
        });
    let mut messages: Vec<Value> = fitting.collect();
    messages.reverse();
    messages
}

/// The history takes at most two thirds of the state's cap, or half once folded. The rest is for candidates.
pub fn shrink(history: &[Entry], cap: usize, head_chars: usize) -> Shrunk {
    let tiers = (0..5).map(|tier| {
        (
            tier,
            newest(history, lengths(tier, head_chars), cap * 2 / 3),
        )
    });
    let whole = tiers
        .into_iter()
        .find(|(_, messages)| messages.len() == history.len());
    let (tier, messages) =
        whole.unwrap_or_else(|| (4, newest(history, lengths(4, head_chars), cap / 2)));
    Shrunk {
        tier,
        folded: history.len() - messages.len(),
        history: messages,
    }
}
