//! The gate inside an agent's own hook events.

mod calls;
mod compaction;
pub mod fault;
mod self_approval;
mod stop;

pub use stop::DEFAULT_VERIFY_TIMEOUT_S;

use super::verdict::{Asked, Verdict, short_id};
use super::{Gate, launch, notify};
use crate::agents::Agent;
use crate::agents::hook::{HookEvent, Moment, Reply, VOICE};
use crate::ledger::{Kind, Session, SessionName, Tables};
use crate::policy::{Lifetime, Mode};
use crate::system::{self, Millis};
use crate::text::Clean;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

const PROMPT: &str = "prompt";
/// The worktree when the open hold was raised.
const HELD_TREE: &str = "held tree";

/// When an agent's hook last fired in a project, to the minute, and in which mode.
#[derive(Serialize, Deserialize)]
pub struct Firing {
    pub at: Millis,
    pub mode: Mode,
}

pub fn firing_key(agent: &Agent, root: &Path) -> String {
    format!(
        "hook {} {:x}",
        agent.name,
        crate::text::hash(root.as_os_str().as_encoded_bytes())
    )
}

struct Hook<'a> {
    gate: &'a Gate,
    agent: &'a Agent,
    event: &'a HookEvent<'a>,
    name: SessionName,
    /// The session of the `jev run` that is watching this agent. Holds go there, so that it ends the agent.
    run_session: Option<i64>,
}

pub fn respond(gate: &Gate, agent: &Agent, event: &HookEvent) -> Result<Reply> {
    if matches!(event.moment, Moment::Other) {
        return Ok(Reply::NoOpinion);
    }
    ensure!(
        !event.session.is_empty(),
        "the {} event has no session id",
        event.name
    );
    let hook = Hook {
        name: SessionName::given(gate.settings.root()?, event.session),
        run_session: gate.settings.env.parsed("JEV_RUN_SESSION").ok().flatten(),
        gate,
        agent,
        event,
    };
    let reply = match &event.moment {
        Moment::SessionStart => hook.begin(None),
        Moment::Prompt(text) if !text.trim_start().starts_with(VOICE) => hook.begin(Some(text)),
        Moment::BeforeCall(call) => hook.before_call(call),
        Moment::AfterCalls(steps) => hook.after_calls(steps),
        Moment::Stop(identity) => hook.stop(identity.as_deref()).or_else(|| {
            hook.finish_turn();
            None
        }),
        Moment::BeforeCompaction => hook.before_compaction(),
        Moment::AfterCompaction => hook.after_compaction(),
        _ => None,
    };
    Ok(reply
        .filter(|_| gate.mode != Mode::Shadow)
        .unwrap_or(Reply::NoOpinion))
}

impl Hook<'_> {
    /// One transaction in this event's session.
    fn write<T>(&self, work: impl FnOnce(&Tables, Session) -> Result<T>) -> Option<T> {
        self.gate.write(|tables| {
            let (key, now, mode) = (
                firing_key(self.agent, self.gate.settings.root()?),
                system::now(),
                self.gate.mode,
            );
            if tables
                .note::<Firing>(&key)?
                .is_none_or(|last| now - last.at > 60_000 || last.mode != mode)
            {
                tables.set_note(&key, &Firing { at: now, mode })?;
            }
            let session = tables.session(&self.name)?;
            if session.approved {
                self.start_afresh(tables, session)?;
                tables.set_approved(session.id, false)?;
            }
            work(tables, session)
        })
    }

    fn hold_session(&self, session: Session) -> i64 {
        self.run_session.unwrap_or(session.id)
    }

    fn start_afresh(&self, tables: &Tables, session: Session) -> Result<()> {
        tables.forget(session.id, calls::LANE)?;
        tables.forget(session.id, stop::ATTEMPTS)
    }

    /// A person's prompt ends a stuck hold: they are there, and have said what to do.
    fn begin(&self, prompt: Option<&str>) -> Option<Reply> {
        let session = self.write(|tables, session| {
            if let Some(prompt) = prompt {
                self.start_afresh(tables, session)?;
                tables.remember(session.id, PROMPT, &Clean::new(prompt).ends(2000))?;
                if tables
                    .hold(session.id)?
                    .is_some_and(|hold| hold.reason.lifetime() != Lifetime::UntilApproved)
                {
                    tables.close_hold(session.id)?;
                }
            }
            Ok(session)
        })?;
        let verifier = self
            .verifier()
            .filter(|verifier| verifier.recall_start(self.gate, Some(session.id)).is_none())?;
        verifier.begin(self.gate, Some(session.id), false);
        None
    }

    fn asked(&self, digest: Clean) -> Asked {
        let intent = self
            .write(|tables, session| tables.recall(session.id, PROMPT))
            .flatten()
            .unwrap_or_default();
        Asked {
            intent,
            step_digest: digest,
            command: Clean::new(format!("{} {}", self.agent.name, self.event.name)),
        }
    }

    /// Writes the receipt; for a verdict that holds, opens the hold and tells the person, unless one is open.
    fn record(&self, verdict: &mut Verdict) {
        let tree = verdict
            .decision
            .blocked
            .then(|| launch::survey(self.gate, None))
            .flatten();
        let parent = self
            .gate
            .settings
            .env
            .text("JEV_CORRELATION_ID")
            .filter(|id| id.parse::<uuid::Uuid>().is_ok());
        let recorded = self.write(|tables, session| {
            let held = self.hold_session(session);
            let open = tables.hold(held)?.filter(|_| verdict.decision.blocked);
            if let Some(open) =
                open.filter(|open| open.reason.lifetime() >= verdict.decision.reason.lifetime())
            {
                (verdict.id, verdict.repeats_hold) = (open.id, true);
                return Ok(());
            }
            let owner = if verdict.decision.blocked {
                held
            } else {
                session.id
            };
            tables.add_receipt(&verdict.receipt(Kind::Hook, parent.as_deref(), Some(owner)))?;
            if verdict.decision.blocked {
                tables.remember(session.id, HELD_TREE, &tree)?;
                verdict.open_hold(tables, held, tree.as_ref().map(|tree| tree.content()))?;
            }
            Ok(())
        });
        verdict.is_recorded = recorded.is_some();
        if verdict.decision.blocked && !verdict.repeats_hold {
            self.gate.tolerate(notify::send(
                self.gate,
                &verdict.receipt(Kind::Hook, None, None),
            ));
        }
    }
}

fn held_message(why: &str, id: &str) -> String {
    format!(
        "{VOICE}held for a person: {why}. Stop here, and tell them; they can look with `jev show {}`.",
        short_id(id)
    )
}
