//! Passwords that a program takes under a flag whose name says nothing.

use super::values::{Form, is_a_placeholder};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
enum Written {
    /// In the flag's own word. With a space after the flag, the program asks for it.
    Joined,
    Apart,
    /// As `NAME:PASSWORD`, in the flag's word or the next.
    AfterTheUser,
}

/// How much of a command is read.
const MAX_COMMAND_BYTES: usize = 600;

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
        "IDENTIFIED" => (&["BY"], Written::Apart),
        _ => return None,
    })
}

/// In the command that starts with this word.
pub fn password_after(text: &str, program: Range<usize>) -> Option<Range<usize>> {
    let (flags, written) = flags_of(&text[program.clone()])?;
    let rest = &text[program.end..text.floor_char_boundary(program.end + MAX_COMMAND_BYTES)];
    let is_its_end = |&(at, _): &(usize, &str)| !rest[..at].trim_end_matches('\r').ends_with('\\');
    let line = rest
        .match_indices('\n')
        .find(is_its_end)
        .map_or(rest, |(end, _)| &rest[..end]);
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
    let word = match written {
        _ if !joined.is_empty() => joined,
        Written::Joined => return None,
        Written::Apart | Written::AfterTheUser => words.next()?,
    };
    let unquoted = word.trim_start_matches(['"', '\'', '\\', '=']);
    let password = match written {
        Written::AfterTheUser => unquoted.split_once(':')?.1,
        Written::Joined | Written::Apart => unquoted,
    };
    let start = password.as_ptr().addr() - text.as_ptr().addr();
    let closing = word
        .chars()
        .find(|&c| c != '\\')
        .filter(|first| matches!(first, '"' | '\''));
    let quoted = closing.and_then(|quote| text[start..program.end + line.len()].split_once(quote));
    let password = quoted
        .map_or(password, |(inside, _)| inside)
        .trim_end_matches(['"', '\'', '\\', ';', '`']);
    (!password.starts_with('-') && !is_a_placeholder(password, Form::Variable))
        .then_some(start..start + password.len())
}
