//! The stuck detector: incremental, with bounded state, and no work per step beyond reading that step.

mod fingerprint;
mod fitted;
mod level;
mod noise;
mod recent;
mod rules;
pub mod stall;
pub mod step;

use crate::text::Clean;
use fingerprint::{Fingerprint, Novelty};
pub use fingerprint::{call_hash, reads_as_failure};
pub use level::Level;
use recent::Recent;
use rules::LONGEST_CYCLE;
use serde::{Deserialize, Serialize};
use stall::{Sign, Stall};
use step::Step;

/// After this many untroubled steps, a new loop earns a new warning.
const CALM_STEPS: u8 = 10;
const MAX_LANES: usize = 32;
const REMEMBERED_LINES: usize = 2048;
const REMEMBERED_HASHES: usize = 512;
/// How much of a call a message quotes.
const LABEL_LENGTH: usize = 80;

#[derive(Clone, Debug)]
pub struct Assessment {
    pub level: Level,
    /// Empty at [`Level::Ok`].
    pub why: Clean,
    /// The first warning of an episode; the only one worth telling.
    pub is_first_warning: bool,
    pub failed: bool,
    pub sign: Sign,
    /// The level by the fixed rules alone, apart from the fitted score.
    pub by_rules: Level,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Detector {
    lines: Recent<REMEMBERED_LINES>,
    /// Calls, results with their calls, and edited files.
    hashes: Recent<REMEMBERED_HASHES>,
    rules: rules::Rules,
    stall: Stall,
    /// Untroubled steps still needed to end an episode; 0 outside one.
    episode: u8,
    members: LoopMembers,
}

/// Which further calls would carry on the latest loop.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LoopMembers {
    calls: [[u8; 8]; LONGEST_CYCLE],
    length: usize,
    any_command: bool,
    any_edit: bool,
}

impl Detector {
    pub fn observe(&mut self, step: &Step) -> Assessment {
        let fingerprint = Fingerprint::of(step);
        let novelty = Novelty {
            call_is_known: self.hashes.saw(fingerprint.call),
            is_repeat: self.hashes.saw(fingerprint.pair()),
            file_is_known: fingerprint
                .edited_file
                .is_some_and(|file| self.hashes.saw(file)),
            known_lines: fingerprint
                .lines
                .iter()
                .filter(|&&line| self.lines.saw(line))
                .count(),
        };
        let (by_rules, found) = self.rules.observe(&fingerprint, &novelty, step.at);
        let sign = Sign::of(
            &fingerprint,
            &novelty,
            matches!(found, rules::Loop::Waiting { .. }),
        );
        let by_score = fitted::WEIGHTS.level(self.stall.observe(sign, &fitted::WEIGHTS));
        let is_first_warning = self.episode == 0 && by_rules.max(by_score) > Level::Ok;
        // A stop never comes unannounced.
        let level = if is_first_warning {
            Level::Warning
        } else {
            by_rules.max(by_score)
        };
        self.episode = if level > Level::Ok {
            CALM_STEPS
        } else {
            self.episode.saturating_sub(1)
        };
        self.members.calls.rotate_right(1);
        self.members.calls[0] = fingerprint.call.to_le_bytes();
        let found = (by_rules >= by_score).then_some(found);
        let why = match found {
            _ if level == Level::Ok => Clean::default(),
            Some(found) => Clean::new(found.describe(&step.label(LABEL_LENGTH))),
            None => Clean::new(self.stall.describe(&step.label(LABEL_LENGTH))),
        };
        self.members.length = if let Some(rules::Loop::Cycle { calls, .. }) = found {
            calls
        } else {
            LONGEST_CYCLE
        };
        self.members.any_command = matches!(found, Some(rules::Loop::SameError { .. }));
        self.members.any_edit = found.is_none();
        Assessment {
            level,
            why,
            is_first_warning,
            failed: fingerprint.failed,
            sign,
            by_rules,
        }
    }

    /// The loop that the last step was part of.
    pub fn latest_loop(&self) -> LoopMembers {
        self.members.clone()
    }
}

impl LoopMembers {
    pub fn includes(&self, call: &Step) -> bool {
        let is_of_a_kind = match call.edited_file() {
            Some(_) => self.any_edit,
            None => self.any_command && !call.has_arguments(),
        };
        is_of_a_kind || self.calls[..self.length].contains(&call_hash(call).to_le_bytes())
    }
}

/// Equal for two results that differ only in noise.
pub fn result_hash(step: &Step) -> u64 {
    Fingerprint::of(step).result
}

/// A detector for the main agent and one for each subagent, whose steps interleave.
#[derive(Default)]
pub struct Lanes(Vec<Lane>);

struct Lane {
    name: String,
    detector: Detector,
}

impl Lanes {
    pub fn observe(&mut self, step: &Step) -> Assessment {
        let Self(lanes) = self;
        if let Some(lane) = lanes.iter_mut().find(|lane| lane.name == step.lane) {
            return lane.detector.observe(step);
        }
        if lanes.len() >= MAX_LANES {
            // The first is the main agent, which outlives its subagents.
            lanes.remove(1);
        }
        let mut detector = Detector::default();
        let assessment = detector.observe(step);
        lanes.push(Lane {
            name: step.lane.to_string(),
            detector,
        });
        assessment
    }
}
