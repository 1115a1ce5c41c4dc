//! What a briefing leads with, what it keeps and what it leaves out.

use crate::compaction::compact;
use crate::support::*;
use serde_json::{Value, json};

/// A transcript of Claude Code's.
#[derive(Default)]
struct Transcript(Vec<Value>);

impl Transcript {
    fn line(mut self, role: &str, content: Value) -> Self {
        let message = json!({ "role": role, "content": content });
        self.0.push(json!({ "type": role, "sessionId": "s", "parentUuid": null, "cwd": "/home/me/ferry", "message": message }));
        self
    }

    fn person(self, text: &str) -> Self {
        self.line("user", json!(text))
    }

    fn agent(self, text: &str) -> Self {
        self.line("assistant", json!([{ "type": "text", "text": text }]))
    }

    fn call(self, tool: &str, input: Value) -> Self {
        let id = self.0.len().to_string();
        self.line(
            "assistant",
            json!([{ "type": "tool_use", "id": id, "name": tool, "input": input }]),
        )
    }

    /// Of the call on that line.
    fn result_of(self, line: usize, text: &str, is_error: bool) -> Self {
        self.line("user", json!([{ "type": "tool_result", "tool_use_id": line.to_string(), "content": text, "is_error": is_error }]))
    }

    fn step(self, tool: &str, input: Value, text: &str, is_error: bool) -> Self {
        let line = self.0.len();
        self.call(tool, input).result_of(line, text, is_error)
    }

    fn shell(self, command: &str, text: &str, is_error: bool) -> Self {
        self.step("Bash", json!({ "command": command }), text, is_error)
    }

    fn text(&self) -> String {
        self.0.iter().map(|line| format!("{line}\n")).collect()
    }

    fn briefing(&self) -> String {
        compact(&Sandbox::new(), self.text(), &["--budget", "2000"])
            .exits(0)
            .out
    }
}

fn section<'a>(briefing: &'a str, title: &str) -> &'a str {
    let mut sections = briefing
        .split("\n## ")
        .filter(|section| section.starts_with(title));
    sections
        .next()
        .and_then(|section| section.split_once('\n'))
        .map_or("", |(_, body)| body)
}

const TASK: &str = "Now add a winter timetable, with a test for each crossing.";

#[test]
fn the_task_is_the_latest_real_request_and_a_reply_comes_with_its_question() {
    let transcript = Transcript::default()
        .person("whoami")
        .person(TASK)
        .agent("Shall I drop the night boat?")
        .person("yes")
        .person("[Request interrupted by user]");
    let briefing = transcript.briefing();
    let task = section(&briefing, "Task");
    assert!(
        task.starts_with(&format!("[2] {TASK}\nLast: [4] yes\n")) && task.contains("night boat"),
        "{briefing}"
    );
    assert!(
        !task.contains("interrupted") && briefing.contains("[5] system: [Request interrupted"),
        "{briefing}"
    );

    let command = "<command-message>review</command-message><command-name>/review</command-name><command-args>the fares</command-args>";
    let briefing = transcript
        .person(command)
        .person("<command-name>/exit</command-name>")
        .briefing();
    assert!(
        section(&briefing, "Task").starts_with("[6] /review the fares\nEarlier"),
        "{briefing}"
    );
}

#[test]
fn a_rule_is_kept_and_a_remark_is_not() {
    let chatter = "The harbour has changed a good deal since the last season. ".repeat(200);
    let briefing = Transcript::default()
        .person(&format!("{chatter}\nI don't like the old layout.\nDon't we always sail at six?\n4.\nPlease never edit fares.csv by hand."))
        .person(TASK)
        .briefing();
    assert_eq!(
        section(&briefing, "Constraints").trim(),
        "[1] Please never edit fares.csv by hand."
    );
}

#[test]
fn an_error_is_shown_only_while_it_stands() {
    let failed = || {
        Transcript::default().person(TASK).shell(
            "pytest tests/test_winter.py",
            "KeyError: 'sunday'",
            true,
        )
    };
    let edit = json!({ "file_path": "/home/me/ferry/src/winter.py", "old_string": "a", "new_string": "SUNDAY_BOATS" });
    let briefing = failed().step("Edit", edit, "ok", false).briefing();
    assert!(
        section(&briefing, "Errors").contains("(not run again after 1 edit) -> KeyError: 'sunday'"),
        "{briefing}"
    );
    assert!(
        briefing.contains("Paths start at /home/me/ferry/\n")
            && briefing.contains("ran Edit src/winter.py SUNDAY_BOATS"),
        "{briefing}"
    );
    assert!(!briefing.contains("new_string"), "{briefing}");

    assert_eq!(
        section(
            &failed().shell("pytest -q", "3 passed", false).briefing(),
            "Errors"
        ),
        ""
    );
    let slip = Transcript::default().person(TASK).shell(
        "cat winter.txt",
        "cat: winter.txt: No such file",
        true,
    );
    assert_eq!(
        section(&slip.shell("ls", "src", false).briefing(), "Errors"),
        ""
    );
}

#[test]
fn the_plan_and_the_clients_summary_are_kept() {
    let mut transcript = Transcript::default().person(TASK).person(
        "This session is being continued from a previous conversation.\nSummary:\nSundays are next.\nPlease continue the conversation.",
    );
    transcript.0[1]["isCompactSummary"] = json!(true);
    let briefing = transcript
        .step(
            "TaskCreate",
            json!({ "subject": "Weekdays" }),
            "Task #1 created",
            false,
        )
        .step(
            "TaskCreate",
            json!({ "subject": "Sundays" }),
            "Task #2 created",
            false,
        )
        .step(
            "TaskUpdate",
            json!({ "taskId": "1", "status": "completed" }),
            "Updated",
            false,
        )
        .briefing();
    assert_eq!(section(&briefing, "The client's"), "[2] Sundays are next.");
    assert!(
        section(&briefing, "Plan")
            .starts_with("[5] 1 of 2 items done\n- pending: Sundays\n- completed: Weekdays"),
        "{briefing}"
    );
}

#[test]
fn a_plan_from_before_the_current_task_says_so_or_goes_if_it_is_done() {
    let plan_with = |status: &str| {
        let todos = json!({ "todos": [{ "content": "Weekdays", "status": status }] });
        Transcript::default()
            .person(TASK)
            .step("TodoWrite", todos, "Updated", false)
            .person("Now translate the ticket page into Norwegian for the tourists.")
            .briefing()
    };
    assert_eq!(
        section(&plan_with("pending"), "Plan"),
        "[2] 0 of 1 item done (from before the current task)\n- pending: Weekdays"
    );
    assert!(!plan_with("completed").contains("## Plan"));
}

#[test]
fn a_list_that_the_agent_has_long_left_alone_says_so() {
    let todos = json!({ "todos": [{ "content": "Weekdays", "status": "pending" }] });
    let mut transcript =
        Transcript::default()
            .person(TASK)
            .step("TodoWrite", todos, "Updated", false);
    for _ in 0..60 {
        transcript = transcript.step("Bash", json!({ "command": "ls" }), "", false);
    }
    assert!(section(&transcript.briefing(), "Plan").contains("(not updated in the last 60 steps)"));
}

#[test]
fn a_plan_in_words_is_kept_once_the_person_accepts_it() {
    let proposed = || {
        Transcript::default()
            .person(TASK)
            .agent("My plan:\n1. **Read** the summer table\n2. Copy it\n3. Drop the late crossings\nShall I?")
    };
    let acted_on = proposed()
        .person("Start with the first")
        .step(
            "Write",
            json!({ "file_path": "winter.csv", "content": "" }),
            "Done",
            false,
        )
        .agent("Shall I commit it?");
    assert!(!acted_on.person("Yes").briefing().contains("## Plan"));
    assert!(!proposed().person("No, wait").briefing().contains("## Plan"));
    assert_eq!(
        section(&proposed().person("Yes, please").briefing(), "Plan"),
        "[2] The agent's last numbered list before the go-ahead in [3]:\n1. Read the summer table\n2. Copy it\n3. Drop the late crossings"
    );
}

#[test]
fn changes_have_their_branch_and_commit_and_only_files() {
    let shell = |command: &str| json!({ "command": command });
    let briefing = Transcript::default()
        .person(TASK)
        .step(
            "Bash",
            shell("git fetch && git switch -c winter"),
            "",
            false,
        )
        .step(
            "Write",
            json!({ "file_path": "winter.csv", "content": "8:00" }),
            "Done",
            false,
        )
        .step("Bash", shell("git -C . commit -am Winter"), "", false)
        .step(
            "pty_write",
            json!({ "id": "1", "data": "q" }),
            "Sent",
            false,
        )
        .briefing();
    assert_eq!(
        section(&briefing, "Changed"),
        "[2] (made the branch winter)\n[4] (the last git commit; edits below came before it)\n[3] winter.csv, 1 edit"
    );
}

#[test]
fn an_unanswered_call_did_not_run_and_stays_in_its_place() {
    let open = Transcript::default()
        .person(TASK)
        .call("Bash", json!({ "command": "rm -r summer" }))
        .person("Stop, keep summer.");
    let briefing = open.briefing();
    assert!(
        briefing.contains("[2] did not run: rm -r summer\n[3] user: Stop"),
        "{briefing}"
    );
    let running = Transcript::default()
        .person(TASK)
        .call("Bash", json!({ "command": "make" }))
        .briefing();
    assert!(running.contains("[2] has no result yet"), "{running}");
    let briefing = open.result_of(1, "removed", false).briefing();
    assert!(
        briefing.contains("ran rm -r summer -> removed") && !briefing.contains("did not run"),
        "{briefing}"
    );
}

#[test]
fn each_of_many_open_calls_is_archived_with_its_result() {
    let (sandbox, mut transcript) = (Sandbox::new(), Transcript::default().person(TASK));
    for number in 1..=300 {
        transcript = transcript.call(
            "Bash",
            json!({ "command": format!("cat {number} # {}", "x ".repeat(10_000)) }),
        );
    }
    for number in 1..=300 {
        transcript = transcript.result_of(number, &format!("boat {number}"), false);
    }
    compact(&sandbox, transcript.text(), &[]).exits(0);
    let first = sandbox.jev(&["expand", "2", "--offset", "16000"]).ends(0);
    assert!(first.out.trim_end().ends_with("\nboat 1"));
    sandbox.jev(&["expand", "301"]).ends(0).prints("cat 300 #");
}

#[test]
fn a_prune_leaves_a_compaction_that_is_under_way_alone() {
    let sandbox = Sandbox::new();
    let summarizer = "jev prune --older-than 0s >pruned; echo Read it all.";
    compact(
        &sandbox,
        crate::compaction::transcript(20),
        &["--summarizer", summarizer],
    )
    .exits(0)
    .prints("Read it all.");
    assert!(sandbox.read("pruned").contains("0 archived sessions"));
    sandbox.jev(&["grep", "file_19.py"]).ends(0);
    sandbox
        .jev(&["prune", "--older-than", "0s"])
        .ends(0)
        .prints("1 archived session");
}
