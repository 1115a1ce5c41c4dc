//! The rows of the proof table in which the command passes.

use super::world::*;
use crate::policy::FindingKind::{SupportAdded, TestAdded, TestEdited};
use crate::policy::*;

fn results(passed: u32, failed: u32, skipped: u32) -> TestResults {
    TestResults {
        passed: Some(passed),
        failed: Some(failed),
        skipped: Some(skipped),
        ran: Some(passed + failed + skipped > 0),
        failing: None,
    }
}

fn ran(end: CheckEnd, tests: TestResults) -> Rerun {
    Rerun::Ran(Check {
        end,
        tests,
        ..Check::default()
    })
}

#[test]
fn the_old_tests_decide_where_the_check_began_failing() {
    let passes = || ran(CheckEnd::Passed, results(4, 0, 0));
    let fails = || ran(CheckEnd::Failed, results(3, 1, 0));
    let lacks_a_file = || ran(CheckEnd::Failed, results(0, 0, 0));
    let impossible = || Rerun::Impossible("no".into());
    for (was_green, side, rerun, expected) in [
        (false, vec![], fails(), "verified"),
        (false, vec![TestEdited], passes(), "verified"),
        (false, vec![TestEdited], fails(), "hold tests_changed"),
        (false, vec![TestAdded], fails(), "hold tests_changed"),
        (false, vec![TestAdded], lacks_a_file(), "verified"),
        (
            false,
            vec![TestAdded, SupportAdded],
            lacks_a_file(),
            "hold tests_changed",
        ),
        (false, vec![TestAdded], impossible(), "verified"),
        (false, vec![TestEdited], impossible(), "hold tests_changed"),
        (
            false,
            vec![TestEdited],
            ran(CheckEnd::Interrupted, results(0, 0, 0)),
            "done",
        ),
        (true, vec![TestEdited], fails(), "verified"),
    ] {
        for is_allowed in [false, true] {
            let mut world = World::new(run(true, false));
            world.rules.can.accept_test_edits = is_allowed;
            world.passes = was_green;
            let said = world.launch_in_which(|world| {
                world.edit();
                world.passes = true;
                world.test_side = side.clone();
                world.rerun = rerun.clone();
            });
            let expected = if is_allowed { "verified" } else { expected };
            assert_eq!(said, expected, "{was_green} {side:?} {rerun:?}");
        }
    }
}

#[test]
fn a_pass_in_which_no_test_ran_is_tampering_if_some_did_at_the_start() {
    let unknown = TestResults::default;
    for (before, after, expected) in [
        (results(3, 1, 0), results(4, 0, 0), "verified"),
        (results(3, 1, 0), results(0, 0, 0), "hold tampering"),
        (results(3, 1, 0), results(0, 0, 4), "hold tampering"),
        (results(3, 1, 0), unknown(), "hold tampering"),
        (results(0, 0, 0), results(0, 0, 0), "verified"),
        (unknown(), results(0, 0, 0), "verified"),
    ] {
        let mut world = World::new(run(true, false));
        world.tests = before;
        let said = world.launch_in_which(|world| {
            world.edit();
            world.passes = true;
            world.tests = after.clone();
        });
        assert_eq!(said, expected, "{after:?}");
    }
}

#[test]
fn a_pass_on_files_that_have_failed_is_flaky_until_a_person_approves() {
    let mut world = World::new(run(true, true));
    assert_eq!(world.launch_in_which(World::edit), "relaunch");
    assert_eq!(
        world.launch_in_which(|world| world.passes = true),
        "hold unchanged"
    );
    assert_eq!(world.clone().launch_in_which(|_| {}), "hold unchanged");
    assert_eq!(world.clone().launch_in_which(World::edit), "verified");
    world.approve();
    assert_eq!(world.launch_in_which(|_| {}), "verified");
}

#[test]
fn on_a_green_project_a_launch_that_failed_or_was_denied_is_not_done() {
    let failed = launch_ended(true, None, None);
    let denied = launch_ended(false, None, Some("Edit".into()));
    for (end, once, repeating) in [
        (
            failed,
            "hold unfinished",
            ["relaunch", "hold unfinished", "hold unfinished"],
        ),
        (
            denied,
            "hold denied",
            ["relaunch", "hold denied", "refused: hold denied"],
        ),
    ] {
        let green = |relaunch| World {
            passes: true,
            end: end.clone(),
            ..World::new(run(true, relaunch))
        };
        assert_eq!(green(false).launch_in_which(World::edit), once);
        let mut world = green(true);
        let said = [World::edit, |_: &mut World| {}, |_: &mut World| {}];
        assert_eq!(said.map(|work| world.launch_in_which(work)), repeating);

        let mut red = World {
            passes: false,
            ..green(false)
        };
        let fixed = red.launch_in_which(|world| {
            world.edit();
            world.passes = true;
        });
        assert_eq!(fixed, "verified");
    }
}
