//! The person's side of a hold.

use crate::config::Env;
use crate::ledger::{Hold, Kind, Ledger, NewReceipt};
use crate::policy::name_of;
use crate::text::{Clean, CleanJson};
use anyhow::{Context, Result, ensure};
use serde_json::json;

pub fn refuse_inside_an_agent(env: Env, command: &str) -> Result<()> {
    ensure!(
        env.text("JEV_CORRELATION_ID").is_none(),
        "`jev {command}` is for a person, and this shell is inside a gated agent; run it from your own terminal"
    );
    Ok(())
}

/// Closes the hold that the receipt belongs to, and lets that session's next launch through.
pub fn approve(ledger: &Ledger, id_prefix: &str) -> Result<Hold> {
    ledger.write(|tables| {
        let receipt = tables.receipt_by_prefix(id_prefix)?;
        let hold = receipt
            .session_id
            .map(|session| tables.hold(session))
            .transpose()?
            .flatten();
        // A person approves what they saw, so an older receipt does not stand for a later hold of another kind.
        let was_shown = |hold: &Hold| {
            hold.id == receipt.id
                || receipt.at / 1000 >= hold.opened_at && receipt.reason == name_of(hold.reason)
        };
        let hold = hold
            .filter(was_shown)
            .with_context(|| format!("{id_prefix} is no open hold; `jev holds` lists them"))?;
        tables.close_hold(hold.session)?;
        if hold.reason == crate::policy::Reason::Tampering {
            super::verify::accept_shown(tables, hold.session)?;
        }
        tables.set_approved(hold.session, true)?;
        tables.add_receipt(&NewReceipt {
            id: crate::system::new_id(),
            parent: Some(hold.id.clone()),
            kind: Kind::Approval,
            session: Some(hold.session),
            choice: "continue".into(),
            reason: "approved".into(),
            summary: Clean::new(format!("a person approved: {}", hold.detail)),
            body: CleanJson::new(
                json!({ "hold": hold.id, "reason": hold.reason, "refusals": hold.count }),
            ),
            ..NewReceipt::default()
        })?;
        Ok(hold)
    })
}
