//! The binaries, driven as users call them.

mod check;
mod compaction;
mod compaction_model;
mod config;
mod diffs;
mod faults;
mod fuzz;
mod holds;
mod hooks;
mod idle;
mod inputs;
mod layer;
mod providers;
mod real_model;
mod receipts;
mod released;
mod reports;
mod router;
mod run;
mod scan;
mod setup;
mod support;
mod support_itself;
mod tampering;
mod verify;
mod wrap;
