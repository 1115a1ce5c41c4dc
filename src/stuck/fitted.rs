//! Written by `cargo run --release --example fit-stall-score`.

use super::stall::Weights;

pub const WEIGHTS: Weights = Weights {
    re_edit: 4.0,
    after_progress: 0.5,
    threshold: 63.0,
};
