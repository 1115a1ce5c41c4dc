//! `jev run`: the gate, then the agent as a child, then the proof; once, or again while the verdict allows it.

mod conclude;
mod follow;
mod meter;
mod notices;
mod plan;
mod proving;
mod saving;
mod stream;
mod watch;

pub use plan::Plan;

use super::{Gate, digest::Digest, engine::Applied, engine::Engine};
use crate::agents::{self, Agent};
use crate::config::{AgentVariables, WatchingRun};
use crate::ledger::{Kind, Phase, Text};
use crate::policy::{Event, Permit, Rules};
use crate::system::{signals, spool::Spool, tree::Exit};
use crate::text::Clean;
use anyhow::Result;
use meter::Meter;
use std::io::IsTerminal;
use std::process::Command;

const HELD: Exit = Exit::Code(2);

struct Run<'a> {
    gate: &'a Gate,
    plan: &'a Plan,
    engine: Engine<'a>,
    agent: Option<&'static Agent>,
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
}

/// What follows a launch.
enum Next {
    Again,
    Exit(Exit),
}

pub fn run(gate: &Gate, plan: &Plan) -> Result<Exit> {
    let mut run = Run::new(gate, plan)?;
    signals::watch_for_interruption();
    if run.is_held_by_a_neighbour()? {
        return Ok(HELD);
    }
    loop {
        let next = run.launch();
        let gate = run.gate;
        if !matches!(next, Ok(Next::Again)) || signals::received().is_some() {
            run.close_start();
        }
        run.engine.set_phase(Phase::Over);
        if gate.settings.user.checkpoints.max_bytes() == 0 {
            // The baseline goes as soon as its session has ended.
            run.engine.gatherer.checkpointer.fit(None);
        }
        // The agent has run, so no fault of ours changes the outcome now.
        gate.tell_faults();
        match (next?, signals::received()) {
            (Next::Exit(exit), _) => return Ok(exit),
            (Next::Again, Some(signal)) => return Ok(Exit::Signal(signal)),
            (Next::Again, None) => {}
        }
    }
}

impl<'a> Run<'a> {
    fn new(gate: &'a Gate, plan: &'a Plan) -> Result<Self> {
        let agent = agents::invocation(&plan.launch.command).map(|found| found.agent);
        for notice in notices::before_the_run(agent, plan)? {
            gate.tell(&notice);
        }
        let rules = Rules {
            limits: Some(plan.limits),
            ..gate.rules(plan.capabilities())
        };
        let mut engine = Engine::new(gate, Kind::Run, plan.launch.session.clone(), rules);
        engine.gatherer.verifier = plan.verifier.clone();
        engine.gatherer.surveys_for_checkpoints = true;
        let needs_stdin_again = plan.repeat && !std::io::stdin().is_terminal();
        let digest_file = tempfile::Builder::new().prefix("jev-digest-").tempfile();
        Ok(Self {
            meter: Meter::start(),
            launch_start: None,
            is_start_open: false,
            after_launch: None,
            knows_its_folder: false,
            stdin: needs_stdin_again.then(Spool::new).transpose()?,
            digest: engine.text(Text::Digest).unwrap_or_default(),
            digest_file: gate.tolerate(digest_file.map_err(Into::into)),
            said_plain_text: agents::invocation(&plan.launch.command)
                .is_some_and(|found| !found.streams()),
            gate,
            plan,
            engine,
            agent,
        })
    }

    fn launch(&mut self) -> Result<Next> {
        let launch = &self.plan.launch;
        let digest = Digest::default()
            .fact("From the user", &*launch.digest)
            .fact("So far", &*self.digest)
            .finish();
        let Some(permitted) = launch.request(self.gate, &mut self.engine, &digest)? else {
            return Ok(Next::Exit(HELD));
        };
        self.note_launch_start(permitted.checkpoint);
        if let Some(next) = self.prepare_the_proof()? {
            return Ok(next);
        }
        let before = self.engine.gatherer.snapshot().cloned();
        self.engine.gatherer.checkpointer.forget_survey();
        let command = self.command(&permitted.permit);
        let watched = watch::watch(self, command)?;
        let next = self.conclude(watched, before.as_ref());
        self.engine.gatherer.fatal.take().map_or(Ok(next), Err)
    }

    fn command(&self, permit: &Permit) -> Command {
        let digest_file = self.digest_file.as_ref().map(|file| file.path());
        if let Some(path) = digest_file {
            self.gate
                .tolerate(std::fs::write(path, format!("{}\n", self.digest)).map_err(Into::into));
        }
        // A person is with an interactive agent, so its hooks are left to themselves.
        let session = self.engine.session.filter(|_| !self.plan.is_interactive);
        let run = session.map(|session| WatchingRun {
            session,
            reads_steps: !self.said_plain_text,
            checks: self.plan.verifier.is_some(),
            repeats: self.plan.repeat,
        });
        self.plan.target.permitted(
            permit,
            AgentVariables {
                digest_file,
                run,
                ..AgentVariables::default()
            },
        )
    }

    fn apply(&mut self, event: Event) -> Applied {
        self.engine
            .apply(event, &|| self.plan.launch.asked_with(&self.digest))
    }
}
