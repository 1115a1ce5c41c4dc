//! Reading one config file key by key, so that a bad key costs only itself.

use super::file::File;
use super::keys::{self, Key, SetBy};
use super::problem::{Kind, Problem};
use super::providers::Selection;
use super::syntax::{self, Entry};
use crate::text::clip;
use crate::text::input::{self, MB};
use anyhow::{Result, ensure};
use jsonc_parser::ast;
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::HashSet, path::Path};

/// How much of a key's name, or of an error that quotes a value, goes into a message.
const MAX_QUOTED_CHARS: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    User,
    Project,
}

#[derive(Default)]
pub struct Contents {
    /// Each is valid, and allowed for the file's owner.
    pub entries: Vec<Entry>,
    pub problems: Vec<Problem>,
    /// Why no model may be asked on the strength of this file.
    pub routing_doubt: Option<String>,
}

pub fn read(file: &Path, owner: Owner) -> Contents {
    let mut reader = Reader {
        file,
        owner,
        contents: Contents::default(),
    };
    match input::read(file, MB) {
        Ok(text) => reader.read_text(&text),
        Err(error) => reader.report_routing(Kind::BrokenFile, format!("{error:#}")),
    }
    reader.contents
}

/// The settings that these entries make. Of two for one key, the later wins.
pub fn assemble<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Result<File> {
    let mut root = json!({});
    for entry in entries {
        let mut slot = &mut root;
        for name in &entry.path {
            slot = &mut slot[name];
        }
        *slot = entry.value.clone();
    }
    Ok(File::deserialize(root)?)
}

struct Reader<'a> {
    file: &'a Path,
    owner: Owner,
    contents: Contents,
}

impl Reader<'_> {
    fn read_text(&mut self, text: &str) {
        match syntax::parse(text) {
            Ok(Some(object)) => self.read_object(&[], object),
            Ok(None) => {}
            Err(error) => {
                self.report_routing(Kind::BrokenFile, error.to_string());
                self.salvage(text);
            }
        }
    }

    /// Reports nothing more: after a syntax error, other faults may be only its echo.
    fn salvage(&mut self, text: &str) {
        for entry in syntax::salvage(text) {
            let is_allowed = keys::find(&entry.path).is_some_and(|key| self.may_set(key));
            if is_allowed && self.check(&entry).is_ok() {
                self.contents.entries.push(entry);
            }
        }
    }

    fn read_object(&mut self, section: &[String], object: ast::Object) {
        let mut seen = HashSet::new();
        for property in object.properties {
            let name = property.name.into_string();
            let is_repeat = !seen.insert(name.clone());
            let mut path = section.to_vec();
            path.push(name);
            match keys::find(&path) {
                Some(key) => {
                    if is_repeat {
                        let detail = format!("{} is given twice; remove one", dotted(&path));
                        self.report_bad_value(key, detail);
                    }
                    self.read_key(key, path, property.value);
                }
                None => self.report_unknown(&path, &property.value.into()),
            }
        }
    }

    fn read_key(&mut self, key: &Key, path: Vec<String>, value: ast::Value) {
        if !self.may_set(key) {
            let detail = format!(
                "a project's config cannot set {}; move it to the user's config",
                dotted(&path)
            );
            self.report(Kind::BadValue(key.name), detail);
        } else if key.is_section() {
            self.read_section(key, path, value);
        } else {
            let value = value.into();
            self.read_value(key, Entry { path, value });
        }
    }

    fn read_section(&mut self, key: &Key, path: Vec<String>, value: ast::Value) {
        let ast::Value::Object(object) = value else {
            return self.report_bad_value(key, format!("{} must be an object", dotted(&path)));
        };
        if let [section, folder] = &path[..]
            && section == "projects"
            && !Path::new(folder).is_absolute()
        {
            let detail = format!("{} has no effect; use an absolute path", dotted(&path));
            return self.report(Kind::NoEffect, detail);
        }
        // Checked while empty, so that a bad name, such as an unknown provider's, is reported once.
        let value = json!({});
        let empty = Entry { path, value };
        match self.check(&empty) {
            Ok(()) => self.read_object(&empty.path, object),
            Err(error) => self.report_bad_value(key, refusal(&empty, &error)),
        }
    }

    fn read_value(&mut self, key: &Key, entry: Entry) {
        match self.check(&entry) {
            Ok(()) => self.contents.entries.push(entry),
            Err(error) if asks_for_local(&entry.value) => {
                self.report_routing(Kind::BadValue(key.name), refusal(&entry, &error));
            }
            Err(error) => self.report_bad_value(key, refusal(&entry, &error)),
        }
    }

    fn may_set(&self, key: &Key) -> bool {
        self.owner == Owner::User || key.set_by == SetBy::UserOrProject
    }

    /// Tries the entry as a config of its own.
    fn check(&self, entry: &Entry) -> Result<()> {
        let is_section = keys::find(&entry.path).is_some_and(Key::is_section);
        ensure!(!is_section || entry.value.is_object(), "must be an object");
        let alone = assemble([entry])?;
        alone.validate()?;
        if self.owner == Owner::Project {
            super::project::validate(&alone)?;
        }
        Ok(())
    }

    fn report_unknown(&mut self, path: &[String], value: &Value) {
        let mut detail = format!("unknown key {} has no effect", dotted(path));
        if let Some(key) = keys::nearest(path) {
            detail += &format!(" (did you mean {}?)", key.name);
        }
        let name = path.last().map_or("", String::as_str);
        if may_route_data(name, value) {
            self.report_routing(Kind::NoEffect, detail);
        } else {
            self.report(Kind::NoEffect, detail);
        }
    }

    fn report_bad_value(&mut self, key: &Key, detail: String) {
        if key.routes_data {
            self.report_routing(Kind::BadValue(key.name), detail);
        } else {
            self.report(Kind::BadValue(key.name), detail);
        }
    }

    /// For a problem that leaves it unclear where data may go.
    fn report_routing(&mut self, kind: Kind, detail: String) {
        let cost = match self.owner {
            Owner::User => "no model is asked",
            Owner::Project => "the decision layer asks no model",
        };
        self.report(kind, format!("{detail}; {cost} until that is fixed"));
        let file = self.file.display();
        let doubt = format!("{cost} until {file} is fixed; see `jev doctor`");
        self.contents.routing_doubt = Some(doubt);
    }

    fn report(&mut self, kind: Kind, detail: String) {
        let message = format!("config {}: {detail}", self.file.display());
        self.contents.problems.push(Problem { kind, message });
    }
}

/// Whether an unknown key, or one nested in it, was probably meant to say where data goes.
fn may_route_data(name: &str, value: &Value) -> bool {
    let mut nested = value.as_object().into_iter().flatten();
    keys::resembles_routing(name)
        || asks_for_local(value)
        || nested.any(|(name, value)| may_route_data(name, value))
}

/// As in `"mode": "local_only"`: the key is wrong, but the wish is plain.
fn asks_for_local(value: &Value) -> bool {
    Selection::deserialize(value).is_ok_and(Selection::is_local_only)
}

/// Why a value was refused, with JSON's words in place of Rust's types.
fn refusal(entry: &Entry, error: &anyhow::Error) -> String {
    const PLAIN_WORDS: &[(&str, &str)] = &[
        ("expected u8", "expected a whole number from 0 to 255"),
        ("expected u32", "expected a whole number, 0 or more"),
        ("expected usize", "expected a whole number, 0 or more"),
        ("expected f64", "expected a number"),
        ("expected a sequence", "expected an array"),
        ("unknown variant", "unknown name"),
    ];
    let mut reason = error.to_string();
    for (rust, plain) in PLAIN_WORDS {
        reason = reason.replace(rust, plain);
    }
    let reason = clip::ends(&reason, MAX_QUOTED_CHARS);
    format!("{}: {reason}", dotted(&entry.path))
}

/// As in `projects."/home/me/app".verify`.
fn dotted(path: &[String]) -> String {
    let mut names = Vec::new();
    for name in path {
        let name = clip::ends(name, MAX_QUOTED_CHARS);
        let is_word = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        if is_word {
            names.push(name.into_owned());
        } else {
            names.push(format!("{name:?}"));
        }
    }
    names.join(".")
}
