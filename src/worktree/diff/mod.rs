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
        self.body
            .split_terminator('\n')
            .map(|line| (line.as_bytes()[0], &line[1..]))
    }

    pub fn marked(&self, mark: u8) -> impl Iterator<Item = &str> {
        self.lines()
            .filter(move |line| line.0 == mark)
            .map(|line| line.1)
    }

    /// Each line's numbers in the old and the new version, its mark and its text.
    pub fn numbered(&self) -> impl Iterator<Item = (u32, u32, u8, &str)> {
        self.lines().scan(
            (self.old_start, self.new_start),
            |(old, new), (mark, text)| {
                let line = (*old, *new, mark, text);
                (*old, *new) = (
                    old.saturating_add(u32::from(mark != b'+')),
                    new.saturating_add(u32::from(mark != b'-')),
                );
                Some(line)
            },
        )
    }

    fn push(&mut self, mark: u8, text: &str) {
        self.body.push(mark as char);
        self.body.push_str(text.trim_end_matches(['\n', '\r']));
        self.body.push('\n');
    }
}

impl FileChange {
    pub fn path(&self) -> &str {
        self.new_path
            .as_deref()
            .or(self.old_path.as_deref())
            .unwrap_or("unknown")
    }

    pub fn is_deleted(&self) -> bool {
        self.new_path.is_none() && self.old_path.is_some()
    }

    /// The numbers of the lines that the change adds, in order.
    pub fn added_lines(&self) -> Vec<u32> {
        self.hunks
            .iter()
            .flat_map(Hunk::numbered)
            .filter(|line| line.2 == b'+')
            .map(|line| line.1)
            .collect()
    }

    /// The hunk nearest before a line of the new or the old version, and that line's place in the new one.
    pub fn locate(&self, line: u32, is_new: bool) -> (Option<usize>, u32) {
        let after = self.hunks.partition_point(|hunk| {
            line >= if is_new {
                hunk.new_start
            } else {
                hunk.old_start
            }
        });
        let hunk = (!self.hunks.is_empty()).then(|| after.saturating_sub(1));
        let moved = || {
            self.hunks[hunk?]
                .numbered()
                .take(10_000)
                .find(|numbered| numbered.0 == line && numbered.2 != b'+')
                .map(|numbered| numbered.1)
        };
        (
            hunk,
            if is_new || self.is_deleted() {
                line
            } else {
                moved().unwrap_or(line)
            },
        )
    }

    /// Compares two versions of a file, where `None` is an absent one.
    pub fn between(path: &str, old: Option<String>, new: Option<String>) -> Self {
        let (old_path, new_path) = (
            old.as_ref().map(|_| path.into()),
            new.as_ref().map(|_| path.into()),
        );
        let (old, new) = (old.unwrap_or_default(), new.unwrap_or_default());
        let (old_lines, new_lines): (Vec<_>, Vec<_>) =
            (old.lines().collect(), new.lines().collect());
        let diff = similar::TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_slices(&old_lines, &new_lines);
        let mut hunks = Vec::new();
        for group in diff.unified_diff().iter_hunks() {
            let first = group.ops()[0];
            let (old_start, new_start) = (
                first.old_range().start as u32 + 1,
                first.new_range().start as u32 + 1,
            );
            let mut hunk = Hunk {
                header: group.header().to_string(),
                old_start,
                new_start,
                body: String::new(),
            };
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
        Self {
            old_path,
            new_path,
            hunks,
            whole: Some((old, new)),
            ..Self::default()
        }
    }
}
