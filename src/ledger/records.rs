//! The receipts of what follows from a decision: a launch's end, and a hold's.

use super::{Kind, NewReceipt};
use crate::policy::{Choice, EndedHold, HoldEnd, Reason, name_of};
use crate::system;
use crate::text::{Clean, CleanJson, counted};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Execution {
    #[serde(serialize_with = "as_word")]
    pub status: ExecutionStatus,
    /// `None` for a launch that was lost.
    pub exit_status: Option<u8>,
    pub duration_ms: u64,
    /// `None` where the output does not tell, as for the next two.
    pub steps: Option<u64>,
    pub tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub agent_session: Option<String>,
    pub last_message: Option<Clean>,
    /// The agent's own, from its stream or its stderr.
    pub error: Option<String>,
}

#[derive(Clone, Copy)]
pub enum ExecutionStatus {
    Completed,
    /// By its exit status, or for the reason that its own events gave.
    Failed(Option<Reason>),
    /// By a hold, or for a loop.
    Ended(Reason),
    Interrupted,
    /// Its `jev run` was killed.
    Lost,
}

impl Execution {
    pub(super) fn lost(duration_ms: u64) -> Self {
        Self {
            status: ExecutionStatus::Lost,
            exit_status: None,
            duration_ms,
            steps: None,
            tokens: None,
            cost_usd: None,
            agent_session: None,
            last_message: None,
            error: None,
        }
    }
}

impl ExecutionStatus {
    fn word(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::Failed(_) => "failed",
            Self::Ended(_) | Self::Interrupted => "ended",
            Self::Lost => "lost",
        }
    }

    fn reason(self) -> String {
        match self {
            Self::Completed | Self::Failed(None) => "exited".into(),
            Self::Failed(Some(reason)) | Self::Ended(reason) => name_of(reason),
            Self::Interrupted => "interrupted".into(),
            Self::Lost => "killed".into(),
        }
    }
}

fn as_word<S: serde::Serializer>(
    status: &ExecutionStatus,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(status.word())
}

#[derive(Serialize)]
struct HoldEnding<'a> {
    hold: &'a str,
    reason: Reason,
    refusals: u32,
}

impl NewReceipt {
    pub fn of_execution(execution: &Execution, launch: &str) -> Self {
        let seconds = execution.duration_ms as f64 / 1000.0;
        let parts = [
            Some(match execution.exit_status {
                Some(status) => format!("status {status} after {seconds:.1} s"),
                None => format!("jev was killed after {seconds:.1} s, and the agent ended with it"),
            }),
            execution.steps.map(|steps| counted(steps, "step")),
            execution.tokens.map(|tokens| counted(tokens, "token")),
            execution.cost_usd.map(|cost| format!("${cost:.4}")),
            execution.error.clone(),
        ];
        Self {
            id: system::new_id(),
            parent: Some(launch.into()),
            kind: Kind::Execution,
            choice: execution.status.word().into(),
            reason: execution.status.reason(),
            summary: Clean::new(parts.into_iter().flatten().collect::<Vec<_>>().join(", ")),
            body: CleanJson::of(execution),
            ..Self::default()
        }
    }

    pub fn of_stop(launch: &str) -> Self {
        Self {
            id: system::new_id(),
            parent: Some(launch.into()),
            kind: Kind::Stop,
            choice: name_of(Choice::Stop),
            reason: "asked".into(),
            summary: Clean::new("a person asked for the stop"),
            body: CleanJson::new(serde_json::json!({})),
            ..Self::default()
        }
    }

    pub fn of_ended_hold(EndedHold { hold, end }: &EndedHold) -> Self {
        let (kind, summary) = match end {
            HoldEnd::Approved => (
                Kind::Approval,
                format!("{}: {}", end.describe(), hold.detail),
            ),
            _ => (
                Kind::Release,
                format!("{}, which ends the hold: {}", end.describe(), hold.detail),
            ),
        };
        Self {
            id: system::new_id(),
            parent: Some(hold.id.clone()),
            kind,
            choice: name_of(Choice::Continue),
            reason: name_of(end),
            summary: Clean::new(summary),
            body: CleanJson::of(&HoldEnding {
                hold: &hold.id,
                reason: hold.cause.reason(),
                refusals: hold.count,
            }),
            ..Self::default()
        }
    }
}
