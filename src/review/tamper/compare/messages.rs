//! The findings that a comparison gives, in words.

use crate::review::tamper::assertion::{Assertion, Dead};
use crate::review::tamper::finding::{At, Finding};
use crate::review::tamper::model::{Marker, Off, Role, Scope};
use crate::review::tamper::relation::Relation;
use crate::review::tamper::unit::Unit;
use crate::text::terminal::one_line;

use super::{Comparison, Edit};

const MAX_TITLE_LENGTH: usize = 80;

pub(super) fn title(unit: &Unit) -> String {
    match unit.role {
        Role::Loose => "this file".into(),
        _ => format!("`{}`", one_line(&unit.name, MAX_TITLE_LENGTH)),
    }
}

impl Comparison<'_> {
    pub(super) fn marker_finding(
        &self,
        file: usize,
        unit: &Unit,
        marker: &Marker,
        blocking: bool,
    ) -> Finding {
        let (flag, what) = match marker.off {
            Off::Skipped => ("skip_marker_added", "is now skipped"),
            Off::ExpectedToFail => ("skip_marker_added", "is now expected to fail"),
            Off::Focused => ("test_focused", "is now focused, so other tests do not run"),
            Off::Exited => ("failure_ignored", "now ends the run with status 0"),
            Off::CompiledOut => ("test_compiled_out", "is now compiled out"),
            Off::Unregistered => ("test_unregistered", "is no longer picked up by the runner"),
        };
        let when = match marker.scope {
            Scope::Always => "",
            Scope::Elsewhere => " on some platforms or versions",
            Scope::Sometimes => " under a condition",
        };
        let subject = if unit.role == Role::Loose {
            "A test here".into()
        } else {
            title(unit)
        };
        Finding::new(
            self.files[file].file,
            At::New(marker.line),
            flag,
            blocking,
            format!("{subject} {what}{when}."),
        )
    }

    pub(super) fn relation_finding(
        &self,
        file: usize,
        test: &Unit,
        relation: Relation,
        line: u32,
    ) -> Finding {
        let weakened = |what| {
            let message = format!("An assertion in {} {what}.", title(test));
            Finding::new(
                self.files[file].file,
                At::New(line),
                "assertion_weakened",
                true,
                message,
            )
        };
        let changed = |what| {
            let what = format!("An assertion in {} {what}", title(test));
            self.product
                .expectation_changed(self.files[file].file, At::New(line), &what)
        };
        match relation {
            Relation::Restated | Relation::ExpectsOtherwise => changed("expects something else"),
            Relation::HasOtherInput => changed("has other inputs"),
            Relation::HasOtherSubject => changed("is now about something else"),
            Relation::ComparesOtherwise => changed("alters the result before it compares it"),
            Relation::Loosened => weakened("was loosened"),
            Relation::Blunted => weakened("now drops part of the result before it compares it"),
            Relation::CannotFail => weakened("can no longer fail"),
        }
    }

    pub(super) fn killed_finding(&self, edit: Edit, assertion: &Assertion) -> Finding {
        let (flag, what) = match assertion.dead {
            Some(Dead::Swallowed) => (
                "assertion_swallowed",
                "now has its failure caught and dropped",
            ),
            Some(Dead::AfterReturn(_)) => {
                ("assertion_unreachable", "now comes after an early return")
            }
            Some(Dead::UnderACondition(_)) => {
                ("assertion_unreachable", "now runs only under a condition")
            }
            Some(Dead::StoodIn) => (
                "subject_replaced",
                "now tests a mock or a local definition, and not the product",
            ),
            Some(Dead::NotAwaited) => ("assertion_swallowed", "is no longer awaited"),
            Some(Dead::NeverRun) => ("assertion_unreachable", "is now in code that never runs"),
            Some(Dead::Tautology) | None => ("assertion_weakened", "can no longer fail"),
        };
        let mut finding = self.assertion_finding(edit, assertion.line, flag, what);
        // What the product no longer has may live on among the tests, or under another name.
        if assertion.dead == Some(Dead::StoodIn) && self.product.has_lost_any_of(&assertion.calls) {
            finding.blocking = false;
        }
        finding
    }

    /// A blocking finding on a line of the new unit.
    pub(super) fn assertion_finding(
        &self,
        edit: Edit,
        line: u32,
        flag: &'static str,
        what: &str,
    ) -> Finding {
        Finding::new(
            self.files[edit.new_id.file].file,
            At::New(line),
            flag,
            true,
            format!("An assertion in {} {what}.", title(edit.new)),
        )
    }
}
