//! Flags, the environment and config files, resolved once into [`Settings`].

mod checkouts;
mod env;
mod file;
mod keys;
mod layers;
mod problem;
mod project;
pub mod providers;
mod read;
mod syntax;
mod typed;
mod variables;

pub use checkouts::{linked_git_dir, main_checkout, worktree_around};
pub use env::Env;
pub use file::{Checkpoints, File, FilterMode, check_glob};
pub use problem::Problem;
pub use syntax::JSONC;
pub use typed::typed_command;
pub use variables::{AgentVariables, LINKS_TO_A_RUN, Variables, WatchingRun};

use crate::policy::{Mode, idle};
use anyhow::{Context, Result, anyhow, ensure};
use layers::Layers;
use problem::Kind;
use std::{fmt::Display, num::NonZeroU32, path::Path, path::PathBuf, str::FromStr, time::Duration};

pub const DEFAULT_REPLAY_FILE: &str = ".jev/replay/cases.jsonl";

pub struct Settings {
    pub env: Env,
    /// `None` when the working directory was deleted.
    pub cwd: Option<PathBuf>,
    /// The root of the git worktree around `cwd`.
    pub worktree: Option<PathBuf>,
    pub user: File,
    /// The user's config with the project's laid over it. The gate never takes a provider from it.
    pub layered: File,
    pub project_file: Option<PathBuf>,
    pub idle_launches: u32,
    pub timeout: Option<Duration>,
    pub notify: Option<String>,
    pub notify_success: bool,
    /// What could not be read. A launch in `shadow` or `guard` reports these and goes on.
    pub problems: Vec<Problem>,
    chosen_mode: Option<(Mode, &'static str)>,
}

impl Settings {
    /// For commands other than the gate. An unknown key is a warning, and any other problem an error.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        Self::load_needing(folder, |_| true)
    }

    /// For commands that need nothing but the archive's place. A bad value of any other key is a warning.
    pub fn load_for_archive() -> Result<Self> {
        Self::load_needing(None, |key| key == "databasePath")
    }

    fn load_needing(folder: Option<&Path>, is_needed: fn(&str) -> bool) -> Result<Self> {
        let mut settings = Self::load_leniently(folder, None)?;
        let mut errors = Vec::new();
        for problem in settings.problems.drain(..) {
            let is_error = match problem.kind {
                Kind::BrokenFile => true,
                Kind::BadValue(key) => is_needed(key),
                Kind::NoEffect => false,
            };
            if is_error {
                errors.push(problem.message);
            } else {
                crate::system::tell(format!("jev: warning: {problem}"));
            }
        }
        ensure!(errors.is_empty(), "{}", errors.join("; "));
        Ok(settings)
    }

    /// Fails only when the mode is misspelt, since nothing can be decided without it.
    pub fn load_leniently(folder: Option<&Path>, mode_flag: Option<Mode>) -> Result<Self> {
        let env = Env;
        let chosen_mode = match mode_flag {
            Some(mode) => Some((mode, "--mode")),
            None => env
                .parsed::<Mode>("JEV_MODE")?
                .map(|mode| (mode, "JEV_MODE")),
        };
        let cwd = match folder {
            Some(folder) => Some(
                folder
                    .canonicalize()
                    .with_context(|| format!("cannot use {}", folder.display()))?,
            ),
            None => std::env::current_dir().ok(),
        };
        let worktree = cwd.as_deref().and_then(worktree_around).map(Path::to_owned);
        let main = worktree.as_deref().and_then(main_checkout);
        // The config may be one that git does not track, and so is only in the main checkout.
        let shared_file = || {
            let main = main.as_deref()?;
            let within = cwd.as_deref()?.strip_prefix(worktree.as_deref()?).ok()?;
            project::find(&main.join(within), Some(main))
        };
        let project_file = env
            .path("JEV_CONFIG")
            .or_else(|| project::find(cwd.as_deref()?, worktree.as_deref()))
            .or_else(shared_file);

        let Layers {
            mut user,
            layered,
            mut problems,
        } = layers::load(env.user_config().as_deref(), project_file.as_deref())?;
        if let Some(cwd) = &cwd {
            checkouts::follow_linked_projects(&mut user, cwd);
        }
        if let Some((main, linked)) = main.as_deref().zip(worktree.as_deref()) {
            checkouts::share_projects(&mut user, main, linked);
        }
        let timeout = variable::<NonZeroU32>(env, "JEV_TIMEOUT_MS", &mut problems)
            .map(u32::from)
            .or(user.timeout_ms)
            .map(|ms| Duration::from_millis(ms.into()));
        let idle_launches = variable(env, "JEV_IDLE_LAUNCHES", &mut problems)
            .unwrap_or_else(|| stricter_idle_limit(&user, &layered));
        let notify = env.text("JEV_NOTIFY").or_else(|| user.notify.clone());
        Ok(Self {
            notify,
            notify_success: user.notify_success,
            env,
            cwd,
            worktree,
            user,
            layered,
            project_file,
            idle_launches,
            timeout,
            problems,
            chosen_mode,
        })
    }

    /// For a hook, whose agent may have gone into a submodule or a nested repository of its project.
    pub fn load_for_a_hook(folder: Option<&Path>, mode_flag: Option<Mode>) -> Result<Self> {
        let settings = Self::load_leniently(folder, mode_flag)?;
        match settings.enclosing_project() {
            Some(outer) => Self::load_for_a_hook(Some(outer), mode_flag),
            None => Ok(settings),
        }
    }

    /// The folder just outside this worktree, if the project is a worktree around it.
    fn enclosing_project(&self) -> Option<&Path> {
        let inner = self.worktree.as_deref()?;
        let mut folders = self.cwd.as_deref()?.ancestors();
        let listed = folders.find(|folder| self.user.projects.contains_key(*folder));
        let is_enclosed = match listed {
            Some(project) if project.starts_with(inner) => false,
            Some(project) => worktree_around(project).is_some(),
            None => checkouts::superproject(inner).is_some(),
        };
        inner.parent().filter(|_| is_enclosed)
    }

    /// The mode in force, and where it came from. A project's config can only make it stricter.
    pub fn mode_and_source(&self, default: Mode) -> (Mode, &'static str) {
        self.chosen_mode.unwrap_or_else(|| {
            let own = self.for_this_project(|entry| entry.mode).or(self.user.mode);
            let own = own.map_or((default, "the default"), |mode| (mode, "the user's config"));
            let project = self.layered.project_mode.filter(|&project| project > own.0);
            project.map_or(own, |mode| (mode, "the project's config"))
        })
    }

    pub fn mode(&self, default: Mode) -> Mode {
        self.mode_and_source(default).0
    }

    /// A setting that the user's config keeps under the nearest enclosing project path.
    pub fn for_this_project<T>(
        &self,
        setting: impl Fn(&file::ProjectEntry) -> Option<T>,
    ) -> Option<T> {
        self.cwd
            .as_deref()?
            .ancestors()
            .find_map(|folder| setting(self.user.projects.get(folder)?))
    }

    /// The folder that the project's config belongs to, else the working directory.
    pub fn project_folder(&self) -> Result<&Path> {
        let around_config = self
            .project_file
            .as_deref()
            .filter(|_| self.env.os("JEV_CONFIG").is_none())
            .and_then(|file| file.parent()?.parent());
        around_config
            .or(self.cwd.as_deref())
            .map_or_else(|| self.root(), Ok)
    }

    /// The decision layer's log, and the folder that it must stay inside unless the user named it.
    pub fn replay_file(&self) -> Result<(PathBuf, Option<&Path>)> {
        if let Some(path) = self.env.path("JEV_REPLAY_CASES") {
            return Ok((std::path::absolute(path)?, None));
        }
        let (folder, configured) = (self.project_folder()?, self.layered.replay_cases.as_deref());
        let is_the_users = configured.is_some() && configured == self.user.replay_cases.as_deref();
        Ok((
            folder.join(configured.unwrap_or(DEFAULT_REPLAY_FILE.as_ref())),
            (!is_the_users).then_some(folder),
        ))
    }

    /// The archive. A project's config may move it only within the project, whatever links are on the way.
    pub fn recall_file(&self) -> Result<Option<PathBuf>> {
        let Some(configured) = &self.layered.database_path else {
            let in_state = |folder: PathBuf| {
                folder
                    .canonicalize()
                    .unwrap_or(folder)
                    .join("recall.sqlite")
            };
            return Ok(self.env.state_folder().map(in_state));
        };
        let folder = self.project_folder()?;
        let path = folder.join(configured);
        let existing = path
            .ancestors()
            .find(|part| part.symlink_metadata().is_ok());
        let is_inside = existing
            .and_then(|part| part.canonicalize().ok())
            .is_some_and(|real| real.starts_with(folder));
        let is_the_users = self.user.database_path.as_ref() == Some(configured);
        ensure!(
            is_the_users || is_inside,
            "databasePath leads out of the project"
        );
        Ok(Some(path))
    }

    /// The worktree, or outside git the working directory.
    pub fn root(&self) -> Result<&Path> {
        let root = self.worktree.as_deref().or(self.cwd.as_deref());
        root.ok_or_else(|| {
            anyhow!("the working directory no longer exists; change to one that does")
        })
    }
}

/// A variable's value. One that does not parse is reported, and counts as unset.
fn variable<T: FromStr<Err: Display>>(
    env: Env,
    name: &'static str,
    problems: &mut Vec<Problem>,
) -> Option<T> {
    match env.parsed(name) {
        Ok(value) => value,
        Err(error) => {
            problems.push(Problem::in_variable(name, &error));
            None
        }
    }
}

/// A project may lower the limit or turn it on, and nothing else. 0 is off.
fn stricter_idle_limit(user: &File, layered: &File) -> u32 {
    let own = user.idle_launches.unwrap_or(idle::DEFAULT_LIMIT);
    match layered.idle_launches {
        None | Some(0) => own,
        Some(project) if own == 0 => project,
        Some(project) => project.min(own),
    }
}
