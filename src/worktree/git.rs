//! The user's `git`, run so that it writes nothing.

use crate::config::linked_git_dir;
use crate::system::child::Helper;
use crate::text::input::{self, MB};
use anyhow::{Context, Result, ensure};
use sha1::{Digest, Sha1};
use std::path::{Path, PathBuf};
use std::{ffi::OsStr, os::unix::ffi::OsStrExt, process::Command, time::Duration};

pub(super) const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_OUTPUT_BYTES: u64 = 256 * MB;

/// A git command under way, so that other work can go on beside it.
pub struct Git {
    process: Helper,
    subcommand: String,
}

/// The variables that say where git's settings are. Any other may lead it to another repository or index.
const KEPT_VARIABLES: &[&str] = &["GIT_CONFIG_", "GIT_EXEC_PATH"];

fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command
        .args(["--no-optional-locks", "--no-replace-objects", "-C"])
        .arg(folder);
    command
}

/// Git for the repository at `root` and no other, whatever the environment says, and with no file monitor's hook.
pub fn isolated(root: &Path) -> Command {
    let mut command = command(root);
    command.args(["-c", "core.fsmonitor=false"]);
    for (name, _) in std::env::vars_os() {
        let starts_with = |start: &&str| name.as_bytes().starts_with(start.as_bytes());
        if starts_with(&"GIT_") && !KEPT_VARIABLES.iter().any(starts_with) {
            command.env_remove(&name);
        }
    }
    command.env("GIT_CEILING_DIRECTORIES", root.parent().unwrap_or(root));
    // A partial clone would fetch what it lacks.
    command.env("GIT_NO_LAZY_FETCH", "1");
    command
}

impl Git {
    pub fn start(folder: &Path, arguments: &[&str], input: Option<Vec<u8>>) -> Result<Self> {
        Self::of(command(folder), arguments, input)
    }

    pub fn of(mut command: Command, arguments: &[&str], input: Option<Vec<u8>>) -> Result<Self> {
        Ok(Self {
            process: Helper::start(command.args(arguments), input)?,
            subcommand: arguments[0].into(),
        })
    }

    pub fn output(self) -> Result<Vec<u8>> {
        self.output_within(TIMEOUT)
    }

    pub fn output_within(self, timeout: Duration) -> Result<Vec<u8>> {
        self.stream(timeout, |_| {})
    }

    /// Returns what `consume` has left of the output.
    pub(super) fn stream(
        self,
        timeout: Duration,
        consume: impl FnMut(&mut Vec<u8>),
    ) -> Result<Vec<u8>> {
        let output = self.process.stream(timeout, MAX_OUTPUT_BYTES, consume)?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "git {} failed: {}",
            self.subcommand,
            complaint.lines().next().unwrap_or("no message")
        );
        Ok(output.stdout)
    }
}

pub fn run(folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    Git::start(folder, arguments, None)?.output()
}

pub(super) fn as_line(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end().into()
}

/// `None` if it fails.
pub fn line_of(git: Git) -> Option<String> {
    git.output().ok().map(|output| as_line(&output))
}

pub fn blob_header(content: &[u8]) -> String {
    format!("blob {}\0", content.len())
}

pub fn blob_id(content: &[u8]) -> [u8; 20] {
    Sha1::new()
        .chain_update(blob_header(content))
        .chain_update(content)
        .finalize()
        .into()
}

/// The id of the tree at a revision, which can never be read as an option.
pub fn tree_of(folder: &Path, revision: &str) -> Result<String> {
    let name = format!("{revision}^{{tree}}");
    let id = run(
        folder,
        &["rev-parse", "--verify", "--end-of-options", &name],
    )
    .with_context(|| format!("{revision:?} is not a revision of {}", folder.display()))?;
    Ok(as_line(&id))
}

pub fn empty_tree(folder: &Path) -> Result<String> {
    let id = run(folder, &["hash-object", "-t", "tree", "--stdin"])?;
    Ok(as_line(&id))
}

/// Whether the folder is a checkout that `git worktree add` made. Runs no git process.
pub fn is_linked_worktree(folder: &Path) -> bool {
    let Some(git_dir) = linked_git_dir(folder) else {
        return false;
    };
    let is_in_worktrees = git_dir
        .parent()
        .is_some_and(|parent| parent.ends_with("worktrees"));
    // A submodule at `worktrees/x` points into a folder of that name too, but shares no repository.
    is_in_worktrees && git_dir.join("commondir").is_file()
}

/// Where the worktree's HEAD and index are.
pub fn git_dir(root: &Path) -> PathBuf {
    linked_git_dir(root).unwrap_or_else(|| root.join(".git"))
}

/// Where the repository's objects and settings are.
pub fn common_dir(root: &Path) -> PathBuf {
    let own = git_dir(root);
    input::read(&own.join("commondir"), MB)
        .map_or(own.clone(), |shared| own.join(shared.trim_end()))
}

/// The records of `-z` output.
pub fn records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output
        .split(|&byte| byte == 0)
        .filter(|record| !record.is_empty())
}

pub fn path(record: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(record))
}

/// One side of a change. A mode of `000000` means that the file is absent there.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub mode: &'a str,
    pub id: &'a str,
}

impl Entry<'_> {
    pub fn exists(self) -> bool {
        self.mode != "000000"
    }

    pub fn is_submodule(self) -> bool {
        self.mode == "160000"
    }
}

/// Path, old side and new side of each record of `--raw -z --no-renames` output.
pub fn raw_changes(output: &[u8]) -> impl Iterator<Item = (&Path, Entry<'_>, Entry<'_>)> {
    let mut records = records(output);
    std::iter::from_fn(move || {
        let fields: Vec<&str> = str::from_utf8(records.next()?)
            .ok()?
            .trim_start_matches(':')
            .split(' ')
            .collect();
        let [old_mode, new_mode, old_id, new_id, ..] = fields[..] else {
            return None;
        };
        let old = Entry {
            mode: old_mode,
            id: old_id,
        };
        let new = Entry {
            mode: new_mode,
            id: new_id,
        };
        Some((path(records.next()?), old, new))
    })
}

/// A blob as it would be checked out at that path.
pub fn filtered(root: &Path, path: &Path, id: &str) -> Result<Vec<u8>> {
    let path = format!("--path={}", path.display());
    Git::of(isolated(root), &["cat-file", "--filters", &path, id], None)?.output()
}
