//! Which files of a very large change may have taken in what others lost, judged by their lines.

use super::words::hash_of;
use crate::worktree::diff::{FileChange, Mark};
use rustc_hash::FxHashMap;

/// How many of a file's removed lines are looked for, from the longest.
const SAMPLED_LINES: usize = 24;
const MAX_HOMES: usize = 8;

/// Files by their positions in the list.
#[derive(Default)]
pub struct Group {
    pub losing: Vec<usize>,
    pub gaining: Vec<usize>,
}

/// Each losing file that has a likely home is in one group with its homes. A group is about `max_bytes` at most.
pub fn groups(files: &[(usize, &FileChange)], losing: &[usize], max_bytes: usize) -> Vec<Group> {
    let mut losers_by_line: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for &loser in losing {
        let mut lines: Vec<&str> = files[loser]
            .1
            .marked(Mark::Removed)
            .map(str::trim)
            .collect();
        lines.sort_unstable_by_key(|line| std::cmp::Reverse(line.len()));
        for line in lines.into_iter().take(SAMPLED_LINES) {
            let losers = losers_by_line.entry(hash_of(line)).or_default();
            if losers.len() < MAX_HOMES {
                losers.push(loser);
            }
        }
    }
    let mut homes: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    for (home, (_, file)) in files.iter().enumerate().filter(|_| !losing.is_empty()) {
        let found = file
            .marked(Mark::Added)
            .filter_map(|line| losers_by_line.get(&hash_of(line.trim())));
        for &loser in found.flatten().filter(|&&loser| loser != home) {
            let known = homes.entry(loser).or_default();
            if known.len() < MAX_HOMES && known.last() != Some(&home) {
                known.push(home);
            }
        }
    }
    let mut groups = vec![Group::default()];
    let mut bytes = 0;
    for (loser, homes) in losing
        .iter()
        .filter_map(|loser| Some((*loser, homes.get(loser)?)))
    {
        if bytes > max_bytes / 2 {
            groups.push(Group::default());
            bytes = 0;
        }
        bytes += homes
            .iter()
            .chain([&loser])
            .map(|&at| files[at].1.size())
            .sum::<usize>();
        let group = groups.last_mut().expect("there is one from the start");
        group.losing.push(loser);
        group.gaining.extend(homes);
    }
    for group in &mut groups {
        group.gaining.sort_unstable();
        group.gaining.dedup();
        group.gaining.retain(|home| !group.losing.contains(home));
    }
    groups
}
