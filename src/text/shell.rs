//! Commands that a person is to paste.

use std::path::Path;

pub fn quoted(word: &str) -> String {
    // Bash's and zsh's quotes, which keep a prompt of several lines on one.
    if word.contains(['\n', '\t']) {
        let escaped = word.replace('\\', "\\\\").replace('\'', "\\'");
        return format!("$'{}'", escaped.replace('\n', "\\n").replace('\t', "\\t"));
    }
    shlex::try_quote(word).map_or(word.into(), String::from)
}

pub fn go_to(folder: &Path) -> String {
    format!("cd {}", quoted(&folder.to_string_lossy()))
}
