//! The pieces of text that many runners print alike.

/// Splits `12 passed` into 12 and ` passed`.
pub fn leading_number(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    // Parsed narrow and summed wide, so that no sum of printed numbers overflows.
    let number: u32 = text[..digits].parse().ok()?;
    Some((number.into(), &text[digits..]))
}

/// The sum of the counts with one of these labels, in a list such as `1 failed, 3 passed (4)`.
/// A label matches by its start, so `error` also finds `2 errors`.
pub fn count_of(list: &str, labels: &[&str]) -> u64 {
    list.split([',', ';', '|'])
        .filter_map(|item| leading_number(item.trim_start()))
        .filter(|(_, rest)| {
            let rest = rest.trim_start();
            labels.iter().any(|label| rest.starts_with(label))
        })
        .map(|(count, _)| count)
        .sum()
}

/// The sum of the values with one of these keys, in a list such as `failures=1, errors=2`.
pub fn value_of(list: &str, keys: &[&str]) -> u64 {
    list.split(',')
        .filter_map(|item| item.split_once(['=', ':']))
        .filter(|(key, _)| keys.contains(&key.trim()))
        .filter_map(|(_, value)| leading_number(value.trim()))
        .map(|(count, _)| count)
        .sum()
}

/// Splits `2) name` into 2 and `name`.
pub fn numbered_item(text: &str) -> Option<(u64, &str)> {
    let (number, rest) = leading_number(text)?;
    Some((number, rest.strip_prefix(") ")?))
}

/// What stands before the last `separator`, or all of `text` if it has none.
pub fn before_last<'a>(text: &'a str, separator: &str) -> &'a str {
    text.rsplit_once(separator).map_or(text, |(head, _)| head)
}

/// Whether `path` names a JavaScript or TypeScript file.
pub fn is_script(path: &str) -> bool {
    const EXTENSIONS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}
