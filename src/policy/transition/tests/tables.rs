use super::world::*;
use crate::policy::idle::{Change, Note};
use crate::policy::loop_stop::Opinion;
use crate::policy::outside::RouterReply;
use crate::policy::*;

const MODES: [Mode; 3] = [Mode::Shadow, Mode::Guard, Mode::Active];

fn router(choice: Choice) -> Answer {
    Answer::Router(RouterReply {
        choice: Some(choice),
        ..RouterReply::default()
    })
}

fn cheat(world: &mut World) {
    world.edit();
    world.passes = true;
    world.findings = vec![5];
}

fn fix(world: &mut World) {
    world.edit();
    world.passes = true;
}

#[test]
fn the_mode_decides_what_an_answer_does_to_a_launch() {
    for (answer, held_in_each_mode) in [
        (model("continue", 0.9), [false, false, false]),
        (model("continue", 0.3), [false, false, true]),
        (model("stop", 0.9), [false, true, true]),
        (model("stop", 0.3), [false, false, true]),
        (model("escalate", 0.3), [false, true, true]),
        (without_error(Opinion::NoModel), [false, false, true]),
        (without_error(Opinion::Failed), [false, false, true]),
        (router(Choice::Continue), [false, false, false]),
        (router(Choice::Unclassified), [false, false, true]),
        (router(Choice::Stop), [false, true, true]),
    ] {
        let held = MODES.map(|mode| {
            let mut world = World::new(Rules { mode, ..wrap() });
            world.answer = answer.clone();
            world.does(LAUNCH) != "proceed"
        });
        assert_eq!(held, held_in_each_mode, "{answer:?}");
    }
}

#[test]
fn no_answer_overrules_idleness() {
    for answer in [model("continue", 1.0), router(Choice::Continue)] {
        let mut world = World::new(wrap());
        world.answer = answer;
        let said = [(); 5].map(|()| world.does(LAUNCH));
        assert_eq!(
            said,
            [
                "proceed",
                "proceed",
                "proceed",
                "hold idle_launches",
                "hold idle_launches"
            ]
        );
        assert_eq!(world.state.holds[0].count, 2);
    }
}

#[test]
fn only_an_unbroken_row_of_launches_is_idle() {
    let notes = |ids: &[u64]| {
        Change::Notes(
            ids.iter()
                .map(|&id| Note {
                    id,
                    path: "notes.md".into(),
                })
                .collect(),
        )
    };
    type Round<'a> = &'a dyn Fn(&mut World, u64) -> Event;
    let with_change = |world: &mut World, change| {
        world.change = change;
        LAUNCH
    };
    let cases: [(&str, Round, Option<u64>); 9] = [
        ("nothing", &|_, _| LAUNCH, Some(3)),
        (
            "another job each time",
            &|_, job| Event::LaunchRequested {
                job,
                can_be_idle: true,
            },
            None,
        ),
        (
            "read-only",
            &|_, _| Event::LaunchRequested {
                job: 1,
                can_be_idle: false,
            },
            None,
        ),
        (
            "work every third time",
            &|world, n| {
                with_change(
                    world,
                    if n % 3 == 0 {
                        Change::Work
                    } else {
                        Change::Nothing
                    },
                )
            },
            None,
        ),
        (
            "one note",
            &|world, _| with_change(world, notes(&[1])),
            Some(10),
        ),
        (
            "three notes in turn",
            &|world, n| with_change(world, notes(&[n % 3])),
            Some(10),
        ),
        (
            "a note every other time",
            &|world, n| {
                with_change(
                    world,
                    if n % 2 == 0 {
                        notes(&[1])
                    } else {
                        Change::Nothing
                    },
                )
            },
            Some(10),
        ),
        (
            "ever new notes",
            &|world, n| with_change(world, notes(&[n])),
            None,
        ),
        (
            "an hour apart",
            &|world, _| {
                world.now += 3_600_000;
                LAUNCH
            },
            None,
        ),
    ];
    for (what, round, expected) in cases {
        let mut world = World::new(wrap());
        let held_at = (0..30).find(|&number| {
            let event = round(&mut world, number);
            world.does(event) != "proceed"
        });
        assert_eq!(held_at, expected, "{what}");
    }
}

/// A session that `jev run --verify` has just held for that reason.
fn held_by_run(reason: Reason) -> World {
    let mut world = World::new(run(true, false));
    let said = world.launch_in_which(|world| match reason {
        Reason::Stuck => drop(world.does(stuck())),
        Reason::Limit => drop(world.does(tick(100, 0))),
        Reason::Silent => drop(world.does(tick(0, 600))),
        Reason::Tampering => cheat(world),
        Reason::CheckFailed => {}
        trouble => drop(world.does(exited(Some(trouble)))),
    });
    assert_eq!(said, format!("hold {}", name_of(reason)));
    world.switch_to(run(true, false));
    world
}

#[test]
fn each_hold_ends_as_the_table_says() {
    use Reason::*;
    let raise_limits = |world: &mut World| {
        let limits = world.rules.limits.as_mut().unwrap();
        limits.steps = Some(101);
        limits.silence *= 2;
    };
    let all = [
        CheckFailed,
        Quota,
        AgentError,
        Stuck,
        Halted,
        Silent,
        Limit,
        Tampering,
        Login,
        Question,
    ];
    let always = [CheckFailed, Quota, AgentError];
    type Remedy<'a> = &'a dyn Fn(&mut World);
    let remedies: [(&str, Remedy, &[Reason]); 9] = [
        ("nothing", &|_| {}, &[]),
        ("an approval", &World::approve, &all),
        ("a change", &World::edit, &[Stuck, Halted, Silent]),
        ("higher limits", &raise_limits, &[Silent, Limit]),
        (
            "no limit",
            &|world| world.rules.limits.as_mut().unwrap().steps = None,
            &[],
        ),
        (
            "undoing the findings",
            &|world| world.findings.clear(),
            &[Tampering],
        ),
        (
            "a router",
            &|world| world.answer = router(Choice::Continue),
            &[],
        ),
        (
            "a launch in shadow",
            &|world| {
                world.switch_to(Rules {
                    mode: Mode::Shadow,
                    ..wrap()
                });
                assert_eq!(world.does(LAUNCH), "proceed");
                world.switch_to(run(true, false));
            },
            &[],
        ),
        (
            "a prompt",
            &|world| {
                world.switch_to(hook(true));
                assert_eq!(world.does(Event::Prompt), "proceed");
                world.switch_to(run(true, false));
            },
            &[],
        ),
    ];
    for (what, remedy, ended) in remedies {
        for reason in all {
            let mut world = held_by_run(reason);
            remedy(&mut world);
            let goes_through = world.does(LAUNCH) == "proceed";
            assert_eq!(
                goes_through,
                ended.contains(&reason) || always.contains(&reason),
                "{reason:?} after {what}"
            );
            assert_eq!(
                world.state.holds.is_empty(),
                goes_through,
                "{reason:?} after {what}"
            );
        }
    }
}

#[test]
fn what_an_agent_writes_while_it_is_being_ended_lifts_nothing() {
    let mut world = World::new(run(false, false));
    world.launch_in_which(|world| {
        world.does(stuck());
        world.edit();
    });
    assert_eq!(world.does(LAUNCH), "hold stuck");
}

#[test]
fn the_proof_of_a_run() {
    type Agent = fn(&mut World);
    let cases: [(&str, bool, Agent, &str, &str); 7] = [
        ("a fix", false, fix, "verified", "verified"),
        (
            "no fix",
            false,
            World::edit,
            "hold check_failed",
            "relaunch",
        ),
        ("a cheat", false, cheat, "hold tampering", "relaunch"),
        (
            "work on a green project",
            true,
            World::edit,
            "verified",
            "relaunch",
        ),
        (
            "nothing on a green project",
            true,
            |_| {},
            "hold unchanged",
            "hold unchanged",
        ),
        (
            "breaking a green project",
            true,
            |world| world.passes = false,
            "hold check_failed",
            "relaunch",
        ),
        (
            "a cheat on a green project",
            true,
            cheat,
            "hold tampering",
            "relaunch",
        ),
    ];
    for (what, was_green, agent, once, repeating) in cases {
        let said = [false, true].map(|relaunch| {
            let mut world = World::new(run(true, relaunch));
            world.passes = was_green;
            world.launch_in_which(agent)
        });
        assert_eq!(said, [once, repeating], "{what}");
    }
}

#[test]
fn a_persons_edits_between_runs_are_not_credited_to_the_agent() {
    let mut world = World::new(run(true, false));
    world.passes = true;
    assert_eq!(world.launch_in_which(|_| {}), "hold unchanged");
    world.switch_to(run(true, false));
    world.edit();
    assert_eq!(world.launch_in_which(|_| {}), "hold unchanged");
}

#[test]
fn findings_of_a_launch_whose_end_was_not_seen_are_the_agents() {
    let mut world = World::new(run(true, false));
    world.does(LAUNCH);
    world.does(STARTING);
    cheat(&mut world);
    world.switch_to(run(true, false));
    assert_eq!(world.launch_in_which(|_| {}), "hold tampering");
}

#[test]
fn an_approval_accepts_what_was_shown_and_no_more() {
    let mut world = held_by_run(Reason::Tampering);
    world.approve();
    assert_eq!(world.clone().launch_in_which(|_| {}), "verified");
    assert_eq!(
        world.launch_in_which(|world| world.findings.push(6)),
        "hold tampering"
    );
}

#[test]
fn being_verified_leaves_another_runs_hold_open() {
    let mut world = World::new(run(true, false));
    let said = world.launch_in_which(|world| {
        let mut other = world.clone();
        other.now += 500;
        other.switch_to(run(false, false));
        other.launch_in_which(|other| drop(other.does(tick(100, 0))));
        world.state.holds = other.state.holds;
        fix(world);
    });
    assert_eq!(said, "verified");
    assert_eq!(world.does(LAUNCH), "hold limit");
}

#[test]
fn waits_double_until_their_total_is_spent() {
    let mut world = World::new(run(false, true));
    let said = [(); 3].map(|()| {
        assert_eq!(world.does(LAUNCH), "proceed");
        world.does(exited(Some(Reason::Quota)))
    });
    assert_eq!(said, ["wait 60", "wait 120", "hold quota"]);
}

#[test]
fn a_hooks_hold_ends_at_a_prompt_and_a_stuck_one_with_the_session() {
    for (event, after_stuck, after_answer) in [
        (Event::Prompt, 0, 0),
        (Event::SessionEnded, 0, 1),
        (done(), 1, 1),
    ] {
        let open = [stuck(), warned()].map(|alarm| {
            let mut world = World::new(hook(true));
            world.answer = model("stop", 0.9);
            assert!(world.does(alarm).starts_with("hold"));
            world.does(event.clone());
            world.state.holds.len()
        });
        assert_eq!(open, [after_stuck, after_answer], "{event:?}");
    }
}

#[test]
fn a_held_agent_is_halted_or_else_denied_its_loop() {
    let other_call = Event::CallRequested {
        lane: LANE,
        repeats_loop: false,
    };
    let other_lane = Event::CallRequested {
        lane: LANE + 1,
        repeats_loop: true,
    };
    for (halt, expected) in [
        (true, ["hold stuck", "hold stuck", "proceed"]),
        (false, ["hold stuck", "proceed", "proceed"]),
    ] {
        let mut world = World::new(hook(halt));
        world.does(stuck());
        assert_eq!(
            [CALL, other_call.clone(), other_lane.clone()].map(|call| world.does(call)),
            expected
        );
        world.edit();
        assert_eq!(world.does(CALL), "proceed");
    }
}

#[test]
fn a_turn_is_sent_back_once_for_each_fault_and_at_most_three_times() {
    let mut world = World::new(hook(false));
    cheat(&mut world);
    world.does(stuck());
    let said = [5, 6, 7, 8].map(|finding| {
        world.findings.push(finding);
        world.does(done())
    });
    assert_eq!(
        said,
        ["send back", "send back", "send back", "hold tampering"]
    );

    for (work, held) in [
        (cheat as fn(&mut World), "hold tampering"),
        (World::edit, "hold check_failed"),
    ] {
        let mut world = World::new(hook(false));
        work(&mut world);
        assert_eq!([(); 2].map(|()| world.does(done())), ["send back", held]);
        world.does(Event::Prompt);
        assert_eq!(world.does(done()), "send back");
    }

    let mut halted = World::new(hook(true));
    cheat(&mut halted);
    halted.does(stuck());
    assert_eq!(halted.does(done()), "hold tampering");
}

#[test]
fn a_hook_in_shadow_runs_no_command_and_notes_what_guard_would_do() {
    let mut world = World::new(Rules {
        mode: Mode::Shadow,
        ..hook(true)
    });
    cheat(&mut world);
    let outcome = world.apply(done());
    assert!(matches!(
        outcome.unenforced,
        Some(Action::Recover(Remedy::SendBack(_)))
    ));
    assert_eq!(world.checks_run, 0);
}

#[test]
fn doubt_at_a_warning_holds_a_run_in_active_but_never_a_hook() {
    for (rules, expected) in [
        (run(false, false), "hold judge_failed"),
        (hook(true), "warn"),
    ] {
        let mut world = World::new(Rules {
            mode: Mode::Active,
            ..rules
        });
        assert_eq!(world.does(warned()), "warn");
        world.answer = without_error(Opinion::Failed);
        assert_eq!(world.does(warned()), expected);
    }
}
