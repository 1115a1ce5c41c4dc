//! Taking a checkpoint.

use super::catalog::{Checkpoint, SessionTag, Why};
use super::listing::HeadStart;
use super::manifest::{Ignored, Manifest, Name};
use super::scan::{Room, Scan};
use super::store::Store;
use crate::system::{self, files, files::DiskSpace};
use crate::text::input::MB;
use crate::worktree::git::{self, Git};
use crate::worktree::own_files::OwnFiles;
use anyhow::Result;

/// Left free for the agent's own work, or a twentieth of a smaller disk.
const SPARE_BYTES: u64 = 256 * MB;
const ID_LENGTH: usize = 8;

pub struct Request<'a> {
    pub why: Why,
    pub session: &'a SessionTag,
    pub launch: Option<u32>,
    pub is_baseline: bool,
    /// Even if it holds the same as the session's last one.
    pub is_always_listed: bool,
    /// The most that it may add.
    pub max_bytes: u64,
    pub own: &'a OwnFiles,
    pub head_start: Option<HeadStart>,
}

pub struct Taken {
    pub checkpoint: Checkpoint,
    pub manifest: Manifest,
    /// False if the session's last checkpoint holds the same, and stands for it.
    pub is_new: bool,
    /// Files that it does not hold, and that nobody has been told of in this session.
    pub newly_unsaved: Vec<Name>,
}

fn spare_bytes(disk: &DiskSpace) -> u64 {
    SPARE_BYTES.min(disk.total / 20)
}

pub fn has_room(disk: &DiskSpace) -> bool {
    disk.free > spare_bytes(disk)
}

impl Store {
    pub fn take(&mut self, request: Request) -> Result<Taken> {
        self.take_for(request, None)
    }

    /// Before a restore, it also holds whatever is at the `target`'s paths.
    pub(super) fn take_for(
        &mut self,
        mut request: Request,
        target: Option<&Manifest>,
    ) -> Result<Taken> {
        let head = self.ask_for_head();
        let scan = Scan {
            own: request.own,
            head_start: request.head_start.take(),
            kept_out: &self.kept_out(request.session, target),
            also: target,
        };
        let scanned = self.scan(scan, Some(&self.room(request.why, request.max_bytes)?))?;
        let manifest = scanned.manifest;
        let earlier = &scanned.previous.manifest;

        let last = self.catalog.checkpoints.last();
        let follows_its_own = last.is_some_and(|last| last.session == *request.session);
        let is_first = self.catalog.of_session(request.session).next().is_none();
        let was_told =
            |name: &Name| !is_first && earlier.get(name).is_some_and(|state| state.is_unsaved());
        let newly_unsaved = manifest
            .unsaved()
            .map(|entry| entry.name.clone())
            .filter(|name| !was_told(name))
            .collect();
        let is_a_repeat = follows_its_own
            && !request.is_always_listed
            && earlier.differences(&manifest).next().is_none();

        let (state, state_bytes) =
            match last.filter(|_| manifest == *earlier && !earlier.entries.is_empty()) {
                Some(last) => (last.state, 0),
                None => self.save_state(&manifest, &scanned.previous)?,
            };
        let head = head.and_then(git::line_of);
        // A session's start keeps its own list of what was ignored.
        let same = self.catalog.checkpoints.pop_if(|last| {
            is_a_repeat
                && last.head == head
                && (last.why != Why::Start || manifest.ignored == earlier.ignored)
        });
        let checkpoint = match &same {
            Some(same) => Checkpoint {
                is_baseline: same.is_baseline || request.is_baseline,
                state,
                ..same.clone()
            },
            None => Checkpoint {
                id: system::new_id()[..ID_LENGTH].into(),
                at: system::now(),
                why: if is_first { Why::Start } else { request.why },
                session: request.session.clone(),
                launch: request.launch.filter(|_| !is_first),
                is_baseline: request.is_baseline,
                head,
                state,
                originals: None,
                tested: None,
            },
        };
        self.catalog.checkpoints.push(checkpoint.clone());
        self.count_bytes(scanned.added_bytes + state_bytes)?;
        if !same
            .as_ref()
            .is_some_and(|same| same.state == state && same.is_baseline == checkpoint.is_baseline)
        {
            self.save_catalog()?;
        }
        Ok(Taken {
            checkpoint,
            manifest,
            is_new: same.is_none(),
            newly_unsaved,
        })
    }

    /// What was ignored at the session's start stays out, or a deleted `.gitignore` would let `.env` in.
    /// So does what the last restore left alone, since it may have deleted that file's rule.
    pub(super) fn kept_out(&self, session: &SessionTag, target: Option<&Manifest>) -> Ignored {
        let ignored_at = |checkpoint: Option<&Checkpoint>| {
            checkpoint
                .and_then(|checkpoint| self.ignored(checkpoint.state).ok())
                .unwrap_or_default()
        };
        let at_start = ignored_at(self.catalog.of_session(session).next());
        let Some(target) = target else {
            return at_start;
        };
        let last_restore = self
            .catalog
            .of_session(session)
            .rfind(|checkpoint| checkpoint.why == Why::Restore);
        at_start.and(&target.ignored).and(&ignored_at(last_restore))
    }

    pub(super) fn ask_for_head(&self) -> Option<Git> {
        let ask = || {
            Git::of(
                git::isolated(&self.root),
                &["rev-parse", "--verify", "HEAD"],
                None,
            )
            .ok()
        };
        self.root.join(".git").exists().then(ask).flatten()
    }

    pub(super) fn room(&self, why: Why, max_bytes: u64) -> Result<Room> {
        let disk = files::disk_space(&self.folder)?;
        let spare = if why == Why::Restore {
            0
        } else {
            spare_bytes(&disk)
        };
        let free = disk.free.saturating_sub(spare);
        Ok(if free < max_bytes {
            Room {
                bytes: free,
                reason: "the disk has room for; `jev prune` frees some".into(),
            }
        } else {
            let reason = format!(
                "the store's cap of {} MB; ignore those files in git, or raise checkpoints.max_mb",
                max_bytes / MB
            );
            Room {
                bytes: max_bytes,
                reason,
            }
        })
    }
}
