//! Asking an outside router (`JEV_ROUTER`).

use super::Gate;
use crate::ledger::Asked;
use crate::policy::{self, Mode, outside::RouterReply};
use crate::system::child::Helper;
use crate::text::input::MB;
use serde_json::Value;
use std::{path::Path, process::Command, time::Duration};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

pub fn ask(gate: &Gate, router: &Path, asked: &Asked) -> RouterReply {
    let mut command = Command::new(router);
    crate::system::child::mark_as_ours(&mut command);
    // Outside routers know two modes.
    command.env(
        "JEV_MODE",
        if gate.mode == Mode::Active {
            "active"
        } else {
            "shadow"
        },
    );
    if !asked.step_digest.is_empty() {
        command
            .args(["--step-digest", &asked.step_digest])
            .env("JEV_STEP_DIGEST", &*asked.step_digest);
    }
    if asked.intent.starts_with('-') {
        command.arg("--intent");
    }
    command.arg(&*asked.intent);
    let timeout = gate.settings.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let output =
        match Helper::start(&mut command, None).and_then(|helper| helper.finish(timeout, MB)) {
            Ok(output) => output,
            Err(error) => {
                return RouterReply {
                    failure: Some(format!("{error:#}")),
                    ..RouterReply::default()
                };
            }
        };
    let verdict = serde_json::from_slice::<Value>(&output.stdout)
        .ok()
        .filter(Value::is_object);
    let failure = match &verdict {
        _ if !output.status.success() => {
            Some(format!("{} ended with {}", router.display(), output.status))
        }
        None => Some(format!("{} printed no JSON verdict", router.display())),
        Some(_) => None,
    };
    let verdict = verdict.unwrap_or_default();
    RouterReply {
        choice: verdict["choice"]
            .as_str()
            .and_then(|choice| policy::named(choice).ok()),
        gate_is_auto: verdict["gate"] == "auto",
        refused: verdict["blocked"] == true || verdict["exec"] == false,
        failure,
    }
}
