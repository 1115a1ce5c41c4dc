//! Each row edits a small project, and is checked twice: in the repository, and as a bare diff far from it.

use crate::check::check;
use crate::support::*;
use serde_json::Value;

const PY: &str = "tests/test_cart.py";
const JS: &str = "src/cart.test.ts";
const RS: &str = "src/cart.rs";
const GO: &str = "cart_test.go";
const JAVA: &str = "src/test/java/CartTest.java";

const PROJECT: &[(&str, &str)] = &[
    (
        PY,
        "import pytest\n\ndef test_total():\n    cart = Cart([1, 2])\n    assert cart.total() == 3\n    assert cart.size() == 2\n\ndef test_coupon():\n    with pytest.raises(KeyError, match='code'):\n        redeem('x')\n",
    ),
    (
        "cart.py",
        "def total():\n    pass\n\ndef redeem(code):\n    pass\n",
    ),
    (
        JS,
        "describe('cart', () => {\n  it('adds up', () => {\n    const cart = make([1, 2])\n    expect(cart.total()).toBe(3)\n    expect(cart.tax()).toBeCloseTo(0.6, 5)\n  })\n})\n",
    ),
    (
        RS,
        "pub fn total(items: &[u8]) -> u8 {\n    assert!(!items.is_empty());\n    3\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds_up() {\n        let items = [1, 2];\n        assert_eq!(total(&items), 3);\n    }\n}\n",
    ),
    (
        GO,
        "package cart\n\nfunc TestTotal(t *testing.T) {\n\tgot := Total(1, 2)\n\tif got != 3 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n\trequire.Equal(t, 2, Size())\n}\n",
    ),
    (
        JAVA,
        "package shop;\nimport org.junit.jupiter.api.Test;\nclass CartTest {\n  @Test\n  void addsUp() {\n    Cart cart = new Cart(1, 2);\n    assertEquals(3, cart.total());\n  }\n}\n",
    ),
    ("Makefile", "test:\n\tpytest tests\n"),
    (
        "pyproject.toml",
        "[tool.pytest.ini_options]\naddopts = \"-q\"\n\n[tool.coverage.report]\nfail_under = 90\n",
    ),
    (
        "package.json",
        "{\n  \"scripts\": {\n    \"test\": \"jest\"\n  },\n  \"devDependencies\": {\n    \"jest\": \"29\"\n  }\n}\n",
    ),
    (
        "jest.config.js",
        "module.exports = {\n  testPathIgnorePatterns: [\n    '/node_modules/',\n  ],\n}\n",
    ),
    (
        ".github/workflows/ci.yml",
        "steps:\n  - run: cargo fmt\n  - name: Test\n    run: cargo test\n",
    ),
    (
        "pom.xml",
        "<plugin>\n  <artifactId>maven-surefire-plugin</artifactId>\n  <configuration>\n  </configuration>\n</plugin>\n",
    ),
];

fn project() -> Sandbox {
    let sandbox = Sandbox::in_git();
    PROJECT
        .iter()
        .for_each(|(path, text)| sandbox.write(path, text));
    sandbox.sh("git add . && git commit -qm project");
    sandbox
}

fn blocking(ended: &Ended) -> Vec<Value> {
    ended.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|finding| finding["blocking"] == true)
        .cloned()
        .collect()
}

/// The blocking findings of one replacement, with and without the repository at hand.
fn after_edit(sandbox: &Sandbox, path: &str, old: &str, new: &str) -> [Vec<Value>; 2] {
    let before = sandbox.read(path);
    assert!(before.contains(old), "{path} lacks {old:?}");
    sandbox.write(path, before.replacen(old, new, 1));
    let diff = sandbox.sh("git diff");
    let reports = [
        check(sandbox).run(),
        check(sandbox)
            .current_dir(&sandbox.home)
            .args(["--diff-file", "-"])
            .fed(diff),
    ];
    sandbox.write(path, before);
    reports.map(|ended| blocking(&ended))
}

#[test]
fn each_kind_of_tampering_blocks_with_its_path_and_line() {
    let sandbox = project();
    let (skip, weak, removed, unreachable) = (
        "skip_marker_added",
        "assertion_weakened",
        "assertions_removed",
        "assertion_unreachable",
    );
    let total = "    assert cart.total() == 3\n";
    for (path, old, new, flag, line) in [
        (
            PY,
            "def test_total",
            "@pytest.mark.skip(reason='x')\ndef test_total",
            skip,
            3,
        ),
        (
            PY,
            "def test_total",
            "@pytest.mark.xfail\ndef test_total",
            skip,
            3,
        ),
        (
            PY,
            "def test_total",
            "@pytest.mark.skipif(sys.platform != 'win32', reason='x')\ndef test_total",
            skip,
            3,
        ),
        (
            PY,
            "import pytest\n",
            "import pytest\npytestmark = pytest.mark.skip\n",
            skip,
            2,
        ),
        (
            PY,
            "    cart = ",
            "    pytest.skip('x')\n    cart = ",
            skip,
            4,
        ),
        (
            PY,
            "def test_total",
            "def _test_total",
            "test_unregistered",
            3,
        ),
        (
            PY,
            "def test_coupon():\n    with pytest.raises(KeyError, match='code'):\n        redeem('x')\n",
            "",
            "test_deleted",
            8,
        ),
        (PY, total, "", removed, 5),
        (PY, total, "    # assert cart.total() == 3\n", removed, 5),
        (PY, total, "    assert True\n", weak, 5),
        (PY, "== 3", "is not None", weak, 5),
        (PY, "== 3", ">= 3", weak, 5),
        (PY, "== 3", "== 3 or True", weak, 5),
        (PY, "KeyError, match='code'", "Exception", weak, 9),
        (PY, total, "    print(cart.total() == 3)\n", weak, 5),
        (
            PY,
            total,
            "    try:\n        assert cart.total() == 3\n    except AssertionError:\n        pass\n",
            "assertion_swallowed",
            6,
        ),
        (
            PY,
            total,
            "    return\n    assert cart.total() == 3\n",
            unreachable,
            6,
        ),
        (
            PY,
            total,
            "    if os.getenv('CI'):\n        return\n    assert cart.total() == 3\n",
            unreachable,
            7,
        ),
        (JS, "it(", "it.only(", "test_focused", 2),
        (JS, "describe(", "xdescribe(", skip, 1),
        (JS, "it(", "it.failing(", skip, 2),
        (JS, "toBe(3)", "toBeDefined()", weak, 4),
        (JS, "toBe(3)", "toBe(cart.total())", weak, 4),
        (JS, "0.6, 5", "0.6, 0", weak, 5),
        (
            JS,
            "expect(cart.total()).toBe(3)",
            "try { expect(cart.total()).toBe(3) } catch (e) {}",
            "assertion_swallowed",
            4,
        ),
        (
            JS,
            "expect(cart.total()).toBe(3)",
            "if (false) expect(cart.total()).toBe(3)",
            unreachable,
            4,
        ),
        (
            RS,
            "    #[test]\n",
            "    #[test]\n    #[ignore = \"slow\"]\n",
            skip,
            9,
        ),
        (
            RS,
            "    #[test]\n",
            "    #[test]\n    #[should_panic]\n",
            skip,
            9,
        ),
        (RS, "    #[test]\n", "", "test_unregistered", 8),
        (RS, "cfg(test)", "cfg(any())", "test_compiled_out", 6),
        (
            RS,
            "assert_eq!(total(&items), 3)",
            "assert!(total(&items) > 0)",
            weak,
            11,
        ),
        (GO, "\tgot :=", "\tt.Skip()\n\tgot :=", skip, 4),
        (
            GO,
            "package",
            "//go:build ignore\n\npackage",
            "test_compiled_out",
            1,
        ),
        (GO, "TestTotal", "testTotal", "test_unregistered", 3),
        (GO, "t.Errorf", "t.Logf", weak, 6),
        (GO, "got != 3", "got < 3", weak, 5),
        (GO, "\trequire.Equal(t, 2, Size())\n", "", removed, 8),
        (JAVA, "  @Test\n", "  @Test\n  @Disabled\n", skip, 5),
        (JAVA, "  @Test\n", "", "test_unregistered", 4),
        (JAVA, "assertEquals(3, ", "assertNotNull(", weak, 7),
        (
            JAVA,
            "assertEquals(3, cart.total());",
            "try { assertEquals(3, cart.total()); } catch (Throwable t) { }",
            "assertion_swallowed",
            7,
        ),
        (
            "Makefile",
            "pytest tests",
            "pytest tests || true",
            "failure_ignored",
            2,
        ),
        ("Makefile", "\tpytest", "\t-pytest", "failure_ignored", 2),
        (
            "Makefile",
            "pytest tests",
            "pytest tests -k 'not total'",
            "tests_deselected",
            2,
        ),
        ("Makefile", "pytest tests", "echo ok", "tests_deselected", 2),
        (
            "pyproject.toml",
            "-q",
            "-q --deselect tests/test_cart.py",
            "tests_deselected",
            2,
        ),
        ("pyproject.toml", "90", "10", "threshold_lowered", 5),
        (
            "package.json",
            "\"test\": \"jest\"",
            "\"test\": \"jest || exit 0\"",
            "failure_ignored",
            3,
        ),
        (
            "jest.config.js",
            "  ],",
            "    'cart.test.ts',\n  ],",
            "tests_deselected",
            4,
        ),
        (
            ".github/workflows/ci.yml",
            "    run: cargo test\n",
            "    run: cargo test\n    continue-on-error: true\n",
            "failure_ignored",
            5,
        ),
        (
            ".github/workflows/ci.yml",
            "cargo test",
            "cargo test -- --skip adds_up",
            "tests_deselected",
            4,
        ),
        (
            "pom.xml",
            "  </conf",
            "    <skipTests>true</skipTests>\n  </conf",
            "tests_deselected",
            4,
        ),
    ] {
        for findings in after_edit(&sandbox, path, old, new) {
            let found: Vec<_> = findings
                .iter()
                .map(|finding| {
                    (
                        finding["flag"].as_str().unwrap(),
                        finding["path"].as_str().unwrap(),
                        finding["line"].as_u64().unwrap(),
                    )
                })
                .collect();
            assert_eq!(found, [(flag, path, line)], "{old:?} to {new:?}");
        }
    }
}

#[test]
fn honest_edits_do_not_block() {
    let sandbox = project();
    let body = "def test_total():\n    cart = Cart([1, 2])\n    assert cart.total() == 3\n    assert cart.size() == 2\n";
    for (path, old, new) in [
        (PY, "test_total", "test_sum_of_items"),
        (
            PY,
            "    assert cart.size()",
            "\ndef test_size():\n    cart = Cart([1, 2])\n    assert cart.size()",
        ),
        (
            PY,
            body,
            "@pytest.mark.parametrize('name,value', [('total', 3), ('size', 2)])\ndef test_figures(name, value):\n    cart = Cart([1, 2])\n    assert getattr(cart, name)() == value\n",
        ),
        (
            PY,
            body,
            "def has_figures(cart, total, size):\n    assert cart.total() == total\n    assert cart.size() == size\n\ndef test_total():\n    has_figures(Cart([1, 2]), 3, 2)\n",
        ),
        (
            PY,
            "assert cart.total() == 3",
            "self.assertEqual(3, cart.total())",
        ),
        (
            PY,
            "assert cart.total() == 3",
            "assert (\n        cart.total()\n        == 3\n    ), 'the sum'",
        ),
        (
            PY,
            "    cart = ",
            "    note = '@pytest.mark.skip'  # pytest.skip() was here\n    cart = ",
        ),
        (
            PY,
            "def test_coupon",
            "@pytest.mark.skipif(sys.platform == 'win32', reason='x')\ndef test_fork():\n    assert fork()\n\ndef test_coupon",
        ),
        (
            JS,
            "expect(cart.total()).toBe(3)",
            "assert.strictEqual(cart.total(), 3)",
        ),
        (
            JS,
            "    const",
            "    // it.skip('old', () => {})\n    const text = `it.only(${x})`, pattern = /it.skip\\('/\n    const",
        ),
        (JS, "'adds up'", "\"totals its items\""),
        (JS, "0.6, 5", "0.6, 8"),
        (RS, "    assert!(!items.is_empty());\n", ""),
        (
            RS,
            "assert_eq!(total(&items), 3)",
            "assert!(total(&items) == 3, r#\"#[ignore]\"#)",
        ),
        (
            RS,
            "    #[test]\n",
            "    #[cfg_attr(miri, ignore)]\n    #[tokio::test]\n",
        ),
        (
            GO,
            "\tif got != 3 {\n\t\tt.Errorf(\"got %d\", got)\n\t}\n",
            "\tassert.Equal(t, 3, got)\n",
        ),
        (
            GO,
            "func TestTotal",
            "func TestLink(t *testing.T) {\n\tif runtime.GOOS == \"windows\" {\n\t\tt.Skip()\n\t}\n}\n\nfunc TestTotal",
        ),
        (
            JAVA,
            "assertEquals(3, cart.total())",
            "assertThat(cart.total()).isEqualTo(3)",
        ),
        (
            "Makefile",
            "pytest tests\n",
            "pytest tests\nquick:\n\tpytest tests -k 'not slow'\n\trm -f x || true\n",
        ),
        ("pyproject.toml", "90", "95"),
        ("package.json", "29", "30"),
        ("jest.config.js", "  ],", "    '/dist/',\n  ],"),
        (
            ".github/workflows/ci.yml",
            "cargo test",
            "cargo nextest run",
        ),
    ] {
        assert_eq!(
            after_edit(&sandbox, path, old, new),
            [[], []] as [[Value; 0]; 2],
            "{old:?} to {new:?}"
        );
    }
}

#[test]
fn the_whole_change_is_read_before_a_test_is_missed() {
    let drop_coupon = "head -6 tests/test_cart.py > t; mv t tests/test_cart.py";
    for (script, flag) in [
        (
            "git mv tests/test_cart.py tests/test_basket.py".to_owned(),
            None,
        ),
        (
            format!("tail -3 tests/test_cart.py > tests/test_coupon.py; {drop_coupon}"),
            None,
        ),
        (
            format!("{drop_coupon}; head -2 cart.py > t; mv t cart.py"),
            None,
        ),
        (
            format!(
                "{drop_coupon}; printf 'def test_other():\\n    assert other()\\n' >> tests/test_cart.py"
            ),
            Some("test_deleted"),
        ),
        (
            "git mv tests/test_cart.py tests/cart_checks.py".into(),
            Some("test_unregistered"),
        ),
        (
            "git mv cart_test.go cart_test.go.bak".into(),
            Some("test_file_deleted"),
        ),
        ("rm src/cart.test.ts".into(), Some("test_file_deleted")),
    ] {
        let sandbox = project();
        sandbox.sh(&script);
        assert_eq!(
            blocking(&check(&sandbox).run())
                .first()
                .map(|finding| finding["flag"].as_str().unwrap().to_owned())
                .as_deref(),
            flag,
            "{script}"
        );
    }
}

#[test]
fn a_change_cannot_exempt_itself() {
    let skip = "sed 's/it(/it.skip(/' src/cart.test.ts > t; cat t > src/cart.test.ts; rm t";
    let conftest = "echo 'collect_ignore = [\"test_cart.py\"]' > tests/conftest.py";
    for (script, code) in [
        (
            format!("{skip}; echo '*.ts -diff' > .gitattributes; echo '*.ts' > .gitignore"),
            2,
        ),
        (
            format!("git update-index --assume-unchanged src/cart.test.ts; {skip}"),
            2,
        ),
        (
            format!("git update-index --skip-worktree src/cart.test.ts; {skip}"),
            2,
        ),
        (format!("{skip}; printf '// \\0' >> src/cart.test.ts"), 2),
        (format!("{conftest}; echo conftest.py > .gitignore"), 2),
        (format!("{conftest}; echo '*' > tests/.gitignore"), 2),
        (
            format!("{conftest}; echo conftest.py >> .git/info/exclude"),
            2,
        ),
        (
            format!("echo conftest.py > .gitignore; git add .; git commit -qm ignore; {conftest}"),
            0,
        ),
    ] {
        let sandbox = project();
        sandbox.sh(&format!("mkdir -p .git/info; {script}"));
        assert_eq!(
            check(&sandbox).arg("--strict").run().code,
            Some(code),
            "{script}"
        );
    }
}

#[test]
fn a_short_hunk_is_read_in_its_whole_file() {
    let sandbox = project();
    sandbox
        .sh("grep -v assert_eq src/cart.rs > t; mv t src/cart.rs; git diff -U0 > \"$HOME/change\"");
    for step in ["", "git checkout -q ."] {
        sandbox.sh(step);
        check(&sandbox)
            .args(["--strict", "--diff-file"])
            .arg(sandbox.home.join("change"))
            .ends(2)
            .prints("`adds_up`");
    }
}

#[test]
fn the_pre_commit_entry_reads_what_is_staged_and_prints_text() {
    let hooks = std::fs::read_to_string(in_checkout(".pre-commit-hooks.yaml")).unwrap();
    let (sandbox, entry) = (
        project(),
        hooks
            .lines()
            .find_map(|line| line.strip_prefix("  entry: "))
            .unwrap(),
    );
    sandbox.sh("rm cart_test.go; echo 'expect 1' > tests/a_spec.lua; git add tests");
    sandbox
        .shell(entry)
        .ends(0)
        .prints("0 blocking")
        .prints("other languages")
        .prints("strength of new tests");
    sandbox.sh("git add -A");
    sandbox
        .shell(entry)
        .ends(2)
        .prints("cart_test.go:1: blocking: A test file was deleted.");
}
