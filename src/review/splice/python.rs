//! What doctests expect.

use super::parts::{self, Named};

pub fn splice(old: &str, new: &str) -> String {
    parts::swap(old, new, doctest_results)
}

/// The lines that an example expects, which may be none, under the line that has its prompt.
fn doctest_results(text: &str) -> Vec<Named> {
    let lines: Vec<&str> = text.lines().collect();
    let has_a_prompt = |line: &str| line.trim_start().starts_with(">>> ");
    let ends_it = |line: &str| {
        has_a_prompt(line)
            || line.trim().is_empty()
            || line.contains("\"\"\"")
            || line.contains("'''")
    };
    let mut results = Vec::new();
    for (number, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| has_a_prompt(line))
    {
        let after = &lines[number + 1..];
        let length = after.iter().take_while(|line| !ends_it(line)).count();
        results.push(((*line).to_owned(), number + 1..number + 1 + length));
    }
    results
}
