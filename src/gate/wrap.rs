//! Decide, then become the agent.

use super::{Gate, launch, launch::Launch, verdict::Permit};
use crate::config::Env;
use crate::system::{program::NotRunnable, signals};
use anyhow::{Result, ensure};
use std::{
    ffi::OsString, os::unix::process::CommandExt, path::Path, path::PathBuf, process::Command,
};

const DEPTH_VARIABLE: &str = "JEV_WRAP_DEPTH";
const MAX_DEPTH: u32 = 8;

/// An agent that was found on PATH.
pub struct Target {
    pub path: PathBuf,
    command: Vec<OsString>,
    depth: u32,
}

impl Target {
    /// `command` is the agent's name and its arguments.
    pub fn find(command: &[OsString], env: Env) -> Result<Self> {
        let depth = env
            .parsed::<u32>(DEPTH_VARIABLE)
            .ok()
            .flatten()
            .unwrap_or(0);
        let path = crate::system::program::find(&command[0], env.os("PATH").as_deref())?;
        ensure!(
            depth < MAX_DEPTH,
            "the gate is nested {MAX_DEPTH} deep: {} seems to be the wrap again; put the real agent first on PATH",
            path.display()
        );
        Ok(Self {
            path,
            command: command.into(),
            depth,
        })
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command
            .arg0(&self.command[0])
            .args(&self.command[1..])
            .env(DEPTH_VARIABLE, (self.depth + 1).to_string());
        // A nested launch has a session of its own.
        command
            .env_remove("JEV_RUN_SESSION")
            .env_remove("JEV_RUN_READS_STEPS")
            .env_remove("JEV_DIGEST_FILE");
        signals::hand_back(&mut command);
        command
    }

    pub fn permitted(&self, permit: &Permit) -> Command {
        let mut command = self.command();
        command.env("JEV_CORRELATION_ID", permit.correlation_id());
        command
    }

    /// Returns only if the agent cannot be started.
    pub fn exec_ungated(&self) -> anyhow::Error {
        exec(self.command(), &self.path)
    }
}

fn exec(mut command: Command, path: &Path) -> anyhow::Error {
    NotRunnable::from_start(path, &command.exec()).into()
}

/// Returns only if the launch is held.
pub fn run(gate: Gate, launch: &Launch, target: &Target) -> Result<()> {
    let judged = launch::judge(&gate, launch);
    let permit = judged.verdict.permit();
    gate.settle_faults(permit.is_none())?;
    let Some(permit) = permit else {
        judged
            .verdict
            .announce_hold(&gate, launch.kind, judged.session.is_some());
        return Ok(());
    };
    judged.verdict.announce_pass(&gate);
    Err(exec(target.permitted(&permit), &target.path))
}
