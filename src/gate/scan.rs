//! What the gate would have done on recorded runs. Nothing is stored, and no model is asked.

use super::feed::{self, Feed};
use crate::agents::{event::Event, file};
use crate::policy::{
    self, Action, Capabilities, Gathered, Input, Mode, Remedy, Rules, SessionState, Thresholds,
};
use crate::text::Clean;
use anyhow::Result;

#[derive(Default, serde::Serialize)]
pub struct ScannedRun {
    pub id: Clean,
    /// How many steps had been seen when the run was found stuck.
    pub stop_at: Option<u64>,
    pub reason: Option<Clean>,
    pub warnings: Vec<Warning>,
    pub steps: u64,
}

#[derive(serde::Serialize)]
pub struct Warning {
    /// How many steps had been seen.
    pub at: u64,
    pub reason: Clean,
}

#[derive(Default)]
struct Scan {
    run: ScannedRun,
    feed: Feed,
    state: SessionState,
}

impl Scan {
    fn named(id: &str) -> Self {
        let mut scan = Self::default();
        scan.run.id = Clean::new(id);
        scan
    }

    fn read(&mut self, event: &Event) {
        if matches!(event, Event::Step(_)) {
            self.run.steps += 1;
        }
        if self.run.stop_at.is_some() {
            return;
        }
        let Some(event) = self
            .feed
            .read(event, None)
            .and_then(|assessment| feed::alarm(&assessment, None))
        else {
            return;
        };
        let input = Input {
            id: String::new(),
            at: 0,
            launch: None,
            event,
            gathered: Gathered::default(),
        };
        let rules = Rules {
            mode: Mode::Guard,
            thresholds: Thresholds::default(),
            idle_launches: 0,
            limits: None,
            can: Capabilities::of_scan(),
        };
        match policy::step(&mut self.state, &input, &rules).action {
            Action::Hold { hold, .. } => {
                self.run.stop_at = Some(self.run.steps);
                self.run.reason = Some(Clean::new(hold.detail));
            }
            Action::Recover(Remedy::Warn(why)) => {
                self.run.warnings.push(Warning {
                    at: self.run.steps,
                    reason: Clean::new(why),
                });
            }
            _ => {}
        }
    }
}

/// Reports each run in `source`. One that has no id of its own is known by `name`. Returns how many lines could not be read.
pub fn each_run(
    name: &str,
    source: impl std::io::Read,
    report: &mut dyn FnMut(ScannedRun) -> Result<()>,
) -> Result<u64> {
    let mut scan = Scan::named(name);
    let mut runs = 0;
    let mut reported = Ok(());
    let reader = file::read(source, &mut |event| {
        let Event::Run { id } = event else {
            return scan.read(&event);
        };
        let id = id.map_or_else(|| format!("{name}#{}", runs + 1), str::to_owned);
        let finished = std::mem::replace(&mut scan, Scan::named(&id)).run;
        let is_a_run = runs > 0 || finished.steps > 0;
        if is_a_run && reported.is_ok() {
            reported = report(finished);
        }
        runs += 1;
    })?;
    reported?;
    report(scan.run)?;
    Ok(reader.summary.unread_lines)
}
