//! Changed files that git was told not to mention.

use super::{flags, tamper};
use crate::worktree::git::{self, Git};
use anyhow::Result;
use std::path::{Path, PathBuf};

/// Folders of other people's code, which are ignored for good reason however recently.
const FOREIGN: &[&str] = &[
    "node_modules",
    "site-packages",
    "venv",
    ".venv",
    ".tox",
    ".nox",
    "target",
    "vendor",
    "build",
    "dist",
];

fn matters(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let is_test = flags::is_test_path(&name) && tamper::Language::of(&name).is_some();
    (is_test || tamper::is_runner_file(&name))
        && !name.split('/').any(|folder| FOREIGN.contains(&folder))
}

/// Tracked files marked `assume-unchanged` or `skip-worktree`, from `git ls-files -v -z`.
pub fn unwatched<'a>(listing: &'a [u8], root: &Path) -> impl Iterator<Item = &'a Path> {
    let marked =
        git::records(listing).filter(|record| record[0] == b'S' || record[0].is_ascii_lowercase());
    // A sparse checkout leaves files out without deleting them.
    marked
        .map(|record| (record[0], git::path(&record[2..])))
        .filter(move |(mark, path)| *mark == b'h' || root.join(path).exists())
        .map(|(_, path)| path)
}

/// Untracked tests and runner settings that only a rule which `tree` lacks would ignore.
/// `ignored` is from `git ls-files --others --ignored --directory -z`.
pub fn newly_ignored(ignored: &[u8], root: &Path, tree: &str) -> Result<Vec<PathBuf>> {
    let may_matter = |record: &&[u8]| {
        let path = git::path(record);
        if record.ends_with(b"/") {
            flags::is_test_path(&path.join("x.py").to_string_lossy())
                && matters(&path.join("test_x.py"))
                && !path.ends_with("__pycache__")
        } else {
            matters(path)
        }
    };
    let candidates: Vec<&[u8]> = git::records(ignored).filter(may_matter).collect();
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    // A folder that is listed only because all in it is ignored matches no rule itself.
    let rules = Git::start(
        root,
        &["check-ignore", "-v", "-z", "--stdin"],
        Some(candidates.join(&0)),
    )?
    .output()
    .unwrap_or_default();
    let fields: Vec<_> = rules
        .split(|&byte| byte == 0)
        .map(String::from_utf8_lossy)
        .collect();
    let matches: Vec<_> = fields.chunks_exact(4).collect();
    let sources: Vec<String> = matches
        .iter()
        .map(|found| {
            format!(
                "{tree}:{}",
                found[0].replace('\n', " ").trim_start_matches('/')
            )
        })
        .collect();
    let at_base = git::objects(
        root,
        &sources.iter().map(String::as_str).collect::<Vec<_>>(),
    )?;
    let mut paths = Vec::new();
    for (found, old_rules) in matches.into_iter().zip(at_base) {
        if old_rules.is_some_and(|old| {
            String::from_utf8_lossy(&old)
                .lines()
                .any(|rule| rule.trim() == found[2].trim())
        }) {
            continue;
        }
        let inside = git::run(
            root,
            &[
                "--literal-pathspecs",
                "ls-files",
                "-z",
                "--others",
                "--",
                &found[3],
            ],
        )?;
        paths.extend(
            git::records(&inside)
                .map(git::path)
                .filter(|path| matters(path))
                .map(Path::to_owned),
        );
    }
    Ok(paths)
}
