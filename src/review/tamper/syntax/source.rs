//! A run of a tree's leaves: a whole file, or one expression with its names filled in.

use std::ops::Range;

/// The longest that a signature or a condition is taken to be, each bracketed group counting as one.
const MAX_HEADER_TOKENS: usize = 200;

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
    pub text: &'a str,
    pub kind: Kind,
    pub starts_line: bool,
    /// It is the last of a value that code may have changed since it was written down.
    pub may_have_changed: bool,
    pub line: u32,
    /// Stands for a value that is too long to be filled in. 0 for none.
    pub digest: u32,
    /// For a bracket, the index of its partner; the end of the source if it has none.
    partner: u32,
}

impl<'a> Token<'a> {
    pub fn new(text: &'a str, kind: Kind, line: u32) -> Self {
        Self {
            text,
            kind,
            line,
            starts_line: false,
            may_have_changed: false,
            digest: 0,
            partner: 0,
        }
    }

    pub fn mark(text: &'a str) -> Self {
        Self::new(text, Kind::Mark, 0)
    }
}

#[derive(Clone, Default)]
pub struct Source<'a> {
    pub tokens: Vec<Token<'a>>,
}

impl<'a> Source<'a> {
    pub fn of(mut tokens: Vec<Token<'a>>) -> Self {
        let length = tokens.len() as u32;
        let mut open = Vec::new();
        for at in 0..tokens.len() {
            tokens[at].partner = at as u32;
            match (tokens[at].kind, tokens[at].text) {
                (Kind::Mark, "(" | "[" | "{") => {
                    tokens[at].partner = length;
                    open.push(at);
                }
                (Kind::Mark, ")" | "]" | "}") if let Some(opening) = open.pop() => {
                    tokens[opening].partner = at as u32;
                    tokens[at].partner = opening as u32;
                }
                _ => {}
            }
        }
        Self { tokens }
    }

    pub fn all(&self) -> Range<usize> {
        0..self.len()
    }

    pub fn slice(&self, range: Range<usize>) -> &[Token<'a>] {
        self.tokens.get(range).unwrap_or_default()
    }

    pub fn part(&self, range: Range<usize>) -> Self {
        Self::of(self.slice(range).to_vec())
    }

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

    /// What stands between the commas of the group that opens at `open`.
    pub fn items(&self, open: usize) -> Vec<Range<usize>> {
        self.split(self.inside(open), &[","])
    }

    pub fn without_parentheses(&self, mut range: Range<usize>) -> Range<usize> {
        while self.code(range.start) == "("
            && self.past(range.start) == range.end
            && range.len() > 2
        {
            range = self.inside(range.start);
        }
        range
    }

    /// The bracket whose group the range ends with.
    pub fn last_group(&self, range: &Range<usize>) -> Option<usize> {
        let last = range.end.checked_sub(1)?;
        let open = matches!(self.code(last), ")" | "]" | "}").then(|| self.opening(last))?;
        (range.start <= open && open < last).then_some(open)
    }

    /// The key and the value of `key: value`, `key=value` or `key => value`.
    pub fn entry(&self, range: &Range<usize>) -> Option<(&'a str, Range<usize>)> {
        let has_a_key = range.len() > 2 && matches!(self.code(range.start + 1), ":" | "=" | "=>");
        has_a_key.then(|| (self.text(range.start), range.start + 2..range.end))
    }

    /// Where the expression starts of which the word at `at` is a member, as `a(1).b` for its `c`.
    pub fn start_of_receiver(&self, at: usize) -> usize {
        const MAX_RECEIVER_TOKENS: usize = 60;
        let mut start = at;
        while matches!(self.before(start, 1), "." | "::")
            && at - start < MAX_RECEIVER_TOKENS
            && start >= 2
        {
            start -= 2;
            while matches!(self.code(start), ")" | "]") && self.opening(start) < start {
                start = self.opening(start);
                let continues = self.is(start.wrapping_sub(1), Kind::Word)
                    || matches!(self.before(start, 1), ")" | "]");
                start -= usize::from(continues && !self.starts_line(start));
            }
        }
        start
    }
}
