//! The line that shows, on a terminal, how far a run has got.

use super::Plan;
use crate::gate::Gate;
use crate::ledger::Phase;
use crate::system::live_line::LiveLine;
use crate::text::{Clean, counted, figures};
use std::sync::{Arc, Mutex};
use std::time::Instant;

#[derive(Default)]
pub struct Figures {
    pub launch: u32,
    pub phase: Option<Phase>,
    pub steps: u64,
    pub cost_usd: Option<f64>,
    pub tests: Option<String>,
    pub latest_call: Clean,
}

pub struct Live {
    figures: Arc<Mutex<Figures>>,
    line: Option<LiveLine>,
}

impl Live {
    pub fn start(gate: &Gate, plan: &Plan) -> Self {
        let figures = Arc::<Mutex<Figures>>::default();
        let (shown, started) = (figures.clone(), Instant::now());
        let text = move || shown.lock().expect("no panic while locked").line(started);
        let is_dumb = gate
            .settings
            .env
            .os("TERM")
            .is_some_and(|name| name == "dumb");
        let is_wanted = !plan.is_interactive && !gate.variables.quiet && !is_dumb;
        Self {
            line: is_wanted.then(|| LiveLine::start(text)).flatten(),
            figures,
        }
    }

    pub fn is_shown(&self) -> bool {
        self.line.is_some()
    }

    pub fn update(&self, change: impl FnOnce(&mut Figures)) {
        change(&mut self.figures.lock().expect("no panic while locked"));
    }
}

impl Figures {
    fn line(&self, started: Instant) -> String {
        let mut parts = vec![
            format!("jev: launch {}", self.launch.max(1)),
            figures::time(started.elapsed().as_millis() as i64),
            counted(self.steps, "step"),
        ];
        parts.extend(self.cost_usd.map(figures::dollars));
        parts.extend(self.tests.clone());
        parts.push(match self.phase {
            Some(Phase::Verifying) => "verifying".into(),
            Some(Phase::Waiting) => "waiting".into(),
            _ => self.latest_call.to_string(),
        });
        parts.retain(|part| !part.is_empty());
        parts.join(" · ")
    }
}
