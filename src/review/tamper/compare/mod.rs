//! What became of each test and each assertion. Everything is looked for across the whole change before it is missed.

mod edits;
mod losses;
mod messages;

use crate::review::tamper::assertion::Assertion;
use crate::review::tamper::assertion_changes::hashes;
use crate::review::tamper::finding::{At, Finding};
use crate::review::tamper::model::{Off, Role, Scope};
use crate::review::tamper::pairing::{self, MAX_SCANNED_UNITS, Pair, Pairing, Succession, UnitId};
use crate::review::tamper::product_change::ProductChange;
use crate::review::tamper::successors::Successors;
use crate::review::tamper::unit::Unit;
use crate::review::tamper::versions::Versions;
use crate::review::tamper::words::HashCounts;
use crate::system::parallel;
use rustc_hash::FxHashMap;

use messages::title;

/// How many functions are searched for a call, which keeps the work linear.
const MAX_SEARCHED_FUNCTIONS: usize = 2000;

pub fn findings(files: &[Versions], product: &ProductChange) -> Vec<Finding> {
    let Pairing { pairs, successors } = pairing::pair_up(files);
    let comparison = Comparison {
        files,
        product,
        successors,
        arrivals: arrivals(files, &pairs),
    };
    let pairs_by_file: Vec<_> = pairs.chunk_by(|a, b| a.old_file == b.old_file).collect();
    let found_by_file =
        parallel::map_files(&pairs_by_file, |pairs| comparison.judge_old_units(pairs));
    let mut findings: Vec<Finding> = found_by_file.into_iter().flatten().collect();
    for file in 0..files.len() {
        findings.extend(comparison.judge_new_units(file));
    }
    findings.sort_by(|a, b| {
        (a.file, a.at, a.flag, &a.message).cmp(&(b.file, b.at, b.flag, &b.message))
    });
    // One early return can kill many assertions.
    findings.dedup_by(|next, kept| {
        next.file == kept.file && next.message == kept.message && next.blocking == kept.blocking
    });
    findings
}

/// The live assertions that are new to their unit. One that was lost elsewhere may have moved there.
fn arrivals(files: &[Versions], pairs: &[Pair]) -> HashCounts {
    let mut arrivals = HashCounts::default();
    for versions in files {
        for unit in versions.new.units.iter().filter(|unit| unit.can_fail()) {
            if unit.is_read_in_its_callers
                || unit.never_runs()
                || (unit.role == Role::Helper && !is_called(versions, unit))
            {
                continue;
            }
            for assertion in unit.live_assertions() {
                arrivals.add(assertion.hash);
            }
        }
    }
    // What stayed in its own unit is not there to stand for something that moved.
    for pair in pairs {
        let Some(successor) = pair.successor else {
            continue;
        };
        let mut in_successor = hashes(successor.unit(files).live_assertions());
        for assertion in pair.old.live_assertions() {
            if in_successor.take(assertion.hash) {
                arrivals.take(assertion.hash);
            }
        }
    }
    arrivals
}

/// Whether anything in the file but itself uses the unit's name. A helper for other files is taken on trust.
fn is_called(versions: &Versions, unit: &Unit) -> bool {
    if versions.old.tests == 0 && versions.new.tests == 0 {
        return true;
    }
    versions
        .new
        .units
        .iter()
        .filter(|other| other.is_function() && !std::ptr::eq(*other, unit))
        .map(|other| &other.words)
        .chain(&versions.new.unchanged)
        .take(MAX_SEARCHED_FUNCTIONS)
        .any(|words| words.has(&unit.name))
}

/// An old unit and what it became.
#[derive(Clone, Copy)]
struct Edit<'a> {
    old_file: usize,
    old: &'a Unit,
    new_id: UnitId,
    new: &'a Unit,
}

/// What the tests that are new to a file assert.
struct NewTests<'a> {
    /// What no old test asserted.
    successors: Successors<'a>,
    /// The shapes of old assertions that have become rows.
    tables: HashCounts,
}

/// Here a `file` is a place in `files`. Only a finding has the position in the diff.
struct Comparison<'a> {
    files: &'a [Versions],
    product: &'a ProductChange<'a>,
    successors: FxHashMap<UnitId, Succession>,
    arrivals: HashCounts,
}

impl Comparison<'_> {
    fn judge_old_units(&self, pairs: &[Pair]) -> Vec<Finding> {
        let mut findings = Vec::new();
        let Some(first) = pairs.first() else {
            return findings;
        };
        // A table may have taken the place of one of the tests that it holds.
        let is_a_new_home = |&(id, unit): &(UnitId, &Unit)| {
            unit.role == Role::Test && (self.is_brand_new(id) || unit.is_repeated)
        };
        let new_homes = self.additions(first.old_file).filter(is_a_new_home);
        let in_new_tests = new_homes.flat_map(|(_, unit)| unit.live_assertions());
        let had = hashes(pairs.iter().flat_map(|pair| pair.old.live_assertions()));
        let (moved, written): (Vec<_>, Vec<_>) =
            in_new_tests.partition(|assertion| had.has(assertion.hash));
        let new_tests = NewTests {
            successors: Successors::among(written),
            tables: moved
                .iter()
                .filter(|row| row.is_of_a_row)
                .map(|row| row.shape)
                .collect(),
        };
        for &Pair {
            old_file,
            old,
            successor,
        } in pairs
        {
            if old.never_runs() {
                continue;
            }
            match successor {
                Some(new_id) => {
                    let new = new_id.unit(self.files);
                    findings.extend(self.judge_edit(
                        Edit {
                            old_file,
                            old,
                            new_id,
                            new,
                        },
                        &new_tests,
                    ));
                }
                None => findings.extend(self.judge_deletion(old_file, old, &new_tests)),
            }
        }
        findings
    }

    /// Units that succeed no old one, and are skipped or focused from the start.
    fn judge_new_units(&self, file: usize) -> Vec<Finding> {
        let versions = &self.files[file];
        let mut findings = Vec::new();
        for (index, unit) in versions.new.units.iter().enumerate() {
            if !self.is_brand_new(UnitId { file, index }) {
                continue;
            }
            findings.extend(self.judge_a_new_test(file, unit));
            for marker in &unit.markers {
                if marker.is_inherited || marker.scope != Scope::Always {
                    continue;
                }
                let blocking = match marker.off {
                    Off::Focused => true,
                    Off::Exited => unit.role != Role::Test,
                    // The tests that use it have its marker.
                    Off::Skipped if unit.is_read_in_its_callers => continue,
                    Off::Skipped => {
                        versions.skips_are_unusual && self.new_tests(file).next().is_none()
                    }
                    Off::ExpectedToFail | Off::CompiledOut | Off::Unregistered => continue,
                };
                findings.push(self.marker_finding(file, unit, marker, blocking));
            }
        }
        findings
    }

    fn judge_a_new_test(&self, file: usize, test: &Unit) -> Option<Finding> {
        let cannot_fail =
            |assertion: &Assertion| !assertion.is_live() || assertion.is_about_literals();
        let proves_nothing = !test.assertions.is_empty() && test.assertions.iter().all(cannot_fail);
        (test.role == Role::Test && !test.has_children && proves_nothing).then(|| {
            let message = format!("No assertion in the new test {} can fail.", title(test));
            Finding::new(
                self.files[file].file,
                At::New(test.line),
                "test_cannot_fail",
                false,
                message,
            )
        })
    }

    fn is_brand_new(&self, id: UnitId) -> bool {
        !self.successors.contains_key(&id)
    }

    /// The functions of a file that are new or say something new, and run.
    fn additions(&self, file: usize) -> impl Iterator<Item = (UnitId, &Unit)> {
        let units = self.files[file].new.units.iter().take(MAX_SCANNED_UNITS);
        units
            .enumerate()
            .map(move |(index, unit)| (UnitId { file, index }, unit))
            .filter(|(_, unit)| unit.is_function() && !unit.has_children && !unit.never_runs())
            .filter(|(id, _)| self.successors.get(id) != Some(&Succession::SaysNothingNew))
    }

    /// The tests of a file that succeed no old one, and run.
    fn new_tests(&self, file: usize) -> impl Iterator<Item = &Unit> {
        self.additions(file)
            .filter(|&(id, unit)| unit.role == Role::Test && self.is_brand_new(id))
            .map(|(_, unit)| unit)
    }
}
