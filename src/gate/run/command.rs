//! The command of one launch: the user's, with the stream's flag, a budget and the note.

use super::Run;
use crate::agents::Invocation;
use crate::config::{AgentVariables, WatchingRun};
use crate::policy::Permit;
use crate::system::spool;
use anyhow::Result;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::{Command, Stdio};

/// Linux starts no program with an argument of this length.
const MAX_ARGUMENT_BYTES: usize = 128 * 1024;

impl Run<'_> {
    pub(super) fn command(&mut self, permit: &Permit) -> Result<Command> {
        self.write_the_digest_file();
        let mut words = self.plan.launch.command.clone();
        let mut after_stdin = String::new();
        if let Some(found) = self.agent.filter(|_| !self.plan.is_interactive) {
            after_stdin = self.add_the_note(found, &mut words).unwrap_or_default();
            found.add_flags(&mut words, self.our_flags(found));
        }
        // A person is with an interactive agent, so its hooks are left to themselves.
        let session = self.engine.session.filter(|_| !self.plan.is_interactive);
        let variables = AgentVariables {
            digest_file: self.digest_file.as_ref().map(|file| file.path()),
            run: session.map(|session| WatchingRun {
                session,
                reads_steps: !self.said_plain_text,
                checks: self.plan.verifier.is_some(),
                repeats: self.plan.repeat,
            }),
            ..AgentVariables::default()
        };
        let mut command = self
            .plan
            .target
            .permitted_with(permit, &words[1..], variables);
        command.stdin(self.stdin_followed_by(&after_stdin)?);
        Ok(command)
    }

    fn write_the_digest_file(&self) {
        let Some(file) = &self.digest_file else {
            return;
        };
        let text = match &self.note {
            Some(note) => format!("{note}\n\n{}\n", self.digest),
            None => format!("{}\n", self.digest),
        };
        self.gate
            .tolerate(std::fs::write(file.path(), text).map_err(Into::into));
    }

    /// Returns the note if it has to go to stdin, which the agents read as the prompt or as more of it.
    fn add_the_note(&self, found: Invocation, words: &mut [OsString]) -> Option<String> {
        let note = self.note.as_ref().filter(|_| self.plan.appends_notes)?;
        // The space ends a prompt that is only a slash command's name.
        let appendix = format!(" \n\n{note}");
        match found.prompt_in(words) {
            Some(prompt) if prompt.len() + appendix.len() < MAX_ARGUMENT_BYTES => {
                prompt.push(appendix);
                None
            }
            _ => found
                .takes_prose_on_stdin()
                .then(|| format!("\n\n{note}\n")),
        }
    }

    fn our_flags(&self, found: Invocation) -> Vec<OsString> {
        let mut flags = Vec::new();
        if self.plan.asks_for_the_stream {
            flags.extend(found.agent.streaming_flag.split(' ').map(Into::into));
        }
        if let Some((flag, left)) = found.agent.habits.budget_flag.zip(self.meter.budget()) {
            let own = found
                .flag(&[flag])
                .and_then(|(_, own)| own?.parse::<f64>().ok());
            // The last one wins.
            if own.is_none_or(|own| left < own) {
                let amount = ((left * 1e6).ceil() / 1e6).max(1e-6);
                flags.extend([flag.into(), amount.to_string().into()]);
            }
        }
        flags
    }

    fn stdin_followed_by(&mut self, appendix: &str) -> Result<Stdio> {
        match &mut self.stdin {
            Some(spool) => spool.for_a_launch(appendix),
            None if !appendix.is_empty() => spool::stdin_of(appendix),
            None if std::io::stdin().is_terminal() && !self.plan.is_interactive => {
                Ok(Stdio::null())
            }
            None => Ok(Stdio::inherit()),
        }
    }
}
