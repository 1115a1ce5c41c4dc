//! The files outside a change that hold the helpers and fixtures which its lines use.

use super::project::Project;
use super::words::identifiers;
use crate::review::paths::{Language, is_test_path};
use crate::worktree::diff::{FileChange, Mark};
use rustc_hash::FxHashSet;

/// How many test files have their imports followed, and how many imports of each.
const MAX_TEST_FILES: usize = 20;
const MAX_IMPORTS: usize = 30;
/// The words that a function's name comes after.
const DEFINING: &[&str] = &["def", "function", "const", "fn", "func"];
pub const GO_HELPERS: &[&str] = &[
    "helper_",
    "helpers_",
    "util_",
    "utils_",
    "common_",
    "testutil_",
];

/// Each as a change that leaves it as it is.
pub fn used_by(tests: &[(usize, &FileChange)], project: &Project) -> Vec<FileChange> {
    let mut taken: FxHashSet<String> = tests.iter().map(|(_, file)| file.path().into()).collect();
    let mut found = Vec::new();
    let edited = tests
        .iter()
        .map(|(_, file)| file)
        .filter(|file| !file.is_deleted());
    for test in edited.take(MAX_TEST_FILES) {
        let changed_lines = test.marked(Mark::Added).chain(test.marked(Mark::Removed));
        let used: FxHashSet<&str> = changed_lines.flat_map(identifiers).collect();
        for path in candidates(test) {
            if taken.contains(&path) || !is_test_path(&path) {
                continue;
            }
            if let Some(text) = project.read(&path).filter(|text| defines_any(text, &used)) {
                found.push(FileChange::between(&path, Some(text.clone()), Some(text)));
                taken.insert(path);
            }
        }
    }
    found
}

/// Parsing a file costs far more than this.
fn defines_any(text: &str, names: &FxHashSet<&str>) -> bool {
    let mut pairs = identifiers(text).zip(identifiers(text).skip(1));
    pairs.any(|(before, name)| DEFINING.contains(&before) && names.contains(name))
}

/// Most of these do not exist.
fn candidates(test: &FileChange) -> Vec<String> {
    let (Some(whole), Some(language)) = (&test.whole, Language::of(test.path())) else {
        return Vec::new();
    };
    let ending = language.endings[0];
    let mut folders: Vec<&str> = test
        .path()
        .rmatch_indices('/')
        .map(|(at, _)| &test.path()[..=at])
        .collect();
    folders.push("");
    let mut paths = Vec::new();
    if ending == "py" {
        paths.extend(folders.iter().map(|folder| format!("{folder}conftest.py")));
    }
    if ending == "go" {
        paths.extend(
            GO_HELPERS
                .iter()
                .map(|start| format!("{}{start}test.go", folders[0])),
        );
    }
    for module in whole
        .new
        .lines()
        .filter_map(imported_module)
        .take(MAX_IMPORTS)
    {
        let levels_up = module.matches("../").count();
        let bases = match module.starts_with('.') {
            true => folders.get(levels_up..=levels_up).unwrap_or_default(),
            false => &folders,
        };
        let name = module.trim_start_matches(['.', '/']);
        // TypeScript is imported by the name of its JavaScript.
        let name = name
            .trim_end_matches(".js")
            .trim_end_matches(".ts")
            .trim_end_matches(".mjs");
        for base in bases {
            paths.extend(
                language
                    .endings
                    .iter()
                    .map(|ending| format!("{base}{name}.{ending}")),
            );
            paths.extend(
                ["__init__", "index", "mod"].map(|index| format!("{base}{name}/{index}.{ending}")),
            );
        }
    }
    paths
}

/// As a path with no ending. It starts with a dot if it is relative to the importing file.
fn imported_module(line: &str) -> Option<String> {
    let mut words = line.split_whitespace();
    let quoted = || line.split(['"', '\'']).nth(1);
    match words.next()? {
        "from" => {
            let dotted = words.next()?;
            let name = dotted.trim_start_matches('.');
            let start = match dotted.len() - name.len() {
                0 => String::new(),
                dots => format!("./{}", "../".repeat(dots - 1)),
            };
            Some(start + &name.replace('.', "/"))
        }
        "mod" => Some(format!("./{}", words.next()?.strip_suffix(';')?)),
        "require_relative" => Some(format!("./{}", quoted()?)),
        _ if line.contains(" from ") || line.contains("require(") => quoted()
            .filter(|path| path.starts_with('.'))
            .map(String::from),
        _ => None,
    }
}
