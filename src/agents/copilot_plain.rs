//! Copilot CLI's plain output, which draws each call between the model's messages.

use super::copilot::without_footer;
use super::json::{self, Json, Loose};
use super::plain::Printout;
use crate::text::counted;
use similar::{ChangeTag, TextDiff};

/// Of a command's lines, when stdout is no terminal.
const WIDTH: usize = 96;
const MAX_OPEN_CALLS: usize = 100;

pub fn print(line: &Json, printout: &mut Printout) {
    let data = line.get("data");
    let id = data.text("toolCallId");
    match line.text("type") {
        "assistant.message" if !data.text("content").trim().is_empty() => {
            printout.print(&format!("{}\n\n", data.text("content")));
        }
        "session.error" => printout.progress(data.text("message")),
        "tool.execution_start"
            if !printout.is_silent && printout.open_calls.len() < MAX_OPEN_CALLS =>
        {
            printout.open_calls.push((id.into(), heading(data)));
        }
        "tool.execution_complete" => {
            let calls = &mut printout.open_calls;
            if let Some(at) = calls.iter().position(|(open, _)| open == id) {
                let (_, heading) = calls.remove(at);
                printout.print(&drawn(&heading, data));
            }
        }
        _ => {}
    }
}

fn heading(call: &Json) -> String {
    let arguments = call.get("arguments");
    let file = arguments.text("path").rsplit('/').next().unwrap_or("");
    match call.text("toolName") {
        "bash" => {
            let mut heading = format!("{} (shell)", arguments.text("description"));
            for line in arguments.text("command").lines() {
                let letters: Vec<char> = line.chars().collect();
                for piece in letters.chunks(WIDTH) {
                    heading += &format!("\n  │ {}", String::from_iter(piece));
                }
            }
            heading
        }
        "view" => format!("Read {file}"),
        "create" => format!(
            "Create {file}{}",
            changed_lines("", arguments.text("file_text"))
        ),
        "edit" => {
            let lines = changed_lines(arguments.text("old_str"), arguments.text("new_str"));
            format!("Edit {file}{lines}")
        }
        tool => call.first_text(&["toolTitle"]).unwrap_or(tool).into(),
    }
}

/// Such as ` +2 -1`.
fn changed_lines(old: &str, new: &str) -> String {
    let diff = TextDiff::from_lines(old, new);
    let mut text = String::new();
    for (tag, sign) in [(ChangeTag::Insert, '+'), (ChangeTag::Delete, '-')] {
        let changes = diff.iter_all_changes().filter(|change| change.tag() == tag);
        if let count @ 1.. = changes.count() {
            text += &format!(" {sign}{count}");
        }
    }
    text
}

fn drawn(heading: &str, result: &Json) -> String {
    let (output, exited_badly) = without_footer(result.get("result").text("content"));
    let lines = counted(output.lines().count() as u64, "line");
    let is_a_command = heading.contains(" (shell)");
    let (mark, outcome) = if exited_badly {
        let code = json::compact(result.get("shellExecution").get("exitCode"));
        let text = format!("{}\nFailed with exit code {code}", output.trim_end());
        ('✗', text.trim_start().into())
    } else if !result.is_true("success") {
        ('✗', result.get("error").text("message").into())
    } else if !is_a_command && (heading.starts_with("Create ") || heading.starts_with("Edit ")) {
        return format!("● {heading}\n\n");
    } else if !is_a_command && heading.starts_with("Read ") {
        ('●', format!("{lines} read"))
    } else if output.trim().is_empty() {
        ('●', "No Content".into())
    } else {
        ('●', format!("{lines}…"))
    };
    format!(
        "{mark} {heading}\n  └ {}\n\n",
        outcome.replace('\n', "\n    ")
    )
}
