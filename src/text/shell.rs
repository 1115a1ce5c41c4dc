//! Commands that a person is to paste.

use std::path::Path;

pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or(word.into(), String::from)
}

pub fn go_to(folder: &Path) -> String {
    format!("cd {}", quoted(&folder.to_string_lossy()))
}
