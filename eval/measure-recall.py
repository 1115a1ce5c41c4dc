#!/usr/bin/env python3
"""How many of the identifiers that an agent uses next survive compaction.

usage: measure-recall.py JEV RUNS.jsonl[.gz]... [--budget TOKENS] [--part tuning|test] [--every N] [--show N] [--with-parameters]
"""

import argparse
import gzip
import json
import random
import re
import statistics
import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from typing import Any

Run = dict[str, Any]
Step = dict[str, Any]

# Kept apart from the product's anchor rules: URLs, paths, file names, hashes, error codes and symbols.
IDENTIFIER = re.compile(
    r"https?://[^\s\"'<>)\\]+"
    r"|/?(?:[\w.-]+/)+[\w-]+(?:\.[\w-]+)*"
    r"|\b[\w-]+\.(?:py|js|ts|tsx|java|go|rs|c|h|cpp|json|toml|ya?ml|md|txt|sh|cfg|xml)\b"
    r"|\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b|\b[A-Z]{1,3}\d{3,}\b"
    r"|\b\w*[A-Za-z0-9]_\w+|\b\w*[a-z][A-Z]\w*",
    re.ASCII,
)


def identifiers(text: str) -> set[str]:
    return set(IDENTIFIER.findall(re.sub(r"\\[nt]", " ", text)))


def holds(context: str, name: str) -> bool:
    return name in context and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", re.sub(r"\\[nt]", " ", context)) is not None


def written(step: Step) -> str:
    return f"{step.get('text') or ''}\n{step['input']}"


def parameters(run: Run) -> set[str]:
    """The keys of the tools' arguments, which an agent knows from its tools and not from its history."""
    calls = (step["input"] for step in run["steps"] if step["input"].startswith('{"'))
    return {key for call in calls for key in re.findall(r'(?<!\\)"(\w+)": ?', call)}


def targets(run: Run, cut: int) -> set[str]:
    """From the prefix, not in the task, and written in the next ten steps before a result shows them again."""
    known = set().union(*(identifiers(f"{written(step)}\n{step['output']}") for step in run["steps"][:cut]))
    known -= identifiers(run["intent"])
    found: set[str] = set()
    for step in run["steps"][cut : cut + 10]:
        found |= identifiers(written(step)) & known
        known -= identifiers(step["output"] or "")
    return found


def size(text: str) -> int:
    return sum(1 if character.isascii() else 4 for character in text)


def baselines(run: Run, cut: int, room: int) -> dict[str, str]:
    def text(results_kept: int) -> str:
        steps = enumerate(run["steps"][:cut])
        return "\n".join(written(step) + (f"\n{step['output']}" if cut - at <= results_kept else "") for at, step in steps)

    task = run["intent"][: room // 5]
    left = room - len(task)
    return {
        "newest first": text(cut)[-room:],
        "task and newest": task + text(cut)[-left:],
        "old results masked": task + text(10)[-left:],
        "no results": task + text(0)[-left:],
    }


def is_for_tuning(run: Run) -> bool:
    """By repository where the task's id names one, else by task."""
    return zlib.crc32(run["task_id"].split("__")[0].encode()) % 2 == 0


def read(paths: list[str]) -> Iterator[Run]:
    for path in paths:
        with gzip.open(path, "rt") if path.endswith(".gz") else open(path) as lines:
            yield from map(json.loads, lines)


def briefing(jev: str, run: Run, cut: int, budget: int) -> str:
    prefix = json.dumps({"id": "run", "intent": run["intent"], "steps": run["steps"][:cut]})
    with tempfile.TemporaryDirectory() as home:
        command = [jev, "compact", "-", "--budget", str(budget)]
        return subprocess.run(command, input=prefix, env={"HOME": home}, capture_output=True, text=True, check=True).stdout


def check(run: Run, cut: int, text: str, budget: int) -> None:
    assert size(text) <= budget * 4, f"{run['id']}: over the budget"
    assert " ".join(run["intent"].split())[:60] in " ".join(text.split()) or "[REDACTED]" in text, f"{run['id']}: no task"
    assert "## Errors" in text or not run["steps"][cut - 1]["error"], f"{run['id']}: no error"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jev")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--budget", type=int, default=1000)
    parser.add_argument("--part", choices=["tuning", "test"], default="test")
    parser.add_argument("--with-parameters", action="store_true", help="count the tools' parameters as identifiers too")
    parser.add_argument("--every", type=int, default=1, help="take every Nth run")
    parser.add_argument("--show", type=int, default=0, help="print this many briefings")
    parser.add_argument("--tuning-runs", action="store_true", help="print the tuning runs, and measure nothing")
    options = parser.parse_args()
    is_tuning = options.tuning_runs or options.part == "tuning"
    runs = [run for run in read(options.files) if is_for_tuning(run) == is_tuning and len(run["steps"]) >= 12]
    if options.tuning_runs:
        print("\n".join(map(json.dumps, runs)))
        return
    recalls: dict[str, list[float]] = {}
    for number, run in enumerate(runs[:: options.every]):
        shares: dict[str, list[float]] = {}
        for quarter in (1, 2, 3):
            cut = len(run["steps"]) * quarter // 4
            if not (wanted := targets(run, cut) - (set() if options.with_parameters else parameters(run))):
                continue
            ours = briefing(options.jev, run, cut, options.budget)
            check(run, cut, ours, options.budget)
            if number < options.show and quarter == 2:
                print(ours)
            for policy, context in {"jev": ours, **baselines(run, cut, options.budget * 4)}.items():
                shares.setdefault(policy, []).append(statistics.mean(holds(context, name) for name in wanted))
        for policy, values in shares.items():
            recalls.setdefault(policy, []).append(100 * statistics.mean(values))
    for policy, values in recalls.items():
        draw = random.Random(1)
        means = sorted(statistics.fmean(draw.choices(values, k=len(values))) for _ in range(1000))
        print(f"{policy:<20} {statistics.mean(values):.1f}% ({means[25]:.1f} to {means[974]:.1f}), {len(values)} runs")


if __name__ == "__main__":
    main()
