//! Telling the person of a new hold.

use super::{Gate, engine::Applied};
use crate::policy::Hold;
use crate::system::child::{Helper, shell};
use crate::text::{CleanJson, input::MB};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(5);

/// Runs the notify command, if there is one, with the hold's receipt on stdin.
pub fn send(gate: &Gate, hold: &Hold, applied: &Applied) -> Result<()> {
    let Some(command) = &gate.settings.notify else {
        return Ok(());
    };
    let stored = gate.read(|tables| tables.receipt(&hold.id)).ok().flatten();
    // A hold is worth telling even if its receipt could not be written.
    let receipt = match stored {
        Some(stored) => CleanJson::of(&stored),
        None => CleanJson::new(json!({
            "id": hold.id,
            "kind": applied.kind,
            "choice": hold.cause.choice(),
            "reason": hold.cause.reason(),
            "held": true,
            "summary": hold.detail,
            "body": applied.record,
        })),
    };
    run(command, &receipt).context("the notify command failed")
}

pub fn send_or_complain(gate: &Gate, hold: &Hold, applied: &Applied) {
    if let Err(error) = send(gate, hold, applied) {
        gate.tell(&format!("{error:#}"));
    }
}

fn run(command: &str, receipt: &serde_json::Value) -> Result<()> {
    let output = Helper::start(&mut shell(command), Some(format!("{receipt}\n").into()))?
        .finish(TIMEOUT, MB)?;
    ensure!(output.status.success(), "it ended with {}", output.status);
    Ok(())
}
