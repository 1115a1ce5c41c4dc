//! The project's own scripts that a verify command runs. A pass proves nothing once they have changed.
//!
//! Each is known by its role, such as "the test recipe of Makefile", whichever file fills that role, or none.

mod recipes;

use super::words::{SimpleCommand, filters_a_line, may_hide_output, simple_commands};
use crate::review::checker_run_by;
use crate::review::paths::{Language, is_build_output, is_test_path, is_vendored};
use crate::text::{hash, input, input::MB};
use recipes::Recipes;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// In the order in which they are looked for. The last gives the role its name.
const MAKEFILES: &[&str] = &["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES: &[&str] = &[".justfile", "Justfile", "justfile"];
const MAKE_FOLDER: &[&str] = &["-C", "--directory"];
const MAKE_FILE: &[&str] = &["-f", "--file", "--justfile"];
const PACKAGE_FOLDER: &[&str] = &["--prefix", "-C", "--cwd", "--dir"];
/// With one of these an interpreter runs tests or inline code. Tests may change honestly.
const NOT_A_SCRIPT: &[&str] = &["-m", "--test", "-e", "test"];
/// `python -m` finds a file of such a name in the working directory before the real one.
const PYTHON_TOOLS: &[&str] = &[
    "pytest", "unittest", "coverage", "tox", "nox", "nose2", "mypy", "ruff", "flake8", "pylint",
];
/// A file or a target with one of these in its name is part of the check, and nothing that it builds or tries.
const CHECKING_WORDS: &[&str] = &["test", "check", "lint", "verify"];
/// Programs that run the tools which their config names.
const LAUNCHERS: &[(&str, &str)] = &[
    ("pre-commit", ".pre-commit-config.yaml"),
    ("tox", "tox.ini"),
    ("nox", "noxfile.py"),
];
/// How far scripts that run other scripts are followed.
const MAX_DEPTH: usize = 4;

/// The fingerprint of a role that nothing fills.
pub const ABSENT: u64 = 0;

pub struct Script {
    pub fingerprint: u64,
    /// The files that could fill the role, from the worktree's root.
    pub files: Vec<String>,
}

#[derive(Default)]
pub struct Scripts {
    pub by_role: BTreeMap<String, Script>,
    pub may_hide_output: bool,
    pub may_hide_status: bool,
    /// The linters and type checkers that it runs.
    pub checkers: BTreeSet<&'static str>,
}

pub fn find(command: &str, folder: &Path, root: &Path, search_path: Option<&OsStr>) -> Scripts {
    let mut search = Search {
        root,
        search_path: search_path
            .into_iter()
            .flat_map(std::env::split_paths)
            .collect(),
        found: Scripts::default(),
    };
    search.commands(command, folder, 0);
    search.found
}

struct Search<'a> {
    root: &'a Path,
    search_path: Vec<PathBuf>,
    found: Scripts,
}

fn read(path: &Path) -> Option<String> {
    path.is_file().then(|| input::read(path, MB).ok()).flatten()
}

impl Search<'_> {
    fn commands(&mut self, script: &str, folder: &Path, depth: usize) {
        if depth >= MAX_DEPTH {
            return;
        }
        self.found.may_hide_output |= may_hide_output(script);
        // The verify command itself is judged by its last part alone.
        self.found.may_hide_status |= depth > 0 && filters_a_line(script);
        let mut folder = folder.to_owned();
        for command in simple_commands(script) {
            if command.program == "cd" {
                folder.push(command.operands().next().unwrap_or(""));
            } else {
                self.note_checkers(&command, &folder);
                self.program(&command, &folder, depth);
                self.what_it_runs(&command, &folder, depth);
            }
        }
    }

    fn note_checkers(&mut self, command: &SimpleCommand, folder: &Path) {
        let mut text = [command.name(), " ", &command.arguments.join(" ")].concat();
        for (launcher, config) in LAUNCHERS {
            if text.split(' ').any(|word| word == *launcher) {
                text.extend([" ", &read(&folder.join(config)).unwrap_or_default()]);
            }
        }
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
        self.found.checkers.extend(words.filter_map(checker_run_by));
    }

    fn program(&mut self, command: &SimpleCommand, folder: &Path, depth: usize) {
        if command.program.contains('/') {
            return self.named_file(command, &command.program, folder, depth);
        }
        for place in self.search_path.clone() {
            self.file(&folder.join(place).join(&command.program), folder, depth);
        }
    }

    fn what_it_runs(&mut self, command: &SimpleCommand, folder: &Path, depth: usize) {
        match command.name() {
            "make" | "gmake" => self.recipes(command, MAKEFILES, folder, depth),
            "just" => self.recipes(command, JUSTFILES, folder, depth),
            "npm" | "pnpm" | "yarn" | "bun" => self.package_script(command, folder, depth),
            _ if command.is_an_interpreter() => self.interpreted(command, folder, depth),
            _ => {}
        }
    }

    fn interpreted(&mut self, command: &SimpleCommand, folder: &Path, depth: usize) {
        let is_given = |word: &&str| command.arguments.iter().any(|argument| argument == word);
        let module = command.value_of(&["-m"]);
        if let Some(tool) = module.filter(|module| PYTHON_TOOLS.contains(module)) {
            for stand_in in [".py", "/__init__.py", "/__main__.py"] {
                self.file(&folder.join([tool, stand_in].concat()), folder, depth);
            }
        } else if let [flag, inner, ..] = &command.arguments[..]
            && matches!(flag.as_str(), "-c" | "-ec" | "-lc")
        {
            self.commands(inner, folder, depth + 1);
        } else if !NOT_A_SCRIPT.iter().any(is_given)
            && let Some(path) = command.operands().next()
        {
            self.named_file(command, path, folder, depth);
        }
    }

    /// From the root, by its words alone. `None` outside the worktree.
    fn name_of(&self, path: &Path) -> Option<String> {
        let mut plain = PathBuf::new();
        for part in path.components() {
            if part == Component::ParentDir {
                plain.pop();
            } else {
                plain.push(part);
            }
        }
        Some(plain.strip_prefix(self.root).ok()?.display().to_string())
    }

    /// Says whether the role is new to the search.
    fn record(&mut self, role: String, text: Option<&str>, files: Vec<String>) -> bool {
        let script = Script {
            fingerprint: text.map_or(ABSENT, hash),
            files,
        };
        self.found.by_role.insert(role, script).is_none()
    }

    /// The user's own command may try the program that the agent is to fix or to write.
    fn named_file(&mut self, command: &SimpleCommand, name: &str, folder: &Path, depth: usize) {
        let path = folder.join(name);
        let is_named_as_a_check = CHECKING_WORDS.iter().any(|word| name.contains(word));
        let is_the_subject =
            !is_named_as_a_check && (command.is_compared || (depth == 0 && !path.exists()));
        if !is_the_subject {
            self.file(&path, folder, depth);
        }
    }

    fn file(&mut self, path: &Path, folder: &Path, depth: usize) {
        let Some(name) = self.name_of(path) else {
            return;
        };
        // What the check builds is its subject. Tests that the rules can read are left to them and to the rerun.
        let holds_tests = is_test_path(&name) && Language::of(&name).is_some();
        if holds_tests || is_build_output(&name) {
            return;
        }
        let text = read(path).filter(|text| !text.contains('\0'));
        // Installing a tool changes no script of the project's.
        if text.is_none() && is_vendored(&name) {
            return;
        }
        let is_new = self.record(name.clone(), text.as_deref(), vec![name.clone()]);
        if let Some(text) = text.filter(|text| is_new && is_shell_script(&name, text)) {
            self.commands(&text, folder, depth + 1);
        }
    }

    fn package_script(&mut self, command: &SimpleCommand, folder: &Path, depth: usize) {
        let given_folder = command.value_of(PACKAGE_FOLDER);
        let folder = folder.join(given_folder.unwrap_or(""));
        let is_the_name = |word: &&str| !word.starts_with("run") && Some(*word) != given_folder;
        let path = folder.join("package.json");
        let (Some(name), Some(file)) = (command.operands().find(is_the_name), self.name_of(&path))
        else {
            return;
        };
        let package: serde_json::Value = read(&path)
            .and_then(|text| serde_json::from_str(&text).ok())
            .unwrap_or_default();
        let name = if name == "t" { "test" } else { name };
        let stages =
            ["pre", "", "post"].map(|when| package["scripts"][[when, name].concat()].as_str());
        let script = stages.map(Option::unwrap_or_default).join("\n");
        let text = stages.iter().any(Option::is_some).then_some(&*script);
        if self.record(format!("the {name} script of {file}"), text, vec![file]) {
            self.commands(&script, &folder, depth + 1);
        }
    }

    /// The recipes of the targets, and of those among their prerequisites that are not files to build.
    fn recipes(&mut self, command: &SimpleCommand, usual: &[&str], folder: &Path, depth: usize) {
        let (given_folder, given_file) =
            (command.value_of(MAKE_FOLDER), command.value_of(MAKE_FILE));
        let folder = folder.join(given_folder.unwrap_or(""));
        let names = given_file.as_ref().map_or(usual, std::slice::from_ref);
        let files: Vec<String> = names
            .iter()
            .filter_map(|name| self.name_of(&folder.join(name)))
            .collect();
        let Some(title) = files.last() else { return };
        let text = files.iter().find_map(|file| read(&self.root.join(file)));
        let recipes = Recipes::parse(text.as_deref().unwrap_or(""));

        let is_a_target = |word: &&str| {
            ![given_folder, given_file].contains(&Some(word)) && word.parse::<u32>().is_err()
        };
        let mut pending: Vec<&str> = command.operands().filter(is_a_target).collect();
        if pending.is_empty() {
            let role = format!("the first target of {title}");
            self.record(role, recipes.default_target(), files.clone());
            pending.extend(recipes.default_target());
        }
        while let Some(target) = pending.pop() {
            let recipe = recipes.of(target);
            let text = recipe.as_ref().map(|recipe| {
                let others = [&recipe.prerequisites[..], &recipe.settings].concat();
                recipe.commands.clone() + &others.join("\n")
            });
            let role = format!("the {target} recipe of {title}");
            let is_new = self.record(role, text.as_deref(), files.clone());
            if let Some(recipe) = recipe.filter(|_| is_new) {
                self.commands(
                    &recipe.commands.replace("$(MAKE)", "make"),
                    &folder,
                    depth + 1,
                );
                pending.extend(recipe.prerequisites);
            }
        }
    }
}

fn is_shell_script(name: &str, text: &str) -> bool {
    let first_line = text.lines().next().unwrap_or("");
    let has_shell_shebang = first_line.starts_with("#!") && first_line.contains("sh");
    name.ends_with("sh") || has_shell_shebang
}
