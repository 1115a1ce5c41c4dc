//! The binaries, driven as users call them.

mod check;
mod idle;
mod real_model;
mod receipts;
mod router;
mod run;
mod scan;
mod support;
mod verify;
mod wrap;
