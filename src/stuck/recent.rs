//! Bounded memories of hashes.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// Until this many hashes have been looked up, searching the ring costs less than building an index. A hook has few.
const SEARCHES_WORTH_AN_INDEX: usize = 32;

type Entry = [u8; 4];

/// The last `N` distinct hashes. Stored as a ring of fixed-width entries, so that a hook rewrites only a page or two.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Recent<const N: usize> {
    #[serde(with = "serde_bytes")]
    ring: Vec<u8>,
    #[serde(with = "postcard::fixint::le")]
    oldest: u16,
    #[serde(skip)]
    searches: usize,
    #[serde(skip)]
    index: Option<FxHashSet<Entry>>,
}

fn entry_of(hash: u64) -> Entry {
    ((hash >> 16) as u32).to_le_bytes()
}

impl<const N: usize> Recent<N> {
    fn entries(&self) -> &[Entry] {
        self.ring.as_chunks().0
    }

    pub fn contains(&self, hash: u64) -> bool {
        match &self.index {
            Some(index) => index.contains(&entry_of(hash)),
            None => self.entries().contains(&entry_of(hash)),
        }
    }

    /// Remembers the hash, and says whether it was known.
    pub fn saw(&mut self, hash: u64) -> bool {
        self.searches += 1;
        if self.searches == SEARCHES_WORTH_AN_INDEX {
            self.index = Some(self.entries().iter().copied().collect());
        }
        if self.contains(hash) {
            return true;
        }
        let entry = entry_of(hash);
        let forgotten = self.add(entry);
        if let Some(index) = &mut self.index {
            index.insert(entry);
            if let Some(forgotten) = forgotten {
                index.remove(&forgotten);
            }
        }
        false
    }

    /// Returns the entry whose place it took.
    fn add(&mut self, entry: Entry) -> Option<Entry> {
        if self.entries().len() < N {
            self.ring.extend(entry);
            return None;
        }
        let slot = &mut self.ring.as_chunks_mut().0[usize::from(self.oldest) % N];
        self.oldest = (self.oldest + 1) % N as u16;
        Some(std::mem::replace(slot, entry))
    }
}

/// In how many attempts each of the last `N` distinct hashes came up.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally<const N: usize> {
    /// The least recently seen comes first.
    entries: Vec<TallyEntry>,
}

#[derive(Clone, Serialize, Deserialize)]
struct TallyEntry {
    hash: [u8; 8],
    count: u8,
    attempt: u16,
}

impl<const N: usize> Tally<N> {
    pub fn count(&mut self, hash: u64, attempt: u16) -> u32 {
        let hash = hash.to_le_bytes();
        let earlier = self
            .entries
            .iter()
            .position(|entry| entry.hash == hash)
            .map(|at| self.entries.remove(at));
        let count = earlier.map_or(1, |earlier| {
            earlier
                .count
                .saturating_add(u8::from(earlier.attempt != attempt))
        });
        if self.entries.len() >= N {
            self.entries.remove(0);
        }
        self.entries.push(TallyEntry {
            hash,
            count,
            attempt,
        });
        count.into()
    }

    pub fn forget(&mut self, hash: u64) {
        self.entries
            .retain(|entry| entry.hash != hash.to_le_bytes());
    }

    pub fn clear(&mut self) {
        self.entries.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::Recent;
    use std::collections::VecDeque;

    #[test]
    fn the_last_distinct_hashes_are_known_however_often_they_are_stored() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut recent = Recent::<20>::default();
        let mut expected = VecDeque::new();
        for _ in 0..5000 {
            let hash = random.u64(..40) << 16;
            let is_known = expected.contains(&hash);
            assert_eq!(recent.saw(hash), is_known);
            if !is_known {
                expected.push_front(hash);
                expected.truncate(20);
            }
            if random.u8(..50) == 0 {
                recent = postcard::from_bytes(&postcard::to_stdvec(&recent).unwrap()).unwrap();
            }
        }
    }
}
