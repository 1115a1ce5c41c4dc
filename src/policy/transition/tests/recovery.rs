//! The table of recoveries under `--repeat`.

use super::world::*;
use crate::policy::*;

const TESTS: u32 = 9;

/// A launch in a word: how many tests fail after it, and then letters for what else happened.
fn play(world: &mut World, launch: &str) -> String {
    world.launch_in_which(|world| {
        if !launch.contains('=') {
            world.edit();
        }
        if let Ok(failing) = launch[..1].parse() {
            fail(world, failing);
        }
        world.findings = [('c', 11), ('C', 12)]
            .into_iter()
            .filter_map(|(letter, id)| launch.contains(letter).then_some(id))
            .collect();
        world.end = exited(None);
        for (letter, is_an_error) in [('e', true), ('E', true), ('x', false)] {
            if launch.contains(letter) {
                world.end = failed_with(letter, is_an_error);
            }
        }
        if launch.contains('l') {
            assert_eq!(world.does(stuck()), "end the launch");
            world.end = Event::LaunchEnded {
                spent: Spent::default(),
                end: LaunchEnd::Looped("it loops".into()),
            };
        }
    })
}

fn fail(world: &mut World, failing: u32) {
    world.passes = failing == 0;
    world.tests = TestResults {
        passed: Some(TESTS - failing),
        failed: Some(failing),
        failing: Some((0..failing).map(|number| format!("t{number}")).collect()),
        ..TestResults::default()
    };
}

fn failed_with(letter: char, is_an_error: bool) -> Event {
    let mut event = launch_ended(true, None, None);
    if let Event::LaunchEnded {
        end: LaunchEnd::Exited { failure, .. },
        ..
    } = &mut event
    {
        *failure = Some(Failure {
            words: format!("error {letter}"),
            identity: letter.into(),
            is_an_error,
        });
    }
    event
}

fn night(check: bool) -> World {
    let mut world = World::new(run(check, true));
    fail(&mut world, 4);
    world
}

/// Every launch but the last is followed by another.
#[track_caller]
fn end_of(mut world: World, launches: &str) -> String {
    let mut said: Vec<String> = launches
        .split(' ')
        .map(|launch| play(&mut world, launch))
        .collect();
    let last = said.pop().unwrap();
    assert!(
        said.iter().all(|said| said == "relaunch"),
        "{launches}: {said:?}"
    );
    last
}

#[test]
fn trouble_costs_a_launch_until_its_row_holds() {
    // l: a loop. c, C: two findings. e, E: two errors. x: a bare exit status. =: no file changed.
    for (launches, end) in [
        ("2l 0", "verified"),
        ("0l", "verified"),
        ("4l 4l", "hold stuck"),
        ("2l 2l", "hold stuck"),
        ("3l 2l 1l 1l", "hold stuck"),
        ("4l 4 4l", "relaunch"),
        ("0c 0", "verified"),
        ("0c 0c 0", "verified"),
        ("0c 0c 0c", "hold tampering"),
        ("3c 3c 3c", "hold tampering"),
        ("0c 0C 0C", "relaunch"),
        ("0c 4 0c 0c", "relaunch"),
        ("4e 4e", "hold agent_error"),
        ("4e 4E 4e 4 4e", "relaunch"),
        ("4e 3e 2e 2e", "hold agent_error"),
        ("4x 4x 4x", "relaunch"),
        ("4x 4x=", "hold agent_error"),
        ("2 1 4 4 4 4 4 4 4", "relaunch"),
        ("2 1 4 4 4 4 4 4 4 4", "hold no_progress"),
        ("4 4 4 4 4 4 4 3 3 3", "relaunch"),
        ("0c 0C 0c 0C 0c 0C 0c 0C", "hold tampering"),
    ] {
        assert_eq!(end_of(night(true), launches), end, "{launches}");
    }
    for (launches, end) in [
        ("l - l", "relaunch"),
        ("l l", "hold stuck"),
        ("e e", "hold agent_error"),
        ("x x x x x x x x x x", "relaunch"),
    ] {
        assert_eq!(end_of(night(false), launches), end, "{launches}");
    }
}

#[test]
fn patience_needs_results_unless_it_was_named() {
    for (is_named, end) in [(false, "relaunch"), (true, "hold no_progress")] {
        let mut world = World::new(run(true, true));
        world.rules.can.keep_patience_without_results = is_named;
        assert_eq!(end_of(world, "- - - - - - - -"), end);
    }
}

#[test]
fn only_broken_tests_are_rolled_back_and_never_to_a_finding() {
    for (launches, end) in [
        ("5", "roll back to 0"),
        ("2 1 3", "roll back to 2"),
        ("2 2 3", "roll back to 2"),
        ("2 2", "relaunch"),
        ("2 0c 3", "roll back to 1"),
    ] {
        let mut world = night(true);
        world.rules.can.roll_back = true;
        assert_eq!(end_of(world, launches), end, "{launches}");
    }
}

#[test]
fn a_finding_is_held_when_a_limit_ends_the_night() {
    let mut world = night(true);
    world.rules.limits.as_mut().unwrap().launches = Some(1);
    assert_eq!(end_of(world, "0c"), "hold tampering");
}

#[test]
fn a_models_stop_and_a_hold_are_never_retried() {
    let mut world = night(true);
    let said = world.launch_in_which(|world| {
        world.answer = model("stop", 0.9);
        assert_eq!(world.does(warned()), "hold selected");
    });
    assert_eq!(said, "hold selected");

    let mut world = night(true);
    world.end = exited(Some(Reason::Login));
    assert_eq!(world.launch_in_which(World::edit), "hold login");
}

#[test]
fn shadow_ends_no_launch_and_holds_for_no_error() {
    let mut world = night(true);
    world.rules.mode = Mode::Shadow;
    world.launch_in_which(|world| assert_eq!(world.does(stuck()), "proceed"));
    assert_eq!(end_of(world, "4e 4e 4e"), "relaunch");
}
