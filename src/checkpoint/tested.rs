//! Keeping what the verify command made of a checkpoint.

use super::{Store, Why};
use crate::policy::Tested;
use crate::text::hash;
use anyhow::Result;
use std::collections::BTreeSet;

impl Store {
    /// `doubted` has hashes of the paths whose edits are held. An earlier launch that made them all is no better.
    pub fn note_tested(&mut self, id: &str, tested: Tested, doubted: &BTreeSet<u64>) -> Result<()> {
        for earlier in self.with_the_same_files(id, doubted)? {
            if let Some(tested) = &mut self.catalog.find_mut(&earlier)?.tested {
                tested.is_blocked = true;
            }
        }
        self.catalog.find_mut(id)?.tested = Some(tested);
        self.save_catalog()
    }

    fn with_the_same_files(&self, id: &str, paths: &BTreeSet<u64>) -> Result<Vec<String>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let contents = |checkpoint| -> Result<Vec<_>> {
            let mut entries = self.manifest(checkpoint)?.entries;
            entries.retain(|entry| paths.contains(&hash(&entry.name)));
            Ok(entries
                .into_iter()
                .map(|entry| (entry.name, entry.state.content))
                .collect())
        };
        let latest = self.catalog.find(id, None)?;
        let wanted = contents(latest)?;
        let mut same = Vec::new();
        for earlier in self.catalog.of_session(&latest.session) {
            if earlier.tested.is_some() && earlier.why != Why::Start && contents(earlier)? == wanted
            {
                same.push(earlier.id.clone());
            }
        }
        Ok(same)
    }
}
