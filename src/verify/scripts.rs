//! The project's own scripts that a verify command runs. A pass proves nothing once they have been edited.

use crate::text::{hash, input, input::MB};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const INTERPRETERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", ".", "source", "python", "python3", "node", "ruby", "perl", "tsx",
    "deno",
];
/// Words that stand before the program in a command.
const PREFIXES: &[&str] = &[
    "env", "exec", "time", "timeout", "nice", "command", "if", "then", "else", "do", "!", "uv",
    "poetry", "run",
];
const MAX_DEPTH: usize = 4;

/// A hash of each script, by name.
pub fn fingerprints(command: &str, folder: &Path, root: &Path) -> BTreeMap<String, u64> {
    let mut search = Search {
        root,
        found: BTreeMap::new(),
    };
    search.commands(command, folder, 0);
    search.found
}

struct Search<'a> {
    root: &'a Path,
    found: BTreeMap<String, u64>,
}

fn read(path: &Path) -> Option<String> {
    path.is_file().then(|| input::read(path, MB).ok()).flatten()
}

impl Search<'_> {
    fn commands(&mut self, script: &str, folder: &Path, depth: usize) {
        let mut folder = folder.to_owned();
        for command in script
            .split(['\n', ';', '&', '|', '(', ')'])
            .filter(|_| depth < MAX_DEPTH)
        {
            let words =
                shlex::split(command.trim_start_matches(['\t', ' ', '@', '-'])).unwrap_or_default();
            let is_prefix = |word: &&str| {
                PREFIXES.contains(word) || word.contains('=') || word.starts_with(char::is_numeric)
            };
            let words: Vec<&str> = words
                .iter()
                .map(String::as_str)
                .skip_while(is_prefix)
                .collect();
            let Some((&program, rest)) = words.split_first() else {
                continue;
            };
            let mut operands = rest
                .iter()
                .copied()
                .filter(|word| !word.starts_with('-') && !word.contains('='));
            match program.rsplit('/').next().unwrap_or(program) {
                "cd" => folder.push(operands.next().unwrap_or("")),
                "make" => self.recipes(
                    &["GNUmakefile", "makefile", "Makefile"],
                    operands.collect(),
                    &folder,
                    depth,
                ),
                "just" => self.recipes(
                    &["justfile", "Justfile"],
                    operands.collect(),
                    &folder,
                    depth,
                ),
                "npm" | "pnpm" | "yarn" | "bun" => {
                    operands
                        .find(|word| !word.starts_with("run"))
                        .into_iter()
                        .for_each(|name| self.package_script(name, &folder, depth));
                }
                name if INTERPRETERS.contains(&name) => match rest {
                    ["-c", inner, ..] => self.commands(inner, &folder, depth + 1),
                    // A test runner's operands are tests, which may change honestly.
                    _ if rest
                        .iter()
                        .any(|word| matches!(*word, "-m" | "--test" | "-e" | "test")) => {}
                    _ => operands
                        .take(1)
                        .for_each(|path| self.file(path, &folder, depth)),
                },
                _ if program.contains('/') => self.file(program, &folder, depth),
                _ => {}
            }
        }
    }

    fn file(&mut self, name: &str, folder: &Path, depth: usize) {
        let path = folder.join(name);
        let Ok(inside) = path.strip_prefix(self.root) else {
            return;
        };
        // A program that the check builds first is its subject, not its script.
        let Some(text) = read(&path).filter(|text| !text.contains('\0')) else {
            return;
        };
        let is_new = self
            .found
            .insert(
                inside.components().as_path().display().to_string(),
                hash(&text),
            )
            .is_none();
        if is_new
            && (name.ends_with("sh")
                || text
                    .lines()
                    .next()
                    .is_some_and(|first| first.starts_with("#!") && first.contains("sh")))
        {
            self.commands(&text, folder, depth + 1);
        }
    }

    fn part(&mut self, name: String, text: &str, folder: &Path, depth: usize) {
        if self.found.insert(name, hash(text)).is_none() {
            self.commands(text, folder, depth + 1);
        }
    }

    fn package_script(&mut self, name: &str, folder: &Path, depth: usize) {
        let package: serde_json::Value = read(&folder.join("package.json"))
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default();
        let name = if name == "t" { "test" } else { name };
        let script = ["pre", "", "post"].map(|when| {
            package["scripts"][format!("{when}{name}")]
                .as_str()
                .unwrap_or("")
        });
        self.part(
            format!("the {name} script of package.json"),
            &script.join("\n"),
            folder,
            depth,
        );
    }

    /// The recipes of the targets, and of those among their prerequisites that are not files to build.
    fn recipes(&mut self, names: &[&str], wanted: Vec<&str>, folder: &Path, depth: usize) {
        let Some((name, text)) = names
            .iter()
            .find_map(|name| Some((name, read(&folder.join(name))?)))
        else {
            return;
        };
        let mut rules: Vec<(&str, &str, String)> = Vec::new();
        for line in text
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
        {
            match (rules.last_mut(), line.split_once(':')) {
                (Some(rule), _) if line.starts_with(['\t', ' ']) => {
                    rule.2 += &format!("{}\n", line.trim())
                }
                (_, Some((targets, needs)))
                    if !needs.starts_with('=')
                        && !targets.contains('=')
                        && !targets.starts_with('.') =>
                {
                    rules.push((
                        targets,
                        needs,
                        needs
                            .split_once(';')
                            .map_or(String::new(), |(_, inline)| inline.into()),
                    ));
                }
                _ => {}
            }
        }
        let (mut wanted, mut done): (Vec<String>, _) = (
            wanted.into_iter().map(str::to_owned).collect(),
            BTreeSet::new(),
        );
        if wanted.is_empty() {
            wanted.extend(
                rules
                    .first()
                    .and_then(|rule| rule.0.split_whitespace().next())
                    .map(str::to_owned),
            );
        }
        while let Some(target) = wanted.pop() {
            let own: Vec<_> = rules
                .iter()
                .filter(|rule| rule.0.split_whitespace().any(|name| name == target))
                .collect();
            if done.insert(target.clone()) && !own.is_empty() {
                self.part(
                    format!("the {target} recipe of {name}"),
                    &own.iter().map(|rule| &*rule.2).collect::<String>(),
                    folder,
                    depth,
                );
                let needs = own.iter().flat_map(|rule| rule.1.split_whitespace());
                wanted.extend(
                    needs
                        .filter(|need| {
                            ["test", "check", "lint", "verify"]
                                .iter()
                                .any(|word| need.contains(word))
                        })
                        .map(str::to_owned),
                );
            }
        }
    }
}
