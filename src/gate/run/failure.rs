//! Why a launch failed, in the agent's own words.

use super::stream::StreamState;
use crate::policy::Failure;
use crate::stuck::{self, step::Step};
use crate::system::tree::Exit;
use crate::text::{Clean, anchors, input, terminal::without_escapes};

const WORDS_UNITS: usize = 300;
const KEPT_BYTES: usize = 4096;
/// A longer number is a size, a time or an id, and differs each time.
const MAX_DIGITS: usize = 3;
/// How a command line is refused where the word "error" is not used.
const REFUSALS: &[&str] = &["unknown ", "unrecognized ", "invalid ", "fatal"];

/// Both ends are kept, since a client may print all of its help after the error.
#[derive(Default)]
pub struct Stderr {
    head: Vec<u8>,
    tail: Vec<u8>,
}

impl Stderr {
    pub fn keep(&mut self, chunk: &[u8]) {
        let room = KEPT_BYTES - self.head.len();
        self.head.extend(chunk.iter().take(room));
        self.tail.extend_from_slice(chunk);
        self.tail
            .drain(..self.tail.len().saturating_sub(KEPT_BYTES));
    }

    pub fn end(&self) -> String {
        as_text(&self.tail)
    }
}

fn as_text(bytes: &[u8]) -> String {
    // Redacted whole, since a cut could hide what marks a secret.
    Clean::new(without_escapes(&input::lossy(bytes.into()))).to_string()
}

fn stated_error(text: &str) -> Option<&str> {
    let states_one = |line: &&str| {
        let lower = line.to_ascii_lowercase();
        lower.starts_with("error")
            || lower.contains("error:")
            || REFUSALS.iter().any(|start| lower.starts_with(start))
    };
    text.lines().rev().map(str::trim).find(states_one)
}

/// `None` for a launch that ended well.
pub fn of(exit: Exit, stream: &StreamState) -> Option<Failure> {
    if let Some(trouble) = &stream.summary.trouble {
        return Some(failure(&trouble.message, !trouble.is_a_cap_on_turns()));
    }
    let status = match exit {
        Exit::Code(0) => return None,
        Exit::Code(code) => format!("status {code}"),
        Exit::Signal(signal) => format!("it was ended by {signal}"),
    };
    let (head, tail) = (as_text(&stream.stderr.head), stream.stderr.end());
    let last_message = stream.last_message();
    // A model's message may speak of any error.
    let printed = if stream.summary.is_structured {
        ""
    } else {
        &last_message
    };
    let stated = [&tail, &head, printed]
        .into_iter()
        .find_map(|text| stated_error(text));
    if let Some(error) = stated {
        return Some(failure(error, true));
    }
    let last_line = tail.lines().map(str::trim).rfind(|line| !line.is_empty());
    let is_an_error = last_line.is_some_and(anchors::names_an_error);
    Some(match last_line.unwrap_or(&last_message) {
        "" => failure(&status, false),
        line => failure(&format!("{line} ({status})"), is_an_error),
    })
}

fn failure(words: &str, is_an_error: bool) -> Failure {
    let words = Clean::new(words).one_line(WORDS_UNITS).to_string();
    let is_steady = |word: &&str| word.bytes().filter(u8::is_ascii_digit).count() <= MAX_DIGITS;
    let steady: Vec<&str> = words.split([' ', '"']).filter(is_steady).collect();
    let identity = stuck::result_hash(&Step {
        output: Some(steady.join(" ").into()),
        ..Step::default()
    });
    Failure {
        words,
        identity,
        is_an_error,
    }
}
