//! A model's view of the first hunks of a change. It never blocks.

use crate::gate::{Gate, consult::EVIDENCE_POLICY};
use crate::judge::{Failure, Judge, Question, Questions, Request};
use crate::ledger::Ledger;
use crate::policy::Pick;
use crate::policy::check::{self, HunkVerdict, MAX_HUNK_CHARS, MAX_HUNKS};
use crate::review::flags::{self, FileKind};
use crate::text::{Clean, CleanJson, clip};
use crate::worktree::diff::{FileChange, Hunk};
use serde_json::{Value, json};

const CONCURRENT_REQUESTS: usize = 16;

#[derive(Default)]
pub struct Views {
    pub findings: Vec<Value>,
    pub parked: Vec<Value>,
    /// Why, for each hunk that has no view.
    pub not_judged: Vec<String>,
    pub judged: usize,
    pub failed: usize,
    pub provider: Option<&'static str>,
    pub cost_usd: Option<f64>,
}

struct Numbered<'a> {
    id: String,
    path: &'a str,
    hunk: &'a Hunk,
}

impl Views {
    pub fn ask(
        gate: &Gate,
        intent: &Clean,
        files: &[FileChange],
        judge: Result<Option<Judge>, Failure>,
    ) -> Self {
        let mut views = Self::default();
        let mut to_send = Vec::new();
        let hunks = || {
            files
                .iter()
                .flat_map(|file| file.hunks.iter().map(move |hunk| (file, hunk)))
        };
        for (index, (file, hunk)) in hunks().take(MAX_HUNKS).enumerate() {
            let numbered = Numbered {
                id: format!("h{}", index + 1),
                path: file.path(),
                hunk,
            };
            // With no model, a plain file is left out for that reason.
            let has_no_model =
                matches!(judge, Ok(None)) && flags::kind_of(file.path()) == FileKind::Other;
            match (why_withheld(file).filter(|_| !has_no_model), &judge) {
                (Some(why), _) => views.skip(&numbered, why),
                (None, Ok(None)) if gate.settings.env.text("TYPESAFE_API_KEY").is_some() => {
                    views.skip(&numbered, "not judged by a model (none was asked)")
                }
                (None, Ok(None)) => {
                    views.skip(&numbered, "not judged by a model (TYPESAFE_API_KEY unset)")
                }
                (None, Ok(Some(judge))) => to_send.push((judge, numbered)),
                (None, Err(failure)) => views.add_view(&numbered, Err(failure.clone())),
            }
        }
        let ledger = &gate.ledger;
        for batch in to_send.chunks(CONCURRENT_REQUESTS) {
            std::thread::scope(|scope| {
                let asking: Vec<_> = batch
                    .iter()
                    .map(|(judge, hunk)| scope.spawn(|| ask_about(judge, ledger, intent, hunk)))
                    .collect();
                for ((_, hunk), view) in batch.iter().zip(asking) {
                    views.add_view(hunk, view.join().expect("a request does not panic"));
                }
            });
        }
        let count = hunks().count();
        if count > MAX_HUNKS {
            views.not_judged.push(format!(
                "Only the first {MAX_HUNKS} of {count} hunks go to a model; all get flags."
            ));
        }
        views
    }
}

/// Under both of its names, since a renamed file has its old lines in its hunks.
fn why_withheld(file: &FileChange) -> Option<&'static str> {
    let mut paths = file.old_path.iter().chain(&file.new_path);
    paths.find_map(|path| match flags::kind_of(path) {
        FileKind::Lockfile => Some("a lockfile is not sent to a model"),
        FileKind::Secret => Some("a secret file is not sent to a model"),
        _ if !flags::is_source(path) => Some("only source and test files are sent to a model"),
        FileKind::Test | FileKind::Ci | FileKind::Other => None,
    })
}

struct View {
    concern: f64,
    kind: Pick,
    provider: &'static str,
    cost_usd: Option<f64>,
}

fn ask_about(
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

impl Views {
    fn skip(&mut self, hunk: &Numbered, why: &str) {
        self.not_judged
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
        if numbered.hunk.body.chars().count() > MAX_HUNK_CHARS {
            self.skip(
                numbered,
                &format!("a model saw at most its first {MAX_HUNK_CHARS} characters"),
            );
        }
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
