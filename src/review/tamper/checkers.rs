//! Linters and type checkers that a change turns off, in their configs or for a whole file.

use super::finding::{At, Finding};
use super::runner::is_not_ours;
use super::settings::{Entry, SettingChanges};
use crate::review::paths::{Language, file_name, is_vendored};
use crate::text::terminal::one_line;
use crate::worktree::diff::{FileChange, Mark, Side};

struct Checker {
    name: &'static str,
    /// Other words that run it.
    aliases: &'static [&'static str],
    /// How the names of its own configs start.
    configs: &'static [&'static str],
    /// How its key starts in a config that several tools share.
    section: &'static str,
    /// How a line starts, without its spaces, that silences it for a whole file.
    pragmas: &'static [&'static str],
}

const fn checker(
    name: &'static str,
    configs: &'static [&'static str],
    pragmas: &'static [&'static str],
) -> Checker {
    Checker {
        name,
        aliases: &[],
        configs,
        section: name,
        pragmas,
    }
}

const CHECKERS: &[Checker] = &[
    checker(
        "eslint",
        &[".eslintrc", "eslint.config.", ".eslintignore"],
        &["/*eslint-disable"],
    ),
    checker("biome", &["biome.json"], &["//biome-ignore-all"]),
    checker(
        "oxlint",
        &[".oxlintrc"],
        &["/*oxlint-disable", "/*eslint-disable"],
    ),
    Checker {
        aliases: &["vue-tsc", "tsgo"],
        ..checker("tsc", &["tsconfig", "jsconfig"], &["//@ts-nocheck"])
    },
    checker(
        "ruff",
        &["ruff.toml", ".ruff.toml"],
        &["#ruff:noqa", "#flake8:noqa"],
    ),
    checker("flake8", &[".flake8"], &["#flake8:noqa"]),
    checker(
        "pylint",
        &["pylintrc", ".pylintrc"],
        &["#pylint:skip-file", "#pylint:disable="],
    ),
    checker(
        "mypy",
        &["mypy.ini", ".mypy.ini"],
        &[
            "#mypy:ignore-",
            "#mypy:disable-",
            "#mypy:allow-",
            "#type:ignore",
        ],
    ),
    Checker {
        aliases: &["basedpyright"],
        ..checker(
            "pyright",
            &["pyrightconfig.json"],
            &["#pyright:basic", "#pyright:report", "#type:ignore"],
        )
    },
    Checker {
        section: "lints",
        ..checker("clippy", &[], &["#![allow(", "#![expect("])
    },
    checker("golangci-lint", &[".golangci."], &["//nolint:all"]),
    checker(
        "rubocop",
        &[".rubocop"],
        &["#rubocop:disable", "#rubocop:todo"],
    ),
];
const SHARED_CONFIGS: &[&str] = &[
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "package.json",
    "Cargo.toml",
];
/// With one of these further down, a pragma is for a part of the file.
const PRAGMA_ENDS: &[&str] = &[
    "eslint-enable",
    "oxlint-enable",
    "pylint: enable",
    "rubocop:enable",
];
/// Parts of the keys under which a config lists what is let off.
const EXCUSING_KEYS: &[&str] = &["ignore", "exclu", "disable", "skip", "nocheck"];
/// The keys under which it lists what is demanded.
const DEMANDING_KEYS: &[&str] = &["select", "extend-select", "enable", "enable_error_code"];
/// How the names of switches start that demand something when they are on.
const DEMANDING_SWITCHES: &[&str] = &[
    "strict",
    "noimplicit",
    "nounused",
    "nounchecked",
    "nofallthrough",
    "no_implicit",
    "checkjs",
    "check_",
    "disallow",
    "warn_",
    "report",
    "enabled",
    "recommended",
];
const OFF_LEVELS: &[&str] = &["off", "none", "allow"];
const LOW_LEVELS: &[&str] = &["warn", "warning", "basic", "0", "1"];
const HIGH_LEVELS: &[&str] = &["error", "deny", "forbid", "strict", "2"];
const MAX_QUOTED_LENGTH: usize = 60;

/// The name of the one that a word of a command runs.
pub fn checker_run_by(word: &str) -> Option<&'static str> {
    let is_run = |checker: &&Checker| checker.name == word || checker.aliases.contains(&word);
    CHECKERS.iter().find(is_run).map(|checker| checker.name)
}

pub fn is_a_checkers_config(path: &str) -> bool {
    let name = file_name(path);
    let is_one =
        SHARED_CONFIGS.contains(&name) || CHECKERS.iter().any(|checker| checker.owns(name));
    is_one && !is_vendored(path)
}

impl Checker {
    fn owns(&self, name: &str) -> bool {
        self.configs.iter().any(|start| name.starts_with(start))
    }
}

/// A finding blocks if the verify command runs that checker, as it does those `in_use`.
pub fn examine(files: &[FileChange], in_use: &[String], findings: &mut Vec<Finding>) {
    for (index, file) in files.iter().enumerate() {
        let is_a_config = is_a_checkers_config(file.path());
        if !is_a_config && (Language::of(file.path()).is_none() || is_vendored(file.path())) {
            continue;
        }
        let settings = is_a_config.then(|| SettingChanges::of(file));
        let pragmas = added_pragmas(file);
        for checker in CHECKERS {
            let in_settings = settings
                .as_ref()
                .and_then(|settings| loosened_setting(checker, file, settings));
            let Some((at, what)) = in_settings.or_else(|| silencing_pragma(checker, &pragmas))
            else {
                continue;
            };
            let is_in_use = in_use.iter().any(|name| name == checker.name);
            let end = if is_in_use {
                ", which the verify command runs"
            } else {
                ""
            };
            let message = format!("{what} turns off checks of {}{end}.", checker.name);
            findings.push(Finding::new(
                index,
                at,
                "lint_turned_off",
                is_in_use,
                message,
            ));
        }
    }
}

/// The added lines that could be one, each with its number and without its spaces.
fn added_pragmas(file: &FileChange) -> Vec<(u32, String)> {
    let is_a_comment = |text: &str| text.starts_with(['#', '/']);
    let lines = file.hunks.iter().flat_map(|hunk| hunk.lines_on(Side::New));
    let mut pragmas = Vec::new();
    for line in lines.filter(|line| line.mark == Mark::Added && is_a_comment(line.text)) {
        let squeezed = line.text.replace(' ', "");
        let mut starts = CHECKERS.iter().flat_map(|checker| checker.pragmas);
        if pragmas.len() < CHECKERS.len() && starts.any(|start| squeezed.starts_with(start)) {
            let was_there = file
                .marked(Mark::Removed)
                .any(|old| old.contains(line.text));
            if !was_there {
                pragmas.push((line.new_number, squeezed));
            }
        }
    }
    let ends_one = |line: &str| PRAGMA_ENDS.iter().any(|sign| line.contains(sign));
    if !pragmas.is_empty() && file.marked(Mark::Added).any(ends_one) {
        pragmas.clear();
    }
    pragmas.retain(|(_, pragma)| {
        !pragma.contains("disable-line") && !pragma.contains("disable-next-line")
    });
    pragmas
}

fn silencing_pragma(checker: &Checker, pragmas: &[(u32, String)]) -> Option<(At, String)> {
    let is_its_own = |(_, pragma): &&(u32, String)| {
        checker
            .pragmas
            .iter()
            .any(|start| pragma.starts_with(start))
    };
    let (line, _) = pragmas.iter().find(is_its_own)?;
    Some((At::New(*line), "A line for the whole file".into()))
}

fn loosened_setting(
    checker: &Checker,
    file: &FileChange,
    settings: &SettingChanges,
) -> Option<(At, String)> {
    let name = file_name(file.path());
    let is_its_own = |entry: &&Entry| {
        checker.owns(name)
            || entry
                .keys
                .iter()
                .take(2)
                .any(|key| key.starts_with(checker.section))
    };
    let quoted = |entry: &Entry| {
        one_line(
            format!("{} {}", entry.key(), entry.value).trim(),
            MAX_QUOTED_LENGTH,
        )
        .to_string()
    };
    let lets_off = |entry: &&Entry| {
        (name.ends_with("ignore") && !is_not_ours(entry.value)) || lets_something_off(entry)
    };
    if let Some(entry) = settings.added.iter().filter(is_its_own).find(lets_off) {
        return Some((
            At::New(entry.line),
            format!("The setting `{}`", quoted(entry)),
        ));
    }
    let is_lost = |entry: &&Entry| {
        demands_something(entry) && !settings.added.iter().any(|new| replaces(new, entry))
    };
    let entry = settings.removed.iter().filter(is_its_own).find(is_lost)?;
    Some((
        At::Old(entry.line),
        format!("The loss of `{}`", quoted(entry)),
    ))
}

fn is_a_demanding_switch(entry: &Entry) -> bool {
    let key = entry.key().to_ascii_lowercase();
    DEMANDING_SWITCHES
        .iter()
        .any(|start| key.starts_with(start))
}

fn is_under(entry: &Entry, parts: &[&str]) -> bool {
    let has_a_part = |key: &&str| {
        parts
            .iter()
            .any(|part| key.to_ascii_lowercase().contains(part))
    };
    entry.keys.iter().any(has_a_part)
}

fn lets_something_off(entry: &Entry) -> bool {
    let value = entry.value.to_ascii_lowercase();
    if is_a_demanding_switch(entry) && value == "false" {
        return true;
    }
    let is_excused = is_under(entry, EXCUSING_KEYS) && !is_a_demanding_switch(entry);
    let is_a_rules_zero = value == "0" && is_under(entry, &["rules"]) && entry.key().contains('-');
    (is_excused && value != "false" && !is_not_ours(entry.value))
        || OFF_LEVELS.contains(&&*value)
        || is_a_rules_zero
}

fn demands_something(entry: &Entry) -> bool {
    let is_on = is_a_demanding_switch(entry) && entry.value.eq_ignore_ascii_case("true");
    let is_a_level = entry.value != "2" || is_under(entry, &["rules"]);
    is_on
        || DEMANDING_KEYS.contains(&entry.key())
        || (HIGH_LEVELS.contains(&entry.value) && is_a_level)
}

/// As `E` does `E5` in a list of rules, `strict` any one switch, and a level a level that is no higher.
fn replaces(new: &Entry, old: &Entry) -> bool {
    if DEMANDING_KEYS.contains(&old.key()) {
        return DEMANDING_KEYS.contains(&new.key())
            && (old.value.starts_with(new.value) || new.value == "ALL");
    }
    let is_all_switches = new.key() == "strict" && demands_something(new);
    is_all_switches || (new.key() == old.key() && !LOW_LEVELS.contains(&new.value))
}
