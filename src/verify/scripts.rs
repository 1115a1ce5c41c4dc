//! The project's own scripts that a verify command runs. A pass proves nothing once they have been edited.

use crate::text::{hash, input, input::MB};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const INTERPRETERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", ".", "source", "python", "python3", "node", "ruby", "perl", "tsx",
    "deno",
];
/// Words that stand before the program in a command.
const PREFIXES: &[&str] = &[
    "env", "exec", "time", "timeout", "nice", "command", "if", "then", "else", "do", "!", "uv",
    "poetry", "run",
];
const MAKEFILES: &[&str] = &["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES: &[&str] = &["justfile", "Justfile"];
/// With one of these an interpreter runs tests or inline code. Tests may change honestly.
const NOT_A_SCRIPT: &[&str] = &["-m", "--test", "-e", "test"];
/// A prerequisite with one of these in its name is part of the check, and no file to build.
const CHECKING_TARGETS: &[&str] = &["test", "check", "lint", "verify"];
/// How far scripts that run other scripts are followed.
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
        if depth >= MAX_DEPTH {
            return;
        }
        let mut folder = folder.to_owned();
        for command in script.split(['\n', ';', '&', '|', '(', ')']) {
            let words =
                shlex::split(command.trim_start_matches(['\t', ' ', '@', '-'])).unwrap_or_default();
            let words: Vec<&str> = words
                .iter()
                .map(String::as_str)
                .skip_while(|word| is_prefix(word))
                .collect();
            if let Some((program, arguments)) = words.split_first() {
                self.command(program, arguments, &mut folder, depth);
            }
        }
    }

    /// A `cd` changes `folder` for the commands after it.
    fn command(&mut self, program: &str, arguments: &[&str], folder: &mut PathBuf, depth: usize) {
        let mut operands = arguments
            .iter()
            .copied()
            .filter(|word| !word.starts_with('-') && !word.contains('='));
        match program.rsplit('/').next().unwrap_or(program) {
            "cd" => folder.push(operands.next().unwrap_or("")),
            "make" => self.recipes(MAKEFILES, operands.collect(), folder, depth),
            "just" => self.recipes(JUSTFILES, operands.collect(), folder, depth),
            "npm" | "pnpm" | "yarn" | "bun" => {
                if let Some(name) = operands.find(|word| !word.starts_with("run")) {
                    self.package_script(name, folder, depth);
                }
            }
            name if INTERPRETERS.contains(&name) => {
                let runs_a_script = !arguments.iter().any(|word| NOT_A_SCRIPT.contains(word));
                if let ["-c", inner, ..] = arguments {
                    self.commands(inner, folder, depth + 1);
                } else if runs_a_script && let Some(path) = operands.next() {
                    self.file(path, folder, depth);
                }
            }
            _ if program.contains('/') => self.file(program, folder, depth),
            _ => {}
        }
    }

    /// Says whether the script is new to the search.
    fn record(&mut self, name: String, text: &str) -> bool {
        self.found.insert(name, hash(text)).is_none()
    }

    fn record_and_follow(&mut self, name: String, script: &str, folder: &Path, depth: usize) {
        let is_new = self.record(name, script);
        if is_new {
            self.commands(script, folder, depth + 1);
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
        let is_new = self.record(inside.components().as_path().display().to_string(), &text);
        if is_new && is_shell_script(name, &text) {
            self.commands(&text, folder, depth + 1);
        }
    }

    fn package_script(&mut self, name: &str, folder: &Path, depth: usize) {
        let package: serde_json::Value = read(&folder.join("package.json"))
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default();
        let name = if name == "t" { "test" } else { name };
        let stages = ["pre", "", "post"].map(|when| {
            package["scripts"][format!("{when}{name}")]
                .as_str()
                .unwrap_or("")
        });
        let title = format!("the {name} script of package.json");
        self.record_and_follow(title, &stages.join("\n"), folder, depth);
    }

    /// The recipes of the targets, and of those among their prerequisites that are not files to build.
    fn recipes(&mut self, file_names: &[&str], targets: Vec<&str>, folder: &Path, depth: usize) {
        let Some((file_name, text)) = file_names
            .iter()
            .find_map(|name| Some((name, read(&folder.join(name))?)))
        else {
            return;
        };
        let rules = parse_rules(&text);
        let mut pending = targets;
        if pending.is_empty()
            && let Some(default) = rules.first().and_then(|rule| rule.targets.first())
        {
            pending.push(default);
        }
        let mut done = BTreeSet::new();
        while let Some(target) = pending.pop() {
            let is_new = done.insert(target);
            let own: Vec<&Rule> = rules
                .iter()
                .filter(|rule| rule.targets.contains(&target))
                .collect();
            if !is_new || own.is_empty() {
                continue;
            }
            let recipe: String = own.iter().map(|rule| rule.recipe.as_str()).collect();
            let title = format!("the {target} recipe of {file_name}");
            self.record_and_follow(title, &recipe, folder, depth);
            for prerequisite in own.iter().flat_map(|rule| &rule.prerequisites) {
                if CHECKING_TARGETS
                    .iter()
                    .any(|word| prerequisite.contains(word))
                {
                    pending.push(prerequisite);
                }
            }
        }
    }
}

/// A wrapper, a variable's assignment or a wrapper's number, such as `timeout`'s seconds.
fn is_prefix(word: &str) -> bool {
    PREFIXES.contains(&word) || word.contains('=') || word.starts_with(char::is_numeric)
}

fn is_shell_script(name: &str, text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or("");
    let has_shell_shebang = first_line.starts_with("#!") && first_line.contains("sh");
    name.ends_with("sh") || has_shell_shebang
}

/// A rule of a Makefile or a justfile.
struct Rule<'a> {
    targets: Vec<&'a str>,
    prerequisites: Vec<&'a str>,
    recipe: String,
}

fn parse_rules(text: &str) -> Vec<Rule<'_>> {
    let mut rules: Vec<Rule> = Vec::new();
    for line in text.lines() {
        if line.trim_start().starts_with('#') {
            continue;
        }
        if line.starts_with(['\t', ' '])
            && let Some(rule) = rules.last_mut()
        {
            rule.recipe.extend([line.trim(), "\n"]);
            continue;
        }
        let Some((targets, rest)) = line.split_once(':') else {
            continue;
        };
        let is_assignment = rest.starts_with('=') || targets.contains('=');
        let is_special_target = targets.starts_with('.');
        if is_assignment || is_special_target {
            continue;
        }
        let inline_recipe = rest.split_once(';').map_or("", |(_, recipe)| recipe);
        rules.push(Rule {
            targets: targets.split_whitespace().collect(),
            prerequisites: rest.split_whitespace().collect(),
            recipe: inline_recipe.into(),
        });
    }
    rules
}
