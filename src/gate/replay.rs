//! Recorded decisions under another mode or other thresholds. No model is asked, and nothing is changed.
//!
//! Each receipt is decided alone, from the state that it was decided in.

use crate::ledger::{DecisionRecord, Filter, Kind, Ledger, RecordedStep};
use crate::policy::{
    self, Action, Answer, Capabilities, Decision, Evidence, Mode, Need, Reason, Rules, Thresholds,
    Tree, Verdict,
};
use crate::system;
use anyhow::Result;
use serde::Serialize;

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
    pub fn replay(&self, ledger: &Ledger, filter: &mut Filter) -> Result<Replayed> {
        let mut replayed = Replayed::default();
        ledger.each_receipt(filter, |receipt| {
            let Some(mut record) = receipt.decision()? else {
                return Ok(());
            };
            replayed.decisions += 1;
            let was = record.decision;
            let verdict = match record.step.take() {
                Some(step) => self.step_again(step, record.evidence),
                None => self.weigh_again(receipt.kind, record),
            };
            let now = verdict.decision;
            if (was.choice, was.blocked) != (now.choice, now.blocked) {
                let time = system::iso_time(receipt.at);
                replayed.changes.push(Change {
                    id: receipt.id,
                    session: receipt.session,
                    why: verdict.why,
                    time,
                    was,
                    now,
                });
            }
            Ok(())
        })?;
        Ok(replayed)
    }

    fn alter(&self, rules: Rules) -> Rules {
        let recorded = rules.thresholds;
        let thresholds = Thresholds {
            min_confidence: self.min_confidence.unwrap_or(recorded.min_confidence),
            min_probability: self.min_probability.unwrap_or(recorded.min_probability),
            min_margin: self.min_margin.unwrap_or(recorded.min_margin),
        };
        Rules {
            mode: self.mode.unwrap_or(rules.mode),
            thresholds,
            ..rules
        }
    }

    fn step_again(&self, step: RecordedStep, evidence: Evidence) -> Verdict {
        let RecordedStep {
            mut before,
            mut input,
            rules,
        } = step;
        let rules = self.alter(rules);
        loop {
            let outcome = policy::step(&mut before, &input, &rules);
            match outcome.action {
                Action::Need(Need::Answer) => input.gathered.answer = Some(Answer::NOT_ASKED),
                Action::Need(Need::Tree) => input.gathered.tree = Some(Tree::UNMEASURED),
                // What was never run, or is no longer looked at, holds nothing.
                _ => return outcome.verdict.unwrap_or_else(|| Verdict::remark(evidence)),
            }
        }
    }

    /// A receipt of ledger format 2 has the evidence and the answer, but not the state.
    fn weigh_again(&self, kind: Kind, record: DecisionRecord) -> Verdict {
        let holds_in_no_mode = match record.evidence.reason {
            Reason::Verified | Reason::SelfApproval => true,
            // Outside `shadow`, the agent would have been sent back.
            Reason::Tampering => kind == Kind::Hook && !record.decision.blocked,
            _ => false,
        };
        if holds_in_no_mode {
            return Verdict::remark(record.evidence);
        }
        let can = match kind {
            Kind::Hook => Capabilities::of_hook(),
            Kind::Watch => Capabilities::of_run(),
            _ => Capabilities::of_wrap(),
        };
        let rules = Rules {
            mode: record.mode,
            thresholds: record.thresholds,
            idle_launches: 0,
            limits: None,
            can,
        };
        let answer = record
            .router
            .map_or_else(|| record.model.answer(), Answer::Router);
        Verdict::weigh(record.evidence, &answer, &self.alter(rules))
    }
}
