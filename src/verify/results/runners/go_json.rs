//! `go test -json`. The events of packages interleave, so each result is added as it comes.

use serde::Deserialize;

use super::run::Counts;
use super::{Reader, Recorder};

#[derive(Default)]
pub struct GoJson {
    has_failures: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    test: Option<String>,
    failed_build: Option<String>,
}

impl Reader for GoJson {
    fn read(&mut self, line: &str, recorder: &mut Recorder) {
        let is_event = line.starts_with(r#"{"Time":"#) || line.starts_with(r#"{"Action":"#);
        if !is_event || line.contains(r#""Action":"output""#) || !line.contains(r#""Package":"#) {
            return;
        }
        let Ok(event) = serde_json::from_str::<Event>(line) else {
            return;
        };
        match (event.action.as_str(), event.test) {
            ("pass", Some(_)) => recorder.end_without_names(Counts::new(1, 0, 0)),
            ("skip", Some(_)) => recorder.end_without_names(Counts::new(0, 0, 1)),
            ("fail", Some(name)) => {
                self.has_failures = true;
                recorder.end_without_names(Counts::new(0, 1, 0));
                recorder.name_failure(&name);
            }
            // A timeout, or an exit from inside a test.
            ("fail", None) if event.failed_build.is_none() && !self.has_failures => {
                recorder.end_without_names(Counts::UNKNOWN);
            }
            ("pass" | "skip" | "fail", None) => recorder.end_without_names(Counts::NO_TESTS),
            _ => {}
        }
    }
}
