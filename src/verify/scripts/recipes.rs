//! The rules of a Makefile or a justfile.

use super::CHECKING_WORDS;
use std::collections::BTreeSet;

/// A variable with one of these in its name may hold a runner's flags.
const FLAG_WORDS: &[&str] = &["test", "args", "opts"];
/// Lines that start so change what every recipe does.
const SETTINGS: &[&str] = &[
    "SHELL",
    ".SHELLFLAGS",
    "MAKEFLAGS",
    ".IGNORE",
    ".ONESHELL",
    ".DEFAULT_GOAL",
    "include ",
    "-include ",
    "set shell",
];

struct Rule<'a> {
    targets: Vec<&'a str>,
    prerequisites: Vec<&'a str>,
    recipe: String,
}

#[derive(Default)]
pub struct Recipes<'a> {
    rules: Vec<Rule<'a>>,
    /// Each with the line that sets it.
    variables: Vec<(&'a str, &'a str)>,
    settings: Vec<&'a str>,
}

/// What running one target depends on.
pub struct Recipe<'a> {
    pub commands: String,
    /// Those that are part of the check.
    pub prerequisites: Vec<&'a str>,
    /// The lines that set its variables, and those of all recipes.
    pub settings: Vec<&'a str>,
}

impl<'a> Recipes<'a> {
    pub fn parse(text: &'a str) -> Self {
        let mut recipes = Self::default();
        for line in text.lines() {
            if !line.trim_start().starts_with('#') {
                recipes.read(line);
            }
        }
        recipes
    }

    fn read(&mut self, line: &'a str) {
        if line.starts_with(['\t', ' '])
            && let Some(rule) = self.rules.last_mut()
        {
            return rule.recipe.extend([line.trim(), "\n"]);
        }
        let plain = line
            .trim_start_matches("override ")
            .trim_start_matches("export ");
        if SETTINGS.iter().any(|start| plain.starts_with(start)) {
            return self.settings.push(line);
        }
        if let Some((name, _)) = plain.split_once('=') {
            let name = name.trim_end_matches([' ', ':', '?', '+', '!']);
            if !name.contains([':', ' ']) {
                return self.variables.push((name, line));
            }
        }
        let Some((targets, rest)) = line.split_once(':').filter(|_| !line.starts_with('.')) else {
            return;
        };
        let (prerequisites, inline_recipe) = rest.split_once(';').unwrap_or((rest, ""));
        self.rules.push(Rule {
            targets: targets.split_whitespace().collect(),
            prerequisites: prerequisites.split_whitespace().collect(),
            recipe: inline_recipe.into(),
        });
    }

    pub fn default_target(&self) -> Option<&'a str> {
        self.rules.first()?.targets.first().copied()
    }

    pub fn of(&self, target: &str) -> Option<Recipe<'a>> {
        let own = || {
            self.rules
                .iter()
                .filter(|rule| rule.targets.contains(&target))
        };
        own().next()?;
        let commands: String = own().map(|rule| rule.recipe.as_str()).collect();
        let only_gathers = commands.trim().is_empty();
        let is_part_of_the_check = |name: &&str| {
            let is_named_so = CHECKING_WORDS.iter().any(|word| name.contains(word));
            (is_named_so || only_gathers) && !name.contains(['.', '/', '$'])
        };
        let prerequisites = own().flat_map(|rule| rule.prerequisites.iter().copied());
        Some(Recipe {
            prerequisites: prerequisites.filter(is_part_of_the_check).collect(),
            settings: self.settings_for(&commands),
            commands,
        })
    }

    /// Only a variable that stands for a program or its flags counts. One that lists files grows with the project.
    fn settings_for(&self, commands: &str) -> Vec<&'a str> {
        let mut used = BTreeSet::new();
        for line in commands.lines() {
            let names = line.split(['$', '(', ')', '{', '}']).map(str::trim);
            let mut names = names.filter(|name| !matches!(*name, "" | "@" | "-"));
            let program = names.next().filter(|name| !matches!(*name, "CC" | "CXX"));
            used.extend(program);
            used.extend(names.filter(|name| may_hold_flags(name)));
        }
        let definitions = self.variables.iter().filter(|(name, line)| {
            let lists_files = ["SRC", "OBJ", "FILES"]
                .iter()
                .any(|word| name.contains(word));
            let is_exported = line.starts_with("export ") && may_hold_flags(name);
            is_exported || (used.contains(name) && !lists_files)
        });
        let definitions = definitions.map(|(_, line)| *line);
        self.settings.iter().copied().chain(definitions).collect()
    }
}

fn may_hold_flags(variable: &str) -> bool {
    let name = variable.to_ascii_lowercase();
    FLAG_WORDS.iter().any(|word| name.contains(word))
}
