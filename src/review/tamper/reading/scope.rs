//! What each name stands for at one point of the code.

use super::stand_ins::StandIn;
use crate::review::tamper::syntax::Source;
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Clone)]
pub struct Value<'a> {
    /// With the names in it filled in.
    pub source: Rc<Source<'a>>,
    /// It is a table's row, so its members are the values that are written there.
    pub is_a_row: bool,
    pub may_have_changed: bool,
    /// A closure can set it at any time, so a new value does not settle it.
    pub is_shared: bool,
}

impl<'a> Value<'a> {
    pub fn of(source: Source<'a>) -> Self {
        Self {
            source: Rc::new(source),
            is_a_row: false,
            may_have_changed: false,
            is_shared: false,
        }
    }

    pub fn into_source(self) -> Source<'a> {
        let mut source = Rc::unwrap_or_clone(self.source);
        if let Some(last) = source.tokens.last_mut() {
            last.may_have_changed |= self.may_have_changed;
        }
        source
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Plain(&'a str),
    /// Of `self` or `this`.
    Field(&'a str),
}

/// A point that the names can go back to.
#[derive(Clone, Copy)]
pub struct Mark {
    changes: usize,
    stand_ins: usize,
}

#[derive(Default)]
pub struct Names<'a> {
    values: FxHashMap<Name<'a>, Value<'a>>,
    /// Each with the value that it had before.
    changes: Vec<(Name<'a>, Option<Value<'a>>)>,
    pub stand_ins: Vec<StandIn<'a>>,
}

impl<'a> Names<'a> {
    pub fn get(&self, name: Name<'a>) -> Option<&Value<'a>> {
        self.values.get(&name)
    }

    /// `None` is a value that is not known.
    pub fn set(&mut self, name: Name<'a>, value: Option<Value<'a>>) {
        let before = self.replace(name, value);
        self.changes.push((name, before));
    }

    fn replace(&mut self, name: Name<'a>, value: Option<Value<'a>>) -> Option<Value<'a>> {
        match value {
            Some(value) => self.values.insert(name, value),
            None => self.values.remove(&name),
        }
    }

    pub fn doubt(&mut self, name: Name<'a>) {
        if let Some(value) = self.get(name).filter(|value| !value.may_have_changed) {
            let doubted = Value {
                may_have_changed: true,
                ..value.clone()
            };
            self.set(name, Some(doubted));
        }
    }

    /// As the parameters of a closure do. Returns what [`show`](Self::show) takes.
    pub fn hide(&mut self, names: &[&'a str]) -> Vec<(Name<'a>, Option<Value<'a>>)> {
        let hide = |&name: &&'a str| {
            let name = Name::Plain(name);
            let value = self.get(name).cloned();
            self.set(name, None);
            (name, value)
        };
        names.iter().map(hide).collect()
    }

    pub fn show(&mut self, hidden: Vec<(Name<'a>, Option<Value<'a>>)>) {
        for (name, value) in hidden {
            self.set(name, value);
        }
    }

    pub fn mark(&self) -> Mark {
        Mark {
            changes: self.changes.len(),
            stand_ins: self.stand_ins.len(),
        }
    }

    pub fn go_back(&mut self, mark: Mark) {
        self.stand_ins.truncate(mark.stand_ins);
        for (name, before) in self.changes.split_off(mark.changes).into_iter().rev() {
            self.replace(name, before);
        }
    }

    /// As a function returns: its fields and its stand-ins outlive it.
    pub fn drop_locals(&mut self, mark: Mark) {
        let (fields, locals): (Vec<_>, Vec<_>) = self
            .changes
            .split_off(mark.changes)
            .into_iter()
            .partition(|(name, _)| matches!(name, Name::Field(_)));
        for (name, before) in locals.into_iter().rev() {
            self.replace(name, before);
        }
        self.changes.extend(fields);
    }
}
