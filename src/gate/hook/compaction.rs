//! Archiving before an agent compacts its context, and briefing it after.

use super::Hook;
use crate::agents::hook::{Reply, VOICE};
use crate::judge::Judge;
use crate::policy::Mode;
use crate::recall::compact::{Compaction, Scorer};
use crate::recall::{Archive, ingest::Ingested};
use anyhow::{Result, anyhow};
use std::time::{Duration, Instant};

/// 8,000 characters at most. Claude Code cuts a hook's output of over 10,000 down to a preview.
const BUDGET: usize = 2000;
const SCORING_TIME: Duration = Duration::from_secs(5);

impl Hook<'_> {
    fn with_archive<T>(&self, work: impl FnOnce(&Archive) -> Result<Option<T>>) -> Option<T> {
        let open = || Archive::new(&self.gate.settings).and_then(|archive| work(&archive));
        (self.gate.mode != Mode::Shadow)
            .then(open)
            .and_then(|result| self.gate.tolerate(result))
            .flatten()
    }

    fn archive(&self, archive: &Archive) -> Result<()> {
        match (self.event.history, self.event.transcript) {
            (Some(history), _) => archive
                .ingest(&*serde_json::to_vec(history)?, Some(self.event.session))
                .map(drop),
            (None, Some(path)) => archive.ingest_if_changed(path.as_ref(), self.event.session),
            (None, None) => Ok(()),
        }
    }

    fn archived(&self, archive: &Archive) -> Result<Option<Ingested>> {
        self.archive(archive)?;
        let whole = archive
            .find_session(Some(self.event.session))?
            .map(|session| archive.whole(session));
        Ok(whole.transpose()?.filter(|whole| !whole.rows.is_empty()))
    }

    fn judge(&self) -> Option<Judge> {
        self.gate
            .tolerate(Judge::named(None, &self.gate.settings).map_err(Into::into))
            .flatten()
    }

    fn scorer<'a>(&'a self, judge: &'a Judge) -> Scorer<'a> {
        Scorer {
            judge,
            ledger: &self.gate.ledger,
            deadline: Instant::now() + SCORING_TIME,
        }
    }

    pub(super) fn before_compaction(&self) -> Option<Reply> {
        self.with_archive(|archive| self.archive(archive).map(|()| None))
    }

    pub(super) fn after_compaction(&self) -> Option<Reply> {
        self.with_archive(|archive| {
            let Some(input) = self.archived(archive)? else {
                return Ok(None);
            };
            let (judge, mut reply) = (self.judge(), None);
            let how = Compaction {
                budget: Some(BUDGET),
                scorer: judge.as_ref().map(|judge| self.scorer(judge)),
                summarizer: None,
                warn: &|warning| _ = self.gate.tolerate::<()>(Err(anyhow!(warning))),
            };
            archive.compact(&input, &how, |briefing| {
                reply = Some(Reply::Context(format!(
                    "{VOICE}from the history before compaction:\n{briefing}"
                )));
                Ok(())
            })?;
            Ok(reply)
        })
    }

    /// With a model named, candidates are scored every few turns, before they fall out of its view.
    pub(super) fn finish_turn(&self) {
        self.with_archive(|archive| {
            let Some(judge) = self.event.transcript.and_then(|_| self.judge()) else {
                return Ok(None);
            };
            if !archive.finish_turn(self.event.session)? {
                return Ok(None);
            }
            self.archived(archive)?
                .map(|input| archive.score_ahead(&input, &self.scorer(&judge)))
                .transpose()
        });
    }
}
