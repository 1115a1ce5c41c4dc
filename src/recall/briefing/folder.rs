//! The folder that a history's paths start at, which a briefing names only once.

use crate::recall::history::Entry;

/// Takes the first of the folders that a call mentions out of each path, and returns it.
pub fn shorten_paths<'a>(
    history: &mut [Entry],
    folders: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let is_mentioned = |folder: &String| {
        folder.len() > 2 && history.iter().any(|entry| entry.call.contains(folder))
    };
    let folder = folders
        .map(|folder| format!("{}/", folder.trim_end_matches('/')))
        .find(is_mentioned)?;
    let change_of_folder = format!("cd {} && ", folder.trim_end_matches('/'));
    for entry in history {
        let texts = [&mut entry.call, &mut entry.text]
            .into_iter()
            .chain(&mut entry.edited)
            .chain(&mut entry.error);
        for text in texts.filter(|text| text.contains(folder.trim_end_matches('/'))) {
            *text = without(&text.replace(&change_of_folder, ""), &folder);
        }
    }
    Some(folder)
}

/// Only where it starts a path, and something follows it.
fn without(text: &str, folder: &str) -> String {
    let is_in_a_path = |c: char| c.is_alphanumeric() || "._-/".contains(c);
    let (mut shorter, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(folder) {
        if !text[..at].ends_with(is_in_a_path)
            && text[at + folder.len()..].starts_with(is_in_a_path)
        {
            shorter += &text[done..at];
            done = at + folder.len();
        }
    }
    shorter + &text[done..]
}
