//! One file's change, as a patch that `git apply` takes.

use super::manifest::{FileState, Manifest, Pair};
use super::scan::read_content;
use super::store::Store;
use crate::text::line_diff;
use anyhow::Result;
use similar::ChangeTag;

/// How many files' contents are in memory at once.
const FILES_AT_ONCE: usize = 256;
const BYTES_AT_ONCE: u64 = 16 * crate::text::input::MB;

pub struct Patch {
    pub path: String,
    pub status: &'static str,
    /// Lines added and removed. `None` for a file that is binary, or not saved.
    pub lines: Option<[usize; 2]>,
    pub text: String,
}

/// Where the contents of a manifest's files are.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Store,
    Worktree,
}

/// `None` for a side that is absent or not saved.
pub type Contents = [Option<Vec<u8>>; 2];

impl Store {
    /// Visits each pair with its old content, which is in the store, and its new one.
    pub fn each_change(
        &self,
        pairs: &[Pair],
        source: Source,
        mut visit: impl FnMut(Pair, Contents) -> Result<()>,
    ) -> Result<()> {
        let is_saved = |state: &&FileState| state.blob().is_some();
        for pairs in batches(pairs) {
            let sides = pairs
                .iter()
                .flat_map(|pair| [pair.old, pair.new.filter(|_| source == Source::Store)]);
            let stored: Vec<&FileState> = sides.flatten().filter(is_saved).collect();
            let mut stored = self.contents(&stored)?.into_iter();
            for pair in pairs {
                let old = pair.old.filter(is_saved).and_then(|_| stored.next());
                let new = pair.new.filter(is_saved).and_then(|state| match source {
                    Source::Store => stored.next(),
                    Source::Worktree => read_content(&self.root.join(pair.path()), state).ok(),
                });
                visit(*pair, [old, new])?;
            }
        }
        Ok(())
    }

    pub fn each_patch(
        &self,
        old: &Manifest,
        new: &Manifest,
        source: Source,
        mut visit: impl FnMut(Patch) -> Result<()>,
    ) -> Result<()> {
        let mut pairs = Vec::new();
        for pair in old.changed_files(new) {
            // A patch has a file become a link in two steps.
            if pair
                .old
                .zip(pair.new)
                .is_some_and(|(old, new)| old.is_link() != new.is_link())
            {
                pairs.extend([Pair { new: None, ..pair }, Pair { old: None, ..pair }]);
            } else {
                pairs.push(pair);
            }
        }
        self.each_change(&pairs, source, |pair, contents| {
            visit(Patch::of(pair, &contents))
        })
    }
}

fn batches<'a, 'p>(mut pairs: &'a [Pair<'p>]) -> impl Iterator<Item = &'a [Pair<'p>]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let has_room = |pair: &&Pair| {
            let has_room = bytes < BYTES_AT_ONCE;
            bytes += pair
                .old
                .iter()
                .chain(&pair.new)
                .map(|state| state.size)
                .sum::<u64>();
            has_room
        };
        let count = pairs
            .iter()
            .take(FILES_AT_ONCE)
            .take_while(has_room)
            .count();
        pairs.split_off(..count).filter(|batch| !batch.is_empty())
    })
}

impl Patch {
    fn of(pair: Pair, contents: &Contents) -> Self {
        let names = ["a/", "b/"].map(|side| quoted(&[side.as_bytes(), pair.name].concat()));
        let mut text = format!("diff --git {} {}\n", names[0], names[1]);
        let mode = |state: &FileState| {
            if state.is_link() {
                "120000".into()
            } else {
                format!("{:o}", state.mode)
            }
        };
        let status = match (pair.old.map(mode), pair.new.map(mode)) {
            (None, new) => {
                text += &format!("new file mode {}\n", new.unwrap_or_default());
                "added"
            }
            (Some(old), None) => {
                text += &format!("deleted file mode {old}\n");
                "deleted"
            }
            (Some(old), Some(new)) => {
                if old != new {
                    text += &format!("old mode {old}\nnew mode {new}\n");
                }
                "changed"
            }
        };
        let from = pair.old.map_or("/dev/null", |_| &names[0]);
        let to = pair.new.map_or("/dev/null", |_| &names[1]);
        let is_unsaved = [pair.old, pair.new]
            .into_iter()
            .flatten()
            .any(FileState::is_unsaved);
        let mut lines = None;
        match [as_text(&contents[0]), as_text(&contents[1])] {
            _ if is_unsaved => {
                text += &format!("Files {from} and {to} differ, and are too large or unreadable\n")
            }
            _ if contents[0] == contents[1] => lines = Some([0, 0]),
            [Some(old), Some(new)] => {
                // Only a line feed ends a line, as in git.
                let [old, new] =
                    [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
                let diff = line_diff::between(&old, &new);
                let count = |tag| {
                    diff.iter_all_changes()
                        .filter(|change| change.tag() == tag)
                        .count()
                };
                lines = Some([count(ChangeTag::Insert), count(ChangeTag::Delete)]);
                text += &diff.unified_diff().header(from, to).to_string();
            }
            _ => text += &format!("Binary files {from} and {to} differ\n"),
        }
        Self {
            path: quoted(pair.name),
            status,
            lines,
            text,
        }
    }
}

fn as_text(content: &Option<Vec<u8>>) -> Option<&str> {
    str::from_utf8(content.as_deref().unwrap_or_default())
        .ok()
        .filter(|text| !text.contains('\0'))
}

/// As git quotes a name that could not otherwise be read back.
pub fn quoted(name: &[u8]) -> String {
    let is_plain = |text: &&str| !text.contains(|c: char| c.is_control() || c == '"' || c == '\\');
    if let Some(text) = str::from_utf8(name).ok().filter(is_plain) {
        return text.into();
    }
    let escaped = name.iter().map(|&byte| match byte {
        b'"' | b'\\' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).into(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
