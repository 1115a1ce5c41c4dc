//! The library behind `jev`, `jev-router` and `cursor-agent-jev`. docs/architecture.md describes the layers.

pub mod advice;
pub mod agents;
pub mod checkpoint;
pub mod cli;
pub mod config;
pub mod gate;
pub mod judge;
pub mod ledger;
pub mod mcp;
pub mod policy;
pub mod recall;
pub mod report;
pub mod review;
pub mod setup;
pub mod stuck;
pub mod system;
pub mod text;
pub mod verify;
pub mod worktree;
