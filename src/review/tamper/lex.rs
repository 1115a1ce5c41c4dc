//! One lexer for six languages. Python's indentation becomes braces and semicolons, so the rest reads them all alike.

use crate::review::paths::Language;
use std::ops::Range;

/// The longest that a signature or a condition is taken to be, each bracketed group counting as one.
pub const MAX_HEADER_TOKENS: usize = 200;
const MAX_REGEX_BYTES: usize = 1000;
const TYPICAL_BYTES_PER_TOKEN: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// A string, character or regex literal, without its quotes.
    Text,
    Mark,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    text: &'a str,
    pub kind: Kind,
    pub starts_line: bool,
    pub line: u32,
    /// For a bracket, the index of its partner; the end of the source if it has none.
    partner: u32,
}

pub struct Comment<'a> {
    pub line: u32,
    pub text: &'a str,
}

#[derive(Default)]
pub struct Source<'a> {
    pub tokens: Vec<Token<'a>>,
    pub comments: Vec<Comment<'a>>,
}

impl<'a> Source<'a> {
    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The code at `at`: "" for a literal's text, or past either end.
    pub fn code(&self, at: usize) -> &'a str {
        self.tokens
            .get(at)
            .filter(|token| token.kind != Kind::Text)
            .map_or("", |token| token.text)
    }

    pub fn text(&self, at: usize) -> &'a str {
        self.tokens.get(at).map_or("", |token| token.text)
    }

    pub fn before(&self, at: usize, steps: usize) -> &'a str {
        self.code(at.wrapping_sub(steps))
    }

    pub fn is(&self, at: usize, kind: Kind) -> bool {
        self.tokens.get(at).is_some_and(|token| token.kind == kind)
    }

    pub fn starts_line(&self, at: usize) -> bool {
        self.tokens.get(at).is_none_or(|token| token.starts_line)
    }

    pub fn line(&self, at: usize) -> u32 {
        self.tokens
            .get(at)
            .or(self.tokens.last())
            .map_or(0, |token| token.line)
    }

    /// The index after the token at `at`, or after its whole group if it opens one.
    pub fn past(&self, at: usize) -> usize {
        if matches!(self.code(at), "(" | "[" | "{") {
            (self.tokens[at].partner as usize + 1).min(self.len())
        } else {
            at + 1
        }
    }

    pub fn inside(&self, open: usize) -> Range<usize> {
        open + 1
            ..self
                .tokens
                .get(open)
                .map_or(0, |token| token.partner as usize)
                .max(open + 1)
    }

    /// Where the group that closes at `close` opened.
    pub fn opening(&self, close: usize) -> usize {
        (self.tokens[close].partner as usize).min(close)
    }

    /// The indices in `range` that are inside none of its groups.
    pub fn top_level(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(range.start), |&at| Some(self.past(at)))
            .take_while(move |&at| at < range.end.min(self.len()))
    }

    /// The first top-level token from `from` on that is one of `wanted`, within a header's length.
    pub fn find(&self, from: usize, wanted: &[&str]) -> Option<usize> {
        self.top_level(from..self.len())
            .take(MAX_HEADER_TOKENS)
            .find(|&at| wanted.contains(&self.code(at)))
    }

    pub fn mentions(&self, mut range: Range<usize>, words: &[&str]) -> bool {
        range.any(|at| words.contains(&self.code(at)))
    }

    pub fn split(&self, range: Range<usize>, separators: &[&str]) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        let mut start = range.start;
        for at in self
            .top_level(range.clone())
            .filter(|&at| separators.contains(&self.code(at)))
        {
            parts.push(start..at);
            start = at + 1;
        }
        if start < range.end {
            parts.push(start..range.end);
        }
        parts
    }

    /// Whether a statement can begin at `at`.
    pub fn starts_statement(&self, at: usize) -> bool {
        at == 0 || matches!(self.before(at, 1), ";" | "{" | "}") || self.starts_line(at)
    }
}

const OPERATORS: &[&str] = &[
    "===", "!==", "==", "!=", "<=", ">=", "&&", "||", "=>", "->", "::", ":=",
];

struct Lexer<'a> {
    text: &'a str,
    language: Language,
    source: Source<'a>,
    line: u32,
    open: Vec<usize>,
    /// Python's open blocks, by their indentation.
    indents: Vec<usize>,
}

pub fn lex(text: &str, language: Language, first_line: u32) -> Source<'_> {
    let source = Source {
        tokens: Vec::with_capacity(text.len() / TYPICAL_BYTES_PER_TOKEN),
        comments: Vec::new(),
    };
    let mut lexer = Lexer {
        text,
        language,
        source,
        line: first_line,
        open: Vec::new(),
        indents: Vec::new(),
    };
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut line_start = 0;
    let mut is_new_line = true;
    while at < bytes.len() {
        match bytes[at] {
            b'\n' => {
                lexer.line = lexer.line.saturating_add(1);
                at += 1;
                line_start = at;
                is_new_line = true;
            }
            b' ' | b'\t' | b'\r' => at += 1,
            b'\\' if matches!(bytes.get(at + 1), Some(b'\n' | b'\r')) => {
                at += if bytes[at + 1..].starts_with(b"\r\n") {
                    3
                } else {
                    2
                };
                lexer.line = lexer.line.saturating_add(1);
            }
            _ => {
                let end = if let Some(end) = lexer.comment_end(at) {
                    lexer.source.comments.push(Comment {
                        line: lexer.line,
                        text: &text[at..end],
                    });
                    end
                } else {
                    if is_new_line && language == Language::Python {
                        lexer.indent_to(at - line_start);
                    }
                    let (kind, content, end) = lexer.token(at);
                    lexer.push(&text[content], kind, std::mem::take(&mut is_new_line));
                    end
                };
                if !bytes[at].is_ascii_alphanumeric() || bytes[end - 1] < b'0' {
                    lexer.line = lexer
                        .line
                        .saturating_add(memchr::memchr_iter(b'\n', &bytes[at..end]).count() as u32);
                }
                at = end;
            }
        }
    }
    let length = lexer.source.len() as u32;
    for open in lexer.open {
        lexer.source.tokens[open].partner = length;
    }
    lexer.source
}

impl<'a> Lexer<'a> {
    fn push(&mut self, text: &'a str, kind: Kind, starts_line: bool) {
        let index = self.source.len();
        let mut partner = index as u32;
        match (kind, text) {
            (Kind::Mark, "(" | "[" | "{") => self.open.push(index),
            (Kind::Mark, ")" | "]" | "}") => {
                if let Some(open) = self.open.pop() {
                    self.source.tokens[open].partner = index as u32;
                    partner = open as u32;
                }
            }
            _ => {}
        }
        self.source.tokens.push(Token {
            text,
            kind,
            starts_line,
            line: self.line,
            partner,
        });
    }

    fn indent_to(&mut self, width: usize) {
        if self.open.len() > self.indents.len() {
            return;
        }
        // The first entry stands for whatever block a fragment starts in.
        let opens_a_block = self.source.before(self.source.len(), 1) == ":"
            && self.indents.last().is_none_or(|&last| width > last);
        if opens_a_block {
            self.indents.push(width);
            return self.push("{", Kind::Mark, false);
        }
        self.push(";", Kind::Mark, false);
        while self.indents.pop_if(|last| width < *last).is_some() {
            self.push("}", Kind::Mark, false);
        }
    }

    fn end_of(&self, from: usize, closer: &str) -> Option<usize> {
        self.text
            .get(from..)?
            .find(closer)
            .map(|offset| from + offset)
    }

    fn comment_end(&self, at: usize) -> Option<usize> {
        let rest = &self.text.as_bytes()[at..];
        match (self.language == Language::Python, rest) {
            (true, [b'#', ..]) | (false, [b'/', b'/', ..]) => {
                Some(self.end_of(at, "\n").unwrap_or(self.text.len()))
            }
            (false, [b'/', b'*', ..]) => Some(
                self.end_of(at + 2, "*/")
                    .map_or(self.text.len(), |end| end + 2),
            ),
            _ => None,
        }
    }

    /// The kind, content and end of the token at `at`.
    fn token(&self, at: usize) -> (Kind, Range<usize>, usize) {
        let bytes = self.text.as_bytes();
        let run = |belongs: fn(u8) -> bool| {
            at + bytes[at..]
                .iter()
                .take_while(|&&byte| belongs(byte))
                .count()
        };
        let (kind, end) = match bytes[at] {
            b'0'..=b'9' => {
                let end = run(|byte| byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_');
                let exponent = matches!(&bytes[end - 1..], [b'e' | b'E', b'-', ..]);
                (
                    Kind::Number,
                    if exponent {
                        end + 1
                            + bytes[end + 1..]
                                .iter()
                                .take_while(|byte| byte.is_ascii_digit())
                                .count()
                    } else {
                        end
                    },
                )
            }
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | 0x80.. => {
                let end = run(|byte| {
                    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
                });
                if let Some(literal) = self.raw_string(at, end) {
                    return literal;
                }
                (Kind::Word, end)
            }
            first => {
                if let Some(literal) = matches!(first, b'"' | b'\'' | b'`' | b'/')
                    .then(|| self.quoted(at))
                    .flatten()
                {
                    return literal;
                }
                let may_be_long =
                    matches!(bytes.get(at + 1), Some(b'=' | b'&' | b'|' | b'>' | b':'));
                let operator = OPERATORS
                    .iter()
                    .filter(|_| may_be_long)
                    .find(|operator| self.text[at..].starts_with(**operator));
                (
                    Kind::Mark,
                    at + operator.map_or(1, |operator| operator.len()),
                )
            }
        };
        (kind, at..end, end)
    }

    /// Rust's `r#"..."#`.
    fn raw_string(&self, at: usize, word_end: usize) -> Option<(Kind, Range<usize>, usize)> {
        if self.language != Language::Rust || !matches!(&self.text[at..word_end], "r" | "br" | "cr")
        {
            return None;
        }
        let hashes = self.text[word_end..]
            .bytes()
            .take_while(|&byte| byte == b'#')
            .count();
        let start = self.text[word_end + hashes..]
            .starts_with('"')
            .then_some(word_end + hashes + 1)?;
        let end = self
            .end_of(start, &format!("\"{}", "#".repeat(hashes)))
            .unwrap_or(self.text.len());
        Some((
            Kind::Text,
            start..end,
            (end + 1 + hashes).min(self.text.len()),
        ))
    }

    /// `None` for a quote that opens nothing: a lifetime, a division, an apostrophe in JSX.
    fn quoted(&self, at: usize) -> Option<(Kind, Range<usize>, usize)> {
        let bytes = self.text.as_bytes();
        let language = self.language;
        let quote = bytes[at];
        let is_triple = matches!(language, Language::Python | Language::Java)
            && bytes[at..].starts_with(&[quote; 3]);
        let opens = match quote {
            b'/' => {
                let previous = self.source.tokens.last().map_or("(", |token| {
                    if token.kind == Kind::Text {
                        "x"
                    } else {
                        token.text
                    }
                });
                language == Language::JavaScript
                    && (previous == "return"
                        || previous
                            .ends_with(['(', ',', '=', ':', '[', '!', '&', '|', '?', '{', ';'])
                        || previous == "=>")
            }
            b'\'' if language == Language::Rust => {
                let mut rest = self.text[at + 1..].chars();
                rest.next() == Some('\\') || rest.next() == Some('\'')
            }
            b'`' => matches!(language, Language::JavaScript | Language::Go),
            _ => true,
        };
        if !opens {
            return None;
        }
        let spans_lines = is_triple || quote == b'`' || language == Language::Rust;
        let width = if is_triple { 3 } else { 1 };
        let mut end = at + width;
        let mut nesting = 0_usize;
        while end < bytes.len() {
            match (bytes[end], quote) {
                (b'\\', _) if !(quote == b'`' && language == Language::Go) => end += 1,
                (b'\n', _) if !spans_lines => return None,
                // A slash that closes nothing on a minified line must not cost a search of all of it.
                (_, b'/') if end - at > MAX_REGEX_BYTES => return None,
                (b'[', b'/') => nesting = 1,
                (b'{', b'`')
                    if language == Language::JavaScript
                        && (nesting > 0 || bytes[end - 1] == b'$') =>
                {
                    nesting += 1
                }
                (b']', b'/') | (b'}', b'`') => nesting = nesting.saturating_sub(1),
                (byte, _)
                    if byte == quote
                        && nesting == 0
                        && bytes[end..].starts_with(&bytes[at..at + width]) =>
                {
                    return Some((Kind::Text, at + width..end, end + width));
                }
                _ => {}
            }
            end += 1;
        }
        spans_lines.then_some((Kind::Text, at + width..bytes.len(), bytes.len()))
    }
}
