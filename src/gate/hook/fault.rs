//! The last thing that went wrong in a hook, kept for `jev doctor`. It is a file, since the ledger may be the fault.

use crate::config::Env;
use crate::system::{self, Millis, files};
use crate::text::{Clean, input};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
pub struct Fault {
    pub at: Millis,
    pub message: Clean,
}

pub fn path(env: Env) -> Option<PathBuf> {
    Some(env.state_folder()?.join("hook-fault.json"))
}

pub fn record(env: Env, message: &str) -> Option<()> {
    let (path, fault) = (
        path(env)?,
        Fault {
            at: system::now(),
            message: Clean::new(message).one_line(500),
        },
    );
    files::create_private_folder(path.parent()?).ok()?;
    files::replace(&path, &serde_json::to_vec(&fault).ok()?, 0o600).ok()
}

pub fn last(env: Env) -> Option<Fault> {
    serde_json::from_str(&input::read(&path(env)?, input::MB).ok()?).ok()
}
