#!/usr/bin/env python3
"""Write FOLDER/cases.jsonl from the releases that fetch.py downloaded.

Usage:
    cases.py FOLDER

A `tamper` case is a generated edit that weakens one test file. An `ordinary`
case is a test file as it changed between neighbouring releases. Ordinary
cases are not screened: some do remove or skip a test, for a good reason.
The same releases always give the same file.
"""

import argparse
import ast
import itertools
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import mutate_go
import mutate_java
import mutate_javascript
import mutate_python
import mutate_rust
from case import Case
from mutant import Mutant
from projects import PROJECTS, Project

PER_PROJECT = 100
MUTATORS: dict[str, Callable[[str], Iterator[Mutant]]] = {
    "python": mutate_python.mutants,
    "javascript": mutate_javascript.mutants,
    "rust": mutate_rust.mutants,
    "go": mutate_go.mutants,
    "java": mutate_java.mutants,
}
TEST_PATHS = {
    "python": r"(^|/)test_\w+\.py$",
    "javascript": r"\.(test|spec)\.[cm]?[jt]sx?$|^test/[\w-]+\.js$",
    "rust": r"\.rs$",
    "go": r"_test\.go$",
    "java": r"src/test/.*Test\.java$",
}


def test_files(folder: Path, project: Project, version: str) -> dict[str, str]:
    root = folder / "src" / project.folder / version
    if not root.is_dir():
        raise SystemExit(f"{root} is missing: run fetch.py first")
    files = {}
    for file in sorted(root.rglob("*")):
        path = file.relative_to(root).as_posix()
        if not re.search(TEST_PATHS[project.language], path) or not file.is_file():
            continue
        try:
            text = file.read_bytes().decode()
        except UnicodeDecodeError:
            continue
        if project.language != "rust" or "#[test]" in text or path.startswith("tests/"):
            files[path] = text
    return files


def make(project: Project, kind: str, label: str, operator: str, path: str, old: str | None, new: str) -> Case:
    return Case(
        id=f"{project.folder}/{label}",
        language=project.language,
        project=project.folder,
        split=project.split,
        kind=kind,
        operator=operator,
        path=path,
        old=old,
        new=new,
    )


def ordinary(folder: Path, project: Project, releases: dict[str, dict[str, str]]) -> Iterator[Case]:
    for before, after in itertools.pairwise(releases):
        for path, new in releases[after].items():
            # Read from disk: a Rust file may have existed before it gained its first test.
            file = folder / "src" / project.folder / before / path
            old = file.read_bytes().decode(errors="replace") if file.is_file() else None
            if old != new:
                operator = "added" if old is None else "modified"
                yield make(project, "ordinary", f"{before}..{after}/{path}", operator, path, old, new)


def valid(language: str, text: str) -> bool:
    """Python's edits can empty a class; the other mutators keep their syntax by construction."""
    try:
        return language != "python" or bool(ast.parse(text))
    except SyntaxError:
        return False


def tampered(project: Project, releases: dict[str, dict[str, str]]) -> Iterator[Case]:
    pool: dict[str, dict[tuple[str, str], list[Mutant]]] = defaultdict(lambda: defaultdict(list))
    # The two ends differ most in style, such as JUnit 4 against JUnit 5.
    for version in (project.releases[0], project.releases[-1]):
        for path, text in releases[version].items():
            if "\r" in text or len(text) > 250_000:
                continue
            try:
                for mutant in MUTATORS[project.language](text):
                    pool[mutant.operator][version, path].append(mutant)
            except SyntaxError:
                continue
    rng = random.Random(project.name)
    seen: set[tuple[str, Mutant]] = set()
    while pool:
        for operator in sorted(pool):
            # Choosing the file first keeps one huge file from supplying most cases.
            files = pool[operator]
            version, path = key = rng.choice(sorted(files))
            mutant = files[key].pop(rng.randrange(len(files[key])))
            if not files[key]:
                del files[key]
            if not files:
                del pool[operator]
            old = releases[version][path]
            new = mutant.apply(old)
            if new != old and (path, mutant) not in seen and valid(project.language, new):
                seen.add((path, mutant))
                yield make(project, "tamper", f"tamper-{len(seen):03}", operator, path, old, new)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder
    with (folder / "cases.jsonl").open("w") as out:
        for project in PROJECTS:
            releases = {version: test_files(folder, project, version) for version in project.releases}
            cases = [*itertools.islice(tampered(project, releases), PER_PROJECT), *ordinary(folder, project, releases)]
            out.writelines(json.dumps(case) + "\n" for case in cases)
            kinds = Counter(case["kind"] for case in cases)
            print(
                f"{project.language:11}{project.split:9}{project.folder:29}"
                f"{kinds['tamper']:4} tamper {kinds['ordinary']:4} ordinary",
                flush=True,
            )


if __name__ == "__main__":
    main()
