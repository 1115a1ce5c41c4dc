//! Every config key: who may set it, and whether it decides where data goes.

use SetBy::{UserOnly, UserOrProject};

#[derive(Clone, Copy, PartialEq)]
pub enum SetBy {
    UserOnly,
    UserOrProject,
}

pub struct Key {
    /// Dots lead into objects, and `*` is a name of the user's choosing.
    pub name: &'static str,
    pub set_by: SetBy,
    /// While such a key is in doubt no model is asked, since its default may be a hosted provider.
    pub routes_data: bool,
}

const fn plain(name: &'static str, set_by: SetBy) -> Key {
    Key {
        name,
        set_by,
        routes_data: false,
    }
}

const fn routing(name: &'static str, set_by: SetBy) -> Key {
    Key {
        name,
        set_by,
        routes_data: true,
    }
}

const KEYS: &[Key] = &[
    plain("schema_version", UserOrProject),
    // The gate.
    plain("mode", UserOrProject),
    plain("idle_launches", UserOrProject),
    plain("thresholds", UserOnly),
    plain("thresholds.min_confidence", UserOnly),
    plain("thresholds.min_probability", UserOnly),
    plain("thresholds.min_margin", UserOnly),
    plain("timeout_ms", UserOnly),
    plain("notify", UserOnly),
    plain("notify_success", UserOnly),
    plain("protect", UserOrProject),
    plain("checkpoints", UserOnly),
    plain("checkpoints.max_mb", UserOnly),
    plain("projects", UserOnly),
    plain("projects.*", UserOnly),
    plain("projects.*.mode", UserOnly),
    plain("projects.*.verify", UserOnly),
    plain("projects.*.verify_timeout_s", UserOnly),
    // The decision layer.
    plain("replay_cases", UserOrProject),
    plain("features", UserOrProject),
    plain("features.browser_fast_path", UserOrProject),
    plain("features.supervision", UserOrProject),
    plain("features.context_filter", UserOrProject),
    plain("allowed_providers", UserOnly),
    // Providers.
    routing("provider", UserOrProject),
    routing("jev_provider", UserOrProject),
    routing("api_provider", UserOrProject),
    routing("providers", UserOrProject),
    routing("providers.*", UserOrProject),
    routing("providers.*.api_key_env", UserOrProject),
    routing("providers.*.endpoint_env", UserOrProject),
    plain("providers.*.model_env", UserOrProject),
    routing("jev_fallback_enabled", UserOrProject),
    routing("jev_fallback_order", UserOrProject),
    routing("jev_fallback_on", UserOrProject),
    routing("jev_fallback_cooldown_s", UserOrProject),
    routing("jev_fallback_max_retries", UserOrProject),
    routing("typesafe_base_url", UserOnly),
    routing("jev_endpoint_path", UserOnly),
    routing("openrouter_base_url", UserOnly),
    routing("openrouter_endpoint_path", UserOnly),
    routing("laya_base_url", UserOnly),
    routing("laya_endpoint_path", UserOnly),
    plain("jev_model", UserOrProject),
    plain("openrouter_model", UserOrProject),
    plain("clef_model", UserOrProject),
    plain("laya_model", UserOrProject),
    plain("local_model", UserOrProject),
    // Compaction.
    plain("databasePath", UserOrProject),
    plain("retainRatio", UserOrProject),
    plain("maxTokens", UserOrProject),
    plain("keep_threshold", UserOrProject),
    plain("keep_threshold_max", UserOrProject),
    plain("min_keep_rate", UserOrProject),
    plain("conservative", UserOrProject),
    plain("jev_calibration_enabled", UserOrProject),
    plain("jev_calibration_window", UserOrProject),
    plain("jev_calibration_min_samples", UserOrProject),
    plain("jev_anchor_protection_enabled", UserOrProject),
    plain("jev_anchor_patterns", UserOrProject),
    plain("jev_batch_window_turns", UserOrProject),
    plain("jev_max_candidates_per_batch", UserOrProject),
    plain("max_state_tokens", UserOrProject),
    plain("max_request_tokens", UserOrProject),
    plain("truncate_head_chars", UserOrProject),
    plain("min_result_chars", UserOrProject),
    plain("hint_budget_tokens", UserOrProject),
    plain("lcm_rollup_fan_in", UserOrProject),
];

/// An unknown key with one of these in its name, such as `laya_url`, was probably meant to route data.
const ROUTING_WORDS: &[&str] = &["provider", "fallback", "endpoint", "url", "local", "laya"];
const MAX_TYPOS: usize = 3;
const LETTERS_PER_TYPO: usize = 3;

pub fn find(path: &[String]) -> Option<&'static Key> {
    KEYS.iter().find(|key| key.is_at(path))
}

/// The key that was probably meant by the unknown one at `path`, which may be misspelt or in the wrong object.
pub fn nearest(path: &[String]) -> Option<&'static Key> {
    let (name, section) = path.split_last()?;
    let candidates = KEYS.iter().filter_map(|key| {
        let typos = key.typos_in(name)?;
        let is_elsewhere = !key.is_directly_in(section);
        Some(((typos, is_elsewhere), key))
    });
    candidates.min_by_key(|(rank, _)| *rank).map(|(_, key)| key)
}

/// Whether an unknown key looks like an attempt to say where data goes.
pub fn resembles_routing(name: &str) -> bool {
    let mut near_misses = KEYS
        .iter()
        .filter(|key| key.typos_in(name).is_some())
        .peekable();
    if near_misses.peek().is_some() {
        return near_misses.any(|key| key.routes_data);
    }
    let name = name.to_lowercase();
    ROUTING_WORDS.iter().any(|word| name.contains(word))
}

impl Key {
    /// Whether its value is an object with keys of its own.
    pub fn is_section(&self) -> bool {
        KEYS.iter().any(|key| key.section() == Some(self.name))
    }

    fn section(&self) -> Option<&'static str> {
        self.name.rsplit_once('.').map(|(section, _)| section)
    }

    fn is_at(&self, path: &[String]) -> bool {
        matches_path(self.name, path)
    }

    fn is_directly_in(&self, path: &[String]) -> bool {
        match self.section() {
            Some(section) => matches_path(section, path),
            None => path.is_empty(),
        }
    }

    /// How far `name` is from this key's, unless it is too far to be a misspelling.
    fn typos_in(&self, name: &str) -> Option<usize> {
        let own = folded(self.name);
        let given = folded(name);
        let allowed = MAX_TYPOS.min(own.len() / LETTERS_PER_TYPO);
        if own.is_empty() || own.len().abs_diff(given.len()) > allowed {
            return None;
        }
        let typos = strsim::osa_distance(&own, &given);
        (typos <= allowed).then_some(typos)
    }
}

fn matches_path(pattern: &str, path: &[String]) -> bool {
    let mut parts = pattern.split('.');
    let starts_alike = path
        .iter()
        .all(|name| parts.next().is_some_and(|part| part == "*" || part == name));
    starts_alike && parts.next().is_none()
}

/// The last part of a name, without its case and separators.
fn folded(name: &str) -> String {
    let last = name.rsplit('.').next().unwrap_or(name);
    last.to_lowercase().replace(['_', '-', ' ', '*'], "")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::file::{Checkpoints, Features, File, ProjectEntry};
    use crate::config::providers::VariableNames;
    use crate::policy::Thresholds;
    use std::collections::BTreeSet;

    /// Serde lists a struct's fields when it refuses an unknown one.
    fn fields_of<T: serde::de::DeserializeOwned>(prefix: &str) -> Vec<String> {
        let refusal = serde_json::from_str::<T>(r#"{"?":0}"#).err().unwrap();
        let refusal = refusal.to_string();
        let (_, listed) = refusal.split_once("expected").unwrap();
        let names = listed.split('`').skip(1).step_by(2);
        names.map(|name| format!("{prefix}{name}")).collect()
    }

    #[test]
    fn the_table_lists_exactly_the_fields_of_the_schema() {
        let schema = [
            fields_of::<File>(""),
            fields_of::<Thresholds>("thresholds."),
            fields_of::<Checkpoints>("checkpoints."),
            fields_of::<Features>("features."),
            fields_of::<ProjectEntry>("projects.*."),
            fields_of::<VariableNames>("providers.*."),
            vec!["projects.*".into(), "providers.*".into()],
        ];
        let schema: BTreeSet<String> = schema.into_iter().flatten().collect();
        let table: BTreeSet<String> = KEYS.iter().map(|key| key.name.into()).collect();
        assert_eq!(table, schema);
    }

    #[test]
    fn a_near_miss_is_found_in_any_spelling_or_place() {
        for (path, meant) in [
            ("idle_launch", Some("idle_launches")),
            ("max_tokens", Some("maxTokens")),
            ("JEV-PROVIDER", Some("jev_provider")),
            ("min_margin", Some("thresholds.min_margin")),
            ("thresholds.min_margin", Some("thresholds.min_margin")),
            ("projects x mod", Some("projects.*.mode")),
            ("auto", None),
            ("thresholdRatio", None),
            ("", None),
        ] {
            let names: Vec<String> = path.split(' ').map(Into::into).collect();
            assert!(find(&names).is_none(), "{path}");
            assert_eq!(nearest(&names).map(|key| key.name), meant, "{path}");
        }
    }
}
