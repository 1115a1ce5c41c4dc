//! The list of a store's checkpoints.

use super::states::StateId;
use crate::ledger::Standing;
use crate::policy::Tested;
use crate::system::Millis;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    /// The first of its session, whatever it was taken for.
    Start,
    Launch,
    Step,
    Prompt,
    Discard,
    Restore,
}

/// The time tells it from a session with the same number in an earlier ledger.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SessionTag {
    /// `None` for work that the ledger has no session for.
    pub id: Option<i64>,
    pub started_at: Millis,
    pub name: String,
}

impl SessionTag {
    pub fn of(standing: &Standing) -> Self {
        Self {
            id: Some(standing.session),
            started_at: standing.started_at,
            name: standing.name.clone(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub id: String,
    pub at: Millis,
    pub why: Why,
    pub session: SessionTag,
    /// The launch's number in its session.
    pub launch: Option<u32>,
    /// The commit that the user's HEAD was at.
    pub head: Option<String>,
    /// A review counts the changes from it.
    pub is_baseline: bool,
    pub(super) state: StateId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) originals: Option<Originals>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tested: Option<Tested>,
}

/// What a review from a checkpoint compares the worktree with, where that is not the checkpoint itself.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Originals {
    /// The worktree without the agents' changes.
    pub state: StateId,
    /// The worktree when the run let go of it. `None` while it goes on, and if it was killed.
    pub left: Option<StateId>,
}

impl Checkpoint {
    /// Such as `launch 3`.
    pub fn moment(&self) -> String {
        match self.launch {
            Some(number) => format!("launch {number}"),
            None => "the start".into(),
        }
    }

    pub(super) fn states(&self) -> impl Iterator<Item = StateId> {
        let originals = self.originals.map(|originals| originals.state);
        let left = self.originals.and_then(|originals| originals.left);
        [Some(self.state), originals, left].into_iter().flatten()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Catalog {
    version: u32,
    /// Oldest first.
    pub checkpoints: Vec<Checkpoint>,
    /// The checkpoint that a restore took, until one has finished.
    pub(super) unfinished_restore: Option<String>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self {
            version: VERSION,
            checkpoints: Vec::new(),
            unfinished_restore: None,
        }
    }
}

impl Catalog {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let catalog: Self = serde_json::from_slice(bytes)
            .context("it is damaged or from a newer jev, and was left as it is; move its folder away to start anew")?;
        ensure!(
            catalog.version <= VERSION,
            "a newer jev wrote it; upgrade jev"
        );
        Ok(catalog)
    }

    pub fn of_session<'a>(
        &'a self,
        session: &'a SessionTag,
    ) -> impl DoubleEndedIterator<Item = &'a Checkpoint> {
        self.checkpoints
            .iter()
            .filter(move |checkpoint| checkpoint.session == *session)
    }

    /// The latest session of that name, or of any.
    pub fn session(&self, name: Option<&str>) -> Result<&SessionTag> {
        let mut sessions = self
            .checkpoints
            .iter()
            .map(|checkpoint| &checkpoint.session);
        let latest = sessions.rfind(|session| name.is_none_or(|name| session.name == name));
        latest.with_context(|| match name {
            Some(name) => format!("no session named {name:?} has a checkpoint here; `jev checkpoints --all` lists them"),
            None => "this worktree has no checkpoint".into(),
        })
    }

    /// The latest with the most tests passing, and no blocking finding.
    pub fn best(&self, session: &SessionTag) -> Option<&Checkpoint> {
        let candidates = self.checkpoints.iter().filter_map(|checkpoint| {
            let tested = checkpoint.tested.as_ref()?;
            let counts = checkpoint.session == *session && !tested.is_blocked;
            counts.then_some((checkpoint, tested.tests.rank(tested.passed)?))
        });
        let (best, _) = candidates.max_by(|(_, one), (_, other)| one.cmp(other))?;
        Some(best)
    }

    /// The best, if a later one was tested and is worse.
    pub fn best_left_behind(&self, session: &SessionTag) -> Option<&Checkpoint> {
        let mut checkpoints = self.of_session(session);
        let last = checkpoints
            .rfind(|checkpoint| checkpoint.tested.is_some() || checkpoint.why == Why::Restore)?;
        // What a restore or a rejection has left is untested, and may be better.
        let is_blocked = last.tested.as_ref()?.is_blocked;
        // Undoing a finding costs less than undoing all the work.
        let is_worth_it = |best: &&Checkpoint| !is_blocked || best.launch.is_some();
        self.best(session)
            .filter(|best| best.id != last.id)
            .filter(is_worth_it)
    }

    pub(super) fn find_mut(&mut self, id: &str) -> Result<&mut Checkpoint> {
        let mut checkpoints = self.checkpoints.iter_mut();
        let found = checkpoints.rfind(|checkpoint| checkpoint.id == id);
        found.with_context(|| format!("checkpoint {id} is no longer kept"))
    }

    /// `start` or `best` of the session, or any unique start of an id.
    pub fn find(&self, wanted: &str, session: Option<&str>) -> Result<&Checkpoint> {
        match wanted {
            "start" => {
                let start = self
                    .of_session(self.session(session)?)
                    .find(|checkpoint| checkpoint.why == Why::Start);
                return start.context(
                    "the session's start is no longer kept; `jev checkpoints` lists the rest",
                );
            }
            "best" => {
                return self.best(self.session(session)?).context(
                    "no checkpoint has test results and no finding, so none is the best; `jev checkpoints` lists them",
                );
            }
            _ => {}
        }
        let mut matches = self
            .checkpoints
            .iter()
            .filter(|checkpoint| checkpoint.id.starts_with(wanted));
        match (matches.next(), matches.next()) {
            (Some(checkpoint), None) if !wanted.is_empty() => Ok(checkpoint),
            (Some(_), Some(_)) => {
                bail!("several checkpoints start with {wanted:?}; give more of the id")
            }
            _ => bail!(
                "{wanted:?} is no checkpoint of this worktree; `jev checkpoints --all` lists them"
            ),
        }
    }
}
