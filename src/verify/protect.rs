//! Paths that the agent may not change.

use crate::config::Settings;
use glob::{MatchOptions, Pattern};
use serde::{Deserialize, Serialize};
use std::path::Path;

const WITHIN_ONE_NAME: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// Globs from the worktree's root.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Protected(Vec<String>);

impl Protected {
    /// The globs of the flag and of both configs.
    pub fn of(settings: &Settings, given: &[String]) -> Self {
        let mut protected = Self::default();
        let (Ok(root), Some(cwd)) = (settings.root(), settings.cwd.as_deref()) else {
            return protected;
        };
        let project = settings.project_folder().ok();
        let project = project
            .filter(|folder| folder.starts_with(root))
            .unwrap_or(root);
        let layered = &settings.layered.protect;
        let projects = if *layered == settings.user.protect {
            &[][..]
        } else {
            layered
        };
        for (globs, folder) in [
            (given, cwd),
            (&settings.user.protect, root),
            (projects, project),
        ] {
            for glob in globs {
                protected.add(glob, folder, root);
            }
        }
        // Or the agent could free the next run of them.
        let config = settings
            .project_file
            .as_deref()
            .filter(|_| !projects.is_empty());
        if let Some(config) = config.and_then(|file| file.strip_prefix(root).ok()) {
            protected.0.push(Pattern::escape(&config.to_string_lossy()));
        }
        protected
    }

    /// As in `.gitignore`: from the `folder` that it was given in, and at any depth if it has no slash before its end.
    fn add(&mut self, glob: &str, folder: &Path, root: &Path) {
        let glob = glob.trim_end_matches('/');
        let mut path = folder.to_owned();
        let mut rest = match Path::new(glob).strip_prefix(root) {
            Ok(within) => {
                path = root.into();
                within.to_str().unwrap_or(glob)
            }
            Err(_) => glob.trim_start_matches("./").trim_start_matches('/'),
        };
        while let Some(above) = rest.strip_prefix("../") {
            path.pop();
            rest = above;
        }
        let Ok(within) = path.strip_prefix(root) else {
            return;
        };
        let depth = if glob.contains('/') { "" } else { "**" };
        let start = Pattern::escape(&within.to_string_lossy());
        let parts = [&start, depth, rest].into_iter();
        let parts: Vec<&str> = parts.filter(|part| !matches!(*part, "" | ".")).collect();
        self.0.push(parts.join("/"));
    }

    /// A folder that matches protects all that is in it.
    pub fn matcher(&self) -> impl Fn(&str) -> bool + use<> {
        let patterns: Vec<Pattern> = self.0.iter().flat_map(|glob| Pattern::new(glob)).collect();
        move |path| {
            patterns.iter().any(|pattern| {
                let mut places = Path::new(path).ancestors();
                places.any(|place| pattern.matches_path_with(place, WITHIN_ONE_NAME))
            })
        }
    }

    /// The globs that match none of these files.
    pub fn unmatched<'a>(&self, paths: impl Iterator<Item = &'a str> + Clone) -> Vec<&str> {
        let is_unmatched =
            |glob: &&String| !paths.clone().any(Self(vec![(*glob).clone()]).matcher());
        self.0
            .iter()
            .filter(is_unmatched)
            .map(String::as_str)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_reads_as_in_gitignore() {
        for (glob, folder, protected, free) in [
            ("tests", "/r", "a/tests/b/c.py", "tests.py"),
            ("tests/", "/r", "tests/c.py", "src/a.py"),
            ("tests/**", "/r", "tests/b/.c", "a/tests/c.py"),
            ("./tests/*", "/r", "tests/b/c.py", "a/tests/c.py"),
            ("*.snap", "/r", "a/b.snap", "a/b.snaps"),
            ("src/*.py", "/r", "src/a.py", "src/a/b.py"),
            ("/a.py", "/r", "a.py", "b/a.py"),
            ("/r/a.py", "/r/b", "a.py", "b/a.py"),
            ("a.py", "/r/[b]", "[b]/c/a.py", "a.py"),
            ("../c/*", "/r/b", "c/a.py", "b/c/a.py"),
        ] {
            let mut globs = Protected::default();
            globs.add(glob, Path::new(folder), Path::new("/r"));
            assert!(globs.matcher()(protected), "{glob} {protected}");
            assert!(!globs.matcher()(free), "{glob} {free}");
        }
    }
}
