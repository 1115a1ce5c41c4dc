//! The gate's checkpoints. One that fails costs a line on stderr, and never the launch.

use super::{Gate, own_output};
use crate::checkpoint::manifest::Name;
use crate::checkpoint::restore::{Order, Restore};
use crate::checkpoint::{
    Checkpoint, HeadStart, Request, SessionTag, Stores, Taken, Tracked, Why, patch::quoted,
};
use crate::ledger::{Changes, Ledger, Tables};
use crate::policy::Tested;
use crate::system::{self, Millis};
use crate::text::some_of;
use crate::worktree::survey;
use anyhow::{Result, anyhow, ensure};
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

/// An older survey may lack a file that is there by now.
const FRESH_SURVEY: Duration = Duration::from_millis(500);
const BRIEF_PATIENCE: Duration = Duration::from_secs(1);
const STICKY_BIT: u32 = 0o1000;

/// What a checkpoint is taken for.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    BeforeLaunch,
    AfterLaunch,
    Step,
    Prompt,
    Discard,
    Rejection,
}

pub struct Checkpointer<'a> {
    gate: &'a Gate,
    /// A hook's other faults go only to `jev doctor`.
    is_in_a_hook: bool,
    /// Stands for a session that the ledger does not have.
    created_at: Millis,
    /// Begun beside a survey.
    tracked: Option<Tracked>,
    /// The latest survey's, and when it ended.
    status: Option<(Vec<u8>, Instant)>,
    last_complaint: String,
}

/// Says whether a session is live or held. If the ledger cannot tell, every one is.
pub fn liveness(ledger: &Ledger) -> impl Fn(&SessionTag) -> bool {
    let live = OnceCell::new();
    move |session| {
        let live = live.get_or_init(|| ledger.read(|tables| tables.live_sessions()).ok());
        live.as_ref().is_none_or(|live| {
            session
                .id
                .is_some_and(|id| live.contains(&(id, session.started_at)))
        })
    }
}

impl<'a> Checkpointer<'a> {
    pub fn new(gate: &'a Gate, is_in_a_hook: bool) -> Self {
        Self {
            gate,
            is_in_a_hook,
            created_at: system::now(),
            tracked: None,
            status: None,
            last_complaint: String::new(),
        }
    }

    pub fn work_beside_a_survey(&mut self, root: &Path) {
        if self.gate.settings.user.checkpoints.max_bytes() > 0 {
            self.tracked = Some(Tracked::start(root));
        }
    }

    pub fn note_survey(&mut self, status: Vec<u8>) {
        self.status = Some((status, Instant::now()));
    }

    /// Once something may have written to the worktree.
    pub fn forget_survey(&mut self) {
        self.tracked = None;
        self.status = None;
    }

    /// As of the latest survey.
    pub fn uncommitted(&self) -> Vec<Name> {
        let paths = self
            .status
            .iter()
            .flat_map(|(status, _)| survey::uncommitted(status));
        paths
            .map(|path| path.as_os_str().as_encoded_bytes().into())
            .collect()
    }

    fn stores(&self) -> Result<Stores> {
        Stores::in_folder(self.gate.settings.env.state_folder())
    }

    pub fn take(
        &mut self,
        root: &Path,
        session: Option<i64>,
        occasion: Occasion,
        is_baseline: bool,
    ) -> Option<Taken> {
        // With no state folder, the ledger has complained already.
        self.gate.settings.env.state_folder()?;
        if self.gate.settings.user.checkpoints.max_bytes() == 0 && !is_baseline {
            return None;
        }
        let taken = match self.try_to_take(root, session, occasion, is_baseline) {
            Ok(taken) => taken,
            Err(error) => {
                self.complain(format!(
                    "no checkpoint was taken of {}: {error:#}",
                    root.display()
                ));
                return None;
            }
        };
        if !taken.newly_unsaved.is_empty() {
            let names = some_of(taken.newly_unsaved.iter().map(|name| quoted(name)));
            self.gate.tell(&format!(
                "checkpoints leave out what is over 8 MB or unreadable: {names}"
            ));
        }
        if taken.is_new
            && taken.checkpoint.why == Why::Start
            && self
                .stores()
                .is_ok_and(|stores| stores.path().starts_with(root))
        {
            self.gate.tell("the checkpoints are inside the worktree, where the agent can delete them; set JEV_HOME elsewhere");
        }
        if taken.is_new {
            self.fit(Some(&taken.checkpoint.id));
        }
        Some(taken)
    }

    pub fn note_tested(
        &mut self,
        root: &Path,
        checkpoint: &str,
        tested: Tested,
        doubted: &BTreeSet<u64>,
    ) {
        let note = || {
            let mut store = self.stores()?.open(root, Stores::PATIENCE)?;
            store.note_tested(checkpoint, tested, doubted)
        };
        if let Err(error) = note() {
            self.complain(format!(
                "the test results were not kept with their checkpoint: {error:#}"
            ));
        }
    }

    /// What the session has changed up to that checkpoint. Nothing depends on it, so a failure costs only the figures.
    pub fn changes_until(&self, root: &Path, last: &Checkpoint) -> Option<Changes> {
        let store = self.stores().ok()?.open(root, Stores::PATIENCE).ok()?;
        store.changes_until(last).ok()
    }

    /// The same, up to the worktree as it is.
    pub fn changes_until_now(&self, root: &Path, session: Option<i64>) -> Option<Changes> {
        let stores = self.stores().ok().filter(|stores| stores.has(root))?;
        let own = own_output::own_files(self.gate, root);
        let store = stores.open(root, BRIEF_PATIENCE).ok()?;
        store
            .changes_until_now(&self.describe(session).0, &own)
            .ok()
    }

    /// The session's best checkpoint, if a later one was tested and is worse.
    pub fn best_left_behind(&self, root: &Path, session: Option<i64>) -> Option<Checkpoint> {
        let catalog = self.stores().ok()?.catalog(root)?;
        catalog.best_left_behind(&self.describe(session).0).cloned()
    }

    pub fn restore(&mut self, root: &Path, checkpoint: &str) -> Result<Restore> {
        self.forget_survey();
        let own = own_output::own_files(self.gate, root);
        let mut store = self.stores()?.open(root, Stores::PATIENCE)?;
        let target = store.catalog.find(checkpoint, None)?.clone();
        store.restore(&Order {
            target: &target,
            paths: &[],
            own: &own,
            is_a_dry_run: false,
        })
    }

    /// Brings the stores within their cap.
    pub fn fit(&mut self, newest: Option<&str>) {
        let max_bytes = self.gate.settings.user.checkpoints.max_bytes();
        let fitted = self
            .stores()
            .and_then(|stores| stores.fit(max_bytes, newest, &liveness(&self.gate.ledger)));
        if let Err(error) = fitted {
            self.complain(format!("old checkpoints could not be dropped: {error:#}"));
        }
    }

    /// Names the uncommitted work that a launch has thrown away.
    pub fn tell_of_losses(
        &mut self,
        root: &Path,
        before: &Taken,
        uncommitted: &[Name],
        after: &Taken,
    ) {
        if uncommitted.is_empty() {
            return;
        }
        let find = || {
            self.stores()?
                .open(root, Stores::PATIENCE)?
                .discarded(before, uncommitted, after)
        };
        let lost = match find() {
            Ok(lost) if lost.is_empty() => return,
            Ok(lost) => lost,
            Err(error) => {
                return self.complain(format!(
                    "cannot tell whether uncommitted work was lost: {error:#}"
                ));
            }
        };
        let names = some_of(lost.iter().map(|name| quoted(name)));
        self.gate.tell(&format!(
            "changes that were uncommitted when the agent started are gone from the worktree: {names}"
        ));
        let id = &before.checkpoint.id;
        system::tell(match self.as_arguments(root, &lost) {
            Some(paths) => format!("  get them back: jev restore {id} -- {paths}"),
            None => format!("  look: jev diff {id} --stat    get all back: jev restore {id}"),
        });
    }

    /// As typed in the working directory. `None` if that would be too long, or could not be shown as it is.
    fn as_arguments(&self, root: &Path, names: &[Name]) -> Option<String> {
        const MOST_NAMES: usize = 10;
        let depth = self
            .gate
            .settings
            .cwd
            .as_deref()?
            .strip_prefix(root)
            .ok()?
            .iter()
            .count();
        let as_argument = |name: &Name| {
            let text = str::from_utf8(name)
                .ok()
                .filter(|text| !text.contains(char::is_control))?;
            shlex::try_quote(&("../".repeat(depth) + text))
                .ok()
                .map(String::from)
        };
        let arguments: Vec<String> = names.iter().map(as_argument).collect::<Option<_>>()?;
        (names.len() <= MOST_NAMES).then(|| arguments.join(" "))
    }

    fn complain(&mut self, complaint: String) {
        if complaint == self.last_complaint {
            return;
        }
        if self.is_in_a_hook {
            self.gate.tell(&complaint);
        }
        self.gate.tolerate::<()>(Err(anyhow!("{complaint}")));
        self.last_complaint = complaint;
    }

    fn try_to_take(
        &mut self,
        root: &Path,
        session: Option<i64>,
        occasion: Occasion,
        is_baseline: bool,
    ) -> Result<Taken> {
        self.refuse_shared_folders(root)?;
        let (tag, launches) = self.describe(session);
        // The stream's watcher has other work to get back to.
        let patience = if occasion == Occasion::Step {
            BRIEF_PATIENCE
        } else {
            Stores::PATIENCE
        };
        let mut store = self.stores()?.open(root, patience)?;
        let caps = &self.gate.settings.user.checkpoints;
        let is_of_root = self.gate.settings.worktree.as_deref() == Some(root);
        let status = self
            .status
            .as_ref()
            .filter(|(_, at)| is_of_root && at.elapsed() < FRESH_SURVEY);
        let head_start = status
            .zip(self.tracked.take())
            .map(|((status, _), tracked)| HeadStart {
                status: status.clone(),
                tracked,
            });
        let taken = store.take(Request {
            why: match occasion {
                Occasion::BeforeLaunch | Occasion::AfterLaunch => Why::Launch,
                Occasion::Step => Why::Step,
                Occasion::Prompt => Why::Prompt,
                Occasion::Discard => Why::Discard,
                Occasion::Rejection => Why::Restore,
            },
            session: &tag,
            // A baseline holds none of the work of the launch that it precedes.
            launch: Some(launches).filter(|&count| count > 0 && !is_baseline),
            is_baseline,
            is_always_listed: matches!(occasion, Occasion::AfterLaunch | Occasion::Rejection),
            max_bytes: if is_baseline {
                caps.max_bytes_for_a_baseline()
            } else {
                caps.max_bytes()
            },
            own: &own_output::own_files(self.gate, root),
            head_start,
        });
        // At worst, unused files stay until the next trim.
        let _ = match taken {
            Ok(_) => store.close(&liveness(&self.gate.ledger)),
            Err(_) => store.remove_unused(),
        };
        taken
    }

    /// With how many launches it has had.
    fn describe(&self, session: Option<i64>) -> (SessionTag, u32) {
        let read = |tables: &Tables, id| {
            let (name, started_at) = tables.origin(id)?;
            Ok((
                SessionTag {
                    id: Some(id),
                    started_at,
                    name,
                },
                tables.launch_count(id)?,
            ))
        };
        let described = session.and_then(|id| self.gate.read(|tables| read(tables, id)).ok());
        described.unwrap_or((
            SessionTag {
                started_at: self.created_at,
                ..SessionTag::default()
            },
            0,
        ))
    }

    fn refuse_shared_folders(&self, root: &Path) -> Result<()> {
        let home = self
            .gate
            .settings
            .env
            .path("HOME")
            .and_then(|home| home.canonicalize().ok());
        let holds_home = home.is_some_and(|home| home.starts_with(root)) || root.parent().is_none();
        ensure!(
            !holds_home,
            "it is or holds your home folder; start the agent in a project's own"
        );
        let is_everyones = root.metadata()?.mode() & STICKY_BIT != 0 && !root.join(".git").exists();
        ensure!(
            !is_everyones,
            "all users share it; start the agent in a project's own folder"
        );
        Ok(())
    }
}
