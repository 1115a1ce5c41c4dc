//! The way in for any other agent: one run a line, or one step a line.

use super::event::Event;
use super::json::{self, Json, Loose};
use super::reader::Reading;
use crate::stuck::step::Step;

pub fn read(line: &Json, reading: &mut Reading) -> bool {
    if let Some(runs) = line
        .as_array()
        .filter(|runs| runs.first().is_some_and(|run| run.has("steps")))
    {
        return runs.iter().filter(|run| read(run, reading)).count() > 0;
    }
    if line.get("steps").is_array() {
        reading.emit(Event::Run {
            id: line
                .has("id")
                .then(|| json::content(line.get("id")))
                .as_deref(),
        });
        reading.prompt(line.text("intent"));
        line.items("steps")
            .iter()
            .for_each(|entry| step(entry, reading));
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
    let (tool, input) = (entry.text("tool"), entry.get("input"));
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
