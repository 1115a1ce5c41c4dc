//! A worktree's store on disk, and its lock.
//!
//! Every file is written under `tmp/` and then moved, and the catalog last. So a kill leaves at most unused files.

use super::catalog::Catalog;
use crate::system::files::{FileId, create_private_folder};
use crate::text::hash;
use crate::worktree::git::{self, Git};
use anyhow::{Context, Result, bail};
use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const LOCK_PAUSE: Duration = Duration::from_millis(2);
const CATALOG: &str = "catalog.json";
/// It names the worktree, for a person who looks into the store.
const ROOT: &str = "worktree";

/// The folder that holds every worktree's store.
#[derive(Clone)]
pub struct Stores(PathBuf);

/// Locked for as long as it is held.
pub struct Store {
    pub(super) folder: PathBuf,
    pub root: PathBuf,
    pub catalog: Catalog,
    _lock: File,
}

impl Stores {
    /// How long another process may keep a store to itself. A hook has 30 seconds in all.
    pub const PATIENCE: Duration = Duration::from_secs(20);

    pub fn in_folder(state: Option<PathBuf>) -> Result<Self> {
        let state = state.context("there is no folder for checkpoints; set HOME or JEV_HOME")?;
        Ok(Self(
            state.canonicalize().unwrap_or(state).join("checkpoints"),
        ))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    fn folder_of(&self, root: &Path) -> PathBuf {
        self.0.join(format!(
            "{:016x}",
            hash(root.as_os_str().as_encoded_bytes())
        ))
    }

    pub fn has(&self, root: &Path) -> bool {
        self.folder_of(root).join(CATALOG).exists()
    }

    /// As last written, without waiting for the store's lock.
    pub fn catalog(&self, root: &Path) -> Option<Catalog> {
        Catalog::parse(&fs::read(self.folder_of(root).join(CATALOG)).ok()?).ok()
    }

    pub(super) fn folders(&self) -> Vec<PathBuf> {
        let mut folders = children(&self.0);
        folders.retain(|folder| folder.is_dir());
        folders
    }

    /// Creates the store if need be.
    pub fn open(&self, root: &Path, patience: Duration) -> Result<Store> {
        let mut store = Store::lock(&self.folder_of(root), patience)?;
        store.root = root.into();
        Ok(store)
    }
}

/// Empty for a folder that is not there.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

pub(super) fn is_named(path: &Path, start: &str) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(start.as_bytes()))
}

/// The kernel drops it with the process, so none is ever stale.
fn lock_folder(folder: &Path, patience: Duration) -> Result<File> {
    let started = Instant::now();
    loop {
        create_private_folder(folder)?;
        let lock = File::open(folder)?;
        match lock.try_lock() {
            // Its last holder may have deleted the folder.
            Ok(()) if FileId::at(folder) == Some(FileId::of(&lock.metadata()?)) => return Ok(lock),
            Err(TryLockError::Error(error)) => return Err(error.into()),
            _ if started.elapsed() >= patience => bail!("another jev is using it"),
            _ => std::thread::sleep(LOCK_PAUSE),
        }
    }
}

impl Store {
    pub(super) fn lock(folder: &Path, patience: Duration) -> Result<Self> {
        let open = || -> Result<Self> {
            let lock = lock_folder(folder, patience)?;
            let catalog = match fs::read(folder.join(CATALOG)) {
                Err(error) if error.kind() == ErrorKind::NotFound => Catalog::default(),
                bytes => Catalog::parse(&bytes?)?,
            };
            Ok(Self {
                folder: folder.into(),
                root: PathBuf::new(),
                catalog,
                _lock: lock,
            })
        };
        let mut store = open()
            .with_context(|| format!("cannot open the checkpoints in {}", folder.display()))?;
        store.remove_leftovers();
        store.forget_checkpoints_without_a_state();
        Ok(store)
    }

    pub(super) fn remove_leftovers(&self) {
        let mut leftovers = children(&self.packs());
        leftovers.retain(|path| is_named(path, "tmp_"));
        for path in leftovers.into_iter().chain(children(&self.drafts())) {
            let _ = fs::remove_file(path);
        }
    }

    /// Makes it a repository that git accepts. `HEAD` comes last, and tells that the rest is there.
    pub(super) fn prepare(&self) -> Result<()> {
        if self.folder.join("HEAD").exists() {
            return Ok(());
        }
        for folder in ["objects/pack", "refs", "info", "states", "tmp"] {
            create_private_folder(&self.folder.join(folder))?;
        }
        // In a state folder that is inside a worktree, this keeps `git add` and `git clean` away.
        self.write("../.gitignore", b"*\n")?;
        self.write(ROOT, self.root.as_os_str().as_encoded_bytes())?;
        Ok(self.write("HEAD", b"ref: refs/heads/none\n")?)
    }

    pub(super) fn packs(&self) -> PathBuf {
        self.folder.join("objects/pack")
    }

    pub(super) fn drafts(&self) -> PathBuf {
        self.folder.join("tmp")
    }

    /// Whole or not at all. `name` is from the store's folder.
    pub(super) fn write(&self, name: impl AsRef<Path>, content: &[u8]) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(self.drafts())?;
        draft.as_file_mut().write_all(content)?;
        draft.persist(self.folder.join(name))?;
        Ok(())
    }

    pub(super) fn save_catalog(&self) -> Result<()> {
        Ok(self.write(CATALOG, &serde_json::to_vec(&self.catalog)?)?)
    }

    /// The catalog goes first, so that a kill leaves no checkpoint without its files.
    pub(super) fn remove(self) -> Result<()> {
        let _ = fs::remove_file(self.folder.join(CATALOG));
        let _ = fs::remove_file(self.folder.join("HEAD"));
        Ok(fs::remove_dir_all(&self.folder)?)
    }

    /// Git with the store as its repository, which has no hook, filter or index.
    pub(super) fn git(
        &self,
        folder: &Path,
        arguments: &[&str],
        input: Option<Vec<u8>>,
    ) -> Result<Git> {
        let mut command = git::isolated(folder);
        command
            .env("GIT_DIR", &self.folder)
            .env("GIT_WORK_TREE", folder);
        Git::of(command, arguments, input)
    }
}
