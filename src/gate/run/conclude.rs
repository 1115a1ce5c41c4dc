//! After a launch: what it amounts to, and whether another follows.

use super::watch::{Ending, Watched};
use super::{DIGEST, HELD, Next, Run};
use crate::agents::event::{Trouble, Usage};
use crate::agents::reader::Summary;
use crate::gate::digest::Digest;
use crate::gate::launch::{self, Judged};
use crate::gate::verdict::Verdict;
use crate::gate::verify::CheckRun;
use crate::ledger::{Kind, NewReceipt};
use crate::policy::{Evidence, Reason, name_of};
use crate::stuck::{self, step::Step};
use crate::system::{self, signals, tree::Exit};
use crate::text::{Clean, CleanJson, counted};
use nix::sys::signal::Signal;
use serde_json::json;
use std::time::Duration;

const STALLED_CHECKS: u32 = 3;
const LONGEST_BACKOFF: Duration = Duration::from_secs(15 * 60);

impl Run<'_> {
    /// This launch's share of the usage that the agent reports.
    pub(super) fn own_usage(&self, summary: &Summary) -> Usage {
        let earlier = self
            .cumulative_usage
            .as_ref()
            .filter(|(session, _)| Some(session) == summary.session_id.as_ref());
        let earlier_tokens = earlier.and_then(|(_, usage)| usage.tokens).unwrap_or(0);
        Usage {
            tokens: summary
                .usage
                .tokens
                .map(|total| total.checked_sub(earlier_tokens).unwrap_or(total)),
            ..summary.usage
        }
    }

    pub(super) fn conclude(&mut self, judged: &Judged, mut watched: Watched) -> Next {
        if matches!(watched.ending, Ending::Lingered) {
            watched.exit = Exit::Code(u8::from(watched.seen.summary.succeeded != Some(true)));
        }
        self.account(judged, &watched);
        let Watched {
            ending, exit, seen, ..
        } = watched;
        let needs_changes =
            self.plan.repeat || self.plan.verifier.is_some() || matches!(ending, Ending::Held(_));
        let left = needs_changes
            .then(|| launch::survey(self.gate, judged.snapshot.as_ref()))
            .flatten();
        let changed = left
            .as_ref()
            .zip(judged.snapshot.as_ref())
            .map(|(left, before)| left.changed_since(before));
        let facts = Digest::default()
            .fact(
                "Launch",
                format!(
                    "number {} ended with status {}",
                    self.spent.launches,
                    exit.status()
                ),
            )
            .trail(&seen.trail)
            .changes(changed.as_ref().map(|paths| paths.iter().copied()));
        self.set_digest(judged, facts.finish());
        match ending {
            Ending::Held(verdict) => return self.hold(judged, *verdict, &seen.summary),
            Ending::Interrupted(signal) => {
                return Next::Exit(if exit == Exit::Code(0) {
                    Exit::Signal(signal)
                } else {
                    exit
                });
            }
            Ending::OutputFailed(nix::Error::EPIPE) => {
                return Next::Exit(Exit::Signal(Signal::SIGPIPE));
            }
            Ending::OutputFailed(error) => {
                self.gate.tell(&format!(
                    "the agent was ended, since its output cannot be written: {error}"
                ));
                return Next::Exit(Exit::Code(1));
            }
            Ending::ByItself | Ending::Lingered => {}
        }
        let summary = &seen.summary;
        // An error with no known cause needs no hold when the exit status already tells of it.
        let is_untold =
            |trouble: &&Trouble| trouble.reason != Reason::AgentError || exit == Exit::Code(0);
        if let Some(trouble) = summary
            .trouble
            .as_ref()
            .filter(is_untold)
            .or(summary.question.as_ref())
        {
            if self.plan.repeat && self.wait_out(judged, trouble) {
                return Next::Again;
            }
            if let Some(next) = self.weigh(judged, trouble_evidence(trouble, summary), summary) {
                return next;
            }
        }
        self.waits = 0;
        let proof = self.prove(
            judged,
            left.as_ref(),
            changed.map(|paths| !paths.is_empty()),
        );
        let limits = &self.plan.limits;
        let evidence = match proof {
            _ if signals::received().is_some() => return Next::Again,
            Some(evidence) => Some(evidence),
            None if self.plan.repeat => limits
                .reached(&self.spent)
                .or_else(|| limits.launches_reached(&self.spent)),
            None => limits.reached(&self.spent),
        };
        let next = evidence.and_then(|evidence| self.weigh(judged, evidence, summary));
        next.unwrap_or(if self.plan.repeat {
            Next::Again
        } else {
            Next::Exit(exit)
        })
    }

    /// Adds the launch to the totals, and writes its execution receipt.
    fn account(
        &mut self,
        judged: &Judged,
        Watched {
            ending,
            exit,
            duration,
            seen,
        }: &Watched,
    ) {
        let usage = self.own_usage(&seen.summary);
        if seen.summary.usage_is_cumulative {
            self.cumulative_usage = seen
                .summary
                .session_id
                .clone()
                .map(|session| (session, seen.summary.usage));
        }
        self.spent.launches += 1;
        self.spent.steps += seen.trail.steps;
        self.spent.usage = self.spent.usage.plus(usage);
        let (status, reason) = match ending {
            Ending::Held(verdict) => ("ended", name_of(verdict.decision.reason)),
            Ending::Interrupted(_) | Ending::OutputFailed(_) => ("ended", "interrupted".into()),
            _ => match &seen.summary.trouble {
                Some(trouble) => ("failed", name_of(trouble.reason)),
                None => (
                    if *exit == Exit::Code(0) {
                        "completed"
                    } else {
                        "failed"
                    },
                    "exited".into(),
                ),
            },
        };
        let steps = seen.summary.is_structured.then_some(seen.trail.steps);
        let figures = [
            steps.map(|steps| counted(steps, "step")),
            usage.tokens.map(|tokens| counted(tokens, "token")),
            usage.cost_usd.map(|cost| format!("${cost:.4}")),
        ];
        let figures: String = figures
            .into_iter()
            .flatten()
            .map(|figure| format!(", {figure}"))
            .collect();
        let receipt = NewReceipt {
            id: system::new_id(),
            parent: Some(judged.verdict.id.clone()),
            kind: Kind::Execution,
            session: judged.session,
            choice: status.into(),
            reason,
            summary: Clean::new(format!(
                "status {} after {:.1} s{figures}",
                exit.status(),
                duration.as_secs_f64()
            )),
            body: CleanJson::new(json!({
                "status": status, "exitStatus": exit.status(), "durationMs": duration.as_millis() as u64, "steps": steps,
                "tokens": usage.tokens, "costUsd": usage.cost_usd, "agentSession": seen.summary.session_id,
                "lastMessage": Some(&seen.summary.last_message).filter(|message| !message.is_empty()),
            })),
            ..NewReceipt::default()
        };
        self.gate.write(|tables| tables.add_receipt(&receipt));
    }

    fn set_digest(&mut self, judged: &Judged, digest: Clean) {
        judged.session.and_then(|session| {
            self.gate
                .write(|tables| tables.remember(session, DIGEST, &digest))
        });
        self.digest = digest;
    }

    /// Turns evidence into an ending, unless the mode only logs it.
    fn weigh(&self, judged: &Judged, evidence: Evidence, summary: &Summary) -> Option<Next> {
        let mut verdict = self.verdict(evidence);
        if verdict.decision.blocked {
            return Some(self.hold(judged, verdict, summary));
        }
        self.record(judged, &mut verdict);
        if verdict.decision.reason == Reason::Verified {
            self.gate
                .tell(&format!("stop (verified): {}", verdict.why()));
            return Some(Next::Exit(Exit::Code(0)));
        }
        verdict.announce_pass(self.gate);
        None
    }

    fn hold(&self, judged: &Judged, mut verdict: Verdict, summary: &Summary) -> Next {
        self.record(judged, &mut verdict);
        verdict.announce_hold(self.gate, Kind::Watch, judged.session.is_some());
        if let Some(agent) = self
            .agent
            .or(summary.agent_name.and_then(crate::agents::named))
        {
            system::tell(format!(
                "  resume the agent: {}",
                agent.resume_command(summary.session_id.as_deref())
            ));
        }
        Next::Exit(HELD)
    }

    /// Waits for a quota or an outage to pass, if the bounds allow it. The launch then counts for nothing.
    fn wait_out(&mut self, judged: &Judged, trouble: &Trouble) -> bool {
        let limits = &self.plan.limits;
        let backoff = limits
            .first_wait
            .saturating_mul(1 << self.waits.min(16))
            .min(LONGEST_BACKOFF.max(limits.first_wait));
        let until_reset = trouble
            .resets_at
            .and_then(|at| u64::try_from(at.saturating_sub(system::now())).ok());
        let wait = until_reset.map_or(backoff, |ms| Duration::from_millis(ms.saturating_add(1000)));
        let can_wait = matches!(trouble.reason, Reason::Quota | Reason::Outage)
            && self.waited.saturating_add(wait) <= limits.total_wait
            && limits
                .time
                .is_none_or(|limit| self.spent.started.elapsed() + wait < limit)
            && limits.reached(&self.spent).is_none();
        if can_wait {
            let shown = humantime::format_duration(if wait.as_secs() > 0 {
                Duration::from_secs(wait.as_secs())
            } else {
                wait
            });
            self.gate.tell(&format!(
                "{} ({}); waiting {shown}",
                name_of(trouble.reason),
                trouble.message
            ));
            launch::excuse(self.gate, judged.session);
            (self.spent.launches, self.waits, self.waited) =
                (self.spent.launches - 1, self.waits + 1, self.waited + wait);
            Self::pause(wait);
        }
        can_wait
    }

    /// Runs the verify command. `None` means that there is none, or that the next launch should go on with the work.
    fn prove(
        &mut self,
        judged: &Judged,
        left: Option<&crate::worktree::snapshot::Snapshot>,
        changed: Option<bool>,
    ) -> Option<Evidence> {
        let (gate, plan) = (self.gate, self.plan);
        let (verifier, start) = plan.verifier.as_ref().zip(self.start.clone())?;
        // Before the command runs, which could undo an edit of itself.
        let inspection = verifier.inspect(gate, judged.session, &start);
        let check = verifier.run();
        launch::discount_check(gate, judged.session, left);
        let findings: String = inspection
            .findings
            .iter()
            .take(5)
            .map(|finding| format!("\n- {}", finding.1))
            .collect();
        let digest = Digest::default().fact("Check", &*check.result).fact(
            "Its output ends",
            if check.passed { "" } else { &check.output },
        );
        self.set_digest(
            judged,
            Clean::new(format!(
                "{}\n{}",
                self.digest,
                digest.fact("Weakened", findings).finish()
            )),
        );
        if !check.passed {
            return self.failed_check(&check, changed);
        }
        if let Some(tampering) = inspection.tampering(gate, judged.session) {
            return Some(tampering);
        }
        self.failure = None;
        let was_green = start.was_green && !plan.read_only;
        if was_green && plan.repeat && changed == Some(true) {
            return None;
        }
        if was_green && inspection.has_changes != Some(true) {
            let what = if inspection.has_changes.is_some() {
                "nothing has changed"
            } else {
                "outside git no change can be seen"
            };
            return Some(Evidence::escalate(
                Reason::Unchanged,
                format!(
                    "{}, but it did so before the agent ran, and {what}",
                    check.result
                ),
            ));
        }
        Some(inspection.verified(&check))
    }

    fn failed_check(&mut self, check: &CheckRun, changed: Option<bool>) -> Option<Evidence> {
        if !self.plan.repeat {
            return Some(Evidence::escalate(Reason::CheckFailed, &*check.result));
        }
        self.gate.tell(&format!(
            "after launch {}, {}",
            self.spent.launches, check.result
        ));
        let failure = stuck::result_hash(&Step {
            output: Some((&*check.output).into()),
            ..Step::default()
        });
        let before = self
            .failure
            .filter(|(earlier, _)| *earlier == failure)
            .map_or(0, |(_, count)| count);
        let count = if changed == Some(false) {
            before + 1
        } else {
            0
        };
        self.failure = Some((failure, count));
        let detail = format!(
            "{count} launches changed nothing, and after each {}",
            check.result
        );
        (count >= STALLED_CHECKS).then(|| Evidence::escalate(Reason::CheckStalled, detail))
    }
}

fn trouble_evidence(trouble: &Trouble, summary: &Summary) -> Evidence {
    let what = match trouble.reason {
        Reason::Quota => "the agent's quota is spent",
        Reason::Outage => "the agent's service is down",
        Reason::Login => "the agent is not logged in",
        Reason::Question => "the agent asked a question that nobody answered",
        Reason::Halted => "the agent was halted",
        _ => "the agent reported an error",
    };
    let last = summary.last_message.one_line(300);
    let last = if last.is_empty() || last == trouble.message {
        String::new()
    } else {
        format!("; its last message: {last}")
    };
    Evidence::escalate(trouble.reason, format!("{what}: {}{last}", trouble.message))
}
