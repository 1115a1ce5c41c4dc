//! Telling which processes a child of ours has started, even after they have left its session and lost their parent.

use super::processes::{self, Identity, Process};
use nix::unistd::{Pid, getsid};
use std::collections::{BTreeSet, HashMap, HashSet};

const MARK_START: &str = "JEV_STARTED_";
/// Whoever starts such a server first, a person's own sessions may be in it by now.
const MULTIPLEXERS: &[&str] = &["tmux", "screen", "zellij"];
/// Set for what runs inside one.
const MULTIPLEXER_VARIABLES: &[&str] = &["TMUX", "STY", "ZELLIJ"];

/// What a process's variables show.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Marked,
    /// Started by another child of ours, or inside a multiplexer.
    Elsewhere,
    Unknown,
}

#[derive(Default)]
pub(super) struct Family {
    /// The name of a variable that all of them inherit.
    pub mark: String,
    /// The child that is running.
    pub child: Option<Pid>,
    /// The sessions of children that have ended.
    pub earlier_sessions: Vec<Pid>,
    /// We had no child before, so an orphan that comes to us is of the family.
    pub takes_orphans: bool,
    pub guardian: Option<Pid>,
    /// Each with its process, as found by the latest look.
    pub spared: BTreeSet<(String, Pid)>,
    known: HashSet<Identity>,
    origins: HashMap<Identity, Origin>,
}

pub(super) fn new_mark() -> String {
    format!("{}{}", marks_of_this_process(), &super::new_id()[..8])
}

/// How each of them starts.
pub(super) fn marks_of_this_process() -> String {
    format!("{MARK_START}{}_", std::process::id())
}

impl Family {
    pub fn members(&mut self) -> BTreeSet<Pid> {
        let all = processes::list();
        // A session's leader never comes back, so a process with its number is a stranger.
        self.earlier_sessions
            .retain(|session| all.iter().all(|process| process.pid != *session));
        let mut roots = Vec::new();
        for process in &all {
            if Some(process.pid) != self.guardian && self.is_of_the_family(process) {
                roots.push(process.pid);
            }
        }
        let mut members = with_descendants(&all, roots);

        let servers: Vec<&Process> = all
            .iter()
            .filter(|process| members.contains(&process.pid) && self.is_a_multiplexer(process))
            .collect();
        let inside = with_descendants(&all, servers.iter().map(|server| server.pid).collect());
        members.retain(|pid| !inside.contains(pid) && *pid != Pid::this());
        let named = servers
            .iter()
            .map(|server| (server.name.clone(), server.pid));
        self.spared = named.collect();

        let living = all.iter().filter(|process| members.contains(&process.pid));
        self.known = living.map(Process::identity).collect();
        members
    }

    /// Its clients are in someone else's session.
    fn is_a_multiplexer(&self, process: &Process) -> bool {
        let name = process.name.to_ascii_lowercase();
        let first_word = name.split([':', ' ', '-']).next().unwrap_or("");
        MULTIPLEXERS.contains(&first_word)
            && process.session == process.pid
            && Some(process.pid) != self.child
    }

    fn is_of_the_family(&mut self, process: &Process) -> bool {
        let is_in_its_session =
            Some(process.session) == self.child || self.earlier_sessions.contains(&process.session);
        if is_in_its_session
            || Some(process.pid) == self.child
            || self.known.contains(&process.identity())
        {
            return true;
        }
        let origin = self.origins.entry(process.identity());
        match origin.or_insert_with(|| origin_of(&process.environment(), &self.mark)) {
            Origin::Marked => true,
            Origin::Elsewhere => false,
            // Orphans come to us only from a child with a session of its own, so one in ours is a helper of ours.
            Origin::Unknown => {
                self.takes_orphans
                    && process.parent == Pid::this()
                    && getsid(None) != Ok(process.session)
            }
        }
    }

    /// Before a look that comes long after the last, when numbers may have been used again.
    pub fn forget_what_was_seen(&mut self) {
        self.origins.clear();
        self.known.retain(|(_, started)| *started != 0);
    }
}

fn origin_of(environment: &str, mark: &str) -> Origin {
    let is_in_another_multiplexer = MULTIPLEXER_VARIABLES.iter().any(|name| {
        let ours = std::env::var(name).ok();
        environment.contains(&format!(" {name}="))
            && ours.is_none_or(|ours| !environment.contains(&format!(" {name}={ours}")))
    });
    if is_in_another_multiplexer {
        Origin::Elsewhere
    } else if environment.contains(&format!(" {mark}=")) {
        Origin::Marked
    } else if environment.contains(&marks_of_this_process()) {
        Origin::Elsewhere
    } else {
        Origin::Unknown
    }
}

fn with_descendants(all: &[Process], mut pending: Vec<Pid>) -> BTreeSet<Pid> {
    let mut children = HashMap::<Pid, Vec<Pid>>::new();
    for process in all {
        children
            .entry(process.parent)
            .or_default()
            .push(process.pid);
    }
    let mut found = BTreeSet::new();
    while let Some(pid) = pending.pop() {
        if found.insert(pid) {
            pending.extend(children.remove(&pid).unwrap_or_default());
        }
    }
    found
}
