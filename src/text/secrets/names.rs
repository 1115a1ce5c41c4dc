//! The names that are given secrets, in text, in JSON and in the environment.

use super::MAX_NAME_BYTES;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A person may have chosen its value, which can then be any word.
    Password,
    /// Lexers, maps and caches use such names too, so only a value that looks generated counts.
    Key,
    /// Its value is a scheme and credentials, or cookies.
    Header,
}

/// A word of a name, or two that follow one another.
const WORDS: &[(&str, Kind)] = &[
    ("password", Kind::Password),
    ("passwd", Kind::Password),
    ("passphrase", Kind::Password),
    ("passcode", Kind::Password),
    ("requirepass", Kind::Password),
    ("dbpass", Kind::Password),
    ("apikeys", Kind::Key),
    ("passwords", Kind::Password),
    ("bindpw", Kind::Password),
    ("rootpw", Kind::Password),
    ("secrets", Kind::Key),
    ("tokens", Kind::Key),
    ("seedphrase", Kind::Password),
    ("storepass", Kind::Password),
    ("keypass", Kind::Password),
    ("sshpass", Kind::Password),
    ("secret", Kind::Password),
    ("apikey", Kind::Password),
    ("secretkey", Kind::Password),
    ("accesskey", Kind::Password),
    ("authtoken", Kind::Password),
    ("apitoken", Kind::Password),
    ("accesstoken", Kind::Password),
    ("privatekey", Kind::Password),
    ("authorization", Kind::Header),
    ("cookie", Kind::Header),
    ("token", Kind::Key),
    ("credential", Kind::Key),
    ("credentials", Kind::Key),
    ("auth", Kind::Key),
    ("psk", Kind::Key),
    ("pwd", Kind::Key),
    ("pass", Kind::Key),
];
/// These count only after another word, as in `DB_PW` and `signingKey`.
const ENDINGS: &[(&str, Kind)] = &[
    ("pwd", Kind::Password),
    ("pw", Kind::Password),
    ("pat", Kind::Key),
    ("salt", Kind::Key),
    ("key", Kind::Key),
];
/// Before `pass`, these make it a password and no stage of a compiler.
const ACCOUNTS: &[&str] = &[
    "db", "user", "admin", "root", "smtp", "mail", "ftp", "redis", "mysql", "pg", "proxy", "auth",
    "ssh", "ldap", "default",
];
/// Before `key`, these make it one that anybody may know.
const OPEN_KEYS: &[&str] = &[
    "public",
    "pub",
    "publishable",
    "sort",
    "primary",
    "foreign",
    "partition",
    "cache",
    "idempotency",
    "object",
    "row",
    "range",
    "hash",
    "query",
    "project",
    "issue",
    "storage",
    "routing",
    "lookup",
    "map",
    "dedup",
    "group",
    "session",
    "host",
    "start",
    "end",
    "next",
    "last",
];
/// As a name's last word, these make it about a secret and not the secret.
const ABOUT: &[&str] = &[
    "file",
    "files",
    "path",
    "dir",
    "url",
    "uri",
    "env",
    "var",
    "id",
    "ids",
    "name",
    "names",
    "type",
    "kind",
    "length",
    "len",
    "size",
    "count",
    "field",
    "prefix",
    "suffix",
    "endpoint",
    "ttl",
    "timeout",
    "expiry",
    "expires",
    "at",
    "label",
    "hint",
    "prompt",
    "policy",
    "regex",
    "re",
    "pattern",
    "mode",
    "method",
    "format",
    "error",
    "message",
    "msg",
    "ref",
    "arn",
    "version",
    "index",
    "command",
    "cmd",
    "helper",
    "provider",
    "placeholder",
    "required",
    "enabled",
    "stdin",
    "algorithm",
    "host",
    "sock",
    "domain",
    "user",
    "username",
    "email",
    "class",
    "param",
    "usage",
    "text",
];
/// Three letters of each word that makes a name a secret's. Most words of a text have none of them.
const STEMS: [[u8; 3]; 15] = [
    *b"pas", *b"pwd", *b"sec", *b"key", *b"tok", *b"aut", *b"coo", *b"cre", *b"psk", *b"pat",
    *b"sig", *b"sal", *b"phr", *b"mne", *b"otl",
];

/// Whether three letters are a stem, by their last five bits each, which are the same in either case.
static IS_A_STEM: [bool; 1 << 15] = {
    let mut table = [false; 1 << 15];
    let mut row = 0;
    while row < STEMS.len() {
        let [first, second, third] = STEMS[row];
        table[shifted_in(shifted_in(shifted_in(0, first), second), third)] = true;
        row += 1;
    }
    table
};

const fn shifted_in(latest: usize, letter: u8) -> usize {
    (latest << 5 | letter as usize & 0x1f) & 0x7fff
}

/// The end of the run of letters and digits at `start`, and whether it may be part of a secret's name.
pub fn scan_word(bytes: &[u8], start: usize) -> (usize, bool) {
    let (mut end, mut latest, mut has_a_stem) = (start, 0, false);
    while let Some(&byte) = bytes.get(end).filter(|byte| byte.is_ascii_alphanumeric()) {
        latest = shifted_in(latest, byte);
        has_a_stem |= IS_A_STEM[latest];
        end += 1;
    }
    (
        end,
        has_a_stem || matches!(bytes[start..end], [.., b'p' | b'P', b'w' | b'W']),
    )
}

/// `dbPassword2`, `DB_PASSWORD` and `db-password` have the same two. Digits and signs are left out.
pub fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let bytes = name.as_bytes();
    for (at, byte) in bytes
        .iter()
        .enumerate()
        .filter(|(_, byte)| byte.is_ascii_alphabetic())
    {
        let before = bytes
            .get(at.wrapping_sub(1))
            .filter(|before| before.is_ascii_alphabetic());
        let next_is_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        let goes_on = before.is_some_and(|before| {
            byte.is_ascii_lowercase() || (before.is_ascii_uppercase() && !next_is_lower)
        });
        match words.last_mut() {
            Some(word) if goes_on => word.push(byte.to_ascii_lowercase().into()),
            _ => words.push(char::from(byte.to_ascii_lowercase()).into()),
        }
    }
    words
}

pub fn is_a_secrets_word(word: &str) -> bool {
    WORDS.iter().chain(ENDINGS).any(|(known, _)| *known == word)
}

/// A URL's parameters have shorter names.
pub fn kind_in(text: &str, name: &Range<usize>) -> Option<Kind> {
    let written = Some(&text[name.clone()]).filter(|name| name.len() < MAX_NAME_BYTES)?;
    let is_a_parameter =
        text[..name.start].ends_with(['?', '&']) && text[name.end..].starts_with('=');
    match written {
        "key" | "sig" | "X-Amz-Signature" if is_a_parameter => Some(Kind::Key),
        // A test's result.
        "PASS"
            if text[..name.start].ends_with("--- ") || text[name.end..].starts_with(": test") =>
        {
            None
        }
        // Part of an ARN, which only refers to one.
        "secret" if text[..name.start].ends_with(':') && text[name.end..].starts_with(':') => None,
        "existingSecret" => None,
        // By far the commonest, and never a secret's.
        "key" | "keys" | "path" | "Path" | "pattern" | "patch" | "create" | "second"
        | "seconds" | "author" | "passed" => None,
        _ => kind_of(written),
    }
}

pub fn kind_of(name: &str) -> Option<Kind> {
    // Each key of JSON and each variable comes here, and splitting a name into words allocates.
    let mut runs = name.split(|c: char| !c.is_ascii_alphanumeric());
    if !runs.any(|run| scan_word(run.as_bytes(), 0).1) {
        return None;
    }
    let words = words(name);
    let last = words.last()?;
    // The shell's own variable for its folder.
    if ABOUT.contains(&&**last) || matches!(name, "PWD" | "OLDPWD") {
        return None;
    }
    // A wallet's. In lower case it is mostly an assembler's.
    if name.ends_with("MNEMONIC") {
        return Some(Kind::Password);
    }
    if name.starts_with("OTEL_") && name.ends_with("_HEADERS") {
        return Some(Kind::Key);
    }
    let (position, kind) = (0..words.len())
        .rev()
        .find_map(|at| Some((at, kind_at(&words, at)?)))?;
    let is_a_variable = !name.contains(|c: char| c.is_ascii_lowercase());
    // In `passwordReset` the word only says what something else is about. In `DB_PASSWORD_PROD` it does not.
    let is_the_subject = position + 1 == words.len()
        || is_a_variable
        || matches!(&**last, "value" | "header" | "confirmation");
    Some(if is_the_subject { kind } else { Kind::Key })
}

fn kind_at(words: &[String], at: usize) -> Option<Kind> {
    let word = &*words[at];
    let listed = |table: &[(&str, Kind)], word: &str| {
        table
            .iter()
            .find(|(known, _)| *known == word)
            .map(|&(_, kind)| kind)
    };
    // As in `PGPASSWORD` and `githubtoken`.
    let by_its_end = || {
        WORDS
            .iter()
            .find(|(known, _)| known.len() >= "token".len() && word.ends_with(known))
            .map(|&(_, kind)| kind)
    };
    let Some(before) = at.checked_sub(1).map(|before| &*words[before]) else {
        return listed(WORDS, word).or_else(by_its_end);
    };
    match word {
        "key" if OPEN_KEYS.contains(&before) => None,
        "pass" if ACCOUNTS.contains(&before) => Some(Kind::Password),
        _ => listed(WORDS, &format!("{before}{word}"))
            .or(listed(ENDINGS, word))
            .or(listed(WORDS, word))
            .or_else(by_its_end),
    }
}
