//! The worktree's content, whatever is committed, staged or merely touched.
//!
//! A snapshot lists the files that differ from one fixed commit, the anchor, by their git blob ids. So it costs
//! one `git status`, plus one `git diff-tree` after HEAD has moved.

use super::git::{self, Entry, Git};
use crate::system::{self, files::FileId};
use crate::text::hash;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::{fs, path::Path, path::PathBuf};

/// A larger file is known by its size and time, which errs towards calling it progress.
const MAX_HASHED_BYTES: u64 = 16 * 1024 * 1024;
const MAX_REMEMBERED_LOGS: usize = 1000;

/// The start of a blob id, with the executable bit folded in. An absent file is 0.
type ContentId = u64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// `None` for a repository that had no commit yet.
    anchor: Option<String>,
    pub head: Option<String>,
    /// The anchor's and HEAD's side of each path that differs between them.
    committed: BTreeMap<String, (ContentId, ContentId)>,
    files: BTreeMap<String, FileState>,
    /// Files that our own output went to, in this launch or an earlier one.
    logs: BTreeSet<String>,
    #[serde(skip)]
    pub has_diff: bool,
}

/// Content, size, and a stamp of the file's metadata that lets the next snapshot skip reading it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct FileState(ContentId, u64, Option<u64>);

/// What is ours and not the agent's work.
#[derive(Default)]
pub struct Ours {
    pub output_files: Vec<FileId>,
    pub paths: Vec<PathBuf>,
}

impl Ours {
    pub fn includes(&self, path: &Path) -> bool {
        self.paths.iter().any(|own| path.starts_with(own))
            || FileId::at(path).is_some_and(|id| self.output_files.contains(&id))
    }
}

/// A `git status` under way.
pub struct Survey {
    root: PathBuf,
    status: Git,
}

fn content_id(entry: Entry) -> ContentId {
    let start = entry
        .id
        .get(..16)
        .and_then(|hex| u64::from_str_radix(hex, 16).ok());
    start.unwrap_or(0) ^ u64::from(entry.mode == "100755")
}

fn blob_id(content: &[u8], metadata: &fs::Metadata) -> ContentId {
    let digest = Sha1::new()
        .chain_update(format!("blob {}\0", content.len()))
        .chain_update(content)
        .finalize();
    let start = digest
        .iter()
        .take(8)
        .fold(0, |id, &byte| id << 8 | u64::from(byte));
    start ^ u64::from(metadata.is_file() && metadata.mode() & 0o100 != 0)
}

impl Survey {
    pub fn start(root: &Path) -> Result<Self> {
        let arguments = [
            "status",
            "--porcelain=v2",
            "-z",
            "--branch",
            "--no-ahead-behind",
            "--no-renames",
            "--untracked-files=all",
            "--ignore-submodules=none",
        ];
        Ok(Self {
            root: root.into(),
            status: Git::start(root, &arguments, None)?,
        })
    }

    pub fn finish(self, previous: Option<&Snapshot>, ours: &Ours) -> Result<Snapshot> {
        let status = self.status.output()?;
        let (head, dirty) = parse_status(&status);
        let mut snapshot = Snapshot::anchored(&self.root, head, previous);
        // Per path: the anchor's content, and HEAD's if the file is known to equal it.
        let mut candidates: BTreeMap<&Path, (ContentId, Option<ContentId>)> = snapshot
            .committed
            .iter()
            .map(|(path, &(base, head))| (Path::new(path), (base, Some(head))))
            .collect();
        for &(path, at_head) in &dirty {
            candidates.entry(path).or_insert((at_head, None)).1 = None;
        }
        for (path, (base, clean)) in candidates {
            let (name, full_path) = (path.to_string_lossy().into_owned(), self.root.join(path));
            let metadata = fs::symlink_metadata(&full_path).ok();
            let is_log = metadata
                .as_ref()
                .is_some_and(|metadata| ours.output_files.contains(&FileId::of(metadata)));
            if is_log && snapshot.logs.len() < MAX_REMEMBERED_LOGS {
                snapshot.logs.insert(name.clone());
            }
            if is_log
                || snapshot.logs.contains(&name)
                || ours.paths.iter().any(|own| full_path.starts_with(own))
            {
                continue;
            }
            snapshot.has_diff |= clean.is_none();
            let state = match (clean, metadata) {
                (Some(id), metadata) => {
                    FileState(id, metadata.map_or(0, |metadata| metadata.len()), None)
                }
                (None, None) => FileState::default(),
                (None, Some(metadata)) => read_state(
                    &full_path,
                    &metadata,
                    previous.and_then(|previous| previous.files.get(&name)),
                    ours,
                ),
            };
            if state.0 != base {
                snapshot.files.insert(name, state);
            }
        }
        Ok(snapshot)
    }
}

/// HEAD, and each dirty or untracked path with HEAD's content for it.
fn parse_status(status: &[u8]) -> (Option<String>, Vec<(&Path, ContentId)>) {
    let (mut head, mut dirty) = (None, Vec::new());
    for record in git::records(status) {
        let fields = |count| {
            record
                .splitn(count, |&byte| byte == b' ')
                .collect::<Vec<_>>()
        };
        let id = |mode, id| {
            content_id(Entry {
                mode: str::from_utf8(mode).unwrap_or(""),
                id: str::from_utf8(id).unwrap_or(""),
            })
        };
        match (
            record[0],
            &fields(match record[0] {
                b'1' => 9,
                b'u' => 11,
                b'#' => 3,
                _ => 2,
            })[..],
        ) {
            (b'#', [_, b"branch.oid", commit]) if *commit != b"(initial)" => {
                head = Some(String::from_utf8_lossy(commit).into_owned());
            }
            (b'1', [_, _, _, mode, _, _, blob, _, path])
            | (b'u', [_, _, _, _, mode, _, _, _, blob, _, path]) => {
                dirty.push((git::path(path), id(mode, blob)));
            }
            (b'?', [_, path]) => dirty.push((git::path(path), 0)),
            _ => {}
        }
    }
    (head, dirty)
}

fn read_state(
    path: &Path,
    metadata: &fs::Metadata,
    known: Option<&FileState>,
    ours: &Ours,
) -> FileState {
    if metadata.is_dir() {
        // A submodule or a nested repository; any other folder has only taken a deleted file's place.
        let inner = path
            .join(".git")
            .exists()
            .then(|| Survey::start(path)?.finish(None, ours));
        let id = inner.and_then(Result::ok).map_or(0, |inner| {
            hash(inner.head.as_deref().unwrap_or("")) ^ inner.content()
        });
        return FileState(id, 0, None);
    }
    let stamp = hash(
        [
            metadata.ino() as i64,
            metadata.ctime(),
            metadata.ctime_nsec(),
        ]
        .map(i64::to_le_bytes)
        .concat(),
    );
    if let Some(&known) = known.filter(|known| known.2 == Some(stamp) && known.1 == metadata.len())
    {
        return known;
    }
    let content = match metadata.file_type() {
        kind if kind.is_symlink() => fs::read_link(path)
            .ok()
            .map(|target| target.into_os_string().into_encoded_bytes()),
        kind if kind.is_file() && metadata.len() <= MAX_HASHED_BYTES => fs::read(path).ok(),
        _ => None,
    };
    // A file written within the clock's last ticks could change again under the same stamp.
    let has_settled = metadata.ctime() + 2 < system::now() / 1000;
    FileState(
        content.map_or(stamp, |content| blob_id(&content, metadata)),
        metadata.len(),
        has_settled.then_some(stamp),
    )
}

impl Snapshot {
    fn anchored(root: &Path, head: Option<String>, previous: Option<&Self>) -> Self {
        let logs = previous
            .map(|previous| previous.logs.clone())
            .unwrap_or_default();
        let continued = previous.and_then(|previous| {
            let committed = match previous.head == head {
                true => previous.committed.clone(),
                // Fails if the anchor was pruned; HEAD is then the new anchor.
                false => {
                    committed_between(root, previous.anchor.as_deref(), head.as_deref()).ok()?
                }
            };
            Some((previous.anchor.clone(), committed))
        });
        let (anchor, committed) = continued.unwrap_or_else(|| (head.clone(), BTreeMap::new()));
        Self {
            anchor,
            head,
            committed,
            logs,
            ..Self::default()
        }
    }

    /// Equal for equal content, among the snapshots of one session.
    pub fn content(&self) -> u64 {
        let anchor = hash(self.anchor.as_deref().unwrap_or(""));
        let file = |(path, state): (&String, &FileState)| {
            hash([path.as_bytes(), &state.0.to_le_bytes()].concat())
        };
        self.files.iter().map(file).fold(anchor, u64::wrapping_add)
    }

    pub fn changed_since<'a>(&'a self, earlier: &'a Self) -> BTreeSet<&'a str> {
        let id = |snapshot: &Self, path: &str| snapshot.files.get(path).map(|state| state.0);
        let paths = self
            .files
            .keys()
            .chain(earlier.files.keys())
            .map(String::as_str);
        paths
            .filter(|path| id(self, path) != id(earlier, path))
            .collect()
    }

    /// The file, if one alone changed and it only grew at its end.
    pub fn only_appended_to(&self, earlier: &Self, root: &Path) -> Option<String> {
        let changed = self.changed_since(earlier);
        let path = *changed.first().filter(|_| changed.len() == 1)?;
        let now = self.files.get(path).filter(|state| state.0 != 0)?;
        // A file that is changed for the first time may be the start of a log.
        let Some(before) = earlier.files.get(path) else {
            return Some(path.into());
        };
        let keeps_its_start = || {
            let full_path = root.join(path);
            let metadata = fs::symlink_metadata(&full_path)
                .ok()
                .filter(fs::Metadata::is_file)?;
            Some(
                blob_id(
                    fs::read(&full_path).ok()?.get(..before.1 as usize)?,
                    &metadata,
                ) == before.0,
            )
        };
        (now.1 > before.1 && (now.1 > MAX_HASHED_BYTES || keeps_its_start()?)).then(|| path.into())
    }
}

fn committed_between(
    root: &Path,
    from: Option<&str>,
    to: Option<&str>,
) -> Result<BTreeMap<String, (ContentId, ContentId)>> {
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
    let sides = |(path, old, new): (&Path, _, _)| {
        (
            path.to_string_lossy().into(),
            (content_id(old), content_id(new)),
        )
    };
    Ok(git::raw_changes(&output).map(sides).collect())
}
