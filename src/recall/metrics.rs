//! What compaction has done in a session: numbers and provider names, never text.

use super::candidates::{Action, Hint, Kind};
use super::{Archive, Session};
use crate::judge::Judge;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Counters {
    pub jev_calls: usize,
    pub jev_fallbacks: usize,
    pub jev_provider_fallback_count: usize,
    pub jev_provider_primary: Option<String>,
    pub jev_partial_fallback_count: usize,
    pub jev_malformed_count: usize,
    pub jev_state_tier: Option<String>,
    pub jev_folded_candidates: usize,
    pub jev_dropped_candidates: usize,
    pub lcm_summary_nodes_created: usize,
    pub lcm_nodes_created: usize,
    pub lcm_rollup_nodes_created: usize,
    pub lcm_text_floor_tokens: Option<usize>,
    pub lcm_freed_per_compaction: Option<f64>,
    /// Compactions in a row that freed less than a fifth.
    pub lcm_low_freed_streak: usize,
}

impl Counters {
    pub fn note_batch(
        &mut self,
        attempts: usize,
        answered_by: Option<&str>,
        judge: &Judge,
        sent: usize,
        scored: usize,
    ) {
        self.jev_calls += attempts;
        self.jev_fallbacks += usize::from(scored == 0);
        if let Some(provider) = answered_by {
            self.jev_provider_primary = Some(provider.into());
            self.jev_provider_fallback_count += usize::from(provider != judge.leader().0);
            self.jev_partial_fallback_count += usize::from(0 < scored && scored < sent);
            self.jev_malformed_count += sent - scored;
        }
    }

    pub fn note_compaction(
        &mut self,
        tokens_before: usize,
        tokens_after: usize,
        leaves: usize,
        rollups: usize,
    ) {
        let freed = 100.0 * (1.0 - tokens_after as f64 / tokens_before.max(1) as f64).max(0.0);
        (self.lcm_text_floor_tokens, self.lcm_freed_per_compaction) =
            (Some(tokens_after), Some(freed));
        self.lcm_low_freed_streak = if freed < 20.0 {
            self.lcm_low_freed_streak + 1
        } else {
            0
        };
        (self.lcm_summary_nodes_created, self.lcm_nodes_created) = (leaves, leaves + rollups);
        self.lcm_rollup_nodes_created += rollups;
    }
}

impl Archive {
    fn all_candidates(&self, session: &Session) -> Result<Vec<Hint>> {
        self.read(|store| store.candidates(session.id, &store.row_ids(session.id)?, &self.options))
    }

    /// The threshold, whether it is calibrated, the number of samples, and the metrics.
    pub fn calibration(&self, session: &Session) -> Result<Value> {
        let (state, candidates) = (
            self.read(|store| store.state(session.id))?,
            self.all_candidates(session)?,
        );
        let count = |kinds: &[Kind], actions: &[Action]| {
            candidates
                .iter()
                .filter(|hint| kinds.contains(&hint.kind) && actions.contains(&hint.action))
                .count()
        };
        let calibration = &self.options.calibration;
        let (threshold, calibrated) = (
            calibration.threshold(&state.samples),
            calibration.is_calibrated(&state.samples),
        );
        let mut metrics = json!(state.counters);
        for (name, value) in [
            ("jev_candidates_total", json!(candidates.len())),
            (
                "jev_unscored_count",
                json!(count(&[Kind::Tool, Kind::Anchor], &[Action::Unscored])),
            ),
            (
                "jev_pruned_units",
                json!(count(&[Kind::Tool, Kind::Anchor], &[Action::Drop])),
            ),
            (
                "jev_keep_call_count",
                json!(count(&[Kind::Tool], &[Action::Keep, Action::Truncate])),
            ),
            (
                "jev_keep_result_count",
                json!(count(&[Kind::Tool], &[Action::Keep])),
            ),
            (
                "jev_anchor_count",
                json!(count(&[Kind::Anchor], &[Action::Keep])),
            ),
            ("jev_threshold_current", json!(threshold)),
            ("jev_threshold_calibrated", json!(calibrated)),
            ("lcm_recall_at_budget", Value::Null),
        ] {
            metrics[name] = value;
        }
        Ok(
            json!({ "threshold": threshold, "calibrated": calibrated, "samples": state.samples.len(), "metrics": metrics }),
        )
    }

    pub fn scores(&self, session: &Session, only_anchors: bool) -> Result<Vec<Value>> {
        let candidates = self
            .all_candidates(session)?
            .into_iter()
            .filter(|hint| !only_anchors || hint.kind == Kind::Anchor);
        let described = candidates.map(|Hint { id, store_id, kind, scores, action, .. }| {
            json!({ "id": id, "store_id": store_id, "kind": kind, "scores": scores, "action": action, "jev_unscored": action == Action::Unscored })
        });
        Ok(described.collect())
    }
}
