//! Whether what a secret's name is given is a secret, or else code, a placeholder or a label.

use super::expressions::{is_a_name_in_code, is_an_expression};
use super::names::{self, Kind};
use crate::text::redact::MARK;

/// How the value is written, which says how likely it is to be code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Quoted,
    /// Of a shell's variable, a flag, a URL's parameter or an XML element.
    Variable,
    /// All that its line has after the name, as in YAML or an INI file.
    Setting,
    /// Unquoted, with code around it.
    Expression,
}

const MIN_PASSWORD_BYTES: usize = 4;
const MIN_KEY_BYTES: usize = 6;
/// A word or two with at most so many letters turns up in any code.
const MAX_ORDINARY_LETTERS: usize = 14;
/// In any case.
const NOT_VALUES: &[&str] = &[
    "true",
    "false",
    "null",
    "none",
    "undefined",
    "string",
    "bytes",
    "number",
    "boolean",
    "bool",
    "object",
    "unknown",
    "never",
    "void",
    "text",
    "float",
    "optional",
    "required",
    "prompt",
    "include",
    "omit",
    "same-origin",
    "inherit",
    "write",
    "read",
    "enabled",
    "disabled",
    "redacted",
    "value",
    "await",
    "function",
    "lambda",
    "self",
    "this",
    "match",
    "const",
    "varchar",
    "bearer",
    "basic",
    "oauth2",
    "hashed",
    "hidden",
    "default",
    "filtered",
    "users",
];

pub fn is_a_secret(name: &str, kind: Kind, value: &str, form: Form) -> bool {
    let least = if kind == Kind::Password {
        MIN_PASSWORD_BYTES
    } else {
        MIN_KEY_BYTES
    };
    if kind == Kind::Header && has_a_scheme(value) {
        return true;
    }
    if value.len() < least || is_a_placeholder(value, form) || is_a_label(name, value) {
        return false;
    }
    let is_a_tokens_variable = form == Form::Variable && name.ends_with("TOKEN");
    let may_be_any_word = kind == Kind::Password || is_a_tokens_variable;
    match form {
        Form::Quoted => may_be_any_word || looks_generated(value),
        Form::Variable => {
            !is_an_expression(value, form) && (may_be_any_word || looks_generated(value))
        }
        Form::Setting | Form::Expression
            if is_an_expression(value, form) || is_a_name_in_code(value, form) =>
        {
            false
        }
        Form::Setting => may_be_any_word || looks_generated(value),
        Form::Expression => looks_generated(value),
    }
}

pub fn is_distinctive(value: &str) -> bool {
    let is_ordinary = is_made_of_words(value) && value.len() <= MAX_ORDINARY_LETTERS;
    value.len() >= MIN_KEY_BYTES && !is_ordinary && !value.bytes().all(|byte| byte.is_ascii_digit())
}

/// As `Basic dXNlcg==` has.
fn has_a_scheme(value: &str) -> bool {
    const SCHEMES: &[&str] = &[
        "bearer",
        "basic",
        "token",
        "apikey",
        "negotiate",
        "digest",
        "ntlm",
        "aws4-hmac-sha256",
    ];
    value.split_once(' ').is_some_and(|(scheme, credentials)| {
        let scheme = scheme.to_ascii_lowercase();
        let says_nothing = credentials.len() < MIN_PASSWORD_BYTES
            || is_a_placeholder(credentials, Form::Quoted)
            || is_a_label("token", credentials);
        SCHEMES.contains(&&*scheme) && !says_nothing
    })
}

/// What stands for a value that is filled in later, or was taken out.
pub fn is_a_placeholder(value: &str, form: Form) -> bool {
    let is_enclosed = [
        ("<", ">"),
        ("[", "]"),
        ("{", "}"),
        ("%", "%"),
        ("%(", ")s"),
        ("#{", "}"),
        ("__", "__"),
        ("@", "@"),
    ]
    .iter()
    .any(|(open, close)| {
        value.starts_with(open) && value.ends_with(close) && !has_digits_among_letters(value)
    });
    let names_a_variable = value.strip_prefix('$').is_some_and(|rest| {
        let is_a_plain_name = rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && is_made_of_words(rest.trim_end_matches(char::is_numeric));
        let has_a_default = rest
            .split_once(":-")
            .is_some_and(|(_, default)| !default.starts_with(['}', '$']));
        is_a_plain_name || (rest.starts_with(['{', '(']) && !has_a_default)
    });
    let is_blanked = value.chars().all(|c| "*xX.…•-_#0 ".contains(c));
    let is_a_command = form != Form::Quoted && value.starts_with('`');
    is_enclosed
        || names_a_variable
        || is_blanked
        || is_a_command
        || value.starts_with("{{")
        || value.contains(MARK)
        || NOT_VALUES
            .iter()
            .any(|word| word.eq_ignore_ascii_case(value))
}

/// A value that only names the secret, or speaks of it: `"access_token"`, `"X-Api-Key"`, `"Enter your password"`.
fn is_a_label(name: &str, value: &str) -> bool {
    const FILLERS: &[&str] = &["x", "your", "here", "the", "new", "current", "id"];
    const MIN_WORDS_OF_A_SENTENCE: usize = 5;
    let (own, words) = (names::words(name), names::words(value));
    let is_a_sentence_about_it = value.split(' ').count() >= MIN_WORDS_OF_A_SENTENCE
        && !value.contains('=')
        && words.iter().any(|word| own.last() == Some(word));
    // Laravel's rules for a field, and Docker's reference to a secret.
    let describes_it =
        value.starts_with("required|") || (name == "--secret" && value.starts_with("id="));
    let runs_a_script = value.contains(' ')
        && [".js", ".ts", ".py", ".sh"]
            .iter()
            .any(|ending| value.ends_with(ending));
    if is_a_sentence_about_it || runs_a_script || describes_it || is_a_version(value) {
        return true;
    }
    if value.contains(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let is_a_route_to_it = own.len() > 1 && value.contains('/') && words.ends_with(&own);
    let is_its_name = !words.is_empty()
        && (words.concat() == own.concat()
            || words
                .iter()
                .all(|word| own.contains(word) || FILLERS.contains(&&**word)));
    let names_a_variable = value.contains('_') && !value.contains(char::is_lowercase);
    let mut secrets_words = words.iter().filter(|word| names::is_a_secrets_word(word));
    let speaks_of_it =
        secrets_words.any(|word| names_a_variable || (value.contains(' ') && own.contains(word)));
    let is_a_file = [".key", ".pem", ".json", ".txt"]
        .iter()
        .any(|ending| value.ends_with(ending));
    // Nobody types a password with an input method.
    let is_a_translation = value.chars().all(|c| c > '\u{2e80}');
    is_its_name
        || is_a_route_to_it
        || is_a_file
        || is_a_translation
        || speaks_of_it
        || value.starts_with("-----")
}

/// As a manifest gives a package that is named like a secret.
fn is_a_version(value: &str) -> bool {
    let numbers: Vec<&str> = value
        .trim_start_matches(['^', '~', '>', '='])
        .split('.')
        .collect();
    numbers.len() == 3 && numbers.iter().all(|number| number.parse::<u8>().is_ok())
}

pub fn runs_of_digits(text: &str) -> usize {
    text.split(|c: char| !c.is_ascii_digit())
        .filter(|run| !run.is_empty())
        .count()
}

fn has_digits_among_letters(text: &str) -> bool {
    runs_of_digits(text) > 1 && text.contains(char::is_alphabetic)
}

/// Letters that could be spoken, with nothing but separators between them.
pub fn is_made_of_words(text: &str) -> bool {
    const MAX_CONSONANTS_IN_A_ROW: usize = 5;
    const MAX_WORD_LETTERS: usize = 22;
    let words = names::words(text);
    let can_be_spoken = |word: &String| {
        word.len() <= MAX_WORD_LETTERS
            && word
                .split(['a', 'e', 'i', 'o', 'u', 'y'])
                .all(|run| run.len() <= MAX_CONSONANTS_IN_A_ROW)
    };
    // Random letters change their case every two or three.
    let changes_of_case = words.len().saturating_sub(
        text.split(|c: char| !c.is_ascii_alphabetic())
            .filter(|part| !part.is_empty())
            .count(),
    );
    let letters: usize = words.iter().map(String::len).sum();
    text.bytes()
        .all(|byte| byte.is_ascii_alphabetic() || b"_-. ".contains(&byte))
        && words.iter().all(can_be_spoken)
        && (changes_of_case < 3 || changes_of_case * 7 < letters * 2)
}

pub fn looks_generated(value: &str) -> bool {
    const MIN_DIGITS_ALONE: usize = 16;
    let is_a_place = value.starts_with("./") || value.starts_with("~/") || value.contains("://");
    let pieces = || value.split(|c: char| !c.is_ascii_alphanumeric());
    let is_generated =
        |piece: &str| match (runs_of_digits(piece), piece.contains(char::is_alphabetic)) {
            (0, _) => piece.len() >= MIN_KEY_BYTES && !is_made_of_words(piece),
            (_, false) => piece.len() >= MIN_DIGITS_ALONE,
            (_, true) => piece.len() >= MIN_KEY_BYTES,
        };
    let is_one_word = !value.contains(' ') || value.contains('=');
    is_one_word && !is_a_place && pieces().any(is_generated)
}

/// Stricter than [`looks_generated`]: `Ed25519PrivateKey` and `sha256sum` have none.
pub fn has_a_random_part(text: &str) -> bool {
    const MIN_PART_BYTES: usize = 16;
    let mut parts = text.split(|c: char| !c.is_ascii_alphanumeric());
    parts.any(|part| {
        let letters = part.replace(|c: char| c.is_ascii_digit(), "");
        part.len() >= MIN_PART_BYTES && (runs_of_digits(part) > 2 || !is_made_of_words(&letters))
    })
}

/// Several plain words that are a passphrase, as opposed to a sentence about one.
pub fn is_a_passphrase(value: &str) -> bool {
    const PROSE: &[&str] = &[
        "a", "an", "the", "of", "to", "is", "are", "was", "be", "for", "if", "or", "and", "not",
        "no", "in", "on", "with", "from", "must", "should", "too", "used", "as", "by", "when",
        "that", "str", "de",
    ];
    const MIN_PLAIN_WORDS: usize = 3;
    let words: Vec<&str> = value.split_whitespace().collect();
    let is_prose = |word: &&str| {
        let word = word.to_ascii_lowercase();
        PROSE.contains(&&*word) || NOT_VALUES.contains(&&*word) || names::is_a_secrets_word(&word)
    };
    let is_code =
        value.contains(|c: char| "(){}[]<>=,;:|`\"\\".contains(c)) || value.ends_with('.');
    let is_a_list_of_words = words.len() >= MIN_PLAIN_WORDS && !value.contains(char::is_uppercase);
    let has_a_number =
        value.contains(|c: char| c.is_ascii_digit()) && value.starts_with(char::is_alphabetic);
    value.is_ascii()
        && !is_code
        && !words.iter().any(is_prose)
        && (is_a_list_of_words || has_a_number)
}
