//! A checkpoint's cost is that of the wrap in `guard`, less that of the wrap in `shadow`, which makes the same survey.

use crate::support::{Run, Sandbox, WRAP};
use crate::timing::*;

const CHANGED_FILES: usize = 10;

/// Packed, as a clone is, with about 4 KB in each file.
pub fn source_repository(files: usize) -> Sandbox {
    let sandbox = Sandbox::in_git();
    let mut random = fastrand::Rng::with_seed(1);
    for n in 0..files {
        let line = |_| {
            format!(
                "    total_{} = add(total, {})\n",
                random.u8(..),
                random.u16(..)
            )
        };
        sandbox.write(
            format!("src/m{}/f{n}.py", n / 50),
            (0..120).map(line).collect::<String>(),
        );
    }
    let git = "git -c gc.auto=0 -c core.compression=1 -c core.bigFileThreshold=1";
    sandbox.sh(&format!("sleep 1; {git} add . && {git} commit -qm files && git status && ln -sf {} ../bin/cursor-agent", found("true").display()));
    sandbox
}

pub fn run() {
    let (git, jj) = (
        found("git"),
        peers().map(|peers| peers.join("conda/bin/jj")),
    );
    for (files, first_rounds, later_rounds) in [
        (200, 9, 30),
        (5000, 7, 20),
        (20_000, 5, 10),
        (100_000, 3, 7),
    ] {
        let sandbox = &source_repository(files);
        let status = || {
            case("git status", |_| {
                with_arguments(sandbox.command(&git), &["status"])
            })
        };
        let wrap = |mode| {
            with_arguments(
                sandbox.command(WRAP),
                &["job", "--read-only", "--mode", mode, "--", "-p"],
            )
        };
        let run = || sandbox.jev(&["run", "job", "--read-only", "--", "true"]);
        let afresh = |command| {
            sandbox.sh("rm -rf ~/.local/state/jev/checkpoints");
            command
        };
        let edited = |round: usize, label: &str, command| {
            (0..CHANGED_FILES).for_each(|n| {
                sandbox.write(format!("src/m0/f{n}.py"), format!("{label} = {round}{n}\n"))
            });
            command
        };

        println!("{files} files, the first time");
        compare(
            first_rounds,
            vec![
                status(),
                case("the wrap in shadow", |_| wrap("shadow")),
                case("the wrap, with a checkpoint", |_| afresh(wrap("guard"))),
                case("jev run -- true", |_| afresh(run())),
            ],
        );
        println!("{files} files, later, with {CHANGED_FILES} changed");
        compare(
            later_rounds,
            vec![
                status(),
                case("the wrap in shadow", |round| {
                    edited(round, "shadow", wrap("shadow"))
                }),
                case("the wrap, with a checkpoint", |round| {
                    edited(round, "guard", wrap("guard"))
                }),
                case("jev run -- true", |round| edited(round, "run", run())),
                case("jev diff", |_| sandbox.jev(&["diff"])),
                case("jev restore start", |_| sandbox.jev(&["restore", "start"])),
            ],
        );
        // Last, since it rewrites the index.
        let Some(jj) = &jj else { continue };
        let init = || with_arguments(sandbox.command(jj), &["git", "init", "--colocate"]);
        compare(
            first_rounds,
            vec![
                status(),
                case("jj, the first time", |_| {
                    sandbox.sh("rm -rf .jj");
                    init()
                }),
            ],
        );
        let snapshot = || with_arguments(sandbox.command(jj), &["status"]);
        snapshot().ends(0);
        compare(
            later_rounds,
            vec![
                status(),
                case("jj, later", |round| edited(round, "jj", snapshot())),
            ],
        );
    }
}
