//! Passwords that a program takes from a pipe, or under a flag whose name says nothing.

use super::span_in;
use super::values::{Form, is_a_placeholder, looks_generated};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
enum Written {
    /// In the flag's own word. With a space after the flag, the program asks for it.
    Joined,
    Apart,
    /// As `NAME:PASSWORD`, in the flag's word or the next.
    AfterTheUser,
    /// As the command's last word.
    Last,
}

/// A command that has one of these reads a secret from its input.
const READERS: &[&str] = &[
    "--password-stdin",
    "--with-token",
    "sudo -S",
    "chpasswd",
    "passwd --stdin",
    "secret set",
    "secret put",
];
/// How much of a command is read.
const MAX_COMMAND_BYTES: usize = 600;

const OPENINGS: [char; 4] = ['"', '\'', '\\', '='];

/// A word of a command, and its part from which the password starts.
struct Word<'a> {
    whole: &'a str,
    password: &'a str,
}

fn flags_of(program: &str) -> Option<(&'static [&'static str], Written)> {
    Some(match program {
        "mysql" | "mysqldump" | "mysqladmin" | "mariadb" => (&["-p"], Written::Joined),
        "curl" => (
            &["-u", "-su", "-sSu", "-fsSu", "--user", "--proxy-user"],
            Written::AfterTheUser,
        ),
        "sshpass" | "login" | "mongo" | "mongosh" | "mongodump" => (&["-p"], Written::Apart),
        "redis" => (&["-a"], Written::Apart),
        "keygen" => (&["-N"], Written::Apart),
        "sqlcmd" => (&["-P"], Written::Apart),
        "ldapsearch" => (&["-w"], Written::Apart),
        "htpasswd" => (&["-b", "-cb", "-Bb", "-nb"], Written::Last),
        "secret" => (&["--body"], Written::Apart),
        "IDENTIFIED" => (&["BY"], Written::Apart),
        _ => return None,
    })
}

/// In the command that starts with this word.
pub fn password_after(text: &str, program: Range<usize>) -> Option<Range<usize>> {
    let line = || line_from(text, program.end);
    let word = match &text[program.clone()] {
        "echo" | "printf" => piped_word(line())?,
        "SecureString" if text[..program.start].ends_with("ConvertTo-") => {
            let word = line()
                .split_ascii_whitespace()
                .find(|word| !word.starts_with('-'))?;
            Word {
                whole: word,
                password: word,
            }
        }
        name => {
            let (flags, written) = flags_of(name)?;
            flagged_word(line(), flags, written)?
        }
    };
    let password = word.password.trim_start_matches(OPENINGS);
    let start = span_in(text, password).start;
    let closing = word
        .whole
        .chars()
        .find(|&c| c != '\\')
        .filter(|first| matches!(first, '"' | '\''));
    let quoted =
        closing.and_then(|quote| text[start..program.end + line().len()].split_once(quote));
    let password = quoted
        .map_or(password, |(inside, _)| inside)
        .trim_end_matches(['"', '\'', '\\', ';', '`']);
    (!password.starts_with('-') && !is_a_placeholder(password, Form::Variable))
        .then_some(start..start + password.len())
}

/// With the lines that a backslash joins to it.
fn line_from(text: &str, start: usize) -> &str {
    let rest = &text[start..text.floor_char_boundary(start + MAX_COMMAND_BYTES)];
    let is_its_end = |&(at, _): &(usize, &str)| !rest[..at].trim_end_matches('\r').ends_with('\\');
    rest.match_indices('\n')
        .find(is_its_end)
        .map_or(rest, |(end, _)| &rest[..end])
}

fn piped_word(line: &str) -> Option<Word<'_>> {
    let (arguments, reader) = line.split_once('|')?;
    let reader = reader.split(['|', ';', '&']).next()?;
    let pipes_another_command = arguments.contains("; ") || arguments.contains("&&");
    if pipes_another_command || !READERS.iter().any(|sign| reader.contains(sign)) {
        return None;
    }
    let whole = arguments
        .split_ascii_whitespace()
        .find(|word| !word.starts_with('-') && !word.contains("%s"))?;
    let password = match reader.contains("chpasswd") {
        true => whole.split_once(':')?.1,
        false => whole,
    };
    Some(Word { whole, password })
}

fn flagged_word<'a>(line: &'a str, flags: &[&str], written: Written) -> Option<Word<'a>> {
    // The command may be a list of strings.
    let mut words = line
        .split_ascii_whitespace()
        .flat_map(|word| word.trim_end_matches("\"]").split("\","))
        .filter(|word| !word.is_empty())
        .take_while(|word| !matches!(*word, "&&" | "||" | "|" | ";"));
    let joined = words.find_map(|word| {
        flags
            .iter()
            .find_map(|flag| word.trim_start_matches('"').strip_prefix(flag))
    })?;
    let whole = match written {
        Written::Last => words.last()?,
        _ if !joined.is_empty() => joined,
        Written::Joined => return None,
        Written::Apart | Written::AfterTheUser => words.next()?,
    };
    let password = match written {
        Written::AfterTheUser => match whole.trim_start_matches(OPENINGS).split_once(':')? {
            // Some services take a key as the user's name.
            (user, "") if looks_generated(user) => user,
            (_, password) => password,
        },
        Written::Joined | Written::Apart | Written::Last => whole,
    };
    Some(Word { whole, password })
}
