//! File contents in the store, as git blobs.

use super::manifest::{BlobId, FileState};
use super::store::Store;
use crate::system::files::create_private_folder;
use crate::text::input::MB;
use crate::worktree::git;
use anyhow::{Context, Result};
use flate2::{Compression, write::ZlibEncoder};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

/// How much is asked of one git process.
const BATCH_BYTES: u64 = 64 * MB;
const BATCH_BLOBS: usize = 20_000;

pub(super) fn to_hex(id: &BlobId) -> String {
    let digits = id.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

pub(super) fn from_hex(hex: &[u8]) -> Option<BlobId> {
    let (pairs, _) = hex.as_chunks::<2>();
    let pairs: &[[u8; 2]; 20] = pairs.try_into().ok()?;
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let mut id = BlobId::default();
    for (byte, [high, low]) in id.iter_mut().zip(*pairs) {
        *byte = (digit(high)? * 16 + digit(low)?) as u8;
    }
    Some(id)
}

pub(super) fn id_lines<'a>(ids: impl IntoIterator<Item = &'a BlobId>) -> Vec<u8> {
    ids.into_iter()
        .map(|id| to_hex(id) + "\n")
        .collect::<String>()
        .into()
}

/// From a folder of objects.
pub(super) fn loose_name(id: &BlobId) -> PathBuf {
    let hex = to_hex(id);
    Path::new(&hex[..2]).join(&hex[2..])
}

impl Store {
    /// Links the object from `lender`, a folder of objects, if that has it. Returns about how much disk it took.
    pub(super) fn save_blob(
        &self,
        id: &BlobId,
        content: &[u8],
        lender: Option<&Path>,
    ) -> io::Result<u64> {
        let name = loose_name(id);
        let path = self.folder.join("objects").join(&name);
        let on_disk = |bytes: usize| (bytes as u64 + 1).next_multiple_of(4096);
        let link =
            |lender: &Path| in_its_folder(&path, || std::fs::hard_link(lender.join(&name), &path));
        if lender.is_some_and(|lender| link(lender).is_ok()) {
            return Ok(on_disk(content.len()));
        }
        // A power cut may have left it empty.
        if path.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            return Ok(0);
        }
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(git::blob_header(content).as_bytes())?;
        encoder.write_all(content)?;
        let object = encoder.finish()?;
        in_its_folder(&path, || self.write(&path, &object))?;
        Ok(on_disk(object.len()))
    }

    /// In order; `None` for one that is missing.
    pub(super) fn blob_sizes(&self, ids: &[BlobId]) -> Result<Vec<Option<u64>>> {
        let arguments = ["cat-file", "--buffer", "--batch-check=%(objectsize)"];
        let output = self
            .git(&self.folder, &arguments, Some(id_lines(ids)))?
            .output()?;
        Ok(String::from_utf8_lossy(&output)
            .lines()
            .map(|size| size.parse().ok())
            .collect())
    }

    /// Visits each file's content with its index, in order and with bounded memory. A file with no blob is empty.
    pub fn each_content(
        &self,
        files: &[&FileState],
        mut visit: impl FnMut(usize, Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let mut start = 0;
        while start < files.len() {
            let mut bytes = 0;
            let batch = files[start..].iter().take(BATCH_BLOBS).take_while(|file| {
                let has_room = bytes < BATCH_BYTES;
                bytes += file.blob().map_or(0, |_| file.size);
                has_room
            });
            let ids: Vec<Option<BlobId>> = batch.map(|file| file.blob()).collect();
            let input = id_lines(ids.iter().flatten());
            let output = self
                .git(
                    &self.folder,
                    &["cat-file", "--buffer", "--batch"],
                    Some(input),
                )?
                .output()?;
            let mut blobs = crate::worktree::blobs::in_output(&output);
            for id in ids {
                let content = match id {
                    Some(id) => blobs
                        .next()
                        .flatten()
                        .filter(|content| git::blob_id(content) == id)
                        .with_context(|| {
                            format!(
                                "{} in {} is missing or damaged",
                                to_hex(&id),
                                self.folder.display()
                            )
                        })?,
                    None => Vec::new(),
                };
                visit(start, content)?;
                start += 1;
            }
        }
        Ok(())
    }

    pub fn contents(&self, files: &[&FileState]) -> Result<Vec<Vec<u8>>> {
        let mut contents = Vec::new();
        self.each_content(files, |_, content| {
            contents.push(content);
            Ok(())
        })?;
        Ok(contents)
    }
}

/// Makes the folder only when it turns out to be needed, which spares most files a system call.
fn in_its_folder(path: &Path, create: impl Fn() -> io::Result<()>) -> io::Result<()> {
    match create() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            create_private_folder(path.parent().unwrap_or(path))?;
            create()
        }
        result => result,
    }
}
