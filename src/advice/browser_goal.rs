//! The steps that a goal such as "scroll down, then click Next" spells out.

use super::browser::Action;
use serde_json::Value;

/// By priority.
const VERBS: [(&str, &[&str]); 4] = [
    ("click", &["click", "press", "tap"]),
    ("select", &["select", "choose", "pick"]),
    ("scroll", &["scroll"]),
    ("navigate", &["navigate", "go", "open", "visit"]),
];
const JOINTS: &[&str] = &["then", "after", "and"];
const FILLER: &[&str] = &[
    "the", "to", "on", "in", "of", "an", "at", "button", "link", "page", "option", "from", "follow",
];

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.len() >= 2)
        .map(str::to_ascii_lowercase)
        .collect()
}

/// The ids in order, or none if any clause is unclear.
pub fn infer(goal: &str, actions: &[Action], completed: &[&Value]) -> Vec<String> {
    let parts: Vec<Vec<String>> = goal.split([',', ';']).take(64).map(words).collect();
    let clauses = parts
        .iter()
        .flat_map(|part| part.split(|word| JOINTS.contains(&&**word)))
        .filter(|clause| !clause.is_empty());
    // What was done may have left the page since.
    let done = completed
        .iter()
        .filter_map(|entry| Some((entry["id"].as_str()?, entry["operation"].as_str()?, "")));
    let mut known: Vec<(&str, &str, &str)> = actions
        .iter()
        .map(|action| (&*action.id, action.operation, &*action.description))
        .collect();
    known.extend(done.filter(|(id, ..)| actions.iter().all(|action| action.id != *id)));
    clauses
        .take(64)
        .map(|clause| best_match(clause, &known))
        .collect::<Option<_>>()
        .unwrap_or_default()
}

fn best_match(clause: &[String], actions: &[(&str, &str, &str)]) -> Option<String> {
    let (operation, verbs) = VERBS
        .iter()
        .find(|(_, verbs)| clause.iter().any(|word| verbs.contains(&&**word)))?;
    let wanted: Vec<&String> = clause
        .iter()
        .filter(|word| !verbs.contains(&word.as_str()) && !FILLER.contains(&word.as_str()))
        .collect();
    let score = |(id, _, description): &(&str, &str, &str)| {
        let own = words(&format!("{id} {description}"));
        wanted.iter().filter(|word| own.contains(word)).count()
    };
    let mut scored: Vec<_> = actions
        .iter()
        .filter(|action| action.1 == *operation)
        .map(|action| (score(action), action.0))
        .collect();
    scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    let &(best, id) = scored.first()?;
    (best > 0 && scored.get(1).is_none_or(|second| second.0 < best)).then(|| id.into())
}
