//! What the gate would have done on recorded runs.

use crate::agents::{event::Event, file};
use crate::stuck::{Lanes, Level};
use crate::text::Clean;
use anyhow::Result;

#[derive(Default, serde::Serialize)]
pub struct Outcome {
    pub id: Clean,
    /// How many steps had been seen when the run was found stuck.
    pub stop_at: Option<u64>,
    pub reason: Option<Clean>,
    #[serde(skip)]
    pub warned_at: Option<u64>,
    #[serde(skip)]
    pub steps: u64,
}

/// Reports each run in `source`. One that has no id of its own is known by `name`.
pub fn replay(
    name: &str,
    source: impl std::io::Read,
    report: &mut dyn FnMut(Outcome) -> Result<()>,
) -> Result<()> {
    let (mut lanes, mut runs, mut reported) = (Lanes::default(), 0, Ok(()));
    let mut outcome = Outcome {
        id: Clean::new(name),
        ..Outcome::default()
    };
    file::read(source, &mut |event| match event {
        Event::Run { id } => {
            let id = Clean::new(id.map_or_else(|| format!("{name}#{}", runs + 1), str::to_owned));
            let finished = std::mem::replace(
                &mut outcome,
                Outcome {
                    id,
                    ..Outcome::default()
                },
            );
            if (runs > 0 || finished.steps > 0) && reported.is_ok() {
                reported = report(finished);
            }
            (lanes, runs) = (Lanes::default(), runs + 1);
        }
        // As in a hook, a person's new prompt starts the count again.
        Event::Prompt(_) => lanes = Lanes::default(),
        Event::Step(step) => {
            outcome.steps += 1;
            if outcome.stop_at.is_none() {
                let assessment = lanes.observe(step);
                match assessment.level {
                    Level::Stuck => {
                        (outcome.stop_at, outcome.reason) =
                            (Some(outcome.steps), Some(assessment.why))
                    }
                    Level::Warning => outcome.warned_at = outcome.warned_at.or(Some(outcome.steps)),
                    Level::Ok => {}
                }
            }
        }
        _ => {}
    })?;
    reported.and_then(|()| report(outcome))
}
