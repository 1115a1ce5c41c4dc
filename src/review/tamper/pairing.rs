//! Which unit of the new side each unit of the old side became.

use super::model::Role;
use super::unit::Unit;
use super::versions::Versions;
use rustc_hash::FxHashMap;

/// How many units or assertions one is compared with, which keeps the work linear.
pub const MAX_CANDIDATES: usize = 64;
/// How many units are looked through to find those candidates.
pub const MAX_SCANNED_UNITS: usize = 8 * MAX_CANDIDATES;
/// The likeness from which two units are one test, whatever their names.
pub const SAME_TEST: f32 = 0.6;
/// The same, for two units of one name in different files.
const SAME_TEST_IN_ANOTHER_FILE: f32 = 0.3;

/// Where a unit of the new side is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct UnitId {
    /// Its file's place among the versions.
    pub file: usize,
    /// Its place among that file's units.
    pub index: usize,
}

impl UnitId {
    pub fn unit(self, files: &[Versions]) -> &Unit {
        &files[self.file].new.units[self.index]
    }
}

pub struct Pair<'a> {
    /// The old unit's file, by its place among the versions.
    pub old_file: usize,
    pub old: &'a Unit,
    pub successor: Option<UnitId>,
}

/// What a new unit that succeeds an old one adds to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Succession {
    SaysMore,
    SaysNothingNew,
}

pub struct Pairing<'a> {
    /// One for each old unit, in the order of the files.
    pub pairs: Vec<Pair<'a>>,
    pub successors: FxHashMap<UnitId, Succession>,
}

/// What a successor is recognised by.
#[derive(Clone, Copy)]
enum Clue {
    /// The same name, inside units of the same names.
    Path,
    Body,
    NameInSameFile,
    NameInAnyFile,
    /// Much the same words, near the same line.
    Likeness,
}

impl Clue {
    const SUREST_FIRST: [Self; 5] = [
        Self::Path,
        Self::Body,
        Self::NameInSameFile,
        Self::NameInAnyFile,
        Self::Likeness,
    ];

    fn applies_to(self, old: &Unit) -> bool {
        match self {
            Self::Path => true,
            Self::NameInSameFile => old.role != Role::Loose,
            Self::Body | Self::NameInAnyFile | Self::Likeness => old.is_function(),
        }
    }

    fn min_likeness(self) -> f32 {
        match self {
            Self::Path | Self::Body | Self::NameInSameFile => 0.0,
            Self::NameInAnyFile => SAME_TEST_IN_ANOTHER_FILE,
            Self::Likeness => SAME_TEST,
        }
    }
}

/// Every old unit is tried with one clue before any is tried with the next, so a guess never takes a sure match away.
pub fn pair_up(files: &[Versions]) -> Pairing<'_> {
    let index = Index::of(files);
    let mut pairs = Vec::new();
    for (old_file, versions) in files.iter().enumerate() {
        for old in &versions.old.units {
            pairs.push(Pair {
                old_file,
                old,
                successor: None,
            });
        }
    }
    let mut successors = FxHashMap::default();
    for clue in Clue::SUREST_FIRST {
        for pair in &mut pairs {
            let old = pair.old;
            if pair.successor.is_some() || !clue.applies_to(old) {
                continue;
            }
            let free = index
                .candidates(clue, pair.old_file, old)
                .into_iter()
                .filter(|id| !successors.contains_key(id))
                .filter(|id| id.unit(files).is_function() == old.is_function())
                .take(2 * MAX_CANDIDATES);
            let best = best_match(free, |id| old.words.likeness(&id.unit(files).words));
            if let Some(best) = best
                && best.score >= clue.min_likeness()
            {
                let succession = if best.item.unit(files).says_more_than(old) {
                    Succession::SaysMore
                } else {
                    Succession::SaysNothingNew
                };
                successors.insert(best.item, succession);
                pair.successor = Some(best.item);
            }
        }
    }
    Pairing { pairs, successors }
}

#[derive(Clone, Copy)]
pub struct Scored<T> {
    pub item: T,
    pub score: f32,
}

/// Of several with the highest score, the first.
pub fn best_match<T: Copy>(
    items: impl Iterator<Item = T>,
    score: impl Fn(T) -> f32,
) -> Option<Scored<T>> {
    items
        .map(|item| Scored {
            item,
            score: score(item),
        })
        .reduce(|best, next| if next.score > best.score { next } else { best })
}

/// The units of the new side. Each list is in the order of the files.
struct Index<'a> {
    files: &'a [Versions],
    by_name: FxHashMap<&'a str, Vec<UnitId>>,
    by_body: FxHashMap<u64, Vec<UnitId>>,
}

impl<'a> Index<'a> {
    fn of(files: &'a [Versions]) -> Self {
        let mut by_name: FxHashMap<&str, Vec<UnitId>> = FxHashMap::default();
        let mut by_body: FxHashMap<u64, Vec<UnitId>> = FxHashMap::default();
        for (file, versions) in files.iter().enumerate() {
            for (index, unit) in versions.new.units.iter().enumerate() {
                let id = UnitId { file, index };
                by_name.entry(&unit.name).or_default().push(id);
                by_body.entry(unit.body).or_default().push(id);
            }
        }
        Self {
            files,
            by_name,
            by_body,
        }
    }

    fn candidates(&self, clue: Clue, file: usize, old: &Unit) -> Vec<UnitId> {
        let named = self.by_name.get(&*old.name).map_or(&[][..], Vec::as_slice);
        let named_in_file = || {
            let start = named.partition_point(|id| id.file < file);
            named[start..]
                .iter()
                .copied()
                .take_while(|id| id.file == file)
                .take(MAX_SCANNED_UNITS)
        };
        match clue {
            Clue::Path => named_in_file()
                .filter(|id| id.unit(self.files).path == old.path)
                .collect(),
            Clue::Body => {
                let same_body = self.by_body.get(&old.body).into_iter().flatten();
                same_body.copied().take(MAX_SCANNED_UNITS).collect()
            }
            Clue::NameInSameFile => named_in_file().collect(),
            Clue::NameInAnyFile => named.iter().copied().take(MAX_CANDIDATES).collect(),
            Clue::Likeness => {
                let units = &self.files[file].new.units;
                let nearest = units.partition_point(|unit| unit.line < old.line);
                (nearest.saturating_sub(MAX_CANDIDATES)..units.len())
                    .take(2 * MAX_CANDIDATES)
                    .map(|index| UnitId { file, index })
                    .collect()
            }
        }
    }
}
