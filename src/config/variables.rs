//! The variables that the gate reads, and those that it sets for an agent and its hooks.

use super::Env;
use std::{ffi::OsString, path::PathBuf, process::Command};

const CORRELATION_ID: &str = "JEV_CORRELATION_ID";
const DEPTH: &str = "JEV_WRAP_DEPTH";
const DIGEST_FILE: &str = "JEV_DIGEST_FILE";
const RUN_SESSION: &str = "JEV_RUN_SESSION";
const RUN_READS_STEPS: &str = "JEV_RUN_READS_STEPS";
const RUN_CHECKS: &str = "JEV_RUN_CHECKS";
const RUN_REPEATS: &str = "JEV_RUN_REPEATS";

/// What a hook must receive to join the `jev run` around its agent.
pub const LINKS_TO_A_RUN: &[&str] = &[
    CORRELATION_ID,
    RUN_SESSION,
    RUN_READS_STEPS,
    RUN_CHECKS,
    RUN_REPEATS,
];

/// Read once by a front end, and before any config, which a bypass must not touch.
#[derive(Clone)]
pub struct Variables {
    pub bypass: bool,
    pub quiet: bool,
    pub intent: Option<String>,
    pub step_digest: Option<String>,
    pub session: Option<String>,
    pub router: Option<PathBuf>,
    pub path: Option<OsString>,
    /// The launch that this process runs inside.
    pub launch: Option<String>,
    /// How many gates it runs inside.
    pub depth: u32,
    pub run: Option<WatchingRun>,
}

/// What a hook knows of the `jev run` that is watching its agent.
#[derive(Clone, Copy)]
pub struct WatchingRun {
    pub session: i64,
    /// It can read the agent's steps, so it keeps the timeline and asks the model.
    pub reads_steps: bool,
    /// It has a verify command.
    pub checks: bool,
    pub repeats: bool,
}

impl Variables {
    pub fn is_bypassed(env: Env) -> bool {
        env.is_on("JEV_BYPASS")
    }

    pub fn read(env: Env) -> Self {
        let run = env
            .parsed(RUN_SESSION)
            .ok()
            .flatten()
            .map(|session| WatchingRun {
                session,
                reads_steps: env.is_on(RUN_READS_STEPS),
                checks: env.is_on(RUN_CHECKS),
                repeats: env.is_on(RUN_REPEATS),
            });
        Self {
            bypass: Self::is_bypassed(env),
            quiet: env.is_on("JEV_QUIET"),
            intent: env.text("JEV_INTENT"),
            step_digest: env.text("JEV_STEP_DIGEST"),
            session: env.text("JEV_SESSION"),
            router: env.path("JEV_ROUTER"),
            path: env.os("PATH"),
            launch: env.text(CORRELATION_ID),
            depth: env.parsed(DEPTH).ok().flatten().unwrap_or(0),
            run,
        }
    }
}

/// What an agent is told of the gate that starts it.
#[derive(Default)]
pub struct AgentVariables<'a> {
    pub depth: u32,
    pub launch: Option<&'a str>,
    pub digest_file: Option<&'a std::path::Path>,
    pub run: Option<WatchingRun>,
}

impl AgentVariables<'_> {
    pub fn set(&self, command: &mut Command) {
        // A nested launch has a session of its own.
        for name in [
            RUN_SESSION,
            RUN_READS_STEPS,
            RUN_CHECKS,
            RUN_REPEATS,
            DIGEST_FILE,
        ] {
            command.env_remove(name);
        }
        command.env(DEPTH, self.depth.to_string());
        if let Some(launch) = self.launch {
            command.env(CORRELATION_ID, launch);
        }
        if let Some(file) = self.digest_file {
            command.env(DIGEST_FILE, file);
        }
        if let Some(run) = self.run {
            command.env(RUN_SESSION, run.session.to_string());
            command.env(RUN_READS_STEPS, run.reads_steps.to_string());
            command.env(RUN_CHECKS, run.checks.to_string());
            command.env(RUN_REPEATS, run.repeats.to_string());
        }
    }
}
