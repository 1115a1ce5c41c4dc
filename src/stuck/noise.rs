//! What changes between two runs of one command without meaning anything. Other numbers are kept: they may be progress.

use std::ops::Range;

const TIME_UNITS: &[&str] = &[
    "s",
    "ms",
    "us",
    "µs",
    "μs",
    "ns",
    "m",
    "h",
    "sec",
    "secs",
    "second",
    "seconds",
    "millis",
    "milliseconds",
    "min",
    "mins",
    "minute",
    "minutes",
    "sek",
    "sekunden",
    "seg",
    "segundos",
    "secondes",
    "secondi",
    "с",
    "мс",
    "сек",
    "секунд",
    "секунды",
];
/// Scripts that put no space after a unit.
const JOINED_TIME_UNITS: &[&str] = &["秒", "毫秒", "ミリ秒", "초"];
/// A number that follows a word ending in one of these is a process, a clock reading or a client's own count.
const LABELS: &[&str] = &[
    "pid",
    "pgid",
    "tid",
    "process",
    "prozess",
    "node",
    "thread",
    "goroutine",
    "_tokens",
    "provided offset",
    "time",
    "timestamp",
    "duration",
    "elapsed",
    "took",
    "_ms",
    "seed",
    "attempt",
    "retry",
    "进程",
    "プロセス",
];
/// In a call, how long it waits does not make it another call.
const WAIT_LABELS: &[&str] = &["sleep", "timeout", "_ms", "seconds"];
const TEMP_FOLDERS: &[&str] = &["/tmp/", "/var/folders/"];
const MAX_PATH_BYTES: usize = 256;
/// The shortest run of hexadecimal digits that is taken for an id or an address.
const MIN_ID_LENGTH: usize = 8;
/// Where a UUID's dashes are, counted from the end of its first group.
const UUID_DASH_OFFSETS: [usize; 4] = [0, 5, 10, 15];
/// Enough for the longest unit, and the character that ends it.
const MAX_UNIT_CHARS: usize = 14;
/// How much punctuation may stand between a label and its number, as in `"pid": "7"`.
const MAX_LABEL_GAP: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    /// In a call, ids and numbers are arguments, and only waits and random paths are noise.
    Call,
    Result,
}

/// Appends `line` to `quiet` without its noise, and says whether it had any.
pub fn strip(line: &str, side: Side, quiet: &mut Vec<u8>) -> bool {
    let bytes = line.as_bytes();
    let mut copied = 0;
    let mut at = 0;
    while let Some(offset) = bytes[at..]
        .iter()
        .position(|&byte| byte.is_ascii_digit() || byte == b'/')
    {
        at += offset;
        let (noise, next) = match bytes[at] {
            b'/' => (random_path(line, at, side), at + 1),
            _ => noisy_number(line, at, copied, side),
        };
        at = noise.as_ref().map_or(next, |noise| noise.end.max(at + 1));
        if let Some(noise) = noise {
            quiet.extend_from_slice(&bytes[copied..noise.start]);
            copied = at;
        }
    }
    quiet.extend_from_slice(&bytes[copied..]);
    copied > 0
}

fn run_end(bytes: &[u8], from: usize, belongs: impl Fn(u8) -> bool) -> usize {
    from + bytes[from..]
        .iter()
        .take_while(|&&byte| belongs(byte))
        .count()
}

/// Through the last random-looking part of a path in a temporary folder.
fn random_path(line: &str, at: usize, side: Side) -> Option<Range<usize>> {
    let start = at
        + TEMP_FOLDERS
            .iter()
            .find(|folder| line[at..].starts_with(**folder))?
            .len();
    let reach = &line.as_bytes()[..line.len().min(start + MAX_PATH_BYTES)];
    let path = &line[start..run_end(reach, start, |byte| {
        byte.is_ascii_alphanumeric() || b"/._-".contains(&byte)
    })];
    let is_random = |part: &str, is_first: bool| {
        let stem = part.trim_start_matches('.');
        let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
        let changes = |word: &str| {
            word.as_bytes()
                .windows(2)
                .filter(|pair| class(&pair[0]) != class(&pair[1]))
                .count()
        };
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        let is_folder = !stem.contains('.');
        is_first
            && (stem.starts_with("tmp")
                || digits >= 4
                || part.split(['.', '-', '_']).any(|word| changes(word) >= 2))
            || digits > 0
                && (is_first && (is_folder || side == Side::Result) || part.starts_with("pytest-"))
            || is_folder
                && part.len() >= 6
                && (stem.starts_with("tmp") || digits > 0 && changes(part) >= 3)
    };
    let mut end = start;
    let mut noise_end = None;
    for (index, part) in path.split('/').enumerate() {
        end += part.len() + usize::from(index > 0);
        if is_random(part, index == 0) {
            noise_end = Some(end);
        }
    }
    Some(start..noise_end?)
}

/// The noise around the digit at `at`, if any, and where to look next.
fn noisy_number(line: &str, at: usize, floor: usize, side: Side) -> (Option<Range<usize>>, usize) {
    let bytes = line.as_bytes();
    let word_start = at
        - bytes[floor..at]
            .iter()
            .rev()
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count();
    let word_end = run_end(bytes, at, |byte| byte.is_ascii_alphanumeric());
    let word = &bytes[word_start..word_end];
    let is_hex = word.len() >= MIN_ID_LENGTH && word.iter().all(u8::is_ascii_hexdigit);
    let opens_uuid = is_hex
        && UUID_DASH_OFFSETS
            .iter()
            .all(|offset| bytes.get(word_end + offset) == Some(&b'-'));
    let is_id = opens_uuid
        || is_hex && word.iter().any(u8::is_ascii_alphabetic)
        || word.starts_with(b"0x") && word.len() >= MIN_ID_LENGTH;
    if is_id && side == Side::Result {
        return (
            Some(
                word_start..run_end(bytes, word_end, |byte| {
                    byte.is_ascii_hexdigit() || byte == b'-'
                }),
            ),
            word_end,
        );
    }
    let digits_end = run_end(bytes, at, |byte| byte.is_ascii_digit());
    if word_start < at {
        return (None, word_end);
    }
    let fits = |pattern: &[u8]| {
        let text = bytes.get(digits_end..digits_end + pattern.len());
        text.is_some_and(|text| {
            text.iter()
                .zip(pattern)
                .all(|(byte, wanted)| byte == wanted || *wanted == b'0' && byte.is_ascii_digit())
        })
    };
    let digits = digits_end - at;
    let is_date = digits == 4 && (fits(b"-00-00") || fits(b"/00/00"));
    let dates_a_time = is_date
        && matches!(
            bytes.get(digits_end + 6..digits_end + 8),
            Some([b'T' | b' ', b'0'..=b'2'])
        );
    let is_epoch = matches!(digits, 10 | 13) && matches!(&bytes[at..at + 2], b"17" | b"18" | b"19");
    let is_a_time = digits <= 2 && fits(b":00:00") || dates_a_time || is_epoch;
    if is_a_time && side == Side::Result {
        return (
            Some(
                at..run_end(bytes, at, |byte| {
                    byte.is_ascii_digit() || b"-/:.,_TZ+".contains(&byte)
                }),
            ),
            word_end,
        );
    }
    let has_fraction = fits(b".0") || fits(b",0");
    let number_end = if has_fraction {
        run_end(bytes, digits_end + 1, |byte| byte.is_ascii_digit())
    } else {
        digits_end
    };
    if side == Side::Call && follows_label(&bytes[..at], WAIT_LABELS) {
        return (Some(at..number_end), word_end.max(number_end));
    }
    if side == Side::Result {
        if let Some(unit) = unit_length(&line[number_end..]) {
            return (Some(at..number_end + unit), word_end);
        }
        let is_bracketed = digits >= 3
            && at >= 2
            && matches!(
                (&bytes[at - 2..at], bytes.get(digits_end)),
                ([_, b'['], Some(b']')) | ([b' ', b'('], Some(b')')) | (b"==", Some(b'='))
            )
            && (bytes[at - 1] != b'(' || bytes[..at - 2].ends_with(b"'"));
        if is_bracketed || follows_label(&bytes[..at], LABELS) {
            return (Some(at..number_end), word_end);
        }
    }
    (None, word_end.max(number_end))
}

/// The length of the unit of time or speed that `text` starts with.
fn unit_length(text: &str) -> Option<usize> {
    let unit = text.strip_prefix(' ').unwrap_or(text);
    let length = unit
        .char_indices()
        .take(MAX_UNIT_CHARS)
        .find(|(_, c)| !c.is_alphabetic())
        .map_or(unit.len(), |(at, _)| at);
    let (word, after) = unit.split_at(length);
    let is_time = !word.is_empty()
        && (TIME_UNITS
            .iter()
            .any(|known| word.len() == known.len() && word.eq_ignore_ascii_case(known))
            && word != "M"
            || !word.is_ascii()
                && JOINED_TIME_UNITS
                    .iter()
                    .any(|known| word.starts_with(known)));
    let is_speed =
        !word.is_empty() && after.starts_with("/s") && !after[2..].starts_with(char::is_alphabetic);
    (is_time || is_speed).then_some(text.len() - after.len())
}

fn follows_label(before: &[u8], labels: &[&str]) -> bool {
    let gap = before
        .iter()
        .rev()
        .take(MAX_LABEL_GAP)
        .take_while(|byte| b" :=#\"[(".contains(byte))
        .count();
    let before = &before[..before.len() - gap];
    let ends = |label: &&str| {
        before.len() >= label.len()
            && before[before.len() - label.len()..].eq_ignore_ascii_case(label.as_bytes())
    };
    gap > 0 && labels.iter().any(ends)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quiet(line: &str) -> Vec<u8> {
        let mut quiet = Vec::new();
        strip(line, Side::Result, &mut quiet);
        quiet
    }

    #[test]
    fn noise_is_ignored_and_other_numbers_are_not() {
        for (one, other, is_same) in [
            (
                "2027-01-02T13:01:17.910Z down",
                "2027-01-03T01:59:00.002Z down",
                true,
            ),
            (
                "log: _logs/2027-01-02T13_01_17_910Z-debug.log",
                "log: _logs/2027-01-02T13_02_00_001Z-debug.log",
                true,
            ),
            (
                "[9:01:17] 1 failed in 0.52s",
                "[10:01:19] 1 failed in 12.1s",
                true,
            ),
            ("real 0m1.204s", "real 1m0.001s", true),
            (
                "Dauer: 1,5 Sekunden, 耗时 3.2 秒",
                "Dauer: 2,25 Sekunden, 耗时 14 秒",
                true,
            ),
            (
                "Process Group PGID: 15065 (node:41)",
                "Process Group PGID: 99 (node:4242)",
                true,
            ),
            (
                "thread 'a' (4120) panicked",
                "thread 'a' (4177) panicked",
                true,
            ),
            ("<Foo at 0x7f3a91bc20>", "<Foo at 0x7f0000aa10>", true),
            (
                "id 11111111-2222-4333-8444-555555555555",
                "id cab82623-7550-4a41-9a99-28981348942b",
                true,
            ),
            ("in /tmp/tmpab_cd/x.py", "in /tmp/tmp8k2j9x/x.py", true),
            (
                "/tmp/pytest-of-me/pytest-3/t",
                "/tmp/pytest-of-me/pytest-14/t",
                true,
            ),
            ("12 failed in 1s", "11 failed in 1s", false),
            (
                "migrated 1200 of 9000 rows (13%)",
                "migrated 1300 of 9000 rows (14%)",
                false,
            ),
            ("loss 0.532", "loss 0.498", false),
            ("a.rs:10:12: oops", "a.rs:11:12: oops", false),
            ("/tmp/project/src/f1.py", "/tmp/project/src/f2.py", false),
        ] {
            assert_eq!(quiet(one) == quiet(other), is_same, "{one} and {other}");
        }
    }

    #[test]
    fn stripping_only_ever_removes() {
        let parts = [
            "/tmp/", "tmp", "12", ":00", "-01", "2027", ".", "秒", " ", "s", "pid ", "0x",
            "abcdef12", "[", "]", "é",
        ];
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..20_000 {
            let line: String = (0..random.usize(..12))
                .map(|_| parts[random.usize(..parts.len())])
                .collect();
            let mut rest = line.bytes();
            assert!(
                quiet(&line)
                    .iter()
                    .all(|&kept| rest.any(|byte| byte == kept)),
                "{line}"
            );
        }
    }
}
