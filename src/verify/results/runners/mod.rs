//! One reader for each runner's output. Every reader sees every line.

mod bats;
mod cargo;
mod ctest;
mod deno;
mod go;
mod go_json;
mod jest;
mod minitest;
mod mocha;
mod nextest;
mod node;
mod phpunit;
mod pytest;
mod rspec;
mod tap;
mod unittest;
mod vitest;

use super::tally::{Recorder, Tally};
use super::{parse, run};

trait Reader: Send {
    /// `line` has no escape sequences and no trailing white space.
    fn read(&mut self, line: &str, recorder: &mut Recorder);

    /// The output has ended.
    fn finish(&mut self, _recorder: &mut Recorder) {}
}

const RUNNERS: &[fn() -> Box<dyn Reader>] = &[
    new::<bats::Bats>,
    new::<cargo::Cargo>,
    new::<ctest::Ctest>,
    new::<deno::Deno>,
    new::<go::Go>,
    new::<go_json::GoJson>,
    new::<jest::Jest>,
    new::<minitest::Minitest>,
    new::<mocha::Mocha>,
    new::<nextest::Nextest>,
    new::<node::Node>,
    new::<phpunit::Phpunit>,
    new::<pytest::Pytest>,
    new::<rspec::Rspec>,
    new::<tap::Tap>,
    new::<unittest::Unittest>,
    new::<vitest::Vitest>,
];

fn new<R: Reader + Default + 'static>() -> Box<dyn Reader> {
    Box::<R>::default()
}

pub struct Runners {
    readers: Vec<Box<dyn Reader>>,
    tally: Tally,
}

impl Default for Runners {
    fn default() -> Self {
        Self {
            readers: RUNNERS.iter().map(|new| new()).collect(),
            tally: Tally::default(),
        }
    }
}

impl Runners {
    pub fn read(&mut self, line: &str) {
        for (runner, reader) in self.readers.iter_mut().enumerate() {
            reader.read(line, &mut self.tally.recorder(runner));
        }
        while let Some(runner) = self.tally.next_misled() {
            self.readers[runner] = RUNNERS[runner]();
        }
    }

    pub fn is_in_run(&self) -> bool {
        self.tally.is_in_run()
    }

    pub fn finish(mut self, passed: bool) -> run::Sum {
        for (runner, reader) in self.readers.iter_mut().enumerate() {
            reader.finish(&mut self.tally.recorder(runner));
        }
        self.tally.finish(passed)
    }
}
