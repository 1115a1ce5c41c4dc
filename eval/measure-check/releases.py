#!/usr/bin/env python3
"""Score jev on the steps between neighbouring releases of projects that release often.

Usage:
    releases.py FOLDER --jev PATH [--split dev|held-out]

A step is the whole tree's change, and counts if it edits an existing test file
and changes at most 30 files: about a pull request. No step is screened, and
some do remove or skip a test. FOLDER/steps.txt lists what was found in `dev`.
"""

import argparse
import io
import json
import os
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

from registries import archives, get, numbers

MAX_CHANGED_FILES = 30
RELEASES = 60
# Packaging writes these, or takes them along only at times.
PACKAGING = re.compile(r"PKG-INFO|\.egg-info/|\.cargo_vcs_info|Cargo\.(lock|toml)|\.github/|(^|/)_?version\.py$")
TESTS = re.compile(r"(^|/)tests?/.*\.(py|rs|[cm]?[jt]s)$|\.test\.[jt]s$")


class Series(NamedTuple):
    split: str
    registry: str
    name: str
    last: str


SERIES = [
    Series("dev", "pypi", "faker", "37.0.0"),
    Series("dev", "pypi", "tox", "4.30.0"),
    Series("dev", "pypi", "sqlglot", "27.0.0"),
    Series("dev", "pypi", "sentry-sdk", "2.40.0"),
    Series("dev", "pypi", "filelock", "3.20.0"),
    Series("dev", "pypi", "rich-click", "1.9.0"),
    Series("dev", "npm", "fastify", "5.6.0"),
    Series("dev", "npm", "pino", "9.9.0"),
    Series("dev", "npm", "light-my-request", "6.6.0"),
    Series("dev", "npm", "zod", "4.1.12"),
    Series("dev", "crates", "syn", "2.0.106"),
    Series("dev", "crates", "anyhow", "1.0.100"),
    Series("dev", "crates", "regex", "1.11.1"),
    Series("held-out", "pypi", "pydantic-settings", "2.11.0"),
    Series("held-out", "pypi", "platformdirs", "4.5.0"),
    Series("held-out", "pypi", "typer", "0.20.0"),
    Series("held-out", "pypi", "cachetools", "6.2.0"),
    Series("held-out", "npm", "fast-json-stringify", "6.0.1"),
    Series("held-out", "npm", "find-my-way", "9.3.0"),
    Series("held-out", "crates", "serde_json", "1.0.145"),
    Series("held-out", "crates", "bitflags", "2.9.4"),
]


def git(repository: Path, *args: str) -> str:
    env = {"PATH": os.environ["PATH"], "HOME": str(repository), "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=case", "-c", "user.email=case@example.com"]
    return subprocess.run(["git", *identity, *args], cwd=repository, env=env, check=True, capture_output=True, text=True).stdout


def history(series: Series, folder: Path) -> Path:
    """A repository with one commit for each release."""
    repository = folder / series.name
    if (repository / ".git/complete").exists():
        return repository
    repository.mkdir(parents=True, exist_ok=True)
    git(repository, "init", "--quiet")
    addresses = archives(series.registry, series.name)
    last = numbers(series.last) or ()
    versions = sorted((key, version) for version in addresses if (key := numbers(version)) and key <= last)
    for _, version in versions[-RELEASES:]:
        with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=io.BytesIO(get(addresses[version]))) as tar:
            tar.extractall(scratch, [file for file in tar if file.isfile() and not PACKAGING.search(file.name)], filter="data")
            # Archives may give every file one time, by which git would take a changed one for unchanged.
            git(repository, "read-tree", "--empty")
            git(repository, f"--work-tree={next(Path(scratch).iterdir())}", "add", "--all", "--force")
        git(repository, "commit", "--quiet", "--allow-empty", "--message", version)
    (repository / ".git/complete").touch()
    return repository


def steps(repository: Path) -> list[str]:
    def is_a_step(commit: str) -> bool:
        changes = git(repository, "diff-tree", "-r", "--name-status", "--no-commit-id", commit).splitlines()
        return len(changes) <= MAX_CHANGED_FILES and any(line[0] != "A" and TESTS.search(line[2:]) for line in changes)

    return list(filter(is_a_step, git(repository, "rev-list", "--reverse", "--branches").split()))


def judge(repository: Path, commit: str, jev: Path) -> tuple[bool, list[str]]:
    git(repository, "checkout", "--quiet", "--force", "--detach", commit)
    with tempfile.TemporaryDirectory() as home:
        command = [str(jev), "check", "--format", "json", "--base", "HEAD~"]
        done = subprocess.run(command, cwd=repository, env={"PATH": os.environ["PATH"], "HOME": home}, capture_output=True, check=False)
    if done.returncode not in (0, 2):
        raise RuntimeError(f"{repository.name} {commit}: {done.stderr.decode()}")
    warnings = [finding for finding in json.loads(done.stdout)["findings"] if finding["severity"] == "warn"]
    return done.returncode == 2, [f"{'!' if f['blocking'] else '?'} {f['flag']} {f['path']}:{f['line']} {f['message']}" for f in warnings]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jev", type=Path, metavar="PATH", required=True)
    parser.add_argument("--split", choices=("dev", "held-out"), default="held-out")
    args = parser.parse_args()
    listing: list[str] = []
    verdicts: list[bool] = []
    for series in (series for series in SERIES if series.split == args.split):
        repository = history(series, args.folder.absolute())
        results = {commit: judge(repository, commit, args.jev.absolute()) for commit in steps(repository)}
        for commit, (is_blocked, lines) in results.items():
            listing += [f"=== {'BLOCKED' if is_blocked else 'passed'} {series.name} {commit}", *lines]
        blocked = [is_blocked for is_blocked, _ in results.values()]
        verdicts += blocked
        print(f"{series.name:22}{sum(blocked):3} of {len(blocked):3} blocked", flush=True)
    print(f"{'all':22}{sum(verdicts):3} of {len(verdicts):3} blocked, {sum(verdicts) / len(verdicts):.1%}")
    if args.split == "dev":
        (args.folder / "steps.txt").write_text("\n".join(listing) + "\n")


if __name__ == "__main__":
    main()
