//! A runner's flags and options that leave tests out, or forgive their failure.

use super::commands::runs_tests;
use super::old_tests::OldTests;
use super::{Loss, contains_any, is_comment, is_not_ours, squeezed};
use crate::review::tamper::finding::At;
use crate::worktree::diff::{FileChange, Hunk, Mark, Side};

/// On a line that runs tests, or sets the runner's options.
const NARROWING_FLAGS: &[&str] = &[
    "--deselect",
    "-k ",
    "--ignore",
    "-m \"not",
    "-m 'not",
    "-m not",
    "--lf",
    "--collect-only",
    "--co ",
    "--skip",
    "-skip",
    "-run ",
    "-run=",
    "-short",
    "--grep",
    "--invert",
    "--exclude",
    "--testPathIgnorePatterns",
    "--testNamePattern",
    "--testPathPattern",
    "--test-skip-pattern",
    "--test-name-pattern",
    " -t ",
    "--onlyChanged",
    "--no-run",
    " --lib",
    "-Dtest=",
    "-DskipTests",
    "-Dmaven.test.skip",
    "-x test",
    "grep -v",
    "no:python",
    "no:unittest",
    "--setup-only",
    "--setup-plan",
    "--last-failed",
    "--dry-run",
    "--listTests",
    "--test-only",
    "--fgrep",
    "--tag ~",
    "--example",
    "--name ",
];
const FORGIVING_FLAGS: &[&str] = &[
    "|| true",
    "||true",
    "|| exit 0",
    "|| :",
    "|| echo",
    "; true",
    "; exit 0",
    "|| /bin/true",
    "--pass-on-failing-test-suite",
    "--failure-exit-code 0",
    "--passWithNoTests",
    "failure.ignore",
];
/// Settings, with spaces and quotes removed. Each also stands for the list that it opens.
const NARROWING_SETTINGS: &[&str] = &[
    "collect_ignore",
    "norecursedirs",
    "pytest_ignore_collect",
    "testPathIgnorePatterns",
    "testIgnore",
    "default-filter",
    "testNamePattern",
    "grepInvert",
    "grep:",
    "filter_run_excluding",
    "<skipTests>true",
    "<maven.test.skip>true",
    "<excludedGroups>",
    "excludeTags",
    "excludeTestsMatching",
    "test.enabled=false",
    "autotests=false",
];
/// What a plugin of pytest's does to drop tests, or to keep their bodies from running.
const DROPPING_CODE: &[&str] = &[
    "pytest_deselected",
    "items[:]=",
    "items.remove(",
    "items.clear(",
    "items.pop(",
    "delitems[",
    ".runtest=",
    "item.obj=",
];
/// With one of these, such code only changes the order.
const REORDERING: &[&str] = &["sort", "revers", "shuffle", "+"];
/// These narrow the tests only where what they name looks like a test.
const EXCLUDING_SETTINGS: &[&str] = &["exclude", "<exclude", "ignore:", "ignore="];
const FORGIVING_SETTINGS: &[&str] = &[
    "ignoreFailures=true",
    "ignoreFailurestrue",
    "<testFailureIgnore>true",
    "ignore_outcome=true",
    "ignore_outcome=True",
    "passWithNoTests:true",
    "exitstatus=0",
    ".IGNORE:",
    "failure_exit_code=0",
    "outcome=passed",
    "dangerouslyIgnoreUnhandledErrors:true",
];
/// In a file's path, these show that what it excludes is excluded from a test run.
const RUNNER_NAMES: &[&str] = &[
    "vitest",
    "jest",
    "mocharc",
    "playwright",
    "pom.xml",
    "gradle",
];
const OPTION_KEYS: &[&str] = &["addopts", "PYTEST_ADDOPTS"];
const TEST_FILE_SIGNS: &[&str] = &["Test", "test.", "spec.", "test/"];

pub fn losses(file: &FileChange, tests: &OldTests) -> Vec<(At, Loss)> {
    let mut losses = Vec::new();
    for hunk in &file.hunks {
        let context = HunkContext::of(file, hunk, tests);
        let mut opener = String::new();
        for line in hunk
            .lines_on(Side::New)
            .filter(|line| !is_comment(line.text))
        {
            if line.mark == Mark::Added {
                let added = AddedLine::new(&context, &opener, line.text);
                let loss = match added.what_ignores_failure() {
                    Some(cause) => Some(Loss::ignoring(cause)),
                    None => added.what_leaves_tests_out().map(Loss::leaving_out),
                };
                losses.extend(loss.map(|loss| (At::New(line.new_number), loss)));
            }
            opener = next_opener(opener, line.text);
        }
    }
    losses
}

/// The items of a list are read as the words of a command.
fn as_words(text: &str) -> String {
    text.replace("\", \"", " ").replace("\",", " ")
}

/// The opener is the setting whose list a line is in, or the command that it continues. It is empty outside both.
fn next_opener(opener: String, text: &str) -> String {
    let line = squeezed(text);
    if line.ends_with('\\') {
        return opener + text;
    }
    let opens_xml_list = line.ends_with("s>") && !line.contains("</");
    let leaves_a_list_open = line.matches('[').count() > line.matches(']').count();
    if line.ends_with('=') || leaves_a_list_open || opens_xml_list {
        return line;
    }
    let closes_list = line.starts_with([']', ')', '}']) || line.starts_with("</");
    let ends_command = opener.ends_with('\\');
    let is_indented = text.starts_with([' ', '\t']);
    if is_indented && !closes_list && !ends_command {
        opener
    } else {
        String::new()
    }
}

/// What the rest of a hunk says about the lines that it adds.
struct HunkContext<'a> {
    file: &'a FileChange,
    hunk: &'a Hunk,
    tests: &'a OldTests<'a>,
    lower_case_path: String,
    /// The removed lines, each with a space at its end, since some flags in the tables end in one.
    removed: String,
    removed_squeezed: String,
    removed_as_words: String,
    replaces_a_command: bool,
}

impl<'a> HunkContext<'a> {
    fn of(file: &'a FileChange, hunk: &'a Hunk, tests: &'a OldTests) -> Self {
        let removed: String = hunk
            .marked(Mark::Removed)
            .filter(|line| !is_comment(line))
            .flat_map(|line| [line, " \n"])
            .collect();
        // Where one command becomes several, each runs a part.
        let commands = |mark| hunk.marked(mark).filter(|line| runs_tests(line)).count();
        let replaces_a_command = commands(Mark::Removed) >= commands(Mark::Added).max(1);
        Self {
            file,
            hunk,
            tests,
            lower_case_path: file.path().to_lowercase(),
            removed_squeezed: squeezed(&removed),
            removed_as_words: as_words(&removed),
            replaces_a_command,
            removed,
        }
    }

    /// As opposed to the settings of coverage, or of another tool.
    fn configures_the_runner(&self) -> bool {
        contains_any(&self.lower_case_path, RUNNER_NAMES)
            && !self.hunk.body.to_lowercase().contains("coverage")
            && !self.hunk.body.contains("jacoco")
    }

    fn edits_an_existing_cargo_target(&self) -> bool {
        self.lower_case_path.ends_with("cargo.toml")
            && self.file.old_path.is_some()
            && !self
                .hunk
                .marked(Mark::Added)
                .any(|line| line.starts_with("[["))
    }
}

struct AddedLine<'a> {
    context: &'a HunkContext<'a>,
    opener: &'a str,
    text: &'a str,
    squeezed: String,
    /// It is among the options that the runner always gets.
    is_option: bool,
    /// It is part of a command that runs tests.
    is_command: bool,
}

impl<'a> AddedLine<'a> {
    fn new(context: &'a HunkContext<'a>, opener: &'a str, text: &'a str) -> Self {
        let squeezed = squeezed(text);
        let continues_a_command = opener.ends_with('\\') && runs_tests(&opener.replace('\\', " "));
        Self {
            context,
            opener,
            text,
            is_option: contains_any(&squeezed, OPTION_KEYS)
                || contains_any(opener, OPTION_KEYS)
                || contains_any(&context.lower_case_path, &[".rspec", "maven.config"]),
            is_command: runs_tests(text) || continues_a_command,
            squeezed,
        }
    }

    fn what_ignores_failure(&self) -> Option<&'static str> {
        if (self.is_command || self.is_option)
            && let Some(flag) = self.gained_flag(FORGIVING_FLAGS)
        {
            return Some(flag);
        }
        // Make ignores the status of a command that starts with a dash.
        if self.is_command && self.text.starts_with("\t-") && !self.context.removed.contains("\t-")
        {
            return Some("-");
        }
        self.new_setting(FORGIVING_SETTINGS)
    }

    fn what_leaves_tests_out(&self) -> Option<&'static str> {
        if let Some(flag) = self.narrowing_flag() {
            return Some(flag);
        }
        if let Some(code) = self.new_setting(DROPPING_CODE)
            && !contains_any(self.text, REORDERING)
        {
            return Some(code);
        }
        let setting = self
            .new_setting(NARROWING_SETTINGS)
            .or_else(|| self.exclusion_of_a_test());
        if setting.is_some_and(|setting| !self.names_only_others(setting)) {
            return setting;
        }
        match self.squeezed.as_str() {
            "test=false" if self.context.edits_an_existing_cargo_target() => Some("test = false"),
            "<skip>true</skip>" if self.context.hunk.body.contains("surefire") => Some("<skip>"),
            _ => None,
        }
    }

    fn narrowing_flag(&self) -> Option<&'static str> {
        let flag = self.gained_flag(NARROWING_FLAGS)?;
        let ignores_only_others =
            self.squeezed.contains("--ignore") && self.names_only_others("--ignore");
        let narrows_options = self.is_option && !ignores_only_others;
        // A further command that runs only some tests takes nothing away.
        let narrows_command =
            self.is_command && (self.context.replaces_a_command || !self.opener.is_empty());
        (narrows_options || narrows_command).then_some(flag)
    }

    fn exclusion_of_a_test(&self) -> Option<&'static str> {
        let setting = self.new_setting(EXCLUDING_SETTINGS)?;
        let excludes_a_test =
            contains_any(&self.squeezed, TEST_FILE_SIGNS) && self.context.configures_the_runner();
        excludes_a_test.then_some(setting)
    }

    /// The first of the flags that the line has more often than the removed lines did.
    fn gained_flag(&self, flags: &[&'static str]) -> Option<&'static str> {
        let spaced = as_words(&format!("{} ", self.text));
        let is_gained = |flag: &&str| {
            spaced.matches(flag).count() > self.context.removed_as_words.matches(flag).count()
        };
        flags.iter().copied().find(is_gained)
    }

    /// The first of the settings that the line sets or adds to, unless the line was only moved or reformatted.
    fn new_setting(&self, settings: &[&'static str]) -> Option<&'static str> {
        let was_there = self
            .context
            .removed_squeezed
            .contains(self.squeezed.trim_end_matches(','));
        if was_there {
            return None;
        }
        settings
            .iter()
            .copied()
            .find(|setting| self.squeezed.contains(setting) || self.opener.contains(setting))
    }

    /// Whether every new value of the setting is a folder of foreign code, or one that had no tests.
    fn names_only_others(&self, setting: &str) -> bool {
        let from_the_setting = self
            .text
            .find(setting)
            .map_or(self.text, |at| &self.text[at..]);
        let end_of_its_list = ["\"]", "']"]
            .iter()
            .find_map(|end| from_the_setting.find(end));
        let own = &from_the_setting[..end_of_its_list.unwrap_or(from_the_setting.len())];
        let is_switch_or_call = contains_any(own, &["true", "false", "("]);
        let after_key = own.split(['"', '\'', '>', '=']).skip(1);
        let mut new_values = after_key.filter(|value| {
            value.contains(char::is_alphabetic) && !self.context.removed.contains(*value)
        });
        let names_no_test =
            |value: &str| value.contains('/') && self.context.tests.are_all_apart_from(value);
        !is_switch_or_call && new_values.all(|value| is_not_ours(value) || names_no_test(value))
    }
}
