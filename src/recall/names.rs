//! Which identifiers the agent is likely to write again, by a logistic model of how each has been used.

use super::{history::Entry, row::Role};
use crate::text::anchors::{self, Kind};
use indexmap::IndexMap;
// The standard library's would make each hook load the system's library of mathematics.
use libm::{expf, log1pf, logf};
use rustc_hash::{FxBuildHasher, FxHashSet};

pub const FEATURES: usize = 26;
/// Printed by eval/fit-name-ranking.rs, in the order of [`Use::features`].
const WEIGHTS: [f32; FEATURES] = [
    -0.94, 1.05, 1.73, -0.01, 0.00, 1.32, -1.81, -0.29, 0.86, 0.23, -0.04, -0.12, -0.09, -0.09,
    -0.26, -1.34, -1.61, -0.11, -0.08, 0.13, -0.98, -2.54, 0.60, 0.30, 0.08, 1.12,
];
/// Below this, the room is better spent on the latest steps.
const LEAST_LIKELIHOOD: f32 = 0.008;
const ID_KINDS: &[&str] = &["item", "toolu", "call", "msg", "ses", "prt", "pty"];
const RECENT_ROWS: usize = 400;

/// How a name has been used. Ages are in steps.
#[derive(Default)]
pub struct Use {
    kind: Option<Kind>,
    written: Trace,
    spoken: Trace,
    read: Trace,
    in_prompt: bool,
    in_edit: bool,
    in_error: bool,
    /// In a result, after a word such as `def` or `class`.
    is_defined: bool,
    /// It has stood by itself, and not only inside a longer name.
    stands_alone: bool,
    mentions: f32,
    /// The sum, over results, of its share of their names, fading with age.
    prominence: f32,
}

#[derive(Default)]
struct Trace {
    rows: f32,
    /// 1 for the latest step, and less for older ones.
    recency: f32,
    last_row: Option<i64>,
}

impl Use {
    pub fn features(&self, name: &str) -> [f32; FEATURES] {
        let is = |kind| f32::from(self.kind == Some(kind));
        let traces = [&self.written, &self.spoken, &self.read];
        let [written, spoken, read] = traces.map(|trace| {
            [
                trace.rows.min(1.0),
                log1pf(trace.rows),
                trace.recency.sqrt(),
            ]
        });
        let flags = [
            self.in_prompt,
            self.in_edit,
            self.in_error,
            self.is_defined,
            self.stands_alone,
        ]
        .map(f32::from);
        let is_dotted = is(Kind::Symbol) * f32::from(name.contains('.'));
        let shape = [
            is(Kind::Path),
            is(Kind::Url) + is(Kind::Hash),
            is(Kind::Version),
            is_dotted,
        ];
        let looks = [
            name.to_ascii_lowercase().contains("test"),
            name.starts_with("__"),
            name.contains("site-packages"),
        ];
        let amounts = [
            1.0,
            log1pf(self.mentions),
            self.prominence.sqrt(),
            logf(name.len() as f32),
            written[0] * read[0],
        ];
        let all = [
            &written[..],
            &spoken,
            &read,
            &flags,
            &shape,
            &looks.map(f32::from),
            &amounts,
        ]
        .concat();
        all.try_into().expect("FEATURES counts them")
    }
}

/// Each name, then the names inside it, such as a path's file or a method's own name.
pub fn with_parts(text: &str) -> impl Iterator<Item = (usize, &str, Kind, bool)> {
    anchors::names(text).flat_map(move |anchor| {
        let (at, name) = (anchor.span.start, &text[anchor.span]);
        let joints: &[char] = match anchor.kind {
            Kind::Path => &['/'],
            Kind::Symbol => &['.', '-'],
            _ => &[],
        };
        let parts = name
            .split(joints)
            .filter(move |part| part.len() < name.len());
        let parts =
            parts.filter_map(move |part| Some((at, part, anchors::kind_of_name(part)?, false)));
        std::iter::once((at, name, anchor.kind, true)).chain(parts)
    })
}

pub fn uses(history: &[Entry]) -> IndexMap<&str, Use, FxBuildHasher> {
    let (mut uses, mut age) = (IndexMap::<&str, Use, _>::default(), 0.0);
    for (back, entry) in history.iter().rev().enumerate() {
        if back >= RECENT_ROWS && entry.role != Role::User || entry.role == Role::System {
            continue;
        }
        let recency = 1.0 / (1.0 + age / 2.0_f32);
        for (text, is_call) in [(&entry.call, true), (&entry.text, false)] {
            let found: Vec<_> = with_parts(text).collect();
            for &(at, name, kind, is_whole) in &found {
                let used = uses.entry(name).or_default();
                (used.kind, used.mentions) = (Some(kind), used.mentions + recency);
                used.stands_alone |= is_whole;
                used.in_edit |= is_call && entry.edited.is_some();
                used.in_error |= !is_call && entry.error.is_some();
                used.is_defined |= [
                    "def ",
                    "class ",
                    "fn ",
                    "func ",
                    "function ",
                    "type ",
                    "const ",
                    "struct ",
                ]
                .iter()
                .any(|word| text[..at].ends_with(word));
                let trace = match entry.role {
                    Role::User | Role::System => {
                        used.in_prompt = true;
                        continue;
                    }
                    Role::Assistant => &mut used.spoken,
                    Role::Tool if is_call => &mut used.written,
                    Role::Tool => {
                        used.prominence += recency / found.len() as f32;
                        &mut used.read
                    }
                };
                trace.rows += f32::from(trace.last_row.replace(entry.id) != Some(entry.id));
                trace.recency = trace.recency.max(recency);
            }
        }
        age += f32::from(entry.role == Role::Tool);
    }
    uses
}

pub fn likelihood(features: &[f32; FEATURES], weights: &[f32; FEATURES]) -> f32 {
    let score: f32 = features
        .iter()
        .zip(weights)
        .map(|(feature, weight)| feature * weight)
        .sum();
    1.0 / (1.0 + expf(-score))
}

/// As `item_59` and `toolu_01Ab` are.
fn is_a_clients_id(name: &str) -> bool {
    name.split_once('_').is_some_and(|(kind, number)| {
        ID_KINDS.contains(&kind) && number.contains(|c: char| c.is_ascii_digit())
    })
}

/// The most likely for their length first.
pub fn ranked(history: &[Entry]) -> Vec<&str> {
    let mut uses = uses(history);
    let vocabulary: FxHashSet<&str> = history
        .iter()
        .flat_map(|entry| &entry.vocabulary)
        .map(String::as_str)
        .collect();
    uses.retain(|name, _| !vocabulary.contains(name) && !is_a_clients_id(name));
    let likely = uses
        .iter()
        .map(|(name, used)| (likelihood(&used.features(name), &WEIGHTS), *name));
    let likely = likely.filter(|(likelihood, _)| *likelihood >= LEAST_LIKELIHOOD);
    let mut names: Vec<(f32, &str)> = likely
        .map(|(likelihood, name)| (likelihood / (name.len() + 6) as f32, name))
        .collect();
    names.sort_by(|a, b| b.0.total_cmp(&a.0));
    names.into_iter().map(|(_, name)| name).collect()
}

/// The best of `ranked` that `shown` lacks, within `room`.
pub fn listed(ranked: &[&str], shown: &str, room: usize) -> String {
    let mut seen: FxHashSet<&str> = with_parts(shown).map(|found| found.1).collect();
    let (mut chosen, mut size) = (Vec::<&str>::new(), 0);
    for &name in ranked.iter().take(room) {
        if seen.contains(name) {
            continue;
        }
        // A name that holds one chosen earlier takes its place.
        let parts: Vec<&str> = with_parts(name).map(|found| found.1).collect();
        let held = parts
            .iter()
            .filter(|part| seen.contains(*part) && chosen.contains(part));
        let freed: usize = held
            .collect::<FxHashSet<_>>()
            .iter()
            .map(|part| part.len() + 1)
            .sum();
        if size + name.len() + 1 - freed <= room {
            size = size + name.len() + 1 - freed;
            if freed > 0 {
                chosen.retain(|earlier| !parts.contains(earlier));
            }
            chosen.push(name);
            seen.extend(parts);
        }
    }
    chosen.join(" ")
}
