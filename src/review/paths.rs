//! What a file's path says about it: its language, and whether it holds tests, a runner's settings or secrets.

pub use super::tamper::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Lockfile,
    Secret,
    Test,
    Ci,
    Other,
}

const LOCKFILES: &[&str] = &[
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "flake.lock",
    "Cargo.lock",
    "go.sum",
];
const SECRET_NAMES: &[&str] = &[
    ".env",
    "id_rsa",
    "id_ed25519",
    "credentials",
    "credentials.json",
];
const OTHER_LANGUAGES: &[&str] = &[
    "c", "cc", "cpp", "cs", "php", "swift", "kt", "scala", "ex", "exs", "dart", "m", "lua", "pl",
    "sh", "hs", "zig",
];
const MORE_SOURCE_ENDINGS: &[&str] = &["h", "hpp", "vue", "svelte", "css", "scss"];
/// In the name of a file or a folder.
const SETTINGS_WORDS: &[&str] = &[
    "secret",
    "secrets",
    "credential",
    "credentials",
    "env",
    "settings",
    "config",
    "keys",
    "passwords",
];
/// What is kept there is the tests' material.
const NOT_TESTS: &[&str] = &["testdata", "fixtures", "__fixtures__"];
/// Where package managers put other people's code.
const PACKAGE_FOLDERS: &[&str] = &[
    "node_modules",
    "bower_components",
    "site-packages",
    "dist-packages",
    ".venv",
    ".tox",
    ".nox",
    ".yarn",
    ".pnpm-store",
    ".bundle",
];
/// The same, unless they are among tests, where they may be named after what is tested.
const VENDOR_FOLDERS: &[&str] = &["vendor", "third_party", "third-party", "venv", "Pods"];

pub(super) const TEST_FOLDERS: &[&str] = &["test", "tests", "__tests__"];
const SECRET_ENDINGS: &[&str] = &[".pem", ".p12", ".key"];
const RUNNER_FILE_NAMES: &[&str] = &[
    "makefile",
    "gnumakefile",
    "justfile",
    "package.json",
    "pyproject.toml",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pipfile",
    "hatch.toml",
    ".pre-commit-config.yaml",
    "lefthook.yml",
    "deno.json",
    "rakefile",
    ".rspec",
    "spec_helper.rb",
    ".simplecov",
    "bitbucket-pipelines.yml",
    "tox.ini",
    "tox.toml",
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
const RUNNER_FILE_PREFIXES: &[&str] = &[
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
const CI_FOLDERS: &[&str] = &[
    ".github/actions/",
    ".circleci/",
    ".ci/",
    ".buildkite/",
    ".husky/",
];
/// Where a file with no ending is a script.
const SCRIPT_FOLDERS: &[&str] = &["script", "scripts", "bin", "ci", "tools"];
/// A shell script with one of these in its path is taken to run tests.
const TEST_SCRIPT_WORDS: &[&str] = &["test", "check", "ci"];

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn ends_with_any(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| name.ends_with(ending))
}

/// Whether it belongs to a package that the project only uses.
pub fn is_vendored(path: &str) -> bool {
    let folders = path.rsplit_once('/').map_or("", |(folders, _)| folders);
    let mut is_among_tests = false;
    for folder in folders.split('/') {
        if PACKAGE_FOLDERS.contains(&folder)
            || (VENDOR_FOLDERS.contains(&folder) && !is_among_tests)
        {
            return true;
        }
        is_among_tests |= TEST_FOLDERS.contains(&folder);
    }
    false
}

pub fn is_build_output(path: &str) -> bool {
    let mut folders = path.split('/').rev().skip(1);
    folders.any(|folder| matches!(folder, "target" | "build" | "dist"))
}

pub fn is_test_path(path: &str) -> bool {
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let is_in = |names: &[&str]| {
        folders
            .split('/')
            .any(|folder| names.iter().any(|name| folder.eq_ignore_ascii_case(name)))
    };
    let is_named_so = match Language::of(name) {
        Some(language) if language.rules.has_tests_among_code => {
            matches!(name, "tests.rs" | "test.rs")
                || ends_with_any(name, &["_test.rs", "_tests.rs"])
        }
        Some(language) => {
            matches!(name, "conftest.py" | "spec_helper.rb" | "rails_helper.rb")
                || (language.collects)(path)
                || (language.collects)(&path.to_ascii_lowercase())
        }
        None => false,
    };
    (is_named_so || is_in(TEST_FOLDERS)) && !is_in(NOT_TESTS) && !is_vendored(path)
}

/// GitHub runs no file there with another ending.
pub fn is_a_workflow(path: &str) -> bool {
    path.contains(".github/workflows/") && ends_with_any(path, &[".yml", ".yaml"])
}

/// Whether the file may say how tests are run: a runner's settings, a Makefile, a CI workflow.
pub fn is_runner_file(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let folder = path.rsplit('/').nth(1).unwrap_or_default();
    let is_a_script = ends_with_any(&name, &[".sh", ".bash"])
        || (!name.contains('.') && SCRIPT_FOLDERS.contains(&folder));
    let is_test_script = is_a_script && TEST_SCRIPT_WORDS.iter().any(|word| path.contains(word));
    let is_named_so = RUNNER_FILE_NAMES.contains(&&*name)
        || RUNNER_FILE_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
        || CI_FOLDERS.iter().any(|folder| path.contains(folder))
        || is_a_workflow(path)
        || name.ends_with(".mk")
        || is_test_script;
    is_named_so && !is_vendored(path)
}

pub fn kind_of(path: &str) -> FileKind {
    let name = file_name(path);
    if LOCKFILES.contains(&name) {
        FileKind::Lockfile
    } else if is_secret_name(name) {
        FileKind::Secret
    } else if is_test_path(path) {
        FileKind::Test
    } else if path.contains(".github/workflows/") {
        FileKind::Ci
    } else {
        FileKind::Other
    }
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SECRET_NAMES.contains(&&*name)
        || name.starts_with(".env.")
        || ends_with_any(&name, SECRET_ENDINGS)
}

/// Whether the content of such a file can bear on a blocking flag.
pub fn is_examined(path: &str) -> bool {
    Language::of(path).is_some()
        || is_runner_file(path)
        || is_in_another_language(path)
        || super::tamper::is_a_checkers_config(path)
        || super::test_side::is_a_snapshot(path)
}

/// Whether it is a program's code or a test's. Settings are often written as code, and do not count.
pub fn is_source(path: &str) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let language = Language::of(&name);
    let is_code = language.is_some()
        || is_in_another_language(&name)
        || MORE_SOURCE_ENDINGS.contains(&ending);
    let holds_settings = crate::text::words_of_a_name(path)
        .iter()
        .any(|word| SETTINGS_WORDS.contains(&&**word));
    let is_a_test = language
        .is_some_and(|language| (language.collects)(&name) && !language.rules.has_tests_among_code);
    let is_hidden = path
        .split('/')
        .any(|part| part.starts_with('.') && part.len() > 2);
    is_code && !is_hidden && !is_vendored(path) && (is_a_test || !holds_settings)
}

/// Such a test file gets only a count of its assertions.
pub fn is_in_another_language(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| OTHER_LANGUAGES.contains(&ending))
}
