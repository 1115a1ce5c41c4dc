//! Subagents that hand their task on, without end. It is seen in their calls, since none of them returns.

use super::activity::delegated_task;
use super::level::{Assessment, Level, Limits};
use super::recent::Tally;
use super::step::Step;
use crate::text::{Clean, hash};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

const REMEMBERED_SUBAGENTS: usize = 256;
const TALLIED_TASKS: usize = 8;
const QUOTED_LENGTH: usize = 80;
const HAND_ONS: Limits = Limits {
    warn_at: 6,
    stuck_at: 12,
};
/// A task that is reworded at each level is known by its depth.
const DEPTH: Limits = Limits {
    warn_at: 6,
    stuck_at: 10,
};

/// Over all the agents of a run.
#[derive(Default, Serialize, Deserialize)]
pub struct Delegations {
    subagents: VecDeque<Subagent>,
    hand_ons: Tally<TALLIED_TASKS>,
    calls: u16,
    was_warned: bool,
}

#[derive(Serialize, Deserialize)]
struct Subagent {
    /// Of the call that started it. A stream names its lane by that.
    id: u64,
    task: u64,
    depth: u32,
}

pub fn is_delegation(call: &Step) -> bool {
    delegated_task(call).is_some()
}

impl Delegations {
    pub fn observe(&mut self, call: &Step) -> Option<Assessment> {
        let words = delegated_task(call)?;
        let task = hash(
            words
                .to_lowercase()
                .split(|c: char| !c.is_alphanumeric())
                .collect::<String>(),
        );
        let id = call.id.as_deref().map_or(0, hash);
        if id != 0 && self.subagents.iter().any(|subagent| subagent.id == id) {
            return None;
        }
        let lane = hash(&*call.lane);
        let caller = self.subagents.iter().find(|subagent| subagent.id == lane);
        // The main agent may well give many subagents one task, and each of many may ask for the same help.
        let is_handed_on = match caller {
            _ if call.lane.is_empty() => false,
            Some(caller) => caller.task == task,
            None => self
                .subagents
                .iter()
                .any(|subagent| subagent.depth == 1 && subagent.task == task),
        };
        let depth = if call.lane.is_empty() {
            1
        } else {
            caller.map_or(1, |caller| caller.depth) + 1
        };
        if self.subagents.len() >= REMEMBERED_SUBAGENTS {
            self.subagents.pop_front();
        }
        self.subagents.push_back(Subagent { id, task, depth });
        self.calls = self.calls.wrapping_add(1);
        let hand_ons = if is_handed_on {
            self.hand_ons.count(task, self.calls)
        } else {
            0
        };
        let quote = || Clean::new(&words).one_line(QUOTED_LENGTH);
        let (level, why) = match (HAND_ONS.level(hand_ons), DEPTH.level(depth)) {
            (Level::Ok, Level::Ok) => return None,
            (by_count, by_depth) if by_count >= by_depth => (
                by_count,
                format!("subagents handed their own task on {hand_ons} times"),
            ),
            (_, by_depth) => (
                by_depth,
                format!("subagents handed a task on, {depth} levels deep"),
            ),
        };
        Assessment::announced(level, &mut self.was_warned, || {
            format!("{why}: \"{}\"", quote())
        })
    }
}
