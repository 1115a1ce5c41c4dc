//! Where the secrets in a text are. One pass and no regex, since every hook runs it.

use super::terminal::escape_length;
use std::ops::Range;

/// Token shapes: a prefix, and the least number of token characters after it.
const TOKENS: &[(&str, usize)] = &[
    ("sk-", 16),         // OpenAI, Anthropic, OpenRouter
    ("sk_live_", 16),    // Stripe
    ("sk_test_", 16),    // Stripe
    ("rk_live_", 16),    // Stripe
    ("whsec_", 20),      // Stripe webhooks
    ("ghp_", 20),        // GitHub
    ("gho_", 20),        // GitHub
    ("ghu_", 20),        // GitHub
    ("ghs_", 20),        // GitHub
    ("ghr_", 20),        // GitHub
    ("github_pat_", 20), // GitHub
    ("glpat-", 20),      // GitLab
    ("gsk_", 30),        // Groq
    ("xoxb-", 10),       // Slack
    ("xoxp-", 10),       // Slack
    ("xoxa-", 10),       // Slack
    ("xoxs-", 10),       // Slack
    ("xapp-", 10),       // Slack
    ("xai-", 30),        // xAI
    ("AKIA", 16),        // AWS
    ("ASIA", 16),        // AWS
    ("AIza", 30),        // Google
    ("ya29.", 20),       // Google OAuth
    ("npm_", 30),        // npm
    ("pypi-", 40),       // PyPI
    ("hf_", 30),         // Hugging Face
    ("dop_v1_", 40),     // DigitalOcean
    ("SG.", 40),         // SendGrid
    ("eyJ", 30),         // JSON Web Token
    ("Bearer ", 16),     // any bearer token
];

/// Which bytes start a token shape, so that most words cost one look-up.
const STARTS_TOKEN: [bool; 256] = {
    let (mut table, mut row) = ([false; 256], 0);
    while row < TOKENS.len() {
        table[TOKENS[row].0.as_bytes()[0] as usize] = true;
        row += 1;
    }
    table
};

const SECRET_ENDINGS: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "credential",
    "credentials",
    "apikey",
    "api_key",
    "api-key",
    "secret_key",
    "secretkey",
    "access_key",
    "private_key",
    "privatekey",
];

fn ends_with(name: &[u8], ending: &str) -> bool {
    name.len() >= ending.len()
        && name[name.len() - ending.len()..].eq_ignore_ascii_case(ending.as_bytes())
}

fn is_secret_name(name: &[u8]) -> bool {
    SECRET_ENDINGS.iter().any(|ending| ends_with(name, ending))
        || ["_KEY", "_PASS", "_PWD", "_PAT"]
            .iter()
            .any(|ending| name.ends_with(ending.as_bytes()))
}

pub fn is_secret_variable(name: &str, value: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let names_a_place = ["_FILE", "_PATH", "_DIR", "_URL", "_ENV", "_ID"]
        .iter()
        .any(|end| name.ends_with(end));
    let inner_word = name
        .split('_')
        .any(|word| matches!(word, "TOKEN" | "SECRET" | "PASSWORD"));
    let secret = is_secret_name(name.as_bytes()) || inner_word || name.contains("API_KEY");
    // A short value made of letters alone, such as `true` or `secret`, is also an ordinary word.
    let distinctive = value.len() >= 8
        || value.len() >= 6 && !value.bytes().all(|byte| byte.is_ascii_alphabetic());
    secret && !names_a_place && distinctive
}

fn run(bytes: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + bytes[from..]
        .iter()
        .take_while(|&&byte| belongs(byte))
        .count()
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

pub fn spans(text: &str) -> Vec<Range<usize>> {
    let (bytes, mut spans, mut at) = (text.as_bytes(), Vec::new(), 0);
    // A rejected candidate is not searched again from inside, which keeps the pass linear.
    let (mut tokens_from, mut values_from) = (0, 0);
    while at < bytes.len() {
        let (found, next) = match bytes[at] {
            0x1b => (None, at + escape_length(&bytes[at..]).min(24)),
            b'\\' if matches!(bytes.get(at + 1), Some(b'n' | b't' | b'r')) => (None, at + 2),
            b'-' if bytes[at..].starts_with(b"-----BEGIN ") => (private_key(bytes, at), at + 1),
            b'-' if at >= values_from && at > 0 && bytes[at - 1] == b' ' => {
                (flag_value(bytes, at, &mut values_from), at + 1)
            }
            0xef if at >= values_from && bytes[at..].starts_with("：".as_bytes()) => {
                (assigned_value(bytes, at, &mut values_from), at + 3)
            }
            b':' if bytes[at..].starts_with(b"://") => (url_password(bytes, at + 3), at + 3),
            b':' | b'=' if at >= values_from => {
                (assigned_value(bytes, at, &mut values_from), at + 1)
            }
            first if first.is_ascii_alphanumeric() => {
                let candidate = STARTS_TOKEN[first as usize] && at >= tokens_from;
                let found = if candidate {
                    token(bytes, at, &mut tokens_from)
                } else {
                    None
                };
                (found, run(bytes, at, |byte| byte.is_ascii_alphanumeric()))
            }
            _ => (None, at + 1),
        };
        at = found.as_ref().map_or(next, |span| span.end.max(next));
        spans.extend(found);
    }
    spans
}

fn token(bytes: &[u8], at: usize, searched_to: &mut usize) -> Option<Range<usize>> {
    let starts = |prefix: &str| {
        prefix.as_bytes()[0] == bytes[at] && bytes[at..].starts_with(prefix.as_bytes())
    };
    let (prefix, least) = TOKENS.iter().find(|(prefix, _)| starts(prefix))?;
    let dotted = matches!(*prefix, "eyJ" | "SG." | "ya29." | "Bearer ");
    let start = at + prefix.len();
    let end = run(bytes, start, |byte| {
        is_name_byte(byte) || dotted && b".+/=~".contains(&byte)
    });
    let body = &bytes[start..end];
    // Lower-case words joined by dashes or underscores are a name, such as `npm_config_registry`.
    let reads_as_name = body
        .iter()
        .all(|byte| matches!(byte, b'a'..=b'z' | b'-' | b'_'))
        && body
            .split(|byte| !byte.is_ascii_lowercase())
            .all(|word| word.len() < 16);
    if reads_as_name {
        *searched_to = end;
    }
    (body.len() >= *least && !reads_as_name).then_some(if *prefix == "Bearer " {
        start..end
    } else {
        at..end
    })
}

/// From the header through the footer; without a footer, through the last line that could be key material.
fn private_key(bytes: &[u8], at: usize) -> Option<Range<usize>> {
    let label_end = run(bytes, at + 11, |byte| {
        byte.is_ascii_uppercase() || byte == b' '
    });
    memchr::memmem::find(&bytes[at..label_end], b"PRIVATE KEY")?;
    let body = run(bytes, label_end, |byte| byte == b'-');
    let reach = &bytes[body..bytes.len().min(body + 16_384)];
    let end = match memchr::memmem::find(reach, b"-----END ") {
        Some(footer) => {
            let label_end = run(bytes, body + footer + 9, |byte| {
                byte.is_ascii_uppercase() || byte == b' '
            });
            run(bytes, label_end, |byte| byte == b'-')
        }
        None => run(bytes, body, |byte| {
            byte.is_ascii_alphanumeric() || b"+/=\r\n\\".contains(&byte)
        }),
    };
    Some(at..end)
}

fn url_password(bytes: &[u8], authority: usize) -> Option<Range<usize>> {
    let end = run(bytes, authority, |byte| {
        byte > b' ' && !b"/\"'<>".contains(&byte)
    });
    let host = authority + memchr::memrchr(b'@', &bytes[authority..end])?;
    let password = authority + memchr::memchr(b':', &bytes[authority..host])? + 1;
    (password < host).then_some(password..host)
}

/// The value of a flag such as `--password`, or the password in curl's `-u NAME:PASSWORD`.
fn flag_value(bytes: &[u8], at: usize, searched_to: &mut usize) -> Option<Range<usize>> {
    let end = Some(run(bytes, at, is_name_byte)).filter(|&end| bytes.get(end) == Some(&b' '))?;
    if !matches!(&bytes[at..end], b"-u" | b"--user") {
        return assigned_value(bytes, end, searched_to);
    }
    memchr::memmem::find(&bytes[at.saturating_sub(400)..at], b"curl")?;
    let user = run(bytes, end, |byte| b" \"'\\".contains(&byte));
    let word_end = run(bytes, user, |byte| byte > b' ' && !b"\"'\\".contains(&byte));
    let password = user + memchr::memchr(b':', &bytes[user..word_end])? + 1;
    (password < word_end && bytes[password] != b'$').then_some(password..word_end)
}

/// The value after `NAME=` or `name:`, when the name says that it is a secret.
fn assigned_value(bytes: &[u8], sign: usize, searched_to: &mut usize) -> Option<Range<usize>> {
    let is_filler = |byte: u8| matches!(byte, b' ' | b'"' | b'\'' | b'\\');
    let name_end = sign
        - bytes[..sign]
            .iter()
            .rev()
            .take(3)
            .take_while(|&&byte| is_filler(byte))
            .count();
    let name_length = bytes[..name_end]
        .iter()
        .rev()
        .take(64)
        .take_while(|&&byte| is_name_byte(byte))
        .count();
    let name = &bytes[name_end - name_length..name_end];
    let is_header = ends_with(name, "authorization");
    if !is_header && !is_secret_name(name) {
        return None;
    }
    let start = run(
        bytes,
        sign + if bytes[sign].is_ascii() { 1 } else { 3 },
        is_filler,
    );
    let quoted = matches!(bytes[start - 1], b'"' | b'\'');
    let word_end = |from| {
        run(bytes, from, |byte| {
            byte > b' ' && !b"\"'\\`&,;".contains(&byte)
        })
    };
    let line_end = |from| {
        run(bytes, from, |byte| {
            byte >= b' ' && !b"\"'\\`".contains(&byte)
        })
    };
    let mut end = if quoted {
        line_end(start)
    } else {
        word_end(start)
    };
    let first = &bytes[start..end];
    if is_header && bytes.get(end) == Some(&b' ') {
        if ["bearer", "basic", "token", "apikey", "negotiate"]
            .iter()
            .any(|scheme| ends_with(first, scheme))
        {
            end = word_end(end + 1);
        } else if first.eq_ignore_ascii_case(b"digest") || first.starts_with(b"AWS4") {
            end = run(bytes, end, |byte| byte >= b' ');
        }
    }
    let value = &bytes[start..end];
    let is_variable =
        bytes[sign] == b'=' && name_end == sign && !name.iter().any(u8::is_ascii_lowercase);
    let is_code = value.iter().any(|byte| b"([{<".contains(byte))
        || !quoted && !is_variable && value.contains(&b'.');
    let is_random =
        value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
    let secret = match value.first()? {
        b'$' | b'=' | b':' => false,
        b'-' if bytes[sign] == b' ' => false,
        _ if value.ends_with(super::redact::MARK.as_bytes()) => false,
        _ if is_header => value.len() >= 6 && !value.contains(&b'('),
        _ if is_variable => value.len() >= 6 && !value.contains(&b'('),
        _ => value.len() >= 6 && is_random && !is_code && !value.contains(&b' '),
    };
    if !secret && value.len() > 256 {
        *searched_to = end;
    }
    secret.then_some(start..end)
}

#[cfg(test)]
mod tests {
    use super::TOKENS;
    use crate::text::redact::{MARK, redact};
    use fastrand::Rng;

    /// Tokens as their vendors format them, independent of `TOKENS`. `{36a}` stands for
    /// 36 made-up characters; see `alphabet`. So the source holds nothing for a scanner to find.
    const FORMATS: &[(&str, &str)] = &[
        ("OpenAI", "sk-{48a}"),
        ("OpenAI project", "sk-proj-{156u}"),
        ("Anthropic", "sk-ant-api03-{93u}AA"),
        ("OpenRouter", "sk-or-v1-{64x}"),
        ("Stripe live", "sk_live_{24a}"),
        ("Stripe test", "sk_test_{99a}"),
        ("Stripe restricted", "rk_live_{99a}"),
        ("Stripe webhook", "whsec_{32a}"),
        ("GitHub classic", "ghp_{36a}"),
        ("GitHub OAuth", "gho_{36a}"),
        ("GitHub app user", "ghu_{36a}"),
        ("GitHub app installation", "ghs_{36a}"),
        ("GitHub refresh", "ghr_{76a}"),
        ("GitHub fine-grained", "github_pat_{22a}_{59a}"),
        ("GitLab", "glpat-{20u}"),
        ("Groq", "gsk_{52a}"),
        ("Slack bot", "xoxb-{12d}-{13d}-{24a}"),
        ("Slack user", "xoxp-{12d}-{12d}-{13d}-{32x}"),
        ("Slack workspace", "xoxa-2-{12d}-{12d}-{12d}-{32x}"),
        ("Slack session", "xoxs-{12d}-{12d}-{12d}-{64x}"),
        ("Slack app", "xapp-1-A{10B}-{13d}-{64x}"),
        ("xAI", "xai-{80a}"),
        ("AWS", "AKIA{16B}"),
        ("AWS temporary", "ASIA{16B}"),
        ("Google", "AIza{35u}"),
        ("Google OAuth", "ya29.{160u}"),
        ("npm", "npm_{36a}"),
        ("PyPI", "pypi-AgEI{150u}"),
        ("Hugging Face", "hf_{34a}"),
        ("DigitalOcean", "dop_v1_{64x}"),
        ("SendGrid", "SG.{22u}.{43u}"),
        ("JSON Web Token", "eyJ{33u}.eyJ{71u}.{43u}"),
        ("OAuth bearer", "Bearer {20u}.{20a}+/=="),
    ];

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
        for (vendor, format) in FORMATS {
            let kept = if format.starts_with("Bearer ") {
                "Bearer "
            } else {
                ""
            };
            for before in ["", "key ", "\\n", "\x1b[32m", "語", "x=\""] {
                let text = format!("{before}{} after", made_up(format, &mut random));
                let expected = format!("{before}{kept}{MARK} after");
                assert_eq!(redact(&text), expected, "{vendor}");
            }
        }
    }

    #[test]
    fn every_token_shape_has_a_sample() {
        for (prefix, _) in TOKENS {
            let has_sample = FORMATS.iter().any(|(_, format)| format.starts_with(prefix));
            assert!(has_sample, "add the format of {prefix} tokens to FORMATS");
        }
    }

    #[test]
    fn secrets_are_told_by_their_surroundings() {
        for (text, expected) in [
            ("postgres://app:p@ss@db/x", "postgres://app:[REDACTED]@db/x"),
            (
                "-H 'Authorization: Basic dXNlcg==' x",
                "-H 'Authorization: [REDACTED]' x",
            ),
            (
                r#"{"authorization":"Token abcdef"}"#,
                r#"{"authorization":"[REDACTED]"}"#,
            ),
            ("DB_PASSWORD=swordfish make", "DB_PASSWORD=[REDACTED] make"),
            (
                "mysql --password flagPw77 -h db",
                "mysql --password [REDACTED] -h db",
            ),
            (
                "curl -s -u 'admin:letmein' x",
                "curl -s -u 'admin:[REDACTED]' x",
            ),
            ("password：cjkPw442 x", "password：[REDACTED] x"),
            ("x?api_key=abc123def&y=1", "x?api_key=[REDACTED]&y=1"),
            (
                "a -----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY----- b",
                "a [REDACTED] b",
            ),
            ("-----BEGIN PRIVATE KEY-----\nMIIEvQ\nIBADAN", "[REDACTED]"),
        ] {
            assert_eq!(redact(text), expected);
            assert_eq!(redact(expected), expected);
        }
    }

    #[test]
    fn ordinary_text_is_kept() {
        for text in [
            "max_tokens=4096 MAX_TOKENS=100000 token=self.token2 password = get_password(1)",
            "task-management-system-overview sk-learn-is-a-long-package-name API_KEY=$OTHER",
            "http://localhost:8080/a@b git@example.com:a/b.git -----BEGIN CERTIFICATE-----",
            "docker run -u 1000:1000 --token --retries3 --password prompt",
            "if token == other1: Token::Identifier2",
        ] {
            assert_eq!(redact(text), text);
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
}
