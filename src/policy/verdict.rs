//! Weighing evidence against the model: the stricter one wins.

use super::loop_stop::{self, Opinion};
use super::outside::{self, RouterReply};
use super::{Choice, Evidence, Mode, Reason, Rules, name_of};
use crate::text::terminal::one_line;
use serde::{Deserialize, Serialize};

/// The second source of a decision, beside evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Model {
        opinion: Opinion,
        error: Option<String>,
    },
    Router(RouterReply),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub choice: Choice,
    pub reason: Reason,
    /// For receipts and reports. Drivers follow the [`Action`](super::Action).
    pub blocked: bool,
}

impl Decision {
    /// For people, to whom `unclassified` reads like a fault when there is only no model to ask.
    pub const ALLOWED: &str = "allowed";

    pub fn word(self) -> String {
        match (self.choice, self.reason) {
            (Choice::Unclassified, Reason::MissingKey) => Self::ALLOWED.into(),
            (choice, _) => name_of(choice),
        }
    }
}

/// What a receipt says of a decision.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub evidence: Evidence,
    pub decision: Decision,
    /// A sentence for a person.
    pub why: String,
}

impl Answer {
    pub const NOT_ASKED: Self = Self::Model {
        opinion: Opinion::NotAsked,
        error: None,
    };

    /// `None` if nobody was asked.
    fn read(&self, rules: &Rules) -> Option<(Choice, Reason)> {
        let mode = if rules.can.hold_on_doubt {
            rules.mode
        } else {
            rules.mode.min(Mode::Guard)
        };
        match self {
            Self::Model {
                opinion: Opinion::NotAsked,
                ..
            } => None,
            Self::Model { opinion, .. } => {
                let reading = loop_stop::read(opinion, mode, &rules.thresholds);
                let in_doubt = if mode == Mode::Active {
                    Choice::Escalate
                } else {
                    Choice::Unclassified
                };
                Some((reading.outcome.unwrap_or(in_doubt), reading.reason))
            }
            Self::Router(reply) => Some(outside::read(reply, mode)),
        }
    }

    fn explain(&self, decision: Decision, evidence: &Evidence) -> String {
        match self {
            Self::Router(reply) => match (&reply.failure, reply.choice) {
                (_, Some(choice)) if choice.holds() => {
                    format!("the router chose {}", name_of(choice))
                }
                (Some(failure), _) => format!("the router failed: {failure}"),
                (None, Some(choice)) if choice == decision.choice => {
                    format!("the router chose {}", name_of(choice))
                }
                _ if decision.blocked => "the router did not let it through".into(),
                _ => "the router named no choice".into(),
            },
            Self::Model {
                opinion: Opinion::Failed,
                error,
            } => {
                format!(
                    "the model gave no answer: {}",
                    error.as_deref().unwrap_or_default()
                )
            }
            Self::Model {
                opinion: Opinion::Answered(pick),
                ..
            } => {
                let verb = if decision.reason == Reason::Selected {
                    "chose"
                } else {
                    "leaned to"
                };
                format!(
                    "the model {verb} {} (probability {:.2}, confidence {:.2})",
                    one_line(&pick.label, 40),
                    pick.selected_prob,
                    pick.confidence
                )
            }
            Self::Model { .. } if decision.blocked => {
                "active mode needs a model; set TYPESAFE_API_KEY, or use JEV_MODE=guard".into()
            }
            Self::Model { .. } => evidence.detail.clone(),
        }
    }
}

impl Verdict {
    /// Evidence names the reason in a tie.
    pub fn weigh(evidence: Evidence, answer: &Answer, rules: &Rules) -> Self {
        let is_outweighed = |choice: Choice| evidence.outcome.holds() && evidence.outcome >= choice;
        let deciding_answer = answer
            .read(rules)
            .filter(|(choice, _)| !is_outweighed(*choice));
        let (choice, reason) = deciding_answer.unwrap_or((evidence.outcome, evidence.reason));
        let blocked = choice.holds() && rules.enforces(reason);
        let decision = Decision {
            choice,
            reason,
            blocked,
        };
        let why = match deciding_answer {
            None => evidence.detail.clone(),
            Some(_) if blocked => {
                answer.explain(decision, &evidence) + "; stop/escalate do not exec"
            }
            Some(_) => answer.explain(decision, &evidence),
        };
        Self {
            evidence,
            decision,
            why,
        }
    }

    /// A verdict that holds nothing in any mode, whatever its outcome is called.
    pub fn remark(evidence: Evidence) -> Self {
        Self {
            decision: Decision {
                choice: evidence.outcome,
                reason: evidence.reason,
                blocked: false,
            },
            why: evidence.detail.clone(),
            evidence,
        }
    }
}
