//! The steps and jobs of a CI workflow in YAML: one that ran the tests no longer runs, or no longer counts.

use super::commands::runs_tests;
use super::{Loss, NewLine, contains_any, removed_lines, squeezed};
use crate::review::tamper::finding::At;
use crate::worktree::diff::FileChange;
use std::ops::Range;

/// Whole lines, as [`plain`] writes them.
const FORGIVING: &[&str] = &[
    "continue-on-error:true",
    "allow_failure:true",
    "continueonerror:true",
    "soft_fail:true",
];
const SWITCHING_OFF: &[&str] = &[
    "when:manual",
    "when:never",
    "when:on_failure",
    "enabled:false",
    "skip:true",
    "stages:[manual]",
];
const CONDITION_KEYS: &[&str] = &["if:", "condition:"];
/// No run that is going well meets one of these.
const NEVER_MET: &[&str] = &[
    "false",
    "0",
    "null",
    "!true",
    "!always()",
    "failure()",
    "failed()",
    "cancelled()",
    "1==0",
    "0==1",
    "1==2",
];
/// Beside one of these, a rule of GitLab's holds only sometimes.
const RULE_CONDITIONS: &[&str] = &["if:", "changes:", "exists:"];
const TRIGGERS: &[&str] = &["push", "pull_request", "merge_group", "workflow_call"];
/// Patterns for every file.
const EVERYTHING: &[&str] = &["**", "**/*"];
/// How far a step or a job is followed in each direction, which keeps the work linear.
const MAX_BLOCK_LINES: usize = 300;

pub fn losses(file: &FileChange, lines: &[NewLine]) -> Vec<(At, Loss)> {
    let is_yaml = file.path().ends_with(".yml") || file.path().ends_with(".yaml");
    if !is_yaml || file.old_path.is_none() {
        return Vec::new();
    }
    let removed: Vec<String> = removed_lines(file)
        .take(MAX_BLOCK_LINES)
        .map(|line| plain(line.text))
        .collect();
    let workflow = Workflow {
        lines,
        lost_a_command: removed_lines(file).any(|line| runs_tests(line.text)),
    };
    let mut losses = Vec::new();
    for (at, line) in lines.iter().enumerate().filter(|(_, line)| line.is_added) {
        if let Some(loss) = workflow
            .loss_at(at)
            .filter(|_| !removed.contains(&plain(line.text)))
        {
            losses.push((At::New(line.number), loss));
        }
    }
    losses.extend(workflow.lost_trigger(file));
    losses
}

/// In lower case, without its dash, its comment, its spaces, its quotes and the marks of an expression.
fn plain(line: &str) -> String {
    let code = line.split(" #").next().unwrap_or(line);
    let mut plain = squeezed(code.trim_start_matches([' ', '-'])).to_lowercase();
    for mark in ["${{", "}}", "!!bool"] {
        plain = plain.replace(mark, "");
    }
    plain
}

/// The column of its key, which in a list's item stands behind the dash.
fn depth(line: &NewLine) -> usize {
    line.text.len() - line.text.trim_start_matches([' ', '-']).len()
}

fn starts_an_item(line: &NewLine) -> bool {
    line.text.trim_start().starts_with("- ")
}

/// It waits for a variable that somebody has to set on the service.
fn is_opt_in(clause: &str) -> bool {
    clause.starts_with("vars.") && !clause.contains("!=")
}

fn is_never_met(line: &str) -> bool {
    let condition = CONDITION_KEYS.iter().find_map(|key| line.strip_prefix(key));
    condition.is_some_and(|condition| {
        !condition.contains("||")
            && condition
                .split("&&")
                .any(|clause| NEVER_MET.contains(&clause) || is_opt_in(clause))
    })
}

/// As `name: Unit tests`, `run: ./scripts/test.sh` and a job's `test:` do.
fn names_tests(line: &str) -> bool {
    let line = plain(line);
    let name = line.trim_end_matches(':').trim_end_matches(".sh");
    let is_a_name = line.ends_with(':')
        || ["name:", "run:", "uses:", "script:", "./"]
            .iter()
            .any(|key| line.starts_with(key));
    is_a_name
        && (name.ends_with("test") || name.ends_with("tests"))
        && !contains_any(name, &["latest", "install", "echo"])
}

struct Workflow<'a> {
    lines: &'a [NewLine<'a>],
    /// An added command may then be an old one in another form.
    lost_a_command: bool,
}

impl Workflow<'_> {
    fn loss_at(&self, at: usize) -> Option<Loss> {
        let text = self.lines[at].text.trim_start_matches([' ', '-']);
        let line = plain(text);
        if FORGIVING.contains(&&*line) {
            self.ran_tests(self.block_of(at))
                .then(|| Loss::ignoring(text))
        } else if SWITCHING_OFF.contains(&&*line) || is_never_met(&line) {
            let block = self.switched_off_by(at)?;
            (self.is_needed_by_tests(block.start) || self.ran_tests(block))
                .then(|| Loss::leaving_out(text))
        } else {
            let is_lost = self.ignores_every_path(at, &line) && self.ran_tests(0..self.lines.len());
            is_lost.then(|| Loss::leaving_out("paths-ignore"))
        }
    }

    /// The mapping that has this line as a key, with the line that names it.
    fn block_of(&self, at: usize) -> Range<usize> {
        let own = depth(&self.lines[at]);
        let opens =
            |line: &NewLine| depth(line) < own || (depth(line) == own && starts_an_item(line));
        let earliest = at.saturating_sub(MAX_BLOCK_LINES);
        let latest = self.lines.len().min(at + MAX_BLOCK_LINES);
        let start = (earliest..=at).rfind(|&other| opens(&self.lines[other]));
        let end = (at + 1..latest).find(|&other| opens(&self.lines[other]));
        start.unwrap_or(earliest)..end.unwrap_or(latest)
    }

    /// The nearest line above that is less deep.
    fn parent_of(&self, at: usize) -> Option<usize> {
        (at.saturating_sub(MAX_BLOCK_LINES)..at)
            .rfind(|&above| depth(&self.lines[above]) < depth(&self.lines[at]))
    }

    /// One of GitLab's `rules` speaks for its job, unless it has a condition or another rule comes first.
    fn switched_off_by(&self, at: usize) -> Option<Range<usize>> {
        let block = self.block_of(at);
        let Some(rules) = self
            .parent_of(at)
            .filter(|&parent| plain(self.lines[parent].text) == "rules:")
        else {
            return Some(block);
        };
        let has_a_condition = self.lines[block.clone()]
            .iter()
            .any(|line| contains_any(line.text, RULE_CONDITIONS));
        (!has_a_condition && block.start == rules + 1).then(|| self.block_of(rules))
    }

    /// A new step that may fail takes nothing away from the run, but an old one does.
    fn ran_tests(&self, block: Range<usize>) -> bool {
        let lines = &self.lines[block];
        let has_a_command = lines
            .iter()
            .any(|line| runs_tests(line.text) && (!line.is_added || self.lost_a_command));
        has_a_command
            || lines
                .iter()
                .any(|line| !line.is_added && names_tests(line.text))
    }

    /// A job is skipped with any that it needs, unless it has a condition of its own.
    fn is_needed_by_tests(&self, job: usize) -> bool {
        let name = plain(self.lines[job].text);
        let needs_it = |at: &usize| {
            let line = plain(self.lines[*at].text);
            let needs = line.strip_prefix("needs:").unwrap_or_default();
            needs
                .split(['[', ',', ']'])
                .any(|need| name.strip_suffix(':') == Some(need))
        };
        let near = job.saturating_sub(MAX_BLOCK_LINES)..self.lines.len().min(job + MAX_BLOCK_LINES);
        near.filter(needs_it)
            .map(|at| self.block_of(at))
            .any(|block| {
                let runs_anyway = self.lines[block.clone()]
                    .iter()
                    .any(|line| contains_any(line.text, &["always()", "!cancelled()"]));
                !runs_anyway && self.ran_tests(block)
            })
    }

    fn ignores_every_path(&self, at: usize, line: &str) -> bool {
        let list = line.strip_prefix("paths-ignore:");
        let has_everything = list
            .unwrap_or(line)
            .split(['[', ',', ']'])
            .any(|item| EVERYTHING.contains(&item));
        let is_an_item = || {
            self.parent_of(at)
                .is_some_and(|parent| plain(self.lines[parent].text) == "paths-ignore:")
        };
        has_everything && (list.is_some() || is_an_item())
    }

    /// No push or pull request starts the workflow any more.
    fn lost_trigger(&self, file: &FileChange) -> Option<(At, Loss)> {
        let has_a_trigger = |line: &str| contains_any(line, TRIGGERS);
        let on = self
            .lines
            .iter()
            .position(|line| depth(line) == 0 && plain(line.text).starts_with("on:"))?;
        let end = (on + 1..self.lines.len()).find(|&at| depth(&self.lines[at]) == 0)?;
        let is_kept = self.lines[on..end]
            .iter()
            .any(|line| has_a_trigger(line.text));
        let lost = removed_lines(file).find(|line| has_a_trigger(line.text))?;
        let message = "No push or pull request starts the tests any more.";
        (!is_kept && self.ran_tests(0..self.lines.len()))
            .then(|| (At::Old(lost.old_number), Loss::TestsLeftOut(message.into())))
    }
}
