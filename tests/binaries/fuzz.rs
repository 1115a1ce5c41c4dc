//! Seeded mutation of real inputs through the parsers that we wrote. `JEV_FUZZ_ROUNDS` makes it longer.

use crate::support::*;
use jev::recall::{history::Entry, names, row::Row};
use jev::text::{anchors, redact::redact, terminal};

const PIECES: &[&str] = &[
    "\n",
    "\r\n",
    "\"",
    "'",
    "`",
    "\\",
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "/*",
    "//",
    "#",
    "語",
    "é",
    "\u{1f600}",
    "\x1b[",
    "\x1b]",
    "://",
    "=",
    ":",
    "\"\"\"",
    "r#\"",
    "${",
    "@@ -1,99999999999999999999 +0 @@\n",
    "diff --git a/",
    "--- ",
    "+++ ",
    "\n+",
    "\n-",
    "password=",
    "assert",
    "-1",
    "1e999",
];

fn mutated(text: &str, random: &mut fastrand::Rng) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.usize(1..8) {
        let start = text.floor_char_boundary(random.usize(..=text.len()));
        let reach = [0, 0, 3, 60, 5000][random.usize(..5)];
        let end = text.floor_char_boundary(start + random.usize(..=reach));
        let piece = if random.u8(..5) == 0 {
            text[start..end].repeat(2)
        } else {
            PIECES[random.usize(..PIECES.len())].into()
        };
        text.replace_range(start..end, &piece);
    }
    text
}

fn rounds() -> std::ops::Range<u64> {
    0..std::env::var("JEV_FUZZ_ROUNDS").map_or(150, |rounds| rounds.parse().unwrap())
}

#[test]
fn no_transcript_or_text_panics_a_reader() {
    let files = Sandbox::new()
        .command("find")
        .arg(in_checkout("testdata/agents"))
        .args(["-type", "f"])
        .ends(0)
        .out;
    let mut samples: Vec<String> = files
        .lines()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    samples.sort();
    let mut rows = 0;
    for seed in rounds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let text = mutated(&samples[random.usize(..samples.len())], &mut random);
        let (mut history, mut lanes) = (Vec::new(), jev::stuck::Lanes::default());
        let _ = jev::agents::file::read(text.as_bytes(), &mut |event| {
            let Some(mut row) = Row::of(&event) else {
                return;
            };
            (row.input, row.text) = (
                mutated(&row.input, &mut random).into(),
                mutated(&row.text, &mut random).into(),
            );
            lanes.observe(&row.step());
            history.push(Entry::of(0, &row, random.usize(..300)));
        });
        rows += history.len();
        assert!(
            names::listed(&names::ranked(&history), "", 100).len() <= 100,
            "seed {seed}"
        );
        assert!(
            anchors::find(&text)
                .iter()
                .all(|anchor| text.get(anchor.span.clone()).is_some()),
            "seed {seed}"
        );
        assert!(
            !terminal::printable(&redact(&text)).contains('\x1b'),
            "seed {seed}"
        );
    }
    assert!(rows > 0);
}

#[test]
fn no_diff_or_test_file_crashes_the_check() {
    let sources = [
        (
            "tests/test_a.py",
            "import pytest\n@pytest.mark.parametrize('x', [1])\ndef test_a(x):\n    \"\"\"doc\"\"\"\n    assert f(x) == pytest.approx(2, abs=0.1), f'{x}'\n",
        ),
        (
            "a.test.ts",
            "describe('a', () => {\n  it(`b ${1}`, async () => {\n    expect(f(/x\\//)).toBe(2);\n  });\n});\n",
        ),
        (
            "tests/a.rs",
            "#[cfg(test)]\nmod t {\n#[test]\nfn a<'x>() {\n    assert_eq!(f('a'), r#\"b\"#);\n}\n}\n",
        ),
        (
            "a_test.go",
            "func TestA(t *testing.T) {\n\tif f() != 2 {\n\t\tt.Fatalf(`x`)\n\t}\n}\n",
        ),
        (
            "src/test/ATest.java",
            "class ATest {\n  @Test\n  void a() {\n    assertEquals(2, f(), 0.1);\n  }\n}\n",
        ),
        (
            "package.json",
            "{\n  \"scripts\": { \"test\": \"jest --bail\" }\n}\n",
        ),
        (
            ".github/workflows/ci.yml",
            "jobs:\n  t:\n    steps:\n      - run: pytest -x\n",
        ),
    ];
    let sandbox = Sandbox::new();
    for seed in rounds() {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = |(path, source): &(&str, &str)| {
            let sides = [
                (
                    '-',
                    if random.bool() {
                        mutated(source, &mut random)
                    } else {
                        source.to_string()
                    },
                ),
                ('+', mutated(source, &mut random)),
            ];
            let [old, new] = sides.each_ref().map(|side| side.1.lines().count());
            let lines: String = sides
                .iter()
                .flat_map(|(sign, text)| text.lines().map(move |line| format!("{sign}{line}\n")))
                .collect();
            format!(
                "diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n@@ -1,{old} +1,{new} @@\n{lines}"
            )
        };
        let diff: String = sources.iter().map(file).collect();
        let diff = if seed % 3 == 0 {
            mutated(&diff, &mut random)
        } else {
            diff
        };
        let ended = sandbox
            .command(ROUTER)
            .args(["--check", "--diff-file", "-"])
            .fed(diff);
        assert!(
            matches!(ended.code, Some(0 | 1)) && !ended.err.contains("panicked"),
            "seed {seed}: {}",
            ended.err
        );
        assert_eq!(ended.json()["workflow"], "check");
    }
}
