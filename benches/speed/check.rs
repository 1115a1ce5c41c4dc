use crate::support::{ROUTER, Run, Sandbox};
use crate::timing::*;

fn tests(file: usize, expected: usize) -> String {
    let test = |n| {
        format!(
            "def test_case_{file}_{n}(client):\n    reply = client.get(\"/items/{n}\")\n    assert reply.status == 200\n    assert reply.json()[\"total\"] == {}\n\n",
            n + expected
        )
    };
    (0..40).map(test).collect()
}

/// Test files alone, in which every test changes: the most work that a diff of this size can be.
fn diff(megabytes: usize) -> String {
    let file = |file| {
        let line = |(old, new): (&str, &str)| {
            if old == new {
                format!(" {old}\n")
            } else {
                format!("-{old}\n+{new}\n")
            }
        };
        let body: String = tests(file, 0)
            .lines()
            .zip(tests(file, 1).lines())
            .map(line)
            .collect();
        format!(
            "--- a/tests/test_{file}.py\n+++ b/tests/test_{file}.py\n@@ -1,200 +1,200 @@\n{body}"
        )
    };
    (0..megabytes * 140).map(file).collect()
}

pub fn run() {
    let sandbox = Sandbox::in_git();
    sandbox.write("tests/test_items.py", tests(0, 0));
    sandbox.sh("git add . && git commit -qm tests");
    sandbox.write(
        "tests/test_items.py",
        format!("import pytest\n@pytest.mark.skip\n{}", tests(0, 0)),
    );
    let check = |more: &[&str]| {
        with_arguments(
            sandbox.command(ROUTER),
            &[&["--check", "--strict"], more].concat(),
        )
    };
    check(&[]).ends(2);
    let mut cases = vec![case("jev-router --check, one file", |_| check(&[]))];
    if let Some(peers) = peers() {
        let (sandbox, checkwash) = (&sandbox, peers.join("venv/bin/checkwash"));
        cases.push(case("checkwash check, the same", move |_| {
            with_arguments(
                sandbox.command(&checkwash),
                &["check", "--fail-on", "critical"],
            )
        }));
    }
    compare(15, cases);
    for megabytes in [5, 50] {
        sandbox.write(sandbox.home.join("big.diff"), diff(megabytes));
        let (name, path) = (
            format!("jev-router --check, {megabytes} MB of tests"),
            sandbox.home.join("big.diff"),
        );
        let big = || check(&["--diff-file", path.to_str().unwrap()]);
        compare(3, vec![case(&name, |_| big())]);
        peak_memory(&name, &sandbox, &big());
    }
}
