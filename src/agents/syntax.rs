//! As much of an agent's command line as it takes to ask for its stream, and to find its prompt.

use super::invocation::Invocation;
use super::plain::Printout;
use std::ffi::OsString;

const ASKS_FOR_NO_WORK: &[&str] = &["--help", "-h", "--version", "-v", "-V"];

/// A flag that is not listed here is taken to have one value. A prompt after an unknown switch is then not found,
/// which is safer than to take a flag's value for it.
pub struct Syntax {
    /// With one of these, the user has chosen how it talks.
    pub format_flags: &'static [&'static str],
    /// Flags whose value is the prompt.
    pub prompt_flags: &'static [&'static str],
    /// Flags with no value.
    pub switches: &'static [&'static str],
    /// Flags that take every word up to the next flag.
    pub lists: &'static [&'static str],
    /// The subcommands that run a task. If there are any, no task runs without one.
    pub task_commands: &'static [&'static str],
    /// What may follow those, each with whether a session's id comes next.
    pub task_subcommands: &'static [(&'static str, bool)],
    /// Subcommands that do something else.
    pub other_commands: &'static [&'static str],
    /// All the loose words are one prompt. Otherwise it is the first of them.
    pub joins_words: bool,
    /// With one of these, only the model's words are printed.
    pub silent_flags: &'static [&'static str],
}

impl Syntax {
    pub const USUAL: Self = Self {
        format_flags: &["--output-format"],
        prompt_flags: &[],
        switches: &[],
        lists: &[],
        task_commands: &[],
        task_subcommands: &[],
        other_commands: &[],
        joins_words: true,
        silent_flags: &[],
    };
}

/// Places in [`Invocation::words`].
#[derive(Default)]
struct Parsed<'a> {
    flags: Vec<&'a str>,
    prompt_flags_value: Option<usize>,
    loose_words: Vec<usize>,
    /// Of `--`, or of the end.
    end_of_options: usize,
}

fn is_a_flag(word: &str) -> bool {
    let name = word.split('=').next().unwrap_or("");
    name.len() > 1 && name.starts_with('-') && !name.contains(char::is_whitespace)
}

impl<'a> Invocation<'a> {
    fn word(&self, at: usize) -> &'a str {
        self.words
            .get(at)
            .and_then(|word| word.to_str())
            .unwrap_or("")
    }

    fn parse(&self) -> Parsed<'a> {
        let syntax = &self.agent.syntax;
        let mut parsed = Parsed {
            end_of_options: self.words.len(),
            ..Parsed::default()
        };
        let mut at = self.first_argument;
        while at < self.words.len() {
            let word = self.word(at);
            at += 1;
            if word == "--" {
                parsed.end_of_options = at - 1;
                parsed.loose_words.extend(at..self.words.len());
                break;
            }
            if !is_a_flag(word) {
                parsed.loose_words.push(at - 1);
                continue;
            }
            let flag = self.deciding_flag(word);
            let is_the_prompts = syntax.prompt_flags.contains(&&*flag);
            let has_a_value_next = |at: usize| {
                at < self.words.len() && !is_a_flag(self.word(at)) && self.word(at) != "--"
            };
            parsed.flags.extend(word.split('=').next());
            if word.contains('=') {
                parsed.prompt_flags_value =
                    is_the_prompts.then(|| at - 1).or(parsed.prompt_flags_value);
            } else if syntax.lists.contains(&&*flag) {
                while has_a_value_next(at) {
                    at += 1;
                }
            } else if !syntax.switches.contains(&&*flag) && has_a_value_next(at) {
                parsed.prompt_flags_value =
                    is_the_prompts.then_some(at).or(parsed.prompt_flags_value);
                at += 1;
            }
        }
        parsed
    }

    /// Of joined short flags such as `-yp`, only the last can have a value.
    fn deciding_flag(&self, word: &str) -> String {
        let switches = self.agent.syntax.switches;
        let name = word.split('=').next().unwrap_or("");
        if name.starts_with("--") || switches.contains(&name) {
            return name.into();
        }
        let flags = name.chars().skip(1).map(|letter| format!("-{letter}"));
        let mut flags = flags.skip_while(|flag| switches.contains(&&**flag));
        match (flags.next(), flags.next()) {
            (Some(last), None) => last,
            // There is no value, or it is in this word, as in `-mo3`.
            _ => switches.first().unwrap_or(&name).to_string(),
        }
    }

    /// The loose words of the prompt. `None` for a command that runs no task.
    fn task_words(&self, parsed: &Parsed) -> Option<Vec<usize>> {
        let syntax = &self.agent.syntax;
        let mut words = parsed.loose_words.iter().copied().peekable();
        let is_one_of = |at: &usize, names: &[&str]| {
            *at < parsed.end_of_options && names.contains(&self.word(*at))
        };
        let asks_for_no_work = |flag: &&str| ASKS_FOR_NO_WORK.contains(flag);
        if parsed.flags.iter().any(asks_for_no_work) {
            return None;
        }
        if !syntax.task_commands.is_empty() {
            words.next_if(|at| is_one_of(at, syntax.task_commands))?;
        } else if words
            .peek()
            .is_some_and(|at| is_one_of(at, syntax.other_commands))
        {
            return None;
        }
        for &(name, takes_an_id) in syntax.task_subcommands {
            if words.next_if(|at| is_one_of(at, &[name])).is_some() {
                words.next_if(|_| takes_an_id && !parsed.flags.contains(&"--last"));
                break;
            }
        }
        // A word with an `@` before it names a file.
        let is_a_file = |word: &str| word.starts_with('@') && !word.contains(' ');
        Some(words.filter(|&at| !is_a_file(self.word(at))).collect())
    }

    /// Whether it runs a task, and was not told how to print.
    pub fn is_plain(&self) -> bool {
        let parsed = self.parse();
        let format_flags = self.agent.syntax.format_flags;
        let names_a_format = parsed.flags.iter().any(|flag| format_flags.contains(flag));
        !names_a_format && self.task_words(&parsed).is_some()
    }

    pub fn printout(&self) -> Printout {
        let silent_flags = self.agent.syntax.silent_flags;
        let mut printout = Printout::default();
        printout.is_silent = self
            .parse()
            .flags
            .iter()
            .any(|flag| silent_flags.contains(flag));
        printout
    }

    /// `command` ends in these words.
    pub fn add_flags(&self, command: &mut Vec<OsString>, flags: Vec<OsString>) {
        let at = command.len() - (self.words.len() - self.parse().end_of_options);
        command.splice(at..at, flags);
    }

    /// The words that make up the prompt. There are none if it is on stdin, or cannot be told.
    fn prompt_words(&self) -> Vec<usize> {
        let parsed = self.parse();
        let mut words = match (self.task_words(&parsed), parsed.prompt_flags_value) {
            (Some(_), Some(value)) => vec![value],
            (words, _) => words.unwrap_or_default(),
        };
        if !self.agent.syntax.joins_words {
            words.truncate(1);
        }
        words.retain(|&at| self.word(at) != "-");
        words
    }

    pub fn prompt(&self) -> Option<String> {
        let words: Vec<&str> = self
            .prompt_words()
            .into_iter()
            .map(|at| self.word(at))
            .collect();
        (!words.is_empty()).then(|| words.join(" "))
    }

    /// The word of `command` that the prompt ends with.
    pub fn prompt_in<'c>(&self, command: &'c mut [OsString]) -> Option<&'c mut OsString> {
        let start = command.len() - self.words.len();
        Some(&mut command[start + self.prompt_words().last()?])
    }

    /// Whether text at the end of its stdin is read as more of the prompt.
    pub fn takes_prose_on_stdin(&self) -> bool {
        !self.has_flag(self.agent.habits.more_input_flag)
            && self.task_words(&self.parse()).is_some()
    }
}

#[cfg(test)]
mod tests {
    use crate::agents::invocation;
    use std::ffi::OsString;

    fn words(line: &str) -> Vec<OsString> {
        shlex::split(line)
            .unwrap()
            .into_iter()
            .map(Into::into)
            .collect()
    }

    #[test]
    fn the_prompt_is_found_and_no_flags_value_is_taken_for_it() {
        for (line, prompt) in [
            ("claude -p go", Some("go")),
            ("claude -cp go --model opus", Some("go")),
            (
                "claude --model opus --dangerously-skip-permissions go -p",
                Some("go"),
            ),
            ("claude -p --allowedTools Bash Edit", None),
            (
                "claude -p --allowedTools Bash -- '-x is broken'",
                Some("-x is broken"),
            ),
            (
                "claude -p '- fix it' --append-system-prompt 'be brief'",
                Some("- fix it"),
            ),
            ("claude -p --some-new-flag 'a value'", None),
            ("claude -p fix the tests", Some("fix")),
            ("npx -p @anthropic-ai/claude-code claude -p go", Some("go")),
            ("npm exec claude -- -p go", Some("go")),
            (
                "codex -c a=b exec --full-auto -s workspace-write go",
                Some("go"),
            ),
            ("codex exec -mo3 go", Some("go")),
            ("codex exec -", None),
            ("codex exec resume 0199-abc", None),
            ("codex exec resume 0199-abc go", Some("go")),
            ("codex exec resume --last go", Some("go")),
            ("gemini -yp go -m flash", Some("go")),
            ("gemini --prompt=go", Some("--prompt=go")),
            ("gemini --yolo fix the tests", Some("tests")),
            ("opencode run -m a/b fix it", Some("it")),
            ("copilot --allow-tool shell write -p go", Some("go")),
            ("pi -p -nt @notes.md go", Some("go")),
            ("cursor-agent -p --force go", Some("go")),
        ] {
            let command = words(line);
            let mut changed = command.clone();
            let found = invocation(&command).unwrap().prompt_in(&mut changed);
            assert_eq!(found.and_then(|word| word.to_str()), prompt, "{line}");
        }
    }

    #[test]
    fn only_a_task_with_no_format_is_plain() {
        for (line, is_plain) in [
            ("claude -p json", true),
            ("claude -p 'what does --output-format do'", true),
            ("claude -p go --output-format=text", false),
            ("claude mcp list", false),
            ("claude --version", false),
            ("codex exec go", true),
            ("codex exec --json go", false),
            ("codex review", false),
            ("codex login", false),
            ("gemini -p go -o json", false),
            ("opencode run go", true),
            ("opencode serve", false),
            ("pi -p go --mode rpc", false),
        ] {
            let command = words(line);
            assert_eq!(invocation(&command).unwrap().is_plain(), is_plain, "{line}");
        }
    }
}
