use crate::config::Env;
use crate::ledger::{Ledger, Standing};
use crate::report::{place::Place, status};
use crate::text::terminal::without_escapes;
use anyhow::Result;
use console::Term;
use std::io::{self, IsTerminal, Write};
use std::time::Duration;

const BETWEEN_LOOKS: Duration = Duration::from_millis(500);
const NOTHING: &str = "No session is live or held, and none ended in the last day.";
const THE_WAY_TO_START: &str = "\
Put jev in front of an agent:
  jev run -- claude -p \"fix the tests\" --permission-mode acceptEdits
Let it go on until the tests pass:
  jev run --repeat --verify \"npm test\" -- claude -p \"fix the tests\" --permission-mode acceptEdits --allowedTools Bash
Or watch the agent that you start as usual:
  jev add claude --hooks
jev --help lists every command.";

#[derive(clap::Args)]
pub struct Arguments {
    /// Keep it up to date, until Ctrl-C
    #[arg(long, short)]
    watch: bool,
    /// Print a JSON array; with --watch, one a line whenever it changes
    #[arg(long)]
    json: bool,
}

fn standings(ledger: &Ledger) -> Result<Vec<Standing>> {
    let mut standings = ledger.read(|tables| tables.standings_of_the_last_day())?;
    standings.sort_by_key(|standing| status::urgency(standing.state));
    Ok(standings)
}

fn text(standings: &[Standing]) -> String {
    let width = Term::stdout().size_checked().map(|(_, width)| width.into());
    match standings {
        [] => NOTHING.into(),
        _ => status::to_text(standings, &Place::here(Env), width),
    }
}

/// `jev` with no command.
pub fn run_bare() -> Result<()> {
    let ledger = super::ledger();
    let has_a_ledger = ledger.database().path().is_ok_and(|path| path.exists());
    let standings = has_a_ledger.then(|| standings(&ledger)).transpose()?;
    match standings.filter(|standings| !standings.is_empty()) {
        Some(standings) => Ok(writeln!(anstream::stdout(), "{}", text(&standings))?),
        None => super::print(format!("{NOTHING}\n\n{THE_WAY_TO_START}")),
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let ledger = super::ledger();
    let redraws = arguments.watch && !arguments.json && io::stdout().is_terminal();
    let mut printed = None;
    loop {
        let standings = standings(&ledger)?;
        // It holds no clock, so it changes only when a session does.
        let json: Vec<_> = standings.iter().map(status::to_json).collect();
        let is_news = printed.as_ref() != Some(&json);
        if redraws {
            redraw(&text(&standings), printed.is_none())?;
        } else if is_news && arguments.json {
            super::print_json(&json)?;
        } else if is_news {
            let gap = if printed.is_some() { "\n" } else { "" };
            writeln!(anstream::stdout(), "{gap}{}", text(&standings))?;
        }
        if !arguments.watch {
            return Ok(());
        }
        printed = Some(json);
        std::thread::sleep(BETWEEN_LOOKS);
    }
}

/// Each line is written over the old one, which does not flicker.
fn redraw(text: &str, is_first: bool) -> Result<()> {
    let (height, width) = Term::stdout().size();
    let mut frame = String::from(if is_first { "\x1b[2J\x1b[H" } else { "\x1b[H" });
    let has_colours = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
    for line in text.lines().take(usize::from(height).saturating_sub(1)) {
        // A line that wraps would push the first one off the screen.
        let line = console::truncate_str(line, width.into(), "…");
        let line = if has_colours {
            line.clone()
        } else {
            without_escapes(&line)
        };
        frame += &format!("\x1b[2K{line}\n");
    }
    let mut stdout = io::stdout();
    stdout.write_all((frame + "\x1b[J").as_bytes())?;
    Ok(stdout.flush()?)
}
