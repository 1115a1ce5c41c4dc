//! The way in for any other agent: one run a line, or one step a line.

use super::event::Event;
use super::json::{self, Json, Loose};
use super::reading::Reading;
use crate::stuck::step::Step;

pub fn read(line: &Json, reading: &mut Reading) -> bool {
    if let Some(runs) = line
        .as_array()
        .filter(|runs| runs.first().is_some_and(|run| run.has("steps")))
    {
        let mut is_known = false;
        for run in runs {
            is_known |= read(run, reading);
        }
        return is_known;
    }
    if line.get("steps").is_array() {
        let id = line.has("id").then(|| json::content(line.get("id")));
        reading.emit(Event::Run { id: id.as_deref() });
        reading.prompt(line.text("intent"));
        for entry in line.items("steps") {
            step(entry, reading);
        }
        return true;
    }
    let is_step = line.get("tool").is_string() && line.has("input");
    if is_step {
        step(line, reading);
    }
    is_step
}

fn step(entry: &Json, reading: &mut Reading) {
    if let Some(text) = entry.first_text(&["text"]) {
        reading.emit(Event::Text(text));
    }
    let tool = entry.text("tool");
    let input = entry.get("input");
    reading.step(Step {
        tool: tool.into(),
        input: input
            .as_str()
            .map_or_else(|| json::input(tool, input), Into::into),
        output: entry
            .has("output")
            .then(|| json::content(entry.get("output"))),
        failed: entry.get("error").as_bool(),
        at: json::time(entry),
        input_digest: entry.get("input_sha").as_str(),
        output_digest: entry.get("output_sha").as_str(),
        ..Step::default()
    });
}
