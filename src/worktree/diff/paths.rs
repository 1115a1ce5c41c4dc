//! File names in diff headers: quoting, timestamps and prefixes.

/// Undoes git's C-style quoting.
pub fn unquote(name: &str) -> String {
    let Some(inner) = name
        .strip_prefix('"')
        .and_then(|name| name.strip_suffix('"'))
    else {
        return name.into();
    };
    let (mut bytes, mut rest) = (Vec::new(), inner.bytes());
    while let Some(byte) = rest.next() {
        bytes.push(match (byte == b'\\').then(|| rest.next()).flatten() {
            None => byte,
            Some(first @ b'0'..=b'3') => rest
                .by_ref()
                .take(2)
                .fold(first & 7, |value, digit| value << 3 | digit & 7),
            Some(b't') => b'\t',
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(other) => other,
        });
    }
    crate::text::input::lossy(bytes)
}

/// The name on a `---` or `+++` line; `None` where the file is absent.
pub fn side(rest: &str) -> Option<String> {
    let (name, time) = rest.split_once('\t').unwrap_or((rest, ""));
    // `diff -N` dates an absent file at the epoch, in local time.
    let at_epoch = time
        .parse::<jiff::Timestamp>()
        .or_else(|_| time.replace(" +", "+").replace(" -", "-").parse());
    (name != "/dev/null" && !at_epoch.is_ok_and(|time| time == jiff::Timestamp::UNIX_EPOCH))
        .then(|| unquote(name.trim_end()))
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
        .take(64)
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
