//! Loose reading of JSON that borrows from its line. Whatever is absent or of another type reads as nothing.

use crate::stuck::step::IMAGE;
use crate::system::Millis;
use std::borrow::Cow;

pub type Json<'a> = serde_json_borrow::Value<'a>;

/// A tool whose name contains one of these runs a command.
const SHELL_TOOLS: &[&str] = &[
    "bash",
    "shell",
    "exec",
    "command",
    "terminal",
    "apply_patch",
];

pub trait Loose<'a> {
    /// The string under `key`, or "".
    fn text(&'a self, key: &'static str) -> &'a str;
    fn items(&'a self, key: &'static str) -> &'a [Json<'a>];
    fn has(&'a self, key: &'static str) -> bool;
    fn is_true(&'a self, key: &'static str) -> bool;
    /// The first of `keys` that is present, or null.
    fn first_of(&'a self, keys: &[&'static str]) -> &'a Json<'a>;
    /// The sum of the numbers under `keys`, if there is any.
    fn total(&'a self, keys: &[&'static str]) -> Option<u64>;
    /// The first of `keys` that holds a string that is not empty.
    fn first_text(&'a self, keys: &[&'static str]) -> Option<&'a str>;
}

impl<'a> Loose<'a> for Json<'a> {
    fn text(&'a self, key: &'static str) -> &'a str {
        self.get(key).as_str().unwrap_or("")
    }

    fn items(&'a self, key: &'static str) -> &'a [Json<'a>] {
        self.get(key).as_array().unwrap_or(&[])
    }

    fn has(&'a self, key: &'static str) -> bool {
        !self.get(key).is_null()
    }

    fn is_true(&'a self, key: &'static str) -> bool {
        self.get(key).as_bool() == Some(true)
    }

    fn first_of(&'a self, keys: &[&'static str]) -> &'a Json<'a> {
        keys.iter()
            .map(|key| self.get(*key))
            .find(|value| !value.is_null())
            .unwrap_or(&Json::Null)
    }

    fn total(&'a self, keys: &[&'static str]) -> Option<u64> {
        keys.iter()
            .filter_map(|key| self.get(*key).as_u64())
            .reduce(u64::saturating_add)
    }

    fn first_text(&'a self, keys: &[&'static str]) -> Option<&'a str> {
        keys.iter()
            .map(|key| self.text(key))
            .find(|text| !text.is_empty())
    }
}

pub fn compact(value: &Json) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

/// A message's or a result's content as text: a string, blocks of text, or else its JSON.
pub fn content<'a>(value: &'a Json<'a>) -> Cow<'a, str> {
    match (value.as_str(), value.as_array()) {
        (Some(text), _) => text.into(),
        (_, Some([block])) => content(block),
        (_, Some(blocks)) => blocks
            .iter()
            .map(content)
            .collect::<Vec<_>>()
            .join("\n")
            .into(),
        _ if value.is_null() => "".into(),
        _ if value.has("text") => content(value.get("text")),
        // Only its identity is of use, and it may be megabytes.
        _ if value.text("type").contains("image") => image(value).into(),
        _ => compact(value).into(),
    }
}

fn image(block: &Json) -> String {
    let holders = [
        block,
        block.get("source"),
        block.get("file"),
        block.get("image_url"),
    ];
    let data = holders
        .into_iter()
        .find_map(|holder| holder.first_text(&["data", "base64", "image_url", "url"]));
    match data {
        Some(_) => format!("{IMAGE} {:x}]", crate::text::hash(compact(block))),
        None => format!("{IMAGE}]"),
    }
}

/// JavaScript writes half of a surrogate pair when it has cut a string inside a character. JSON parsers refuse that.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    const ESCAPE_LENGTH: usize = "\\ud83d".len();
    let unit_at = |at: usize| {
        u16::from_str_radix(json.get(at..at + ESCAPE_LENGTH)?.strip_prefix("\\u")?, 16).ok()
    };
    let mut mended = Cow::from(json);
    let mut from = 0;
    while let Some(offset) = json
        .as_bytes()
        .get(from..)
        .and_then(|rest| memchr::memchr(b'\\', rest))
    {
        let at = from + offset;
        from = at + 2;
        match (unit_at(at), unit_at(at + ESCAPE_LENGTH)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => from = at + 2 * ESCAPE_LENGTH,
            (Some(0xd800..=0xdfff), _) => mended
                .to_mut()
                .replace_range(at..at + ESCAPE_LENGTH, "\\ufffd"),
            _ => {}
        }
    }
    mended
}

/// A call's input: the command of a shell call, otherwise the arguments as JSON.
pub fn input<'a>(tool: &str, arguments: &'a Json<'a>) -> Cow<'a, str> {
    if let Some(text) = arguments.as_str() {
        // Some formats hold the arguments as JSON inside a string.
        return match serde_json::from_str::<Json>(&without_lone_surrogates(text)) {
            Ok(inner) if inner.is_object() => input(tool, &inner).into_owned().into(),
            _ => text.into(),
        };
    }
    let tool = tool.to_ascii_lowercase();
    let is_shell = SHELL_TOOLS.iter().any(|name| tool.contains(name));
    match shell_command(arguments) {
        Some(command) if is_shell => command.into(),
        _ if arguments.is_null() => "{}".into(),
        _ => compact(arguments).into(),
    }
}

/// A command given as a string, or as `["bash", "-lc", SCRIPT]`.
fn shell_command<'a>(arguments: &'a Json<'a>) -> Option<&'a str> {
    if let Some(command) = arguments.first_text(&["command", "cmd", "keystrokes"]) {
        return Some(command);
    }
    match arguments.items("command") {
        [_shell, flag, script] if flag.as_str()?.ends_with('c') => script.as_str(),
        _ => None,
    }
}

/// Whether this is an exit code, and not zero.
pub fn is_failing_code(code: &Json) -> bool {
    code.as_i64().is_some_and(|code| code != 0)
}

/// The time of a line, however it is written.
pub fn time(line: &Json) -> Option<Millis> {
    let stamp = line.get("timestamp");
    let parsed = || {
        stamp
            .as_str()?
            .parse::<jiff::Timestamp>()
            .ok()
            .map(|time| time.as_millisecond())
    };
    stamp
        .as_i64()
        .or_else(parsed)
        .or(line.get("timestamp_ms").as_i64())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        for (json, expected) in [
            (r#""a\ud83d...""#, "a\u{fffd}..."),
            (r#""\uDE00\ud83d\ude00\ud83d""#, "\u{fffd}😀\u{fffd}"),
            (r#""\\ud83d \u00e9""#, "\\ud83d é"),
        ] {
            assert_eq!(
                serde_json::from_str::<String>(&super::without_lone_surrogates(json)).unwrap(),
                expected
            );
        }
    }
}
