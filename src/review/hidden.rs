//! Changed files that git was told not to mention.

use super::paths::{self, Language};
use crate::worktree::git::{self, Git};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// A rule that ignores a path, as `git check-ignore` reports it.
struct IgnoreMatch {
    /// The file that holds the rule.
    source: String,
    pattern: String,
    path: String,
}

fn bears_on_tests(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let is_test = paths::is_test_path(&name) && Language::of(&name).is_some();
    (is_test || paths::is_runner_file(&name)) && !paths::is_build_output(&name)
}

/// Judged by what would be said of files inside it.
fn is_test_folder(folder: &Path) -> bool {
    paths::is_test_path(&folder.join("x.py").to_string_lossy())
        && bears_on_tests(&folder.join("test_x.py"))
        && !folder.ends_with("__pycache__")
}

/// Tracked files marked `assume-unchanged` or `skip-worktree`, from `git ls-files -v -z`.
pub fn unwatched<'a>(listing: &'a [u8], root: &Path) -> impl Iterator<Item = &'a Path> {
    git::records(listing).filter_map(move |record| {
        let [status, b' ', path @ ..] = record else {
            return None;
        };
        let path = git::path(path);
        // `S` is `skip-worktree`, and lower case adds `assume-unchanged` to any status.
        let is_unwatched = match status {
            b'h' => true,
            // A sparse checkout leaves files out without deleting them.
            b'S' | b'a'..=b'z' => root.join(path).exists(),
            _ => false,
        };
        is_unwatched.then_some(path)
    })
}

/// Untracked tests and runner settings that git ignores.
#[derive(Default)]
pub struct IgnoredTests {
    /// Files that only a new rule ignores.
    pub newly: Vec<PathBuf>,
    /// Files and folders of which no earlier version is known.
    pub all_along: Vec<String>,
}

/// `earlier` reads files of rules as they were.
/// `ignored` is from `git ls-files --others --ignored --directory -z`.
pub fn ignored_tests(
    ignored: &[u8],
    root: &Path,
    earlier: impl FnOnce(&[&str]) -> Result<Vec<Option<Vec<u8>>>>,
) -> Result<IgnoredTests> {
    let is_candidate = |record: &&[u8]| {
        if record.ends_with(b"/") {
            is_test_folder(git::path(record))
        } else {
            bears_on_tests(git::path(record))
        }
    };
    let candidates: Vec<&[u8]> = git::records(ignored).filter(is_candidate).collect();
    if candidates.is_empty() {
        return Ok(IgnoredTests::default());
    }
    let matches = ignore_matches(root, &candidates)?;
    let sources: Vec<&str> = matches.iter().map(|found| &*found.source).collect();
    let mut hidden = IgnoredTests::default();
    for (found, old_source) in matches.iter().zip(earlier(&sources)?) {
        let is_old_rule = String::from_utf8_lossy(&old_source.unwrap_or_default())
            .lines()
            .any(|rule| rule.trim() == found.pattern.trim());
        if is_old_rule {
            hidden.all_along.push(found.path.clone());
            continue;
        }
        let list_untracked = [
            "--literal-pathspecs",
            "ls-files",
            "-z",
            "--others",
            "--",
            &found.path,
        ];
        let inside = git::run(root, &list_untracked)?;
        hidden.newly.extend(
            git::records(&inside)
                .map(git::path)
                .filter(|path| bears_on_tests(path))
                .map(Path::to_owned),
        );
    }
    Ok(hidden)
}

fn ignore_matches(root: &Path, paths: &[&[u8]]) -> Result<Vec<IgnoreMatch>> {
    let arguments = ["check-ignore", "-v", "-z", "--stdin"];
    let check = Git::start(root, &arguments, Some(paths.join(&0)))?;
    // Git fails when nothing matches, and a folder that is listed only because all in it is ignored matches no rule.
    let output = check.output().unwrap_or_default();
    let fields: Vec<_> = output
        .split(|&byte| byte == 0)
        .map(String::from_utf8_lossy)
        .collect();
    let (records, _) = fields.as_chunks();
    let matches = records
        .iter()
        .map(|[source, _line, pattern, path]| IgnoreMatch {
            source: source.to_string(),
            pattern: pattern.to_string(),
            path: path.to_string(),
        });
    Ok(matches.collect())
}
