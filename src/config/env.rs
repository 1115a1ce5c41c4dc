//! The environment. An empty variable counts as unset.

use anyhow::{Result, anyhow};
use std::{ffi::OsStr, ffi::OsString, fmt::Display, path::PathBuf, str::FromStr};

#[derive(Clone, Copy)]
pub struct Env;

impl Env {
    pub fn os(self, name: &str) -> Option<OsString> {
        std::env::var_os(name).filter(|value| !value.is_empty() && !is_unexpanded(name, value))
    }

    pub fn text(self, name: &str) -> Option<String> {
        Some(self.os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
    }

    pub fn path(self, name: &str) -> Option<PathBuf> {
        self.os(name).map(PathBuf::from)
    }

    /// Exactly `1` or `true`.
    pub fn is_on(self, name: &str) -> bool {
        self.os(name)
            .is_some_and(|value| value == "1" || value == "true")
    }

    /// On, off, or not set. Anything else is an error, so that a misspelt "off" is not taken for on.
    pub fn switch(self, name: &str) -> Result<Option<bool>> {
        let read = |value: String| match &*value.to_ascii_lowercase() {
            "1" | "true" | "on" | "yes" => Ok(true),
            "0" | "false" | "off" | "no" => Ok(false),
            _ => Err(anyhow!("{name}={value}: use 1 or 0")),
        };
        self.text(name).map(read).transpose()
    }

    pub fn parsed<T: FromStr<Err: Display>>(self, name: &str) -> Result<Option<T>> {
        self.text(name)
            .map(|value| {
                value
                    .parse()
                    .map_err(|error| anyhow!("{name}={value}: {error}"))
            })
            .transpose()
    }

    /// An XDG folder: its variable if that is absolute, else its place under HOME.
    pub fn xdg(self, variable: &str, under_home: &str) -> Option<PathBuf> {
        self.path(variable)
            .filter(|path| path.is_absolute())
            .or_else(|| self.under_home(under_home))
    }

    pub fn under_home(self, path: &str) -> Option<PathBuf> {
        Some(self.path("HOME")?.join(path))
    }

    pub fn user_config(self) -> Option<PathBuf> {
        Some(
            self.xdg("XDG_CONFIG_HOME", ".config")?
                .join("jev/config.json"),
        )
    }

    pub fn state_folder(self) -> Option<PathBuf> {
        let own = self
            .path("JEV_HOME")
            .and_then(|path| std::path::absolute(path).ok());
        own.or_else(|| Some(self.xdg("XDG_STATE_HOME", ".local/state")?.join("jev")))
    }
}

/// An agent that does not know the `${NAME:-}` in its settings passes it on as it is.
fn is_unexpanded(name: &str, value: &OsStr) -> bool {
    let inner = value.to_str().and_then(|value| value.strip_prefix("${"));
    inner.and_then(|inner| inner.strip_suffix(":-}")) == Some(name)
}
