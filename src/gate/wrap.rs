//! Decide, then become the agent.

use super::{Gate, engine::Engine, launch::Launch};
use crate::config::{AgentVariables, Variables};
use crate::ledger::Kind;
use crate::policy::{Capabilities, Mode, Permit};
use crate::system::{program, program::NotRunnable, signals};
use anyhow::{Result, ensure};
use std::os::unix::process::CommandExt;
use std::{ffi::OsString, path::PathBuf, process::Command};

const MAX_DEPTH: u32 = 8;

/// An agent that was found on PATH.
pub struct Target {
    pub path: PathBuf,
    command: Vec<OsString>,
    depth: u32,
}

impl Target {
    /// `command` is the agent's name and its arguments.
    pub fn find(command: &[OsString], variables: &Variables) -> Result<Self> {
        let path = program::find(&command[0], variables.path.as_deref())?;
        ensure!(
            variables.depth < MAX_DEPTH,
            "the gate is nested {MAX_DEPTH} deep: {} seems to be the wrap again; put the real agent first on PATH",
            path.display()
        );
        Ok(Self {
            path,
            command: command.into(),
            depth: variables.depth,
        })
    }

    fn command(&self, arguments: &[OsString], variables: AgentVariables) -> Command {
        let mut command = Command::new(&self.path);
        command.arg0(&self.command[0]).args(arguments);
        AgentVariables {
            depth: self.depth + 1,
            ..variables
        }
        .set(&mut command);
        signals::hand_back(&mut command);
        command
    }

    pub(super) fn permitted_with(
        &self,
        permit: &Permit,
        arguments: &[OsString],
        variables: AgentVariables,
    ) -> Command {
        self.command(
            arguments,
            AgentVariables {
                launch: Some(permit.receipt()),
                ..variables
            },
        )
    }

    /// Returns only if the agent cannot be started.
    pub fn exec_ungated(&self) -> anyhow::Error {
        self.exec(self.command(&self.command[1..], AgentVariables::default()))
    }

    fn exec(&self, mut command: Command) -> anyhow::Error {
        NotRunnable::from_start(&self.path, &command.exec()).into()
    }
}

/// Returns `Ok` only if the launch is held.
pub fn run(gate: &Gate, launch: &Launch, target: &Target) -> Result<()> {
    let rules = gate.rules(Capabilities::of_wrap());
    let mut engine = Engine::new(gate, Kind::Launch, launch.session.clone(), rules);
    engine.gatherer.surveys_for_checkpoints = gate.mode != Mode::Shadow;
    let Some(permitted) = launch.request(gate, &mut engine, &launch.digest)? else {
        return Ok(());
    };
    let command = target.permitted_with(
        &permitted.permit,
        &target.command[1..],
        AgentVariables::default(),
    );
    Err(target.exec(command))
}
