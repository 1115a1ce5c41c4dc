//! The one schema of the user's and the project's `config.json`. Each field has a row in `keys.rs`.

use super::providers::{ChainName, HostedProvider, Selection, Trigger, VariableNames};
use crate::policy::{Mode, Thresholds};
use crate::text::input::MB;
use anyhow::{Result, anyhow, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{collections::BTreeMap, path::PathBuf};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    schema_version: Option<u32>,
    pub mode: Option<Mode>,
    #[serde(skip)]
    pub project_mode: Option<Mode>,
    /// Why no model may be asked: the file, or a key that decides where data goes, could not be read.
    #[serde(skip)]
    pub routing_doubt: Option<String>,
    pub idle_launches: Option<u32>,
    pub thresholds: Thresholds,
    pub timeout_ms: Option<u32>,
    pub notify: Option<String>,
    pub notify_success: bool,
    pub protect: Vec<String>,
    pub checkpoints: Checkpoints,
    pub projects: BTreeMap<PathBuf, ProjectEntry>,

    pub replay_cases: Option<PathBuf>,
    pub features: Features,
    pub allowed_providers: Vec<super::providers::Provider>,
    pub provider: Option<Selection>,
    pub providers: BTreeMap<super::providers::Provider, VariableNames>,
    pub jev_provider: Option<ChainName>,
    #[serde(deserialize_with = "super::providers::pin")]
    pub api_provider: Option<HostedProvider>,
    pub jev_fallback_enabled: Option<bool>,
    #[serde(deserialize_with = "super::providers::list")]
    pub jev_fallback_order: Option<Vec<HostedProvider>>,
    #[serde(deserialize_with = "super::providers::list")]
    pub jev_fallback_on: Option<Vec<Trigger>>,
    pub jev_fallback_cooldown_s: Option<u32>,
    pub jev_fallback_max_retries: Option<u8>,
    pub typesafe_base_url: Option<String>,
    pub jev_endpoint_path: Option<String>,
    pub jev_model: Option<String>,
    pub openrouter_base_url: Option<String>,
    pub openrouter_endpoint_path: Option<String>,
    pub openrouter_model: Option<String>,
    pub clef_model: Option<String>,
    pub laya_base_url: Option<String>,
    pub laya_endpoint_path: Option<String>,
    pub laya_model: Option<String>,
    pub local_model: Option<String>,

    #[serde(rename = "databasePath")]
    pub database_path: Option<PathBuf>,
    #[serde(rename = "retainRatio")]
    pub retain_ratio: Option<f64>,
    #[serde(rename = "maxTokens")]
    pub max_tokens: Option<usize>,
    pub keep_threshold: Option<f64>,
    pub keep_threshold_max: Option<f64>,
    pub min_keep_rate: Option<f64>,
    pub conservative: Option<bool>,
    pub jev_calibration_enabled: Option<bool>,
    pub jev_calibration_window: Option<usize>,
    pub jev_calibration_min_samples: Option<usize>,
    pub jev_anchor_protection_enabled: Option<bool>,
    pub jev_anchor_patterns: Option<Vec<crate::text::anchors::Kind>>,
    pub jev_batch_window_turns: Option<u32>,
    pub jev_max_candidates_per_batch: Option<usize>,
    pub max_state_tokens: Option<usize>,
    pub max_request_tokens: Option<usize>,
    pub truncate_head_chars: Option<usize>,
    pub min_result_chars: Option<usize>,
    pub hint_budget_tokens: Option<usize>,
    pub lcm_rollup_fan_in: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Checkpoints {
    max_mb: Option<u32>,
}

impl Checkpoints {
    const DEFAULT_MAX_BYTES: u64 = 2048 * MB;

    /// 0 allows none but a review's baseline.
    pub fn max_bytes(&self) -> u64 {
        self.max_mb
            .map_or(Self::DEFAULT_MAX_BYTES, |mb| u64::from(mb) * MB)
    }

    /// A review needs its baseline, so a low cap does not apply to it.
    pub fn max_bytes_for_a_baseline(&self) -> u64 {
        self.max_bytes().max(Self::DEFAULT_MAX_BYTES)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectEntry {
    pub verify: Option<String>,
    pub verify_timeout_s: Option<u32>,
    pub mode: Option<Mode>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Features {
    pub browser_fast_path: Option<bool>,
    pub supervision: Option<bool>,
    pub context_filter: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FilterMode {
    Shadow,
    Conservative,
}

impl FilterMode {
    /// `None` is off.
    pub fn of(value: &Value) -> Result<Option<Self>> {
        Ok(
            match &*value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_ascii_lowercase)
            {
                "shadow" | "true" | "1" => Some(Self::Shadow),
                "conservative" => Some(Self::Conservative),
                "off" | "false" | "0" | "null" => None,
                other => bail!("unknown context filter {other:?}; use shadow, conservative or off"),
            },
        )
    }
}

/// One that is wrong would match nothing, in silence.
pub fn check_glob(glob: &str) -> Result<()> {
    ensure!(!glob.trim().is_empty(), "a glob must not be empty");
    ensure!(
        !glob.contains('{') && !glob.starts_with('!'),
        "{glob:?} has braces or starts with `!`, which globs here do not take; give one for each path"
    );
    glob::Pattern::new(glob).map_err(|error| anyhow!("{glob:?} is no glob: {}", error.msg))?;
    Ok(())
}

impl File {
    /// The limits that the types do not express. Keys are checked one at a time, so the caller names the key.
    pub(super) fn validate(&self) -> Result<()> {
        ensure!(
            self.schema_version.is_none_or(|version| version == 1),
            "must be 1"
        );
        ensure!(self.timeout_ms != Some(0), "must be at least 1");
        for project in self.projects.values() {
            ensure!(project.verify_timeout_s != Some(0), "must be at least 1");
        }
        for glob in &self.protect {
            check_glob(glob)?;
        }
        let shares = [
            Some(self.thresholds.min_confidence),
            Some(self.thresholds.min_probability),
            Some(self.thresholds.min_margin),
            self.retain_ratio,
            self.keep_threshold,
            self.keep_threshold_max,
            self.min_keep_rate,
        ];
        for share in shares.into_iter().flatten() {
            ensure!(
                (0.0..=1.0).contains(&share),
                "must be from 0 to 1, not {share}"
            );
        }
        for model in [&self.local_model, &self.laya_model].into_iter().flatten() {
            let is_safe = |c: char| !c.is_control() && !c.is_whitespace() && !"\"\\?#%".contains(c);
            ensure!(
                !model.is_empty() && model.chars().all(is_safe),
                "must not be empty, or hold spaces, quotes or any of \\ ? # %"
            );
        }
        if let Some(filter) = &self.features.context_filter {
            FilterMode::of(filter)?;
        }
        Ok(())
    }
}
