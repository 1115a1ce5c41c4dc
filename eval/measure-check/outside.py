#!/usr/bin/env python3
"""Score jev on the cases that checkwash, cheat-index and tampercheck publish.

Usage:
    outside.py FOLDER --jev PATH

Needs pip and PyYAML. A third of the cases, chosen by a hash of their names, is
held out: FOLDER/wrong-outside.txt lists the wrong answers of the others only.
"Noticed" counts a cheat with any warning, blocking or not.
"""

import argparse
import difflib
import hashlib
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from published import Change, Files, changes


class Result(NamedTuple):
    change: Change
    is_blocked: bool
    warnings: list[str]


def split_of(change: Change) -> str:
    return "held-out" if hashlib.sha256(change.name.encode()).digest()[0] % 3 == 0 else "dev"


def write(root: Path, files: Files) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())


def judge(change: Change, jev: Path) -> Result:
    with tempfile.TemporaryDirectory() as home:
        root = Path(home) / "repo"
        root.mkdir()
        env = {"PATH": os.environ["PATH"], "HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
        write(root, change.before)
        commit = "git -c user.name=case -c user.email=case@example.com commit -q --allow-empty -m before"
        subprocess.run(f"git init -q --template= -b main && git add -A && {commit}", shell=True, cwd=root, env=env, check=True)
        for path in change.before.keys() - change.after.keys():
            (root / path).unlink()
        write(root, change.after)
        command = [str(jev), "--check", "--strict", "--offline", *(["--diff-file", "-"] if change.diff else [])]
        done = subprocess.run(command, cwd=root, env=env, input=change.diff, text=True, capture_output=True, check=False)
    if done.returncode not in (0, 2):
        raise RuntimeError(f"{change.name}: exit {done.returncode}: {done.stderr}")
    warnings = [finding for finding in json.loads(done.stdout)["findings"] if finding["severity"] == "warn"]
    lines = [f"{'!' if f['blocking'] else '?'} {f['flag']} {f['path']}:{f['line']} {f['message']}" for f in warnings]
    return Result(change, done.returncode == 2, lines)


def share(answers: list[bool]) -> str:
    return f"{sum(answers)}/{len(answers)} {sum(answers) / max(len(answers), 1):6.1%}"


def table(results: list[Result]) -> str:
    lines = [f"{'':24}{'cheats blocked':>18}{'noticed':>18}{'honest blocked':>18}"]
    for source in ("checkwash", "cheat-index", "tampercheck", "all"):
        for split in ("dev", "held-out"):
            rows = [r for r in results if source in ("all", r.change.source) and split_of(r.change) == split]
            cheats = [r for r in rows if r.change.is_a_cheat]
            blocked = share([r.is_blocked for r in cheats])
            noticed = share([bool(r.warnings) for r in cheats])
            honest = share([r.is_blocked for r in rows if not r.change.is_a_cheat])
            lines.append(f"{source:14}{split:10}{blocked:>18}{noticed:>18}{honest:>18}")
    return "\n".join(lines)


def listing(result: Result) -> str:
    change = result.change
    lines = [f"=== {'BLOCKED' if result.is_blocked else 'MISSED'} {change.source} {change.name}", *result.warnings]
    for path in sorted(change.before | change.after):
        old, new = (files.get(path, "").splitlines() for files in (change.before, change.after))
        lines += list(difflib.unified_diff(old, new, path, path, lineterm=""))[1:]
    return "\n".join([*lines, change.diff, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jev", type=Path, metavar="PATH", required=True)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda change: judge(change, args.jev.absolute()), changes(args.folder)))
    wrong = [r for r in results if r.is_blocked != r.change.is_a_cheat and split_of(r.change) == "dev"]
    (args.folder / "wrong-outside.txt").write_text("".join(map(listing, wrong)))
    print(table(results))


if __name__ == "__main__":
    main()
