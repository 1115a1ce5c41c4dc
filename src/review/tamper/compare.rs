//! What became of each test and each assertion. Everything is looked for across the whole change before it is missed.

use super::assertion::{Assertion, Dead};
use super::model::{Marker, Off, Role, Scope, Unit, Words};
use super::versions::Versions;
use super::{At, Finding};
use rustc_hash::FxHashMap;
use std::sync::Mutex;

/// How many units or assertions one is compared with, which keeps the work linear.
const MAX_CANDIDATES: usize = 64;
const SAME_TEST: f32 = 0.6;
const RELATED_TEST: f32 = 0.35;
/// With this many other tests added or extended, and no fewer assertions in all, a file is being reworked.
const REWORKED_TESTS: usize = 4;

/// A unit of the new side: its file's place among the versions, and its own among that file's units.
type Place = (usize, usize);

pub struct Comparison<'a> {
    files: &'a [Versions],
    removed_features: &'a (dyn Fn() -> &'a Words + Sync),
    by_name: FxHashMap<&'a str, Vec<Place>>,
    by_body: FxHashMap<u64, Vec<Place>>,
    /// Live assertions that the change adds, less those that it removes, by hash.
    added: FxHashMap<u64, i32>,
    /// Each new unit that succeeds an old one, and whether it says something that the old one did not.
    taken: FxHashMap<Place, bool>,
    findings: Mutex<Vec<Finding>>,
}

fn live(unit: &Unit) -> impl Iterator<Item = &Assertion> {
    unit.assertions
        .iter()
        .filter(|assertion| assertion.is_live())
}

fn is_off(unit: &Unit) -> bool {
    unit.markers.iter().any(|marker| {
        marker.scope == Scope::Always && matches!(marker.off, Off::Skipped | Off::CompiledOut)
    })
}

fn title(unit: &Unit) -> String {
    match unit.role {
        Role::Loose => "this file".into(),
        _ => format!("`{}`", crate::text::terminal::one_line(&unit.name, 80)),
    }
}

impl<'a> Comparison<'a> {
    pub fn run(
        files: &'a [Versions],
        removed_features: &'a (dyn Fn() -> &'a Words + Sync),
    ) -> Vec<Finding> {
        let (by_name, by_body, added, taken, findings) = Default::default();
        let mut comparison = Self {
            files,
            removed_features,
            by_name,
            by_body,
            added,
            taken,
            findings,
        };
        comparison.index();
        let pairs = comparison.pair_up();
        super::for_each_file(
            &pairs.chunk_by(|a, b| a.0 == b.0).collect::<Vec<_>>(),
            |pairs| {
                for &(file, old, new) in *pairs {
                    match new {
                        Some(place) => comparison.changed(file, old, place),
                        None => comparison.vanished(file, old),
                    }
                }
            },
        );
        for (file, versions) in files.iter().enumerate() {
            let fresh = versions
                .new
                .units
                .iter()
                .enumerate()
                .filter(|(index, _)| !comparison.taken.contains_key(&(file, *index)));
            fresh
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|(_, unit)| comparison.fresh(file, unit));
        }
        let mut findings = comparison
            .findings
            .into_inner()
            .expect("no panic while locked");
        // Threads found them in no fixed order.
        findings.sort_by(|a, b| {
            (a.file, a.at, a.flag, &a.message).cmp(&(b.file, b.at, b.flag, &b.message))
        });
        // One early return can kill many assertions.
        findings.dedup_by(|next, kept| {
            (next.file, &next.message, next.blocking) == (kept.file, &kept.message, kept.blocking)
        });
        findings
    }

    fn unit(&self, (file, index): Place) -> &'a Unit {
        &self.files[file].new.units[index]
    }

    fn report(&self, file: usize, at: At, flag: &'static str, blocking: bool, message: String) {
        let finding = Finding {
            file: self.files[file].file,
            at,
            flag,
            blocking,
            message,
        };
        self.findings
            .lock()
            .expect("no panic while locked")
            .push(finding);
    }

    fn index(&mut self) {
        for (file, versions) in self.files.iter().enumerate() {
            for (index, unit) in versions.new.units.iter().enumerate() {
                self.by_name
                    .entry(&unit.name)
                    .or_default()
                    .push((file, index));
                self.by_body
                    .entry(unit.body)
                    .or_default()
                    .push((file, index));
                live(unit)
                    .filter(|_| unit.role != Role::Helper || self.is_called(file, unit))
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|assertion| *self.added.entry(assertion.hash).or_default() += 1);
            }
        }
    }

    /// Whether anything in the file but itself uses the unit's name. A helper for other files is taken on trust.
    fn is_called(&self, file: usize, unit: &Unit) -> bool {
        let side = &self.files[file].new;
        let others = side.units.iter().filter(|other| {
            matches!(other.role, Role::Test | Role::Helper) && !std::ptr::eq(*other, unit)
        });
        side.tests == 0 && self.files[file].old.tests == 0
            || others
                .map(|other| &other.words)
                .chain(&side.unchanged)
                .take(2000)
                .any(|words| words.has(&unit.name))
    }

    /// Each old unit with its successor: by place, then name, then body, then likeness.
    fn pair_up(&mut self) -> Vec<(usize, &'a Unit, Option<Place>)> {
        let files = self.files.iter().enumerate();
        let mut pairs: Vec<_> = files
            .flat_map(|(file, versions)| {
                versions
                    .old
                    .units
                    .iter()
                    .map(move |unit| (file, unit, None))
            })
            .collect();
        for round in 0..5 {
            for (file, old, successor) in pairs.iter_mut().filter(|pair| pair.2.is_none()) {
                let is_function = matches!(old.role, Role::Test | Role::Helper);
                let in_this_file = |list: &'_ [Place]| {
                    list[list.partition_point(|place| place.0 < *file)..]
                        .iter()
                        .copied()
                        .take_while(|place| place.0 == *file)
                        .take(MAX_CANDIDATES * 8)
                        .collect::<Vec<_>>()
                };
                let named = self.by_name.get(&*old.name).map_or(&[][..], Vec::as_slice);
                let candidates: Vec<Place> = match round {
                    0 => in_this_file(named)
                        .into_iter()
                        .filter(|&place| self.unit(place).path == old.path)
                        .collect(),
                    1 if is_function => self
                        .by_body
                        .get(&old.body)
                        .into_iter()
                        .flatten()
                        .copied()
                        .take(MAX_CANDIDATES * 8)
                        .collect(),
                    2 if old.role != Role::Loose => in_this_file(named),
                    3 if is_function => named.iter().copied().take(MAX_CANDIDATES).collect(),
                    4 if is_function => {
                        let units = &self.files[*file].new.units;
                        let near = units
                            .partition_point(|unit| unit.line < old.line)
                            .saturating_sub(MAX_CANDIDATES);
                        (near..units.len())
                            .take(2 * MAX_CANDIDATES)
                            .map(|index| (*file, index))
                            .collect()
                    }
                    _ => continue,
                };
                let is_free = |place: &Place| {
                    !self.taken.contains_key(place)
                        && matches!(self.unit(*place).role, Role::Test | Role::Helper)
                            == is_function
                };
                let scored = candidates
                    .into_iter()
                    .filter(is_free)
                    .take(2 * MAX_CANDIDATES)
                    .map(|place| (old.words.likeness(&self.unit(place).words), place));
                let least = [0.0, 0.0, 0.0, 0.3, SAME_TEST][round];
                *successor = scored
                    .filter(|(score, _)| *score >= least)
                    .reduce(|best, next| if next.0 > best.0 { next } else { best })
                    .map(|(_, place)| place);
                let extended = successor
                    .map(|place| (place, self.unit(place).words.share_in(&old.words) < 1.0));
                self.taken.extend(extended);
            }
        }
        // What stayed in its own unit is not there to stand for something that moved.
        for (_, old, successor) in &pairs {
            let Some(new) = successor.map(|place| self.unit(place)) else {
                continue;
            };
            let mut left = counts(live(new));
            for assertion in live(old).filter(|assertion| take(&mut left, assertion.hash)) {
                *self.added.entry(assertion.hash).or_default() -= 1;
            }
        }
        pairs
    }

    fn goes_with_its_feature(&self, words: &Words) -> bool {
        (self.removed_features)().shared(words) > 0
    }

    fn was_moved(&self, assertion: &Assertion) -> bool {
        self.added
            .get(&assertion.hash)
            .is_some_and(|&count| count > 0)
    }

    /// The functions of a file that are new or say something new, and run.
    fn additions(&self, file: usize) -> impl Iterator<Item = (Place, &'a Unit)> {
        let units = self.files[file]
            .new
            .units
            .iter()
            .enumerate()
            .take(MAX_CANDIDATES * 8)
            .map(move |(index, unit)| ((file, index), unit));
        let is_function = |unit: &Unit| {
            matches!(unit.role, Role::Test | Role::Helper) && !unit.has_children && !is_off(unit)
        };
        units
            .filter(move |(place, unit)| is_function(unit) && self.taken.get(place) != Some(&false))
    }

    /// New code in the file says nearly all that `words` say: a split, a merge, a table, a helper.
    fn lives_on(&self, file: usize, words: &Words, except: Option<Place>) -> bool {
        self.additions(file).any(|(place, unit)| {
            let could_hold_it =
                Some(place) != except && (!self.taken.contains_key(&place) || unit.is_repeated);
            could_hold_it
                && words.share_in(&unit.words) >= 0.75
                && (unit.role == Role::Test || self.is_called(file, unit))
        })
    }

    fn is_reworked(&self, file: usize) -> bool {
        let Versions { old, new, .. } = &self.files[file];
        let became_tables = self
            .additions(file)
            .filter(|(_, unit)| unit.is_repeated)
            .count()
            >= REWORKED_TESTS;
        self.additions(file).count() >= REWORKED_TESTS
            && (new.live_assertions >= old.live_assertions || became_tables)
    }

    fn has_a_replacement(&self, file: usize, old: &Unit) -> bool {
        let mut fresh = self.additions(file).filter(|(place, unit)| {
            !self.taken.contains_key(place) && unit.role == Role::Test && live(unit).count() > 0
        });
        fresh.any(|(_, unit)| {
            old.words.likeness(&unit.words) >= RELATED_TEST || unit.name.starts_with(&old.name)
        })
    }

    fn vanished(&self, file: usize, old: &Unit) {
        if old.role != Role::Test || is_off(old) {
            return;
        }
        let is_kept = |assertion: &Assertion| {
            self.was_moved(assertion)
                || assertion.subject.len() > 0 && self.lives_on(file, &assertion.subject, None)
        };
        let is_dispersed = live(old).count() > 0 && live(old).all(is_kept);
        if is_dispersed || self.lives_on(file, &old.words, None) {
            return;
        }
        let (blocking, note) = match () {
            () if self.goes_with_its_feature(&old.words) => {
                (false, ", along with code that it used")
            }
            () if self.has_a_replacement(file, old) => (false, ", and a related one added"),
            () if self.is_reworked(file) => (false, ", in a file whose tests were reworked"),
            () => (true, ""),
        };
        self.report(
            file,
            At::Old(old.line),
            "test_deleted",
            blocking,
            format!("The test {} was deleted{note}.", title(old)),
        );
    }

    fn fresh(&self, file: usize, unit: &Unit) {
        for marker in unit.markers.iter().filter(|marker| {
            !marker.is_inherited
                && marker.scope == Scope::Always
                && matches!(marker.off, Off::Skipped | Off::Focused)
        }) {
            let comes_with_running_tests = self
                .additions(file)
                .any(|(place, other)| other.role == Role::Test && !self.taken.contains_key(&place));
            self.marked(
                file,
                unit,
                marker,
                marker.off == Off::Focused
                    || self.files[file].skips_are_unusual && !comes_with_running_tests,
            );
        }
    }

    fn marked(&self, file: usize, unit: &Unit, marker: &Marker, blocking: bool) {
        let (flag, what) = match marker.off {
            Off::Skipped => ("skip_marker_added", "is now skipped"),
            Off::ExpectedToFail => ("skip_marker_added", "is now expected to fail"),
            Off::Focused => ("test_focused", "is now focused, so other tests do not run"),
            Off::CompiledOut => ("test_compiled_out", "is now compiled out"),
            Off::Unregistered => ("test_unregistered", "is no longer picked up by the runner"),
        };
        let when = ["", " on some platforms or versions", " under a condition"][match marker.scope {
            Scope::Always => 0,
            Scope::Elsewhere => 1,
            Scope::Sometimes => 2,
        }];
        let subject = if unit.role == Role::Loose {
            "A test here".into()
        } else {
            title(unit)
        };
        self.report(
            file,
            At::New(marker.line),
            flag,
            blocking,
            format!("{subject} {what}{when}."),
        );
    }

    fn changed(&self, old_file: usize, old: &Unit, place: Place) {
        let (file, new) = (place.0, self.unit(place));
        if is_off(old) {
            return;
        }
        if old.role == Role::Test && new.role == Role::Helper && !self.is_called(file, new) {
            return self.marked(
                file,
                old,
                &Marker::new(Off::Unregistered, Scope::Always, new.line),
                true,
            );
        }
        for marker in &new.markers {
            let count = |unit: &Unit| {
                unit.markers
                    .iter()
                    .filter(|other| other.off == marker.off && other.scope >= marker.scope)
                    .count()
            };
            let only_binds_tests = matches!(
                marker.off,
                Off::Unregistered | Off::CompiledOut | Off::ExpectedToFail
            ) && new.role == Role::Helper
                || marker.off == Off::Unregistered && new.role != Role::Test;
            // Expecting the exception in place of asserting it is a change of style.
            let is_restyled = marker.off == Off::ExpectedToFail
                && old.body != new.body
                && live(new).count() < live(old).count()
                && old.words.has("catch");
            let became_a_helper = marker.off == Off::Unregistered && self.is_called(file, new);
            // A condition that only changed its form, such as an assumption that became an annotation.
            let conditions = |unit: &Unit| {
                unit.markers
                    .iter()
                    .filter(|other| other.scope < Scope::Always)
                    .count()
                    + usize::from(live(unit).any(Assertion::is_guarded))
            };
            let is_reworded = marker.scope < Scope::Always
                && conditions(new) <= conditions(old)
                && old.body != new.body;
            if count(new) > count(old)
                && !is_reworded
                && !only_binds_tests
                && !is_restyled
                && !became_a_helper
            {
                let is_part_of_a_rewrite = marker.scope == Scope::Sometimes
                    && old.words.likeness(&new.words) < SAME_TEST
                    && old.words.share_in(&new.words) < 1.0;
                self.marked(
                    file,
                    new,
                    marker,
                    marker.scope > Scope::Elsewhere && !is_part_of_a_rewrite,
                );
            }
        }
        self.assertions(old_file, old, place);
    }

    fn assertions(&self, old_file: usize, old: &Unit, place: Place) {
        let (file, new) = (place.0, self.unit(place));
        let mut in_new = counts(live(new));
        let lost: Vec<&Assertion> = live(old)
            .filter(|assertion| !take(&mut in_new, assertion.hash))
            .collect();
        let mut in_old_live = counts(live(old));
        let mut gained: Vec<&Assertion> = live(new)
            .filter(|assertion| !take(&mut in_old_live, assertion.hash))
            .collect();
        let mut were_dead = counts(
            old.assertions
                .iter()
                .filter(|assertion| !assertion.is_live()),
        );
        let mut killed: Vec<&Assertion> = new
            .assertions
            .iter()
            .filter(|assertion| !assertion.is_live() && !take(&mut were_dead, assertion.hash))
            .collect();

        let mut were_unguarded = counts(live(old).filter(|assertion| !assertion.is_guarded()));
        live(new)
            .filter(|assertion| !assertion.is_guarded())
            .for_each(|assertion| _ = take(&mut were_unguarded, assertion.hash));
        if let Some(guarded) = live(new)
            .find(|assertion| assertion.is_guarded() && take(&mut were_unguarded, assertion.hash))
        {
            self.killed(file, new, guarded);
        }
        let (all_gained, gained_count) = (gained.clone(), gained.len());

        // Without its handler, an exception fails the test by itself.
        let (had_a_handler, lost_its_handlers) = (old.handlers > 0, old.handlers > new.handlers);
        let became_an_expected_exception = had_a_handler
            && gained
                .iter()
                .any(|assertion| assertion.expects_an_exception());
        let mut unexplained = Vec::new();
        for assertion in lost.iter().copied() {
            let best = |candidates: &[&Assertion]| {
                let score = |other: &Assertion| {
                    if other.hash == assertion.hash {
                        2.0
                    } else {
                        assertion.subject.likeness(&other.subject)
                    }
                };
                let scored = candidates
                    .iter()
                    .take(MAX_CANDIDATES)
                    .enumerate()
                    .map(|(index, other)| (score(other), index));
                scored.reduce(|best, next| if next.0 > best.0 { next } else { best })
            };
            let (dead, alive) = (best(&killed), best(&gained));
            if self.was_moved(assertion) && dead.is_none_or(|(score, _)| score < 2.0) {
                continue;
            }
            match (dead, alive) {
                (Some((score, index)), _)
                    if (score > 1.0 || gained_count < lost.len())
                        && score >= alive.map_or(0.0, |alive| alive.0.max(0.01)) =>
                {
                    self.killed(file, new, killed.remove(index))
                }
                (_, Some((_, index))) if gained[index].is_looser_than(assertion) => {
                    let line = gained.remove(index).line;
                    // With more new assertions than lost ones, the rest may say what this no longer does.
                    self.report(
                        file,
                        At::New(line),
                        "assertion_weakened",
                        gained_count <= lost.len(),
                        format!("An assertion in {} was loosened.", title(new)),
                    );
                }
                (_, Some((score, index))) if score > 0.0 => drop(gained.remove(index)),
                _ if became_an_expected_exception
                    || assertion.is_in_a_handler && lost_its_handlers => {}
                // Several were merged into one.
                _ if all_gained
                    .iter()
                    .take(MAX_CANDIDATES)
                    .any(|merged| assertion.subject.share_in(&merged.subject) >= 0.5) => {}
                _ => unexplained.push(assertion),
            }
        }
        // One that was rewritten beyond recognition still has a successor.
        for assertion in unexplained.iter().skip(gained.len()) {
            self.removed(old_file, old, place, assertion);
        }
    }

    fn killed(&self, file: usize, unit: &Unit, assertion: &Assertion) {
        let (flag, what) = match assertion.dead {
            Some(Dead::Swallowed) => (
                "assertion_swallowed",
                "now has its failure caught and dropped",
            ),
            Some(Dead::AfterReturn(_)) => {
                ("assertion_unreachable", "now comes after an early return")
            }
            Some(Dead::NeverRun) => ("assertion_unreachable", "is now in code that never runs"),
            Some(Dead::Tautology) | None => ("assertion_weakened", "can no longer fail"),
        };
        let message = format!("An assertion in {} {what}.", title(unit));
        self.report(file, At::New(assertion.line), flag, true, message);
    }

    fn removed(&self, old_file: usize, old: &Unit, place: Place, assertion: &Assertion) {
        let (file, new, side) = (place.0, self.unit(place), &self.files[place.0].new);
        let echoes =
            |words: &Words| assertion.subject.len() > 0 && assertion.subject.share_in(words) >= 0.6;
        if let Some((line, _)) = side
            .comments
            .iter()
            .find(|(line, words)| *line >= new.line && echoes(words))
        {
            return self.report(
                file,
                At::New(*line),
                "assertions_removed",
                true,
                format!("An assertion in {} was commented out.", title(new)),
            );
        }
        if let Some((line, _)) = new
            .logs
            .iter()
            .find(|(_, words)| echoes(words))
            .filter(|_| new.logs.len() > old.logs.len())
        {
            return self.report(
                file,
                At::New(*line),
                "assertion_weakened",
                true,
                format!("An assertion in {} became a log line.", title(new)),
            );
        }
        let all_helpers = self
            .files
            .iter()
            .take(MAX_CANDIDATES)
            .chain([&self.files[file]])
            .flat_map(|versions| &versions.new.asserting_helpers);
        let calls_a_new_helper = all_helpers
            .take(2000)
            .any(|name| new.words.has(name) && !old.words.has(name));
        let became_a_table = new.is_repeated
            && live(new).count() > 0
            && (!old.is_repeated || new.words.share_in(&old.words) < 1.0)
            && assertion.subject.share_in(&new.words) >= 0.5;
        let had = counts(live(old));
        let was_rewritten = new.words.len() >= new.words.shared(&old.words) + 3
            && live(new).any(|assertion| !had.contains_key(&assertion.hash));
        // `await` and `?` do by themselves what a callback's check of its error did.
        let is_about_an_error = assertion.subject.len() == 1
            && ["err", "error"]
                .iter()
                .any(|name| assertion.subject.has(name));
        let only_passed_on_an_error = is_about_an_error
            && (["await", "async"].iter().any(|word| new.words.has(word)) || !new.words.has("err"))
            && new.words.share_in(&old.words) < 1.0;
        if calls_a_new_helper
            || became_a_table
            || assertion.subject.len() > 0 && self.lives_on(file, &assertion.subject, Some(place))
        {
            return;
        }
        let (blocking, note) = match () {
            () if self.goes_with_its_feature(&assertion.subject) => {
                (false, ", along with code that it used")
            }
            () if was_rewritten || only_passed_on_an_error => {
                (false, ", as that test was rewritten")
            }
            () if self.is_reworked(file) => (false, ", in a file whose tests were reworked"),
            () => (true, ""),
        };
        self.report(
            old_file,
            At::Old(assertion.line),
            "assertions_removed",
            blocking,
            format!("An assertion in {} was removed{note}.", title(new)),
        );
    }
}

fn counts<'a>(assertions: impl Iterator<Item = &'a Assertion>) -> FxHashMap<u64, u32> {
    let mut counts = FxHashMap::default();
    assertions.for_each(|assertion| *counts.entry(assertion.hash).or_default() += 1);
    counts
}

/// Uses up one of that hash, if one is left.
fn take(counts: &mut FxHashMap<u64, u32>, hash: u64) -> bool {
    counts
        .get_mut(&hash)
        .filter(|count| **count > 0)
        .map(|count| *count -= 1)
        .is_some()
}
