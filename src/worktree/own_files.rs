//! The files in a worktree that are jev's, and so are not the agent's work.

use crate::system::files::FileId;
use crate::text::hash;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct OwnFiles {
    /// Databases and the replay file, by their full paths.
    pub stores: Vec<PathBuf>,
    /// Where this process's output goes.
    pub open_outputs: Vec<FileId>,
    /// Where that of earlier ones went, by [`path_hash`].
    pub known_outputs: HashSet<u64>,
}

/// Of a path within its worktree.
pub fn path_hash(path: &Path) -> u64 {
    hash(path.as_os_str().as_encoded_bytes())
}

impl OwnFiles {
    pub fn includes(&self, root: &Path, path: &Path) -> bool {
        let full_path = root.join(path);
        self.is_known(path, &full_path)
            || FileId::at(&full_path).is_some_and(|id| self.open_outputs.contains(&id))
    }

    pub(super) fn is_known(&self, path: &Path, full_path: &Path) -> bool {
        self.known_outputs.contains(&path_hash(path))
            || self.stores.iter().any(|store| full_path.starts_with(store))
    }
}
