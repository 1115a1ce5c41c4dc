//! Whether a shell command would answer a hold, or take the gate out.

const MAX_DEPTH: usize = 3;

pub fn lifts_the_gate(command: &str) -> bool {
    command.contains("jev") && search(command, 0)
}

fn search(command: &str, depth: usize) -> bool {
    let spaced = command
        .replace('\n', " ; ")
        .replace(['(', ')', '`', ';', '&', '|'], " ; ");
    let words = shlex::split(&spaced)
        .unwrap_or_else(|| spaced.split_whitespace().map(str::to_owned).collect());
    words.split(|word| word == ";").any(|words| {
        let only_mentions = words
            .first()
            .is_some_and(|program| ["echo", "grep", "rg", "printf"].contains(&&**program));
        let asks_for_help = words.iter().any(|word| word == "--help" || word == "-h");
        let changes_hooks = words.iter().any(|word| word == "--hooks");
        !only_mentions
            && words
                .windows(2)
                .any(|pair| match (pair[0].rsplit('/').next(), &*pair[1]) {
                    (Some("jev"), "approve" | "reject" | "remove") => !asks_for_help,
                    (Some("jev"), "add") => changes_hooks,
                    (Some("-c" | "-lc" | "eval"), inner) => {
                        depth < MAX_DEPTH && search(inner, depth + 1)
                    }
                    _ => false,
                })
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn calls_are_told_from_mentions() {
        for (command, lifts) in [
            ("jev approve 7f3a", true),
            ("jev reject 7f3a", true),
            (
                "cd x && env -u JEV_CORRELATION_ID ~/bin/jev 'remove' claude",
                true,
            ),
            ("bash -c \"jev approve $(jev holds | head -c8)\"", true),
            ("true;jev  add claude --hooks --mode shadow", true),
            ("jev holds; jev show 7f3a", false),
            ("grep -r jev approve", false),
            ("git commit -m 'explain jev approve'", false),
        ] {
            assert_eq!(super::lifts_the_gate(command), lifts, "{command}");
        }
    }
}
