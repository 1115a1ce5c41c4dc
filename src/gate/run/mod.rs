//! `jev run`: the gate, then the agent as a child, then the proof; once, or again while the verdict allows it.

mod conclude;
pub mod limits;
mod stream;
mod watch;

use super::launch::{self, Judged, Launch};
use super::verdict::Verdict;
use super::verify::{Start, Verifier};
use super::{Gate, wrap::Target};
use crate::agents::event::Usage;
use crate::agents::{self, Agent};
use crate::gate::digest::Digest;
use crate::ledger::Kind;
use crate::policy::{Evidence, Reason};
use crate::system::{signals, spool::Spool, tree::Exit};
use crate::text::Clean;
use anyhow::Result;
use limits::{Limits, Spent};
use std::io::IsTerminal;
use std::time::{Duration, Instant};

const DIGEST: &str = "digest";
pub const HELD: Exit = Exit::Code(2);

pub struct Plan {
    pub launch: Launch,
    pub target: Target,
    pub is_interactive: bool,
    pub read_only: bool,
    pub repeat: bool,
    pub verifier: Option<Verifier>,
    pub limits: Limits,
}

struct Run<'a> {
    gate: &'a Gate,
    plan: &'a Plan,
    agent: Option<&'static Agent>,
    spent: Spent,
    stdin: Option<Spool>,
    digest: Clean,
    digest_file: Option<tempfile::NamedTempFile>,
    start: Option<Start>,
    /// The last check's failure, and how many launches in a row changed nothing and met it.
    failure: Option<(u64, u32)>,
    /// The agent's session and its running total, where usage is reported that way.
    cumulative_usage: Option<(String, Usage)>,
    waits: u32,
    waited: Duration,
    said_plain_text: bool,
}

/// What follows a launch.
enum Next {
    Again,
    Exit(Exit),
}

pub fn run(gate: &Gate, plan: &Plan) -> Result<Exit> {
    let agent = agents::of_command(&plan.launch.command);
    for notice in plan.limits.notices(agent, plan)? {
        gate.tell(&notice);
    }
    let session = plan
        .launch
        .session
        .as_ref()
        .and_then(|name| gate.write(|tables| tables.session(name)));
    let mut run = Run {
        gate,
        plan,
        agent,
        spent: Spent::new(),
        stdin: (plan.repeat && !std::io::stdin().is_terminal())
            .then(Spool::new)
            .transpose()?,
        digest: session
            .and_then(|session| gate.write(|tables| tables.recall(session.id, DIGEST)))
            .flatten()
            .unwrap_or_default(),
        digest_file: gate.tolerate(
            tempfile::Builder::new()
                .prefix("jev-digest-")
                .tempfile()
                .map_err(Into::into),
        ),
        start: None,
        failure: None,
        cumulative_usage: None,
        waits: 0,
        waited: Duration::ZERO,
        said_plain_text: agent.is_some_and(|agent| !agent.is_asked_to_stream(&plan.launch.command)),
    };
    signals::watch_for_interruption();
    loop {
        let next = run.launch()?;
        // The agent has run, so no fault of ours changes the outcome now.
        gate.settle_faults(true)?;
        match (next, signals::received()) {
            (Next::Exit(exit), _) => return Ok(exit),
            (Next::Again, Some(signal)) => return Ok(Exit::Signal(signal)),
            (Next::Again, None) => {}
        }
    }
}

impl Run<'_> {
    fn launch(&mut self) -> Result<Next> {
        let (gate, plan) = (self.gate, self.plan);
        let digest = Digest::default()
            .fact("From the user", &*plan.launch.digest)
            .fact("So far", &*self.digest)
            .finish();
        let mut judged = launch::judge(
            gate,
            &Launch {
                digest,
                ..plan.launch.clone()
            },
        );
        let permit = judged.verdict.permit();
        gate.settle_faults(permit.is_none())?;
        let Some(permit) = permit else {
            judged
                .verdict
                .announce_hold(gate, plan.launch.kind, judged.session.is_some());
            return Ok(Next::Exit(HELD));
        };
        judged.verdict.announce_pass(gate);
        self.verify_before_the_first_launch(&mut judged);
        if signals::received().is_some() {
            return Ok(Next::Again);
        }
        let mut command = plan.target.permitted(&permit);
        if let Some(file) = &self.digest_file {
            gate.tolerate(
                std::fs::write(file.path(), format!("{}\n", self.digest)).map_err(Into::into),
            );
            command.env("JEV_DIGEST_FILE", file.path());
        }
        let watched = watch::watch(self, &judged, command)?;
        Ok(self.conclude(&judged, watched))
    }

    fn verify_before_the_first_launch(&mut self, judged: &mut Judged) {
        let Some(verifier) = self.plan.verifier.as_ref().filter(|_| self.start.is_none()) else {
            return;
        };
        self.start = verifier
            .recall_start(self.gate, judged.session)
            .or_else(|| {
                let check = verifier.run();
                if signals::received().is_some() {
                    return None;
                }
                self.gate
                    .tell(&format!("before the first launch, {}", check.result));
                self.digest = Digest::default()
                    .fact("Before the first launch", &*check.result)
                    .fact("Its output ends", &*check.output)
                    .finish();
                judged.snapshot =
                    launch::discount_check(self.gate, judged.session, judged.snapshot.as_ref());
                Some(verifier.begin(self.gate, judged.session, check.passed))
            });
    }

    /// Records a finding made during or after the launch, and opens its hold if it is one.
    fn record(&self, judged: &Judged, verdict: &mut Verdict) {
        let content = verdict
            .decision
            .blocked
            .then(|| launch::survey(self.gate, judged.snapshot.as_ref()))
            .flatten();
        let recorded = self.gate.write(|tables| {
            // A hook inside the agent may have raised the same stall first.
            let open = judged
                .session
                .map(|session| tables.hold(session))
                .transpose()?
                .flatten();
            if let Some(hold) = open
                .filter(|hold| verdict.decision.blocked && hold.opened_at >= self.spent.launched_at)
            {
                *verdict = Verdict {
                    repeats_hold: false,
                    was_notified: true,
                    ..Verdict::of_hold(self.gate, verdict.asked.clone(), &hold)
                };
                return tables.open_hold(&crate::ledger::Hold {
                    content: content.map(|now| now.content()),
                    ..hold
                });
            }
            tables.add_receipt(&verdict.receipt(
                Kind::Watch,
                Some(&judged.verdict.id),
                judged.session,
            ))?;
            match judged.session {
                Some(session) if verdict.decision.blocked => {
                    verdict.open_hold(tables, session, content.map(|now| now.content()))
                }
                Some(session) if verdict.decision.reason == Reason::Verified => {
                    tables.end_session(session)
                }
                _ => Ok(()),
            }
        });
        verdict.is_recorded = recorded.is_some();
    }

    fn verdict(&self, evidence: Evidence) -> Verdict {
        let asked = Launch {
            digest: self.digest.clone(),
            ..self.plan.launch.clone()
        }
        .asked();
        Verdict::of_evidence(self.gate, asked, evidence)
    }

    /// Sleeps, unless a signal comes first.
    fn pause(length: Duration) {
        let until = Instant::now() + length;
        while signals::received().is_none() && Instant::now() < until {
            std::thread::sleep((until - Instant::now()).min(Duration::from_millis(50)));
        }
    }
}
