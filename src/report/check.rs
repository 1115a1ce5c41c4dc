//! The check's report, as text.

use crate::text::{counted, terminal::one_line};
use serde_json::Value;

pub fn to_text(report: &Value) -> String {
    if report["ok"] != true {
        return "held: active mode needs a model; set TYPESAFE_API_KEY, or use JEV_MODE=guard"
            .into();
    }
    let list = |key| report[key].as_array().map_or(&[][..], Vec::as_slice);
    let text = |value: &Value| one_line(value.as_str().unwrap_or(""), 400);
    let finding = |finding: &Value| {
        let level = if finding["blocking"] == true {
            "blocking".into()
        } else {
            text(&finding["severity"])
        };
        format!(
            "{}:{}: {level}: {} [{}]\n",
            text(&finding["path"]),
            finding["line"],
            text(&finding["message"]),
            text(&finding["flag"])
        )
    };
    let findings: String = list("findings").iter().map(finding).collect();
    let parked: String = list("parked")
        .iter()
        .map(|hunk| {
            format!(
                "{}: unsure: {} [{}]\n",
                text(&hunk["path"]),
                text(&hunk["reason"]),
                text(&hunk["id"])
            )
        })
        .collect();
    // One line says as much as one for each hunk.
    let (unjudged, caveats): (Vec<_>, Vec<_>) = list("notChecked")
        .iter()
        .map(text)
        .partition(|line| line.contains("not judged by a model ("));
    let caveats: String = caveats
        .into_iter()
        .chain((!unjudged.is_empty()).then(|| "No model was asked.".into()))
        .map(|line| format!("\n  {line}"))
        .collect();
    let blocking = list("findings")
        .iter()
        .filter(|finding| finding["blocking"] == true)
        .count();
    let (found, hunks) = (
        counted(list("findings").len() as u64, "finding"),
        counted(report["facts"]["hunkCount"].as_u64().unwrap_or(0), "hunk"),
    );
    format!("{findings}{parked}{found}, {blocking} blocking, in {hunks}. Not checked:{caveats}")
}
