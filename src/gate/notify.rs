//! Telling the person of a new hold, and if they wish of a success.

use super::{Gate, engine::Applied, own_output};
use crate::policy::Hold;
use crate::system::child::{Helper, shell};
use crate::text::{CleanJson, input::MB};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

const TIMEOUT: Duration = Duration::from_secs(5);

/// Runs the notify command, if there is one, with the hold's receipt on stdin.
pub fn send(gate: &Gate, hold: &Hold, applied: &Applied) -> Result<()> {
    send_receipt(gate, &hold.id, || {
        json!({
            "id": hold.id,
            "kind": applied.kind,
            "choice": hold.cause.choice(),
            "reason": hold.cause.reason(),
            "held": true,
            "summary": hold.detail,
            "body": applied.record,
        })
    })
}

/// The same for work that is verified, or has ended well with nothing to verify.
pub fn send_success(gate: &Gate, receipt: &str, summary: &str) -> Result<()> {
    if !gate.settings.notify_success {
        return Ok(());
    }
    send_receipt(
        gate,
        receipt,
        || json!({ "id": receipt, "held": false, "summary": summary }),
    )
}

/// It is worth telling even if the receipt could not be written, for which there is a `stand_in`.
fn send_receipt(gate: &Gate, id: &str, stand_in: impl FnOnce() -> Value) -> Result<()> {
    let Some(command) = &gate.settings.notify else {
        return Ok(());
    };
    let receipt = match gate.read(|tables| tables.receipt(id)).ok().flatten() {
        Some(stored) => CleanJson::of(&stored),
        None => CleanJson::new(stand_in()),
    };
    let files = named_files(command);
    let ran = run(command, &receipt);
    // A notice that is written into the worktree must not lift the hold that it tells of.
    for (path, _) in named_files(command).difference(&files) {
        let _ = own_output::remember_file(&gate.ledger, path.as_ref());
    }
    ran.context("the notify command failed")
}

pub fn send_or_complain(gate: &Gate, hold: &Hold, applied: &Applied) {
    if let Err(error) = send(gate, hold, applied) {
        gate.tell(&format!("{error:#}"));
    }
}

/// The files that a command names, with when they were last written.
fn named_files(command: &str) -> BTreeSet<(&str, SystemTime)> {
    let words = command.split(|c: char| c.is_whitespace() || "<>|;&'\"".contains(c));
    let written_at = |word| {
        std::fs::metadata(word)
            .ok()
            .filter(|file| file.is_file())?
            .modified()
            .ok()
    };
    words
        .filter_map(|word| Some((word, written_at(word)?)))
        .collect()
}

fn run(command: &str, receipt: &Value) -> Result<()> {
    let output = Helper::start(&mut shell(command), Some(format!("{receipt}\n").into()))?
        .finish(TIMEOUT, MB)?;
    ensure!(output.status.success(), "it ended with {}", output.status);
    Ok(())
}
