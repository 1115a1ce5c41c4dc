//! Redacted text as a type. Providers and the ledger accept nothing else.

use super::{clip, secrets};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{borrow::Cow, fmt, ops::Deref, sync::LazyLock, sync::RwLock};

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
    let mut spans = secrets::spans(text);
    for value in KNOWN_VALUES
        .read()
        .expect("no panic while locked")
        .iter()
        .filter(|value| value.len() <= text.len())
    {
        spans.extend(
            memchr::memmem::find_iter(text.as_bytes(), value).map(|at| at..at + value.len()),
        );
    }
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
        Value::Array(items) => items.iter_mut().for_each(redact_value),
        Value::Object(fields) => {
            fields.values_mut().for_each(redact_value);
            if fields
                .keys()
                .any(|key| matches!(redact(key), Cow::Owned(_)))
            {
                *fields = std::mem::take(fields)
                    .into_iter()
                    .map(|(key, value)| (redact(&key).into(), value))
                    .collect();
            }
        }
        _ => {}
    }
}
