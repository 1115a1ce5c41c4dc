//! The settings that a decision depends on, and what its driver is able to do.

use super::state::is_default;
use super::{Limits, Mode, Reason, Thresholds};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Rules {
    pub mode: Mode,
    pub thresholds: Thresholds,
    /// 0 turns the rule off.
    pub idle_launches: u32,
    /// Only `jev run` has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<Limits>,
    pub can: Capabilities,
}

/// Every intended difference between the drivers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Capabilities {
    pub ask_model: AskModel,
    /// In `active`, hold when the model is unsure, down or not set.
    #[serde(skip_serializing_if = "is_default")]
    pub hold_on_doubt: bool,
    /// End an agent that is at work. Without this, only the calls of its loop are denied.
    #[serde(skip_serializing_if = "is_default")]
    pub halt: bool,
    /// Review the changes, and run a verify command.
    #[serde(skip_serializing_if = "is_default")]
    pub check: bool,
    /// Enforce limits and the verify command even in `shadow`.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_orders_in_shadow: bool,
    /// The same for silence, whose limit the user has named.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_silence_in_shadow: bool,
    /// Launch the agent again.
    #[serde(skip_serializing_if = "is_default")]
    pub relaunch: bool,
    /// Put the best launch's files back before that, if tests have been broken since.
    #[serde(skip_serializing_if = "is_default")]
    pub roll_back: bool,
    /// Keep to a patience that the user has named, even where no test results can be read.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_patience_without_results: bool,
    /// Send an agent back at the end of its turn.
    #[serde(skip_serializing_if = "is_default")]
    pub send_back: bool,
    /// A hook with no `jev run` around it: prompts are a person's, and nobody else measures the worktree.
    #[serde(skip_serializing_if = "is_default")]
    pub own_the_turn: bool,
    /// Call work done that changed nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub accept_no_change: bool,
    /// Call work done without running the old tests on it.
    #[serde(skip_serializing_if = "is_default")]
    pub accept_test_edits: bool,
    /// A hook under `jev run --repeat`, where a failed check or a loop is left to the next launch.
    #[serde(skip_serializing_if = "is_default")]
    pub leave_failure_open: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AskModel {
    #[default]
    Never,
    OutsideShadow,
    Always,
}

impl Capabilities {
    /// The wrap and `jev-router`, which are gone before the agent starts.
    pub fn of_wrap() -> Self {
        Self {
            ask_model: AskModel::Always,
            hold_on_doubt: true,
            ..Self::default()
        }
    }

    pub fn of_run() -> Self {
        Self {
            halt: true,
            keep_orders_in_shadow: true,
            ..Self::of_wrap()
        }
    }

    /// A hook is on the path of every tool call: it does not wait for a model in `shadow`, or block on its doubt.
    pub fn of_hook() -> Self {
        Self {
            ask_model: AskModel::OutsideShadow,
            send_back: true,
            own_the_turn: true,
            ..Self::default()
        }
    }

    pub fn of_scan() -> Self {
        Self {
            halt: true,
            ..Self::default()
        }
    }
}

impl Rules {
    /// Whether what was decided for this reason takes effect, or is only logged. This is all that `shadow` means.
    pub fn enforces(&self, reason: Reason) -> bool {
        let was_ordered = match reason {
            Reason::Silent => self.can.keep_silence_in_shadow,
            Reason::Denied => self.can.check,
            _ => reason.was_ordered(),
        };
        self.mode != Mode::Shadow || (self.can.keep_orders_in_shadow && was_ordered)
    }

    pub fn asks_model(&self) -> bool {
        match self.can.ask_model {
            AskModel::Never => false,
            AskModel::OutsideShadow => self.mode != Mode::Shadow,
            AskModel::Always => true,
        }
    }
}
