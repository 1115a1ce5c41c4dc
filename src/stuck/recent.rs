//! Bounded memories of hashes.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// The last `N` distinct hashes. Stored as a ring of fixed-width entries, so that a hook rewrites only a page or two.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Recent<const N: usize> {
    ring: Vec<[u8; 4]>,
    #[serde(with = "postcard::fixint::le")]
    oldest: u16,
    #[serde(skip)]
    index: FxHashSet<u32>,
}

fn shortened(hash: u64) -> u32 {
    (hash >> 16) as u32
}

impl<const N: usize> Recent<N> {
    pub fn contains(&self, hash: u64) -> bool {
        self.ring.contains(&shortened(hash).to_le_bytes())
    }

    /// Remembers the hash, and says whether it was known.
    pub fn saw(&mut self, hash: u64) -> bool {
        if self.index.is_empty() {
            self.index
                .extend(self.ring.iter().map(|&entry| u32::from_le_bytes(entry)));
        }
        let hash = shortened(hash);
        if !self.index.insert(hash) {
            return true;
        }
        if self.ring.len() < N {
            self.ring.push(hash.to_le_bytes());
        } else {
            let forgotten = std::mem::replace(
                &mut self.ring[usize::from(self.oldest) % N],
                hash.to_le_bytes(),
            );
            self.index.remove(&u32::from_le_bytes(forgotten));
            self.oldest = (self.oldest + 1) % N as u16;
        }
        false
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
