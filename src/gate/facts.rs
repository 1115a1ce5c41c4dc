//! Whether there is a diff to review, as a verdict tells it.

use super::diff_source::DiffSource;
use crate::policy::workflow;
use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Facts {
    pub diff_present: bool,
    pub diff_source: String,
}

impl Facts {
    /// `None` means that git had nothing to say.
    pub fn of_worktree(has_diff: Option<bool>) -> Self {
        let diff_source = if has_diff.is_some() {
            DiffSource::Worktree.name()
        } else {
            "git".into()
        };
        Self {
            diff_present: has_diff.unwrap_or(false),
            diff_source,
        }
    }

    /// Without the source, which is not sent to a model.
    pub fn for_model(&self) -> Value {
        let present = self.diff_present;
        json!({
            "diffPresent": present,
            "available": workflow::available(present),
            "capabilities": { "check": present, "review": present },
        })
    }

    pub fn to_json(&self) -> Value {
        let mut facts = self.for_model();
        facts["diffSource"] = self.diff_source.clone().into();
        facts
    }
}
