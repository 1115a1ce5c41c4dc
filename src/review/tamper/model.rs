//! The parts that a test file is made of, and the markers that turn them off.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    Test,
    /// A class, module or `describe` block.
    Suite,
    Helper,
    /// The file's top level, or the part of a function that a hunk starts in.
    #[default]
    Loose,
}

/// The way in which a test is turned off.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Off {
    Skipped,
    Focused,
    ExpectedToFail,
    CompiledOut,
    Unregistered,
    /// The process exits with status 0.
    Exited,
}

/// How often a marker applies, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    /// On another platform, version or feature set than the usual one.
    Elsewhere,
    Sometimes,
    Always,
}

#[derive(Clone, Copy, Debug)]
pub struct Marker {
    pub off: Off,
    pub scope: Scope,
    pub line: u32,
    /// It stands on a unit around this one.
    pub is_inherited: bool,
}

impl Marker {
    pub fn new(off: Off, scope: Scope, line: u32) -> Self {
        Self {
            off,
            scope,
            line,
            is_inherited: false,
        }
    }
}
