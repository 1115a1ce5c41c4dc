//! What a session or a turn began with.

use super::command::Verifier;
use super::protect::Protected;
use crate::review::baseline::Baseline;
use crate::system::{self, Millis};
use crate::text::hash;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// A fingerprint of each script that the command runs, by its role.
type Fingerprints = BTreeMap<String, u64>;

/// It is stored, and holds only paths and hashes.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Start {
    /// `None` if it could not be taken.
    pub baseline: Option<Baseline>,
    /// By [`Verifier::identity`].
    pub(super) command: Option<u64>,
    pub(super) scripts: Fingerprints,
    /// As the last run left them. `None` while one goes on, and if it was killed.
    scripts_left: Option<Fingerprints>,
    /// The linters and type checkers that the command ran then.
    pub(super) checkers: Vec<String>,
    pub(super) base: Option<String>,
    /// Kept here, since the agent can edit the config that they come from.
    pub(super) protected: Protected,
    /// Those whose changes a person has approved.
    pub accepted_files: BTreeSet<String>,
    /// The command failed when this start, or one that it goes on from, was taken.
    pub has_failed: bool,
    /// The command's first run was in another checkout, with other files.
    pub is_untested: bool,
    /// Tests were edited under a command that this one may not cover.
    pub has_edits_from_another_command: bool,
    /// A run with another command has gone on from a copy of it.
    pub is_only_for_its_command: bool,
    pub at: Millis,
    /// For a turn, in which a person may ask for another branch.
    pub reflog_length: Option<u64>,
}

fn fingerprints(verifier: &Verifier, root: &Path) -> Fingerprints {
    let scripts = verifier.scripts(root).by_role.into_iter();
    scripts
        .map(|(role, script)| (role, script.fingerprint))
        .collect()
}

impl Start {
    pub fn new(verifier: &Verifier, root: &Path, baseline: Option<Baseline>) -> Self {
        Self {
            baseline,
            at: system::now(),
            command: Some(verifier.identity(root)),
            scripts: fingerprints(verifier, root),
            checkers: verifier
                .scripts(root)
                .checkers
                .into_iter()
                .map(String::from)
                .collect(),
            base: verifier.base.clone(),
            protected: verifier.protected.clone(),
            ..Self::default()
        }
    }

    pub fn is_for(&self, verifier: &Verifier, root: &Path) -> bool {
        self.command
            .is_none_or(|own| own == verifier.identity(root))
    }

    pub fn checkpoint(&self) -> Option<&str> {
        self.baseline.as_ref()?.checkpoint()
    }

    pub fn note_left(&mut self, verifier: &Verifier, root: &Path) {
        self.scripts_left = Some(fingerprints(verifier, root));
    }

    /// For a new run. A script that an agent changed keeps its first fingerprint, unless a person has edited or accepted it.
    pub fn carried_on(&self, verifier: &Verifier, root: &Path, accepted: &BTreeSet<u64>) -> Self {
        let mut next = Self::new(verifier, root, self.baseline.clone());
        for (role, script) in verifier.scripts(root).by_role {
            let left = self.scripts_left.as_ref().and_then(|left| left.get(&role));
            let is_as_left = left.is_none_or(|left| *left == script.fingerprint);
            let is_accepted = script
                .files
                .iter()
                .any(|file| accepted.contains(&hash(file)));
            match self.scripts.get(&role) {
                Some(first) if is_as_left && !is_accepted => {
                    next.scripts.insert(role, *first);
                }
                // The agent made it, as the program that the command tries.
                None if left.is_some() => {
                    next.scripts.remove(&role);
                }
                _ => {}
            }
        }
        next.accepted_files.clone_from(&self.accepted_files);
        next.has_failed = self.has_failed;
        next
    }
}
