//! A decision with all that led to it. It is the body of its own receipt.

use super::{Gate, consult::Consultation};
use crate::ledger::{Hold, Kind, NewReceipt, Tables};
use crate::policy::loop_stop::{self, Decision, Opinion};
use crate::policy::{Choice, Evidence, Mode, Reason, Thresholds, name_of, outside::Said};
use crate::system;
use crate::text::{Clean, CleanJson};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::time::{Duration, Instant};

/// Keeps `while :; do ...; done` harmless while a hold is open.
const REFUSAL_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asked {
    pub intent: Clean,
    pub step_digest: Clean,
    #[serde(default, skip_serializing_if = "str::is_empty")]
    pub command: Clean,
}

#[must_use]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    #[serde(skip)]
    pub id: String,
    pub asked: Asked,
    pub evidence: Evidence,
    pub model: Consultation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub router: Option<Said>,
    pub policy: String,
    pub mode: Mode,
    pub thresholds: Thresholds,
    #[serde(rename = "verdict")]
    pub decision: Decision,
    pub latency_ms: f64,
    /// The hold was open already, so nobody is told of it again.
    #[serde(skip)]
    pub repeats_hold: bool,
    #[serde(skip)]
    pub is_recorded: bool,
    #[serde(skip)]
    pub was_notified: bool,
}

/// Proof that a verdict let the agent start.
pub struct Permit {
    correlation_id: String,
}

impl Permit {
    pub fn correlation_id(&self) -> &str {
        &self.correlation_id
    }
}

pub fn short_id(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}

impl Verdict {
    pub fn new(
        gate: &Gate,
        asked: Asked,
        evidence: Evidence,
        model: Consultation,
        started: Instant,
    ) -> Self {
        let thresholds = gate.settings.user.thresholds;
        Self {
            id: system::new_id(),
            decision: loop_stop::decide(&evidence, &model.opinion, gate.mode, &thresholds),
            policy: loop_stop::ID.into(),
            mode: gate.mode,
            latency_ms: system::elapsed_ms(started),
            router: None,
            repeats_hold: false,
            is_recorded: false,
            was_notified: false,
            asked,
            evidence,
            model,
            thresholds,
        }
    }

    /// A verdict that evidence reached alone.
    pub fn of_evidence(gate: &Gate, asked: Asked, evidence: Evidence) -> Self {
        Self::new(
            gate,
            asked,
            evidence,
            Consultation::silent(Opinion::NotAsked),
            Instant::now(),
        )
    }

    /// An open hold, refusing once more.
    pub fn of_hold(gate: &Gate, asked: Asked, hold: &Hold) -> Self {
        let evidence = Evidence {
            outcome: hold.choice,
            reason: hold.reason,
            detail: hold.detail.to_string(),
        };
        let mut verdict = Self::of_evidence(gate, asked, evidence);
        verdict.decision.blocked = true;
        Self {
            id: hold.id.clone(),
            repeats_hold: true,
            is_recorded: true,
            ..verdict
        }
    }

    pub fn permit(&self) -> Option<Permit> {
        (!self.decision.blocked).then(|| Permit {
            correlation_id: self.id.clone(),
        })
    }

    /// Why, in a sentence for a person.
    pub fn why(&self) -> String {
        let Decision {
            choice,
            reason,
            blocked,
        } = self.decision;
        let error = self.model.error.as_deref().or(self
            .router
            .as_ref()
            .and_then(|said| said.failure.as_deref()));
        let why = match (reason, &self.model.opinion) {
            _ if reason == self.evidence.reason => return self.evidence.detail.clone(),
            (Reason::JudgeFailed, _) => {
                format!("the model gave no answer: {}", error.unwrap_or_default())
            }
            (Reason::RouterFailed, _) => {
                format!("the router failed: {}", error.unwrap_or_default())
            }
            (Reason::OutsideRouter, _) => match self.router.as_ref().and_then(|said| said.choice) {
                Some(said) if said == choice => format!("the router chose {}", name_of(said)),
                _ if blocked => "the router did not let it through".into(),
                _ => "the router named no choice".into(),
            },
            (Reason::MissingKey, _) if blocked => {
                "active mode needs a model; set TYPESAFE_API_KEY, or use JEV_MODE=guard".into()
            }
            (_, Opinion::Answered(pick)) => {
                let verb = if reason == Reason::Selected {
                    "chose"
                } else {
                    "leaned to"
                };
                let label = crate::text::terminal::one_line(&pick.label, 40);
                format!(
                    "the model {verb} {label} (probability {:.2}, confidence {:.2})",
                    pick.selected_prob, pick.confidence
                )
            }
            _ => format!("no model is set, and {}", self.evidence.detail),
        };
        if blocked {
            why + "; stop/escalate do not exec"
        } else {
            why
        }
    }

    pub fn receipt(&self, kind: Kind, parent: Option<&str>, session: Option<i64>) -> NewReceipt {
        let call = self.model.call.as_ref();
        NewReceipt {
            id: self.id.clone(),
            parent: parent.map(str::to_owned),
            kind,
            session,
            choice: name_of(self.decision.choice),
            reason: name_of(self.decision.reason),
            held: self.decision.blocked,
            summary: Clean::new(self.why()),
            provider: call.map(|call| call.provider.clone()),
            model_ms: call.map(|call| call.latency_ms),
            cost_usd: call.and_then(|call| call.cost_usd),
            body: CleanJson::of(self),
        }
    }

    pub fn open_hold(&self, tables: &Tables, session: i64, content: Option<u64>) -> Result<()> {
        let Decision { choice, reason, .. } = self.decision;
        let (id, detail) = (self.id.clone(), Clean::new(self.why()));
        tables.open_hold(&Hold {
            session,
            id,
            choice,
            reason,
            detail,
            content,
            opened_at: system::now(),
            count: 1,
        })
    }

    /// Tells the person what was held and what to type next.
    pub fn announce_hold(&self, gate: &Gate, kind: Kind, can_approve: bool) {
        let (mut message, id) = (
            format!("held ({}): {}", name_of(self.decision.choice), self.why()),
            short_id(&self.id),
        );
        if self.is_recorded {
            message += &format!("\n  look: jev show {id}");
        }
        if self.is_recorded && can_approve {
            message += &format!("    go on: jev approve {id}");
        }
        gate.tell(&message);
        if self.repeats_hold {
            std::thread::sleep(REFUSAL_PAUSE);
        } else if !self.was_notified
            && let Err(error) = super::notify::send(gate, &self.receipt(kind, None, None))
        {
            gate.tell(&format!("{error:#}"));
        }
    }

    /// Shadow logs its choice in one line; the other modes speak only of a model or router that is down.
    pub fn announce_pass(&self, gate: &Gate) {
        let is_fault = matches!(
            self.decision.reason,
            Reason::JudgeFailed | Reason::RouterFailed
        );
        if is_fault || self.mode == Mode::Shadow && !gate.settings.env.is_on("JEV_QUIET") {
            let would = if self.decision.choice >= Choice::Stop {
                ", not enforced"
            } else {
                ""
            };
            let receipt = if self.is_recorded {
                format!(" [{}]", short_id(&self.id))
            } else {
                String::new()
            };
            let (mode, choice) = (name_of(self.mode), name_of(self.decision.choice));
            gate.tell(&format!(
                "{mode} ({choice}{would}): {}{receipt}",
                self.why()
            ));
        }
    }
}
