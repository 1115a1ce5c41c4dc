//! What holds for any sequence of events, from any mix of drivers and modes.

use super::world::*;
use crate::policy::loop_stop::Opinion;
use crate::policy::outside::RouterReply;
use crate::policy::*;
use fastrand::Rng;
use std::collections::BTreeSet;

const SESSIONS: u64 = 300;
const EVENTS: usize = 80;

/// One event, with the world before and after it.
struct Moment<'a> {
    before: &'a World,
    after: &'a World,
    input: &'a Input,
    outcome: &'a Outcome,
}

fn any_rules(random: &mut Rng) -> Rules {
    let mut rules = match random.u8(..4) {
        0 => wrap(),
        1 => hook(random.bool()),
        _ => run(random.bool(), random.bool()),
    };
    rules.mode = random
        .choice([Mode::Shadow, Mode::Guard, Mode::Guard, Mode::Active])
        .unwrap();
    if rules.can.send_back {
        rules.can.own_the_turn = random.u8(..4) > 0;
    }
    if let Some(limits) = &mut rules.limits {
        limits.steps = random
            .choice([None, Some(50), Some(100), Some(150)])
            .unwrap();
        limits.silence *= random.u32(1..=2);
    }
    rules
}

fn stir(world: &mut World, random: &mut Rng) {
    match random.u8(..16) {
        0 => world.edit(),
        1 => world.passes = !world.passes,
        2 => world.findings = (1..4).filter(|_| random.bool()).collect(),
        3 => {
            world.answer = model(
                random
                    .choice(["continue", "stop", "escalate", "other"])
                    .unwrap(),
                random.f64(),
            )
        }
        4 => {
            world.answer =
                without_error(random.choice([Opinion::NoModel, Opinion::Failed]).unwrap())
        }
        5 => {
            world.answer = Answer::Router(RouterReply {
                choice: Some(Choice::Continue),
                ..RouterReply::default()
            })
        }
        8 => world.test_side = vec![FindingKind::TestEdited; random.usize(..3)],
        6 | 7 => world.switch_to(any_rules(random)),
        _ => {}
    }
}

fn any_event(world: &World, random: &mut Rng) -> Event {
    if random.u8(..10) == 0
        && let Some(hold) = random.choice(&world.state.holds)
    {
        let hold = hold.id.clone();
        return match random.u8(..3) {
            0 => Event::Rejected { hold },
            _ => Event::Approved { hold },
        };
    }
    let events = if world.rules.can.send_back {
        vec![
            Event::Prompt,
            Event::SessionEnded,
            Event::CallRequested {
                lane: LANE,
                repeats_loop: random.bool(),
            },
            Event::CallFinished { lane: LANE },
            Event::SelfApproval {
                detail: String::new(),
            },
            Event::StopReported { identity: None },
            warned(),
            stuck(),
            done(),
            done(),
        ]
    } else if world.rules.can.halt && world.launch.is_some() {
        let troubles = [
            Reason::Quota,
            Reason::Login,
            Reason::Question,
            Reason::Halted,
            Reason::AgentError,
        ];
        vec![
            LAUNCH,
            STARTING,
            Event::NeighbourStarting,
            launch_ended(random.bool(), None, Some("Edit".into())),
            tick(random.u64(..120), random.u64(..900)),
            warned(),
            stuck(),
            exited(None),
            exited(random.choice(troubles)),
            done(),
            done(),
        ]
    } else {
        vec![Event::LaunchRequested {
            job: 1,
            can_be_idle: random.u8(..8) > 0,
        }]
    };
    random.choice(events).unwrap()
}

fn for_every_moment(mut check: impl FnMut(Moment)) {
    for seed in 0..SESSIONS {
        let mut random = Rng::with_seed(seed);
        let mut world = World::new(any_rules(&mut random));
        world.content = world.content.filter(|_| seed % 10 > 0);
        for _ in 0..EVENTS {
            stir(&mut world, &mut random);
            let before = world.clone();
            let outcome = world.apply(any_event(&before, &mut random));
            check(Moment {
                before: &before,
                after: &world,
                input: world.last_input.as_ref().unwrap(),
                outcome: &outcome,
            });
        }
    }
}

/// The manual's table, written apart from the code that it checks.
fn may_end(hold: &Hold, Moment { before, input, .. }: &Moment) -> bool {
    let is_a_hook_alone = before.rules.can.own_the_turn;
    let has_changed =
        before.content.is_some() && hold.content.is_some() && before.content != hold.content;
    let limits = before.rules.limits.unwrap_or_default();
    let is_a_launch = matches!(input.event, Event::LaunchRequested { .. });
    match (&input.event, &hold.cause) {
        (Event::Approved { hold: id }, _) => *id == hold.id,
        (Event::Rejected { hold: id }, cause) => *id == hold.id && !cause.findings().is_empty(),
        (Event::Prompt, _) => hold.by_hook && is_a_hook_alone,
        (Event::SessionEnded, cause) => hold.by_hook && is_a_hook_alone && *cause == Cause::Stuck,
        (_, Cause::Idle | Cause::Stuck | Cause::Halted | Cause::CheckStalled) => has_changed,
        (_, Cause::Silent(Limit::Silence(limit))) => {
            has_changed || (is_a_launch && limits.silence > *limit)
        }
        (_, Cause::Limit(Limit::Steps(limit))) => {
            is_a_launch && limits.steps.is_some_and(|steps| steps > *limit)
        }
        (_, Cause::Tampering { findings }) => findings.iter().all(|finding| !before.has(finding)),
        (_, Cause::TestsChanged { findings }) => {
            findings.iter().any(|finding| !before.has(finding))
        }
        (
            _,
            Cause::Answer { .. }
            | Cause::CheckFailed
            | Cause::Unchanged
            | Cause::Unfinished
            | Cause::Quota
            | Cause::AgentError,
        ) => is_a_launch,
        _ => false,
    }
}

#[test]
fn a_hold_ends_only_as_the_table_says_and_never_in_silence() {
    let mut ends_seen = BTreeSet::new();
    for_every_moment(|moment| {
        let is_gone = |hold: &&Hold| {
            moment
                .after
                .state
                .holds
                .iter()
                .all(|open| open.id != hold.id)
        };
        for hold in moment.before.state.holds.iter().filter(is_gone) {
            assert!(
                may_end(hold, &moment),
                "{hold:?} ended at {:?}",
                moment.input
            );
            let ended = moment
                .outcome
                .ended_holds
                .iter()
                .find(|ended| ended.hold.id == hold.id);
            ends_seen.insert(name_of(ended.expect("an ended hold is reported").end));
        }
        assert!(!moment.outcome.ends_session || moment.after.state.holds.is_empty());
    });
    assert_eq!(
        ends_seen.len(),
        8,
        "not every way to end was tried: {ends_seen:?}"
    );
}

#[test]
fn an_open_hold_never_makes_an_answer_looser() {
    let strictness = |action: &Action| match action {
        Action::Hold { .. } => 2,
        Action::Recover(_) => 1,
        _ => 0,
    };
    let mut compared = 0;
    for_every_moment(
        |Moment {
             before,
             after,
             input,
             outcome,
         }| {
            if before.state.holds.is_empty() || !outcome.ended_holds.is_empty() {
                return;
            }
            let mut free = before.clone();
            free.state.holds.clear();
            let without = free.apply(input.event.clone());
            assert!(
                strictness(&outcome.action) >= strictness(&without.action),
                "{input:?}: {outcome:?} against {without:?}"
            );
            if strictness(&outcome.action) == 0 {
                assert_eq!(after.checks_run, free.checks_run, "{input:?}");
            }
            compared += 1;
        },
    );
    assert!(compared > 5000, "{compared}");
}

#[test]
fn replay_equals_live() {
    for_every_moment(
        |Moment {
             before,
             after,
             input,
             outcome,
         }| {
            let stored = serde_json::to_string(&(&before.state, input, &before.rules)).unwrap();
            let (mut state, input, rules): (SessionState, Input, Rules) =
                serde_json::from_str(&stored).unwrap();
            assert_eq!(step(&mut state, &input, &rules), *outcome);
            assert_eq!(state, after.state);
        },
    );
}

#[test]
fn shadow_enforces_only_the_limits_and_the_verify_command_of_a_run() {
    use Reason::*;
    let (mut enforced, mut logged) = (0, 0);
    for_every_moment(
        |Moment {
             before,
             after,
             outcome,
             ..
         }| {
            let is_blocked = outcome
                .verdict
                .as_ref()
                .map(|verdict| verdict.decision.blocked);
            assert!(is_blocked.is_none_or(
                |is_blocked| is_blocked == matches!(outcome.action, Action::Hold { .. })
            ));
            if before.rules.mode != Mode::Shadow {
                return assert_eq!(outcome.unenforced, None);
            }
            let is_a_run = before.rules.limits.is_some();
            match &outcome.action {
                Action::Hold { hold, .. } => {
                    assert!(
                        is_a_run
                            && matches!(
                                hold.cause.reason(),
                                Limit
                                    | CheckFailed
                                    | CheckStalled
                                    | Unchanged
                                    | Tampering
                                    | TestsChanged
                                    | Unfinished
                                    | Denied
                            )
                    );
                    enforced += 1;
                }
                Action::Recover(remedy) => {
                    assert!(is_a_run && matches!(remedy, Remedy::Wait { .. } | Remedy::Relaunch(_)))
                }
                _ => assert!(after.state.holds.len() <= before.state.holds.len()),
            }
            logged += usize::from(outcome.unenforced.is_some());
        },
    );
    assert!(
        enforced > 100 && logged > 100,
        "{enforced} enforced, {logged} logged"
    );
}
