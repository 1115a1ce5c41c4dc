//! The simple commands of a shell script, as far as they can be told without running it.

/// Words that stand before the program in a command.
const PREFIXES: &[&str] = &[
    "env", "exec", "time", "timeout", "nice", "command", "if", "then", "else", "do", "!", "{",
    "uv", "poetry", "run",
];
const INTERPRETERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", ".", "source", "python", "node", "ruby", "perl", "tsx", "deno",
];

pub struct SimpleCommand {
    pub program: String,
    pub arguments: Vec<String>,
    /// Its output goes to a program that judges it.
    pub is_compared: bool,
}

pub fn simple_commands(script: &str) -> impl Iterator<Item = SimpleCommand> {
    let mut end = 0;
    split_outside_quotes(script)
        .into_iter()
        .filter_map(move |piece| {
            let (before, after) = (&script[..end], &script[end + piece.len()..]);
            end += piece.len() + 1;
            let reader = after
                .strip_prefix('|')
                .and_then(|rest| rest.split_whitespace().next());
            // A recipe's line may start with a mark for make.
            let words = shlex::split(piece.trim_start_matches(['\t', ' ', '@', '-']))?;
            let mut words = words.into_iter().skip_while(|word| is_prefix(word));
            Some(SimpleCommand {
                program: words.next()?,
                arguments: words.collect(),
                is_compared: before.ends_with("$(")
                    || matches!(reader, Some("grep" | "diff" | "cmp")),
            })
        })
}

/// A quote ends with its line, so that an apostrophe in a comment hides no more than that.
fn split_outside_quotes(script: &str) -> Vec<&str> {
    let mut quote = None;
    let is_a_separator = |c: char| {
        quote = match (quote, c) {
            (_, '\n') => None,
            (None, '"' | '\'') => Some(c),
            (Some(open), _) if open == c => None,
            (quote, _) => quote,
        };
        quote.is_none() && "\n;&|()".contains(c)
    };
    script.split(is_a_separator).collect()
}

/// A wrapper, a variable's assignment or a wrapper's number, such as `timeout`'s seconds.
fn is_prefix(word: &str) -> bool {
    PREFIXES.contains(&word) || word.contains('=') || word.starts_with(char::is_numeric)
}

/// Whether its exit status is that of a filter such as `tail`, or of a closing `echo`, whatever the tests did.
pub fn hides_status(command: &str) -> bool {
    let command = command.trim_end_matches([';', ' ', '\n']);
    let pieces = split_outside_quotes(command);
    let last = pieces.last().copied().unwrap_or("");
    let before = &command[..command.len() - last.len()];
    let program = last.split_whitespace().next().unwrap_or("");
    let ends_in_an_echo = before.ends_with([';', '\n']) && program == "echo";
    ends_in_an_echo || (is_a_filter(before, program) && !command.contains("pipefail"))
}

/// Whether some line of it has the exit status of a filter.
pub fn filters_a_line(script: &str) -> bool {
    let is_filtered = |line: &str| {
        line.rfind('|').is_some_and(|bar| {
            let (before, last) = line.split_at(bar + 1);
            is_a_filter(before, last.split_whitespace().next().unwrap_or(""))
        })
    };
    !script.contains("pipefail") && script.lines().any(is_filtered)
}

fn is_a_filter(before: &str, program: &str) -> bool {
    const FILTERS: &[&str] = &[
        "tee", "tail", "head", "cat", "grep", "sed", "awk", "cut", "tr", "sort", "uniq",
    ];
    before.ends_with('|') && !before.ends_with("||") && FILTERS.contains(&program)
}

/// Whether it sends some output elsewhere than to us.
pub fn may_hide_output(script: &str) -> bool {
    let script = script
        .replace("2>&1", "")
        .replace(">&2", "")
        .replace("||", "");
    script.contains(['>', '|', '`']) || script.contains("=$(") || script.contains("=\"$(")
}

impl SimpleCommand {
    /// The program without its folder or version.
    pub fn name(&self) -> &str {
        let name = self.program.rsplit('/').next().unwrap_or(&self.program);
        if name.starts_with("python") {
            "python"
        } else {
            name
        }
    }

    pub fn is_an_interpreter(&self) -> bool {
        INTERPRETERS.contains(&self.name())
    }

    /// The arguments that are no flag, assignment or redirection.
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        let arguments = self.arguments.iter().map(String::as_str);
        arguments
            .take_while(|word| !word.contains(['<', '>']))
            .filter(|word| !word.starts_with('-') && !word.contains('='))
    }

    /// From `FLAG VALUE` or `FLAG=VALUE`.
    pub fn value_of(&self, flags: &[&str]) -> Option<&str> {
        let mut words = self.arguments.iter().flat_map(|word| word.splitn(2, '='));
        words.find(|word| flags.contains(word))?;
        words.next()
    }
}
