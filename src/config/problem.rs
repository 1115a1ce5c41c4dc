//! What is wrong with a config file or a variable, and what that costs.

use std::fmt;

#[derive(Clone, Debug)]
pub struct Problem {
    pub(super) kind: Kind,
    /// Names the file and the key, or the variable.
    pub(super) message: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
    /// The file as a whole cannot be read or parsed.
    BrokenFile,
    /// A key that means nothing to this version.
    NoEffect,
    /// The named key or variable has a value that cannot be used.
    BadValue(&'static str),
}

impl Problem {
    pub(super) fn in_variable(name: &'static str, error: &anyhow::Error) -> Self {
        Self {
            kind: Kind::BadValue(name),
            message: format!("{error:#}"),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Problem {}
