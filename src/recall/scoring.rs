//! Asking a model which candidates to keep. A failure leaves them unscored, for the next time.

use super::candidates::{Action, Hint, Kind};
use super::{Archive, history::Entry, ingest::Ingested, ladder};
use crate::judge::{Failure, Judge, Question, Questions, Reply, Request};
use crate::ledger::Ledger;
use crate::text::{CleanJson, budget, clip};
use anyhow::Result;
use serde_json::{Value, json};
use std::time::Instant;

/// A question's name, its words, and what yes and no mean. A kind's first is its primary one.
const QUESTIONS: [[[&str; 4]; 2]; 2] = [
    [
        [
            "anchor_keep",
            "Will its exact words be needed later?",
            "A name, choice or rule still in use.",
            "Passing detail.",
        ],
        [
            "recovery",
            "Would a pointer in its place force a re-read?",
            "It would be looked up.",
            "Nobody would look.",
        ],
    ],
    [
        [
            "keep_result",
            "Will its output be needed word for word?",
            "Later work depends on it.",
            "It is spent.",
        ],
        [
            "keep_call",
            "Is the call still relevant to the work?",
            "It bears on what is left.",
            "It does not.",
        ],
    ],
];

pub struct Scorer<'a> {
    pub judge: &'a Judge,
    pub ledger: &'a Ledger,
    /// No batch starts after this.
    pub deadline: Instant,
}

fn questions(hint: &Hint) -> [(String, Question); 2] {
    // Providers refuse a colon in a question's id.
    QUESTIONS[hint.kind as usize].map(|[name, words, yes, no]| {
        (
            format!("{}.{name}", hint.id),
            Question::noul(&format!("Candidate {}: {words}", hint.id), yes, no),
        )
    })
}

/// `hints` are in order of appearance, and have both scores.
fn decide(hints: &mut [Hint], threshold: f64, min_keep_rate: f64) {
    let mut order: Vec<usize> = (0..hints.len()).collect();
    order.sort_by(|&a, &b| hints[b].scores[0].total_cmp(&hints[a].scores[0]));
    let surely_kept = (hints.len() as f64 * min_keep_rate).ceil() as usize;
    for (place, at) in order.into_iter().enumerate() {
        let hint = &mut hints[at];
        hint.action = match () {
            () if hint.scores[0] >= threshold || place < surely_kept => Action::Keep,
            () if hint.kind == Kind::Tool && hint.scores[1] >= threshold => Action::Truncate,
            () => Action::Drop,
        };
    }
}

impl Archive {
    /// Sends batches until every candidate in view is scored. Returns the failure that ended it, if one did.
    pub(super) fn score(
        &self,
        scorer: &Scorer,
        input: &Ingested,
        history: &[Entry],
    ) -> Result<Option<Failure>> {
        let (session, options, capacity) = (
            input.session.id,
            &self.options,
            scorer.judge.least_capacity(),
        );
        let cap = options
            .max_state_bytes
            .min(capacity.state_bytes)
            .min(options.max_request_bytes / 6 * 5);
        let shrunk = ladder::shrink(history, cap, options.truncate_head_chars);
        let in_view = history
            .get(shrunk.folded)
            .map_or(i64::MAX, |entry| entry.id);
        let mut waiting = self.read(|store| store.candidates(session, &input.rows, options))?;
        waiting.retain(|hint| hint.action == Action::Unscored);
        let folded = waiting
            .extract_if(.., |hint| hint.store_id < in_view)
            .count();
        waiting.sort_by_key(|hint| hint.kind == Kind::Tool);
        let empty =
            json!({ "history": shrunk.history, "folded": shrunk.folded > 0, "candidates": [] });
        let most = options.batch_candidates.min(capacity.questions / 2).max(1);
        let (mut waiting, mut dropped, mut failure) = (waiting.into_iter().peekable(), 0, None);

        while waiting.peek().is_some() && failure.is_none() && Instant::now() < scorer.deadline {
            let (mut batch, mut shown, mut asked) = (Vec::new(), Vec::new(), Questions::new());
            // The model's name and the request's own keys take the rest.
            let (mut state_bytes, mut other_bytes) = (budget::json_bytes(&empty), 300);
            while let Some(hint) = waiting.peek().filter(|_| batch.len() < most) {
                let text = self.read(|store| {
                    store.with_row(session, hint.store_id, |row, _| hint.text(row))
                })?;
                let text = text.unwrap_or_default();
                let candidate = json!({ "id": hint.id, "kind": hint.kind, "text": clip::ends_in_bytes(&text, cap / 16) });
                state_bytes += budget::json_bytes(&candidate) + 1;
                other_bytes += budget::json_bytes(&questions(hint));
                if state_bytes <= cap && state_bytes + other_bytes <= options.max_request_bytes {
                    asked.extend(questions(hint));
                    shown.push(candidate);
                    batch.extend(waiting.next());
                    continue;
                }
                dropped += waiting.next_if(|_| batch.is_empty()).iter().count();
                break;
            }
            if !batch.is_empty() {
                let mut state = empty.clone();
                state["candidates"] = Value::Array(shown);
                failure = self.ask(scorer, session, batch, &CleanJson::new(state), &asked)?;
            }
        }
        self.write(|store| {
            store.update_state(session, |state| {
                let counters = &mut state.counters;
                (counters.jev_state_tier, state.turns) = (Some(format!("T{}", shrunk.tier)), 0);
                (
                    counters.jev_folded_candidates,
                    counters.jev_dropped_candidates,
                ) = (folded, dropped);
            })
        })?;
        Ok(failure)
    }

    fn ask(
        &self,
        scorer: &Scorer,
        session: i64,
        mut batch: Vec<Hint>,
        state: &CleanJson,
        asked: &Questions,
    ) -> Result<Option<Failure>> {
        let send = || {
            scorer.judge.ask(scorer.ledger, |_| Request {
                state: state.clone(),
                questions: asked.clone(),
            })
        };
        let (mut reply, mut attempts) = (send(), 1);
        while attempts <= usize::from(self.options.retries)
            && reply.as_ref().is_err_and(Failure::is_transient)
        {
            (reply, attempts) = (send(), attempts + 1);
        }
        let read = |hint: &Hint, reply: &Reply| {
            let score = |[name, ..]: [&str; 4]| {
                Some((
                    name.to_owned(),
                    reply.noul(&format!("{}.{name}", hint.id)).ok()?,
                ))
            };
            QUESTIONS[hint.kind as usize]
                .into_iter()
                .map(score)
                .collect::<Option<_>>()
        };
        let sent = batch.len();
        batch.retain_mut(|hint| {
            reply
                .iter()
                .find_map(|reply| read(hint, reply))
                .map(|scores| hint.scores = scores)
                .is_some()
        });
        let calibration = &self.options.calibration;
        self.write(|store| {
            let threshold = store.update_state(session, |state| {
                state.counters.note_batch(
                    attempts,
                    reply.as_ref().ok().map(|reply| reply.provider),
                    scorer.judge,
                    sent,
                    batch.len(),
                );
                let scores = batch
                    .iter()
                    .flat_map(|hint| &hint.scores)
                    .filter(|(name, _)| *name != "recovery");
                calibration.observe(&mut state.samples, scores.map(|(_, score)| *score));
                calibration.threshold(&state.samples)
            })?;
            decide(&mut batch, threshold, calibration.min_keep_rate);
            batch
                .iter()
                .try_for_each(|hint| store.set_hint(session, hint))
        })?;
        Ok(reply.err())
    }
}
