//! Putting jev into agents' settings, taking it out, and saying whether it works.

pub mod change;
pub mod doctor;
pub mod forwarded;
pub mod harness;
pub mod hooks;
mod json_file;
pub mod mcp_entry;

use crate::config::Env;
use crate::system::files::FileId;
use anyhow::Result;

/// How an agent should call us: by name if PATH leads here, so that the settings suit a teammate's machine too.
pub fn own_command(env: Env) -> Result<String> {
    let ourselves = std::env::current_exe()?;
    let on_path = which::which_in("jev", env.os("PATH"), ".")
        .ok()
        .and_then(|path| FileId::at(&path));
    Ok(if on_path == FileId::at(&ourselves) {
        "jev".into()
    } else {
        ourselves.to_string_lossy().into()
    })
}
