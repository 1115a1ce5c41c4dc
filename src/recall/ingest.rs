//! Archiving a transcript. Doing it again stores only what is new.

use super::{Archive, Session, row::Row};
use crate::agents::{event::Event, file};
use crate::text::{self, Clean};
use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{io::Read, path::Path};

/// Other writers get their turn between batches.
const BATCH_BYTES: usize = 2 << 20;

pub struct Ingested {
    pub session: Session,
    /// The history to brief, in order.
    pub rows: Vec<i64>,
    pub runs: usize,
    pub unread_lines: u64,
    /// Where the transcript says that it was written, which may be another worktree.
    pub folder: Option<String>,
}

#[derive(Default)]
struct Intake {
    /// The session's name, and whether it surely means one conversation.
    name: Option<(String, bool)>,
    session: Option<Session>,
    known: FxHashMap<i64, i64>,
    occurrences: FxHashMap<u64, u64>,
    order: Vec<i64>,
    batch: Vec<(i64, Row<'static>)>,
    batch_bytes: usize,
}

impl Intake {
    /// A row's identity is its content and how often that came before, so no identity can have two bodies.
    fn add(&mut self, archive: &Archive, event: &Event) -> Result<()> {
        let Some(row) = Row::of(event) else {
            return Ok(());
        };
        let call_id = if let Event::Step(step) | Event::Unanswered(step) = event {
            step.id.as_deref()
        } else {
            None
        };
        let content = row.content_hash() ^ call_id.map_or(0, text::hash);
        if self.session.is_none() {
            let (name, _) = self
                .name
                .get_or_insert_with(|| (format!("{:08x}", content >> 32), false));
            let session = archive
                .write(|store| store.open_session(&archive.worktree, &Clean::new(&*name)))?;
            self.known = archive.read(|store| store.identities(session.id))?;
            self.session = Some(session);
        }
        let occurrence = self
            .occurrences
            .entry(content)
            .and_modify(|count| *count += 1)
            .or_default();
        let identity =
            text::hash([content, *occurrence].map(u64::to_le_bytes).as_flattened()) as i64;
        self.order.push(identity);
        if !self.known.contains_key(&identity) {
            self.batch_bytes += 100 + row.input.len() + row.text.len();
            self.batch.push((identity, row.redacted()));
        }
        if self.batch_bytes > BATCH_BYTES {
            self.flush(archive)
        } else {
            Ok(())
        }
    }

    fn flush(&mut self, archive: &Archive) -> Result<()> {
        let Some(session) = self.session.as_ref().filter(|_| !self.batch.is_empty()) else {
            return Ok(());
        };
        self.batch_bytes = 0;
        archive.write(|store| {
            store.note_a_write(session.id)?;
            for (identity, row) in self.batch.drain(..) {
                self.known
                    .insert(identity, store.add_row(session.id, identity, &row)?);
            }
            Ok(())
        })
    }
}

impl Archive {
    /// With no name given, the session is the agent's or the run's id, else is named after its first message.
    pub fn ingest(&self, source: impl Read, name: Option<&str>) -> Result<Option<Ingested>> {
        let mut intake = Intake {
            name: name.map(|name| (name.into(), true)),
            ..Intake::default()
        };
        let (mut outcome, mut runs) = (Ok(()), 0);
        let mut take = |event: Event| match event {
            _ if outcome.is_err() => {}
            Event::Run { id } if name.is_none() => {
                outcome = intake.flush(self);
                (intake, runs) = (
                    Intake {
                        name: id.map(|id| (id.into(), false)),
                        ..Intake::default()
                    },
                    runs + 1,
                );
            }
            Event::Session(id) if intake.name.is_none() => intake.name = Some((id.into(), true)),
            event => outcome = intake.add(self, &event),
        };
        let reader = file::read(source, &mut take)?;
        outcome.and_then(|()| intake.flush(self))?;
        let Some(session) = intake.session else {
            return Ok(None);
        };
        let mut rows: Vec<i64> = intake
            .order
            .iter()
            .map(|identity| intake.known[identity])
            .collect();
        // A host may send only what came after its last compaction.
        if intake
            .name
            .is_some_and(|(_, is_one_conversation)| is_one_conversation)
        {
            let mut earlier: Vec<i64> = intake.known.into_values().collect();
            earlier.sort_unstable();
            let shared_start = earlier
                .iter()
                .zip(&rows)
                .take_while(|(stored, sent)| stored == sent)
                .count();
            let latest = rows.split_off(shared_start);
            let is_latest: FxHashSet<&i64> = latest.iter().collect();
            earlier.retain(|id| !is_latest.contains(id));
            rows = [earlier, latest].concat();
        }
        Ok(Some(Ingested {
            session,
            rows,
            runs,
            unread_lines: reader.summary.unread_lines,
            folder: reader.first_folder,
        }))
    }

    /// For hooks, which may fire before every request: an unchanged file is not read.
    pub fn ingest_if_changed(&self, path: &Path, name: &str) -> Result<()> {
        let Ok(metadata) = path.metadata() else {
            return Ok(());
        };
        let mark = text::hash(format!(
            "{path:?} {} {:?}",
            metadata.len(),
            metadata.modified()?
        ));
        if let Some(session) = self.find_session(Some(name))?
            && self.read(|store| store.state(session.id))?.transcript_mark == mark
        {
            return Ok(());
        }
        let ingested = self.ingest(text::input::open(path)?, Some(name));
        let Some(Ingested { session, .. }) =
            ingested.with_context(|| format!("cannot archive {}", path.display()))?
        else {
            return Ok(());
        };
        self.write(|store| store.update_state(session.id, |state| state.transcript_mark = mark))
    }

    /// All that is archived of a session.
    pub fn whole(&self, session: Session) -> Result<Ingested> {
        Ok(Ingested {
            unread_lines: 0,
            folder: None,
            rows: self.read(|store| store.row_ids(session.id))?,
            session,
            runs: 1,
        })
    }
}
