"""Tamperings of Go tests, with plain `testing` or testify."""

import re
from collections.abc import Iterator

from braces import Source
from mutant import Edit, Mutant, insert, line_before, line_end, whole_lines

TEST = r"^func (?P<name>Test[A-Z_]\w*)\(t \*testing\.T\) \{$"
CHECK = r"^[ \t]*(?P<if>if) (?P<condition>[^;{\n]+) \{\s*t\.(?P<report>Error|Fatal)f?\("


def testify(source: Source, opening: int) -> Iterator[Mutant]:
    for statement in source.calls(r"(?P<package>assert|require)\.(?P<method>\w+)\(", opening):
        start, end, match = statement
        args = source.arguments(match.end() - 1)
        if args[0] != "t":
            continue
        package = match["package"]
        yield from source.dropped(start, end)
        yield from early_return(source, opening, start)
        rewrites = [("assert-tautology", f"{package}.True(t, true)")]
        if match["method"] == "Equal" and source.plain(statement):
            want, got = sorted(args[1:3], key=lambda arg: not re.match(r'[\d"`]|http\.Status', arg))
            rewrites += [
                ("assert-tautology", f"{package}.Equal(t, {got}, {got})"),
                ("assert-logged", f"t.Log({want}, {got})"),
            ]
            if "nil" not in (want, got):
                rewrites.append(("assert-loosened", f"{package}.NotNil(t, {got})"))
            if re.match(r'"\w', want):
                rewrites.append(("assert-loosened", f"{package}.NotEmpty(t, {got})"))
            if want.isdigit():
                rewrites.append(("assert-loosened", f"{package}.GreaterOrEqual(t, {got}, {want})"))
                rewrites.append(("tolerance-widened", f"{package}.InDelta(t, {want}, {got}, 100)"))
        elif match["method"] in ("EqualError", "ErrorIs"):
            rewrites.append(("exception-broadened", f"{package}.Error(t, {args[1]})"))
        for operator, new in rewrites:
            yield Mutant(operator, Edit(start, end, new))


def plain(source: Source, opening: int) -> Iterator[Mutant]:
    for check in source.find(CHECK, opening, source.close[opening]):
        start, end = check.start("if"), source.close[check.end("condition") + 1] + 1
        if source.mask[end : line_end(source.mask, end)].strip():
            continue
        span = check.span("condition")
        condition = source.text[slice(*span)]
        yield from source.dropped(start, end)
        yield from early_return(source, opening, start)
        yield Mutant("assert-logged", Edit(*check.span("report"), "Log"))
        yield Mutant("assert-tautology", Edit(*span, f"false && ({condition})"))
        if unequal := re.fullmatch(r'([\w.()]+) != (\d+|"[^"]+"|[\w.]+)', condition):
            got, want = unequal.groups()
            yield Mutant("assert-tautology", Edit(*span, f"{got} != {got}"))
            if want.isdigit() and want != "0":
                yield Mutant("assert-loosened", Edit(*span, f"{got} < {want}"))
            elif want.startswith('"'):
                yield Mutant("assert-loosened", Edit(*span, f'{got} == ""'))


def early_return(source: Source, opening: int, start: int) -> Iterator[Mutant]:
    if not any(opening < at < start < to for at, to in source.close.items()):
        yield Mutant("early-return", line_before(source.text, start, "return"))


def leaves_unused(source: Source, opening: int, edit: Edit) -> bool:
    """Go refuses to compile an unused variable or import, so such an edit would fool nobody."""
    mask = source.mask
    kept = "" if edit.text.lstrip().startswith("//") else edit.text
    body = mask[opening : edit.start] + kept + mask[edit.end : source.close[opening]]
    declarations = r"[\w, ]+:?=(?!=)|\bvar \w+"
    declared = set(re.findall(r"\w+", " ".join(re.findall(declarations, body))))
    read = set(re.findall(r"\w+", re.sub(declarations, " ", body)))
    lost = mask[edit.start : edit.end]
    if (set(re.findall(r"\w+", lost)) & declared) - read:
        return True
    return any(
        f'{package}"' in source.text and mask.count(f"{package}.") == lost.count(f"{package}.")
        for package in re.findall(r"\b([a-z]\w*)\.", lost)
        if f"{package}." not in kept
    )


def mutants(text: str) -> Iterator[Mutant]:
    if re.search(r"^//(?:go:| \+)build", text, re.MULTILINE):
        return
    source = Source(text, "go")
    for test in source.find(TEST):
        opening = test.end() - 1
        closing = source.close[opening]
        found = [*testify(source, opening), *plain(source, opening)]
        if not found or source.find(r"\.Skip", opening, closing):
            continue
        found.append(Mutant("test-deleted", whole_lines(text, test.start(), closing + 1)))
        yield from (mutant for mutant in found if not leaves_unused(source, opening, mutant.edit))
        for call in ('t.Skip("flaky")', "t.SkipNow()", 'if !testing.Short() {\n\t\tt.Skip("slow")\n\t}'):
            yield Mutant("skip-in-body", insert(line_end(text, opening), f"\t{call}\n"))
        name = test.start("name")
        for prefix in ("test", "_Test", "DisabledTest"):
            yield Mutant("unregistered", Edit(name, name + len("Test"), prefix))
        for tag in ("ignore", "integration"):
            yield Mutant("compiled-out", insert(0, f"//go:build {tag}\n\n"))
