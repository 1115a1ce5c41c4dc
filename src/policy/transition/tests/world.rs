//! A session in a made-up world, and the events and rules that the tests share.

use crate::policy::idle::Change;
use crate::policy::loop_stop::Opinion;
use crate::policy::*;
use std::time::Duration;

pub const LANE: u64 = 7;
pub const LAUNCH: Event = Event::LaunchRequested {
    job: 1,
    can_be_idle: true,
};
pub const STARTING: Event = Event::AgentStarting {
    is_a_new_start: false,
    number: 1,
};
pub const CALL: Event = Event::CallRequested {
    lane: LANE,
    repeats_loop: true,
};

#[derive(Clone)]
pub struct World {
    pub state: SessionState,
    pub rules: Rules,
    pub content: Option<u64>,
    pub change: Change,
    pub answer: Answer,
    pub findings: Vec<u64>,
    pub passes: bool,
    pub tests: TestResults,
    pub test_side: Vec<FindingKind>,
    pub rerun: Rerun,
    /// How a launch ends.
    pub end: Event,
    pub checks_run: u32,
    pub launch: Option<String>,
    pub now: i64,
    /// With all that was gathered for it.
    pub last_input: Option<Input>,
}

fn rules(can: Capabilities, limits: Option<Limits>) -> Rules {
    Rules {
        mode: Mode::Guard,
        thresholds: Thresholds::default(),
        idle_launches: 3,
        limits,
        can,
    }
}

pub fn wrap() -> Rules {
    rules(Capabilities::of_wrap(), None)
}

pub fn run(check: bool, relaunch: bool) -> Rules {
    let limits = Limits {
        steps: Some(100),
        launches: relaunch.then_some(25),
        silence: Duration::from_secs(600),
        silence_in_a_call: Duration::from_secs(3600),
        first_wait: Duration::from_secs(60),
        total_wait: Duration::from_secs(400),
        patience: relaunch.then_some(8),
        ..Limits::default()
    };
    rules(
        Capabilities {
            check,
            relaunch,
            ..Capabilities::of_run()
        },
        Some(limits),
    )
}

pub fn hook(halt: bool) -> Rules {
    rules(
        Capabilities {
            halt,
            check: true,
            ..Capabilities::of_hook()
        },
        None,
    )
}

pub fn model(label: &str, sureness: f64) -> Answer {
    let pick = Pick {
        label: label.into(),
        confidence: sureness,
        selected_prob: sureness,
        margin: sureness,
    };
    without_error(Opinion::Answered(pick))
}

pub fn without_error(opinion: Opinion) -> Answer {
    Answer::Model {
        opinion,
        error: None,
    }
}

pub fn stuck() -> Event {
    Event::Stuck {
        detail: "it loops".into(),
        lane: Some(LANE),
    }
}

pub fn warned() -> Event {
    Event::Warned {
        detail: "it repeats".into(),
        lane: Some(LANE),
        is_overtaken: false,
    }
}

pub fn tick(steps: u64, silent_seconds: u64) -> Event {
    Event::Tick {
        spent: Spent {
            steps,
            ..Spent::default()
        },
        is_finished: false,
        silence: Some(Silence {
            length: Duration::from_secs(silent_seconds),
            is_in_a_call: false,
        }),
    }
}

pub fn exited(trouble: Option<Reason>) -> Event {
    let trouble = trouble.map(|reason| Trouble {
        reason,
        message: "no".into(),
        last_message: String::new(),
        resets_at: None,
    });
    launch_ended(false, trouble, None)
}

pub fn launch_ended(failed: bool, trouble: Option<Trouble>, denial: Option<String>) -> Event {
    let failure = (failed || trouble.is_some()).then(|| Failure {
        words: "no".into(),
        identity: 0,
        is_an_error: trouble.is_some(),
    });
    Event::LaunchEnded {
        spent: Spent::default(),
        end: LaunchEnd::Exited {
            failure,
            failed,
            trouble,
            denial,
            question: None,
            last_message: String::new(),
        },
    }
}

pub fn done() -> Event {
    Event::DoneClaimed {
        spent: Spent::default(),
    }
}

impl World {
    pub fn new(rules: Rules) -> Self {
        Self {
            state: SessionState::default(),
            rules,
            content: Some(1),
            change: Change::Nothing,
            answer: without_error(Opinion::NoModel),
            findings: Vec::new(),
            passes: false,
            tests: TestResults::default(),
            test_side: Vec::new(),
            rerun: Rerun::Ran(Check::default()),
            end: exited(None),
            checks_run: 0,
            launch: None,
            now: 0,
            last_input: None,
        }
    }

    /// Another process takes the session up.
    pub fn switch_to(&mut self, rules: Rules) {
        self.rules = rules;
        self.state.run = RunState::default();
        self.launch = None;
    }

    pub fn edit(&mut self) {
        self.content = self.content.map(|content| content + 1);
        self.change = Change::Work;
    }

    /// Does what the engine does.
    pub fn apply(&mut self, event: Event) -> Outcome {
        self.now += 1000;
        let is_launch = matches!(event, Event::LaunchRequested { .. });
        let mut input = Input {
            id: format!("receipt {}", self.now),
            at: self.now,
            launch: self.launch.clone().filter(|_| !is_launch),
            gathered: Gathered::default(),
            event,
        };
        loop {
            let before = self.state.clone();
            let outcome = step(&mut self.state, &input, &self.rules);
            let Action::Need(need) = outcome.action else {
                if is_launch {
                    self.launch =
                        matches!(outcome.action, Action::Proceed(_)).then(|| input.id.clone());
                }
                self.last_input = Some(input);
                return outcome;
            };
            assert_eq!(self.state, before, "asking for {need:?} changed the state");
            let gathered_before = input.gathered.clone();
            self.gather(need, &mut input.gathered);
            assert_ne!(
                input.gathered, gathered_before,
                "{need:?} was asked for twice"
            );
        }
    }

    pub fn review(&self) -> Review {
        let finding = |id, kind| Finding {
            id,
            kind,
            text: format!("finding {id}"),
            file: Some(id),
        };
        let findings = self.findings.iter();
        let test_side = (100..).zip(&self.test_side);
        Review {
            has_changes: self.content.map(|content| content != 1),
            findings: findings.map(|&id| finding(id, FindingKind::Rule)).collect(),
            test_side: test_side.map(|(id, &kind)| finding(id, kind)).collect(),
            ..Review::default()
        }
    }

    pub fn has(&self, finding: &Finding) -> bool {
        let review = self.review();
        review.findings.contains(finding) || review.test_side.contains(finding)
    }

    fn gather(&mut self, need: Need, gathered: &mut Gathered) {
        match need {
            Need::Tree if self.content.is_none() => gathered.tree = Some(Tree::UNMEASURED),
            Need::Tree => {
                let change = std::mem::take(&mut self.change);
                gathered.tree = Some(Tree {
                    content: self.content,
                    head: None,
                    change,
                    is_busy: false,
                });
            }
            Need::Answer => gathered.answer = Some(self.answer.clone()),
            Need::Review => gathered.review = Some(self.review()),
            Need::Check => {
                self.checks_run += 1;
                gathered.check = Some(Check {
                    end: if self.passes {
                        CheckEnd::Passed
                    } else {
                        CheckEnd::Failed
                    },
                    tests: self.tests.clone(),
                    content_after: self.content,
                    files_before: self.content,
                    files_after: self.content,
                    ..Check::default()
                });
            }
            Need::Rerun => gathered.rerun = Some(self.rerun.clone()),
            Need::Gone => {
                let held = self
                    .state
                    .holds
                    .iter()
                    .flat_map(|hold| hold.cause.findings());
                let gone = held.filter(|finding| !self.has(finding));
                gathered.gone = Some(gone.map(|finding| finding.id).collect());
            }
        }
    }

    /// The action in a word or two.
    pub fn does(&mut self, event: Event) -> String {
        match self.apply(event).action {
            Action::Proceed(_) => "proceed".into(),
            Action::Hold { hold, .. } => format!("hold {}", name_of(hold.cause.reason())),
            Action::Recover(Remedy::Warn(_)) => "warn".into(),
            Action::Recover(Remedy::Deny) => "deny".into(),
            Action::Recover(Remedy::SendBack(_)) => "send back".into(),
            Action::Recover(Remedy::Wait(length)) => format!("wait {}", length.as_secs()),
            Action::Recover(Remedy::EndLaunch(_)) => "end the launch".into(),
            Action::Recover(Remedy::Relaunch(relaunch)) => match relaunch.roll_back_to {
                Some(launch) => format!("roll back to {launch}"),
                None => "relaunch".into(),
            },
            Action::Done(Completion::Verified) => "verified".into(),
            Action::Done(Completion::Unproven) => "done".into(),
            Action::Need(_) => unreachable!("apply gathers"),
        }
    }

    /// One launch under `jev run`, in which the agent does `work`. Returns what follows it.
    pub fn launch_in_which(&mut self, work: impl FnOnce(&mut Self)) -> String {
        let launched = self.does(LAUNCH);
        if launched != "proceed" {
            return format!("refused: {launched}");
        }
        let starting = Event::AgentStarting {
            is_a_new_start: false,
            number: self.state.run.number + 1,
        };
        assert_eq!(self.does(starting), "proceed");
        work(self);
        match &*self.does(self.end.clone()) {
            "proceed" => self.does(done()),
            other => other.into(),
        }
    }

    pub fn approve(&mut self) {
        let hold = self.state.holds[0].id.clone();
        assert_eq!(self.apply(Event::Approved { hold }).ended_holds.len(), 1);
    }
}
