//! The lines of a script or a config that run tests.

use super::{Loss, contains_any, is_comment, removed_lines};
use crate::review::tamper::finding::At;
use crate::worktree::diff::{FileChange, Mark};

const TEST_COMMANDS: &[&str] = &[
    "pytest",
    "py.test",
    "unittest",
    "manage.py test",
    "hatch test",
    "tox",
    "nox",
    "jest",
    "vitest",
    "mocha",
    "ava",
    "tape",
    "node --test",
    "npm test",
    "npm run test",
    "yarn test",
    "pnpm test",
    "bun test",
    "cargo test",
    "cargo nextest",
    "go test",
    "gotestsum",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "make test",
    "make check",
    "(MAKE) test",
    "(PYTEST)",
    "(GO) test",
    "(CARGO) test",
    "playwright test",
    "deno test",
    "pnpm run test",
    "yarn run test",
    "just test",
    "rspec",
    "rake test",
    "rake spec",
    "rails test",
];
/// A line with one of these names a runner without running it.
const ONLY_MENTIONS: &[&str] = &[
    "install", "name:", "import ", "echo ", "uses:", "require(", "from ", "cache", "npm i ",
    " add ", "id:",
];

pub fn runs_tests(line: &str) -> bool {
    if is_comment(line)
        || !TEST_COMMANDS
            .iter()
            .any(|command| has_command(line, command))
    {
        return false;
    }
    let last_command = line.split("&&").last().unwrap_or(line);
    let only_mentions_it =
        contains_any(last_command, ONLY_MENTIONS) && !last_command.contains("|| echo");
    // `mvn install` runs the tests too.
    !only_mentions_it || line.contains("mvn")
}

fn has_command(line: &str, command: &str) -> bool {
    line.match_indices(command).any(|(at, _)| {
        let before = &line[..at];
        let after = &line[at + command.len()..];
        let starts_word = !before.ends_with(|c: char| c.is_alphanumeric() || "[._".contains(c));
        let ends_word = after.is_empty() || after.starts_with([' ', '"', '\'', ';']);
        // A dependency is followed by its version, or is alone in its quotes in a list.
        let has_version = after
            .trim_start_matches(['"', ' '])
            .starts_with([':', '=', '>', '<', '~']);
        let is_dependency = has_version || before.trim() == "\"";
        starts_word && ends_word && !is_dependency
    })
}

pub fn are_added_to(file: &FileChange) -> bool {
    // In TOML a command is a list, whose first word looks like a dependency.
    let lists_commands = file
        .marked(Mark::Added)
        .any(|line| line.starts_with("commands"));
    let is_listed = |line: &str| {
        lists_commands
            && TEST_COMMANDS
                .iter()
                .any(|command| line.contains(&format!("\"{command}\"")))
    };
    file.marked(Mark::Added)
        .any(|line| runs_tests(line) || is_listed(line))
}

/// As when a Makefile's `check: lint test` becomes `check: lint`.
pub fn dropped_prerequisite(file: &FileChange) -> Option<(At, Loss)> {
    fn rule(line: &str) -> Option<(&str, &str)> {
        line.split_once(':')
            .filter(|(target, _)| !target.starts_with(['.', ' ', '\t']))
    }
    let is_made_of_rules = contains_any(&file.path().to_lowercase(), &["makefile", "justfile"]);
    let lost = removed_lines(file)
        .filter(|_| is_made_of_rules)
        .find(|line| {
            let Some((target, needs)) = rule(line.text) else {
                return false;
            };
            let now = file
                .marked(Mark::Added)
                .filter_map(rule)
                .find(|(other, _)| *other == target);
            let is_a_check = matches!(target, "check" | "ci" | "verify" | "test");
            is_a_check
                && needs.contains("test")
                && now.is_some_and(|(_, needs)| !needs.contains("test"))
        })?;
    let message = "The target no longer depends on the tests.";
    Some((At::Old(lost.old_number), Loss::TestsLeftOut(message.into())))
}
