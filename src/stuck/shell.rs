//! Just enough of a shell's grammar to tell what a command line is for.

/// A longer line is taken as a whole.
const MAX_LENGTH: usize = 2000;
/// Words that only say how the command after them is run.
const PREFIXES: &[&str] = &[
    "sudo", "env", "command", "exec", "do", "then", "else", "if", "while", "until", "!", "{",
    "nice",
];

/// One command of a list or a pipeline.
#[derive(Debug, Default)]
pub struct Part<'a> {
    /// As written, without a comment.
    pub text: &'a str,
    /// Without their outer quotes.
    words: Vec<&'a str>,
    pub writes_a_file: bool,
    /// Its output goes to the next part.
    pub is_piped: bool,
}

impl<'a> Part<'a> {
    fn command(&self) -> &[&'a str] {
        let is_prefix = |word: &&&str| PREFIXES.contains(word) || word.contains('=');
        &self.words[self.words.iter().take_while(is_prefix).count()..]
    }

    /// Without its folder. Empty for a part that only sets variables.
    pub fn program(&self) -> &'a str {
        self.command()
            .first()
            .map_or("", |path| path.rsplit('/').next().unwrap_or(path))
    }

    pub fn arguments(&self) -> &[&'a str] {
        self.command().get(1..).unwrap_or_default()
    }

    /// The arguments that are no option, number or redirection.
    pub fn operands(&self) -> impl Iterator<Item = &'a str> {
        let is_operand = |word: &&str| {
            !word.starts_with('-') && !word.contains('>') && word.parse::<f64>().is_err()
        };
        self.arguments().iter().copied().filter(is_operand)
    }

    /// Whether it takes anything from a variable or another command.
    pub fn expands(&self) -> bool {
        self.text.contains(['$', '`'])
    }
}

/// `None` for a line that is too long, or holds a here-document or a patch.
pub fn parts(line: &str) -> Option<Vec<Part<'_>>> {
    if line.len() > MAX_LENGTH || line.contains("<<") || line.starts_with("***") {
        return None;
    }
    let mut splitter = Splitter {
        line,
        ..Splitter::default()
    };
    let bytes = line.as_bytes();
    let mut quote = None;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        let next = bytes.get(at + 1).copied();
        match (byte, quote) {
            (b'\\', None | Some(b'"')) => {
                splitter.word_start.get_or_insert(at);
                at += 1;
            }
            (_, Some(open)) => quote = (byte != open).then_some(open),
            (b'"' | b'\'', None) => {
                splitter.word_start.get_or_insert(at);
                quote = Some(byte);
            }
            (b'#', None) if splitter.word_start.is_none() => {
                splitter.end_part(at, false);
                at += line[at..].find('\n').unwrap_or(line.len() - at);
                splitter.part_start = at;
            }
            (b'&', None) if at > 0 && bytes[at - 1] == b'>' || next == Some(b'>') => {
                splitter.word_start.get_or_insert(at);
            }
            (b'|', None) if next == Some(b'|') => splitter.end_part(at, false),
            (b'|', None) => splitter.end_part(at, true),
            (b';' | b'&' | b'\n', None) => splitter.end_part(at, false),
            (b' ' | b'\t', None) => splitter.end_word(at),
            (b'>', None) => {
                let target = line[at..].trim_start_matches(['>', ' ']);
                splitter.part.writes_a_file |=
                    !target.starts_with('&') && !target.starts_with("/dev/");
                splitter.word_start.get_or_insert(at);
            }
            _ => {
                splitter.word_start.get_or_insert(at);
            }
        }
        at += 1;
    }
    splitter.end_part(line.len(), false);
    Some(splitter.parts)
}

#[derive(Default)]
struct Splitter<'a> {
    line: &'a str,
    parts: Vec<Part<'a>>,
    part: Part<'a>,
    part_start: usize,
    word_start: Option<usize>,
}

impl Splitter<'_> {
    fn end_word(&mut self, at: usize) {
        if let Some(start) = self.word_start.take() {
            self.part
                .words
                .push(self.line[start..at].trim_matches(['"', '\'', '(', ')']));
        }
    }

    fn end_part(&mut self, at: usize, is_piped: bool) {
        self.end_word(at);
        let part = std::mem::take(&mut self.part);
        if !part.words.is_empty() {
            let text = self.line[self.part_start..at].trim();
            self.parts.push(Part {
                text,
                is_piped,
                ..part
            });
        }
        self.part_start = at + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_split_into_its_programs() {
        for (line, expected) in [
            ("cd app && CI=1 npm test 2>&1 | tail -5", "cd npm| tail"),
            (
                "echo 'a; b' > out.txt # c; d\n/bin/ls >/dev/null || true",
                "echo> ls true",
            ),
            ("until gh run view 7; do sleep 5; done", "gh sleep done"),
            ("grep a\\|b \"x\\\"; y\" &", "grep"),
            ("# nothing", ""),
        ] {
            let mark = |part: &Part| match (part.writes_a_file, part.is_piped) {
                (true, _) => format!("{}>", part.program()),
                (_, true) => format!("{}|", part.program()),
                _ => part.program().into(),
            };
            assert_eq!(
                parts(line)
                    .unwrap()
                    .iter()
                    .map(mark)
                    .collect::<Vec<_>>()
                    .join(" "),
                expected
            );
        }
    }

    #[test]
    fn any_line_can_be_split() {
        let pieces = [
            "a", "é", " ", "\\", "\"", "'", "#", "\n", "|", "&", ";", ">", "(",
        ];
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..20_000 {
            let line: String = (0..random.usize(..10))
                .map(|_| random.choice(pieces).unwrap())
                .collect();
            assert!(
                parts(&line)
                    .unwrap()
                    .iter()
                    .all(|part| line.contains(part.text)),
                "{line}"
            );
        }
    }
}
