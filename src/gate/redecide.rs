//! Recorded decisions under another mode or other thresholds. No model is asked, and nothing is changed.

use super::verdict::Verdict;
use crate::ledger::{Filter, Kind, Ledger, Receipt};
use crate::policy::loop_stop::{self, Decision};
use crate::policy::{Mode, Reason, Thresholds, outside};
use anyhow::Result;
use serde::{Deserialize, Serialize};

/// What is not given stays as it was recorded.
#[derive(Clone, Copy)]
pub struct Alternative {
    pub mode: Option<Mode>,
    pub min_confidence: Option<f64>,
    pub min_probability: Option<f64>,
    pub min_margin: Option<f64>,
}

#[derive(Serialize)]
pub struct Change {
    pub id: String,
    pub time: String,
    pub session: Option<String>,
    pub was: Decision,
    pub now: Decision,
    pub why: String,
}

#[derive(Default, Serialize)]
pub struct Replayed {
    pub decisions: u64,
    pub changes: Vec<Change>,
}

impl Alternative {
    fn decide(&self, kind: Kind, verdict: &Verdict) -> Decision {
        let recorded = verdict.thresholds;
        let thresholds = Thresholds {
            min_confidence: self.min_confidence.unwrap_or(recorded.min_confidence),
            min_probability: self.min_probability.unwrap_or(recorded.min_probability),
            min_margin: self.min_margin.unwrap_or(recorded.min_margin),
        };
        let mode = self.mode.unwrap_or(verdict.mode);
        // In a hook, a model that is down or unsure never blocks.
        let mode = if kind == Kind::Hook {
            mode.min(Mode::Guard)
        } else {
            mode
        };
        let mut decision = match &verdict.router {
            Some(said) => outside::decide(said, mode),
            None => loop_stop::decide(&verdict.evidence, &verdict.model.opinion, mode, &thresholds),
        };
        decision.blocked &= decision.reason != Reason::SelfApproval
            && (mode != Mode::Shadow || kind == Kind::Watch);
        decision
    }

    fn change(&self, receipt: Receipt, mut verdict: Verdict) -> Option<Change> {
        let (was, now) = (verdict.decision, self.decide(receipt.kind, &verdict));
        verdict.decision = now;
        ((was.choice, was.blocked) != (now.choice, now.blocked)).then(|| {
            let time = crate::system::iso_time(receipt.at / 1000);
            Change {
                id: receipt.id,
                session: receipt.session,
                why: verdict.why(),
                time,
                was,
                now,
            }
        })
    }

    pub fn replay(&self, ledger: &Ledger, filter: &mut Filter) -> Result<Replayed> {
        let mut replayed = Replayed::default();
        ledger.each_receipt(filter, |receipt| {
            if let Ok(verdict) = Verdict::deserialize(&receipt.body) {
                replayed.decisions += 1;
                replayed.changes.extend(self.change(receipt, verdict));
            }
            Ok(())
        })?;
        Ok(replayed)
    }
}
