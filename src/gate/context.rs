//! What every part of the gate works with: the settings, the ledger, and a place for faults of ours.

use crate::config::{Settings, Variables};
use crate::ledger::{Ledger, SessionName, Tables};
use crate::policy::{Capabilities, Mode, Rules};
use crate::system;
use crate::text::terminal::single_line;
use crate::verify::rerun::Journals;
use anyhow::{Context, Result, bail};
use std::cell::{Cell, RefCell};
use std::path::Path;
use std::time::{Duration, Instant};

/// A ledger that has failed is left alone for this long, so that its lock is not waited for again and again.
const LEDGER_REST: Duration = Duration::from_secs(10);

pub struct Gate {
    pub settings: Settings,
    pub variables: Variables,
    pub ledger: Ledger,
    pub mode: Mode,
    /// The name that our messages start with.
    program: String,
    faults: RefCell<Vec<String>>,
    ledger_failed_at: Cell<Option<Instant>>,
}

impl Gate {
    pub fn new(
        program: &str,
        mut settings: Settings,
        variables: Variables,
        default_mode: Mode,
    ) -> Self {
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
            ledger_failed_at: Cell::new(None),
            settings,
            variables,
        }
    }

    pub(super) fn journals(&self) -> Result<Journals> {
        let state = self.settings.env.state_folder();
        Ok(Journals::in_folder(
            &state.context("there is no state folder")?,
        ))
    }

    /// The same gate for another folder.
    pub(super) fn moved_to(&self, folder: &Path) -> Result<Self> {
        let mut settings = Settings::load_leniently(Some(folder), Some(self.mode))?;
        settings.notify.clone_from(&self.settings.notify);
        settings.notify_success = self.settings.notify_success;
        // They have been told already.
        settings.problems.clear();
        let variables = self.variables.clone();
        Ok(Self::new(&self.program, settings, variables, self.mode))
    }

    pub(super) fn rules(&self, can: Capabilities) -> Rules {
        Rules {
            mode: self.mode,
            thresholds: self.settings.user.thresholds,
            idle_launches: self.settings.idle_launches,
            limits: None,
            can,
        }
    }

    /// A fault of ours is noted, and the work goes on without that part.
    pub fn tolerate<T>(&self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            let fault = format!("{error:#}");
            let mut faults = self.faults.borrow_mut();
            if !faults.contains(&fault) {
                faults.push(fault);
            }
        }
        result.ok()
    }

    /// One transaction, with no write lock.
    pub(super) fn read<T>(
        &self,
        work: impl FnOnce(&Tables) -> Result<T>,
    ) -> Result<T, LedgerFailed> {
        self.use_ledger(|| self.ledger.read(work))
    }

    pub(super) fn write<T>(
        &self,
        work: impl FnOnce(&Tables) -> Result<T>,
    ) -> Result<T, LedgerFailed> {
        self.use_ledger(|| self.ledger.write(work))
    }

    fn use_ledger<T>(&self, transaction: impl FnOnce() -> Result<T>) -> Result<T, LedgerFailed> {
        if self
            .ledger_failed_at
            .get()
            .is_some_and(|at| at.elapsed() < LEDGER_REST)
        {
            return Err(LedgerFailed);
        }
        let result = self.tolerate(transaction());
        if result.is_none() {
            self.ledger_failed_at.set(Some(Instant::now()));
        }
        result.ok_or(LedgerFailed)
    }

    pub fn take_faults(&self) -> Option<String> {
        self.ledger_failed_at.set(None);
        Some(self.faults.take().join("; ")).filter(|faults| !faults.is_empty())
    }

    /// Faults cost one line on stderr.
    pub fn tell_faults(&self) {
        if let Some(faults) = self.take_faults() {
            self.tell(&faults);
        }
    }

    /// Before something is let through. Only `active` refuses to go on after a fault.
    pub fn refuse_after_faults(&self) -> Result<()> {
        if self.mode == Mode::Active
            && let Some(faults) = self.take_faults()
        {
            bail!("{faults}");
        }
        Ok(())
    }

    /// One line on stderr, whatever a file's name in it holds.
    pub fn tell(&self, message: &str) {
        system::tell(format!("{}: {}", self.program, single_line(message)));
    }

    /// The process of an agent that is at work in that worktree. A broken ledger must not keep anyone from their files.
    pub fn agent_running_in(&self, root: &Path) -> Option<u32> {
        let pids = self.ledger.read(|tables| tables.pids_in(root)).ok()?;
        pids.into_iter()
            .find(|&pid| system::is_another_live_process(pid))
    }

    /// The given name, else `JEV_SESSION`.
    pub fn named_session(&self, given: Option<&str>) -> Option<SessionName> {
        let name = given.or(self.variables.session.as_deref())?;
        Some(SessionName::given(
            self.tolerate(self.settings.root())?,
            name,
        ))
    }

    /// The named session, else that of the working directory and the intent.
    pub fn session(&self, given: Option<&str>, intent: &str) -> Option<SessionName> {
        self.named_session(given).or_else(|| {
            let root = self.tolerate(self.settings.root())?;
            Some(SessionName::of_intent(
                root,
                self.settings.cwd.as_deref()?,
                intent,
            ))
        })
    }
}

/// The cause is among the gate's faults.
#[derive(Debug)]
pub(super) struct LedgerFailed;
