//! One compaction: score, summarise, brief, and commit once the briefing is delivered.

pub use super::scoring::Scorer;

use super::briefing::{Material, shorten_paths};
use super::candidates::{Action, FRESH_ROWS, Hint};
use super::history::Entry;
use super::nodes::{Node, Status};
use super::{Archive, Session, ingest::Ingested, summary};
use crate::text::{Clean, budget, terminal};
use anyhow::{Result, ensure};

const BUDGETS: std::ops::RangeInclusive<usize> = 100..=2_000_000;

pub struct Compaction<'a> {
    /// In tokens.
    pub budget: Option<usize>,
    pub scorer: Option<Scorer<'a>>,
    pub summarizer: Option<&'a str>,
    /// Hears of what went wrong without stopping the compaction.
    pub warn: &'a dyn Fn(String),
}

impl Archive {
    pub fn checked_budget(&self, asked: Option<usize>) -> Result<usize> {
        let tokens = asked.unwrap_or(self.options.default_budget);
        ensure!(
            BUDGETS.contains(&tokens),
            "the budget must be from 100 to 2,000,000 tokens, not {tokens}"
        );
        Ok(tokens)
    }

    fn history(&self, input: &Ingested, tokens: usize) -> Result<Vec<Entry>> {
        self.read(|store| store.history(input.session.id, &input.rows, (tokens * 64).max(1 << 20)))
    }

    pub fn compact(
        &self,
        input: &Ingested,
        how: &Compaction,
        deliver: impl FnOnce(&str) -> Result<()>,
    ) -> Result<()> {
        let (session, tokens) = (&input.session, self.checked_budget(how.budget)?);
        self.write(|store| store.note_a_write(session.id))?;
        let mut history = self.history(input, tokens)?;
        let folder = shorten_paths(
            &mut history,
            [&*self.worktree].into_iter().chain(input.folder.as_deref()),
        );
        let mut hints = Vec::new();
        if let Some(scorer) = &how.scorer {
            if let Some(failure) = self.score(scorer, input, &history)? {
                (how.warn)(format!("some candidates stay unscored: {failure}"));
            }
            hints = self.kept(input, tokens)?;
        }
        let leaf = self.summarise(session, &history, how)?;
        let mut nodes = self.read(|store| store.top_layer(session.id))?;
        nodes.retain(|node| {
            input.rows.contains(&node.first_row) && input.rows.contains(&node.last_row)
        });
        nodes.extend(leaf.clone());
        let material = Material {
            session,
            history: &history,
            folder: folder.as_deref(),
            nodes: &nodes,
            hints: &hints,
            options: &self.options,
        };
        let briefing = material.briefing(tokens);

        let delivered = deliver(&briefing);
        if let Some(leaf) = &leaf {
            self.write(|store| {
                store.settle(
                    leaf.id,
                    if delivered.is_ok() {
                        Status::Committed
                    } else {
                        Status::Aborted
                    },
                )
            })?;
        }
        delivered?;
        let rollups = self.roll_up(session, how)?;
        let before = history
            .iter()
            .map(|entry| entry.size)
            .sum::<usize>()
            .div_ceil(4);
        let streak = self.write(|store| {
            store.note_a_write(session.id)?;
            store.update_state(session.id, |state| {
                state.counters.note_compaction(
                    before,
                    budget::tokens(&briefing),
                    leaf.iter().count(),
                    rollups,
                );
                state.counters.lcm_low_freed_streak
            })
        })?;
        if streak == 3 {
            (how.warn)(
                "three compactions in a row each freed less than 20%; a smaller budget frees more"
                    .into(),
            );
        }
        Ok(())
    }

    /// Counts a finished turn, and says whether it is time to score.
    pub fn finish_turn(&self, name: &str) -> Result<bool> {
        self.write(|store| {
            let session = store.open_session(&self.worktree, &Clean::new(name))?;
            store.update_state(session.id, |state| {
                state.turns += 1;
                state.turns >= self.options.batch_window_turns
            })
        })
    }

    /// Scores candidates while they are still in the model's view.
    pub fn score_ahead(&self, input: &Ingested, scorer: &Scorer) -> Result<()> {
        self.score(scorer, input, &self.history(input, 0)?)
            .map(drop)
    }

    /// The best kept and truncated candidates, with their text.
    fn kept(&self, input: &Ingested, tokens: usize) -> Result<Vec<(Hint, String)>> {
        self.read(|store| {
            let mut hints = store.hints(input.session.id)?;
            hints.retain(|hint| {
                matches!(hint.action, Action::Keep | Action::Truncate)
                    && input.rows.contains(&hint.store_id)
            });
            hints.sort_by(|a, b| {
                b.best_score()
                    .total_cmp(&a.best_score())
                    .then(a.store_id.cmp(&b.store_id))
            });
            let with_text = |hint: Hint| {
                let text =
                    store.with_row(input.session.id, hint.store_id, |row, _| hint.text(row))?;
                Ok((
                    hint,
                    terminal::printable(&budget::start(&text.unwrap_or_default(), tokens * 4)),
                ))
            };
            hints.into_iter().take(tokens / 10).map(with_text).collect()
        })
    }

    /// A pending leaf for the rows that no committed one stands for.
    fn summarise(
        &self,
        session: &Session,
        history: &[Entry],
        how: &Compaction,
    ) -> Result<Option<Node>> {
        let done = self.read(|store| store.summarised_rows(session.id))?;
        let older = &history[..history.len().saturating_sub(FRESH_ROWS)];
        let rows: Vec<&Entry> = older
            .iter()
            .filter(|entry| !done.contains(&entry.id))
            .collect();
        if rows.is_empty() {
            return Ok(None);
        }
        let written = how
            .summarizer
            .and_then(|command| how.written(command, &summary::source_of_rows(&rows)));
        let text = written.unwrap_or_else(|| summary::extracted(&rows));
        let ids: Vec<i64> = rows.iter().map(|entry| entry.id).collect();
        self.write(|store| store.add_pending_leaf(session.id, text, &ids))
            .map(Some)
    }

    fn roll_up(&self, session: &Session, how: &Compaction) -> Result<usize> {
        let (top, fan_in) = (
            self.read(|store| store.top_layer(session.id))?,
            self.options.rollup_fan_in,
        );
        let Some(children) = top.get(..fan_in).filter(|_| fan_in >= 2) else {
            return Ok(0);
        };
        let source = || {
            children
                .iter()
                .map(|child| &*child.summary)
                .collect::<Vec<_>>()
                .join("\n\n")
        };
        let text = how.summarizer.map_or_else(
            || Some(summary::condensed(children)),
            |command| how.written(command, &source()),
        );
        text.map_or(Ok(0), |text| {
            self.write(|store| store.add_rollup(session.id, text, children))
                .map(|()| 1)
        })
    }
}

impl Compaction<'_> {
    fn written(&self, command: &str, source: &str) -> Option<Clean> {
        summary::written(command, source)
            .map_err(|error| (self.warn)(format!("the summarizer failed: {error:#}")))
            .ok()
    }
}
