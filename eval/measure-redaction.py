#!/usr/bin/env python3
"""Measure redaction both ways, on what `jev compact` archives.

Usage:
    measure-redaction.py JEV --rules rules.json
    measure-redaction.py JEV --sources FOLDER... [--ending rs] [--list]

--rules reads what `kingfisher rules list --format json` prints, makes up 20
secrets from each rule that knows a token by its own form, and needs the package
rstr. --sources counts the lines of real source that were changed.
"""

import argparse
import importlib
import json
import random
import re
import sqlite3
import subprocess
import tempfile
from pathlib import Path

SAMPLES = 20
# One group that starts with a fixed prefix, and at most a test of what comes after it.
BARE_TOKEN = re.compile(r"(?:\(\?i\))?\\b\((\w(?:[^()]|\([^()]*\))*)\)(?:\\b|\(\?:[^()]*(?:\(.*\))?.*\$\))?")


def archived(jev: Path, texts: list[str]) -> list[str]:
    steps = "".join(json.dumps({"tool": "shell", "input": "cat", "output": text}) + "\n" for text in texts)
    with tempfile.TemporaryDirectory() as home:
        env = {"HOME": home, "JEV_HOME": home}
        subprocess.run([jev, "compact", "-"], input=steps.encode(), cwd=home, env=env, check=True, capture_output=True)
        return [text for (text,) in sqlite3.connect(f"{home}/recall.sqlite").execute("SELECT text FROM rows ORDER BY id")]


def made_up(rule: str, seed: int) -> str:
    return str(importlib.import_module("rstr.xeger").Xeger(random.Random(seed)).xeger(rule))


def find_secrets(jev: Path, rules_file: Path) -> None:
    rules = {}
    for rule in json.loads(rules_file.read_text()):
        # The other rules are for public ids, or know a value by the words around it.
        if rule["visible"] and "[:" not in rule["pattern"] and (token := BARE_TOKEN.fullmatch(rule["pattern"])):
            rules[rule["id"]] = token[1].replace("(?i)", "")
    samples = [(name, made_up(rule, seed)) for name, rule in rules.items() for seed in range(SAMPLES)]
    texts = archived(jev, [f"found {secret} there" for _, secret in samples])
    missed = [name for (name, _), text in zip(samples, texts, strict=True) if "[REDACTED]" not in text]
    for name in sorted(set(missed)):
        print(f"{name}: {missed.count(name)} of {SAMPLES} missed")
    print(f"{len(samples) - len(missed)} of {len(samples)} secrets masked, from {len(rules)} rules")


def count_changes(jev: Path, folders: list[Path], ending: str, lists: bool) -> None:
    files = sorted(file for folder in folders for file in folder.rglob(f"*.{ending}") if file.is_file())
    sources = [file.read_text(errors="replace") for file in files]
    changed = []
    for source, text in zip(sources, archived(jev, sources), strict=True):
        if source != text:
            kept = set(text.splitlines())
            changed += [line for line in source.splitlines() if line not in kept]
    if lists:
        print("\n".join(dict.fromkeys(line.strip()[:160] for line in changed)))
    lines = sum(source.count("\n") for source in sources)
    print(f"{len(changed)} of {lines} lines changed, {len(changed) / lines * 10_000:.2f} in 10,000")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jev", type=Path)
    parser.add_argument("--rules", type=Path)
    parser.add_argument("--sources", type=Path, nargs="+")
    parser.add_argument("--ending", default="rs")
    parser.add_argument("--list", action="store_true")
    args = parser.parse_args()
    if args.rules:
        find_secrets(args.jev.absolute(), args.rules)
    if args.sources:
        count_changes(args.jev.absolute(), args.sources, args.ending, args.list)


if __name__ == "__main__":
    main()
