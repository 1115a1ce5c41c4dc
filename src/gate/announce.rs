//! What the gate says on stderr.

use super::{Gate, engine::Applied};
use crate::ledger::short_id;
use crate::policy::{Action, Hold, HoldEnd, Mode, Reason, name_of};
use crate::system;

/// What was held, and what to type next.
pub fn hold(gate: &Gate, hold: &Hold, applied: &Applied, has_session: bool) {
    let is_old = matches!(applied.outcome.action, Action::Hold { is_new: false, .. });
    let age = if is_old {
        "; that hold is from earlier, and still open"
    } else {
        ""
    };
    gate.tell(&format!(
        "held ({}): {}{age}",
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

/// What a person can do about a hold, each with its command.
pub fn next_steps(hold: &Hold) -> Vec<(&'static str, String)> {
    let command = |verb: &str| format!("jev {verb} {}", short_id(&hold.id));
    let findings = hold.cause.findings();
    if findings.iter().any(|finding| finding.file.is_some()) {
        vec![
            ("look", command("show")),
            ("accept", command("approve")),
            ("put the files back", command("reject")),
        ]
    } else {
        vec![("look", command("show")), ("go on", command("approve"))]
    }
}

/// The same, on one line.
pub fn next_commands(hold: &Hold) -> String {
    let steps = next_steps(hold).into_iter();
    let steps: Vec<String> = steps
        .map(|(words, command)| format!("{words}: {command}"))
        .collect();
    steps.join("    ")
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
        verdict.decision.word(),
        verdict.why
    );
    if applied.is_stored {
        line += &format!(" [{}]", short_id(&applied.id));
    }
    gate.tell(&line);
}

/// One line for each thing that a run does in order to go on.
pub fn recovery(gate: &Gate, applied: &Applied) {
    let verdict = applied.outcome.verdict.as_ref();
    if let Some(verdict) = verdict.filter(|_| applied.outcome.unenforced.is_none()) {
        gate.tell(&verdict.why);
    }
}

/// After a launch has begun, only a hold that was not enforced is worth a line.
pub fn unenforced_hold(gate: &Gate, applied: &Applied) {
    if matches!(applied.outcome.unenforced, Some(Action::Hold { .. })) {
        pass(gate, applied);
    }
}
