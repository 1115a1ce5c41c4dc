//! Text or thinking that repeats, with no tool call in between.

use super::level::{Assessment, Level, Limits};
use super::noise::{self, Side};
use super::recent::Tally;
use crate::text::{self, Clean};

const TALLIED: usize = 64;
const QUOTED_LENGTH: usize = 80;
/// Text with no end of a sentence is cut at a space after this many bytes, and anywhere after twice as many.
const LONGEST_SENTENCE: usize = 200;
/// Shorter messages may be the pieces of a stream.
const SHORTEST_MESSAGE_WORDS: usize = 4;
const MESSAGES: Limits = Limits {
    warn_at: 6,
    stuck_at: 12,
};
/// Tables and code repeat their lines, but not this often with nothing new among them.
const SENTENCES: Limits = Limits {
    warn_at: 40,
    stuck_at: 80,
};

#[derive(Default)]
pub struct Prose {
    messages: Repeats,
    sentences: Repeats,
    sentence: String,
    was_warned: bool,
}

/// How often each piece has come since the last new one.
#[derive(Default)]
struct Repeats {
    known: Tally<TALLIED>,
    since_news: Tally<TALLIED>,
    turn: u16,
}

impl Repeats {
    fn count(&mut self, piece: &str) -> u32 {
        self.turn = self.turn.wrapping_add(1);
        let mut quiet = Vec::new();
        noise::strip(piece, Side::Result, &mut quiet);
        let hash = text::hash(quiet);
        if self.known.count(hash, self.turn) == 1 {
            self.since_news.clear();
        }
        self.since_news.count(hash, self.turn)
    }
}

impl Prose {
    /// `text` is a whole message, or the next piece of one.
    pub fn observe(&mut self, text: &str) -> Option<Assessment> {
        let mut gravest = None;
        let mut weigh = |piece: &str, count: u32, limits: Limits| {
            let level = limits.level(count);
            if gravest.as_ref().map_or(Level::Ok, |(level, _, _)| *level) < level {
                gravest = Some((level, count, Clean::new(piece).one_line(QUOTED_LENGTH)));
            }
        };
        let is_a_word = |word: &&str| word.chars().filter(|c| c.is_alphabetic()).nth(1).is_some();
        let is_a_message = text
            .split_whitespace()
            .filter(is_a_word)
            .nth(SHORTEST_MESSAGE_WORDS - 1)
            .is_some();
        if is_a_message && !text.contains('|') {
            weigh(text, self.messages.count(text.trim()), MESSAGES);
        } else {
            self.messages.since_news.clear();
        }
        for character in text.chars() {
            self.sentence.push(character);
            let is_too_long =
                self.sentence.len() > LONGEST_SENTENCE * if character == ' ' { 1 } else { 2 };
            if matches!(character, '\n' | '.' | '!' | '?' | '。') || is_too_long {
                let sentence = self.sentence.trim();
                if sentence.contains(char::is_alphabetic) {
                    weigh(sentence, self.sentences.count(sentence), SENTENCES);
                } else if sentence.contains(char::is_numeric) {
                    self.sentences.since_news.clear();
                }
                self.sentence.clear();
            }
        }
        let (level, count, quote) = gravest?;
        Assessment::announced(level, &mut self.was_warned, || {
            format!("the agent wrote \"{quote}\" {count} times, with nothing new and no tool call")
        })
    }
}
