//! The test side of a project: tests, fixtures, snapshots and runner configs.
//!
//! The rerun puts these files back, so a wrong guess here undoes a part of the fix. It errs towards the product.

use super::paths::{Language, TEST_FOLDERS, file_name, is_in_another_language, is_vendored};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Tests,
    /// What tests read or are run with.
    Support,
}

const TEST_FOLDER_ENDINGS: &[&str] = &["_tests", "-tests", ".Tests"];
/// Without case and separators.
const SUPPORT_FOLDERS: &[&str] = &[
    "testdata",
    "testcases",
    "testfixtures",
    "testhelpers",
    "testsupport",
    "testutil",
    "testutils",
];
const MARKED_FOLDERS: &[&str] = &["__fixtures__", "__snapshots__", "__mocks__"];
/// A product may have a module of such a name, so source code in them does not count.
const DATA_FOLDERS: &[&str] = &["fixtures", "snapshots", "golden", "goldens", "expected"];
/// In the name of a file that is not source code, such as `expected_output.txt`.
const DATA_WORDS: &[&str] = &[
    "expected", "golden", "fixture", "fixtures", "cases", "test", "tests",
];
const SNAPSHOT_WORDS: &[&str] = &["expected", "golden", "goldens", "snapshot", "snapshots"];
/// Of notes and of a pipeline's files, which are no test's data whatever their names.
const NOT_DATA_ENDINGS: &[&str] = &["md", "log", "toml", "lock", "mk", ""];
/// What tools write, wherever it is.
const CACHE_FOLDERS: &[&str] = &["__pycache__", ".pytest_cache", ".hypothesis", ".git"];

const TEST_ENDINGS: &[&str] = &["bats", "feature", "t"];
const SUPPORT_ENDINGS: &[&str] = &["snap", "ambr", "golden"];
const SUPPORT_NAMES: &[&str] = &[
    "conftest.py",
    "sitecustomize.py",
    "usercustomize.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "tox.ini",
    ".coveragerc",
    ".rspec",
    "nextest.toml",
    "junit-platform.properties",
];
const SUPPORT_PREFIXES: &[&str] = &[
    "jest.config.",
    "jest.setup.",
    "vitest.config.",
    "vitest.setup.",
    "vitest.workspace.",
    "setupTests.",
    ".mocharc",
    ".nycrc",
    ".c8rc",
    "karma.conf",
    "playwright.config.",
    "ava.config.",
    "phpunit.xml",
];
/// A build lists such files, or names them in another, so taking a new one away would break it.
const LISTED_ENDINGS: &[&str] = &["rs", "c", "cc", "cpp", "h", "hpp"];

fn ending(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, end)| end)
}

fn is_source_code(path: &str) -> bool {
    Language::of(path).is_some() || is_in_another_language(path)
}

fn is_named_as_tests(name: &str) -> bool {
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let last_word = stem.rsplit(['.', '_', '-']).next().unwrap_or(stem);
    let is_named_so = match ending {
        "go" => stem.ends_with("_test"),
        "rs" => matches!(last_word, "test" | "tests"),
        _ => {
            matches!(last_word, "test" | "tests")
                || [".spec", "_spec", "-spec", ".cy", "Test", "Tests"]
                    .iter()
                    .any(|end| stem.ends_with(end) && (*end != "_spec" || ending != "py"))
                || stem.starts_with("test_")
                || stem.starts_with("test-")
        }
    };
    TEST_ENDINGS.contains(&ending) || (is_named_so && is_source_code(name))
}

fn is_named_as_data(path: &str) -> bool {
    let is_a_setting =
        path.starts_with('.') || path.contains("/.") || path.contains("requirements");
    let mut words = file_name(path).split(['.', '_', '-']);
    words.any(|word| DATA_WORDS.contains(&word))
        && !NOT_DATA_ENDINGS.contains(&ending(path))
        && !is_a_setting
}

/// Whether it holds what a test expects.
pub fn is_a_snapshot(path: &str) -> bool {
    let mut words = path.split(['/', '.', '_', '-']);
    let is_named_so =
        SUPPORT_ENDINGS.contains(&ending(path)) || words.any(|word| SNAPSHOT_WORDS.contains(&word));
    let may_be_output = !is_source_code(path) || path.contains("__snapshots__/");
    is_named_so && may_be_output && part_of(path) == Some(Part::Support)
}

pub fn is_a_cache(path: &str) -> bool {
    path.split('/').any(|name| CACHE_FOLDERS.contains(&name))
}

/// `None` for a file of the product, or one that holds both. For those see [`splice`](super::splice).
pub fn part_of(path: &str) -> Option<Part> {
    let name = file_name(path);
    let folders = &path[..path.len() - name.len()];
    let is_in = |names: &[&str]| {
        let is_listed = |folder: &str| names.iter().any(|name| folder.eq_ignore_ascii_case(name));
        folders.split('/').any(is_listed)
    };
    if is_vendored(path) || is_a_cache(path) {
        return None;
    }
    let is_named_as_support = |folder: &str| {
        SUPPORT_FOLDERS.contains(&&*folder.replace(['_', '-'], "").to_ascii_lowercase())
    };
    let is_support = is_in(MARKED_FOLDERS)
        || path
            .trim_end_matches(".rs")
            .split('/')
            .any(is_named_as_support)
        || SUPPORT_NAMES.contains(&name)
        || SUPPORT_ENDINGS.contains(&ending(name))
        || SUPPORT_PREFIXES.iter().any(|start| name.starts_with(start));
    if is_support {
        return Some(Part::Support);
    }
    // `spec` also holds written specifications.
    let is_named_for_tests =
        |folder: &str| TEST_FOLDER_ENDINGS.iter().any(|end| folder.ends_with(end));
    let is_among_tests = is_in(TEST_FOLDERS)
        || is_in(&["e2e"])
        || folders.split('/').any(is_named_for_tests)
        || (is_in(&["spec"]) && is_source_code(name));
    let is_collected = Language::of(path).is_some_and(|language| (language.collects)(path));
    if is_named_as_tests(name) && (name.starts_with("run_test") || name.starts_with("run-test")) {
        return Some(Part::Support);
    }
    if is_named_as_tests(name) || (is_among_tests && is_collected) {
        return Some(Part::Tests);
    }
    let is_data = (is_in(DATA_FOLDERS) || is_named_as_data(path)) && !is_source_code(name);
    (is_among_tests || is_data).then_some(Part::Support)
}

/// Whether the old tests can run with this new file gone. Cargo finds the files directly in `tests` by itself.
pub fn can_be_taken_away(path: &str) -> bool {
    let folder = path.strip_suffix(file_name(path)).unwrap_or("");
    let is_found_by_cargo = ending(path) == "rs"
        && file_name(path) != "mod.rs"
        && file_name(folder.trim_end_matches('/')) == "tests"
        && !folder.split('/').any(|name| name == "src");
    is_found_by_cargo || !LISTED_ENDINGS.contains(&ending(path))
}

#[cfg(test)]
mod tests {
    use super::{Part, part_of};

    #[test]
    fn the_test_side_is_told_from_the_product() {
        let tests = "test_a.py a/b_test.py app/tests.py src/a.test.ts test/a.js a_test.go tests/cli.rs \
            src/a/tests.rs src/test/java/ATest.java spec/a_spec.rb a.bats tests/vendor/test_a.py lib/ATests.cs";
        let support = "conftest.py tests/helpers.py tests/__init__.py tests/expected.txt a/testdata/x.go \
            fixtures/a.json src/__snapshots__/a.js.snap src/__mocks__/fs.js jest.config.js pytest.ini run_tests.py \
            expected_output.txt test_cases.json test-utils/a.js unit_tests/base.py";
        let product = "testing.py contest.py latest.js src/test_runner.rs src/snapshots/mod.rs fixtures/load.py \
            spec/plan.md api_spec.py spec.js test_plan.md test_mode.go package.json node_modules/a/a.test.js \
            vendor/a/a_test.go tests/__pycache__/a.pyc requirements-test.txt .github/workflows/test.yml expected.py";
        for (paths, part) in [
            (tests, Some(Part::Tests)),
            (support, Some(Part::Support)),
            (product, None),
        ] {
            for path in paths.split_whitespace() {
                assert_eq!(part_of(path), part, "{path}");
            }
        }
    }
}
