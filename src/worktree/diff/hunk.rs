//! One run of changed lines, with the context around it.

/// One of the two versions that a diff compares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Old,
    New,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Context,
    Removed,
    Added,
}

impl Mark {
    pub(super) fn from_byte(byte: u8) -> Self {
        match byte {
            b'+' => Self::Added,
            b'-' => Self::Removed,
            _ => Self::Context,
        }
    }

    fn as_char(self) -> char {
        match self {
            Self::Added => '+',
            Self::Removed => '-',
            Self::Context => ' ',
        }
    }

    /// Whether that version of the file has a line with this mark.
    pub fn is_on(self, side: Side) -> bool {
        match self {
            Self::Context => true,
            Self::Removed => side == Side::Old,
            Self::Added => side == Side::New,
        }
    }
}

/// In a version that lacks the line, its number is that of the line after it.
#[derive(Clone, Copy, Debug)]
pub struct Line<'a> {
    pub old_number: u32,
    pub new_number: u32,
    pub mark: Mark,
    pub text: &'a str,
}

#[derive(Debug, Default)]
pub struct Hunk {
    pub header: String,
    pub old_start: u32,
    pub new_start: u32,
    /// Lines that start with `+`, `-` or a space, each ending in a newline.
    pub body: String,
}

impl Hunk {
    pub fn start(&self, side: Side) -> u32 {
        match side {
            Side::Old => self.old_start,
            Side::New => self.new_start,
        }
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let mut old_number = self.old_start;
        let mut new_number = self.new_start;
        self.body.split_terminator('\n').map(move |marked| {
            let line = Line {
                old_number,
                new_number,
                mark: Mark::from_byte(marked.as_bytes()[0]),
                text: &marked[1..],
            };
            if line.mark.is_on(Side::Old) {
                old_number = old_number.saturating_add(1);
            }
            if line.mark.is_on(Side::New) {
                new_number = new_number.saturating_add(1);
            }
            line
        })
    }

    /// The lines that one version has, context included.
    pub fn lines_on(&self, side: Side) -> impl Iterator<Item = Line<'_>> {
        self.lines().filter(move |line| line.mark.is_on(side))
    }

    /// The text of each line with that mark.
    pub fn marked(&self, mark: Mark) -> impl Iterator<Item = &str> {
        self.lines()
            .filter(move |line| line.mark == mark)
            .map(|line| line.text)
    }

    pub(super) fn push(&mut self, mark: Mark, text: &str) {
        self.body.push(mark.as_char());
        self.body.push_str(text.trim_end_matches(['\n', '\r']));
        self.body.push('\n');
    }
}
