//! Changed files and their hunks, from a unified diff or from two versions of a file.

mod parse;
mod paths;

pub use parse::parse;
use std::time::Duration;

#[derive(Debug, Default)]
pub struct FileChange {
    /// `None` for a new file.
    pub old_path: Option<String>,
    /// `None` for a deleted file.
    pub new_path: Option<String>,
    pub hunks: Vec<Hunk>,
    /// Both versions in full, where they are known.
    pub whole: Option<(String, String)>,
    /// The blob id of the old version, perhaps abbreviated.
    pub old_blob: Option<String>,
    /// Why its content, or part of it, could not be read.
    pub unread: Option<&'static str>,
}

#[derive(Debug, Default)]
pub struct Hunk {
    pub header: String,
    pub old_start: u32,
    pub new_start: u32,
    /// Lines that start with `+`, `-` or a space, each ending in a newline.
    pub body: String,
}

impl Hunk {
    /// Each line's mark and text.
    pub fn lines(&self) -> impl Iterator<Item = (u8, &str)> {
        self.body.split_terminator('\n').map(|line| (line.as_bytes()[0], &line[1..]))
    }

    pub fn marked(&self, mark: u8) -> impl Iterator<Item = &str> {
        self.lines().filter(move |line| line.0 == mark).map(|line| line.1)
    }

    fn push(&mut self, mark: u8, text: &str) {
        self.body.push(mark as char);
        self.body.push_str(text.trim_end_matches(['\n', '\r']));
        self.body.push('\n');
    }
}

impl FileChange {
    pub fn path(&self) -> &str {
        self.new_path.as_deref().or(self.old_path.as_deref()).unwrap_or("unknown")
    }

    pub fn is_deleted(&self) -> bool {
        self.new_path.is_none() && self.old_path.is_some()
    }

    /// Compares two versions of a file, where `None` is an absent one.
    pub fn between(path: &str, old: Option<String>, new: Option<String>) -> Self {
        let (old_path, new_path) = (old.as_ref().map(|_| path.into()), new.as_ref().map(|_| path.into()));
        let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
        let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let diff = similar::TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old_lines, &new_lines);
        let mut hunks = Vec::new();
        for group in diff.unified_diff().iter_hunks() {
            let first = group.ops()[0];
            let (old_start, new_start) = (first.old_range().start as u32 + 1, first.new_range().start as u32 + 1);
            let mut hunk = Hunk { header: group.header().to_string(), old_start, new_start, body: String::new() };
            for change in group.iter_changes() {
                let mark = match change.tag() {
                    similar::ChangeTag::Equal => b' ',
                    similar::ChangeTag::Delete => b'-',
                    similar::ChangeTag::Insert => b'+',
                };
                hunk.push(mark, change.value());
            }
            hunks.push(hunk);
        }
        Self { old_path, new_path, hunks, whole: Some((old, new)), ..Self::default() }
    }
}
