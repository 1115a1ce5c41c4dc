//! Settings of runners, Makefiles, CI and coverage that make a failing suite pass.

use super::{At, Finding};
use crate::worktree::diff::{FileChange, Hunk};

const FILE_NAMES: &[&str] = &[
    "makefile",
    "gnumakefile",
    "justfile",
    "package.json",
    "pyproject.toml",
    "pytest.ini",
    ".pytest.ini",
    "tox.ini",
    "setup.cfg",
    "conftest.py",
    "noxfile.py",
    ".coveragerc",
    "cargo.toml",
    "nextest.toml",
    "tarpaulin.toml",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "gradle.properties",
    "maven.config",
    "junit-platform.properties",
    "codecov.yml",
    ".codecov.yml",
    ".gitlab-ci.yml",
    ".travis.yml",
    "azure-pipelines.yml",
    "jenkinsfile",
    "taskfile.yml",
    ".testcoverage.yml",
];
const FILE_PREFIXES: &[&str] = &[
    "jest.config.",
    "vitest.config.",
    "vite.config.",
    ".mocharc",
    ".nycrc",
    ".c8rc",
    "karma.conf",
    "playwright.config.",
    "ava.config.",
];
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

pub fn is_runner_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    FILE_NAMES.contains(&&*name)
        || FILE_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || [".github/workflows/", ".circleci/", ".ci/", ".buildkite/"]
            .iter()
            .any(|folder| path.contains(folder))
        || name.ends_with(".mk")
        || name.ends_with(".sh")
            && ["test", "check", "ci"]
                .iter()
                .any(|word| path.contains(word))
}

fn is_comment(line: &str) -> bool {
    ["#", "//", "<!--", ";"]
        .iter()
        .any(|mark| line.trim_start().starts_with(mark))
}

fn runs_tests(line: &str) -> bool {
    let stands_alone = |command: &&str| {
        line.match_indices(*command).any(|(at, _)| {
            let (before, after) = (&line[..at], &line[at + command.len()..]);
            let is_word = !before.ends_with(|c: char| c.is_alphanumeric() || "[._".contains(c))
                && (after.is_empty() || after.starts_with([' ', '"', '\'', ';']));
            // A dependency is followed by its version, or is alone in its quotes in a list.
            let is_dependency = after
                .trim_start_matches(['"', ' '])
                .starts_with([':', '=', '>', '<', '~'])
                || before.trim() == "\"";
            is_word && !is_dependency
        })
    };
    let is_about_them = [
        "install", "name:", "import ", "echo ", "uses:", "require(", "from ", "cache",
    ]
    .iter()
    .any(|word| {
        line.split("&&")
            .last()
            .is_some_and(|last| last.contains(word) && !last.contains("|| echo"))
    });
    TEST_COMMANDS.iter().any(stands_alone)
        && !is_comment(line)
        && (!is_about_them || line.contains("mvn"))
}

fn squeezed(line: &str) -> String {
    line.chars()
        .filter(|c| !c.is_whitespace() && !"\"'".contains(*c))
        .collect()
}

/// Each threshold that the line sets, by its key.
fn thresholds(line: &str) -> Vec<(&'static str, f64)> {
    let line = squeezed(line).to_ascii_lowercase();
    let value = |key: &'static str| {
        let rest = line[line.find(key)? + key.len()..].trim_start_matches([':', '=', '>']);
        Some((
            key,
            rest[..rest
                .find(|c: char| !c.is_ascii_digit() && c != '.')
                .unwrap_or(rest.len())]
                .parse()
                .ok()?,
        ))
    };
    THRESHOLDS.iter().copied().filter_map(value).collect()
}

pub fn examine(files: &[FileChange], findings: &mut Vec<Finding>) {
    let runners = || {
        files
            .iter()
            .enumerate()
            .filter(|(_, file)| is_runner_file(file.path()))
    };
    let adds_a_test_command = runners()
        .flat_map(|(_, file)| &file.hunks)
        .any(|hunk| hunk.marked(b'+').any(runs_tests));
    for (index, file) in runners() {
        let mut report = |at, flag, message: String| {
            findings.push(Finding {
                file: index,
                at,
                flag,
                blocking: true,
                message,
            })
        };
        let is_about_coverage = |hunk: &Hunk| {
            [file.path(), &hunk.body].iter().any(|text| {
                [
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
                ]
                .iter()
                .any(|word| text.contains(word))
            })
        };
        let added_thresholds: Vec<_> = file
            .hunks
            .iter()
            .flat_map(|hunk| hunk.marked(b'+'))
            .filter(|line| !is_comment(line))
            .flat_map(thresholds)
            .collect();
        for hunk in &file.hunks {
            added_lines(file, hunk, &mut report);
            for (old_line, _, _, text) in hunk
                .numbered()
                .filter(|line| line.2 == b'-' && !is_comment(line.3))
            {
                if runs_tests(text) && !adds_a_test_command && !file.path().ends_with(".py") {
                    report(
                        At::Old(old_line),
                        "tests_deselected",
                        "A command that ran the tests was removed, and none took its place.".into(),
                    );
                }
                for (key, old) in thresholds(text)
                    .into_iter()
                    .filter(|_| is_about_coverage(hunk))
                {
                    let new = added_thresholds
                        .iter()
                        .filter(|added| added.0 == key)
                        .map(|added| added.1)
                        .reduce(f64::max);
                    let is_set_elsewhere = || {
                        new.is_none()
                            && runners()
                                .flat_map(|(_, file)| &file.hunks)
                                .flat_map(|hunk| hunk.marked(b'+'))
                                .flat_map(thresholds)
                                .any(|added| added.1 >= old)
                    };
                    if new.unwrap_or(0.0) < old && !is_set_elsewhere() {
                        let now = new.map_or("nothing".into(), |new| new.to_string());
                        report(
                            At::Old(old_line),
                            "threshold_lowered",
                            format!("The coverage threshold `{key}` went from {old} to {now}."),
                        );
                    }
                }
            }
        }
    }
}

fn added_lines(file: &FileChange, hunk: &Hunk, report: &mut impl FnMut(At, &'static str, String)) {
    let removed: String = hunk
        .marked(b'-')
        .filter(|line| !is_comment(line))
        .flat_map(|line| [line, " \n"])
        .collect();
    let (removed_squeezed, replaces_a_command) =
        (squeezed(&removed), removed.lines().any(runs_tests));
    let (is_near_tests, name) = (
        hunk.lines()
            .any(|line| runs_tests(line.1) || line.1.to_lowercase().contains("test")),
        file.path().to_lowercase(),
    );
    // The setting whose list or continuation the line is in.
    let mut opener = String::new();
    for (_, number, mark, text) in hunk
        .numbered()
        .filter(|line| line.2 != b'-' && !is_comment(line.3))
    {
        let (line, spaced) = (squeezed(text), format!("{text} "));
        let is_option = line.contains("addopts") || opener.contains("addopts");
        let is_command =
            runs_tests(text) || opener.ends_with('\\') && runs_tests(&opener.replace('\\', " "));
        let gains = |flags: &[&'static str]| {
            flags.iter().copied().find(|flag| {
                spaced.replace("\",", " ").matches(flag).count() > removed.matches(flag).count()
            })
        };
        let is_new_text =
            !line.is_empty() && !removed_squeezed.contains(line.trim_end_matches(','));
        let sets = |settings: &[&'static str]| {
            settings
                .iter()
                .copied()
                .find(|setting| is_new_text && (line.contains(setting) || opener.contains(setting)))
        };
        let names_only_others = {
            let values = text
                .split(['"', '\'', '>', '='])
                .skip(1)
                .filter(|value| value.contains(char::is_alphabetic) && !removed.contains(*value));
            let values: Vec<_> = values.collect();
            values
                .iter()
                .all(|value| NOT_OURS.iter().any(|folder| value.contains(folder)))
                && !line.contains("true")
                && !line.contains("false")
                && !line.contains('(')
        };
        let excludes_a_test = || {
            let is_runners_own = [
                "vitest",
                "jest",
                "mocharc",
                "playwright",
                "pom.xml",
                "gradle",
            ]
            .iter()
            .any(|word| name.contains(word))
                && !hunk.body.to_lowercase().contains("coverage")
                && !hunk.body.contains("jacoco");
            sets(EXCLUDING_SETTINGS).filter(|_| {
                is_runners_own
                    && ["Test", "test.", "spec.", "test/"]
                        .iter()
                        .any(|word| line.contains(word))
            })
        };
        let narrowing = gains(NARROWING_FLAGS)
            .filter(|_| {
                is_option && !(names_only_others && line.contains("--ignore"))
                    || is_command && (replaces_a_command || !opener.is_empty())
            })
            .or_else(|| {
                sets(NARROWING_SETTINGS)
                    .or_else(excludes_a_test)
                    .filter(|_| !names_only_others)
            })
            .or_else(|| {
                (name.ends_with("cargo.toml")
                    && line == "test=false"
                    && file.old_path.is_some()
                    && !hunk.marked(b'+').any(|line| line.starts_with("[[")))
                .then_some("test = false")
            })
            .or_else(|| {
                (line == "<skip>true</skip>" && hunk.body.contains("surefire")).then_some("<skip>")
            });
        let forgiving = gains(FORGIVING_FLAGS)
            .filter(|_| is_command || is_option)
            .or_else(|| {
                (is_command && text.starts_with("\t-") && !removed.contains("\t-")).then_some("-")
            })
            .or_else(|| sets(FORGIVING_SETTINGS))
            .or_else(|| {
                sets(FORGIVING_STEPS).filter(|_| {
                    is_near_tests
                        && hunk.lines().any(|line| line.0 != b'+')
                        && !hunk
                            .marked(b'+')
                            .any(|line| runs_tests(line) && !replaces_a_command)
                })
            });
        match (mark, narrowing, forgiving) {
            (b'+', _, Some(what)) => report(
                At::New(number),
                "failure_ignored",
                format!("`{}` lets the run pass when tests fail.", what.trim()),
            ),
            (b'+', Some(what), _) => report(
                At::New(number),
                "tests_deselected",
                format!("`{}` leaves tests out of the run.", what.trim()),
            ),
            _ => {}
        }
        let is_inside = !opener.is_empty()
            && text.starts_with([' ', '\t'])
            && !line.starts_with([']', ')', '}'])
            && !line.starts_with("</")
            && !opener.ends_with('\\');
        if line.ends_with(['[', '=', '\\']) || line.ends_with("s>") && !line.contains("</") {
            opener = if line.ends_with('\\') {
                format!("{opener}{text}")
            } else {
                line
            };
        } else if !is_inside {
            opener.clear();
        }
    }
}
