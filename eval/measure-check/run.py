#!/usr/bin/env python3
"""Score a tool on FOLDER/cases.jsonl and list its wrong answers in FOLDER/wrong-TOOL.txt.

Usage:
    run.py FOLDER (--jev PATH | --checkwash PATH) [--split dev|held-out] [--sample N]

Each case is a repository of one file, with `old` committed and `new` in the
worktree. An ordinary case has a changed source file too, as its release had.
--sample takes N cases for each language and kind, the same ones for
either tool. A run that crashes or times out counts as an error, not as a block.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from case import Case
from scorecard import Finding, Result, tables, wrong

# Each tool's arguments, and the exit code by which it blocks.
TOOLS = {"jev": (["--check", "--strict"], 2), "checkwash": (["check", "--format", "json"], 1)}
PRODUCT = "product.py"


def load(folder: Path, split: str | None, sample: int | None) -> list[Case]:
    groups: dict[str, list[Case]] = defaultdict(list)
    with (folder / "cases.jsonl").open() as lines:
        for line in lines:
            case: Case = json.loads(line)
            if split in (None, case["split"]):
                groups[f"{case['language']} {case['kind']}"].append(case)
    if sample is not None:
        groups = {key: random.Random(key).sample(cases, min(sample, len(cases))) for key, cases in groups.items()}
    return [case for cases in groups.values() for case in cases]


class Repository:
    """Imports every `old` at once, so that a case costs one git call."""

    def __init__(self, scratch: Path, cases: list[Case]) -> None:
        self.root = scratch / "repo"
        self.root.mkdir()
        (scratch / "home").mkdir()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(scratch / "home"), "GIT_CONFIG_NOSYSTEM": "1"}
        self.git("init", "--quiet", "--initial-branch=main")
        stream = []
        for number, case in enumerate(cases):
            stream.append(f"commit refs/cases/{number}\ncommitter case <case@example.com> 0 +0000\ndata 0\n")
            stream.append(f"M 100644 inline {PRODUCT}\ndata 6\na = 1\n\n")
            if case["old"] is not None:
                stream.append(f"M 100644 inline {case['path']}\ndata {len(case['old'].encode())}\n{case['old']}\n")
        marks = "".join(stream).encode()
        self.git("-c", "pack.compression=0", "fast-import", "--quiet", "--depth=0", stdin=marks)
        self.git("pack-refs", "--all")

    def git(self, *args: str, stdin: bytes = b"") -> None:
        subprocess.run(["git", *args], cwd=self.root, env=self.env, input=stdin, check=True)

    def judge(self, number: int, case: Case, tool: str, program: Path) -> Result:
        self.git("reset", "--quiet", "--hard", f"refs/cases/{number}")
        file = self.root / case["path"]
        if case["new"] is None:
            file.unlink()
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(case["new"].encode())
        if case["kind"] == "ordinary":
            (self.root / PRODUCT).write_text("a = 2\n")
        args, blocking = TOOLS[tool]
        try:
            done = subprocess.run(
                [program, *args], cwd=self.root, env=self.env, input=b"", capture_output=True, timeout=120, check=False
            )
        except subprocess.TimeoutExpired:
            return Result(case, False, [], "timed out")
        finally:
            # An added file is untracked, so the next reset would leave it behind.
            file.unlink(missing_ok=True)
        try:
            # Usage errors exit 2 as well, so a verdict needs its JSON too.
            if done.returncode in (0, blocking):
                return Result(case, done.returncode == blocking, findings(tool, case, done.stdout))
        except (ValueError, KeyError):
            pass
        return Result(case, False, [], f"exit {done.returncode}: {done.stderr.decode(errors='replace')[-400:]}")


def findings(tool: str, case: Case, output: bytes) -> list[Finding]:
    found = json.loads(output)["findings"]
    if tool == "jev":
        return [Finding(f["flag"], f.get("line"), f["message"]) for f in found if f.get("blocking")]
    blocking = []
    for f in found:
        if f["severity"] in ("high", "critical"):
            # checkwash gives offsets; for removed code the old line is the nearest guess.
            evidence, text = (f["after"], case["new"]) if f.get("after") else (f.get("before"), case["old"])
            line = text.count("\n", 0, evidence["span"][0]) + 1 if evidence and text else None
            blocking.append(Finding(f["rule"], line, f["message"]))
    return blocking


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    choice = parser.add_mutually_exclusive_group(required=True)
    choice.add_argument("--jev", type=Path, metavar="PATH")
    choice.add_argument("--checkwash", type=Path, metavar="PATH")
    parser.add_argument("--split", choices=("dev", "held-out"))
    parser.add_argument("--sample", type=int, metavar="N")
    args = parser.parse_args()
    tool = "jev" if args.jev else "checkwash"
    program: Path = (args.jev or args.checkwash).absolute()
    cases = load(args.folder, args.split, args.sample)
    with tempfile.TemporaryDirectory() as scratch:
        repository = Repository(Path(scratch), cases)
        results = [repository.judge(number, case, tool, program) for number, case in enumerate(cases)]
    listing = args.folder / f"wrong-{tool}.txt"
    listing.write_text("".join(map(wrong, results)))
    print(f"{tables(results)}\n\nWrong answers: {listing}")


if __name__ == "__main__":
    main()
