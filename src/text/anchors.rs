//! The parts of a text that are likely to be wanted word for word: names, places, rules and errors.

use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Url,
    Path,
    Uuid,
    Hash,
    Version,
    Setting,
    /// A name from code: `snake_case`, `camelCase`, `a.b`, `E0502`.
    Symbol,
    Location,
    Code,
    Rule,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Anchor {
    pub kind: Kind,
    pub span: Range<usize>,
}

const MAX_NAME_BYTES: usize = 200;
const SENTENCE_REACH: usize = 400;
const RULE_WORDS: &[&str] = &[
    "root cause",
    "because",
    "constraint",
    "must",
    "never",
    "always",
    "do not",
    "don't",
];
const REQUIREMENT_WORDS: &[&str] = &[
    "must",
    "required",
    "requirement",
    "acceptance",
    "should",
    "need to",
];
const ERROR_WORDS: &[&str] = &[
    "error",
    "exception",
    "traceback",
    "failed",
    "failure",
    "exit status",
    "stderr",
];
const OTHER_ERROR_WORDS: &[&str] = &[
    "fail",
    "fatal",
    "panicked",
    "denied",
    "not found",
    "no such file",
];

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether any of the lower-case phrases stands in the text as whole words, in any case.
pub fn has_phrase(text: &str, phrases: &[&str]) -> bool {
    let lower = text.to_ascii_lowercase();
    let stands_alone = |(at, phrase): (usize, &str)| {
        !lower[..at].ends_with(is_word_char)
            && !lower[at + phrase.len()..].starts_with(is_word_char)
    };
    phrases
        .iter()
        .any(|phrase| lower.contains(phrase) && lower.match_indices(phrase).any(stands_alone))
}

pub fn states_a_rule(text: &str) -> bool {
    has_phrase(text, RULE_WORDS)
}

pub fn states_a_requirement(text: &str) -> bool {
    has_phrase(text, REQUIREMENT_WORDS)
}

pub fn names_an_error(line: &str) -> bool {
    has_phrase(line, ERROR_WORDS)
        || has_phrase(line, OTHER_ERROR_WORDS)
        || line.contains("Error:")
        || line.contains("Exception:")
}

/// The last line near the end of an output that states an error, else the last that speaks of one.
pub fn last_error(output: &str) -> Option<&str> {
    let lines = || super::clip::tail(output, 4000).lines().rev().map(str::trim);
    let states_one = |line: &&str| {
        ["rror:", "rror[", "ERROR:", "Exception:", "panicked at"]
            .iter()
            .any(|mark| line.contains(mark))
    };
    lines()
        .find(states_one)
        .or_else(|| lines().find(|line| names_an_error(line)))
}

pub fn kind_of_name(name: &str) -> Option<Kind> {
    let bytes = name.as_bytes();
    let count = |test: fn(&u8) -> bool| bytes.iter().filter(|byte| test(byte)).count();
    let (lower, upper, digits) = (
        count(u8::is_ascii_lowercase),
        count(u8::is_ascii_uppercase),
        count(u8::is_ascii_digit),
    );
    if bytes.len() < 3 || bytes.len() > MAX_NAME_BYTES || lower == bytes.len() {
        return None;
    }
    let is_hex = |byte: &u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    let dotted_numbers = || {
        name.trim_start_matches('v')
            .splitn(3, '.')
            .filter(|part| part.starts_with(|c: char| c.is_ascii_digit()))
            .count()
    };
    let is_joined = |joint| {
        bytes.windows(3).any(|three| {
            three[1] == joint && three[0].is_ascii_alphanumeric() && three[2].is_ascii_alphabetic()
        })
    };
    let has_hump = || {
        bytes
            .windows(2)
            .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
            || upper >= 2 && lower >= 2
    };
    Some(match () {
        () if name.contains("://") => Kind::Url,
        () if bytes.len() == 36
            && bytes[8] == b'-'
            && bytes.iter().all(|byte| is_hex(byte) || *byte == b'-') =>
        {
            Kind::Uuid
        }
        () if (7..=40).contains(&bytes.len())
            && bytes.iter().all(is_hex)
            && digits > 0
            && lower > 0 =>
        {
            Kind::Hash
        }
        () if digits >= 3 && dotted_numbers() == 3 => Kind::Version,
        () if lower + upper == 0 => return None,
        () if name.contains(['/', '\\']) => Kind::Path,
        () if lower == 0
            && ["_KEY", "_TOKEN", "_SECRET", "_URL", "_PATH", "_ID"]
                .iter()
                .any(|end| name.ends_with(end)) =>
        {
            Kind::Setting
        }
        () if name.contains('_')
            || has_hump()
            || is_joined(b'.') && bytes.len() > 4
            || upper > 0 && digits >= 3 =>
        {
            Kind::Symbol
        }
        () => return None,
    })
}

/// Paths, URLs, hashes, versions, settings and symbols, in order and without overlap.
pub fn names(text: &str) -> impl Iterator<Item = Anchor> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let belongs = |byte: u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'/' | b'-' | b'~' | b'@')
    };
    std::iter::from_fn(move || {
        loop {
            at += bytes.get(at..)?.iter().position(|&byte| belongs(byte))?;
            // The `n` of a `\n` in JSON is no part of the name after it.
            let start = at
                + usize::from(at > 0 && bytes[at - 1] == b'\\' && matches!(bytes[at], b'n' | b't'));
            at += bytes[at..]
                .iter()
                .take_while(|&&byte| belongs(byte))
                .count();
            if bytes[at..].starts_with(b"://") {
                at += bytes[at..]
                    .iter()
                    .take_while(|byte| byte.is_ascii_graphic() && !b"\"'<>()[]`\\".contains(byte))
                    .count();
            }
            let name = text[start..at].trim_end_matches(['.', '-', ',', ';', ':']);
            let trimmed = name.trim_start_matches(['-', '@']);
            let trimmed = if trimmed.contains('/') {
                trimmed
            } else {
                trimmed.trim_start_matches('.')
            };
            if let Some(kind) = kind_of_name(trimmed) {
                return Some(Anchor {
                    kind,
                    span: start + name.len() - trimmed.len()..start + name.len(),
                });
            }
        }
    })
}

fn offset(text: &str, part: &str) -> usize {
    part.as_ptr() as usize - text.as_ptr() as usize
}

/// A full stop ends a sentence only before a space, so that a file's name does not.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let split = text.lines().flat_map(|line| {
        let mut rest = line;
        std::iter::from_fn(move || {
            let ends = |&(at, c): &(usize, char)| {
                "。！？".contains(c) || ".!?".contains(c) && rest[at + 1..].starts_with(' ')
            };
            let end = rest
                .char_indices()
                .find(ends)
                .map_or(rest.len(), |(at, c)| at + c.len_utf8());
            let (sentence, after) = rest.split_at(end);
            rest = after;
            (!sentence.is_empty()).then(|| sentence.trim())
        })
    });
    split.filter(|sentence| !sentence.is_empty())
}

fn code_spans(line: &str) -> impl Iterator<Item = Range<usize>> {
    let marks: Vec<usize> = line.match_indices('`').map(|(at, _)| at).collect();
    (0..marks.len() / 2)
        .map(move |pair| marks[2 * pair]..marks[2 * pair + 1] + 1)
        .filter(|span| span.len() > 2)
}

fn locations(line: &str) -> impl Iterator<Item = Range<usize>> {
    let digits = |from: usize| from + line[from..].bytes().take_while(u8::is_ascii_digit).count();
    let named = line
        .match_indices("line ")
        .map(move |(at, _)| at..digits(at + 5))
        .filter(|span| span.len() > 5);
    let colon_led = line.match_indices(':').filter_map(move |(at, _)| {
        let middle = Some(digits(at + 1))
            .filter(|&middle| middle > at + 1 && line[middle..].starts_with(':'))?;
        Some(at..digits(middle + 1)).filter(|span| span.end > middle + 1)
    });
    named.chain(colon_led)
}

/// Every anchor, in order. Those that overlap or touch are merged, under the kind of the longest.
pub fn find(text: &str) -> Vec<Anchor> {
    let mut found: Vec<Anchor> = names(text).collect();
    let mut add = |kind, part: &str, span: Range<usize>| {
        found.push(Anchor {
            kind,
            span: offset(text, part) + span.start..offset(text, part) + span.end,
        })
    };
    for line in text.lines() {
        code_spans(line).for_each(|span| add(Kind::Code, line, span));
        locations(line).for_each(|span| add(Kind::Location, line, span));
    }
    for sentence in sentences(text) {
        let kind = if states_a_rule(sentence) {
            Some(Kind::Rule)
        } else {
            names_an_error(sentence).then_some(Kind::Error)
        };
        kind.into_iter().for_each(|kind| {
            add(
                kind,
                sentence,
                0..super::clip::head(sentence, 2 * SENTENCE_REACH).len(),
            )
        });
    }
    found.sort_by_key(|anchor| (anchor.span.start, std::cmp::Reverse(anchor.span.end)));
    found.dedup_by(|next, kept| {
        let overlaps = next.span.start <= kept.span.end;
        if overlaps {
            kept.kind = if next.span.len() > kept.span.len() {
                next.kind
            } else {
                kept.kind
            };
            kept.span.end = kept.span.end.max(next.span.end);
        }
        overlaps
    });
    found
}

/// Why the decision layer keeps a piece of context without asking: `path`, `error`, `command`, `requirement`.
pub fn pins(text: &str) -> Vec<&'static str> {
    let is_rooted = |word: &str| matches!(word.as_bytes(), [b'/', b'A'..=b'z' | b'.' | b'0'..=b'9', ..] | [b'~', b'/', ..] | [b'A'..=b'z', b':', b'\\', ..]);
    let has_path = text
        .split(|c: char| c.is_whitespace() || "\"'`".contains(c))
        .any(is_rooted);
    let is_prompted = |line: &str| {
        line.trim_start()
            .strip_prefix(['$', '#'])
            .is_some_and(|rest| rest.trim_start().starts_with(is_word_char))
    };
    let has_command = text
        .lines()
        .any(|line| code_spans(line).next().is_some() || is_prompted(line));
    let pins = [
        ("path", has_path),
        ("error", has_phrase(text, ERROR_WORDS)),
        ("command", has_command),
        ("requirement", states_a_requirement(text)),
    ];
    pins.into_iter()
        .filter(|pin| pin.1)
        .map(|pin| pin.0)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::{Kind::*, *};

    #[test]
    fn each_kind_is_found_whole() {
        for (text, kind, expected) in [
            (
                "see https://example.com/a?b=1.",
                Url,
                "https://example.com/a?b=1",
            ),
            ("in 'src/a b' no", Path, "src/a"),
            ("at src/main.rs:10:4 here", Path, "src/main.rs:10:4"),
            (
                "id cab82623-7550-4a41-9a99-28981348942b",
                Uuid,
                "cab82623-7550-4a41-9a99-28981348942b",
            ),
            ("commit 7f3a91b.", Hash, "7f3a91b"),
            ("use v1.2.3-rc1 now", Version, "v1.2.3-rc1"),
            ("set DATABASE_URL first", Setting, "DATABASE_URL"),
            ("call parseField then", Symbol, "parseField"),
            ("on line 42 of it", Location, "line 42"),
            ("run `make test_all` now", Code, "`make test_all`"),
            (
                "Fine. Never touch a.rs at all. Fine.",
                Rule,
                "Never touch a.rs at all.",
            ),
            ("ok\nKeyError: 'x'\nok", Error, "KeyError: 'x'"),
        ] {
            let found: Vec<_> = find(text)
                .into_iter()
                .map(|anchor| (anchor.kind, &text[anchor.span]))
                .collect();
            assert_eq!(found, [(kind, expected)]);
        }
        assert_eq!(find("A plain sentence, 12 words or so. Mustard."), []);
    }
}
