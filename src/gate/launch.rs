//! Asking for a launch, as the wrap, `jev-router` and `jev run` all do.

use super::checkpoints::Occasion;
use super::engine::{Applied, Engine};
use super::{Gate, announce, notify};
use crate::checkpoint::Taken;
use crate::config::typed_command;
use crate::ledger::{Asked, SessionName};
use crate::policy::loop_stop::MAX_DIGEST_CHARS;
use crate::policy::{Action, Event, Permit};
use crate::text::{self, Clean};
use anyhow::Result;
use std::{ffi::OsString, time::Duration};

/// Keeps `while :; do ...; done` harmless while a hold is open.
const REFUSAL_PAUSE: Duration = Duration::from_secs(1);
const SHOWN_COMMAND_UNITS: usize = 500;

#[derive(Clone, Default)]
pub struct Launch {
    pub intent: Clean,
    pub digest: Clean,
    /// Without one, nothing is remembered.
    pub session: Option<SessionName>,
    pub command: Vec<OsString>,
    /// Headless, and meant to change something.
    pub can_be_idle: bool,
}

pub(super) struct Permitted {
    pub permit: Permit,
    /// The worktree as the launch finds it.
    pub checkpoint: Option<Taken>,
}

impl Launch {
    pub fn asked(&self) -> Asked {
        self.asked_with(&self.digest)
    }

    pub(super) fn asked_with(&self, digest: &Clean) -> Asked {
        Asked {
            intent: self.intent.clone(),
            step_digest: digest.ends(MAX_DIGEST_CHARS),
            command: Clean::new(command_line(&self.command)).one_line(SHOWN_COMMAND_UNITS),
        }
    }

    /// Arguments that differ only in numbers are the same job.
    fn job(&self) -> u64 {
        let words: Vec<&[u8]> = self
            .command
            .iter()
            .map(|word| word.as_encoded_bytes())
            .collect();
        text::hash(text::without_digits(&words.join(&0)))
    }

    pub(super) fn decide(&self, engine: &mut Engine, digest: &Clean) -> Applied {
        engine.gatherer.start_survey();
        engine.launch = None;
        let event = Event::LaunchRequested {
            job: self.job(),
            can_be_idle: self.can_be_idle,
        };
        // Redacting takes time, and both the model and the receipt may want this.
        let asked = self.asked_with(digest);
        engine.apply(event, &|| asked.clone())
    }

    /// Decides, with the outside router if there is one, and tells the person. `None` means held.
    pub(super) fn request(
        &self,
        gate: &Gate,
        engine: &mut Engine,
        digest: &Clean,
    ) -> Result<Option<Permitted>> {
        wait_for_a_rerun(gate)?;
        engine.gatherer.outside_router = gate.variables.router.clone();
        let applied = self.decide(engine, digest);
        engine.gatherer.outside_router = None;
        announce::ended_holds(gate, &applied);
        let Action::Proceed(permit) = &applied.outcome.action else {
            engine.remember_command(&typed_command(gate.settings.env));
            self.refuse(gate, &applied);
            return Ok(None);
        };
        engine.launch = Some(permit.receipt().into());
        gate.refuse_after_faults()?;
        let mut checkpoint = None;
        if engine.gatherer.surveys_for_checkpoints {
            checkpoint = engine.checkpoint(Occasion::BeforeLaunch);
        }
        gate.tell_faults();
        announce::pass(gate, &applied);
        Ok(Some(Permitted {
            permit: permit.clone(),
            checkpoint,
        }))
    }

    pub(super) fn refuse(&self, gate: &Gate, applied: &Applied) {
        let Action::Hold { hold, is_new } = &applied.outcome.action else {
            return;
        };
        gate.tell_faults();
        announce::hold(gate, hold, applied, self.session.is_some());
        if *is_new {
            notify::send_or_complain(gate, hold, applied);
        } else {
            std::thread::sleep(REFUSAL_PAUSE);
        }
    }
}

/// While one runs, the worktree has the old tests.
pub(super) fn wait_for_a_rerun(gate: &Gate) -> Result<()> {
    let (Ok(journals), Ok(root)) = (gate.journals(), gate.settings.root()) else {
        return Ok(());
    };
    if journals.has_one_for(root) {
        gate.tell("another jev is running the old tests in this worktree; waiting for it");
        journals.wait_for(root)?;
    }
    Ok(())
}

pub fn command_line(command: &[OsString]) -> String {
    let words: Vec<_> = command.iter().map(|word| word.to_string_lossy()).collect();
    words.join(" ")
}
