//! Telling code from a secret that is written without quotes.

use super::names;
use super::values::{Form, is_made_of_words, runs_of_digits};

/// With one of these as its last word, a name in code is a type.
const TYPE_ENDINGS: &[&str] = &[
    "array", "buffer", "str", "string", "bytes", "type", "hash", "data", "pair", "der", "pem",
    "ref", "stream", "int", "uint", "usize", "t",
];

/// Letters, brackets and signs in an order that no language has, but a generated password does.
pub fn is_garbled(word: &str) -> bool {
    const MIN_BYTES: usize = 8;
    const MIN_SCRAPS: usize = 4;
    const LETTERS_OF_A_SCRAP: usize = 3;
    const LETTERS_OF_A_WORD: usize = 7;
    let has_both_cases = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    let is_code = word.contains(['"', '\'', '`', '\\'])
        || word.contains("::")
        || ["${", "$(", "{{", "[]", "map["]
            .iter()
            .any(|start| word.starts_with(start));
    if word.len() < MIN_BYTES || !has_both_cases || is_code {
        return false;
    }
    let words = names::words(word);
    let letters: usize = words.iter().map(String::len).sum();
    let is_in_scraps = words.len() >= MIN_SCRAPS && letters < words.len() * LETTERS_OF_A_SCRAP;
    let is_odd = |[first, second]: &[u8; 2]| {
        let goes_on_after_a_bracket = b")]}".contains(first) && second.is_ascii_alphanumeric();
        goes_on_after_a_bracket || b"#@%^~$".contains(second)
    };
    let has_a_word = words.iter().any(|word| word.len() >= LETTERS_OF_A_WORD);
    let is_a_type =
        word.trim_end_matches([',', ';']).ends_with('>') && word.starts_with(char::is_uppercase);
    (is_in_scraps && !is_a_type) || (!has_a_word && word.as_bytes().array_windows().any(is_odd))
}

/// A call, an index, a generic type, or what starts with an operator.
pub fn is_an_expression(value: &str, form: Form) -> bool {
    let code = value.trim_start_matches(['&', '*', '!', '(', '[', '{', '|', '@', '.']);
    let path_end = code
        .find(|c: char| !c.is_ascii_alphanumeric() && !"_.:?$!".contains(c))
        .unwrap_or(code.len());
    let (path, rest) = code.split_at(path_end);
    let follows_a_type = form != Form::Variable && rest.starts_with(['<', '{']);
    let is_applied = follows_a_type || rest.starts_with(['(', '[']) || rest.starts_with("->");
    let starts_with_a_bracket = value.starts_with(['(', '[', '{', '|']);
    if path.is_empty() {
        return starts_with_a_bracket || code.starts_with('\'');
    }
    let is_a_member = rest.is_empty()
        && (path.contains("::")
            || ["self.", "this.", "process.", "os.", "settings.", "config."]
                .iter()
                .any(|owner| path.starts_with(owner)));
    let is_an_array = value.starts_with("[0");
    let is_generated = path.contains(char::is_uppercase)
        && path.contains(|c: char| c.is_ascii_digit())
        && !path.contains([':', '.'])
        && rest.starts_with('(')
        && !rest.ends_with([')', '(']);
    if is_generated && !rest.contains(['"', '\'', '&']) {
        return false;
    }
    is_a_member
        || is_an_array
        || (is_applied && path.contains("::"))
        || ((is_applied || starts_with_a_bracket) && is_a_path(path))
}

/// As `config.db2.password` and `Ed25519PrivateKey::new` are.
fn is_a_path(text: &str) -> bool {
    const MAX_SHORT_NAME: usize = 3;
    let is_a_name = |part: &str| {
        let letters: String = part.replace(|c: char| c.is_ascii_digit(), "_");
        let is_lower_case = !part.contains(|c: char| c.is_ascii_uppercase());
        !part.starts_with(|c: char| c.is_ascii_digit())
            && ((is_lower_case && part.len() <= MAX_SHORT_NAME)
                || (is_made_of_words(&letters) && runs_of_digits(part) <= 1))
    };
    text.split(['.', ':', '?', '$', '!'])
        .filter(|part| !part.is_empty())
        .all(is_a_name)
}

/// A variable or a type. A single word in lower case is one only among code.
pub fn is_a_name_in_code(value: &str, form: Form) -> bool {
    let name = value
        .trim_start_matches(['&', '*', '!', '@', ':'])
        .trim_end_matches(['?', '!']);
    if ["int8", "int16", "int32", "int64", "uint8_t"]
        .iter()
        .any(|end| name.ends_with(end))
    {
        return true;
    }
    if !name
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_.?$".contains(&byte))
        || !is_a_path(name)
    {
        return false;
    }
    let words = names::words(name);
    let has_digits = name.contains(|c: char| c.is_ascii_digit());
    let ends_in_a_digit = name.ends_with(|c: char| c.is_ascii_digit());
    let is_a_type_or_a_secret = words
        .last()
        .is_some_and(|last| TYPE_ENDINGS.contains(&&**last) || names::is_a_secrets_word(last));
    let ends_in_a_number =
        name.trim_end_matches(|c: char| c.is_ascii_digit()).len() + 1 < name.len();
    let has_parts = name.contains(['_', '.']);
    let is_a_variable_among_code =
        form == Form::Expression && has_parts && !name.contains(char::is_uppercase);
    match form {
        _ if ends_in_a_number => is_a_variable_among_code,
        Form::Setting if ends_in_a_digit => is_a_type_or_a_secret && has_parts,
        _ if has_digits => is_a_type_or_a_secret || is_a_variable_among_code,
        Form::Setting => {
            words.len() > 1
                || is_a_type_or_a_secret
                || name.starts_with(char::is_uppercase)
                || name != value
        }
        _ => true,
    }
}
