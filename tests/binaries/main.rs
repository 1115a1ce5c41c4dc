//! The binaries, driven as users call them.

mod check;
mod hooks;
mod idle;
mod real_model;
mod receipts;
mod router;
mod run;
mod scan;
mod setup;
mod support;
mod verify;
mod wrap;
