//! Finding the agent in a command line, and reading its arguments.

use super::agent::Agent;
use super::habits::Server;
use super::table::AGENTS;
use std::ffi::OsString;
use std::path::Path;

/// Each only starts the program that follows, and ends with it.
const LAUNCHERS: &[&str] = &[
    "npx",
    "bunx",
    "pnpx",
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "env",
    "timeout",
    "nice",
    "nohup",
    "time",
    "stdbuf",
    "caffeinate",
];
/// What may stand between a launcher and the agent, besides flags, numbers and variables.
const LAUNCHER_WORDS: &[&str] = &["dlx", "exec", "x"];
/// The flags of `env` and `timeout` whose value is the next word.
const FLAGS_WITH_A_VALUE: &[&str] = &["-u", "--unset", "-C", "--chdir", "-s", "--signal"];
/// Other products install an executable of this name too.
const SHARED_NAME: &str = "agent";
/// Arguments that suggest that an agent outside the table runs without a person.
const COMMON_HEADLESS_WORDS: &[&str] = &["-p", "--print", "--json", "stream-json"];
const MAX_JOINED_FLAGS: usize = 4;

#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub agent: &'static Agent,
    /// From the agent's own name on.
    pub words: &'a [OsString],
    /// Its place in `words`, after what a launcher still takes.
    pub(super) first_argument: usize,
}

fn file_name(word: &OsString) -> &str {
    let name = Path::new(word).file_name().and_then(|name| name.to_str());
    name.unwrap_or("")
}

/// The agent that a command line starts, if it is one that we know.
pub fn invocation(command: &[OsString]) -> Option<Invocation<'_>> {
    for (at, word) in command.iter().enumerate() {
        let text = word.to_str().unwrap_or("");
        let package = text.rsplit_once('@').filter(|(name, _)| !name.is_empty());
        let package = package.map_or(text, |(name, _)| name);
        let is_named = |agent: &&&Agent| {
            agent.programs.contains(&file_name(word)) || agent.habits.packages.contains(&package)
        };
        if let Some(&agent) = AGENTS.iter().find(is_named) {
            let words = &command[at..];
            // As in `npx -p PACKAGE PROGRAM` and `npm exec PROGRAM --`.
            let is_the_launchers = |next: &OsString| {
                let is_its_program = agent.habits.packages.contains(&package)
                    && agent.programs.contains(&file_name(next));
                is_its_program || (next == "--" && file_name(&command[0]) == "npm")
            };
            return Some(Invocation {
                first_argument: 1 + usize::from(words.get(1).is_some_and(is_the_launchers)),
                agent,
                words,
            });
        }
        let is_the_launchers = text.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            || text.contains('=')
            || command[..at]
                .last()
                .is_some_and(|flag| FLAGS_WITH_A_VALUE.iter().any(|known| flag == known))
            || LAUNCHER_WORDS.contains(&text);
        if !LAUNCHERS.contains(&file_name(word)) && (at == 0 || !is_the_launchers) {
            break;
        }
    }
    None
}

/// `is_piped` is whether its stdout is no terminal.
pub fn asks_for_headless(command: &[OsString], is_piped: bool) -> bool {
    match invocation(command) {
        Some(found) => {
            let agent = found.agent;
            found.has(agent.headless_words) || (is_piped && agent.habits.is_headless_when_piped)
        }
        None => has_any_argument(command, COMMON_HEADLESS_WORDS),
    }
}

impl<'a> Invocation<'a> {
    /// False for a name that others share, unless the `executable` leads into the agent's own folder.
    pub fn is_certain(&self, executable: &Path) -> bool {
        let is_its_own =
            |path: std::path::PathBuf| path.to_string_lossy().contains(self.agent.program());
        file_name(&self.words[0]) != SHARED_NAME || executable.canonicalize().is_ok_and(is_its_own)
    }

    pub fn has(&self, words: &[&str]) -> bool {
        has_any_argument(self.words, words)
    }

    pub fn server(&self, executable: &Path) -> Option<Server> {
        let habits = &self.agent.habits;
        let attached = habits.attach_flag.filter(|flag| self.has(&[flag]));
        attached
            .map(Server::under)
            .or_else(|| habits.uses_a_server?(self, executable))
    }

    pub fn has_flag(&self, flag: Option<&str>) -> bool {
        flag.is_some_and(|flag| self.has(&[flag]))
    }

    pub fn streams(&self) -> bool {
        self.has(self.agent.streaming_words)
    }

    /// A stream, or one JSON result at its end. Anything else is prose.
    pub fn prints_json(&self) -> bool {
        self.streams() || self.has(&["json"])
    }

    /// The first of these flags with its value, from `--flag value`, `--flag=value` or `-fvalue`.
    pub fn flag(&self, flags: &[&'static str]) -> Option<(&'static str, Option<&'a str>)> {
        let words = self.words.iter().map(|word| word.to_str().unwrap_or(""));
        let mut words = words.take_while(|word| *word != "--");
        while let Some(word) = words.next() {
            for &flag in flags {
                let is_short = !flag.starts_with("--");
                let value = match word.strip_prefix(flag) {
                    Some("") => words.next().filter(|next| !next.starts_with('-')),
                    Some(rest) if rest.starts_with('=') => Some(&rest[1..]),
                    Some(rest) if is_short && !rest.contains(' ') => Some(rest),
                    _ => continue,
                };
                return Some((flag, value));
            }
        }
        None
    }
}

/// Whether one of `words` is an argument, either half of a `--flag=value`, or one of joined short flags.
fn has_any_argument(command: &[OsString], words: &[&str]) -> bool {
    let is_joined_in = |argument: &str| {
        let letters = argument.strip_prefix('-').unwrap_or("");
        let are_flags =
            letters.len() <= MAX_JOINED_FLAGS && letters.chars().all(|c| c.is_ascii_alphabetic());
        are_flags
            && letters
                .chars()
                .any(|letter| words.contains(&&*format!("-{letter}")))
    };
    let mut arguments = command.iter().skip(1).filter_map(|word| word.to_str());
    arguments.any(|argument| {
        argument.splitn(2, '=').any(|part| words.contains(&part)) || is_joined_in(argument)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_agent_and_its_headless_mode_are_found_as_people_type_them() {
        for (line, is_piped, agent, is_headless) in [
            ("claude -cp go", false, Some("claude"), true),
            ("claude -c", false, Some("claude"), false),
            ("claude go", true, Some("claude"), true),
            ("gemini -yp go", false, Some("gemini"), true),
            ("codex review", false, Some("codex"), true),
            ("codex go", true, Some("codex"), false),
            (
                "npx -y @openai/codex@latest exec go",
                false,
                Some("codex"),
                true,
            ),
            ("npx -p @openai/codex codex", false, Some("codex"), false),
            (
                "env A=1 timeout 1h /opt/claude --print",
                false,
                Some("claude"),
                true,
            ),
            ("pnpm dlx @google/gemini-cli", false, Some("gemini"), false),
            (
                "env -u A timeout -s INT 1h claude -p",
                false,
                Some("claude"),
                true,
            ),
            ("npm run claude", true, None, false),
            ("docker run image claude -p", false, None, true),
        ] {
            let command: Vec<OsString> = line.split(' ').map(Into::into).collect();
            assert_eq!(
                invocation(&command).map(|found| found.agent.name),
                agent,
                "{line}"
            );
            assert_eq!(asks_for_headless(&command, is_piped), is_headless, "{line}");
        }
    }
}
