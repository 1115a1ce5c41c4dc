//! A config's text: JSON with comments and trailing commas, and what can be rescued when it is not.

use anyhow::{Result, bail};
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, Scanner, ScannerOptions, ast};
use serde_json::Value;

/// JSON with comments and trailing commas, and no other liberty.
pub const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};
/// No key lies deeper than `projects.PATH.verify`.
const MAX_KEY_DEPTH: usize = 3;

/// One value, and the names that lead to it.
#[derive(Clone)]
pub struct Entry {
    pub path: Vec<String>,
    pub value: Value,
}

/// `None` for a file with nothing but comments and spaces.
pub fn parse(text: &str) -> Result<Option<ast::Object<'_>>> {
    match jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &JSONC) {
        Ok(parsed) => match parsed.value {
            Some(ast::Value::Object(object)) => Ok(Some(object)),
            Some(_) => bail!("it is not a JSON object"),
            None => Ok(None),
        },
        Err(error) => bail!("it is not valid JSON: {error}"),
    }
}

/// The plain `name: value` pairs of a text that does not parse, so that a slip does not switch the gate off.
pub fn salvage(text: &str) -> Vec<Entry> {
    let tokens = tokens(text);
    let mut entries = Vec::new();
    let mut section: Vec<String> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if *token == Token::CloseBrace {
            section.pop();
        }
        let [name, Token::Colon, value, rest @ ..] = &tokens[index..] else {
            continue;
        };
        let name = match name {
            Token::String(name) => name.to_string(),
            Token::Word(name) => name.to_string(),
            _ => String::new(),
        };
        // Outside `projects`, these belong at the top, even if an object before them was never closed.
        let is_in_projects = section.first().is_some_and(|first| first == "projects");
        if !is_in_projects && (name == "mode" || name == "projects") {
            section.clear();
        }
        if *value == Token::OpenBrace {
            section.push(name);
        } else if section.len() < MAX_KEY_DEPTH
            && ends_a_value(rest)
            && let Some(value) = scalar(value)
        {
            let mut path = section.clone();
            path.push(name);
            entries.push(Entry { path, value });
        }
    }
    entries
}

/// Anything else means a stray quote, and that the value before it is only the start of what was written.
fn ends_a_value(rest: &[Token]) -> bool {
    matches!(
        rest,
        [] | [Token::Comma | Token::CloseBrace | Token::CloseBracket, ..] | [_, Token::Colon, ..]
    )
}

fn scalar(token: &Token) -> Option<Value> {
    match token {
        Token::String(text) => Some(text.as_ref().into()),
        Token::Word(word) => Some((*word).into()),
        Token::Boolean(flag) => Some((*flag).into()),
        Token::Number(number) => number.parse().ok(),
        _ => None,
    }
}

/// The tokens other than comments, skipping whatever is not a token.
fn tokens(mut text: &str) -> Vec<Token<'_>> {
    const MAX_SKIPS: usize = 100;
    let mut tokens = Vec::new();
    for _ in 0..MAX_SKIPS {
        let mut scanner = Scanner::new(text, &ScannerOptions::default());
        loop {
            match scanner.scan() {
                Ok(Some(Token::CommentLine(_) | Token::CommentBlock(_))) => {}
                Ok(Some(token)) => tokens.push(token),
                Ok(None) => return tokens,
                Err(_) => break,
            }
        }
        text = after_fault(text.get(scanner.token_start()..).unwrap_or_default());
    }
    tokens
}

fn after_fault(text: &str) -> &str {
    if text.starts_with("/*") {
        return "";
    }
    // A broken string or a shell-style comment costs its line; a stray character only itself.
    if text.starts_with(['"', '\'', '#']) {
        return text.split_once('\n').map_or("", |(_, rest)| rest);
    }
    let mut characters = text.chars();
    characters.next();
    characters.as_str()
}
