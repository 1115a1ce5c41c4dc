//! The further values of a name that is given several.

use super::{Assignment, Value};
use crate::text::secrets::run;
use crate::text::secrets::values::Form;
use std::ops::Range;

impl Assignment<'_> {
    pub(super) fn values_after(&self, first: Range<usize>) -> impl Iterator<Item = Value> {
        let opening = &self.text[self.name.end..first.start];
        let second = self.value_after(opening, first.end);
        std::iter::successors(second, move |(value, _)| {
            self.value_after(opening, value.end)
        })
    }

    /// `opening` stands between the name and its first value.
    fn value_after(&self, opening: &str, end: usize) -> Option<Value> {
        let next = self.next_from(self.after_the_quotes(end));
        let after = |separator: &str| {
            self.text[next..]
                .starts_with(separator)
                .then(|| self.next_from(next + separator.len()))
        };
        if opening.contains('[') {
            self.quoted(after(",")?)
        } else if opening.contains("- ") {
            self.item(after("- ")?)
        } else if opening.contains("value:") {
            // A diff has the old line and then the new one.
            self.alone_on_its_line(after("value:")?, Form::Variable)
        } else {
            // A Terraform plan has the old value and then the new one.
            self.quoted(after("->")?)
        }
    }

    pub(super) fn after_the_quotes(&self, end: usize) -> usize {
        run(self.bytes(), end, |byte| b"\"'`\\".contains(&byte))
    }
}
