//! The gate: gather, ask, decide, record, act.

pub mod approval;
pub mod check;
pub mod consult;
pub mod digest;
pub mod facts;
pub mod hook;
pub mod launch;
mod notify;
mod outside;
pub mod redecide;
pub mod run;
pub mod scan;
pub mod verdict;
pub mod verdict_json;
pub mod verify;
pub mod wrap;

use crate::config::Settings;
use crate::ledger::{Ledger, SessionName, Tables};
use crate::policy::Mode;
use crate::system;
use crate::worktree::snapshot::Ours;
use anyhow::{Result, bail};
use std::cell::{Cell, RefCell};

pub struct Gate {
    pub settings: Settings,
    pub ledger: Ledger,
    pub mode: Mode,
    /// The name that our messages start with.
    pub program: String,
    faults: RefCell<Vec<String>>,
    ledger_failed: Cell<bool>,
}

impl Gate {
    pub fn new(program: &str, mut settings: Settings, default_mode: Mode) -> Self {
        let faults = settings
            .problems
            .drain(..)
            .map(|problem| format!("{problem:#}"))
            .collect();
        Self {
            ledger: Ledger::in_folder(settings.env.state_folder()),
            mode: settings.mode(default_mode),
            program: program.into(),
            faults: RefCell::new(faults),
            ledger_failed: Cell::new(false),
            settings,
        }
    }

    /// A fault of ours is noted, and the work goes on without that part.
    pub fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        let note = |error: anyhow::Error| {
            let (mut faults, fault) = (self.faults.borrow_mut(), format!("{error:#}"));
            if !faults.contains(&fault) {
                faults.push(fault);
            }
        };
        result.map_err(note).ok()
    }

    /// One transaction. After a failure there are no more until the faults are taken, so a lock is waited for once.
    pub fn write<T>(&self, work: impl FnOnce(&Tables) -> Result<T>) -> Option<T> {
        let result = (!self.ledger_failed.get())
            .then(|| self.tolerate(self.ledger.write(work)))
            .flatten();
        self.ledger_failed.set(result.is_none());
        result
    }

    pub fn take_faults(&self) -> Option<String> {
        self.ledger_failed.set(false);
        Some(self.faults.take().join("; ")).filter(|faults| !faults.is_empty())
    }

    /// Faults cost one line on stderr. Only `active` refuses to go on after one, unless a hold stops it anyway.
    pub fn settle_faults(&self, is_held: bool) -> Result<()> {
        match self.take_faults() {
            Some(faults) if self.mode == Mode::Active && !is_held => bail!("{faults}"),
            Some(faults) => self.tell(&faults),
            None => {}
        }
        Ok(())
    }

    pub fn tell(&self, message: &str) {
        system::tell(format!("{}: {message}", self.program));
    }

    /// The given name, else the working directory and the intent.
    pub fn session_name(&self, given: Option<&str>, intent: &str) -> Option<SessionName> {
        let root = self.tolerate(self.settings.root())?;
        Some(
            match given
                .map(str::to_owned)
                .or_else(|| self.settings.env.text("JEV_SESSION"))
            {
                Some(name) => SessionName::given(root, &name),
                None => SessionName::new(root, self.settings.cwd.as_deref()?, intent),
            },
        )
    }

    fn ours(&self) -> Ours {
        let state = self
            .settings
            .env
            .state_folder()
            .map(|folder| folder.canonicalize().unwrap_or(folder));
        let databases = [
            state.map(|state| state.join("ledger.sqlite")),
            self.settings.recall_file().ok().flatten(),
        ];
        let files = databases.into_iter().flatten().flat_map(|path| {
            ["", "-wal", "-shm"].map(|end| {
                [path.as_os_str(), end.as_ref()]
                    .join("".as_ref() as &std::ffi::OsStr)
                    .into()
            })
        });
        let paths = files
            .chain(self.settings.replay_file().ok().map(|(path, _)| path))
            .collect();
        Ours {
            output_files: system::files::own_output_files(),
            paths,
        }
    }
}
