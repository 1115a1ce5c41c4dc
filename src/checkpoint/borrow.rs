//! Sharing a large repository's objects by hard link, in place of reading and copying its files.
//!
//! A link keeps an object after `git gc` or `rm -rf .git`, which an alternate would not.

use super::manifest::{BlobId, Content, Entry};
use super::objects::from_hex;
use super::stat::stamp;
use super::store::{Store, children};
use crate::worktree::git::{self, Git};
use anyhow::Result;
use rustc_hash::FxHashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const LENDER: &str = "lender";
/// The index, with what git noted of each file. These attributes may change a file's bytes and keep its size.
const LIST_INDEX: &[&str] = &[
    "ls-files",
    "-z",
    "--stage",
    "--debug",
    "--",
    ":(attr:!filter !working-tree-encoding !ident)",
];

/// What the index says of a file.
struct Indexed {
    id: BlobId,
    stamp: u64,
    changed_at: [u32; 2],
}

/// The folder of objects that a store has linked from.
pub(super) fn lender_of(store: &Path) -> Option<PathBuf> {
    fs::read(store.join(LENDER))
        .ok()
        .map(|bytes| git::path(&bytes).into())
}

impl Store {
    /// Gives its blob to each file that is in a pack, byte for byte. Returns the folder of the loose objects.
    pub(super) fn borrow(&self, files: &mut [&mut Entry]) -> Option<PathBuf> {
        let lender = git::common_dir(&self.root)
            .join("objects")
            .canonicalize()
            .ok()?;
        self.write(LENDER, lender.as_os_str().as_encoded_bytes())
            .ok()?;
        if !children(&lender.join("pack")).is_empty() {
            // What cannot be borrowed is copied.
            let _ = self.take_ids_from_the_index(files, &lender);
        }
        Some(lender)
    }

    /// Git looks only at a pack that has its index, so that is linked second.
    pub(super) fn link_packs(&self, lender: &Path) {
        for index in children(&lender.join("pack")) {
            let Some(name) = index
                .file_name()
                .filter(|_| index.extension() == Some("idx".as_ref()))
            else {
                continue;
            };
            let link = self.packs().join(name);
            let _ = fs::hard_link(index.with_extension("pack"), link.with_extension("pack"));
            if link.with_extension("pack").exists() {
                let _ = fs::hard_link(&index, &link);
            }
        }
    }

    fn take_ids_from_the_index(&self, files: &mut [&mut Entry], lender: &Path) -> Result<()> {
        let index = git::git_dir(&self.root).join("index").metadata()?;
        let written_at = [index.mtime() as u32, index.mtime_nsec() as u32];
        let listing = Git::of(git::isolated(&self.root), LIST_INDEX, None)?.output()?;
        let indexed = parse_index(&listing);
        let mut known = Vec::new();
        for file in files {
            // A file as new as the index could have changed again under the same stamp.
            let is_current = |indexed: &&Indexed| {
                indexed.stamp == file.state.stamp && indexed.changed_at < written_at
            };
            if let Some(indexed) = indexed.get(&*file.name).filter(is_current) {
                known.push((indexed.id, file));
            }
        }
        if known.is_empty() {
            return Ok(());
        }
        self.link_packs(lender);
        let ids: Vec<BlobId> = known.iter().map(|(id, _)| *id).collect();
        for ((id, file), size) in known.into_iter().zip(self.blob_sizes(&ids)?) {
            // Converting line ends changes the size.
            if size == Some(file.state.size) {
                file.state.content = Content::Blob(id);
            }
        }
        Ok(())
    }
}

/// Each entry is `MODE ID STAGE\tPATH\0`, and five lines of numbers. Whatever does not read so is left out.
fn parse_index(mut listing: &[u8]) -> FxHashMap<&[u8], Indexed> {
    let mut next = || {
        let (record, rest) = listing.split_at(memchr::memchr(0, listing)?);
        let (notes, rest) = rest.split_at(memchr::memchr_iter(b'\n', rest).nth(4)? + 1);
        listing = rest;
        let (fields, path) = record.split_at(memchr::memchr(b'\t', record)? + 1);
        let id = from_hex(fields.split(|&byte| byte == b' ').nth(1)?)?;
        let digits = str::from_utf8(notes)
            .ok()?
            .split(|c: char| !c.is_ascii_digit());
        let mut numbers = digits.filter_map(|digits| digits.parse::<u32>().ok());
        let changed_at = [numbers.next()?, numbers.next()?];
        let modified_at = [numbers.next()?, numbers.next()?];
        let inode = numbers.nth(1)?;
        let stamp = stamp(inode, changed_at, modified_at);
        Some((
            path,
            Indexed {
                id,
                stamp,
                changed_at,
            },
        ))
    };
    std::iter::from_fn(&mut next).collect()
}
