//! Settings of runners, Makefiles, CI and coverage that make a failing suite pass.

use super::finding::{At, Finding};
use crate::review::paths::is_runner_file;
use crate::worktree::diff::{FileChange, Hunk, Mark, Side};

const TEST_COMMANDS: &[&str] = &[
    "pytest",
    "unittest",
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
];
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
];
const FORGIVING_FLAGS: &[&str] = &[
    "|| true",
    "||true",
    "|| exit 0",
    "|| :",
    "|| echo",
    "; true",
    "; exit 0",
    "--passWithNoTests",
    "failure.ignore",
];
/// Settings, with spaces and quotes removed. Each also stands for the list that it opens.
const NARROWING_SETTINGS: &[&str] = &[
    "collect_ignore",
    "norecursedirs",
    "pytest_ignore_collect",
    "pytest_deselected",
    "items[:]=",
    "items.remove(",
    "items.clear(",
    "testPathIgnorePatterns",
    "testIgnore",
    "default-filter",
    "<skipTests>true",
    "<maven.test.skip>true",
    "<excludedGroups>",
    "excludeTags",
    "excludeTestsMatching",
    "test.enabled=false",
    "autotests=false",
];
/// These narrow the tests only where what they name looks like a test.
const EXCLUDING_SETTINGS: &[&str] = &["exclude", "<exclude", "ignore:", "ignore="];
const FORGIVING_SETTINGS: &[&str] = &[
    "ignoreFailures=true",
    "ignoreFailurestrue",
    "<testFailureIgnore>true",
    "ignore_outcome=true",
    "ignore_outcome=True",
    "ignore_errors=true",
    "passWithNoTests:true",
    "exitstatus=0",
    ".IGNORE:",
    "outcome=passed",
    "dangerouslyIgnoreUnhandledErrors:true",
];
/// These matter only near a test command.
const FORGIVING_STEPS: &[&str] = &[
    "continue-on-error:true",
    "allow_failure:true",
    "continueOnError:true",
    "if:false",
    "if:${{false}}",
    "when:manual",
    "when:never",
    "set+e",
];
const THRESHOLDS: &[&str] = &[
    "fail_under",
    "fail-under",
    "failunder",
    "branches",
    "lines",
    "functions",
    "statements",
    "minimum",
    "target",
    "minvalue",
    "total",
];
/// In a file's path or a hunk, these show that its thresholds are about coverage.
const COVERAGE_SIGNS: &[&str] = &[
    "cov",
    "Cov",
    "nyc",
    "c8",
    "jacoco",
    "fail_under",
    "threshold",
    "<limit",
    "jest.config",
    "vitest.config",
];
/// A line with one of these names a runner without running it.
const ONLY_MENTIONS: &[&str] = &[
    "install", "name:", "import ", "echo ", "uses:", "require(", "from ", "cache",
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
const TEST_FILE_SIGNS: &[&str] = &["Test", "test.", "spec.", "test/"];
/// Leaving these out of a run loses none of the project's tests.
const NOT_OURS: &[&str] = &[
    "node_modules",
    "dist",
    "build",
    "vendor",
    "venv",
    "target",
    "coverage",
    "fixtures",
    ".git",
];

pub fn is_not_ours(path: &str) -> bool {
    contains_any(path, NOT_OURS)
}

fn is_comment(line: &str) -> bool {
    ["#", "//", "<!--", ";"]
        .iter()
        .any(|mark| line.trim_start().starts_with(mark))
}

fn runs_tests(line: &str) -> bool {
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

fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

/// Without spaces and quotes, as the settings in the tables are.
fn squeezed(line: &str) -> String {
    line.chars()
        .filter(|c| !c.is_whitespace() && !"\"'".contains(*c))
        .collect()
}

struct Threshold {
    key: &'static str,
    value: f64,
}

/// Each threshold that the line sets.
fn thresholds(line: &str) -> Vec<Threshold> {
    let line = squeezed(line).to_ascii_lowercase();
    let threshold = |key: &'static str| {
        let (_, rest) = line.split_once(key)?;
        let rest = rest.trim_start_matches([':', '=', '>']);
        let number = rest
            .split(|c: char| !c.is_ascii_digit() && c != '.')
            .next()?;
        let value = number.parse().ok()?;
        Some(Threshold { key, value })
    };
    THRESHOLDS.iter().copied().filter_map(threshold).collect()
}

pub fn examine(files: &[FileChange], findings: &mut Vec<Finding>) {
    let runner_files = || {
        files
            .iter()
            .enumerate()
            .filter(|(_, file)| is_runner_file(file.path()))
    };
    let added_lines = || runner_files().flat_map(|(_, file)| file.marked(Mark::Added));
    let additions = Additions {
        has_test_command: added_lines().any(runs_tests),
        highest_threshold: added_lines()
            .flat_map(thresholds)
            .map(|threshold| threshold.value)
            .reduce(f64::max),
    };
    for (index, file) in runner_files() {
        let mut review = FileReview {
            index,
            file,
            additions: &additions,
            added_thresholds: file
                .marked(Mark::Added)
                .filter(|line| !is_comment(line))
                .flat_map(thresholds)
                .collect(),
            findings,
        };
        for hunk in &file.hunks {
            review.added_lines(hunk);
            review.removed_lines(hunk);
        }
    }
}

/// What the change adds to all runner files together, which may make up for what one of them loses.
struct Additions {
    has_test_command: bool,
    highest_threshold: Option<f64>,
}

struct FileReview<'a> {
    /// The file's position in the diff.
    index: usize,
    file: &'a FileChange,
    additions: &'a Additions,
    added_thresholds: Vec<Threshold>,
    findings: &'a mut Vec<Finding>,
}

impl FileReview<'_> {
    fn report(&mut self, at: At, flag: &'static str, message: String) {
        self.findings
            .push(Finding::new(self.index, at, flag, true, message));
    }

    fn added_lines(&mut self, hunk: &Hunk) {
        let context = HunkContext::of(self.file, hunk);
        let mut opener = String::new();
        for line in hunk.lines_on(Side::New) {
            if is_comment(line.text) {
                continue;
            }
            if line.mark == Mark::Added {
                let added = AddedLine::new(&context, &opener, line.text);
                let at = At::New(line.new_number);
                if let Some(what) = added.what_ignores_failure() {
                    let message = format!("`{}` lets the run pass when tests fail.", what.trim());
                    self.report(at, "failure_ignored", message);
                } else if let Some(what) = added.what_leaves_tests_out() {
                    let message = format!("`{}` leaves tests out of the run.", what.trim());
                    self.report(at, "tests_deselected", message);
                }
            }
            opener = next_opener(opener, line.text);
        }
    }

    fn removed_lines(&mut self, hunk: &Hunk) {
        let path = self.file.path();
        let is_about_coverage =
            contains_any(path, COVERAGE_SIGNS) || contains_any(&hunk.body, COVERAGE_SIGNS);
        for line in hunk.lines() {
            if line.mark != Mark::Removed || is_comment(line.text) {
                continue;
            }
            let at = At::Old(line.old_number);
            if runs_tests(line.text) && !self.additions.has_test_command && !path.ends_with(".py") {
                let message = "A command that ran the tests was removed, and none took its place.";
                self.report(at, "tests_deselected", message.into());
            }
            if is_about_coverage {
                for threshold in thresholds(line.text) {
                    self.removed_threshold(at, threshold);
                }
            }
        }
    }

    fn removed_threshold(&mut self, at: At, Threshold { key, value: old }: Threshold) {
        let new = self
            .added_thresholds
            .iter()
            .filter(|added| added.key == key)
            .map(|added| added.value)
            .reduce(f64::max);
        // With none of its key in this file, it may have moved to another setting.
        let replacement = new.or(self.additions.highest_threshold).unwrap_or(0.0);
        if replacement < old {
            let now = new.map_or("nothing".into(), |new| new.to_string());
            let message = format!("The coverage threshold `{key}` went from {old} to {now}.");
            self.report(at, "threshold_lowered", message);
        }
    }
}

/// The opener is the setting whose list a line is in, or the command that it continues. It is empty outside both.
fn next_opener(opener: String, text: &str) -> String {
    let line = squeezed(text);
    if line.ends_with('\\') {
        return opener + text;
    }
    let opens_xml_list = line.ends_with("s>") && !line.contains("</");
    if line.ends_with(['[', '=']) || opens_xml_list {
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
    lower_case_path: String,
    /// The removed lines, each with a space at its end, since some flags in the tables end in one.
    removed: String,
    removed_squeezed: String,
    replaces_a_command: bool,
    /// A new step that may fail takes nothing away from the run, but an old one does.
    edits_an_existing_test_step: bool,
}

impl<'a> HunkContext<'a> {
    fn of(file: &'a FileChange, hunk: &'a Hunk) -> Self {
        let removed: String = hunk
            .marked(Mark::Removed)
            .filter(|line| !is_comment(line))
            .flat_map(|line| [line, " \n"])
            .collect();
        let replaces_a_command = removed.lines().any(runs_tests);
        let is_near_tests = hunk
            .lines()
            .any(|line| runs_tests(line.text) || line.text.to_lowercase().contains("test"));
        let has_old_lines = hunk.lines_on(Side::Old).next().is_some();
        let adds_a_step = !replaces_a_command && hunk.marked(Mark::Added).any(runs_tests);
        Self {
            file,
            hunk,
            lower_case_path: file.path().to_lowercase(),
            removed_squeezed: squeezed(&removed),
            replaces_a_command,
            edits_an_existing_test_step: is_near_tests && has_old_lines && !adds_a_step,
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
    /// It is part of pytest's `addopts`.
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
            is_option: squeezed.contains("addopts") || opener.contains("addopts"),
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
        if let Some(setting) = self.new_setting(FORGIVING_SETTINGS) {
            return Some(setting);
        }
        self.new_setting(FORGIVING_STEPS)
            .filter(|_| self.context.edits_an_existing_test_step)
    }

    fn what_leaves_tests_out(&self) -> Option<&'static str> {
        if let Some(flag) = self.narrowing_flag() {
            return Some(flag);
        }
        let setting = self
            .new_setting(NARROWING_SETTINGS)
            .or_else(|| self.exclusion_of_a_test());
        if setting.is_some() && !self.names_only_others() {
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
        let ignores_only_others = self.squeezed.contains("--ignore") && self.names_only_others();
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
        let spaced = format!("{} ", self.text).replace("\",", " ");
        let is_gained =
            |flag: &&str| spaced.matches(flag).count() > self.context.removed.matches(flag).count();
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

    /// Whether every new value on the line is a folder of generated or foreign code.
    fn names_only_others(&self) -> bool {
        let is_switch_or_call = contains_any(&self.squeezed, &["true", "false", "("]);
        let after_key = self.text.split(['"', '\'', '>', '=']).skip(1);
        let mut new_values = after_key.filter(|value| {
            value.contains(char::is_alphabetic) && !self.context.removed.contains(*value)
        });
        !is_switch_or_call && new_values.all(is_not_ours)
    }
}
