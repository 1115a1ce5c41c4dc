//! Tokens that their own form gives away.

use super::shape_table::Alphabet::{
    self, Alphanumeric, Capitals, Dotted, Generated, Hexadecimal, Name,
};
use super::shape_table::{BEARER, SHAPES, TELEGRAM};
use super::values::{has_a_random_part, is_made_of_words};
use super::{is_name_byte, run};
use std::ops::Range;

const SHORTEST_TOKEN: usize = 15;

/// For each first byte, a bit for each second one that a shape starts with. So most words cost one look-up.
const STARTS: [u128; 128] = {
    let mut table = [0; 128];
    let mut row = 0;
    while row < SHAPES.len() {
        let prefix = SHAPES[row].0.as_bytes();
        table[prefix[0] as usize] |= 1 << prefix[1];
        row += 1;
    }
    table
};

impl Alphabet {
    fn has(self, byte: u8) -> bool {
        match self {
            Hexadecimal => byte.is_ascii_hexdigit(),
            Capitals => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alphanumeric => byte.is_ascii_alphanumeric(),
            Name | Generated => is_name_byte(byte),
            Dotted => is_name_byte(byte) || b".+/=~".contains(&byte),
        }
    }
}

/// The token that starts with the letter or digit at `start`.
pub fn at(text: &str, start: usize, searched_to: &mut usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let second = *bytes.get(start + 1).filter(|byte| byte.is_ascii())?;
    if STARTS[usize::from(bytes[start])] >> second & 1 == 0 {
        return None;
    }
    let is_cut_short = bytes
        .get(start..start + SHORTEST_TOKEN)?
        .iter()
        .any(|byte| matches!(byte, 0..=b' ' | b'"' | b'(' | b')' | b',' | b';'));
    if is_cut_short && !bytes[start..].starts_with(BEARER.as_bytes()) {
        return None;
    }
    let &(prefix, least, alphabet) = SHAPES
        .iter()
        .find(|(prefix, ..)| bytes[start..].starts_with(prefix.as_bytes()))?;
    if prefix == TELEGRAM && !matches!(bytes[..start], [.., b'0'..=b'9', b':']) {
        return None;
    }
    let body = start + prefix.len();
    let end = run(bytes, body, |byte| alphabet.has(byte));
    if end - body < least {
        return None;
    }
    // As `npm_config_registry` is. A token of one case may lack digits by chance, and has no separators.
    let has_separators = text[body..end].contains(['_', '-', '.']);
    let has_one_case = !text[body..end].contains(char::is_uppercase)
        || !text[body..end].contains(char::is_lowercase);
    let is_a_name = match alphabet {
        Generated => !has_a_random_part(&text[body..end]),
        _ => {
            has_separators
                && has_one_case
                && is_made_of_words(text[body..end].trim_end_matches('='))
        }
    };
    if is_a_name {
        *searched_to = end;
        return None;
    }
    Some(if prefix == BEARER {
        body..end
    } else {
        start..end
    })
}
