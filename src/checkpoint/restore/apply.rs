//! Carrying a restore out. Each file is replaced in one step, so after a kill the same command finishes the rest.

use super::Restore;
use crate::checkpoint::DRAFT;
use crate::checkpoint::manifest::{Entry, FileState};
use crate::checkpoint::store::{Store, children};
use crate::worktree::git;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const OWNER_ALL: u32 = 0o700;

struct Writer<'a> {
    root: &'a Path,
    saved_at: SystemTime,
    /// Read-only folders that were opened, with the permissions that they had.
    opened: BTreeMap<PathBuf, u32>,
}

impl Store {
    pub(super) fn apply(&self, restore: &Restore) -> Result<()> {
        let plan = &restore.plan;
        let files: Vec<&FileState> = plan.writes.iter().map(|entry| &entry.state).collect();
        self.each_content(&files, |_, _| Ok(()))
            .context("nothing was restored")?;
        let mut writer = Writer {
            root: &self.root,
            saved_at: restore.saved_at,
            opened: BTreeMap::new(),
        };
        let mut change = || -> Result<()> {
            for name in &plan.removals {
                writer.at(name, "remove", Writer::remove)?;
            }
            for name in plan.spare_folders.iter().rev() {
                let _ = writer.at(name, "remove", Writer::remove_empty_folder);
            }
            self.each_content(&files, |index, content| {
                let Entry { name, state } = &plan.writes[index];
                writer.at(name, "write", |writer, path| {
                    writer.write(path, state, &content)
                })
            })
        };
        let changed = change();
        writer.close_folders();
        changed?;
        // The innermost first, since a folder's own permissions may shut us out.
        for Entry { name, state } in plan.modes.iter().rev() {
            writer.at(name, "set the permissions of", |writer, path| {
                writer.set_mode(path, state)
            })?;
        }
        Ok(())
    }
}

impl Writer<'_> {
    fn at(
        &mut self,
        name: &[u8],
        verb: &str,
        work: impl FnOnce(&mut Self, &Path) -> Result<()>,
    ) -> Result<()> {
        let path = self.root.join(git::path(name));
        work(self, &path).with_context(|| {
            format!(
                "the restore is not finished: cannot {verb} {}",
                path.display()
            )
        })
    }

    /// Makes the folder exist, and be writable.
    fn open_folder(&mut self, folder: &Path) -> io::Result<()> {
        let Ok(metadata) = folder.metadata() else {
            self.open_folder(folder.parent().unwrap_or(self.root))?;
            return fs::create_dir(folder);
        };
        let mode = metadata.permissions().mode();
        if mode & OWNER_ALL != OWNER_ALL {
            fs::set_permissions(folder, Permissions::from_mode(mode | OWNER_ALL))?;
            self.opened.insert(folder.into(), mode);
        }
        Ok(())
    }

    fn close_folders(&mut self) {
        for (folder, mode) in std::mem::take(&mut self.opened).into_iter().rev() {
            if self.is_plain(&folder) && folder.is_dir() {
                let _ = fs::set_permissions(folder, Permissions::from_mode(mode));
            }
        }
    }

    /// It is there, and no link leads to it.
    fn is_plain(&self, path: &Path) -> bool {
        path.exists()
            && !path
                .ancestors()
                .take_while(|part| *part != self.root)
                .any(Path::is_symlink)
    }

    fn ensure_it_is_saved(&self, path: &Path) -> Result<()> {
        let modified = path
            .symlink_metadata()
            .and_then(|metadata| metadata.modified());
        let is_fresh = modified.is_ok_and(|at| self.saved_at < at && at <= SystemTime::now());
        ensure!(
            !is_fresh || path.is_dir(),
            "something else is writing to it; stop that, and run this again"
        );
        Ok(())
    }

    fn remove(&mut self, path: &Path) -> Result<()> {
        self.ensure_it_is_saved(path)?;
        self.open_folder(path.parent().unwrap_or(self.root))?;
        Ok(remove_if_there(path)?)
    }

    fn remove_empty_folder(&mut self, folder: &Path) -> Result<()> {
        self.open_folder(folder.parent().unwrap_or(self.root))?;
        Ok(fs::remove_dir(folder)?)
    }

    /// Fails at anything in it that is no folder.
    fn remove_empty_tree(&mut self, folder: &Path) -> Result<()> {
        for child in children(folder).iter().filter(|child| !child.is_symlink()) {
            self.remove_empty_tree(child)?;
        }
        self.remove_empty_folder(folder)
    }

    fn write(&mut self, path: &Path, state: &FileState, content: &[u8]) -> Result<()> {
        self.ensure_it_is_saved(path)?;
        let folder = path.parent().unwrap_or(self.root);
        self.open_folder(folder)?;
        if path.is_dir() && !path.is_symlink() {
            self.remove_empty_tree(path)?;
        }
        let draft = folder.join(DRAFT);
        remove_if_there(&draft)?;
        let placed = write_draft(&draft, state, content).and_then(|()| fs::rename(&draft, path));
        Ok(placed.inspect_err(|_| drop(fs::remove_file(&draft)))?)
    }

    fn set_mode(&mut self, path: &Path, state: &FileState) -> Result<()> {
        // A folder that held only unsaved files has not come back.
        if self.is_plain(path) && path.is_dir() == state.is_folder() {
            fs::set_permissions(path, Permissions::from_mode(state.permissions()))?;
        }
        Ok(())
    }
}

fn write_draft(draft: &Path, state: &FileState, content: &[u8]) -> io::Result<()> {
    if state.is_link() {
        return symlink(git::path(content), draft);
    }
    let mut file = fs::File::options()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(draft)?;
    file.write_all(content)?;
    file.set_permissions(Permissions::from_mode(state.permissions()))
}

fn remove_if_there(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
