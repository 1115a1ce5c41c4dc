//! The agent says that it is done: check, and send it back if it is not.

use super::{Hook, held_message};
use crate::agents::hook::{Reply, VOICE};
use crate::gate::{verdict::Verdict, verify::Verifier};
use crate::policy::{Choice, Evidence, Mode, Reason};
use crate::system::signals;
use crate::text::Clean;
use serde::{Deserialize, Serialize};
use std::time::Duration;

pub const ATTEMPTS: &str = "stop attempts";
/// Fewer than any agent's own cap, so that the escalation is ours.
const MAX_SEND_BACKS: u32 = 3;
pub const DEFAULT_VERIFY_TIMEOUT_S: u32 = 540;

#[derive(Default, Serialize, Deserialize)]
struct Attempts {
    sent_back: u32,
    last_stop: Option<String>,
}

impl Hook<'_> {
    pub(super) fn verifier(&self) -> Option<Verifier> {
        let settings = &self.gate.settings;
        settings.cwd.as_deref()?.ancestors().find_map(|folder| {
            let entry = settings.user.projects.get(folder)?;
            let timeout = Duration::from_secs(
                entry
                    .verify_timeout_s
                    .unwrap_or(DEFAULT_VERIFY_TIMEOUT_S)
                    .into(),
            );
            Some(Verifier {
                command: entry.verify.clone()?,
                folder: folder.into(),
                timeout,
                base: None,
            })
        })
    }

    pub(super) fn stop(&self, identity: Option<&str>) -> Option<Reply> {
        let (gate, verifier) = (self.gate, self.verifier()?);
        let (session, mut attempts) = self.write(|tables, session| {
            let mut attempts: Attempts = tables.recall(session.id, ATTEMPTS)?.unwrap_or_default();
            let is_reported_again = identity.is_some() && attempts.last_stop.as_deref() == identity;
            attempts.last_stop = identity.map(str::to_owned);
            tables.remember(session.id, ATTEMPTS, &attempts)?;
            // An agent that is held has been told to stop, and must be let.
            let is_held = tables.hold(self.hold_session(session))?.is_some();
            Ok((!is_reported_again && !is_held).then_some((session.id, attempts)))
        })??;
        let start = verifier
            .recall_start(gate, Some(session))
            .unwrap_or_else(|| verifier.begin_at_head(gate, Some(session)));
        let inspection = verifier.inspect(gate, Some(session), &start);
        if inspection.has_changes == Some(false) {
            return None;
        }
        let (evidence, output) = match inspection.tampering(gate, Some(session)) {
            Some(tampering) => (
                tampering,
                Clean::new("Undo those changes, and fix the code instead."),
            ),
            // Running it would delay the agent and write files, and shadow changes nothing.
            None if gate.mode == Mode::Shadow => return None,
            None => {
                signals::watch_for_interruption();
                let check = verifier.run();
                let failure = Evidence::escalate(Reason::CheckFailed, &*check.result);
                (
                    if check.passed {
                        inspection.verified(&check)
                    } else {
                        failure
                    },
                    check.output,
                )
            }
        };
        let goes_back = evidence.reason != Reason::Verified
            && attempts.sent_back < MAX_SEND_BACKS
            && gate.mode != Mode::Shadow;
        let evidence = if goes_back {
            Evidence {
                outcome: Choice::Continue,
                ..evidence
            }
        } else {
            evidence
        };
        let mut verdict = Verdict::of_evidence(gate, self.asked(output.clone()), evidence);
        verdict.decision.blocked &= gate.mode != Mode::Shadow;
        self.record(&mut verdict);
        if verdict.decision.reason == Reason::Verified {
            gate.write(|tables| tables.end_session(session));
            return None;
        }
        if !goes_back {
            return self
                .agent
                .hooks
                .can_halt
                .then(|| Reply::Halt(held_message(&verdict.why(), &verdict.id)));
        }
        attempts.sent_back += 1;
        // If the count cannot be kept, sending back would have no bound.
        gate.write(|tables| tables.remember(session, ATTEMPTS, &attempts))?;
        Some(Reply::SendBack(format!(
            "{VOICE}this is not done yet: {}\n\n{output}",
            verdict.why()
        )))
    }
}
