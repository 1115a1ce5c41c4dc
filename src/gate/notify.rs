//! Telling the person of a new hold.

use super::Gate;
use crate::ledger::NewReceipt;
use crate::system::child::{Helper, shell};
use crate::text::input::MB;
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(5);

/// Runs the notify command, if there is one, with the receipt on stdin.
pub fn send(gate: &Gate, receipt: &NewReceipt) -> Result<()> {
    let Some(command) = &gate.settings.notify else {
        return Ok(());
    };
    let stored = gate
        .ledger
        .database()
        .is_open()
        .then(|| gate.ledger.read(|tables| tables.receipt(&receipt.id)).ok())
        .flatten();
    // A hold is worth telling even if its receipt could not be written.
    let json = stored.flatten().map_or_else(
        || {
            json!({
                "id": receipt.id, "kind": receipt.kind, "choice": receipt.choice, "reason": receipt.reason, "held": true,
                "summary": receipt.summary, "body": receipt.body,
            })
        },
        |stored| json!(stored),
    );
    let run = || {
        let output = Helper::start(&mut shell(command), Some(format!("{json}\n").into()))?
            .finish(TIMEOUT, MB)?;
        ensure!(output.status.success(), "it ended with {}", output.status);
        Ok(())
    };
    run().context("the notify command failed")
}
