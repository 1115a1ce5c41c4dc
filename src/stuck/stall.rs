//! Stalls that are no literal loop: a score that grows with steps that show nothing new and with edits of files
//! already edited, and shrinks when a repeated command's result changes. It sees no tool name and no step count.

use super::fingerprint::{Fingerprint, Novelty};
use super::level::Level;
use serde::{Deserialize, Serialize};

const DECAY: f32 = 0.997;
const WARNING_SHARE: f32 = 0.8;
/// A run with more news than this in its last eight steps is finding things, whatever its score.
const MOST_NEWS: u32 = 1;
/// So is one whose check changed its result this few steps ago.
const STEPS_OF_CREDIT: u8 = 12;
const MAX_ACKNOWLEDGEMENT_LINES: usize = 2;

#[derive(Clone, Copy, Debug)]
pub struct Weights {
    /// An edit of an edited file, where a step with nothing new is 1.
    pub re_edit: f32,
    /// The share of the score that is left after progress.
    pub after_progress: f32,
    pub threshold: f32,
}

impl Weights {
    pub fn level(&self, score: f32) -> Level {
        match score / self.threshold {
            1.0.. => Level::Stuck,
            WARNING_SHARE.. => Level::Warning,
            _ => Level::Ok,
        }
    }
}

/// What one step says about a stall.
#[derive(Clone, Copy, Debug)]
pub struct Sign {
    nothing_new: bool,
    re_edit: bool,
    progress: bool,
    news: bool,
}

impl Sign {
    pub(super) fn of(fingerprint: &Fingerprint, novelty: &Novelty, is_wait: bool) -> Self {
        let lines = fingerprint.lines.len();
        let is_edit = fingerprint.edited_file.is_some();
        // A tool's short acknowledgement of a new call is always the same, and says nothing of the work.
        let is_acknowledgement = !fingerprint.failed
            && (is_edit || (!novelty.call_is_known && lines <= MAX_ACKNOWLEDGEMENT_LINES));
        let changed = novelty.known_lines < lines || (fingerprint.failed && !novelty.is_repeat);
        let progress = novelty.call_is_known && !is_edit && !is_wait && changed;
        Self {
            nothing_new: lines > 0
                && novelty.known_lines == lines
                && !is_wait
                && !is_acknowledgement,
            re_edit: novelty.file_is_known,
            progress,
            news: progress
                || if is_edit {
                    !novelty.file_is_known
                } else {
                    novelty.known_lines * 2 < lines
                },
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Stall {
    nothing_new: f32,
    re_edits: f32,
    /// One bit for each of the last eight steps.
    news: u8,
    credit: u8,
}

impl Stall {
    /// The score after this step.
    pub fn observe(&mut self, sign: Sign, weights: &Weights) -> f32 {
        let kept = if sign.progress {
            DECAY * weights.after_progress
        } else {
            DECAY
        };
        self.nothing_new = self.nothing_new * kept + f32::from(sign.nothing_new);
        self.re_edits = self.re_edits * kept + f32::from(sign.re_edit);
        self.news = self.news << 1 | u8::from(sign.news);
        self.credit = if sign.progress {
            STEPS_OF_CREDIT
        } else {
            self.credit.saturating_sub(1)
        };
        let adds_to_it = self.credit == 0 && (sign.nothing_new || sign.re_edit);
        if adds_to_it && self.news.count_ones() <= MOST_NEWS {
            self.nothing_new + weights.re_edit * self.re_edits
        } else {
            0.0
        }
    }

    pub(super) fn describe(&self, call: &str) -> String {
        format!(
            "the run is not getting anywhere: about {:.0} edits of files already edited and {:.0} steps that showed \
             nothing new, with no check's result changing; the last was `{call}`",
            self.re_edits, self.nothing_new
        )
    }
}
