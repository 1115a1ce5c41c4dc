//! Getting back what a briefing left out: searching a session, and opening a row or a node.

use super::history::{Entry, squashed};
use super::row::Role;
use super::{Archive, Session, briefing, index, nodes::Node};
use crate::text::clip;
use anyhow::{Result, ensure};
use serde::Serialize;
use std::ops::ControlFlow;

pub const DEFAULT_MATCHES: usize = 20;
pub const MAX_MATCHES: usize = 100;
pub const PAGE_CHARS: usize = 16_000;
const MAX_PHRASE_BYTES: usize = 4096;
const SNIPPET_REACH: usize = 100;

#[derive(Serialize)]
pub struct Match {
    pub id: i64,
    pub identity: String,
    pub role: Role,
    /// The phrase and the text around it.
    pub body: String,
}

#[derive(Default, Serialize)]
pub struct Matches {
    pub rows: Vec<Match>,
    /// What to pass as `after` for the next page.
    pub next_after: Option<i64>,
}

#[derive(Default, Serialize)]
pub struct Page {
    pub raw: Option<String>,
    pub total_chars: usize,
    pub next_offset: Option<usize>,
}

impl Page {
    fn of(text: &str, offset: usize, limit: usize) -> Self {
        let (total_chars, end) = (text.chars().count(), offset.saturating_add(limit.max(1)));
        let raw = Some(text.chars().take(end).skip(offset).collect());
        Self {
            raw,
            total_chars,
            next_offset: (end < total_chars).then_some(end),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Target {
    Row(i64),
    Node(i64),
}

impl std::str::FromStr for Target {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text
            .trim()
            .trim_matches(['[', ']'])
            .trim_start_matches("store_id=");
        let target = text.strip_prefix('n').map_or_else(
            || text.parse().map(Self::Row),
            |id| id.parse().map(Self::Node),
        );
        target.map_err(|_| "use a row's number, such as 12, or a node's, such as n3")
    }
}

impl Archive {
    /// The rows that hold the phrase, in any case, oldest first.
    pub fn grep(
        &self,
        session: &Session,
        phrase: &str,
        after: i64,
        limit: usize,
    ) -> Result<Matches> {
        ensure!(
            phrase.len() <= MAX_PHRASE_BYTES,
            "the phrase is over the limit of {MAX_PHRASE_BYTES} bytes"
        );
        let (phrase, mut found) = (index::folded(phrase.trim()), Matches::default());
        if phrase.is_empty() {
            return Ok(found);
        }
        let finder = memchr::memmem::Finder::new(&phrase);
        self.read(|store| {
            store.search(session.id, after, &phrase, |id, row, identity| {
                let text = row.searchable();
                let Some(at) = finder.find(index::folded(&text).as_bytes()) else {
                    return ControlFlow::Continue(());
                };
                if found.rows.len() == limit.clamp(1, MAX_MATCHES) {
                    found.next_after = found.rows.last().map(|last| last.id);
                    return ControlFlow::Break(());
                }
                let around = [
                    clip::tail(&text[..at], SNIPPET_REACH),
                    clip::head(&text[at..], phrase.len() + SNIPPET_REACH),
                ];
                let (identity, body) = (format!("{identity:016x}"), squashed(&around.concat()));
                found.rows.push(Match {
                    id,
                    identity,
                    role: row.role,
                    body,
                });
                ControlFlow::Continue(())
            })
        })?;
        Ok(found)
    }

    /// A row's exact text, or a node's summary and a line for each thing that it stands for.
    pub fn expand(
        &self,
        session: &Session,
        target: Target,
        offset: usize,
        limit: usize,
    ) -> Result<Page> {
        let page = self.read(|store| match target {
            Target::Row(id) => store.with_row(session.id, id, |row, _| {
                Page::of(&row.body(), offset, limit)
            }),
            Target::Node(id) => {
                let nodes = store.nodes(session.id)?;
                let Some(node) = nodes.iter().find(|node| node.id == id) else {
                    return Ok(None);
                };
                let mut text = format!("{}\n\n", node.summary);
                for child in nodes.iter().rev().filter(|child| child.parent == Some(id)) {
                    text += &briefing::summaries(std::slice::from_ref(child), 200);
                }
                for id in store.sources(id)? {
                    text.extend(store.with_row(session.id, id, |row, _| {
                        briefing::step(&Entry::of(id, row, 160), 160)
                    })?);
                }
                Ok(Some(Page::of(&text, offset, limit)))
            }
        })?;
        Ok(page.unwrap_or_default())
    }

    pub fn nodes(&self, session: &Session) -> Result<Vec<Node>> {
        self.read(|store| store.nodes(session.id))
    }
}
