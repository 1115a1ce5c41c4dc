//! One sign of a weakened test, and where it is.

/// A line of the old or the new version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum At {
    Old(u32),
    New(u32),
}

#[derive(Debug)]
pub struct Finding {
    /// The file's position in the diff.
    pub file: usize,
    pub at: At,
    pub flag: &'static str,
    pub blocking: bool,
    pub message: String,
    /// By name.
    pub deleted_tests: Vec<String>,
}

impl Finding {
    pub fn new(
        file: usize,
        at: At,
        flag: &'static str,
        blocking: bool,
        message: impl Into<String>,
    ) -> Self {
        Self {
            file,
            at,
            flag,
            blocking,
            message: message.into(),
            deleted_tests: Vec::new(),
        }
    }
}
