//! Worktrees as the reader sees them from where they stand.

use crate::config::{Env, worktree_around};
use crate::text::{shell::go_to, terminal::single_line};
use std::path::{Path, PathBuf};

pub struct Place {
    home: Option<PathBuf>,
    worktree: Option<PathBuf>,
}

impl Place {
    pub fn here(env: Env) -> Self {
        let folder = std::env::current_dir().ok();
        Self {
            home: env.path("HOME").filter(|home| home.parent().is_some()),
            worktree: folder.map(|folder| worktree_around(&folder).unwrap_or(&folder).into()),
        }
    }

    /// For a page, which is read from nowhere in particular.
    pub fn elsewhere(self) -> Self {
        Self {
            worktree: None,
            ..self
        }
    }

    pub fn short(&self, worktree: &str) -> String {
        let under_home = self
            .home
            .as_ref()
            .and_then(|home| Path::new(worktree).strip_prefix(home).ok());
        single_line(&match under_home {
            Some(path) => Path::new("~").join(path).display().to_string(),
            None => worktree.into(),
        })
    }

    /// A command that works only in that worktree.
    pub fn command_in(&self, worktree: &str, command: &str) -> String {
        match self.worktree.as_deref() == Some(Path::new(worktree)) {
            true => command.into(),
            false => format!("{} && {command}", go_to(worktree.as_ref())),
        }
    }
}
