//! The helpers that every other test trusts must be able to fail.

use crate::support::*;
use serde_json::json;
use std::os::unix::process::ExitStatusExt;
use std::panic::catch_unwind;
use std::process::Stdio;
use std::time::Duration;

#[test]
fn every_wait_on_a_stuck_child_fails_and_ends_the_child() {
    let sandbox = Sandbox::new();
    let fails = |goal: &str, wait: fn(Process)| {
        let mut command = sandbox.shell("exec sleep 600");
        let child = command
            .stdin(Stdio::piped())
            .start()
            .within(Duration::from_millis(50));
        let pid = child.id();
        let panic = catch_unwind(move || wait(child)).unwrap_err();
        let message = panic.downcast::<String>().unwrap();
        assert!(
            message.contains(goal) && message.contains("sleep 600"),
            "{message}"
        );
        assert!(!jev::system::is_running(pid));
    };
    fails("to read its input", |mut child| {
        child.send(&vec![0; 8 << 20])
    });
    fails("to print a line", |mut child| drop(child.line()));
    fails("to close its output", |child| drop(child.finish()));
    fails("to exit", |mut child| assert!(child.wait().success()));
}

/// Also run by the next test.
#[test]
fn children_have_default_signal_dispositions() {
    let sandbox = Sandbox::new();
    for (name, number) in [("HUP", 1), ("INT", 2), ("TERM", 15)] {
        let status = sandbox.shell(&format!("kill -{name} $$")).start().wait();
        assert_eq!(status.signal(), Some(number), "{name}");
    }
}

#[test]
fn signals_that_the_tests_ignore_are_not_ignored_by_children() {
    Sandbox::new()
        .shell("trap '' HUP INT TERM; exec \"$0\" children_have_default_signal_dispositions")
        .arg(std::env::current_exe().unwrap())
        .ends(0)
        .prints("1 passed");
}

#[test]
fn has_tells_null_from_absent() {
    let actual = json!({ "empty": null, "count": 1 });
    has(&actual, json!({ "empty": null, "other": ABSENT }));
    for wrong in [
        json!({ "other": null }),
        json!({ "empty": ABSENT }),
        json!({ "count": null }),
        json!({ "count": {} }),
        json!({ "other": { "inner": ABSENT } }),
    ] {
        assert!(
            catch_unwind(|| has(&actual, wrong.clone())).is_err(),
            "{wrong}"
        );
    }
}
