//! Taking an agent's edits out of a file that a person has edited since.

use crate::text::line_diff;
use similar::DiffTag;
use std::ops::Range;

/// Other lines for a range of those that the agent left.
struct Edit<'a> {
    range: Range<usize>,
    lines: &'a [&'a str],
}

impl Edit<'_> {
    fn collides_with(&self, other: &Self) -> bool {
        let overlaps = self.range.start < other.range.end && other.range.start < self.range.end;
        overlaps || self.range == other.range
    }
}

/// `original` with the changes from `left` to `now`. Where the two meet, the lines are as in `now`.
pub(super) fn with_later_changes(original: &str, left: &str, now: &str) -> String {
    let [original, left, now] =
        [original, left, now].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let later = edits(&left, &now);
    let mut all = edits(&left, &original);
    all.retain(|undo| {
        let first_near = later.partition_point(|edit| edit.range.end < undo.range.start);
        let mut near = later[first_near..]
            .iter()
            .take_while(|edit| edit.range.start <= undo.range.end);
        !near.any(|edit| edit.collides_with(undo))
    });
    all.extend(later);
    all.sort_by_key(|edit| (edit.range.start, edit.range.end));

    let mut merged = Vec::new();
    let mut next = 0;
    for edit in all {
        merged.extend_from_slice(&left[next..edit.range.start]);
        merged.extend_from_slice(edit.lines);
        next = edit.range.end;
    }
    merged.extend_from_slice(&left[next..]);
    merged.concat()
}

/// In order, and none touching the next.
fn edits<'a>(from: &[&str], to: &'a [&'a str]) -> Vec<Edit<'a>> {
    let diff = line_diff::between(from, to);
    let mut edits = Vec::new();
    let (mut old_start, mut new_start) = (0, 0);
    let equal = diff.ops().iter().filter(|op| op.tag() == DiffTag::Equal);
    let the_end = (from.len()..from.len(), to.len()..to.len());
    for (old, new) in equal
        .map(|op| (op.old_range(), op.new_range()))
        .chain([the_end])
    {
        if old_start < old.start || new_start < new.start {
            edits.push(Edit {
                range: old_start..old.start,
                lines: &to[new_start..new.start],
            });
        }
        (old_start, new_start) = (old.end, new.end);
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::with_later_changes;

    fn lines(letters: &str) -> String {
        letters.chars().map(|c| format!("{c}\n")).collect()
    }

    #[test]
    fn the_persons_lines_stay_and_the_agents_go() {
        for (original, left, now, merged) in [
            ("abcd", "aXcd", "aXcdP", "abcdP"),
            ("abcd", "aXcd", "abcd", "abcd"),
            ("abcd", "aXcd", "aPcd", "aPcd"),
            ("abcd", "aXcd", "aXPd", "abPd"),
            ("abcd", "acd", "abcd", "abcd"),
            ("abcd", "aXbcYd", "abcYd", "abcd"),
            ("abcd", "acd", "ac", "abc"),
        ] {
            let actual = with_later_changes(&lines(original), &lines(left), &lines(now));
            assert_eq!(actual, lines(merged), "{original} {left} {now}");
        }
    }

    #[test]
    fn one_sides_changes_alone_come_through_whole() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = || {
            let length = random.usize(..12);
            lines(
                &(0..length)
                    .map(|_| random.char('a'..'e'))
                    .collect::<String>(),
            )
        };
        for _ in 0..2000 {
            let (one, other, third) = (text(), text(), text());
            assert_eq!(with_later_changes(&one, &other, &other), one);
            assert_eq!(with_later_changes(&one, &one, &other), other);
            assert_eq!(with_later_changes(&one, &other, &one), one);
            with_later_changes(&one, &other, &third);
        }
    }
}
