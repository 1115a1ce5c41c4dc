//! Reads what git and `diff -u` write: renames, colour, mails, merges and all.

use super::{FileChange, Hunk, paths};
use crate::text::terminal::without_escapes;
use anyhow::{Result, ensure};

type Lines<'a> = std::str::Lines<'a>;

pub fn parse(text: &str) -> Result<Vec<FileChange>> {
    ensure!(
        text.trim_end().contains('\n') || !text.contains("\r@@ "),
        "its lines end in CR alone; save it with LF or CRLF"
    );
    let is_coloured = text.lines().take(200).any(|line| line.starts_with('\x1b'));
    let text = if is_coloured {
        without_escapes(text)
    } else {
        text.into()
    };
    let (mut files, mut lines) = (Vec::<FileChange>::new(), text.lines());
    // Between `diff --git` and its first hunk, where git has named the file already.
    let mut in_git_header = false;
    let (mut old_root, mut only_in) = (None, Vec::new());
    while let Some(line) = lines.next() {
        if let Some(path) = git_header(line) {
            files.push(FileChange {
                old_path: path.clone(),
                new_path: path,
                ..FileChange::default()
            });
            in_git_header = true;
        } else if let Some((old, new)) = name_pair(line, &lines) {
            lines.next();
            let (old, new) = (paths::side(old), paths::side(new));
            old_root = old
                .as_ref()
                .and_then(|old| Some(format!("{}/", old.split_once('/')?.0)))
                .or(old_root);
            match files
                .last_mut()
                .filter(|file| in_git_header && file.path() != "unknown")
            {
                Some(file) => {
                    (file.old_path, file.new_path) =
                        (old.and(file.old_path.take()), new.and(file.new_path.take()));
                }
                None => files.push(named_by(old, new)),
            }
            in_git_header = false;
        } else if line.starts_with("@@") {
            if files.is_empty() {
                files.push(FileChange::default());
            }
            let file = files.last_mut().expect("one was just added");
            let (hunk, complete) = hunk(line, &mut lines);
            file.unread = file
                .unread
                .or((!complete).then_some("a hunk is shorter than its header says"));
            if hunk
                .marked(b'+')
                .chain(hunk.marked(b'-'))
                .take(1)
                .any(|text| text.starts_with("Subproject commit "))
            {
                file.unread = Some("it is a submodule");
            }
            file.hunks.push(hunk);
            in_git_header = false;
        } else if let Some(file) = files
            .last_mut()
            .filter(|_| in_git_header && !line.starts_with("Submodule "))
        {
            in_git_header = extended_header(line, file);
        } else if let Some((folder, name)) = line
            .strip_prefix("Only in ")
            .and_then(|rest| rest.split_once(": "))
        {
            only_in.push(format!("{}/{name}", folder.trim_end_matches('/')));
        } else if let Some(names) = line
            .strip_prefix("Binary files ")
            .and_then(|rest| rest.strip_suffix(" differ"))
        {
            let (old, new) = names.split_once(" and ").unwrap_or((names, names));
            files.push(FileChange {
                unread: Some("it is binary"),
                ..named_by(paths::side(old), paths::side(new))
            });
        } else if let Some(name) = line
            .strip_prefix("Submodule ")
            .filter(|rest| rest.contains(".."))
        {
            let path = name.split(' ').next().map(str::to_owned);
            files.push(FileChange {
                unread: Some("it is a submodule"),
                ..named_by(path.clone(), path)
            });
        }
    }
    for path in only_in {
        let unread = Some("the diff names it without its content; use diff -N");
        files.push(
            match old_root.as_deref().and_then(|root| path.strip_prefix(root)) {
                Some(deleted) => FileChange {
                    unread,
                    ..named_by(Some(deleted.into()), None)
                },
                None => FileChange {
                    unread,
                    ..named_by(None, Some(path))
                },
            },
        );
    }
    ensure!(
        !files.is_empty() || text.trim().is_empty(),
        "it is not a unified diff; write one with git diff or diff -u"
    );
    Ok(files)
}

fn git_header(line: &str) -> Option<Option<String>> {
    let merged = line
        .strip_prefix("diff --cc ")
        .or(line.strip_prefix("diff --combined "));
    merged
        .map(|name| Some(paths::unquote(name)))
        .or_else(|| line.strip_prefix("diff --git ").map(paths::of_git_header))
}

fn name_pair<'a>(line: &'a str, rest: &Lines<'a>) -> Option<(&'a str, &'a str)> {
    Some((
        line.strip_prefix("--- ")?,
        rest.clone().next()?.strip_prefix("+++ ")?,
    ))
}

fn named_by(old: Option<String>, new: Option<String>) -> FileChange {
    let (old_path, new_path) = match (old, new) {
        // Without git's rename lines, two names (`x.orig` and `x`) are versions of one file.
        (Some(old), Some(new)) => {
            let path = paths::shared(&old, &new)
                .map_or_else(|| paths::without_prefix(&new), str::to_owned);
            (Some(path.clone()), Some(path))
        }
        (old, new) => (
            old.as_deref().map(paths::without_prefix),
            new.as_deref().map(paths::without_prefix),
        ),
    };
    FileChange {
        old_path,
        new_path,
        ..FileChange::default()
    }
}

/// Says whether the header goes on.
fn extended_header(line: &str, file: &mut FileChange) -> bool {
    if let Some(name) = line.strip_prefix("rename from ") {
        file.old_path = Some(paths::unquote(name));
    } else if let Some(name) = line
        .strip_prefix("rename to ")
        .or(line.strip_prefix("copy to "))
    {
        file.new_path = Some(paths::unquote(name));
    } else if line.starts_with("new file mode") || line.starts_with("copy from ") {
        file.old_path = None;
    } else if line.starts_with("deleted file mode") {
        file.new_path = None;
    } else if let Some((old, _)) = line
        .strip_prefix("index ")
        .and_then(|rest| rest.split_once(".."))
    {
        file.old_blob = (old.len() >= 7 && old.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| old.into());
    } else if line.starts_with("Binary files ") || line == "GIT binary patch" {
        file.unread = Some("it is binary");
        return false;
    }
    !line.is_empty()
}

/// The start and length of the first range with that sign.
fn range(header: &str, sign: char) -> Option<(u32, u32)> {
    let range = header.split(' ').find_map(|word| word.strip_prefix(sign))?;
    let (start, length) = range.split_once(',').unwrap_or((range, "1"));
    Some((start.parse().ok()?, length.parse().ok()?))
}

/// One hunk, and whether it had all its lines. A merge is read against its first parent.
fn hunk(header: &str, lines: &mut Lines) -> (Hunk, bool) {
    let columns = header.bytes().take_while(|&byte| byte == b'@').count() - 1;
    let (old_start, mut old_left) = range(header, '-').unwrap_or((1, 0));
    let (new_start, mut new_left) = range(header, '+').unwrap_or((1, 0));
    // An empty range is numbered by the line before it.
    let (old_start, new_start) = (
        old_start.saturating_add(u32::from(old_left == 0)),
        new_start.saturating_add(u32::from(new_left == 0)),
    );
    let mut hunk = Hunk {
        header: header.into(),
        old_start,
        new_start,
        body: String::new(),
    };
    loop {
        let mut ahead = lines.clone();
        let Some(line) = ahead.next() else { break };
        let is_spent = old_left == 0 && new_left == 0;
        // Counts in a diff edited by hand may be wrong either way, so the lines' own shape has a say.
        let opens_a_file = name_pair(line, &ahead).is_some()
            && (is_spent
                || (old_left, new_left) != (1, 1)
                    && ahead
                        .clone()
                        .nth(1)
                        .is_some_and(|next| next.starts_with("@@")));
        if opens_a_file || is_spent && matches!(line, "" | "--" | "-- " | "---") {
            break;
        }
        if !line.starts_with('\\') {
            let marks = &line.as_bytes()[..columns.min(line.len())];
            if !marks.iter().all(|mark| b" +-".contains(mark)) {
                break;
            }
            // Editors strip the lone space of an empty context line.
            let mark = marks.first().copied().unwrap_or(b' ');
            if mark == b'-' || !marks.contains(&b'-') {
                old_left = old_left.saturating_sub(u32::from(mark != b'+'));
                new_left = new_left.saturating_sub(u32::from(mark != b'-'));
                hunk.push(mark, line[marks.len()..].trim_start_matches('\u{feff}'));
            }
        }
        *lines = ahead;
    }
    // Trailing empty context lines are lost the same way.
    (hunk, old_left == new_left && old_left <= 3)
}
