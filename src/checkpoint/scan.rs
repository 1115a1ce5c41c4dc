//! Looking at the worktree. A file is read only if its stamp is not the one in the latest checkpoint.

use super::listing::{HeadStart, Listing};
use super::manifest::{Content, Entry, FileState, Ignored, Manifest, Name, find, parents};
use super::stat;
use super::states::Loaded;
use super::store::Store;
use crate::system::parallel;
use crate::text::{hash, input::MB};
use crate::worktree::{changes::MAX_FILE_BYTES, git, own_files::OwnFiles};
use anyhow::{Context, Result, ensure};
use nix::fcntl::OFlag;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// With less than this to save, copying is quick, and the user's repository is left alone.
const BORROW_FROM_FILES: usize = 1000;
const BORROW_FROM_BYTES: u64 = 32 * MB;

pub struct Scan<'a> {
    pub own: &'a OwnFiles,
    pub head_start: Option<HeadStart>,
    /// Untracked files in here stay out, even if the rule that ignored them is gone.
    pub kept_out: &'a Ignored,
    /// Its files are looked at, even if they are ignored by now.
    pub also: Option<&'a Manifest>,
}

/// How much a scan may add to the store.
pub(super) struct Room {
    pub bytes: u64,
    /// Ends the sentence "more than …".
    pub reason: String,
}

pub(super) struct Scanned {
    pub manifest: Manifest,
    pub previous: Loaded,
    pub added_bytes: u64,
}

impl Store {
    /// The worktree now. Nothing is saved, so its contents are read from the worktree itself.
    pub fn look(&self, scan: Scan) -> Result<Manifest> {
        Ok(self.scan(scan, None)?.manifest)
    }

    pub(super) fn scan(&self, scan: Scan, room: Option<&Room>) -> Result<Scanned> {
        self.prepare()?;
        // It only spares work, so a damaged one is done without.
        let latest = || self.load(self.catalog.checkpoints.last()?.state).ok();
        let (manifest, previous) = std::thread::scope(|scope| {
            let previous = scope.spawn(latest);
            (
                self.find_files(scan),
                previous.join().ok().flatten().unwrap_or_default(),
            )
        });
        let mut manifest = manifest?;
        let mut earlier = previous.manifest.entries.iter().peekable();
        let mut unknown = Vec::new();
        for entry in &mut manifest.entries {
            while earlier
                .next_if(|earlier| earlier.name < entry.name)
                .is_some()
            {}
            let is_unchanged = |earlier: &&&Entry| {
                let state = FileState {
                    content: entry.state.content,
                    ..earlier.state
                };
                earlier.name == entry.name && state.is_settled && state == entry.state
            };
            match earlier
                .peek()
                .filter(is_unchanged)
                .and_then(|earlier| earlier.state.blob())
            {
                Some(id) => entry.state.content = Content::Blob(id),
                None if entry.state.content == Content::Unreadable => unknown.push(entry),
                None => {}
            }
        }
        let added_bytes = self.read_files(unknown, room)?;
        let has_vanished = |entry: &Entry| {
            let error = || {
                self.root
                    .join(git::path(&entry.name))
                    .symlink_metadata()
                    .err()
            };
            entry.state.content == Content::Unreadable
                && error().is_some_and(|error| error.kind() == ErrorKind::NotFound)
        };
        manifest.entries.retain(|entry| !has_vanished(entry));
        Ok(Scanned {
            manifest,
            previous,
            added_bytes,
        })
    }

    fn find_files(&self, scan: Scan) -> Result<Manifest> {
        let look_at = |names| stat::look_at(&self.root, names);
        let (mut entries, mut ignored) = (Vec::new(), Vec::new());
        let mut head_start = scan.head_start;
        let mut repositories = vec![Vec::new()];
        while let Some(prefix) = repositories.pop() {
            let Listing {
                tracked,
                mut untracked,
                ignored: ignored_here,
            } = self.list(&prefix, head_start.take())?;
            ignored.extend(ignored_here.iter().map(hash));
            untracked.retain(|name| {
                if find(&tracked, name).is_some() {
                    return false;
                }
                let is_own = || scan.own.includes(&self.root, git::path(name));
                let left_out = scan
                    .kept_out
                    .find(name)
                    .or_else(|| is_own().then(|| hash(name)));
                ignored.extend(left_out);
                left_out.is_none()
            });
            let mut found = tracked;
            found.extend(look_at(untracked)?);
            for Entry { name, .. } in found.extract_if(.., |entry| entry.state.is_folder()) {
                if git::is_linked_worktree(&self.root.join(git::path(&name))) {
                    ignored.push(hash(&name));
                } else if self.is_reached_without_a_link(&name) {
                    repositories.push([&name[..], b"/"].concat());
                }
            }
            // The first repository is the largest, and its list need not be copied.
            if entries.is_empty() {
                entries = found;
            } else {
                entries.append(&mut found);
            }
        }
        sort_by_name(&mut entries);
        let is_unlisted = |name: &Name| find(&entries, name).is_none();
        let also = scan.also.iter().flat_map(|manifest| &manifest.entries);
        let unlisted = also.filter(|entry| !entry.state.is_folder() && is_unlisted(&entry.name));
        let unlisted: Vec<Name> = unlisted.map(|entry| entry.name.clone()).collect();
        entries.extend(
            look_at(unlisted)?
                .into_iter()
                .filter(|entry| !entry.state.is_folder()),
        );

        // A path through what is now a link leads out of the worktree, or to a file that has its own entry.
        let (folders, links): (Vec<Entry>, Vec<Entry>) = look_at(folders_of(&entries))?
            .into_iter()
            .partition(|entry| entry.state.is_folder());
        entries.extend(folders);
        if !links.is_empty() {
            let links = Ignored::of(links.iter().map(|link| hash(&link.name)).collect());
            entries.retain(|entry| {
                !parents(&entry.name)
                    .next()
                    .is_some_and(|parent| links.covers(parent))
            });
        }
        sort_by_name(&mut entries);
        Ok(Manifest {
            entries,
            ignored: Ignored::of(ignored),
        })
    }

    fn is_reached_without_a_link(&self, name: &[u8]) -> bool {
        !parents(name).any(|parent| self.root.join(git::path(parent)).is_symlink())
    }

    /// Gives each its content, and saves that if there is `room`. Returns about how much disk it took.
    fn read_files(&self, mut files: Vec<&mut Entry>, room: Option<&Room>) -> Result<u64> {
        let size_of = |files: &[&mut Entry]| files.iter().map(|file| file.state.size).sum::<u64>();
        let mut lender = None;
        if let Some(room) = room {
            if files.len() >= BORROW_FROM_FILES || size_of(&files) >= BORROW_FROM_BYTES {
                lender = self.borrow(&mut files);
                files.retain(|file| file.state.blob().is_none());
            }
            let needed = size_of(&files);
            ensure!(
                needed <= room.bytes,
                "its {} MB of new content are more than {}",
                needed.div_ceil(MB),
                room.reason
            );
        }
        let read = parallel::map_files(&files, |file| -> io::Result<(FileState, u64)> {
            let mut state = file.state;
            let mut added_bytes = 0;
            match read_content(&self.root.join(git::path(&file.name)), &state) {
                Ok(content) if content.len() as u64 > MAX_FILE_BYTES => {
                    state.content = Content::TooLarge
                }
                Ok(content) => {
                    let id = git::blob_id(&content);
                    state.content = Content::Blob(id);
                    state.size = content.len() as u64;
                    if room.is_some() {
                        added_bytes = self.save_blob(&id, &content, lender.as_deref())?;
                    }
                }
                Err(_) => {}
            }
            Ok((state, added_bytes))
        });
        let mut total = 0;
        for (file, read) in files.into_iter().zip(read) {
            let (state, added_bytes) =
                read.with_context(|| format!("cannot write to {}", self.folder.display()))?;
            file.state = state;
            total += added_bytes;
        }
        Ok(total)
    }
}

fn sort_by_name(entries: &mut Vec<Entry>) {
    entries.sort_by(|one, other| one.name.cmp(&other.name));
    entries.dedup_by(|one, other| one.name == other.name);
}

fn folders_of(files: &[Entry]) -> Vec<Name> {
    let mut seen = rustc_hash::FxHashSet::default();
    for file in files {
        for parent in parents(&file.name) {
            if !seen.insert(parent) {
                break;
            }
        }
    }
    seen.into_iter().map(Name::from).collect()
}

/// At most one byte past the limit. An agent may have put a link or a pipe in the file's place since it was seen.
pub fn read_content(path: &Path, state: &FileState) -> io::Result<Vec<u8>> {
    if state.is_link() {
        return Ok(fs::read_link(path)?.into_os_string().into_encoded_bytes());
    }
    let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
    let file = File::options()
        .read(true)
        .custom_flags(flags.bits())
        .open(path)?;
    let mut content = Vec::with_capacity(state.size.min(MAX_FILE_BYTES) as usize + 1);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut content)?;
    Ok(content)
}
