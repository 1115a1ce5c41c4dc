//! The one schema of the user's and the project's `config.json`, and its loader.

use super::providers::{ChainName, HostedProvider, Selection, Trigger, VariableNames};
use crate::policy::{Mode, Thresholds};
use crate::text::input::{self, MB};
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};
use std::{collections::BTreeMap, path::Path, path::PathBuf};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    schema_version: Option<u32>,
    pub mode: Option<Mode>,
    #[serde(skip)]
    pub project_mode: Option<Mode>,
    pub idle_launches: Option<u32>,
    pub thresholds: Thresholds,
    pub timeout_ms: Option<u32>,
    pub notify: Option<String>,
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

pub(super) type Fields = Map<String, Value>;

/// The user's config, and the same with the project's laid over it.
pub(super) fn load(
    user: Option<&Path>,
    project: Option<&Path>,
    problems: &mut Vec<anyhow::Error>,
) -> (File, File) {
    let mut read_or_salvage = |path: &Path, is_project| {
        let mut fields = Fields::new();
        if let Err(error) = read(path, is_project, &mut fields) {
            problems.push(error.context(format!("broken config {}", path.display())));
            // A typo elsewhere in the file must not switch the gate off.
            fields.retain(|key, value| key == "mode" && Mode::deserialize(&*value).is_ok());
        }
        fields
    };
    let typed = |fields: &Fields| File::deserialize(fields).unwrap_or_default();
    let mut fields = user
        .filter(|path| path.exists())
        .map(|path| read_or_salvage(path, false))
        .unwrap_or_default();
    let user = typed(&fields);
    let Some(project) = project else {
        return (user.clone(), user);
    };
    let project = read_or_salvage(project, true);
    let project_mode = typed(&project).mode;
    if project.contains_key("jev_provider") {
        fields.remove("provider");
    }
    fields.extend(project);
    (
        user,
        File {
            project_mode,
            ..typed(&fields)
        },
    )
}

fn read(path: &Path, is_project: bool, fields: &mut Fields) -> Result<()> {
    let text = input::read(path, MB)?;
    if text.trim().is_empty() {
        return Ok(());
    }
    *fields = serde_json::from_str(&text).context("it is not a JSON object")?;
    let file: File = serde_json::from_str(&text)?;
    file.validate()?;
    if is_project {
        super::project::restrict(fields, &file)
    } else {
        Ok(())
    }
}

impl File {
    fn validate(&self) -> Result<()> {
        ensure!(
            self.schema_version.is_none_or(|version| version == 1),
            "schema_version must be 1"
        );
        ensure!(self.timeout_ms != Some(0), "timeout_ms must be at least 1");
        let shares = [
            ("thresholds.min_confidence", self.thresholds.min_confidence),
            (
                "thresholds.min_probability",
                self.thresholds.min_probability,
            ),
            ("thresholds.min_margin", self.thresholds.min_margin),
            ("retainRatio", self.retain_ratio.unwrap_or(0.0)),
            ("keep_threshold", self.keep_threshold.unwrap_or(0.0)),
            ("keep_threshold_max", self.keep_threshold_max.unwrap_or(0.0)),
            ("min_keep_rate", self.min_keep_rate.unwrap_or(0.0)),
        ];
        for (name, share) in shares {
            ensure!(
                (0.0..=1.0).contains(&share),
                "{name} must be from 0 to 1, not {share}"
            );
        }
        for (name, model) in [
            ("local_model", &self.local_model),
            ("laya_model", &self.laya_model),
        ] {
            let is_safe = |c: char| !c.is_control() && !c.is_whitespace() && !"\"\\?#%".contains(c);
            ensure!(
                model
                    .as_ref()
                    .is_none_or(|model| !model.is_empty() && model.chars().all(is_safe)),
                "{name} must not be empty, or hold spaces, quotes or any of \\ ? # %"
            );
        }
        Ok(())
    }
}
