//! The agent CLIs. Each is one module that fills in an [`Agent`], and one row of [`AGENTS`].

mod agent;
mod atif;
pub mod event;
pub mod file;
mod habits;
pub mod hook;
mod invocation;
mod json;
mod messages;
mod neutral;
mod pairing;
mod plain;
pub mod reader;
mod reading;
pub mod settings;
pub mod speaker;
mod syntax;
mod table;
mod workplace;

mod claude;
mod codex;
mod copilot;
mod copilot_plain;
mod cursor;
mod gemini;
mod opencode;
mod pi;
mod qwen;

pub use agent::{Agent, Reported};
pub use invocation::{Invocation, asks_for_headless, invocation};
pub use json::{Json, without_lone_surrogates};
pub use plain::Printout;
pub use reader::unread_notice;
pub use table::{AGENTS, named, names, names_with_hooks, sender};
pub use workplace::{Workplace, workplace};
