//! A hunk starts and ends anywhere, and a grammar wants whole blocks.

use super::{Grammar, Kind, Tree};

/// The text without what closes blocks that it did not open, and with what closes those that it leaves open.
/// Each line stays where it is.
pub fn completed(text: String, grammar: &Grammar) -> String {
    if is_balanced(&text) {
        return text;
    }
    let mut bytes = text.clone().into_bytes();
    let mut closers = Vec::new();
    for token in &Tree::parse(&text, grammar, 1).source.tokens {
        let at = token
            .text
            .as_ptr()
            .addr()
            .wrapping_sub(text.as_ptr().addr());
        if at >= text.len() {
            continue;
        }
        match (token.kind, token.text) {
            (Kind::Mark, "(") => closers.push(")"),
            (Kind::Mark, "[") => closers.push("]"),
            (Kind::Mark, "{") => closers.push("}"),
            (Kind::Mark, ")" | "]" | "}") if closers.pop().is_none() => bytes[at] = b' ',
            _ => {}
        }
    }
    let mut completed = String::from_utf8_lossy(&bytes).into_owned();
    completed.extend(closers.into_iter().rev());
    completed
}

/// Brackets in strings and comments can only cost a needless parse, or leave an error for the grammar to recover from.
fn is_balanced(text: &str) -> bool {
    let depth = text.bytes().try_fold(0_usize, |depth, byte| match byte {
        b'(' | b'[' | b'{' => Some(depth + 1),
        b')' | b']' | b'}' => depth.checked_sub(1),
        _ => Some(depth),
    });
    depth == Some(0)
}
