//! What a model is asked about: long results, and anchors in what was said.

use super::row::{Role, Row};
use super::{Options, Store};
use crate::text::{self, anchors};
use anyhow::Result;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The latest rows are no candidates, and are not summarised.
pub const FRESH_ROWS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Anchor,
    Tool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Keep,
    Truncate,
    Drop,
    Unscored,
}

/// A candidate, and what was decided of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hint {
    pub id: String,
    pub store_id: i64,
    pub kind: Kind,
    /// Bytes of the row's text.
    pub span: Range<usize>,
    pub scores: IndexMap<String, f64>,
    pub action: Action,
}

impl Hint {
    pub fn text(&self, row: &Row) -> String {
        match self.kind {
            Kind::Anchor => row.text.get(self.span.clone()).unwrap_or_default().into(),
            Kind::Tool => row.body().into(),
        }
    }

    pub fn best_score(&self) -> f64 {
        self.scores.values().copied().fold(0.0, f64::max)
    }
}

fn spans(row: &Row, options: &Options) -> Vec<(Kind, Range<usize>)> {
    let is_long =
        || row.text.chars().take(options.min_result_chars).count() == options.min_result_chars;
    let is_wanted = |anchor: &anchors::Anchor| {
        options
            .anchor_kinds
            .as_ref()
            .is_none_or(|kinds| kinds.contains(&anchor.kind))
    };
    match row.role {
        Role::Tool if !row.tool.is_empty() && is_long() => vec![(Kind::Tool, 0..row.text.len())],
        Role::User | Role::Assistant => anchors::find(&row.text)
            .into_iter()
            .filter(is_wanted)
            .map(|anchor| (Kind::Anchor, anchor.span))
            .collect(),
        _ => Vec::new(),
    }
}

impl Store<'_> {
    /// In order of appearance, with any earlier decision. An anchor that is said again counts once, at its latest.
    pub fn candidates(&self, session: i64, rows: &[i64], options: &Options) -> Result<Vec<Hint>> {
        let mut found = IndexMap::<String, Hint>::new();
        for &store_id in rows
            .get(1..rows.len().saturating_sub(FRESH_ROWS))
            .unwrap_or_default()
        {
            self.with_row(session, store_id, |row, identity| {
                for (kind, span) in spans(row, options) {
                    let key = if kind == Kind::Tool {
                        &identity.to_le_bytes()
                    } else {
                        row.text[span.clone()].as_bytes()
                    };
                    let id = format!("{:04x}{:016x}", kind as u16, text::hash(key));
                    let (scores, action) = (IndexMap::new(), Action::Unscored);
                    found.insert(
                        id.clone(),
                        Hint {
                            id,
                            store_id,
                            kind,
                            span,
                            scores,
                            action,
                        },
                    );
                }
            })?;
        }
        for hint in self.hints(session)? {
            found
                .entry(hint.id.clone())
                .and_modify(|candidate| *candidate = hint);
        }
        Ok(found.into_values().collect())
    }
}
