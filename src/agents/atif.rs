//! Harbor's Agent Trajectory Interchange Format.

use super::event::Event;
use super::json::{self, Json, Loose};
use super::reading::Reading;
use crate::stuck::step::Step;

pub fn read(run: &Json, reading: &mut Reading) -> bool {
    let steps = run.items("steps");
    let has_its_steps = steps
        .first()
        .is_some_and(|step| step.has("step_id") && step.has("source"));
    if !run.text("schema_version").starts_with("ATIF") && !has_its_steps {
        return false;
    }
    reading.emit(Event::Run {
        id: run.first_text(&["session_id"]),
    });
    for (number, step) in steps.iter().enumerate() {
        let message = json::content(step.get("message"));
        match step.text("source") {
            "user" => reading.prompt(&message),
            "agent" => {
                reading.thinking(step.text("reasoning_content"));
                reading.text(&message);
            }
            _ => reading.instructions(&message),
        }
        calls(step, number as u64, reading);
    }
    true
}

fn calls(step: &Json, message: u64, reading: &mut Reading) {
    let calls = step.items("tool_calls");
    let results = step.get("observation").items("results");
    // Results that name no call go with the last calls: a terminal is shown once, after all that was typed.
    let mut unnamed: Vec<&Json> = results
        .iter()
        .filter(|result| result.text("source_call_id").is_empty())
        .collect();
    for (index, call) in calls.iter().enumerate() {
        let id = call.text("tool_call_id");
        let named = results
            .iter()
            .find(|result| !id.is_empty() && result.text("source_call_id") == id);
        let takes_an_unnamed = named.is_none() && unnamed.len() >= calls.len() - index;
        let result = if takes_an_unnamed {
            Some(unnamed.remove(0))
        } else {
            named
        };
        let tool = call.text("function_name");
        reading.step(Step {
            id: Some(id.into()),
            message: Some(message),
            tool: tool.into(),
            input: json::input(tool, call.get("arguments")),
            output: result.map(|result| json::content(result.get("content"))),
            at: json::time(step),
            ..Step::default()
        });
    }
    for result in unnamed {
        reading.emit(Event::Unpaired(&json::content(result.get("content"))));
    }
}
