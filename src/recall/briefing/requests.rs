//! What the person has asked for, and has laid down.

use super::sections::lines_within;
use crate::recall::history::{Entry, squashed};
use crate::recall::row::Role;
use crate::recall::voices;
use crate::text::{anchors, budget};
use indexmap::IndexMap;

/// A shorter message, such as "yes please" or "commit this", makes sense only after another.
const MIN_WORDS_OF_A_TASK: usize = 7;
const MAX_REPLIES: usize = 4;
/// Up to this length a message may only answer the agent, whose words are then quoted.
const MAX_REPLY_LENGTH: usize = 120;
const QUESTION_ROOM: usize = 420;
const EARLIER_REQUEST_ROOM: usize = 170;
/// Below this, only the task is given.
const ROOM_FOR_CONTEXT: usize = 200;

const POLITE_OPENINGS: &[&str] = &[
    "please ",
    "also ",
    "and ",
    "but ",
    "ok ",
    "ok, ",
    "no, ",
    "no ",
    "yes, ",
    "just ",
    "you ",
    "we ",
    "important: ",
    "note: ",
];
const ORDERS: &[&str] = &[
    "never ",
    "do not ",
    "don't ",
    "don’t ",
    "dont ",
    "always ",
    "avoid ",
    "make sure ",
    "only ",
    "keep ",
    "must ",
    "should not ",
    "shouldn't ",
];
const RULE_PHRASES: &[&str] = &[
    "must",
    "from now on",
    "make sure",
    "constraint",
    "should never",
    "should always",
    "should not",
    "shouldn't",
];
/// A longer message has most likely been pasted.
const MAX_TYPED_LENGTH: usize = 1500;
const RULE_ROOM: usize = 300;

pub struct Request<'a> {
    /// Its place in the history.
    at: usize,
    id: i64,
    text: &'a str,
    /// It answers a question of the agent's, or refuses a call.
    is_passed_on: bool,
}

pub fn of(history: &[Entry]) -> Vec<Request<'_>> {
    let entries = history.iter().enumerate();
    entries
        .filter_map(|(at, entry)| {
            Some(Request {
                at,
                id: entry.id,
                text: entry.request()?,
                is_passed_on: entry.role == Role::Tool,
            })
        })
        .collect()
}

impl Request<'_> {
    fn stands_by_itself(&self) -> bool {
        let words = self.text.split_whitespace().count();
        // Chinese and Japanese have no spaces between their words.
        words >= MIN_WORDS_OF_A_TASK
            || self.text.starts_with('/')
            || self.text.chars().filter(|c| !c.is_ascii()).count() >= 2 * MIN_WORDS_OF_A_TASK
    }

    /// With its lines if it fits. What a person pastes has their own words before it or after it.
    fn quoted(&self, room: usize) -> String {
        let whole = format!("[{}] {}", self.id, self.text.replace('\n', "\n  "));
        if budget::size(&whole) < room {
            return whole + "\n";
        }
        let (text, room) = (squashed(&whole), room.saturating_sub(1));
        let end = budget::ends(&text, room / 3)
            .rsplit_once(" ... ")
            .map(|(_, end)| format!(" {end}"))
            .filter(|_| room > ROOM_FOR_CONTEXT);
        let end = end.unwrap_or_default();
        format!("{}{end}\n", budget::start(&text, room - budget::size(&end)))
    }

    fn with_its_question(&self, history: &[Entry], room: usize) -> String {
        let before = history[..self.at]
            .iter()
            .rev()
            .find(|entry| entry.role != Role::System);
        let question = before.filter(|entry| {
            entry.role == Role::Assistant
                && self.text.len() <= MAX_REPLY_LENGTH
                && room > ROOM_FOR_CONTEXT
        });
        let context = question.map(|entry| {
            format!(
                "  (after the agent's [{}]: {})\n",
                entry.id,
                budget::ends(&squashed(&entry.text), QUESTION_ROOM.min(room / 2))
            )
        });
        let context = context.unwrap_or_default();
        self.quoted(room.saturating_sub(budget::size(&context))) + &context
    }
}

/// The place of the latest request that stands by itself.
fn current(requests: &[Request]) -> Option<usize> {
    requests
        .iter()
        .rposition(|request| request.stands_by_itself() && !request.is_passed_on)
}

pub fn id_of_the_current(requests: &[Request]) -> Option<i64> {
    Some(requests[current(requests)?].id)
}

/// The current request, the replies since, and then the requests before it.
pub fn task(requests: &[Request], history: &[Entry], room: usize) -> String {
    if requests.is_empty() {
        return String::new();
    }
    let recent = requests.len().saturating_sub(MAX_REPLIES + 1);
    let current = current(requests).unwrap_or(recent);
    let mut since = String::new();
    if let Some((last, others)) = requests[(current + 1).max(recent)..]
        .split_last()
        .filter(|_| room > ROOM_FOR_CONTEXT)
    {
        let others = others
            .iter()
            .map(|reply| format!("Then: {}", reply.quoted(MAX_REPLY_LENGTH)));
        since = others
            .filter(|_| room > 4 * ROOM_FOR_CONTEXT)
            .collect::<String>()
            + "Last: "
            + &last.with_its_question(history, room / 3);
    }
    let for_earlier = if current > 0 && room > 2 * ROOM_FOR_CONTEXT {
        room / 4
    } else {
        0
    };
    let now = requests[current].with_its_question(
        history,
        room.saturating_sub(budget::size(&since) + for_earlier),
    ) + &since;
    let earlier = earlier(
        &requests[..current],
        room.saturating_sub(budget::size(&now)),
    );
    now + &earlier
}

fn earlier(requests: &[Request], room: usize) -> String {
    const HEADING: &str = "Earlier requests, newest first:\n";
    let room = room.saturating_sub(HEADING.len());
    let telling: Vec<_> = requests
        .iter()
        .rev()
        .filter(|request| request.stands_by_itself())
        .collect();
    let each = (room / telling.len().max(1))
        .saturating_sub(2)
        .max(EARLIER_REQUEST_ROOM);
    let line = |request: &&Request| {
        let start = squashed(&budget::start(request.text, 2 * each));
        budget::start(&format!("[{}] {start}", request.id), each).into_owned()
    };
    let mut lines: Vec<String> = telling.iter().map(line).collect();
    // The first often says what all the others are for.
    let first = lines
        .pop()
        .filter(|first| budget::size(first) < room)
        .map(|first| first + "\n")
        .unwrap_or_default();
    let listed = lines_within(lines.into_iter(), room - budget::size(&first)) + &first;
    if listed.is_empty() {
        listed
    } else {
        HEADING.to_owned() + &listed
    }
}

fn gives_an_order(sentence: &str) -> bool {
    let lower_case = sentence.to_lowercase();
    let mut rest = &*lower_case;
    while let Some(shorter) = POLITE_OPENINGS
        .iter()
        .find_map(|opening| rest.strip_prefix(opening))
    {
        rest = shorter;
    }
    // "We don't" tells how things are.
    let is_a_statement = lower_case.contains("we don") || rest.starts_with("keep going");
    ORDERS.iter().any(|order| rest.starts_with(order)) && !is_a_statement
}

/// Outside code blocks, quotations and questions.
fn rules_in(text: &str, is_all_theirs: bool) -> impl Iterator<Item = &str> {
    let prose = text.split("```").step_by(2).flat_map(anchors::sentences);
    prose
        .map(|sentence| sentence.trim_start_matches(['-', '*', ' ']))
        .filter(move |sentence| {
            let is_a_sentence = sentence.starts_with(char::is_alphabetic)
                && !sentence.ends_with('?')
                && sentence.split(' ').count() > 2;
            is_a_sentence
                && (gives_an_order(sentence)
                    || (is_all_theirs && anchors::has_phrase(sentence, RULE_PHRASES)))
        })
}

/// Those that `task` does not show: orders before requirements, then the first message's, then the newest.
pub fn rules(requests: &[Request], history: &[Entry], task: &str, room: usize) -> String {
    let task = squashed(task);
    let mut sources: Vec<_> = requests
        .iter()
        .rev()
        .map(|request| {
            (
                request.id,
                request.text,
                request.text.len() < MAX_TYPED_LENGTH,
            )
        })
        .collect();
    if let Some((id, text, _)) = sources.pop() {
        sources.insert(0, (id, text, true));
    }
    let instructions = history
        .first()
        .filter(|entry| entry.role == Role::System && !voices::is_a_summary(&entry.text));
    sources.extend(instructions.map(|entry| (entry.id, &*entry.text, false)));
    let mut found = IndexMap::new();
    for (id, text, is_all_theirs) in sources {
        for rule in rules_in(text, is_all_theirs)
            .map(squashed)
            .filter(|rule| !task.contains(rule))
        {
            found.entry(rule).or_insert(id);
        }
    }
    found.sort_by_cached_key(|rule, _| !gives_an_order(rule));
    lines_within(
        found
            .iter()
            .map(|(rule, id)| format!("[{id}] {}", budget::start(rule, RULE_ROOM))),
        room,
    )
}
