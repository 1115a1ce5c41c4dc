//! The gate inside an agent's own hook events.

mod calls;
mod compaction;
pub mod fault;
mod firing;
mod lane;
mod outcome;
mod self_approval;
mod turn;

pub use firing::Firing;
pub use turn::DEFAULT_VERIFY_TIMEOUT_S;

use super::engine::{Applied, Engine};
use super::{Gate, notify};
use crate::agents::Agent;
use crate::agents::hook::{HookEvent, Hooks, Moment, Reply, VOICE};
use crate::agents::speaker::Speaker;
use crate::ledger::{Asked, Kind, Session, SessionName, Tables, Text, short_id};
use crate::policy::{Action, AskModel, Capabilities, CheckEnd, Event, Remedy};
use crate::text::{Clean, shell::go_to};
use anyhow::{Result, ensure};

struct Hook<'a> {
    gate: &'a Gate,
    agent: &'a Agent,
    hooks: &'a Hooks,
    event: &'a HookEvent<'a>,
    engine: Engine<'a>,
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
    let mut hook = Hook::new(gate, agent, event)?;
    let reply = match &event.moment {
        Moment::SessionStart => hook.session_start(),
        Moment::Prompt(text) if Speaker::of(text) == Speaker::Person => hook.prompt(text),
        Moment::BeforeCall(call) => {
            let reply = hook.before_call(call);
            hook.save_before(call);
            reply
        }
        Moment::AfterCalls(steps) => hook.after_calls(steps, false),
        Moment::AfterMessage(steps) => hook.after_calls(steps, true),
        Moment::Stop(identity) => {
            let reply = hook.stop(identity.clone());
            if reply.is_none() {
                hook.finish_turn();
            }
            reply
        }
        Moment::BeforeCompaction => hook.before_compaction(),
        Moment::AfterCompaction => hook.after_compaction(),
        Moment::SessionEnd => {
            hook.record_the_end_of_the_session();
            hook.answer(Event::SessionEnded, &Clean::default())
        }
        Moment::Prompt(_) | Moment::Other => None,
    };
    Ok(reply.unwrap_or(Reply::NoOpinion))
}

fn in_the_working_directory(gate: &Gate, command: &str) -> Clean {
    let folder = gate.settings.cwd.clone().unwrap_or_default();
    Clean::new(format!("{} && {command}", go_to(&folder)))
}

impl<'a> Hook<'a> {
    /// Under `jev run`, a hook works in the run's session, so that the run sees its holds and ends the agent.
    fn new(gate: &'a Gate, agent: &'a Agent, event: &'a HookEvent<'a>) -> Result<Self> {
        let hooks = agent.required_hooks()?;
        let run = gate.variables.run;
        let verifier = turn::verifier(&gate.settings, &gate.variables)
            .filter(|_| !run.is_some_and(|run| run.checks));
        let mut can = Capabilities {
            halt: hooks.can_halt,
            check: verifier.is_some(),
            own_the_turn: run.is_none(),
            leave_failure_open: run.is_some_and(|run| run.repeats),
            ..Capabilities::of_hook()
        };
        if run.is_some_and(|run| run.reads_steps) {
            can.ask_model = AskModel::Never;
        }
        let name = SessionName::given(gate.settings.root()?, event.session);
        let mut engine = Engine::new(gate, Kind::Hook, Some(name), gate.rules(can));
        engine.session = run.map(|run| run.session);
        engine.launch = gate
            .variables
            .launch
            .clone()
            .filter(|id| id.parse::<uuid::Uuid>().is_ok());
        engine.gatherer.verifier = verifier;
        Ok(Self {
            gate,
            agent,
            hooks,
            event,
            engine,
        })
    }

    fn keep<T>(&mut self, work: impl FnOnce(&Tables, Session) -> Result<T>) -> Option<T> {
        self.engine.keep(|tables, session| {
            Firing::record(
                tables,
                self.agent,
                self.gate.settings.root()?,
                self.gate.mode,
            )?;
            work(tables, session)
        })
    }

    fn apply(&mut self, event: Event, digest: &Clean) -> Applied {
        let asked = Asked {
            intent: self.engine.text(Text::Prompt).unwrap_or_default(),
            step_digest: digest.clone(),
            command: Clean::new(format!("{} {}", self.agent.name, self.event.name)),
        };
        let applied = self.engine.apply(event, &|| asked.clone());
        if let Action::Hold { hold, is_new: true } = &applied.outcome.action
            && self.gate.variables.run.is_none()
        {
            let resume = self.agent.resume_command(Some(self.event.session));
            self.engine
                .remember_command(&in_the_working_directory(self.gate, &resume));
            self.gate.tolerate(notify::send(self.gate, hold, &applied));
        }
        applied
    }

    fn answer(&mut self, event: Event, digest: &Clean) -> Option<Reply> {
        let applied = self.apply(event, digest);
        self.reply(&applied)
    }

    fn reply(&self, applied: &Applied) -> Option<Reply> {
        match &applied.outcome.action {
            Action::Hold { hold, .. } => {
                let message = format!(
                    "{VOICE}held for a person: {}. Stop here, and tell them; they can look with `jev show {}`.",
                    hold.detail,
                    short_id(&hold.id)
                );
                if self.hooks.can_halt {
                    Some(Reply::Halt(message))
                } else {
                    matches!(self.event.moment, Moment::BeforeCall(_))
                        .then_some(Reply::Deny(message))
                }
            }
            Action::Recover(Remedy::Warn(detail)) => Some(Reply::Context(format!(
                "{VOICE}{detail}. Doing it again will not help. \
                Try another approach, or stop and say what blocks you; more of the same ends this run."
            ))),
            // The run ends an agent that cannot be halted.
            Action::Recover(Remedy::EndLaunch(detail)) => self
                .hooks
                .can_halt
                .then(|| Reply::Halt(format!("{VOICE}{detail}. This attempt ends here."))),
            Action::Recover(Remedy::Deny) => Some(Reply::Deny(format!(
                "{VOICE}only a person may answer a hold or change jev's hooks; ask them."
            ))),
            // If the count cannot be kept, sending back would have no bound.
            Action::Recover(Remedy::SendBack(detail)) if applied.is_stored => {
                let advice = match &applied.check {
                    Some(check) if check.end != CheckEnd::Passed => format!(
                        "{}\n\nFix that. If the user asked for it, or it is no part of your task, say so and stop.",
                        check.output
                    ),
                    _ => "If the user asked for those changes, keep them, say so and stop. \
                        If not, put them back, and fix the code instead."
                        .into(),
                };
                Some(Reply::SendBack(format!(
                    "{VOICE}before you finish: {detail}\n\n{advice}"
                )))
            }
            Action::Recover(_) | Action::Proceed(_) | Action::Need(_) | Action::Done(_) => None,
        }
    }
}
