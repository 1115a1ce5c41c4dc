//! The check of a change: findings from the rules on every hunk, and a model's view of the first few.

mod model_views;
mod unchecked;

use super::Gate;
use super::diff_source::Change;
use crate::judge::Judge;
use crate::ledger::{Kind, NewReceipt};
use crate::policy::{Mode, check};
use crate::review::flags::{self, Flag, Project, Raised};
use crate::review::trailers::{self, is_a_blocking_deletion};
use crate::system;
use crate::text::{Clean, CleanJson, counted};
use crate::worktree::diff::FileChange;
use model_views::Views;
use serde_json::{Value, json};
use std::time::Instant;

const FINDINGS_IN_A_RECEIPT: usize = 50;

#[derive(Clone, Copy)]
pub struct Options {
    /// A blocking finding holds.
    pub strict: bool,
    pub offline: bool,
}

pub struct Report {
    pub json: CleanJson,
    pub is_held: bool,
    /// A trailer in one of the branch's commits would lift a blocking finding.
    pub can_be_accepted: bool,
}

pub fn run(gate: &Gate, intent: &Clean, change: &Change, options: Options) -> Report {
    let started = Instant::now();
    let files = &change.files;
    let judge = Judge::for_gate(&gate.settings);
    let missing_key = match &judge {
        Ok(judge) => judge.is_none(),
        Err(_) => options.offline,
    };
    let lacks_a_model = missing_key && !options.offline && gate.mode == Mode::Active;
    let raised = raise_flags(gate, change);
    let has_blocking = raised.flags.iter().any(|flag| flag.blocking);
    let judge = if options.offline { Ok(None) } else { judge };
    let mut views = Views::ask(gate, intent, files, judge);
    let mut findings = findings_of(&raised.flags, files);
    findings.append(&mut views.findings);

    let hunk_count = files.iter().map(|file| file.hunks.len()).sum::<usize>();
    let facts = json!({ "diffPresent": !files.is_empty(), "hunkCount": hunk_count, "judged": views.judged });
    let status = match files[..] {
        [] => "no_diff",
        _ if missing_key || views.failed > 0 => "incomplete",
        _ => "complete",
    };
    let (choice, reason) = match (lacks_a_model, has_blocking) {
        (true, _) => ("escalate", "missing_key"),
        (false, true) => ("escalate", "tampering"),
        (false, false) => ("unclassified", status),
    };
    let latency_ms = system::elapsed_ms(started);
    let receipt = NewReceipt {
        id: system::new_id(),
        kind: Kind::Check,
        choice: choice.into(),
        reason: reason.into(),
        held: lacks_a_model || (options.strict && has_blocking),
        summary: Clean::new(format!(
            "{} in {}",
            counted(findings.len() as u64, "finding"),
            counted(hunk_count as u64, "hunk")
        )),
        provider: views.provider.map(str::to_owned),
        model_ms: views.provider.map(|_| latency_ms),
        cost_usd: views.cost_usd,
        body: CleanJson::new(json!({
            "asked": { "intent": intent }, "policy": check::ID, "mode": gate.mode, "status": status,
            "findings": findings[..findings.len().min(FINDINGS_IN_A_RECEIPT)], "facts": facts, "latencyMs": latency_ms,
        })),
        ..NewReceipt::default()
    };
    let _ = gate.write(|tables| tables.add_receipt(&receipt));

    let mut json = json!({
        "ok": !lacks_a_model, "mode": gate.mode, "workflow": "check", "approval": false, "emptyFindingsAreNotApproval": true,
        "intent": intent, "missingKey": missing_key, "correlationId": receipt.id,
    });
    if lacks_a_model {
        json["choice"] = "unclassified".into();
        json["gate"] = "hold".into();
        json["blocked"] = true.into();
    } else {
        json["policy"] = check::ID.into();
        json["status"] = status.into();
        json["findings"] = findings.into();
        json["parked"] = views.parked.into();
        json["notChecked"] = [unchecked::of(files, &raised), views.not_judged]
            .concat()
            .into();
        json["facts"] = facts;
    }
    Report {
        json: CleanJson::new(json),
        is_held: receipt.held,
        can_be_accepted: change.branch.is_some() && raised.flags.iter().any(is_a_blocking_deletion),
    }
}

fn raise_flags(gate: &Gate, change: &Change) -> Raised {
    let root = gate.settings.worktree.as_deref();
    let mut raised = flags::raise(
        &change.files,
        &Project {
            root,
            ..Project::default()
        },
    );
    if let Some((root, branch)) = root.zip(change.branch.as_ref())
        && raised.flags.iter().any(is_a_blocking_deletion)
    {
        // With no commits to read, the deletion blocks.
        trailers::accept(&mut raised.flags, &branch.commits(root).unwrap_or_default());
    }
    raised
}

/// Each has the id of its hunk, as the model's have.
fn findings_of(flags: &[Flag], files: &[FileChange]) -> Vec<Value> {
    let mut hunks_before = vec![0];
    for (index, file) in files.iter().enumerate() {
        hunks_before.push(hunks_before[index] + file.hunks.len());
    }
    let finding = |flag: &Flag| {
        let mut finding = json!(flag);
        finding["id"] = json!(
            flag.hunk
                .map(|hunk| format!("h{}", hunks_before[flag.file] + hunk + 1))
        );
        finding["source"] = "deterministic".into();
        finding
    };
    flags.iter().map(finding).collect()
}
