//! File names in diff headers: quoting, timestamps and prefixes.

/// How many spaces of a `diff --git` line are tried as the one between its two names.
const MAX_SPLITS: usize = 64;

/// Undoes git's C-style quoting.
pub fn unquote(name: &str) -> String {
    let Some(inner) = name
        .strip_prefix('"')
        .and_then(|name| name.strip_suffix('"'))
    else {
        return name.into();
    };
    let mut bytes = Vec::new();
    let mut rest = inner.bytes();
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        bytes.push(match rest.next() {
            None => byte,
            Some(first @ b'0'..=b'3') => {
                let octal_digits = [Some(first), rest.next(), rest.next()]
                    .into_iter()
                    .flatten();
                octal_digits.fold(0, |value, digit| (value << 3) | (digit & 0b111))
            }
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(other) => other,
        });
    }
    crate::text::input::lossy(bytes)
}

/// The name on a `---` or `+++` line; `None` where the file is absent.
pub fn of_name_line(rest: &str) -> Option<String> {
    let (name, time) = rest.split_once('\t').unwrap_or((rest, ""));
    // `diff -N` dates an absent file at the epoch, in local time.
    let time = time
        .parse::<jiff::Timestamp>()
        .or_else(|_| time.replace(" +", "+").replace(" -", "-").parse());
    let is_absent =
        name == "/dev/null" || time.is_ok_and(|time| time == jiff::Timestamp::UNIX_EPOCH);
    (!is_absent).then(|| unquote(name.trim_end()))
}

/// The path that two names of one file share, without prefixes such as `a/` and `b/`, or `old/` and `new/`.
pub fn shared<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    if old == new {
        return Some(new.trim_start_matches("./"));
    }
    let equal = old
        .rsplit('/')
        .zip(new.rsplit('/'))
        .take_while(|(old, new)| old == new);
    let length: usize = equal.map(|(part, _)| part.len() + 1).sum();
    Some(new[new.len() - length.checked_sub(1)?..].trim_start_matches('/'))
}

/// The path of a `diff --git` line whose two names are of one file. Names may hold spaces.
pub fn of_git_header(names: &str) -> Option<String> {
    let splits = names
        .match_indices(' ')
        .take(MAX_SPLITS)
        .map(|(at, _)| (unquote(&names[..at]), unquote(&names[at + 1..])));
    splits
        .filter_map(|(old, new)| shared(&old, &new).map(str::to_owned))
        .max_by_key(String::len)
}

/// For a name with no partner to compare it with.
pub fn without_prefix(name: &str) -> String {
    ["a/", "b/", "./"]
        .iter()
        .find_map(|prefix| name.strip_prefix(prefix))
        .unwrap_or(name)
        .into()
}
