//! The gate. The [engine](engine) moves a session on; the drivers (`wrap`, `run`, `hook`, `scan` and `replay`) turn
//! the world into its events, and carry out its actions.

mod announce;
pub mod approval;
pub mod check;
pub mod checkpoints;
mod consult;
mod context;
pub mod diff_source;
mod digest;
mod engine;
pub mod facts;
mod feed;
mod gather;
pub mod hook;
pub mod launch;
mod notify;
mod outside;
pub mod own_output;
pub mod rejection;
pub mod replay;
pub mod router;
pub mod run;
pub mod scan;
pub mod stopping;
mod verdict_json;
pub mod wrap;

pub use announce::{next_commands, next_steps};
pub use context::Gate;
