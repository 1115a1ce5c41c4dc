//! The user's config, and the project's laid over it key by key.

use super::file::File;
use super::problem::Problem;
use super::read::{self, Contents, Owner};
use super::syntax::Entry;
use anyhow::Result;
use std::{io::ErrorKind, path::Path};

pub struct Layers {
    pub user: File,
    pub layered: File,
    pub problems: Vec<Problem>,
}

pub fn load(user_file: Option<&Path>, project_file: Option<&Path>) -> Result<Layers> {
    let own = match user_file {
        Some(file) if !is_absent(file) => read::read(file, Owner::User),
        _ => Contents::default(),
    };
    let project = match project_file {
        Some(file) => read::read(file, Owner::Project),
        None => Contents::default(),
    };

    let mut user = read::assemble(&own.entries)?;
    user.routing_doubt = own.routing_doubt.clone();

    // In one file `provider` wins over `jev_provider`, but the user's must not win over the project's.
    let sets = |entry: &Entry, name: &str| entry.path == [name];
    let names_a_chain = project
        .entries
        .iter()
        .any(|entry| sets(entry, "jev_provider"));
    let inherited = own
        .entries
        .iter()
        .filter(|entry| !(names_a_chain && sets(entry, "provider")));
    let mut layered = read::assemble(inherited.chain(&project.entries))?;
    layered.project_mode = read::assemble(&project.entries)?.mode;
    layered.routing_doubt = own.routing_doubt.or(project.routing_doubt);

    Ok(Layers {
        user,
        layered,
        problems: [own.problems, project.problems].concat(),
    })
}

/// A file behind a closed folder or a dangling link is not absent: it may say `local_only`.
fn is_absent(file: &Path) -> bool {
    let is_dangling = |path: &Path| path.is_symlink() && !path.exists();
    match file.symlink_metadata().map_err(|error| error.kind()) {
        Err(ErrorKind::NotFound) => !file.parent().is_some_and(is_dangling),
        Err(ErrorKind::NotADirectory) => true,
        _ => false,
    }
}
