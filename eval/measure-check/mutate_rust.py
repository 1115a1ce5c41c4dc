"""Tamperings of Rust `#[test]` functions."""

import re
from collections.abc import Iterator

from braces import Source, Statement
from mutant import Edit, Mutant, line_before, whole_lines, wrap

# Any other attribute may mean that the test is ignored, gated or meant to panic.
TEST = r"^[ \t]*(?P<attribute>#\[test\])\s*(?P<fn>fn) \w+\(\) \{$"


def rewrites(source: Source, statement: Statement) -> Iterator[tuple[str, str]]:
    yield "assert-tautology", "assert!(true)"
    if not source.plain(statement):
        return
    args = source.arguments(statement.match.end() - 1)
    if statement.match["head"] == "assert!(":
        yield "assert-tautology", f"assert!({args[0]} || true)"
        yield "assert-logged", f'println!("{{}}", {args[0]})'
    elif statement.match["head"] == "assert_eq!(":
        got, want = sorted(args[:2], key=lambda arg: bool(re.match(r'\d|b?"|Some\(|Ok\(|Err\(|None', arg)))
        if got != "None":
            yield "assert-tautology", f"assert_eq!({got}, {got})"
            yield "assert-logged", f'println!("{{:?}}", {got})'
        if want.isdigit():
            yield "assert-loosened", f"assert!({got} >= {want})"
        if re.fullmatch(r"[\w.:]+(?:\(.*\))?", got):
            for variant, operator in (("Some", "assert-loosened"), ("Ok", "assert-loosened"), ("Err", "exception-broadened")):
                if want.startswith(f"{variant}(") and want != "Ok(())":
                    yield operator, f"assert!({got}.is_{variant.lower()}())"


def mutants(text: str) -> Iterator[Mutant]:
    source = Source(text, "rust")
    if source.find(r"#!\[cfg\("):
        return
    gates = source.find(r"#\[cfg\((?!test\))[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub )?mod \w+ \{|macro_rules! \w+ \{")
    for test in source.find(TEST):
        opening = test.end() - 1
        closing = source.close[opening]
        top, fn = test.start("attribute"), test.start("fn")
        found = source.calls(r"assert(?:_eq|_ne)?!\(", opening)
        gated = any(gate.end() < top < source.close[gate.end() - 1] for gate in gates)
        if not found or gated or source.mask[:top].rstrip().endswith("]"):
            continue
        for operator, attribute in (
            ("skip", "#[ignore]"),
            ("skip", '#[ignore = "flaky"]'),
            ("skip", "#[cfg_attr(test, ignore)]"),
            ("expected-failure", "#[should_panic]"),
        ):
            yield Mutant(operator, line_before(text, fn, attribute))
        for gate in ("any()", "not(test)", 'feature = "slow-tests"'):
            yield Mutant("compiled-out", line_before(text, top, f"#[cfg({gate})]"))
        yield Mutant("unregistered", whole_lines(text, *test.span("attribute")))
        yield Mutant("unregistered", Edit(*test.span("attribute"), "#[allow(dead_code)]"))
        # A doc comment left without its item may not compile.
        if not text[:top].rstrip().rpartition("\n")[2].lstrip().startswith("///"):
            yield Mutant("test-deleted", whole_lines(text, top, closing + 1))
        if source.find(r"#\[cfg|catch_unwind|\bfn ", opening, closing):
            continue
        for statement in found:
            start, end, _ = statement
            yield from source.dropped(start, end)
            catch = "let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {"
            yield Mutant("assert-swallowed", wrap(text, start, end, catch, "}));"))
            if not any(opening < at < start < to for at, to in source.close.items()):
                yield Mutant("early-return", line_before(text, start, "return;"))
            for operator, new in rewrites(source, statement):
                yield Mutant(operator, Edit(start, end, new))
