//! The binaries, driven as users call them.

mod check;
mod diffs;
mod hooks;
mod idle;
mod layer;
mod providers;
mod real_model;
mod receipts;
mod router;
mod run;
mod scan;
mod setup;
mod support;
mod tampering;
mod verify;
mod wrap;
