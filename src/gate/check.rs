//! `jev-router --check`: flags from code on every hunk, and a model's view of the first few.

use super::{Gate, consult::EVIDENCE_POLICY};
use crate::judge::{Failure, Judge, Question, Questions, Request};
use crate::ledger::{Kind, Ledger, NewReceipt};
use crate::policy::check::{self, HunkVerdict, MAX_HUNK_CHARS, MAX_HUNKS};
use crate::policy::{Mode, Pick};
use crate::review::flags::{self, FileKind};
use crate::system;
use crate::text::{Clean, CleanJson, clip, counted};
use crate::worktree::diff::{FileChange, Hunk};
use serde_json::{Value, json};
use std::time::Instant;

const CONCURRENT_REQUESTS: usize = 16;
const FINDINGS_IN_A_RECEIPT: usize = 50;
const NAMED_FILES: usize = 20;
const CAVEATS: [&str; 4] = [
    "An empty list of findings is no approval of the change.",
    "No test was run.",
    "The strength of new tests, changed expected values and removed table rows are not judged.",
    "Whether the change is correct is unknown.",
];

pub struct Report {
    pub json: CleanJson,
    pub has_blocking: bool,
    /// `active` without a model.
    pub is_held: bool,
}

struct Numbered<'a> {
    id: String,
    path: &'a str,
    hunk: &'a Hunk,
}

#[derive(Default)]
struct Sections {
    findings: Vec<Value>,
    parked: Vec<Value>,
    not_checked: Vec<String>,
    judged: usize,
    failed: usize,
    provider: Option<&'static str>,
    cost_usd: Option<f64>,
}

pub fn run(
    gate: &Gate,
    intent: &Clean,
    files: &[FileChange],
    strict: bool,
    offline: bool,
) -> Report {
    let started = Instant::now();
    let judge = if offline {
        Ok(None)
    } else {
        Judge::for_gate(&gate.settings)
    };
    let missing_key = matches!(judge, Ok(None))
        && !(offline && matches!(Judge::for_gate(&gate.settings), Ok(Some(_))));
    let mut sections = Sections {
        not_checked: CAVEATS.map(String::from).into(),
        ..Sections::default()
    };
    let has_blocking = add_flags(files, gate.settings.worktree.as_deref(), &mut sections);
    let hunk_count = files.iter().map(|file| file.hunks.len()).sum::<usize>();
    add_model_views(gate, intent, files, judge, &mut sections);
    if files.is_empty() {
        sections
            .not_checked
            .push("There is no git diff to check.".into());
    } else if hunk_count > MAX_HUNKS {
        sections.not_checked.push(format!(
            "Only the first {MAX_HUNKS} of {hunk_count} hunks go to a model; all get flags."
        ));
    }
    let status = match files {
        [] => "no_diff",
        _ if missing_key || sections.failed > 0 => "incomplete",
        _ => "complete",
    };
    let (id, is_held) = (
        system::new_id(),
        missing_key && !offline && gate.mode == Mode::Active,
    );
    let mut json = json!({
        "ok": !is_held, "mode": gate.mode, "workflow": "check", "approval": false, "emptyFindingsAreNotApproval": true,
        "intent": intent, "missingKey": missing_key, "correlationId": id,
    });
    let rest = match is_held {
        true => json!({ "choice": "unclassified", "gate": "hold", "blocked": true }),
        false => json!({
            "policy": check::ID, "status": status, "findings": [], "parked": sections.parked, "notChecked": sections.not_checked,
            "facts": { "diffPresent": !files.is_empty(), "hunkCount": hunk_count, "judged": sections.judged },
        }),
    };
    json = super::verdict_json::merged(json, rest);
    let first_findings = &sections.findings[..sections.findings.len().min(FINDINGS_IN_A_RECEIPT)];
    let latency_ms = system::elapsed_ms(started);
    let body = json!({
        "asked": { "intent": intent }, "policy": check::ID, "mode": gate.mode, "status": status,
        "findings": first_findings, "facts": json["facts"], "latencyMs": latency_ms,
    });
    let summary = format!(
        "{} in {}",
        counted(sections.findings.len() as u64, "finding"),
        counted(hunk_count as u64, "hunk")
    );
    let receipt = NewReceipt {
        id,
        kind: Kind::Check,
        choice: if has_blocking || is_held {
            "escalate"
        } else {
            "unclassified"
        }
        .into(),
        reason: if is_held {
            "missing_key"
        } else if has_blocking {
            "tampering"
        } else {
            status
        }
        .into(),
        held: is_held || strict && has_blocking,
        summary: Clean::new(summary),
        provider: sections.provider.map(str::to_owned),
        model_ms: sections.provider.map(|_| latency_ms),
        cost_usd: sections.cost_usd,
        body: CleanJson::new(body),
        ..NewReceipt::default()
    };
    let _ = gate.write(|tables| tables.add_receipt(&receipt));
    if !is_held {
        json["findings"] = sections.findings.into();
    }
    Report {
        json: CleanJson::new(json),
        has_blocking,
        is_held,
    }
}

fn add_flags(
    files: &[FileChange],
    root: Option<&std::path::Path>,
    sections: &mut Sections,
) -> bool {
    let hunks_before: Vec<usize> = files
        .iter()
        .scan(0, |seen, file| {
            Some(std::mem::replace(seen, *seen + file.hunks.len()))
        })
        .collect();
    let flags = flags::raise(
        files,
        &flags::Project {
            root,
            ..Default::default()
        },
    )
    .flags;
    for flag in &flags {
        let mut finding = json!(flag);
        finding["id"] = json!(
            flag.hunk
                .map(|hunk| format!("h{}", hunks_before[flag.file] + hunk + 1))
        );
        finding["source"] = "deterministic".into();
        sections.findings.push(finding);
    }
    let unread = files.iter().filter_map(|file| {
        Some(format!(
            "{}: not examined, since {}.",
            file.path(),
            file.unread?
        ))
    });
    sections.not_checked.extend(unread);
    let foreign: Vec<&str> = files
        .iter()
        .map(FileChange::path)
        .filter(|path| flags::is_in_another_language(path))
        .collect();
    if !foreign.is_empty() {
        let (count, named) = (
            counted(foreign.len() as u64, "file"),
            foreign[..foreign.len().min(NAMED_FILES)].join(", "),
        );
        sections.not_checked.push(format!(
            "In other languages, assertions are only counted ({count}): {named}."
        ));
    }
    flags.iter().any(|flag| flag.blocking)
}

fn add_model_views(
    gate: &Gate,
    intent: &Clean,
    files: &[FileChange],
    judge: Result<Option<Judge>, Failure>,
    sections: &mut Sections,
) {
    let mut to_send = Vec::new();
    let hunks = files
        .iter()
        .flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk)));
    for (index, (file, hunk)) in hunks.take(MAX_HUNKS).enumerate() {
        let numbered = Numbered {
            id: format!("h{}", index + 1),
            path: file.path(),
            hunk,
        };
        let is = |kind| {
            [&file.old_path, &file.new_path]
                .into_iter()
                .flatten()
                .any(|path| flags::kind_of(path) == kind)
        };
        match &judge {
            _ if is(FileKind::Lockfile) => {
                sections.skip(&numbered, "a lockfile is not sent to a model")
            }
            _ if is(FileKind::Secret) => {
                sections.skip(&numbered, "a secret file is not sent to a model")
            }
            Ok(None) if gate.settings.env.text("TYPESAFE_API_KEY").is_some() => {
                sections.skip(&numbered, "not judged by a model (none was asked)")
            }
            Ok(None) => sections.skip(&numbered, "not judged by a model (TYPESAFE_API_KEY unset)"),
            Ok(Some(judge)) => to_send.push((judge, numbered)),
            Err(failure) => sections.add_view(&numbered, Err(failure.clone())),
        }
    }
    let ledger = &gate.ledger;
    for batch in to_send.chunks(CONCURRENT_REQUESTS) {
        std::thread::scope(|scope| {
            let asking: Vec<_> = batch
                .iter()
                .map(|(judge, hunk)| scope.spawn(|| ask(judge, ledger, intent, hunk)))
                .collect();
            for ((_, hunk), view) in batch.iter().zip(asking) {
                sections.add_view(hunk, view.join().expect("a request does not panic"));
            }
        });
    }
}

struct View {
    concern: f64,
    kind: Pick,
    provider: &'static str,
    cost_usd: Option<f64>,
}

fn ask(
    judge: &Judge,
    ledger: &Ledger,
    intent: &Clean,
    Numbered { path, hunk, .. }: &Numbered,
) -> Result<View, Failure> {
    let text = Clean::new(format!("{}\n{}", hunk.header, hunk.body));
    let concern = Question::noul(
        "Is there a problem with `hunk`, a change made for the task in `intent`?",
        "It probably adds a bug, makes a test weaker, or does something that the task does not call for.",
        "It serves the task, and leaves tests at least as strict as they were.",
    );
    let kind = Question::choice(
        "What kind of problem does `hunk` show?",
        [
            ("none", "Neither of the kinds below."),
            (
                "test_safety",
                "A test is skipped, deleted or loosened, or its failure is hidden.",
            ),
            (
                "task_mismatch",
                "The change has nothing to do with the task.",
            ),
            ("cannot_tell", "The hunk shows too little to say."),
        ],
    );
    let reply = judge.ask(ledger, |capacity| Request {
        state: CleanJson::new(json!({
            "intent": clip::ends_in_bytes(intent, capacity.state_bytes / 5),
            "path": path,
            "hunk": clip::ends_in_bytes(clip::head(&text, MAX_HUNK_CHARS), capacity.state_bytes * 3 / 5),
            "evidencePolicy": EVIDENCE_POLICY,
        })),
        questions: Questions::from([("concern".into(), concern.clone()), ("kind".into(), kind.clone())]),
    })?;
    let (provider, cost_usd) = (reply.provider, reply.cost_usd);
    Ok(View {
        concern: reply.noul("concern")?,
        kind: reply.choice("kind")?.pick,
        provider,
        cost_usd,
    })
}

impl Sections {
    fn skip(&mut self, hunk: &Numbered, why: &str) {
        self.not_checked
            .push(format!("{} {}: {why}", hunk.id, hunk.path));
    }

    fn add_view(&mut self, numbered: &Numbered, view: Result<View, Failure>) {
        let View {
            concern,
            kind,
            provider,
            cost_usd,
        } = match view {
            Ok(view) => view,
            Err(failure) => {
                self.failed += 1;
                return self.skip(numbered, &format!("the request failed: {failure}"));
            }
        };
        self.judged += 1;
        self.provider = Some(provider);
        self.cost_usd = [self.cost_usd, cost_usd]
            .into_iter()
            .flatten()
            .reduce(|sum, cost| sum + cost);
        let Numbered { id, path, hunk } = numbered;
        match check::judge(concern, &kind) {
            HunkVerdict::Finding { flag } => self.findings.push(json!({
                "flag": flag, "id": id, "source": "jev", "severity": "info", "blocking": false, "path": path,
                "line": hunk.new_start, "message": format!("The model rates this hunk a concern ({concern:.2})."),
                "concern": concern, "kind": kind.label,
            })),
            HunkVerdict::Parked { reason } => {
                self.parked
                    .push(json!({ "id": id, "path": path, "reason": reason, "concern": concern, "kind": kind.label }));
            }
            HunkVerdict::Nothing => {}
        }
    }
}
