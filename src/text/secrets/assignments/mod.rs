//! The value that follows a secret's name, in the forms of shells, config files and the common languages.

mod code;
mod lists;
mod literals;
mod surroundings;
mod value_keys;
mod xml;
mod yaml;

pub use code::password_in_a_call;

use super::expressions::is_garbled;
use super::names::{self, Kind};
use super::values::{self, Form};
use super::{is_name_byte, run};
use std::ops::Range;

/// The longest first.
const SIGNS: &[&str] = &[
    "===", "!==", "||=", "??=", ":=", "=>", "==", "!=", "?=", "<-", ":-", "||", "??", "=", ":",
    "：",
];
/// After one of these, a name and its value have only spaces between them.
const DECLARING: &[&str] = &[
    "ENV", "--global", "setenv", "-x", "-gx", "-Ux", "set", "setx",
];
/// How far before or after a name its surroundings are read.
const REACH: usize = 120;
/// So much of a value decides whether it is a secret, which keeps a long line linear.
const MAX_WORD_BYTES: usize = 200;
const MAX_HEADER_BYTES: usize = 2000;
const MIN_GENERATED_BYTES: usize = 16;
/// A longer value is masked only this far.
const MAX_VALUE_BYTES: usize = 16_384;

pub fn values_given_to(text: &str, name: Range<usize>, kind: Kind) -> Vec<Range<usize>> {
    let assignment = Assignment { text, name, kind };
    let first = assignment.value();
    let mut secrets = Vec::new();
    if let Some(first) = first {
        let rest = assignment.values_after(first.0.clone());
        secrets.extend(assignment.secret(first));
        secrets.extend(rest.map_while(|value| assignment.secret(value)));
    }
    if secrets.is_empty() {
        let further = assignment
            .fallback()
            .or_else(|| assignment.value_before_the_name());
        secrets.extend(further.and_then(|value| assignment.secret(value)));
        secrets.extend(assignment.random_values_below());
    }
    secrets
}

struct Assignment<'a> {
    text: &'a str,
    name: Range<usize>,
    kind: Kind,
}

type Value = (Range<usize>, Form);

impl Assignment<'_> {
    fn secret(&self, (mut value, form): Value) -> Option<Range<usize>> {
        let judged = self.from(value.start, value.len().min(MAX_WORD_BYTES));
        if !values::is_a_secret(&self.text[self.name.clone()], self.kind, judged, form) {
            return None;
        }
        // A word that was read only so far goes on.
        if form != Form::Quoted && value.len() + char::MAX_LEN_UTF8 >= MAX_WORD_BYTES {
            value.end = run(self.bytes(), value.end, |byte| {
                byte > b' ' && !b"\"'\\".contains(&byte)
            });
        }
        Some(value)
    }

    fn value(&self) -> Option<Value> {
        let closed = run(self.bytes(), self.name.end, |byte| {
            b"\"'`\\]".contains(&byte)
        });
        let is_quoted = closed > self.name.end
            && self
                .before()
                .ends_with(['"', '\'', '`', '.', '[', ':', '#']);
        let name_end = if is_quoted { closed } else { self.name.end };
        let suffix = ["[]", "**", " { get; set; }"]
            .iter()
            .find(|suffix| self.text[name_end..].starts_with(**suffix));
        let name_end = name_end + suffix.map_or(0, |suffix| suffix.len());
        let next = self.after_blanks(name_end);
        let rest = &self.text[next..];
        if let Some(value) = self.garbled_word(next) {
            return Some(value);
        }
        if let Some(sign) = SIGNS.iter().find(|sign| rest.starts_with(**sign)) {
            return self.after_a_sign(next..next + sign.len());
        }
        match rest.bytes().next()? {
            _ if let Some(value) = self.under_a_value_key(name_end) => Some(value),
            b'>' if self.before().ends_with(['<', ':', '"', '.']) => self.element(next + 1),
            _ if let Some(value) = self.element_with_attributes(name_end) => Some(value),
            _ if let Some(value) = self.passed_to_its_method() => Some(value),
            b'(' if self.is_a_setter() => self.quoted(next + 1),
            b'|' if self.before().ends_with("| ") => {
                let start = self.after_blanks(next + 1);
                Some((start..self.word_end(start), Form::Expression))
            }
            // As in `setenv("NAME", "value")` and `["--password", "value"]`.
            b',' if is_quoted
                && (self.is_a_flag()
                    || self
                        .before()
                        .trim_end_matches(['"', '\'', '\\', ' ', '#'])
                        .ends_with('(')) =>
            {
                self.wrapped(next + 1)
                    .filter(|(value, _)| self.is_no_next_name(value))
            }
            b'\n' | b'\r' if self.is_a_flag() => {
                let item = self
                    .from(next, REACH)
                    .trim_start()
                    .strip_prefix("- ")
                    .filter(|item| !item.starts_with('-'))?;
                let start = next + self.from(next, REACH).len() - item.len();
                self.quoted(start).or_else(|| self.variable(start))
            }
            _ if next > name_end && (!is_quoted || self.previous_word() == "set") => {
                self.after_a_space(next)
            }
            _ => None,
        }
    }

    /// It is taken whole, since its own signs and brackets would be misread as those of the text around it.
    fn garbled_word(&self, sign: usize) -> Option<Value> {
        let rest = self.from(sign, MAX_WORD_BYTES).strip_prefix(['=', ':'])?;
        let word = rest
            .trim_start_matches(' ')
            .split(char::is_whitespace)
            .next()?;
        let span = self.span_of(word);
        let stands_alone = self.before().is_empty() || self.before().ends_with([' ', '.']);
        let is_the_whole_value = self.ends_its_line(span.end)
            || (rest.starts_with(word) && self.text[span.end..].starts_with(' '));
        let is_a_path = self.text[sign..].starts_with("::");
        (stands_alone && is_the_whole_value && !is_a_path && is_garbled(word))
            .then_some((span, Form::Quoted))
    }

    fn is_a_setter(&self) -> bool {
        let name = &self.text[self.name.clone()];
        let is_a_builders = self.before().ends_with('.')
            && self.kind == Kind::Password
            && names::words(name).len() <= 2
            && !["get", "has", "check", "verify", "store"]
                .iter()
                .any(|verb| name.starts_with(verb));
        is_a_builders
            || ["set", "Set", "with", "With"]
                .iter()
                .any(|verb| name.starts_with(verb))
    }

    /// As opposed to `omit("password", "email")`.
    fn is_no_next_name(&self, value: &Range<usize>) -> bool {
        let (name, value) = (&self.text[self.name.clone()], &self.text[value.clone()]);
        let is_a_variable =
            !name.contains(char::is_lowercase) && value.contains(char::is_lowercase);
        let is_code = self.kind == Kind::Key && value.len() < MIN_GENERATED_BYTES;
        !value.starts_with('-')
            && (self.is_a_flag() || is_a_variable || !(is_code || values::is_made_of_words(value)))
    }

    fn after_a_sign(&self, sign: Range<usize>) -> Option<Value> {
        // Markdown's bold may end after the colon.
        let start = self.after_blanks(
            sign.end
                + if self.text[sign.end..].starts_with("** ") {
                    2
                } else {
                    0
                },
        );
        let written = &self.text[sign.clone()];
        let is_an_arm_of_a_match = written == "=>"
            && self.text[self.name.start..].starts_with(char::is_uppercase)
            && !self.before().ends_with(['"', '\'']);
        let is_a_command = sign.start == self.name.end && self.text[sign.end..].starts_with('`');
        if let Some(value) = self
            .value_of_an_object(start)
            .or_else(|| self.last_of_a_tuple(start))
        {
            return Some(value);
        }
        if let Some(value) = self
            .wrapped(start)
            .filter(|_| !is_an_arm_of_a_match && !is_a_command)
        {
            // In `a ? "password" : "text"` the colon belongs to the question mark.
            return (!self
                .before()
                .trim_end_matches(['"', '\'', ' '])
                .ends_with(" ?"))
            .then_some(value);
        }
        let is_tight = sign.start == self.name.end && start == sign.end;
        match written {
            "=" if let Some(value) = self.here_document(start) => Some(value),
            "=" | ":-" if is_tight => self.variable(start),
            "==" if is_tight && self.before().is_empty() => self.variable(start - 1),
            ":" if self.text[start..].starts_with(':') => None,
            ":" if let Some(value) = self.after_a_type(start).or_else(|| self.in_yaml(start)) => {
                Some(value)
            }
            ":" | "：" | "=" | ":=" | "?=" => self.unquoted(start, written),
            _ => None,
        }
    }

    /// As in `apiKey: string = "value"`, and Go's form without the colon.
    fn after_a_type(&self, start: usize) -> Option<Value> {
        let end = run(self.from(start, REACH).as_bytes(), 0, |byte| {
            is_name_byte(byte) || b"&'[]<>|?.:* ".contains(&byte)
        });
        let is_assigned = end > 0
            && self.text[start + end..].starts_with('=')
            && self.text[..start + end].ends_with(' ');
        self.wrapped(start + end + usize::from(is_assigned))
            .filter(|_| is_assigned)
    }

    fn after_a_space(&self, start: usize) -> Option<Value> {
        let before = self.before();
        let previous = self.previous_word();
        let is_netrc = before.contains("machine ") || before.contains("login ");
        if self.is_a_flag() || DECLARING.contains(&previous) || is_netrc {
            let is_a_flag_too = self.text[start..].starts_with('-');
            let word = || {
                self.variable(start)
                    .filter(|(value, _)| self.is_no_prose(value))
            };
            return self.quoted(start).or_else(word).filter(|_| !is_a_flag_too);
        }
        // MySQL logs a new server's password so.
        if self.text[start..].starts_with("is generated for ") {
            let (_, password) = self.from(start, REACH).lines().next()?.split_once(": ")?;
            return Some((
                self.span_of(password.split_whitespace().next()?),
                Form::Quoted,
            ));
        }
        if self.text[start..].starts_with("is ") {
            let start = start + "is ".len();
            let (value, _) = self
                .quoted(start)
                .unwrap_or((start..self.word_end(start), Form::Expression));
            let value = value.start..value.start + self.text[value].trim_end_matches('.').len();
            return Some((value, Form::Expression));
        }
        if matches!(previous, "var" | "const") {
            return self.after_a_type(start);
        }
        let is_a_statement =
            previous.is_empty() || matches!(previous, "#define" | "WITH" | "ENCRYPTED");
        let word = || {
            self.unquoted(start, " ")
                .filter(|(value, _)| self.kind == Kind::Password && self.ends_its_line(value.end))
        };
        self.quoted(start).or_else(word).filter(|_| is_a_statement)
    }

    /// As in "pass --password to the command", and a flag's help.
    fn is_no_prose(&self, value: &Range<usize>) -> bool {
        const PROSE: &[&str] = &[
            "flag", "flags", "option", "options", "argument", "instead", "with", "from", "when",
            "must", "will", "requires", "that", "should",
        ];
        let value = &self.text[value.clone()];
        !PROSE.contains(&value)
            && !value
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    }

    fn variable(&self, start: usize) -> Option<Value> {
        let (before, mut end) = (self.before(), self.word_end(start));
        let word = &self.text[start..end];
        // A URL's next parameter, or a connection string's.
        let is_in_a_url = before.ends_with(['?', '&']);
        let starts_a_pair = |&(at, _): &(usize, &str)| {
            let key_end = run(word.as_bytes(), at + 1, is_name_byte);
            is_in_a_url
                || (key_end > at + 1
                    && word[key_end..].starts_with('=')
                    && key_end + 1 < word.len())
        };
        if let Some((at, _)) = word.match_indices(['&', ';']).find(starts_a_pair) {
            end = start + at;
        }
        let is_lower_case = self.text[self.name.clone()].contains(char::is_lowercase);
        let ends_an_argument = self.text[end..].starts_with([',', ')']);
        let is_an_argument = before.trim_end().ends_with(['(', ',']) || ends_an_argument;
        let form = match is_an_argument && !self.is_a_flag() {
            true => Form::Expression,
            false
                if is_lower_case && before.starts_with([' ', '\t']) && before.trim().is_empty() =>
            {
                Form::Setting
            }
            false => Form::Variable,
        };
        Some((start..end, form))
    }

    fn unquoted(&self, start: usize, sign: &str) -> Option<Value> {
        if self.kind == Kind::Header
            && let Some(value) = self.header(start)
        {
            return Some(value);
        }
        let mut end = self.word_end(start);
        // JSON without spaces has its next field in the same word.
        if self.before().ends_with('"')
            && let Some(length) = self.text[start..end].find([',', '}'])
        {
            end = start + length;
        }
        let closes_a_literal = self.from(end, REACH).trim_start().starts_with(['}', ')']);
        let is_a_number = self.kind == Kind::Password
            && self.before().ends_with('"')
            && self.text[start..end]
                .bytes()
                .all(|byte| byte.is_ascii_digit());
        if is_a_number {
            return Some((start..end, Form::Quoted));
        }
        let is_a_setting = self.starts_its_line()
            && self.ends_its_line(end)
            && !closes_a_literal
            && (sign == ":" || self.is_in_a_section());
        Some((
            start..end,
            if is_a_setting {
                Form::Setting
            } else {
                Form::Expression
            },
        ))
    }

    /// A scheme and its credentials, or all of the cookies.
    fn header(&self, start: usize) -> Option<Value> {
        let first_end = self.word_end(start);
        let first = &self.text[start..first_end];
        let takes_the_line = first.contains('=')
            || first.eq_ignore_ascii_case("digest")
            || first.starts_with("AWS4");
        let end = if takes_the_line {
            start
                + run(self.from(start, MAX_HEADER_BYTES).as_bytes(), 0, |byte| {
                    byte >= b' ' && byte != b'\''
                })
        } else if first.bytes().all(|byte| byte.is_ascii_alphabetic())
            && self.text[first_end..].starts_with(' ')
        {
            self.word_end(first_end + 1)
        } else {
            return None;
        };
        Some((start..end, Form::Quoted))
    }
}
