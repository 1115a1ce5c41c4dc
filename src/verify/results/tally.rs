//! Summing the runs in one output, without those that a test printed.
//!
//! A run's beginning notes the sum as it stands, and its end goes back to that sum before adding
//! to it. So whatever another runner seemed to report in between is dropped.

use super::run::{Counts, Names, Sum};

/// A run that has begun, and the sum at that point.
#[derive(Clone, Copy)]
struct Beginning {
    runner: usize,
    counts: Option<Counts>,
    names: usize,
}

#[derive(Default)]
pub struct Tally {
    sum: Sum,
    /// Outermost first, and at most one for each runner.
    open: Vec<Beginning>,
    last_ended: Option<Beginning>,
    /// Runners whose open run turned out to be a test's output.
    misled: Vec<usize>,
    load_failed: bool,
}

impl Tally {
    pub fn recorder(&mut self, runner: usize) -> Recorder<'_> {
        Recorder {
            tally: self,
            runner,
        }
    }

    /// A runner whose reader must forget what it has seen.
    pub fn next_misled(&mut self) -> Option<usize> {
        self.misled.pop()
    }

    pub fn is_in_run(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn finish(mut self, passed: bool) -> Sum {
        let no_names = Names::default();
        if self.is_in_run() {
            let unfinished = if passed {
                Counts::UNREAD
            } else {
                Counts::UNKNOWN
            };
            self.sum.add(unfinished, &no_names);
        }
        if self.load_failed && !passed {
            self.sum.add(Counts::NO_TESTS, &no_names);
        }
        self.sum
    }

    fn go_back_to(&mut self, beginning: Beginning) {
        self.sum.counts = beginning.counts;
        self.sum.failing.truncate(beginning.names);
    }
}

/// What one runner's reader may tell the tally.
pub struct Recorder<'a> {
    tally: &'a mut Tally,
    runner: usize,
}

impl Recorder<'_> {
    /// A run begins here. This replaces the runner's earlier beginning, if one is open.
    pub fn begin(&mut self) {
        let beginning = self.here();
        self.tally.open.retain(|open| open.runner != self.runner);
        self.tally.open.push(beginning);
    }

    pub fn begin_unless_open(&mut self) {
        if !self.is_open() {
            self.begin();
        }
    }

    pub fn is_open(&self) -> bool {
        self.depth().is_some()
    }

    /// A run ends here. It need not have begun: some runners print nothing before their summary.
    pub fn end(&mut self, counts: Counts, failing: &Names) {
        let mut beginning = self.here();
        if let Some(depth) = self.depth() {
            beginning = self.tally.open[depth];
            let inner = self.tally.open.drain(depth..).skip(1);
            self.tally.misled.extend(inner.map(|open| open.runner));
        }
        self.tally.go_back_to(beginning);
        self.tally.sum.add(counts, failing);
        self.tally.last_ended = Some(beginning);
    }

    pub fn end_without_names(&mut self, counts: Counts) {
        self.end(counts, &Names::default());
    }

    /// Takes back the last end, if no other runner has ended a run since: that run goes on.
    pub fn reopen(&mut self) {
        let is_ours = |ended: &mut Beginning| ended.runner == self.runner;
        if let Some(beginning) = self.tally.last_ended.take_if(is_ours) {
            self.tally.go_back_to(beginning);
        }
        self.begin();
    }

    /// Names a failure of the run that has just ended.
    pub fn name_failure(&mut self, name: &str) {
        self.tally.sum.failing.push(name);
    }

    /// The tests did not build or load. It is believed only if the command fails.
    pub fn load_failed(&mut self) {
        self.tally.load_failed = true;
    }

    fn depth(&self) -> Option<usize> {
        let open = &self.tally.open;
        open.iter().position(|open| open.runner == self.runner)
    }

    fn here(&self) -> Beginning {
        Beginning {
            runner: self.runner,
            counts: self.tally.sum.counts,
            names: self.tally.sum.failing.len(),
        }
    }
}
