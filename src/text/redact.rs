//! Redacted text as a type. Providers and the ledger accept nothing else.

use super::{clip, secrets};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::{borrow::Cow, fmt, ops::Deref, ops::Range, sync::LazyLock, sync::RwLock};

pub const MARK: &str = "[REDACTED]";

/// Read here and not by a front end, so that no caller can forget to pass them.
static KNOWN_VALUES: LazyLock<RwLock<Vec<String>>> = LazyLock::new(|| {
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        let value = value.to_str()?.trim();
        secrets::is_secret_variable(name.to_str()?, value).then(|| value.to_owned())
    });
    RwLock::new(variables.collect())
});

/// Treats `value` as a secret from now on, whatever its variable is called.
pub fn protect(value: &str) {
    let mut known = KNOWN_VALUES.write().expect("no panic while locked");
    // A shorter value would match inside ordinary words.
    if value.len() >= 6 && !known.iter().any(|other| other == value) {
        known.push(value.to_owned());
    }
}

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut spans = secrets::spans(text, &KNOWN_VALUES.read().expect("no panic while locked"));
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
    for span in spans {
        if span.start >= done {
            clean.push_str(&text[done..span.start]);
            clean.push_str(MARK);
        }
        done = done.max(span.end);
    }
    (clean + &text[done..]).into()
}

/// Text without secrets. Deserialising is for what we stored ourselves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Clean(String);

impl Clean {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self(redact(text.as_ref()).into_owned())
    }

    pub fn ends(&self, units: usize) -> Self {
        Self(clip::ends(self, units).into_owned())
    }

    pub fn one_line(&self, units: usize) -> Self {
        // Redacted again: removing an escape sequence can join the halves of a token.
        Self::new(super::terminal::one_line(self, units))
    }
}

impl Deref for Clean {
    type Target = str;
    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Clean {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl rusqlite::ToSql for Clean {
    fn to_sql(&self, parameter: rusqlite::types::Assign) -> rusqlite::Result<()> {
        self.0.to_sql(parameter)
    }
}

impl rusqlite::types::FromSql for Clean {
    fn column_result(value: rusqlite::types::ValueRef<'_>) -> rusqlite::types::FromSqlResult<Self> {
        String::column_result(value).map(Self)
    }
}

/// JSON whose keys and strings hold no secrets.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CleanJson(Value);

impl CleanJson {
    pub fn new(mut value: Value) -> Self {
        redact_value(&mut value);
        Self(value)
    }

    pub fn of(value: &impl Serialize) -> Self {
        Self::new(serde_json::to_value(value).expect("our types have string keys"))
    }

    /// With every object's keys in order.
    pub fn canonical(mut self) -> Self {
        self.0.sort_all_objects();
        self
    }

    pub fn into_value(self) -> Value {
        self.0
    }
}

impl Deref for CleanJson {
    type Target = Value;
    fn deref(&self) -> &Value {
        &self.0
    }
}

fn redact_value(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(clean) = redact(text) {
                *text = clean;
            }
        }
        Value::Array(items) => {
            redact_arguments(items);
            items.iter_mut().for_each(redact_value);
        }
        Value::Object(fields) => redact_object(fields),
        _ => {}
    }
}

/// In a command's arguments, a flag and its secret are two strings.
fn redact_arguments(items: &mut [Value]) {
    let Some(words) = items.iter().map(Value::as_str).collect::<Option<Vec<_>>>() else {
        return;
    };
    if !words.iter().any(|word| word.starts_with('-')) {
        return;
    }
    // Each stays one word of the command, and keeps its length.
    let command = words
        .iter()
        .map(|word| word.replace([' ', '\n'], "\x7f"))
        .collect::<Vec<_>>()
        .join(" ");
    let spans = secrets::spans(&command, &[]);
    let mut start = 0;
    for item in items.iter_mut().filter(|_| !spans.is_empty()) {
        let word = item.as_str().unwrap_or_default();
        let end = start + word.len();
        // An argument with spaces may be a script, whose own secrets are found by themselves.
        let is_hidden = |span: &&Range<usize>| {
            span.start == start || (span.start > start && !word.contains([' ', '\n']))
        };
        if let Some(span) = spans.iter().filter(is_hidden).find(|span| span.start < end) {
            *item = format!(
                "{}{MARK}{}",
                &word[..span.start - start],
                &word[span.end.min(end) - start..]
            )
            .into();
        }
        start = end + 1;
    }
}

/// What a secret's name is given: a string, a list of them, or an object with a `value`.
fn redact_named(name: &str, value: &mut Value) {
    match value {
        Value::String(text) if secrets::is_given_a_secret(name, text) => *text = MARK.into(),
        Value::Array(items) => items
            .iter_mut()
            .filter(|item| item.is_string())
            .for_each(|item| redact_named(name, item)),
        Value::Object(fields) if fields.get("value").is_some_and(Value::is_string) => {
            redact_named(name, &mut fields["value"])
        }
        _ => {}
    }
}

fn redact_object(fields: &mut Map<String, Value>) {
    // As in `{"name": "DB_PASSWORD", "value": …}`.
    let own_name = ["name", "key", "Name", "Key"]
        .iter()
        .find_map(|key| fields.get(*key)?.as_str())
        .map(String::from);
    for (key, value) in fields.iter_mut() {
        let name = own_name
            .as_deref()
            .filter(|_| key.eq_ignore_ascii_case("value"))
            .unwrap_or(key);
        redact_named(name, value);
        redact_value(value);
    }
    if fields
        .keys()
        .any(|key| matches!(redact(key), Cow::Owned(_)))
    {
        let clean = |(key, value): (String, Value)| (redact(&key).into(), value);
        *fields = std::mem::take(fields).into_iter().map(clean).collect();
    }
}
