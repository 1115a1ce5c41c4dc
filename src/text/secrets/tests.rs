use super::shape_table::SHAPES;
use crate::text::redact::{CleanJson, MARK, redact};
use fastrand::Rng;
use serde_json::json;

/// Each vendor's token as it formats it, independent of `SHAPES`. `{36a}` stands for 36 made-up characters; see
/// `alphabet`. So the repository holds nothing for a scanner to find. What is before a `«` is not masked.
fn formats() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("../../../testdata/secrets/formats.txt").lines();
    lines.map(|line| line.split_once(": ").unwrap())
}

fn alphabet(code: char) -> Vec<char> {
    let alphanumeric = ('A'..='Z').chain('a'..='z').chain('0'..='9');
    match code {
        'd' => ('0'..='9').collect(),
        'x' => ('0'..='9').chain('a'..='f').collect(),
        'a' => alphanumeric.collect(),
        // Base 64 for URLs, and base 32.
        'u' => alphanumeric.chain(['-', '_']).collect(),
        'B' => ('A'..='Z').chain('2'..='7').collect(),
        _ => panic!("no alphabet {code}"),
    }
}

fn made_up(format: &str, random: &mut Rng) -> String {
    let mut token = String::new();
    let mut rest = format;
    while let Some((literal, after)) = rest.split_once('{') {
        let (field, after) = after.split_once('}').unwrap();
        let (length, code) = field.split_at(field.len() - 1);
        let alphabet = alphabet(code.parse().unwrap());
        token += literal;
        for _ in 0..length.parse().unwrap() {
            token.push(*random.choice(&alphabet).unwrap());
        }
        rest = after;
    }
    token + rest
}

#[test]
fn every_vendors_token_is_redacted_whole_wherever_it_stands() {
    let mut random = Rng::with_seed(1);
    for (vendor, format) in formats() {
        let (kept, format) = format.split_once('«').unwrap_or(("", format));
        for before in ["", "key ", "\\n", "\x1b[32m", "語", "x=\""] {
            let text = format!("{before}{kept}{} after", made_up(format, &mut random));
            let expected = format!("{before}{kept}{MARK} after");
            assert_eq!(redact(&text), expected, "{vendor}");
        }
    }
}

#[test]
fn every_token_shape_has_a_sample() {
    for (prefix, ..) in SHAPES {
        let has_sample =
            formats().any(|(_, format)| format.split('«').any(|part| part.starts_with(prefix)));
        assert!(
            has_sample,
            "add the format of {prefix} tokens to formats.txt"
        );
    }
}

#[test]
fn each_marked_value_is_masked_and_nothing_else() {
    let mut wrong = Vec::new();
    for case in cases(include_str!("../../../testdata/secrets/masked.txt")) {
        let mut random = Rng::with_seed(4);
        let text = case
            .replace("KEY_KIND", "PRIVATE KEY")
            .replace("␛", "\x1b")
            .replace("BASE64", &made_up("{64a}", &mut random));
        let parts = text.split(['«', '»']).enumerate();
        let expected: String = parts
            .map(|(at, part)| if at % 2 == 1 { MARK } else { part })
            .collect();
        let clean = redact(&text.replace(['«', '»'], "")).into_owned();
        if clean != expected || redact(&expected) != expected {
            wrong.push(format!("{case}\n    gave {clean}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn nearly_all_generated_passwords_are_masked_without_quotes() {
    let characters: Vec<char> = ('!'..='~').filter(|c| !"\"'`\\".contains(*c)).collect();
    let mut random = Rng::with_seed(6);
    for before in ["DB_PASSWORD=", "  password: ", "psql --password="] {
        let mut leaks = 0;
        for _ in 0..1000 {
            let password: String = (0..16)
                .map(|_| random.choice(&characters).unwrap())
                .collect();
            let clean = redact(&format!("{before}{password}\n")).into_owned();
            let shows_a_part = (0..12).any(|at| clean.contains(&password[at..at + 5]));
            leaks += usize::from(shows_a_part);
        }
        assert!(leaks <= 15, "{leaks} of 1000 after {before}");
    }
}

#[test]
fn ordinary_text_is_kept() {
    let texts = cases(include_str!("../../../testdata/secrets/kept.txt"))
        .map(|case| case.replace("KEY_KIND", "PRIVATE KEY"));
    let changed: Vec<String> = texts.filter(|text| redact(text) != *text).collect();
    assert!(changed.is_empty(), "{}", changed.join("\n"));
}

/// One to a line, in which `⏎` is a line break.
fn cases(file: &str) -> impl Iterator<Item = String> {
    file.lines().map(|line| line.replace('⏎', "\n"))
}

#[test]
fn json_is_masked_by_its_keys_and_as_a_command() {
    for (value, expected) in [
        (
            json!({"db": {"password": "two words", "user": "app"}}),
            json!({"db": {"password": MARK, "user": "app"}}),
        ),
        (
            json!({"name": "DB_PASSWORD", "value": "swordfish"}),
            json!({"name": "DB_PASSWORD", "value": MARK}),
        ),
        (
            json!({"api_keys": ["a1b2c3d4", "e5f6g7h8"], "db_password": {"type": "string", "value": "swordfish"}}),
            json!({"api_keys": [MARK, MARK], "db_password": {"type": "string", "value": MARK}}),
        ),
        (
            json!(["psql", "--password", "two words", "-h", "db"]),
            json!(["psql", "--password", MARK, "-h", "db"]),
        ),
        (
            json!(["mysql", "-uroot", "-pswordfish"]),
            json!(["mysql", "-uroot", "-p[REDACTED]"]),
        ),
        (
            json!(["curl", "-u", "me:swordfish"]),
            json!(["curl", "-u", "me:[REDACTED]"]),
        ),
        (
            json!(["sh", "-c", "DB_PASSWORD=swordfish make all"]),
            json!(["sh", "-c", "DB_PASSWORD=[REDACTED] make all"]),
        ),
        (
            json!({"token": "identifier", "max_tokens": "100000"}),
            json!({"token": "identifier", "max_tokens": "100000"}),
        ),
    ] {
        assert_eq!(*CleanJson::new(value), expected);
    }
}

#[test]
fn a_variables_value_is_masked_everywhere_unless_it_is_an_ordinary_word() {
    for (name, value, is_masked) in [
        ("POSTGRES_PASSWORD", "postgres", false),
        ("DB_PASSWORD", "change-me", false),
        ("DB_PASSWORD", "correct-horse-battery-staple", true),
        ("DB_PASSWORD", "hunter22", true),
        ("SECRET_KEY_BASE", "9f86d081884c7d65", true),
        ("TOKEN_FILE", "/run/token1234", false),
        ("PWD", "/home/me/shop2go", false),
        ("SSH_AUTH_SOCK", "/tmp/ssh-Xq3vB7/agent.1", false),
    ] {
        assert_eq!(
            super::is_secret_variable(name, value),
            is_masked,
            "{name}={value}"
        );
    }
}

#[test]
fn no_mix_of_any_syntax_panics() {
    let pieces = [
        "password",
        "name: ",
        "value",
        "{",
        "\"",
        "'",
        "\\",
        "\\u001b",
        "\\u00e9",
        "\x1b",
        "語",
        "é",
        "\n",
        "+",
        "12\t",
        "=",
        ":",
        " ",
        "(",
        "|",
        "<",
        ">",
        "</",
        "--token",
        "- ",
        "://",
        "@",
        "mysql -p",
        "-----END PRIVATE KEY-----",
        "Cookie",
        "kind: Secret\n",
        "data:\n",
        "  ",
        "<<E\n",
        "[",
        ",",
        "login(",
        "echo ",
        "| sudo -S",
        "@tcp(",
        "%3D",
        " is ",
        " or ",
        "&",
        "\\n",
        "a1b2c3d4",
    ];
    let mut random = Rng::with_seed(5);
    for _ in 0..40_000 {
        let text = mix(&pieces, &mut random);
        assert!(redact(&text).len() <= text.len() * MARK.len());
    }
}

/// Pieces of syntax that make no secret, in whatever order.
const HARMLESS: &[&str] = &[
    "sk-", "://", ":", "=", "語", "\x1b", "[", "\\", "\"", " ", "：", "word ",
];
/// Pieces that may, with those.
const SUSPECT: &[&str] = &[
    "@",
    "TOKEN",
    "a1b2c3d4",
    "Authorization",
    " --token ",
    "curl -u ",
];

fn mix(fragments: &[&str], random: &mut Rng) -> String {
    (0..random.usize(..14))
        .map(|_| *random.choice(fragments).unwrap())
        .collect()
}

#[test]
fn any_mix_of_harmless_fragments_is_kept() {
    let mut random = Rng::with_seed(2);
    for _ in 0..5000 {
        let text = mix(HARMLESS, &mut random);
        assert_eq!(redact(&text), text);
    }
}

#[test]
fn no_mix_of_fragments_hides_a_token_or_swallows_the_next_line() {
    let fragments = [HARMLESS, SUSPECT].concat();
    let mut random = Rng::with_seed(3);
    for _ in 0..5000 {
        let before = mix(&fragments, &mut random);
        let token = made_up("ghp_{36a}", &mut random);
        let after = mix(&fragments, &mut random);
        let text = format!("{before}\nkept {token} too\n{after}");
        let clean = redact(&text);
        assert!(
            clean.contains(&format!("\nkept {MARK} too\n")),
            "{text:?} gave {clean:?}"
        );
    }
}
