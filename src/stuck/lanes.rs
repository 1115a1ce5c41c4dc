//! A detector for the main agent and one for each subagent, whose steps interleave.

use super::{detector::Detector, level::Assessment, step::Step};
use indexmap::IndexMap;

const MAX_LANES: usize = 64;

#[derive(Default)]
pub struct Lanes(IndexMap<String, Detector>);

impl Lanes {
    pub fn observe(&mut self, step: &Step) -> Assessment {
        if let Some(detector) = self.0.get_mut(&*step.lane) {
            return detector.observe(step);
        }
        if self.0.len() >= MAX_LANES {
            // The first is the main agent, which outlives its subagents.
            self.0.shift_remove_index(1);
        }
        self.0
            .entry(step.lane.to_string())
            .or_default()
            .observe(step)
    }
}
