//! Finding the agent's executable.

use super::files::FileId;
use std::{ffi::OsStr, fmt, io, path::Path, path::PathBuf};

/// Why an agent did not start. The shell's exit codes tell the two causes apart.
#[derive(Debug)]
pub struct NotRunnable {
    pub exit_code: u8,
    message: String,
}

impl NotRunnable {
    pub fn from_start(program: &Path, error: &io::Error) -> Self {
        let exit_code = if error.kind() == io::ErrorKind::NotFound {
            127
        } else {
            126
        };
        Self {
            exit_code,
            message: format!("cannot start {}: {error}", program.display()),
        }
    }
}

impl fmt::Display for NotRunnable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for NotRunnable {}

/// The first executable of that name that is not this program under another name.
pub fn find(name: &OsStr, search_path: Option<&OsStr>) -> Result<PathBuf, NotRunnable> {
    let ourselves = std::env::current_exe()
        .ok()
        .and_then(|path| FileId::at(&path));
    let is_other = |path: &PathBuf| FileId::at(path).is_some_and(|id| Some(id) != ourselves);
    if let Some(found) = which::which_in_all(name, search_path, ".")
        .into_iter()
        .flatten()
        .find(is_other)
    {
        return Ok(found);
    }
    let places: Vec<PathBuf> = if name.as_encoded_bytes().contains(&b'/') {
        vec![name.into()]
    } else {
        search_path
            .into_iter()
            .flat_map(std::env::split_paths)
            .map(|folder| folder.join(name))
            .collect()
    };
    Err(match places.iter().find(|path| is_other(path)) {
        Some(path) => NotRunnable {
            exit_code: 126,
            message: format!("{} is not executable", path.display()),
        },
        None => NotRunnable {
            exit_code: 127,
            message: format!(
                "{} was not found on PATH; install it, or add its folder to PATH",
                name.display()
            ),
        },
    })
}
