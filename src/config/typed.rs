//! The command that started this process, as a person would type it again.

use super::Env;
use crate::text::Clean;
use crate::text::shell::{go_to, quoted};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

/// A longer one, which has a whole prompt in it, is of no use on a terminal.
const MAX_BYTES: usize = 1000;
/// Those that decide which session a launch belongs to, and how it is judged.
const VARIABLES: &[&str] = &["JEV_MODE", "JEV_SESSION", "JEV_INTENT"];

/// What cannot be shown is named in a comment, so that nothing wrong is pasted.
pub fn typed_command(env: Env) -> Clean {
    let folder = std::env::current_dir().unwrap_or_default();
    let go_there = go_to(&folder);
    let mut words = Vec::new();
    for name in VARIABLES {
        words.extend(
            env.text(name)
                .map(|value| format!("{name}={}", quoted(&value))),
        );
    }
    words.extend(std::env::args_os().map(|word| quoted(&word.to_string_lossy())));
    let command = words.join(" ");
    let is_shown_as_it_is = command.len() <= MAX_BYTES
        && !command.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER)
        && *Clean::new(&command) == command;
    Clean::new(match is_shown_as_it_is {
        true => format!("{go_there} && {command}{}", stdin()),
        false => format!("{go_there}  # and give the same command again"),
    })
}

fn stdin() -> String {
    let kind = Path::new("/dev/stdin")
        .metadata()
        .map(|stdin| stdin.file_type());
    let file = std::fs::read_link("/proc/self/fd/0")
        .ok()
        .filter(|path| path.is_file());
    match (file, kind) {
        (Some(path), _) => format!(" <{}", quoted(&path.to_string_lossy())),
        (None, Ok(kind)) if kind.is_file() || kind.is_fifo() => "  # with the same stdin".into(),
        _ => String::new(),
    }
}
