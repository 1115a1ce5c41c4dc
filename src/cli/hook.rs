//! `jev hook AGENT`. Whatever goes wrong here, the agent gets no opinion: empty output and exit 0.

use crate::agents::{self, Json, hook::Moment};
use crate::config::{Env, Settings, Variables};
use crate::gate::{self, Gate, hook::fault};
use crate::policy::Mode;
use crate::system::tell;
use crate::text::input::{self, MB};
use anyhow::{Context, Result, anyhow, bail};
use std::{ffi::OsString, io, io::IsTerminal, path::Path};

const MAX_PAYLOAD_BYTES: u64 = 64 * MB;

// For `--help` and completions. The words are read by `parse`, since building clap's tree costs every tool call.
#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_parser = agents::names_with_hooks())]
    agent: String,
    /// shadow (default), guard or active [env: JEV_MODE]
    #[arg(long)]
    mode: Option<Mode>,
}

fn parse(words: &[OsString]) -> Result<Arguments> {
    let words: Vec<&str> = words
        .iter()
        .flat_map(|word| word.to_str().unwrap_or("?").splitn(2, '='))
        .collect();
    let (agent, mode) = match words[..] {
        [agent] => (agent, None),
        [agent, "--mode", mode] | ["--mode", mode, agent] => (
            agent,
            Some(mode.parse().map_err(|error: String| anyhow!(error))?),
        ),
        _ => bail!(
            "usage: jev hook AGENT [--mode MODE], not `jev hook {}`",
            words.join(" ")
        ),
    };
    Ok(Arguments {
        agent: agent.into(),
        mode,
    })
}

pub fn run(words: &[OsString]) {
    std::panic::set_hook(Box::new(|panic| {
        fault::record(Env, &panic.to_string());
        std::process::exit(0);
    }));
    let variables = Variables::read(Env);
    if io::stdin().is_terminal() {
        return tell(
            "jev hook: it reads an agent's event on stdin; `jev add AGENT --hooks` installs it",
        );
    }
    if !variables.bypass {
        let Err(error) = parse(words).and_then(|arguments| answer(&arguments, variables)) else {
            return;
        };
        // On a full disk, stderr is all that is left.
        if fault::record(Env, &format!("{error:#}")).is_none() {
            tell(format!("jev hook: {error:#}"));
        }
    }
    // The agent may be still writing, and must not meet a closed pipe.
    let _ = io::copy(
        &mut io::Read::take(io::stdin(), 16 * MAX_PAYLOAD_BYTES),
        &mut io::sink(),
    );
}

fn answer(arguments: &Arguments, variables: Variables) -> Result<()> {
    let agent = agents::named(&arguments.agent)
        .with_context(|| format!("{} is no agent that has hooks", arguments.agent))?;
    let text = input::read_from(io::stdin(), MAX_PAYLOAD_BYTES).context("cannot read the event")?;
    let text = agents::without_lone_surrogates(&text);
    let payload: Json = serde_json::from_str(&text).context("the event is not JSON")?;
    anyhow::ensure!(payload.is_object(), "the event is not a JSON object");
    let agent = agents::sender(&payload, agent);
    let hooks = agent.required_hooks()?;
    let event = (hooks.parse)(&payload);
    let folder = event.cwd.map(Path::new).filter(|folder| folder.is_dir());
    let mut settings = Settings::load_for_a_hook(folder, arguments.mode)?;
    // Once a turn is often enough, and `jev doctor` reads the config itself.
    for problem in settings.problems.drain(..) {
        if matches!(event.moment, Moment::Prompt(_) | Moment::Stop(_)) {
            tell(format!("jev hook: {problem}"));
        }
    }
    let gate = Gate::new("jev", settings, variables, Mode::Shadow);
    let reply = gate::hook::respond(&gate, agent, &event)?;
    if let Some(reply) = (hooks.render)(&event, reply) {
        super::print_json(&reply)?;
    }
    let faults = gate.take_faults();
    // The process ends here, and closing the ledger first would take a twentieth of its time.
    std::mem::forget(gate);
    faults.map_or(Ok(()), |faults| Err(anyhow!(faults)))
}
