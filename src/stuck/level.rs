//! How stuck a run is.

use crate::text::Clean;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    #[default]
    Ok,
    Warning,
    Stuck,
}

/// The counts at which a repetition is a warning, and a stop.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub warn_at: u32,
    pub stuck_at: u32,
}

impl Limits {
    pub fn level(self, count: u32) -> Level {
        if count >= self.stuck_at {
            Level::Stuck
        } else if count >= self.warn_at {
            Level::Warning
        } else {
            Level::Ok
        }
    }
}

/// What the detector made of one event.
#[derive(Clone, Debug, Default)]
pub struct Assessment {
    pub level: Level,
    /// The repetition, in words. Empty at [`Level::Ok`].
    pub why: Clean,
    /// The first warning of this loop; the only one worth telling.
    pub is_first_warning: bool,
    /// Whether the step failed, if the event is a step.
    pub failed: bool,
    pub may_have_edited: bool,
}

impl Assessment {
    /// For a rule that stands alone. `was_warned` is its own record, so that a stop never comes unannounced.
    pub(super) fn announced(
        level: Level,
        was_warned: &mut bool,
        why: impl FnOnce() -> String,
    ) -> Option<Self> {
        if level == Level::Ok {
            return None;
        }
        let is_first_warning = !std::mem::replace(was_warned, true);
        let level = if is_first_warning {
            Level::Warning
        } else {
            level
        };
        Some(Self {
            level,
            why: Clean::new(why()),
            is_first_warning,
            ..Self::default()
        })
    }
}
