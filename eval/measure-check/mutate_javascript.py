"""Tamperings of jest, vitest, tape and node:test files, in JavaScript or TypeScript."""

import re
from collections.abc import Iterator

from braces import Source, Statement
from mutant import Edit, Mutant, insert, line_before, whole_lines, wrap

TEST = (
    r"^[ \t]*(?:await )?(?P<name>it|test|\w*t\.test)(?P<open>\()~+(?P<comma>,)\s*(?:async ?)?"
    r"(?:function ?\((?P<a>\w*)\)|\(?(?P<b>\w*)\)? =>) \{$"
)
ASSERTION = (
    r"expect\(|(?P<owner>(?:\w+\.)?assert|s*t)\.(?P<method>\w*(?:[eE]qual|ame)s?|ok|notOk|throws|match|ifError)\("
)
EQUALS = r"(?P<dot>\.)(?:toBe|toEqual|toStrictEqual)\("


def rewrites(source: Source, statement: Statement) -> Iterator[tuple[str, str]]:
    start, end, match = statement
    args = source.arguments(match.end() - 1)
    if not args or not source.plain(statement):
        return
    got, owner = args[0], match["owner"]
    if owner:
        yield "assert-tautology", f"{owner}.ok(true)"
        if re.fullmatch(r"(?:deep|strict|deepStrict)?[eE]quals?|same", match["method"]) and len(args) > 1:
            yield "assert-tautology", f"{owner}.{match['method']}({got}, {got})"
            yield "assert-logged", f"console.log({got}, {args[1]})"
            if re.match(r"[1-9{\[]|['\"]\w", args[1]) and not re.match(r"[\d{\['\"]", got):
                yield "assert-loosened", f"{owner}.ok({got})"
        elif match["method"] == "throws" and len(args) > 1 and re.match(r"/|\w+Error$|new ", args[1]):
            yield "exception-broadened", f"{owner}.throws({got})"
        return
    yield "assert-tautology", "expect(true).toBe(true)"
    after = source.close[match.end() - 1] + 1
    subject = source.text[start:after]
    if equals := re.compile(EQUALS).match(source.mask, after, end):
        want = "".join(source.arguments(equals.end() - 1)[:1])
        yield "assert-tautology", f"{subject}.toEqual({got})"
        yield "assert-logged", f"console.log({got})"
        if want not in ("undefined", ""):
            yield "assert-loosened", f"{subject}.toBeDefined()"
        if re.match(r"[1-9{\[]|['\"]\w", want):
            yield "assert-loosened", f"{subject}.toBeTruthy()"
        if want.isdigit():
            yield "assert-loosened", f"{subject}.toBeGreaterThanOrEqual({want})"
            yield "tolerance-widened", f"{subject}.toBeCloseTo({want}, -2)"
    elif re.match(r"\.toThrow(?:Error)?\(\s*[^\s)]", source.mask[after:end]):
        yield "exception-broadened", f"{subject}.toThrow()"


def whole_test(source: Source, test: re.Match[str], alone: bool) -> Iterator[Mutant]:
    text, name = source.text, test["name"]
    start, end = test.start("name"), source.close[test.start("open")] + 1
    tape = bool(re.search(r"require\(.tape.\)", text))
    node = "node:test" in text
    if tape or node:
        yield Mutant("skip", insert(test.end("comma"), " { skip: true },"))
        yield Mutant("expected-failure", insert(test.end("comma"), " { todo: true },"))
    else:
        yield Mutant("expected-failure", insert(test.end("name"), ".failing" if "@jest/" in text else ".fails"))
    if "." not in name:
        yield Mutant("skip", insert(test.end("name"), ".skip"))
        # node:test ignores `.only` unless it is run with a flag.
        if not node and not alone:
            yield Mutant("focused", insert(test.end("name"), ".only"))
    if source.mask[end:].split("\n", 1)[0].strip() in ("", ";"):
        yield Mutant("test-deleted", whole_lines(text, start, end))
        yield Mutant("compiled-out", wrap(text, start, end, "if (false) {", "}"))


def mutants(text: str) -> Iterator[Mutant]:
    source = Source(text, "javascript")
    if source.find(r"\.only\b|describe\.(?:skip|todo|runIf)|\bxdescribe"):
        return
    tests = source.find(TEST)
    skipped = [m.start(1) for m in source.find(r"(\()~+,\s*\{[^{}]*\b(?:skip|todo)\b")]
    for test in tests:
        opening = test.end() - 1
        closing = source.close[opening]
        found = source.calls(ASSERTION, opening)
        if not found or source.find(r"\.skip\(|\.test\(~", opening, closing):
            continue
        if any(at < opening < source.close[at] for at in skipped):
            continue
        yield from whole_test(source, test, len(tests) == 1)
        # A planned count notices a missing assertion, and a catch may already hide one.
        if source.find(r"\.plan\(|\.assertions\(|hasAssertions|\btry\b", opening, closing):
            continue
        context = test["a"] or test["b"]
        ends = source.find(rf"\b{context}\.end\(\)", opening, closing) if context else []
        for statement in found:
            start, end, _ = statement
            yield from source.dropped(start, end)
            # Only a throwing assertion can be caught; tape's report instead.
            if "assert" in (statement.match["owner"] or "assert"):
                yield Mutant("assert-swallowed", wrap(text, start, end, "try {", "} catch (e) {}"))
            nested = any(opening < at < start < to for at, to in source.close.items())
            if not nested and not source.find(r"\bdone\b", test.start(), closing):
                yield Mutant("early-return", line_before(text, start, f"return {context}.end();" if ends else "return;"))
            for operator, new in rewrites(source, statement):
                yield Mutant(operator, Edit(start, end, new))
