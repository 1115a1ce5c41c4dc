//! Tests of the transition function. They need no process, file or clock.

mod proof;
mod properties;
mod recovery;
mod tables;
mod world;
