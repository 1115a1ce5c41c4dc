//! Secrets that code gives a name or a function other than by a plain assignment.

use super::{Assignment, REACH, Value};
use crate::text::secrets::names::Kind;
use crate::text::secrets::values::{self, Form};
use std::ops::Range;

/// What is used when a variable or a flag is not set follows one of these.
const FALLBACKS: &[&str] = &[
    " or ",
    " || ",
    " ?? ",
    " ?: ",
    "default=",
    "unwrap_or(",
    "unwrap_or_else(|_| ",
    "orElse(",
    "\") { ",
];
/// These take the value of what they are called on.
const METHODS: &[&str] = &[
    "fill(",
    "type(",
    "send_keys(",
    "sendKeys(",
    "toBe(",
    "toEqual(",
];
/// A function whose name ends in one of these, in any case, takes a user and then the password.
const LOGINS: &[&str] = &[
    "auth",
    "login",
    "credential",
    "credentials",
    "getconnection",
    "authenticate",
];

/// In the call of the function that this word names.
pub fn password_in_a_call(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let open = ["(", "=("]
        .iter()
        .find(|open| text[word.end..].starts_with(**open))?;
    let function = &text.as_bytes()[word.clone()];
    let ends_in = |ending: &&str| {
        let start = function.len().checked_sub(ending.len());
        start.is_some_and(|start| function[start..].eq_ignore_ascii_case(ending.as_bytes()))
    };
    let signs_a_token = text[..word.start].ends_with("jwt.");
    if !signs_a_token && !LOGINS.iter().any(ends_in) {
        return None;
    }
    let start = word.end + open.len();
    let call = Assignment {
        text,
        name: word,
        kind: Kind::Password,
    };
    let arguments = call.from(start, REACH).split([')', '\n']).next()?;
    let mut strings = arguments
        .match_indices(',')
        .filter_map(|(comma, _)| call.wrapped(start + comma + 1));
    let (value, _) = match signs_a_token {
        true => strings.next()?,
        false => strings.next_back()?,
    };
    let is_a_place =
        text[value.clone()].contains('/') && !values::looks_generated(&text[value.clone()]);
    if is_a_place
        || text[value.clone()].contains("://")
        || values::is_made_of_words(&text[value.clone()])
    {
        return None;
    }
    call.secret((value, Form::Quoted))
}

impl Assignment<'_> {
    /// As in `password = os.getenv("NAME") or "…"`, and a flag's `default="…"`.
    pub(super) fn fallback(&self) -> Option<Value> {
        let line = self.from(self.name.end, REACH).split(['\n', ';']).next()?;
        let is_given_something = line.trim_start().starts_with(['=', ':', '"', '\''])
            && !line.trim_start().starts_with("==");
        if !is_given_something {
            return None;
        }
        let (at, sign) = FALLBACKS
            .iter()
            .filter_map(|sign| Some((line.find(sign)?, sign)))
            .min()?;
        let is_of_another = line[..at].contains("), ") || line[..at].contains(" if ");
        self.wrapped(self.name.end + at + sign.len())
            .filter(|_| !is_of_another)
    }

    /// As in `getByLabel("Password").fill("…")` and `expect(user.password).toBe("…")`.
    pub(super) fn passed_to_its_method(&self) -> Option<Value> {
        let rest = self
            .from(self.name.end, REACH)
            .trim_start_matches(['"', '\'', ']']);
        let call = rest.strip_prefix(").")?;
        let arguments = METHODS
            .iter()
            .find_map(|method| call.strip_prefix(method))?;
        self.quoted(self.span_of(arguments).start)
    }

    /// As in `user, password = "me", "…"`, where `start` is after the sign.
    pub(super) fn last_of_a_tuple(&self, start: usize) -> Option<Value> {
        let names = self.before().strip_suffix(", ")?;
        if !names
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_, \t".contains(c))
        {
            return None;
        }
        names
            .split(',')
            .try_fold(self.quoted(start)?, |(value, _), _| {
                let comma = self.after_the_quotes(value.end);
                self.text[comma..].strip_prefix(',')?;
                self.quoted(self.after_blanks(comma + 1))
            })
    }
}
