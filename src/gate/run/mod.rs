//! `jev run`: the gate, then the agent as a child, then the proof; once, or again while the verdict allows it.

mod command;
mod conclude;
mod failure;
mod follow;
mod live;
mod meter;
mod notices;
mod outcome;
mod plan;
mod proving;
mod quiet;
mod recovering;
mod saving;
mod start;
mod stream;
mod watch;

pub use plan::Plan;

use super::{Gate, digest::Digest, engine::Applied, engine::Engine};
use crate::agents::Invocation;
use crate::checkpoint::Taken;
use crate::ledger::{Kind, Text};
use crate::policy::{Event, Rules};
use crate::system::outlet::{Outlet, UnhinderedMessages};
use crate::system::tree::{Exit, Tree};
use crate::system::{guardian::Duty, signals, spool::Spool};
use crate::text::{Clean, counted};
use anyhow::Result;
use meter::Meter;
use nix::sys::signal::Signal;
use std::sync::Arc;

const HELD: Exit = Exit::Code(2);

struct Run<'a> {
    gate: &'a Gate,
    plan: &'a Plan,
    engine: Engine<'a>,
    agent: Option<Invocation<'a>>,
    /// The processes of all its launches.
    tree: Tree,
    outlet: Arc<Outlet>,
    meter: Meter,
    stdin: Option<Spool>,
    launch_start: Option<saving::LaunchStart>,
    /// Of the latest launch and check.
    digest: Clean,
    digest_file: Option<tempfile::NamedTempFile>,
    /// The person has been told that the agent's steps cannot be seen.
    said_plain_text: bool,
    /// Changes to the worktree count as the agent's.
    is_start_open: bool,
    /// The checkpoint after the latest launch.
    after_launch: Option<String>,
    /// The stream of the launch under way has told where the agent works.
    knows_its_folder: bool,
    /// What the next launch is told.
    note: Option<String>,
    /// The checkpoints that a rollback can go to, each with its launch. 0 is the run's start.
    tested_checkpoints: Vec<(u32, String)>,
    /// Hashes of the paths whose changes the launch under way was told to undo.
    files_to_undo: Vec<u64>,
    /// The findings without a block that the person has been told of.
    told_to_look_at: Vec<String>,
    record: outcome::Record,
    live: live::Live,
}

/// What follows a launch.
enum Next {
    Again,
    Held,
    Exit(Exit),
}

pub fn run(gate: &Gate, plan: &Plan) -> Result<Exit> {
    let _messages = UnhinderedMessages::start();
    let mut run = Run::new(gate, plan)?;
    signals::watch_for_interruption();
    signals::watch_for_a_stop();
    if run.is_held_by_a_neighbour()? {
        return Ok(HELD);
    }
    let exit = run.launch_until_the_end()?;
    let (gate, outlet) = (run.gate, run.outlet.clone());
    drop(run);
    outlet.finish();
    Ok(match outlet.error().filter(|_| exit != HELD) {
        Some(nix::Error::EPIPE) => Exit::Signal(Signal::SIGPIPE),
        Some(error) => {
            gate.tell(&format!(
                "the agent's output cannot be written, so it was ended: {error}"
            ));
            Exit::Code(1)
        }
        None => exit,
    })
}

impl<'a> Run<'a> {
    fn new(gate: &'a Gate, plan: &'a Plan) -> Result<Self> {
        for notice in notices::before_the_run(plan)? {
            gate.tell(&notice);
        }
        let rules = Rules {
            limits: Some(plan.limits),
            ..gate.rules(plan.capabilities())
        };
        let mut engine = Engine::new(gate, Kind::Run, plan.launch.session.clone(), rules);
        engine.gatherer.verifier = plan.verifier.clone();
        engine.gatherer.surveys_for_checkpoints = true;
        let digest_file = tempfile::Builder::new().prefix("jev-digest-").tempfile();
        let digest_file = gate.tolerate(digest_file.map_err(Into::into));
        let mut tree = Tree::new(Duty::Launch);
        tree.scratch_file = digest_file.as_ref().map(|file| file.path().into());
        let agent = plan.agent();
        Ok(Self {
            meter: Meter::start(gate, plan.limits, agent),
            outlet: Outlet::start(std::io::stdout()),
            launch_start: None,
            is_start_open: false,
            told_to_look_at: Vec::new(),
            after_launch: None,
            knows_its_folder: false,
            stdin: plan.repeat.then(Spool::of_stdin).flatten(),
            digest: engine.text(Text::Digest).unwrap_or_default(),
            said_plain_text: agent.is_some() && !plan.streams(),
            note: None,
            tested_checkpoints: Vec::new(),
            files_to_undo: Vec::new(),
            record: outcome::Record::default(),
            live: live::Live::start(gate, plan),
            digest_file,
            tree,
            gate,
            plan,
            engine,
            agent,
        })
    }

    fn launch_until_the_end(&mut self) -> Result<Exit> {
        loop {
            let next = match (self.launch(), signals::received()) {
                (Ok(Next::Again), Some(signal)) => Ok(Next::Exit(Exit::Signal(signal))),
                (next, _) => next,
            };
            let is_cut_off = matches!(next, Ok(Next::Held)) || signals::received().is_some();
            // What a person had it start is theirs to end.
            if is_cut_off && !self.plan.is_interactive {
                self.end_leftovers();
            }
            if !matches!(next, Ok(Next::Again)) {
                self.close_start();
            }
            self.record_the_outcome(&next);
            if self.gate.settings.user.checkpoints.max_bytes() == 0 {
                // The baseline goes as soon as its session has ended.
                self.engine.gatherer.checkpointer.fit(None);
            }
            // The agent has run, so no fault of ours changes the outcome now.
            self.gate.tell_faults();
            match next? {
                Next::Again => {}
                Next::Held => return Ok(HELD),
                Next::Exit(exit) => return Ok(exit),
            }
        }
    }

    /// Nothing of a held run works on, whichever launch started it.
    fn end_leftovers(&mut self) {
        let ended = self.tree.end_leftovers();
        if ended > 0 {
            let processes = counted(ended as u64, "process");
            self.gate.tell(&format!(
                "ended {processes} that the agent had left running"
            ));
        }
        for (name, pid) in self.tree.take_spared() {
            self.gate.tell(&format!(
                "`{name}` (process {pid}), which the agent started, is left running: your own sessions may be in it"
            ));
        }
    }

    fn launch(&mut self) -> Result<Next> {
        let launch = &self.plan.launch;
        let digest = Digest::default()
            .fact("From the user", &*launch.digest)
            .fact("So far", &*self.digest)
            .finish();
        let Some(permitted) = launch.request(self.gate, &mut self.engine, &digest)? else {
            return Ok(Next::Held);
        };
        let is_changed = |taken: &Taken| taken.is_new;
        if self.record.result.wait.is_some() && permitted.checkpoint.as_ref().is_none_or(is_changed)
        {
            // A rollback to before the wait would take a person's edits with it.
            self.tested_checkpoints.clear();
        }
        self.begin_the_record();
        self.note_launch_start(permitted.checkpoint);
        if let Some(next) = self.prepare_the_proof()? {
            return Ok(next);
        }
        let before = self.engine.gatherer.snapshot().cloned();
        self.engine.gatherer.checkpointer.forget_survey();
        let command = self.command(&permitted.permit)?;
        let watched = self.start_and_watch(command)?;
        let next = self.conclude(watched, before.as_ref());
        self.engine.gatherer.fatal.take().map_or(Ok(next), Err)
    }

    fn apply(&mut self, event: Event) -> Applied {
        self.engine
            .apply(event, &|| self.plan.launch.asked_with(&self.digest))
    }
}
