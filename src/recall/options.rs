//! Compaction's settings, with their defaults.

use crate::config::File;
use crate::text::anchors::Kind;

pub struct Options {
    pub default_budget: usize,
    pub retain_ratio: f64,
    pub rollup_fan_in: usize,
    pub hint_budget_tokens: usize,
    pub min_result_chars: usize,
    pub truncate_head_chars: usize,
    /// `None` is every kind.
    pub anchor_kinds: Option<Vec<Kind>>,
    pub max_state_bytes: usize,
    pub max_request_bytes: usize,
    pub batch_candidates: usize,
    pub batch_window_turns: u32,
    pub retries: u8,
    pub calibration: super::calibration::Calibration,
}

impl Options {
    pub fn of(file: &File) -> Self {
        let protects_anchors = file.jev_anchor_protection_enabled.unwrap_or(true);
        Self {
            default_budget: file.max_tokens.unwrap_or(8192),
            retain_ratio: file.retain_ratio.unwrap_or(0.16),
            rollup_fan_in: file.lcm_rollup_fan_in.unwrap_or(4),
            hint_budget_tokens: file.hint_budget_tokens.unwrap_or(4000),
            min_result_chars: file.min_result_chars.unwrap_or(8000),
            truncate_head_chars: file.truncate_head_chars.unwrap_or(300),
            anchor_kinds: if protects_anchors {
                file.jev_anchor_patterns.clone()
            } else {
                Some(Vec::new())
            },
            max_state_bytes: file.max_state_tokens.unwrap_or(25_000),
            max_request_bytes: file.max_request_tokens.unwrap_or(30_000),
            batch_candidates: file.jev_max_candidates_per_batch.unwrap_or(300),
            batch_window_turns: file.jev_batch_window_turns.unwrap_or(3),
            retries: file.jev_fallback_max_retries.unwrap_or(1),
            calibration: super::calibration::Calibration {
                is_enabled: file.jev_calibration_enabled.unwrap_or(true),
                is_conservative: file.conservative.unwrap_or(false),
                window: file.jev_calibration_window.unwrap_or(500),
                min_samples: file.jev_calibration_min_samples.unwrap_or(50),
                threshold: file.keep_threshold.unwrap_or(0.15),
                max_threshold: file.keep_threshold_max.unwrap_or(0.4),
                min_keep_rate: file.min_keep_rate.unwrap_or(0.1),
            },
        }
    }
}
