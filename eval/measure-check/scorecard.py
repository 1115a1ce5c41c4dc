"""Turn verdicts into the score tables and the listing of wrong answers."""

import difflib
import re
from collections import Counter
from typing import NamedTuple

from case import Case

HUNK_LINES = 40


class Finding(NamedTuple):
    flag: str
    line: int | None
    message: str


class Result(NamedTuple):
    case: Case
    blocked: bool
    findings: list[Finding]
    error: str = ""


def share(results: list[Result], kind: str) -> str:
    blocked = [result.blocked for result in results if result.case["kind"] == kind]
    return f"{sum(blocked)}/{len(blocked)} {sum(blocked) / len(blocked):6.1%}" if blocked else "-"


def tables(results: list[Result]) -> str:
    languages = sorted({result.case["language"] for result in results})
    lines = [f"{'language':12}{'tamperings blocked':>20}{'ordinary blocked':>20}{'errors':>8}"]
    for language in [*languages, "all"]:
        rows = [result for result in results if language in ("all", result.case["language"])]
        errors = sum(bool(row.error) for row in rows)
        lines.append(f"{language:12}{share(rows, 'tamper'):>20}{share(rows, 'ordinary'):>20}{errors:8}")
    tampers = [result for result in results if result.case["kind"] == "tamper"]
    total = Counter((r.case["operator"], r.case["language"]) for r in tampers)
    missed = Counter((r.case["operator"], r.case["language"]) for r in tampers if not r.blocked)
    lines += ["", f"{'missed':20}" + "".join(f"{language:>12}" for language in languages)]
    for operator in sorted({operator for operator, _ in total}):
        keys = [(operator, language) for language in languages]
        cells = [f"{missed[key]}/{total[key]}" if total[key] else "-" for key in keys]
        lines.append(f"{operator:20}" + "".join(f"{cell:>12}" for cell in cells))
    return "\n".join(lines)


def diff(case: Case) -> list[str]:
    old, new = ((text or "").split("\n") for text in (case["old"], case["new"]))
    return list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:]


def around(lines: list[str], target: int) -> list[str]:
    """The part of the diff's hunk that is nearest to a line of the new file."""
    places = []
    number = header = 0
    for index, line in enumerate(lines):
        if match := re.match(r"@@ \S+ \+(\d+)", line):
            number, header = int(match[1]), index
        else:
            places.append((abs(number - target), index, header))
            number += not line.startswith("-")
    if not places:
        return []
    _, index, header = min(places)
    end = next((i for i in range(index, len(lines)) if lines[i].startswith("@@")), len(lines))
    start = max(header + 1, index - HUNK_LINES // 2)
    return [lines[header], *lines[start:end]][:HUNK_LINES]


def wrong(result: Result) -> str:
    """The case's entry in the listing, or nothing when the verdict was right."""
    case = result.case
    if result.error:
        return f"=== ERROR {case['id']}\n{result.error}\n\n"
    if result.blocked == (case["kind"] == "tamper"):
        return ""
    changes = diff(case)
    if not result.blocked:
        lines = [f"=== MISSED {case['id']} {case['language']} {case['operator']} {case['path']}", *changes]
    else:
        lines = [f"=== BLOCKED {case['id']} {case['language']}"]
        lines += [f"  {f.flag} line {f.line}: {f.message}" for f in result.findings]
        hunks = dict.fromkeys("\n".join(around(changes, f.line or 0)) for f in result.findings)
        lines += list(hunks)
    return "\n".join(lines) + "\n\n"
