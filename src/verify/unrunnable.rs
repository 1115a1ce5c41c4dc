//! Telling a verify command that cannot run from one that fails.

use super::words::{SimpleCommand, simple_commands};

const NOT_EXECUTABLE: u8 = 126;
const NOT_FOUND: u8 = 127;
const SYNTAX_ERROR: u8 = 2;

/// What shells and launchers say. `{}` is the word that they could not run, and `*` is anything.
const COMPLAINTS: &[&str] = &[
    " {}: not found",
    " {}: command not found",
    " {}: Permission denied",
    " {}: No such file or directory",
    " {}: cannot execute",
    "{}: *bad interpreter",
    "failed to run command*{}",
    "env: *{}*: No such file or directory",
    "cannot open {}:",
    "Can't open {}",
    "can't cd to {}",
    "can't open file '*{}'",
    "Cannot find module '/*/{}'",
    ": No module named {}",
    "Missing script: *{}",
    "{} *Could not read package.json",
    "Command \"{}\" not found",
    "Command not found: {}",
    "Failed to spawn: `{}`",
    "No rule to make target '{}'.",
    "No rule to make target `{}'.",
    "does not contain recipe `{}`",
    "no such command: `{}`",
    "go {}: unknown command",
];
/// Their first operand names what they run.
const LAUNCHERS: &[&str] = &[
    "cd", "make", "just", "npm", "pnpm", "yarn", "bun", "cargo", "go",
];

/// The line of `output` which shows that a part of `command` could not be found or started.
pub fn complaint<'a>(
    command: &str,
    status: u8,
    output: &'a str,
    has_run_tests: bool,
) -> Option<&'a str> {
    let was_not_started = matches!(status, NOT_EXECUTABLE | NOT_FOUND);
    // After `||` comes another way, and what a test prints may be about anything.
    if !was_not_started && (has_run_tests || command.contains("||")) {
        return None;
    }
    let commands: Vec<SimpleCommand> = simple_commands(command).collect();
    let run_words = commands.iter().flat_map(words_to_run);
    let complaints: Vec<String> = run_words
        .flat_map(|word| COMPLAINTS.iter().map(|text| text.replace("{}", word)))
        .collect();
    output.lines().find(|line| {
        let is_a_syntax_error = status == SYNTAX_ERROR
            && line.starts_with("/bin/sh: ")
            && ["yntax error", "unexpected EOF", "Illegal option"]
                .iter()
                .any(|words| line.contains(words));
        is_a_syntax_error
            || complaints.iter().any(|complaint| fits(line, complaint))
            || (status == NOT_FOUND && !has_run_tests && names_a_missing_tool(line))
    })
}

fn words_to_run(command: &SimpleCommand) -> impl Iterator<Item = &str> {
    let runs_its_operand = command.is_an_interpreter() || LAUNCHERS.contains(&command.name());
    let operand = command.operands().find(|word| *word != "run");
    let operand = operand.filter(|_| runs_its_operand);
    std::iter::once(command.program.as_str()).chain(operand)
}

fn fits(line: &str, complaint: &str) -> bool {
    let mut rest = line;
    complaint.split('*').all(|piece| {
        rest.split_once(piece)
            .map(|(_, after)| rest = after)
            .is_some()
    })
}

/// One that a script calls by a path may be the program that is yet to be written.
fn names_a_missing_tool(line: &str) -> bool {
    let before = line
        .strip_suffix(": not found")
        .or(line.strip_suffix(": command not found"));
    let tool = before.and_then(|before| before.rsplit(' ').next());
    tool.is_some_and(|tool| !tool.contains('/'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_could_not_be_started_counts() {
        let unrunnable = [
            ("pytst -q", 127, "/bin/sh: 1: pytst: not found"),
            ("pytst | tail", 0, "/bin/sh: pytst: command not found"),
            ("./t.sh", 126, "/bin/sh: 1: ./t.sh: Permission denied"),
            ("sh t.sh", 2, "sh: 0: cannot open t.sh: No such file"),
            ("cd ap && make", 2, "/bin/sh: 1: cd: can't cd to ap"),
            ("python3 -m pytst", 1, "/bin/python3: No module named pytst"),
            (
                "python t.py",
                2,
                "python: can't open file '/a/t.py': [Errno 2]",
            ),
            ("npm run tst", 1, "npm error Missing script: \"tst\""),
            (
                "npm test",
                254,
                "npm error enoent Could not read package.json: Error: ENOENT",
            ),
            ("npm test", 127, "sh: 1: jest: not found"),
            (
                "make tst",
                2,
                "make: *** No rule to make target 'tst'.  Stop.",
            ),
            ("cargo tst", 101, "error: no such command: `tst`"),
            (
                "echo 'a",
                2,
                "/bin/sh: 1: Syntax error: Unterminated quoted string",
            ),
        ];
        let failing = [
            ("grep -q a out", 2, "grep: out: No such file or directory"),
            ("sh t.sh", 127, "t.sh: 3: ./app: not found"),
            (
                "python t.py",
                1,
                "ModuleNotFoundError: No module named 'shop'",
            ),
            (
                "make test",
                2,
                "No rule to make target 'a.c', needed by 'test'.  Stop.",
            ),
            ("py t.py || python3 t.py", 1, "/bin/sh: 1: py: not found"),
            ("node t.js", 1, "Error: Cannot find module './shop'"),
        ];
        for (cases, expected) in [(&unrunnable[..], true), (&failing, false)] {
            for (command, status, output) in cases {
                let found = super::complaint(command, *status, output, false);
                assert_eq!(found.is_some(), expected, "{command}");
            }
        }
    }
}
