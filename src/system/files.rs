//! File identity, and folders that only their owner can read.

use std::{fs, io, os::unix::fs::DirBuilderExt, os::unix::fs::MetadataExt, path::Path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileId(u64, u64);

impl FileId {
    pub fn of(metadata: &fs::Metadata) -> Self {
        Self(metadata.dev(), metadata.ino())
    }

    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
}

/// Replaces a file's content in one step. A link is followed, and an existing file keeps its permissions.
pub fn replace(path: &Path, content: &[u8], mode_if_new: u32) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let mut draft = tempfile::Builder::new()
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(mode_if_new))
        .tempfile_in(folder)?;
    if let Ok(existing) = path.metadata() {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    io::Write::write_all(&mut draft, content)?;
    draft.as_file().sync_all()?;
    draft
        .persist(path)
        .map(drop)
        .map_err(|failure| failure.error)
}

pub struct DiskSpace {
    /// What an ordinary user may still write.
    pub free: u64,
    pub total: u64,
}

#[allow(clippy::unnecessary_cast, reason = "the widths differ between systems")]
pub fn disk_space(path: &Path) -> io::Result<DiskSpace> {
    let disk = nix::sys::statvfs::statvfs(path)?;
    let block = disk.fragment_size() as u64;
    Ok(DiskSpace {
        free: (disk.blocks_available() as u64).saturating_mul(block),
        total: (disk.blocks() as u64).saturating_mul(block),
    })
}
