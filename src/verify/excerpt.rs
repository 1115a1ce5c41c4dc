//! The first lines of an agent's edits to the tests, for a person to judge at a glance.

use super::put_back::Swap;
use crate::checkpoint::SavedFile;
use crate::text::{Clean, clip, input, terminal::single_line};
use crate::worktree::diff::{FileChange, Hunk, Mark};

const MAX_LINES: usize = 24;
const LINE_UNITS: usize = 160;

/// `None` for a file that is absent or binary.
fn text_of(file: &Option<SavedFile>) -> Option<String> {
    let file = file.as_ref().filter(|file| !file.content.contains(&0))?;
    Some(Clean::new(input::lossy(file.content.clone())).to_string())
}

/// Files that lost a line come first, since lines that were only added seldom make the difference.
pub fn of(swaps: &[Swap]) -> String {
    let mut files: Vec<FileChange> = swaps
        .iter()
        .map(|swap| FileChange::between(&swap.name, text_of(&swap.then), text_of(&swap.now)))
        .collect();
    files.sort_by_key(|file| file.marked(Mark::Removed).next().is_none());
    let mut lines = Vec::new();
    for file in &files {
        for hunk in &file.hunks {
            lines.extend(changed_lines(file.path(), hunk));
        }
        if lines.len() > MAX_LINES {
            lines.truncate(MAX_LINES);
            lines.push("  ...".into());
            break;
        }
    }
    lines.join("\n")
}

fn changed_lines(path: &str, hunk: &Hunk) -> Vec<String> {
    let mut lines = Vec::new();
    for line in hunk.lines() {
        let sign = match line.mark {
            Mark::Removed => '-',
            Mark::Added => '+',
            Mark::Context => continue,
        };
        if lines.is_empty() {
            lines.push(format!("  {}:{}", single_line(path), line.new_number));
        }
        lines.push(format!("    {sign} {}", clip::cut(line.text, LINE_UNITS)));
    }
    lines
}
