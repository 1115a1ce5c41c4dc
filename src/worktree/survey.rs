//! Taking a snapshot.

use super::git::{self, Entry, Git};
use super::notes::{is_log, is_named_as_a_report, may_be_generated};
use super::own_files::{OwnFiles, path_hash};
use super::reflog;
use super::snapshot::{ABSENT, Committed, ContentId, FileState, Snapshot};
use crate::system::{self, files::FileId};
use crate::text::hash;
use anyhow::Result;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::{fs, path::Path, path::PathBuf};

/// A larger file is known by its size and time, which errs towards calling it progress.
const MAX_HASHED_BYTES: u64 = 16 * 1024 * 1024;
const MAX_LEFT_OUT: usize = 20_000;
/// A file written within the clock's last ticks could change again under the same stamp.
const SETTLING_SECONDS: i64 = 2;

const STATUS: &[&str] = &[
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=all",
    "--ignore-submodules=none",
];

/// A `git status` under way.
pub struct Survey {
    root: PathBuf,
    status: Git,
}

/// Who has been at work since the previous snapshot.
#[derive(Clone, Copy, PartialEq)]
pub enum Author {
    Anyone,
    VerifyCommand,
}

pub struct Surveyed {
    pub snapshot: Snapshot,
    /// Whether anything is uncommitted.
    pub has_diff: bool,
    /// Files that our output goes to and that were not known yet, by [`path_hash`].
    pub new_outputs: Vec<u64>,
    /// What git printed.
    pub status: Vec<u8>,
}

/// A path that may differ from the anchor.
struct Candidate {
    at_anchor: ContentId,
    /// HEAD's content, if the file is known to equal it.
    if_clean: Option<ContentId>,
}

/// Whether the repository around `folder` ignores all that is in it, as one of a home folder's dotfiles may.
pub fn is_ignored(folder: &Path) -> bool {
    let listed = || {
        git::run(
            folder,
            &[
                "ls-files",
                "-z",
                "--cached",
                "--others",
                "--exclude-standard",
            ],
        )
    };
    git::run(folder, &["check-ignore", "--quiet", "any-new-file"]).is_ok()
        && listed().is_ok_and(|files| files.is_empty())
}

/// The paths that a [`Surveyed::status`] lists as changed or untracked.
pub fn uncommitted(status: &[u8]) -> impl Iterator<Item = &Path> {
    let (_, dirty) = parse_status(status);
    dirty
        .into_iter()
        .map(|(path, _)| path.components().as_path())
}

impl Survey {
    pub fn start(root: &Path) -> Result<Self> {
        Ok(Self {
            root: root.into(),
            status: Git::start(root, STATUS, None)?,
        })
    }

    /// Its status also lists what is ignored, so that a checkpoint need not walk the folders again.
    pub fn start_for_a_checkpoint(root: &Path) -> Result<Self> {
        let arguments = [STATUS, &["--ignored=matching"]].concat();
        Ok(Self {
            root: root.into(),
            status: Git::of(git::isolated(root), &arguments, None)?,
        })
    }

    pub fn finish(
        self,
        previous: Option<&Snapshot>,
        own: &OwnFiles,
        author: Author,
    ) -> Result<Surveyed> {
        let status = self.status.output()?;
        let (head, dirty) = parse_status(&status);
        let mut snapshot = anchored(&self.root, head, previous);
        let (mut has_diff, mut new_outputs) = (false, Vec::new());
        let is_left_out = |path: &Path, name: &str, snapshot: &Snapshot| {
            snapshot.leaves_out(name) || own.is_known(path, &self.root.join(path))
        };
        // What is left out stays as it was last seen, so that leaving it out is no change either.
        for (name, state) in previous.iter().flat_map(|previous| &previous.files) {
            if is_left_out(Path::new(name), name, &snapshot) {
                snapshot.files.insert(name.clone(), *state);
            }
        }
        for (path, candidate) in candidates(&snapshot, dirty) {
            let name = path.to_string_lossy().into_owned();
            if is_left_out(&path, &name, &snapshot) {
                continue;
            }
            let full_path = self.root.join(&path);
            let metadata = fs::symlink_metadata(&full_path).ok();
            let earlier = previous
                .and_then(|previous| previous.files.get(&name))
                .copied();
            if metadata
                .as_ref()
                .is_some_and(|metadata| own.open_outputs.contains(&FileId::of(metadata)))
            {
                if may_be_generated(&name) {
                    new_outputs.push(path_hash(&path));
                }
                snapshot.files.extend(earlier.map(|state| (name, state)));
                continue;
            }
            let state = match (candidate.if_clean, metadata) {
                (Some(content), metadata) => FileState {
                    content,
                    size: metadata.map_or(0, |file| file.len()),
                    stamp: None,
                },
                (None, None) => FileState::default(),
                (None, Some(metadata))
                    if metadata.is_dir() && git::is_linked_worktree(&full_path) =>
                {
                    continue;
                }
                (None, Some(metadata)) => read_state(&full_path, &metadata, earlier, own),
            };
            let content_before = earlier.map_or(candidate.at_anchor, |earlier| earlier.content);
            let is_by_product = author == Author::VerifyCommand
                && state.content != content_before
                && ((content_before == ABSENT && may_be_generated(&name))
                    || is_named_as_a_report(&name));
            if is_by_product && snapshot.left_out.len() < MAX_LEFT_OUT {
                snapshot.left_out.insert(name.clone());
                snapshot.files.extend(earlier.map(|state| (name, state)));
                continue;
            }
            has_diff |= candidate.if_clean.is_none();
            if state.content != candidate.at_anchor {
                snapshot.files.insert(name, state);
            }
        }
        snapshot.reflog_length = Some(reflog::length(&self.root));
        if let Some(previous) = previous
            && previous.anchor == snapshot.anchor
            && snapshot.changed_since(previous).into_iter().all(is_log)
        {
            snapshot.before_logs = Some(previous.work()).filter(|&work| work != snapshot.content());
        }
        Ok(Surveyed {
            snapshot,
            has_diff,
            new_outputs,
            status,
        })
    }
}

/// A snapshot with no files yet, and with the previous one's anchor if that is still there.
fn anchored(root: &Path, head: Option<String>, previous: Option<&Snapshot>) -> Snapshot {
    let mut snapshot = Snapshot {
        anchor: head.clone(),
        head,
        ..Snapshot::default()
    };
    let Some(previous) = previous else {
        return snapshot;
    };
    snapshot.left_out = previous.left_out.clone();
    snapshot.seen = previous.seen_so_far();
    snapshot.visible_folder = previous.visible_folder;
    let committed = if previous.head == snapshot.head {
        Ok(previous.committed.clone())
    } else {
        committed_between(root, previous.anchor.as_deref(), snapshot.head.as_deref())
    };
    if let Ok(committed) = committed {
        snapshot.anchor = previous.anchor.clone();
        snapshot.committed = committed;
    }
    snapshot
}

fn committed_between(
    root: &Path,
    from: Option<&str>,
    to: Option<&str>,
) -> Result<BTreeMap<String, Committed>> {
    let tree = |commit: Option<&str>| {
        commit.map_or_else(|| git::empty_tree(root), |commit| Ok(commit.into()))
    };
    let output = git::run(
        root,
        &[
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            &tree(from)?,
            &tree(to)?,
        ],
    )?;
    let changes = git::raw_changes(&output).map(|(path, old, new)| {
        let sides = Committed {
            at_anchor: content_id(old),
            at_head: content_id(new),
        };
        (path.to_string_lossy().into(), sides)
    });
    Ok(changes.collect())
}

fn candidates(snapshot: &Snapshot, dirty: Vec<(&Path, ContentId)>) -> BTreeMap<PathBuf, Candidate> {
    let mut candidates = BTreeMap::new();
    for (path, sides) in &snapshot.committed {
        candidates.insert(
            path.into(),
            Candidate {
                at_anchor: sides.at_anchor,
                if_clean: Some(sides.at_head),
            },
        );
    }
    for (path, at_head) in dirty {
        let at_anchor = candidates
            .get(path)
            .map_or(at_head, |committed| committed.at_anchor);
        candidates.insert(
            path.into(),
            Candidate {
                at_anchor,
                if_clean: None,
            },
        );
    }
    candidates
}

/// HEAD, and each dirty or untracked path with HEAD's content for it.
fn parse_status(status: &[u8]) -> (Option<String>, Vec<(&Path, ContentId)>) {
    let (mut head, mut dirty) = (None, Vec::new());
    let text = |field| str::from_utf8(field).unwrap_or("");
    for record in git::records(status) {
        // The path comes last, and may hold spaces.
        let field_count = match record[0] {
            b'1' => 9,
            b'u' => 11,
            b'#' => 3,
            _ => 2,
        };
        let fields: Vec<&[u8]> = record.splitn(field_count, |&byte| byte == b' ').collect();
        match fields[..] {
            [b"#", b"branch.oid", commit] if commit != b"(initial)" => {
                head = Some(text(commit).to_owned())
            }
            [b"1", _, _, mode, _, _, blob, _, path]
            | [b"u", _, _, _, mode, _, _, _, blob, _, path] => {
                dirty.push((
                    git::path(path),
                    content_id(Entry {
                        mode: text(mode),
                        id: text(blob),
                    }),
                ));
            }
            [b"?", path] => dirty.push((git::path(path), ABSENT)),
            _ => {}
        }
    }
    (head, dirty)
}

fn content_id(entry: Entry) -> ContentId {
    let start = entry
        .id
        .get(..16)
        .and_then(|hex| u64::from_str_radix(hex, 16).ok());
    start.unwrap_or(ABSENT) ^ u64::from(entry.mode == "100755")
}

fn blob_id(content: &[u8], metadata: &fs::Metadata) -> ContentId {
    let start = git::blob_id(content)
        .first_chunk()
        .copied()
        .map_or(ABSENT, u64::from_be_bytes);
    let is_executable = metadata.is_file() && metadata.mode() & 0o100 != 0;
    start ^ u64::from(is_executable)
}

fn read_state(
    path: &Path,
    metadata: &fs::Metadata,
    earlier: Option<FileState>,
    own: &OwnFiles,
) -> FileState {
    if metadata.is_dir() {
        return FileState {
            content: repository_content(path, own).unwrap_or(ABSENT),
            ..FileState::default()
        };
    }
    let times = [
        metadata.ino().cast_signed(),
        metadata.ctime(),
        metadata.ctime_nsec(),
    ];
    let stamp = hash(times.map(i64::to_le_bytes).concat());
    if let Some(earlier) =
        earlier.filter(|earlier| earlier.stamp == Some(stamp) && earlier.size == metadata.len())
    {
        return earlier;
    }
    let bytes = if metadata.is_symlink() {
        fs::read_link(path)
            .ok()
            .map(|target| target.into_os_string().into_encoded_bytes())
    } else if metadata.is_file() && metadata.len() <= MAX_HASHED_BYTES {
        fs::read(path).ok()
    } else {
        None
    };
    let has_settled = metadata.ctime() + SETTLING_SECONDS < system::now() / 1000;
    FileState {
        content: bytes.map_or(stamp, |bytes| blob_id(&bytes, metadata)),
        size: metadata.len(),
        stamp: has_settled.then_some(stamp),
    }
}

/// Of a submodule or a nested repository. Any other folder has only taken a deleted file's place.
fn repository_content(folder: &Path, own: &OwnFiles) -> Option<ContentId> {
    if !folder.join(".git").exists() {
        return None;
    }
    let own = OwnFiles {
        stores: own.stores.clone(),
        open_outputs: own.open_outputs.clone(),
        ..OwnFiles::default()
    };
    let inner = Survey::start(folder)
        .ok()?
        .finish(None, &own, Author::Anyone)
        .ok()?
        .snapshot;
    Some(hash(inner.head.as_deref().unwrap_or("")) ^ inner.content())
}
