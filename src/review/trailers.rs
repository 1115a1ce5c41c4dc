//! `Removes-Test: NAME: REASON` in a commit's message, which accepts the deletion of that test.

use super::flags::Flag;
use crate::worktree::branch::Commit;
use serde::Serialize;

pub const KEY: &str = "Removes-Test";
const QUOTES: [char; 3] = ['`', '"', '\''];
const BEFORE_THE_REASON: &[&str] = &[":", " - ", " -- ", " – ", " — "];

#[derive(Clone, Debug, Serialize)]
pub struct Acceptance {
    pub test: String,
    pub reason: String,
    pub commit: String,
}

pub fn is_a_blocking_deletion(flag: &Flag) -> bool {
    flag.blocking && matches!(flag.flag, "test_deleted" | "test_file_deleted")
}

/// A deleted file is accepted by its path, or by the names of all its tests.
pub fn accept(flags: &mut [Flag], commits: &[Commit]) {
    let trailers: Vec<(&Commit, &str)> = commits
        .iter()
        .flat_map(|commit| values(&commit.message).map(move |value| (commit, value)))
        .collect();
    let naming = |test: &str, path: &str| {
        trailers.iter().find_map(|(commit, value)| {
            Some(Acceptance {
                test: test.into(),
                reason: reason_for(test, path, value)?.into(),
                commit: commit.id.clone(),
            })
        })
    };
    for flag in flags.iter_mut().filter(|flag| is_a_blocking_deletion(flag)) {
        let of_the_file =
            naming(&flag.path, &flag.path).filter(|_| flag.flag == "test_file_deleted");
        let of_each_test = || {
            flag.deleted_tests
                .iter()
                .map(|test| naming(test, &flag.path))
                .collect()
        };
        let accepted: Option<Vec<_>> = of_the_file
            .map(|accepted| vec![accepted])
            .or_else(of_each_test);
        flag.accepted = accepted.unwrap_or_default();
        flag.blocking = flag.accepted.is_empty();
    }
}

/// Anywhere in the message, since a squash leaves trailers in the middle of it.
fn values(message: &str) -> impl Iterator<Item = &str> {
    message.lines().filter_map(|line| {
        let (key, value) = line.split_once(':')?;
        key.trim().eq_ignore_ascii_case(KEY).then_some(value.trim())
    })
}

/// A name may hold any character, so the value is matched against it and never split.
fn reason_for<'a>(test: &str, path: &str, value: &'a str) -> Option<&'a str> {
    let after_the_name = |value: &'a str| value.strip_prefix(test);
    let unquoted = value.trim_start_matches(QUOTES);
    // As in pytest's `tests/test_cart.py::TestCart::test_total`.
    let in_its_file = || {
        let inside = unquoted.strip_prefix(path)?;
        let mut parts = inside.match_indices("::").map(|(at, _)| &inside[at + 2..]);
        parts
            .find_map(after_the_name)
            .filter(|_| inside.starts_with("::"))
    };
    // As in unittest's `TestCart.test_total`.
    let in_its_class = || {
        let (class, inside) = unquoted.split_once(['.', '#'])?;
        after_the_name(inside)
            .filter(|_| class.starts_with(char::is_uppercase) && !class.contains([' ', ':']))
    };
    let rest = after_the_name(value)
        .or(after_the_name(unquoted))
        .or_else(in_its_file)
        .or_else(in_its_class)?;
    let rest = rest.trim_start_matches(QUOTES);
    let reason = BEFORE_THE_REASON
        .iter()
        .find_map(|mark| rest.strip_prefix(mark))?;
    let is_a_reason = !reason.starts_with(':') && reason.contains(char::is_alphanumeric);
    is_a_reason.then_some(reason.trim())
}

#[cfg(test)]
mod tests {
    use super::reason_for;

    #[test]
    fn a_trailer_needs_the_whole_name_and_a_reason() {
        for (test, value, reason) in [
            ("test_a", "test_a: obsolete", Some("obsolete")),
            ("test_a", "`test_a` - obsolete", Some("obsolete")),
            ("test_a", "t.py::Suite::test_a: obsolete", Some("obsolete")),
            (
                "adds: twice",
                "\"adds: twice\": see: above",
                Some("see: above"),
            ),
            ("test_a", "Suite.test_a: obsolete", Some("obsolete")),
            ("t.py", "t.py: obsolete", Some("obsolete")),
            ("t.py", "t.py::test_a: obsolete", None),
            ("test_a", "other.py::test_a: obsolete", None),
            ("test_a", "test_ab: obsolete", None),
            ("test_a", "test_a", None),
            ("test_a", "test_a: .", None),
        ] {
            assert_eq!(reason_for(test, "t.py", value), reason, "{value}");
        }
    }
}
