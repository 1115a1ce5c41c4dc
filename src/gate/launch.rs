//! The decision before a launch: gather, ask, decide, record.

use super::consult::{self, Consultation};
use super::verdict::{Asked, Verdict};
use super::{Gate, facts::Facts, outside};
use crate::ledger::{Hold, Kind, Session, SessionName, Tables};
use crate::policy::loop_stop::{MAX_DIGEST_CHARS, Opinion};
use crate::policy::{self, Evidence, Lifetime, Mode, Reason, idle};
use crate::system;
use crate::text::Clean;
use crate::worktree::snapshot::{Snapshot, Survey};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::{ffi::OsString, path::PathBuf, time::Instant};

const TOPIC: &str = "launches";

#[derive(Clone, Default)]
pub struct Launch {
    pub kind: Kind,
    pub intent: Clean,
    pub digest: Clean,
    /// Without one, nothing is remembered.
    pub session: Option<SessionName>,
    pub command: Vec<OsString>,
    /// Headless, and meant to change something.
    pub can_be_idle: bool,
    /// The process that lives for as long as this launch does.
    pub pid: Option<u32>,
    /// The worktree's, unless given.
    pub facts: Option<Facts>,
    pub outside_router: Option<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    history: idle::History,
    pid: Option<u32>,
    snapshot: Option<Snapshot>,
    /// The content that the agent left and the file that it only appended to, before a check wrote its own files.
    before_check: Option<(u64, Option<String>)>,
    /// The launch met a spent quota or an outage.
    is_excused: bool,
}

/// What the ledger knew of the session before this launch.
struct Known {
    session: Session,
    hold: Option<Hold>,
    memory: Memory,
}

pub struct Judged {
    pub verdict: Verdict,
    pub facts: Facts,
    pub session: Option<i64>,
    pub snapshot: Option<Snapshot>,
}

impl Launch {
    pub fn asked(&self) -> Asked {
        let words: Vec<_> = self
            .command
            .iter()
            .map(|word| word.to_string_lossy())
            .collect();
        Asked {
            intent: self.intent.clone(),
            step_digest: self.digest.ends(MAX_DIGEST_CHARS),
            command: Clean::new(words.join(" ")).one_line(500),
        }
    }
}

pub fn judge(gate: &Gate, launch: &Launch) -> Judged {
    let started = Instant::now();
    // Git works while the ledger opens.
    let survey = gate
        .settings
        .worktree
        .as_deref()
        .filter(|_| launch.outside_router.is_none())
        .map(Survey::start);
    let mut known = launch
        .session
        .as_ref()
        .and_then(|name| gate.write(|tables| recall(tables, name)));
    let previous = known
        .as_ref()
        .and_then(|known| known.memory.snapshot.as_ref());
    let snapshot = survey.and_then(|survey| {
        gate.tolerate(survey.and_then(|survey| survey.finish(previous, &gate.ours())))
    });
    let facts = launch
        .facts
        .clone()
        .unwrap_or_else(|| Facts::of_worktree(snapshot.as_ref().map(|now| now.has_diff)));
    let session = known.as_ref().map(|known| known.session.id);

    let standing = known
        .as_ref()
        .and_then(|known| standing_hold(known, launch, snapshot.as_ref()))
        .cloned();
    let is_enforced = |hold: &&Hold| {
        gate.mode != Mode::Shadow || launch.kind == Kind::Run && hold.reason.applies_in_every_mode()
    };
    if let Some(hold) = standing.as_ref().filter(is_enforced) {
        gate.write(|tables| tables.count_refusal(hold.session));
        return Judged {
            verdict: Verdict::of_hold(gate, launch.asked(), hold),
            facts,
            session,
            snapshot,
        };
    }
    let found = gather(gate, launch, known.as_mut(), snapshot.as_ref());
    let evidence = standing
        .as_ref()
        .map_or(found, |hold| Evidence::escalate(hold.reason, &*hold.detail));
    let mut verdict = decide(gate, launch, evidence, &facts, started);
    // What is left to decide in shadow is only ever logged.
    verdict.decision.blocked &= gate.mode != Mode::Shadow;
    let recorded = gate.write(|tables| {
        record(
            tables,
            launch,
            &mut verdict,
            known,
            standing.is_some(),
            snapshot.as_ref(),
        )
    });
    verdict.is_recorded = recorded.is_some();
    Judged {
        verdict,
        facts,
        session,
        snapshot,
    }
}

impl Memory {
    fn left(&self, gate: &Gate, now: &Snapshot) -> (u64, Option<String>) {
        let appended =
            || now.only_appended_to(self.snapshot.as_ref()?, gate.settings.worktree.as_deref()?);
        (now.content(), appended())
    }

    fn update(gate: &Gate, session: Option<i64>, change: impl FnOnce(&mut Self)) {
        let Some(session) = session else { return };
        gate.write(|tables| {
            let mut memory = tables.recall(session, TOPIC)?.unwrap_or_default();
            change(&mut memory);
            tables.remember(session, TOPIC, &memory)
        });
    }
}

/// The worktree now, comparable with `previous`.
pub fn survey(gate: &Gate, previous: Option<&Snapshot>) -> Option<Snapshot> {
    gate.tolerate(
        Survey::start(gate.settings.worktree.as_deref()?)
            .and_then(|survey| survey.finish(previous, &gate.ours())),
    )
}

/// What a check wrote since `before` is not the agent's progress. Returns the worktree as the check left it.
pub fn discount_check(
    gate: &Gate,
    session: Option<i64>,
    before: Option<&Snapshot>,
) -> Option<Snapshot> {
    let (before, after) = (before?, survey(gate, before)?);
    Memory::update(gate, session, |memory| {
        memory.before_check = Some(memory.left(gate, before));
        if after.content() != before.content() {
            memory.history.note(after.content());
        }
        memory.snapshot = Some(after.clone());
    });
    Some(after)
}

/// The last launch counts as neither progress nor a strike.
pub fn excuse(gate: &Gate, session: Option<i64>) {
    Memory::update(gate, session, |memory| memory.is_excused = true);
}

fn recall(tables: &Tables, name: &SessionName) -> Result<Known> {
    let session = tables.session(name)?;
    Ok(Known {
        session,
        hold: tables.hold(session.id)?,
        memory: tables.recall(session.id, TOPIC)?.unwrap_or_default(),
    })
}

/// The open hold, if what ends it has not happened.
fn standing_hold<'a>(
    known: &'a Known,
    launch: &Launch,
    now: Option<&Snapshot>,
) -> Option<&'a Hold> {
    known
        .hold
        .as_ref()
        .filter(|_| launch.outside_router.is_none())
        .filter(|hold| match hold.reason.lifetime() {
            Lifetime::NextLaunch => false,
            // The message offers `--read-only` as a way on, so it has to be one.
            Lifetime::UntilChanged
                if hold.reason == Reason::IdleLaunches && !launch.can_be_idle =>
            {
                false
            }
            Lifetime::UntilChanged => {
                now.is_none_or(|now| hold.content.is_none_or(|then| then == now.content()))
            }
            Lifetime::UntilApproved => true,
        })
}

fn gather(
    gate: &Gate,
    launch: &Launch,
    known: Option<&mut Known>,
    now: Option<&Snapshot>,
) -> Evidence {
    let Some(Known {
        session,
        hold,
        memory,
    }) = known
    else {
        return Evidence::clear(Reason::Unmeasured, "no earlier launch is on record");
    };
    let arguments = launch
        .command
        .iter()
        .map(|word| word.as_encoded_bytes())
        .collect::<Vec<_>>()
        .join(&0);
    let this = idle::Launch {
        at: system::now(),
        arguments: crate::text::hash(arguments),
        counts: launch.can_be_idle,
    };
    let is_untouched =
        now.map(Snapshot::content) == memory.snapshot.as_ref().map(Snapshot::content);
    let left = memory
        .before_check
        .take()
        .filter(|_| is_untouched)
        .or_else(|| now.map(|now| memory.left(gate, now)));
    let aftermath = idle::Aftermath {
        content: left.as_ref().map(|left| left.0),
        only_appended_to: left.and_then(|left| left.1),
        finished: !std::mem::take(&mut memory.is_excused)
            && memory
                .pid
                .is_none_or(|pid| Some(pid) == launch.pid || !system::is_running(pid)),
    };
    memory.history.account(aftermath, &this);

    memory.history.started(this);
    if session.approved {
        memory.history.forgive();
        return Evidence::clear(Reason::Approved, "a person approved this launch");
    }
    if hold
        .as_ref()
        .is_some_and(|hold| hold.reason.lifetime() == Lifetime::UntilChanged)
    {
        memory.history.forgive();
    }
    memory
        .history
        .evidence(gate.settings.idle_launches)
        .unwrap_or_else(|| match now {
            Some(_) => Evidence::clear(
                Reason::NoFindings,
                "nothing in the worktree speaks against this launch",
            ),
            None => Evidence::clear(Reason::Unmeasured, "progress is not measured without git"),
        })
}

fn decide(
    gate: &Gate,
    launch: &Launch,
    evidence: Evidence,
    facts: &Facts,
    started: Instant,
) -> Verdict {
    let (asked, not_asked) = (launch.asked(), Consultation::silent(Opinion::NotAsked));
    match &launch.outside_router {
        _ if evidence.reason == Reason::Approved => {
            Verdict::new(gate, asked, evidence, not_asked, started)
        }
        Some(router) => {
            let said = outside::ask(gate, router, &asked);
            let evidence = Evidence::clear(Reason::Unmeasured, "JEV_ROUTER decides alone");
            let decision = policy::outside::decide(&said, gate.mode);
            Verdict {
                decision,
                router: Some(said),
                ..Verdict::new(gate, asked, evidence, not_asked, started)
            }
        }
        None => {
            let model = consult::ask(gate, &asked.intent, &asked.step_digest, facts);
            Verdict::new(gate, asked, evidence, model, started)
        }
    }
}

fn record(
    tables: &Tables,
    launch: &Launch,
    verdict: &mut Verdict,
    known: Option<Known>,
    hold_stands: bool,
    now: Option<&Snapshot>,
) -> Result<()> {
    let Some(Known {
        session,
        hold,
        mut memory,
    }) = known
    else {
        return tables.add_receipt(&verdict.receipt(launch.kind, None, None));
    };
    let is_same = |hold: &Hold| {
        (hold.choice, hold.reason) == (verdict.decision.choice, verdict.decision.reason)
    };
    let repeated = hold
        .as_ref()
        .filter(|hold| verdict.decision.blocked && is_same(hold));
    // A model that was asked again may have cost money, which needs a receipt even when the hold is an old one.
    if repeated.is_none() || verdict.model.call.is_some() {
        tables.add_receipt(&verdict.receipt(launch.kind, None, Some(session.id)))?;
    }
    match repeated {
        Some(hold) => {
            (verdict.id, verdict.repeats_hold) = (hold.id.clone(), true);
            tables.count_refusal(session.id)?;
        }
        None if verdict.decision.blocked => {
            verdict.open_hold(tables, session.id, now.map(Snapshot::content))?
        }
        None if hold.is_some() && !hold_stands => tables.close_hold(session.id)?,
        None => {}
    }
    if verdict.decision.blocked {
        memory.history.did_not_start();
    }
    if session.approved {
        tables.set_approved(session.id, false)?;
    }
    (memory.pid, memory.snapshot) = (launch.pid, now.cloned().or(memory.snapshot));
    // Outside git there is nothing to compare the next launch with.
    if memory.snapshot.is_some() {
        tables.remember(session.id, TOPIC, &memory)
    } else {
        Ok(())
    }
}
