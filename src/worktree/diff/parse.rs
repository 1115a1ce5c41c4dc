//! Reads what git and `diff -u` write: renames, colour, mails, merges and all.

use super::file_change::{FileChange, Unread};
use super::hunk::{Hunk, Mark, Side};
use super::paths;
use crate::text::terminal::{one_line, without_escapes};
use anyhow::{Result, ensure};
use std::str::Lines;

/// A coloured diff shows it this early, even after a commit message.
const LINES_SEARCHED_FOR_COLOUR: usize = 200;
/// Git's shortest abbreviation by default.
const MIN_BLOB_ID_LENGTH: usize = 7;
/// The usual amount of context, all of which is lost from a hunk's end if it is blank and an editor trims it.
const MAX_LOST_CONTEXT_LINES: u32 = 3;

const MAX_QUOTED_LENGTH: usize = 40;
/// How the ids of no file and of an empty one begin, under SHA-1 and SHA-256.
const IDS_OF_NO_CONTENT: &[&str] = &["0000000", "e69de29", "473a0f4"];

pub fn parse(text: &str) -> Result<Vec<FileChange>> {
    ensure!(
        text.trim_end().contains('\n') || !text.contains("\r@@ "),
        "its lines end in CR alone; save it with LF or CRLF"
    );
    let is_coloured = text
        .lines()
        .take(LINES_SEARCHED_FOR_COLOUR)
        .any(|line| line.starts_with('\x1b'));
    let text = if is_coloured {
        without_escapes(text)
    } else {
        text.into()
    };
    let mut parser = Parser::default();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        parser.read(line, &mut lines)?;
    }
    let files = parser.finish();
    ensure!(
        !files.is_empty() || text.trim().is_empty(),
        "it is not a unified diff; write one with git diff or diff -u"
    );
    Ok(files)
}

#[derive(Default)]
struct Parser {
    files: Vec<FileChange>,
    /// Between `diff --git` and its first hunk, where git has named the file already.
    in_git_header: bool,
    /// The folder that `diff -r` took the old versions from, with its slash.
    old_root: Option<String>,
    /// The paths of `diff -r`'s "Only in" lines, which can be placed only once `old_root` is known.
    only_in: Vec<String>,
}

impl Parser {
    /// Reads `line`, and those of `rest` that belong to it.
    fn read(&mut self, line: &str, rest: &mut Lines) -> Result<()> {
        if let Some(names) = line.strip_prefix("diff --git ") {
            self.start_git_header(paths::of_git_header(names));
        } else if let Some(name) = line
            .strip_prefix("diff --cc ")
            .or(line.strip_prefix("diff --combined "))
        {
            self.start_git_header(Some(paths::unquote(name)));
        } else if let Some((old, new)) = name_pair(line, rest) {
            rest.next();
            self.name_file(paths::of_name_line(old), paths::of_name_line(new));
            self.in_git_header = false;
        } else if line.starts_with("@@") {
            self.add_hunk(line, rest)?;
            self.in_git_header = false;
        } else if self.in_git_header
            && !line.starts_with("Submodule ")
            && let Some(file) = self.files.last_mut()
        {
            self.in_git_header = extended_header(line, file);
        } else {
            self.read_notice(line);
        }
        Ok(())
    }

    fn start_git_header(&mut self, path: Option<String>) {
        self.files.push(FileChange {
            old_path: path.clone(),
            new_path: path,
            ..FileChange::default()
        });
        self.in_git_header = true;
    }

    /// Takes the names of a `---` line and a `+++` line.
    fn name_file(&mut self, old: Option<String>, new: Option<String>) {
        if let Some((root, _)) = old.as_ref().and_then(|old| old.split_once('/')) {
            self.old_root = Some(format!("{root}/"));
        }
        match self.files.last_mut() {
            // Git's names stand, and these only tell whether a version is absent.
            Some(file) if self.in_git_header && file.path() != "unknown" => {
                if old.is_none() {
                    file.old_path = None;
                }
                if new.is_none() {
                    file.new_path = None;
                }
            }
            _ => self.files.push(named_by(old, new)),
        }
    }

    fn add_hunk(&mut self, header: &str, rest: &mut Lines) -> Result<()> {
        if self.files.is_empty() {
            self.files.push(FileChange::default());
        }
        let file = self.files.last_mut().expect("one was just added");
        let (hunk, is_complete) = read_hunk(header, rest);
        let first_changed = hunk
            .marked(Mark::Added)
            .chain(hunk.marked(Mark::Removed))
            .next();
        // A merge's hunk may differ from its other parents alone.
        let marks_its_changes = first_changed.is_some() || header.starts_with("@@@");
        // `--word-diff=porcelain` marks words as if they were lines, and ends each line so.
        let is_of_words = rest.clone().next() == Some("~");
        ensure!(
            marks_its_changes && !is_of_words && (is_complete || !goes_on_unmarked(rest)),
            "the lines under `{}` are not each marked with +, - or a space; \
             write it with plain git diff, without --word-diff or --color-words, and wrap no line",
            one_line(header, MAX_QUOTED_LENGTH)
        );
        if first_changed.is_some_and(|text| text.starts_with("Subproject commit ")) {
            file.unread = Some(Unread::Submodule);
        } else if !is_complete && file.unread.is_none() {
            file.unread = Some(Unread::TruncatedHunk);
        }
        file.hunks.push(hunk);
        Ok(())
    }

    /// Reads a line that names a changed file without showing it. Any other line is passed over.
    fn read_notice(&mut self, line: &str) {
        if let Some(rest) = line.strip_prefix("Only in ")
            && let Some((folder, name)) = rest.split_once(": ")
        {
            self.only_in
                .push(format!("{}/{name}", folder.trim_end_matches('/')));
        } else if let Some(rest) = line.strip_prefix("Binary files ")
            && let Some(names) = rest.strip_suffix(" differ")
        {
            let (old, new) = names.split_once(" and ").unwrap_or((names, names));
            self.files.push(FileChange {
                unread: Some(Unread::Binary),
                ..named_by(paths::of_name_line(old), paths::of_name_line(new))
            });
        } else if let Some(rest) = line.strip_prefix("Submodule ")
            && rest.contains("..")
        {
            let path = rest.split(' ').next().map(str::to_owned);
            self.files.push(FileChange {
                unread: Some(Unread::Submodule),
                ..named_by(path.clone(), path)
            });
        }
    }

    fn finish(mut self) -> Vec<FileChange> {
        for file in self.files.iter_mut().filter(|file| file.hunks.is_empty()) {
            let has_content =
                |id: &String| !IDS_OF_NO_CONTENT.iter().any(|start| id.starts_with(start));
            if file.old_blob.as_ref().is_some_and(has_content) {
                file.unread.get_or_insert(Unread::OnlyNamed);
            }
        }
        for path in self.only_in {
            let in_old_root = self
                .old_root
                .as_deref()
                .and_then(|root| path.strip_prefix(root));
            let mut file = match in_old_root {
                Some(deleted) => named_by(Some(deleted.into()), None),
                None => named_by(None, Some(path)),
            };
            file.unread = Some(Unread::OnlyNamed);
            self.files.push(file);
        }
        self.files
    }
}

/// Whether the line that cut a hunk short is still a part of it.
fn goes_on_unmarked(rest: &Lines) -> bool {
    let mut ahead = rest.clone();
    let Some(line) = ahead
        .next()
        .filter(|line| !line.starts_with("@@") && name_pair(line, &ahead).is_none())
    else {
        return false;
    };
    let is_of_a_word_diff = line.contains("{+") || line.contains("[-");
    let next = ahead.next().unwrap_or("");
    is_of_a_word_diff || (next.starts_with([' ', '+', '-']) && name_pair(next, &ahead).is_none())
}

/// The rest of a `---` line and of the `+++` line after it.
fn name_pair<'a, 'b>(line: &'a str, rest: &Lines<'b>) -> Option<(&'a str, &'b str)> {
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
        let is_id =
            old.len() >= MIN_BLOB_ID_LENGTH && old.bytes().all(|byte| byte.is_ascii_hexdigit());
        file.old_blob = is_id.then(|| old.into());
    } else if line.starts_with("Binary files ") || line == "GIT binary patch" {
        file.unread = Some(Unread::Binary);
        return false;
    }
    !line.is_empty()
}

/// The lines of one version that a hunk's header announces.
struct LineRange {
    start: u32,
    length: u32,
}

/// The first range with that sign.
fn line_range(header: &str, sign: char) -> LineRange {
    let numbers = || {
        let range = header.split(' ').find_map(|word| word.strip_prefix(sign))?;
        let (start, length) = range.split_once(',').unwrap_or((range, "1"));
        Some((start.parse::<u32>().ok()?, length.parse().ok()?))
    };
    let (mut start, length) = numbers().unwrap_or((1, 0));
    // An empty range is numbered by the line before it.
    if length == 0 {
        start = start.saturating_add(1);
    }
    LineRange { start, length }
}

/// One hunk, and whether it had all its lines. A merge is read against its first parent.
fn read_hunk(header: &str, lines: &mut Lines) -> (Hunk, bool) {
    let columns = header.bytes().take_while(|&byte| byte == b'@').count() - 1;
    let old = line_range(header, '-');
    let new = line_range(header, '+');
    let mut hunk = Hunk {
        header: header.into(),
        old_start: old.start,
        new_start: new.start,
        body: String::new(),
    };
    let mut old_left = old.length;
    let mut new_left = new.length;
    loop {
        let mut ahead = lines.clone();
        let Some(line) = ahead.next() else { break };
        if is_past_hunk(line, &ahead, old_left, new_left) {
            break;
        }
        // "\ No newline at end of file" is no line of either version.
        if !line.starts_with('\\') {
            let marks = &line.as_bytes()[..columns.min(line.len())];
            if !marks.iter().all(|mark| b" +-".contains(mark)) {
                break;
            }
            // Editors strip the lone space of an empty context line.
            let mark = marks
                .first()
                .copied()
                .map_or(Mark::Context, Mark::from_byte);
            let is_only_in_another_parent = mark != Mark::Removed && marks.contains(&b'-');
            if !is_only_in_another_parent {
                old_left = old_left.saturating_sub(mark.is_on(Side::Old).into());
                new_left = new_left.saturating_sub(mark.is_on(Side::New).into());
                hunk.push(mark, line[marks.len()..].trim_start_matches('\u{feff}'));
            }
        }
        *lines = ahead;
    }
    hunk.body.shrink_to_fit();
    let is_complete = old_left == new_left && old_left <= MAX_LOST_CONTEXT_LINES;
    (hunk, is_complete)
}

/// Counts in a diff edited by hand may be wrong either way, so the lines' own shape has a say.
fn is_past_hunk(line: &str, ahead: &Lines, old_left: u32, new_left: u32) -> bool {
    let names_a_file = name_pair(line, ahead).is_some();
    if old_left == 0 && new_left == 0 {
        let is_separator = matches!(line, "" | "--" | "-- " | "---");
        return names_a_file || is_separator;
    }
    // A hunk may end by replacing a line that starts with `-- ` by one that starts with `++ `.
    let may_be_last_lines = old_left == 1 && new_left == 1;
    let hunk_follows = || {
        ahead
            .clone()
            .nth(1)
            .is_some_and(|next| next.starts_with("@@"))
    };
    names_a_file && !may_be_last_lines && hunk_follows()
}
