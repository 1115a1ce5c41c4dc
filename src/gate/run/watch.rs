//! Staying beside one launch of the agent, and ending it when there is cause.

use super::Run;
use super::limits::{self, Spent};
use super::stream::{Seen, Stream};
use crate::gate::digest::Digest;
use crate::gate::launch::Judged;
use crate::gate::{consult, verdict::Verdict};
use crate::policy::{Evidence, Reason};
use crate::stuck::Assessment;
use crate::system::tree::{Exit, GRACE, Tree};
use crate::system::{self, program::NotRunnable, signals};
use anyhow::Result;
use nix::sys::signal::Signal;
use std::io::IsTerminal;
use std::process::{Command, Stdio};
use std::sync::{Arc, atomic::Ordering};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(25);
const LEDGER_INTERVAL: Duration = Duration::from_millis(250);
/// An agent that the person interrupted may need a while to save its session.
const GRACE_AFTER_INTERRUPTION: Duration = Duration::from_secs(10);

pub enum Ending {
    ByItself,
    /// It stayed alive after its final result.
    Lingered,
    Held(Box<Verdict>),
    Interrupted(Signal),
    OutputFailed(nix::Error),
}

pub struct Watched {
    pub ending: Ending,
    pub exit: Exit,
    pub duration: Duration,
    pub seen: Seen,
}

pub(super) fn watch(run: &mut Run, judged: &Judged, mut command: Command) -> Result<Watched> {
    let (plan, started) = (run.plan, Instant::now());
    if run.stdin.is_some() {
        command.stdin(Stdio::piped());
    }
    if !plan.is_interactive {
        command.stdout(Stdio::piped());
        if std::io::stdin().is_terminal() {
            command.stdin(Stdio::null());
        }
        // Lets the agent's hooks raise their holds here, and leave the timeline to us if we can read it.
        command.envs(
            judged
                .session
                .map(|session| ("JEV_RUN_SESSION", session.to_string())),
        );
        command.envs((!run.said_plain_text).then_some(("JEV_RUN_READS_STEPS", "1")));
    }
    run.spent.launched_at = system::now();
    let mut tree = Tree::spawn(&mut command, !plan.is_interactive)
        .map_err(|error| NotRunnable::from_start(&plan.target.path, &error))?;
    if let Some((spool, stdin)) = run.stdin.as_ref().zip(tree.child.stdin.take()) {
        spool.feed(stdin);
    }
    let Some(stdout) = tree.child.stdout.take() else {
        let (ending, exit) = attend(&mut tree);
        return Ok(Watched {
            ending,
            exit,
            duration: started.elapsed(),
            seen: Seen::default(),
        });
    };
    let stream = Arc::new(Stream::default());
    let relaying = stream.clone();
    std::thread::spawn(move || relaying.relay(stdout));

    let mut watcher = Watcher {
        run,
        judged,
        stream: &stream,
        started,
        saved_at: started,
        logged: Vec::new(),
    };
    let mut ending = watcher.until_the_end(&mut tree);
    let exit = match (&ending, tree.exit()) {
        (Ending::ByItself, Some(exit)) => exit,
        (Ending::Interrupted(signal), _) => tree.end(*signal, GRACE_AFTER_INTERRUPTION),
        _ => tree.end(Signal::SIGINT, GRACE),
    };
    stream.agent_has_exited.store(true, Ordering::Release);
    // All of the output is passed on, however slowly it is read, unless the person has asked us to stop.
    let interrupted_at = Instant::now();
    while !stream.seen().has_ended
        && (signals::received().is_none() || interrupted_at.elapsed() < GRACE)
    {
        std::thread::sleep(
            Duration::from_micros(200)
                .max(interrupted_at.elapsed() / 10)
                .min(TICK),
        );
    }
    if matches!(ending, Ending::ByItself) {
        // Its last steps may have come with its exit.
        let write_error = stream.seen().write_error;
        ending = watcher
            .judge_steps()
            .or(write_error.map(Ending::OutputFailed))
            .unwrap_or(ending);
    }
    watcher.say_if_plain_text(0);
    watcher.save_steps();
    let seen = std::mem::take(&mut *stream.seen());
    Ok(Watched {
        ending,
        exit,
        duration: started.elapsed(),
        seen,
    })
}

/// An interactive agent shares our terminal, which sends it Ctrl-C itself. It is never ended.
fn attend(tree: &mut Tree) -> (Ending, Exit) {
    let mut ending = Ending::ByItself;
    loop {
        match (signals::take_received(), tree.exit()) {
            (_, Some(exit @ Exit::Signal(signal))) => return (Ending::Interrupted(signal), exit),
            (_, Some(exit)) => return (ending, exit),
            (Some(signal @ (Signal::SIGTERM | Signal::SIGHUP)), None) => {
                tree.signal_child(signal);
                ending = Ending::Interrupted(signal);
            }
            _ => std::thread::sleep(TICK),
        }
    }
}

struct Watcher<'a, 'b> {
    run: &'a mut Run<'b>,
    judged: &'a Judged,
    stream: &'a Stream,
    started: Instant,
    saved_at: Instant,
    /// What `shadow` has logged for this launch, so that it says each thing once.
    logged: Vec<Reason>,
}

impl Watcher<'_, '_> {
    fn until_the_end(&mut self, tree: &mut Tree) -> Ending {
        loop {
            if let Some(signal) = signals::received() {
                return Ending::Interrupted(signal);
            }
            if let Some(error) = self.stream.seen().write_error {
                return Ending::OutputFailed(error);
            }
            if tree.exit().is_some() {
                return Ending::ByItself;
            }
            if let Some(ending) = self
                .judge_steps()
                .or_else(|| self.judge_time())
                .or_else(|| self.consult_ledger())
            {
                return ending;
            }
            self.say_if_plain_text(20);
            let has_ended = self.stream.seen().has_ended;
            self.stream.wait(if has_ended {
                (self.started.elapsed() / 20).min(TICK)
            } else {
                TICK
            });
        }
    }

    /// A verdict that holds ends the launch; any other is logged.
    fn act(&mut self, mut verdict: Verdict) -> Option<Ending> {
        if verdict.decision.blocked {
            return Some(Ending::Held(Box::new(verdict)));
        }
        if verdict.evidence.reason == Reason::Repeating
            || !self.logged.contains(&verdict.evidence.reason)
        {
            self.logged.extend(
                (!self.logged.contains(&verdict.evidence.reason))
                    .then_some(verdict.evidence.reason),
            );
            self.run.record(self.judged, &mut verdict);
            if verdict.decision.choice.holds() {
                verdict.announce_pass(self.run.gate);
            }
        }
        None
    }

    fn judge_steps(&mut self) -> Option<Ending> {
        let (warning, stuck, spent, is_finished) = {
            let mut seen = self.stream.seen();
            let Spent { steps, usage, .. } = self.run.spent;
            let spent = Spent {
                steps: steps + seen.trail.steps,
                usage: usage.plus(self.run.own_usage(&seen.summary)),
                ..self.run.spent
            };
            (
                seen.warning.take(),
                seen.stuck.take(),
                spent,
                seen.summary.succeeded.is_some() || seen.has_ended,
            )
        };
        let warned = warning.and_then(|warning| self.warn(&warning, stuck.is_none()));
        let stuck = || {
            self.act(
                self.run
                    .verdict(Evidence::escalate(Reason::Stuck, &*stuck?.why)),
            )
        };
        // What is reported with the final result is weighed after the launch, when the work may prove done.
        warned.or_else(stuck).or_else(|| {
            let time_only = Spent {
                steps: 0,
                usage: Default::default(),
                ..spent
            };
            let reached =
                self.run
                    .plan
                    .limits
                    .reached(if is_finished { &time_only } else { &spent })?;
            self.act(self.run.verdict(reached))
        })
    }

    /// The one moment during a run at which the model is asked.
    fn warn(&mut self, warning: &Assessment, may_ask: bool) -> Option<Ending> {
        let (gate, started) = (self.run.gate, Instant::now());
        gate.tell(&format!("warning: {}", warning.why));
        let mut verdict = self
            .run
            .verdict(Evidence::clear(Reason::Repeating, &*warning.why));
        let digest = Digest::default()
            .fact("From the user", &*self.run.plan.launch.digest)
            .trail(&self.stream.seen().trail);
        verdict.asked.step_digest = digest
            .fact("Warning", &*warning.why)
            .finish()
            .ends(crate::policy::loop_stop::MAX_DIGEST_CHARS);
        let model = may_ask.then(|| {
            consult::ask(
                gate,
                &verdict.asked.intent,
                &verdict.asked.step_digest,
                &self.judged.facts,
            )
        });
        if let Some(model) =
            model.filter(|model| model.opinion != crate::policy::loop_stop::Opinion::NoModel)
        {
            verdict = Verdict::new(gate, verdict.asked, verdict.evidence, model, started);
        }
        self.act(verdict)
    }

    fn judge_time(&mut self) -> Option<Ending> {
        let limits = &self.run.plan.limits;
        let seen = self.stream.seen();
        let is_expected_to_stream =
            self.run.agent.is_some() && !self.run.said_plain_text && seen.plain_lines == 0;
        let quiet = seen
            .quiet_since
            .or(is_expected_to_stream.then_some(self.started))?
            .elapsed();
        if seen.summary.succeeded.is_some() {
            return (quiet >= limits.linger).then_some(Ending::Lingered);
        }
        let limit = if seen.summary.is_in_a_call {
            limits.silence_in_a_call
        } else {
            limits.silence
        };
        let during = if seen.summary.is_in_a_call {
            " during a tool call"
        } else {
            ""
        };
        let is_silent = (seen.summary.is_structured || is_expected_to_stream) && quiet >= limit;
        drop(seen);
        let detail = is_silent.then(|| {
            format!(
                "the agent printed nothing for {}{during}",
                humantime::format_duration(limit)
            )
        })?;
        self.act(self.run.verdict(Evidence::escalate(Reason::Silent, detail)))
    }

    /// Saves the timeline, and looks for a hold that a hook inside the agent has raised.
    fn consult_ledger(&mut self) -> Option<Ending> {
        if self.saved_at.elapsed() < LEDGER_INTERVAL {
            return None;
        }
        self.save_steps();
        let (gate, session) = (self.run.gate, self.judged.session?);
        let hold = gate
            .ledger
            .read(|tables| tables.hold(session))
            .ok()?
            .filter(|hold| hold.opened_at >= self.run.spent.launched_at)?;
        self.act(
            self.run
                .verdict(Evidence::escalate(hold.reason, &*hold.detail)),
        )
    }

    fn save_steps(&mut self) {
        let steps = std::mem::take(&mut self.stream.seen().unsaved_steps);
        if let Some(session) = self.judged.session.filter(|_| !steps.is_empty()) {
            self.run.gate.write(|tables| {
                steps
                    .iter()
                    .try_for_each(|step| tables.add_step(session, step))
            });
        }
        self.saved_at = Instant::now();
    }

    /// A banner may come before a stream, so a few lines prove nothing until the agent has ended.
    fn say_if_plain_text(&mut self, after_lines: u64) {
        let seen = self.stream.seen();
        if !self.run.said_plain_text
            && !seen.summary.is_structured
            && seen.plain_lines > after_lines
        {
            self.run.said_plain_text = true;
            self.run
                .gate
                .tell(&limits::plain_text_notice(self.run.agent));
        }
    }
}
