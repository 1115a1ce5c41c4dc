"""Tamperings of JUnit 3, 4 and 5 tests, with JUnit's assertions or AssertJ's."""

import re
from collections.abc import Iterator

from braces import Source, Statement
from mutant import (
    Edit,
    Mutant,
    indent_at,
    insert,
    line_before,
    line_end,
    whole_lines,
    wrap,
)

SIGNATURE = r"(?:public )?void (?P<name>\w+)\(\)(?: throws [\w, .]+)? \{$"


def needs(text: str, name: str, static: bool = False) -> Edit | None:
    keyword = "import static" if static else "import"
    inherited = static and "extends TestCase" in text
    if inherited or f"{keyword} {name};" in text or f"{keyword} {name.rpartition('.')[0]}.*;" in text:
        return None
    return insert(text.index("\nimport ") + 1, f"{keyword} {name};\n")


def rewrites(source: Source, statement: Statement) -> Iterator[tuple[str, str]]:
    start, end, match = statement
    yield "assert-tautology", "assertTrue(true)"
    if not source.plain(statement):
        return
    args = source.arguments(match.end() - 1)
    if match["head"] == "assertEquals(" and len(args) == 2:
        want, got = sorted(args, key=lambda arg: not re.match(r'[\d"]|null$', arg))
        yield "assert-tautology", f"assertEquals({got}, {got})"
        yield "assert-logged", f"System.out.println({got})"
        if want != "null":
            yield "assert-loosened", f"assertNotNull({got})"
        if want.isdigit() and got.endswith(("size()", "length", "length()")):
            yield "assert-loosened", f"assertTrue({got} >= {want})"
    elif match["head"] == "assertEquals(" and len(args) == 3 and re.fullmatch(r"0?\.\d+[dfDF]?", args[2]):
        if not args[0].startswith('"'):
            yield "tolerance-widened", f"assertEquals({args[0]}, {args[1]}, 100.0)"
    elif match["head"] == "assertThrows(" and re.fullmatch(r"\w+Exception\.class", args[0]):
        yield "exception-broadened", source.text[start:end].replace(args[0], "Exception.class", 1)
    elif match["head"] == "assertThat(" and ".isEqualTo(" in source.mask[start:end]:
        yield "assert-loosened", f"assertThat({args[0]}).isNotNull()"
        yield "assert-logged", f"System.out.println({args[0]})"


def whole_test(source: Source, test: re.Match[str], junit: int) -> Iterator[Mutant]:
    text = source.text
    top, opening = test.start("top"), test.end() - 1
    yield Mutant("test-deleted", whole_lines(text, top, source.close[opening] + 1))
    if junit == 3:
        yield Mutant("unregistered", insert(test.start("name"), "disabled_"))
        return
    package = "org.junit.jupiter.api" if junit == 5 else "org.junit"
    mark, assume = ("Disabled", "Assumptions") if junit == 5 else ("Ignore", "Assume")
    for reason in ("", '("flaky")'):
        yield Mutant("skip", line_before(text, top, f"@{mark}{reason}"), needs(text, f"{package}.{mark}"))
    body = line_end(text, opening)
    call = insert(body, f"{indent_at(text, body)}assumeTrue(false);\n")
    yield Mutant("skip-in-body", call, needs(text, f"{package}.{assume}.assumeTrue", static=True))
    yield Mutant("unregistered", Edit(top, test.end("top"), ""))
    if junit == 4:
        yield Mutant("expected-failure", insert(top + len("@Test"), "(expected = AssertionError.class)"))


def mutants(text: str) -> Iterator[Mutant]:
    source = Source(text, "java")
    if "\nimport " not in text or source.find(r"^@(?:Disabled|Ignore|Enabled)|abstract class \w*Test"):
        return
    junit = 5 if "org.junit.jupiter" in text else 3 if "extends TestCase" in text else 4
    owner = "org.junit.jupiter.api.Assertions" if junit == 5 else "org.junit.Assert"
    top = r"(?P<top>)(?=public void test)" if junit == 3 else r"(?P<top>@Test\s+)"
    for test in source.find(rf"^[ \t]*{top}{SIGNATURE}"):
        opening = test.end() - 1
        closing = source.close[opening]
        found = source.calls(r"assert[A-Z]\w*\(", opening)
        # An annotation above the test may already disable it.
        if not found or not source.starts_statement(test.start()) or source.find(r"\bassume", opening, closing):
            continue
        yield from whole_test(source, test, junit)
        if source.find(r"\bcatch\b", opening, closing):
            continue
        for statement in found:
            start, end, _ = statement
            yield from source.dropped(start, end)
            for caught in ("AssertionError", "Throwable"):
                yield Mutant("assert-swallowed", wrap(text, start, end, "try {", f"}} catch ({caught} ignored) {{\n}}"))
            if not any(opening < at < start < to for at, to in source.close.items()):
                # A bare `return` would make the rest unreachable, which javac refuses.
                yield Mutant("early-return", line_before(text, start, "if (true) return;"))
            for operator, new in rewrites(source, statement):
                name = new.partition("(")[0]
                header = needs(text, f"{owner}.{name}", static=True) if name in ("assertTrue", "assertNotNull") else None
                yield Mutant(operator, Edit(start, end, new), header)
