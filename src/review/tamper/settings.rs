//! The values in a settings file, each with its keys. JSON, TOML, YAML, INI and JavaScript are read alike.

use crate::worktree::diff::{FileChange, Side};
use rustc_hash::FxHashSet;

/// A larger file is no hand-written config.
const MAX_BYTES: usize = 200_000;
const MAX_KEYS: usize = 12;
const PUNCTUATION: &str = "{}[](),=:;";

/// One value. A list has one for each of its items.
#[derive(Clone)]
pub struct Entry<'a> {
    /// From the outside in, the section's first.
    pub keys: Vec<&'a str>,
    pub value: &'a str,
    pub line: u32,
}

impl Entry<'_> {
    pub fn key(&self) -> &str {
        self.keys.last().copied().unwrap_or("")
    }
}

#[derive(Default)]
pub struct SettingChanges<'a> {
    pub added: Vec<Entry<'a>>,
    pub removed: Vec<Entry<'a>>,
}

impl<'a> SettingChanges<'a> {
    pub fn of(file: &'a FileChange) -> Self {
        let (old, new) = (entries(file, Side::Old), entries(file, Side::New));
        Self {
            added: missing_from(&old, &new),
            removed: missing_from(&new, &old),
        }
    }
}

fn missing_from<'a>(others: &[Entry<'a>], entries: &[Entry<'a>]) -> Vec<Entry<'a>> {
    let known: FxHashSet<_> = others
        .iter()
        .map(|entry| (&entry.keys, entry.value))
        .collect();
    let missing = entries
        .iter()
        .filter(|entry| !known.contains(&(&entry.keys, entry.value)));
    missing.cloned().collect()
}

pub fn entries(file: &FileChange, side: Side) -> Vec<Entry<'_>> {
    if file.size() > MAX_BYTES {
        return Vec::new();
    }
    let mut reader = Reader::default();
    if let Some(whole) = &file.whole {
        for (number, line) in (1..).zip(whole.text(side).lines()) {
            reader.read(line, number);
        }
        return reader.entries;
    }
    for hunk in &file.hunks {
        reader = Reader {
            entries: reader.entries,
            ..Reader::default()
        };
        for (number, line) in (hunk.start(side)..).zip(hunk.lines_on(side)) {
            reader.read(line.text, number);
        }
    }
    reader.entries
}

struct OpenKey<'a> {
    name: &'a str,
    brackets: usize,
    indent: usize,
}

#[derive(Default)]
struct Reader<'a> {
    section: Vec<&'a str>,
    keys: Vec<OpenKey<'a>>,
    brackets: usize,
    entries: Vec<Entry<'a>>,
}

impl<'a> Reader<'a> {
    fn read(&mut self, line: &'a str, number: u32) {
        let is_a_section =
            line.starts_with('[') && line.trim_end().ends_with(']') && !line.contains([',', '{']);
        if is_a_section {
            self.section = line
                .trim_end()
                .trim_matches(['[', ']'])
                .split('.')
                .take(MAX_KEYS)
                .collect();
            self.keys.clear();
            self.brackets = 0;
            return;
        }
        let indent = line.len() - line.trim_start_matches([' ', '\t', '-']).len();
        let mut tokens = tokens(line).peekable();
        while let Some(token) = tokens.next() {
            match token {
                "{" | "[" | "(" => self.brackets += 1,
                "}" | "]" | ")" => {
                    self.brackets = self.brackets.saturating_sub(1);
                    self.keys.retain(|key| key.brackets <= self.brackets);
                }
                "," | ";" | ":" | "=" | "-" | "|" | ">" => {}
                _ if matches!(tokens.peek(), Some(&(":" | "="))) => {
                    self.open(unquoted(token), indent)
                }
                _ => {
                    let keys = self
                        .section
                        .iter()
                        .copied()
                        .chain(self.keys.iter().map(|key| key.name));
                    self.entries.push(Entry {
                        keys: keys.collect(),
                        value: unquoted(token),
                        line: number,
                    });
                }
            }
        }
    }

    /// Within brackets a key ends the one before it. Outside them it does unless it is indented further.
    fn open(&mut self, name: &'a str, indent: usize) {
        let brackets = self.brackets;
        self.keys
            .retain(|key| key.brackets < brackets || (brackets == 0 && key.indent < indent));
        self.keys.truncate(MAX_KEYS);
        self.keys.push(OpenKey {
            name,
            brackets,
            indent,
        });
    }
}

fn unquoted(token: &str) -> &str {
    token.trim_matches(['"', '\'', '`'])
}

/// Up to a comment.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let first = rest.chars().next()?;
        if ["#", "//", "/*", "* ", "*/", "; "]
            .iter()
            .any(|mark| rest.starts_with(mark))
        {
            return None;
        }
        let length = match first {
            '"' | '\'' | '`' => rest[1..].find(first).map_or(rest.len(), |end| end + 2),
            _ if PUNCTUATION.contains(first) => 1,
            _ => rest
                .find(|c: char| c.is_whitespace() || PUNCTUATION.contains(c))
                .unwrap_or(rest.len()),
        };
        let (token, after) = rest.split_at(length);
        rest = after;
        Some(token)
    })
}
