//! What the gate says on stderr.

use super::{Gate, engine::Applied};
use crate::ledger::short_id;
use crate::policy::{Hold, HoldEnd, Mode, Reason, name_of};
use crate::system;

/// What was held, and what to type next.
pub fn hold(gate: &Gate, hold: &Hold, applied: &Applied, has_session: bool) {
    gate.tell(&format!(
        "held ({}): {}",
        name_of(hold.cause.choice()),
        hold.detail
    ));
    let edits = applied
        .test_edits
        .as_deref()
        .filter(|edits| !edits.is_empty());
    if let Some(edits) = edits.filter(|_| hold.is_about_findings()) {
        system::tell(edits);
    }
    if !applied.is_stored {
        return;
    }
    if !has_session {
        return system::tell(format!("  look: jev show {}", short_id(&hold.id)));
    }
    let mut next = format!("  {}", next_commands(hold));
    if let Some(limit) = hold.cause.limit() {
        next += &format!("    or run again with a higher {}", limit.flag());
    }
    system::tell(next);
}

pub fn next_commands(hold: &Hold) -> String {
    let id = short_id(&hold.id);
    if hold
        .cause
        .findings()
        .iter()
        .any(|finding| finding.file.is_some())
    {
        format!(
            "look: jev show {id}    accept: jev approve {id}    put the files back: jev reject {id}"
        )
    } else {
        format!("look: jev show {id}    go on: jev approve {id}")
    }
}

pub fn ended_holds(gate: &Gate, applied: &Applied) {
    for ended in &applied.outcome.ended_holds {
        if ended.end != HoldEnd::NextLaunch && !gate.variables.quiet {
            gate.tell(&format!(
                "hold {} has ended: {}",
                short_id(&ended.hold.id),
                ended.end.describe()
            ));
        }
    }
}

/// `shadow` logs its choice in one line; the other modes speak only of a model or router that is down.
pub fn pass(gate: &Gate, applied: &Applied) {
    let Some(verdict) = &applied.outcome.verdict else {
        return;
    };
    let is_fault = matches!(
        verdict.decision.reason,
        Reason::JudgeFailed | Reason::RouterFailed
    );
    let is_logged = gate.mode == Mode::Shadow && !gate.variables.quiet;
    if !is_fault && !is_logged {
        return;
    }
    let choice = verdict.decision.choice;
    let effect = if choice.holds() { ", not enforced" } else { "" };
    let mut line = format!(
        "{} ({}{effect}): {}",
        name_of(gate.mode),
        name_of(choice),
        verdict.why
    );
    if applied.is_stored {
        line += &format!(" [{}]", short_id(&applied.id));
    }
    gate.tell(&line);
}

/// After a launch has begun, only a hold that was not enforced is worth a line.
pub fn unenforced_hold(gate: &Gate, applied: &Applied) {
    if matches!(
        applied.outcome.unenforced,
        Some(crate::policy::Action::Hold { .. })
    ) {
        pass(gate, applied);
    }
}
