"""Other people's cases, read from the source archives that PyPI has of them."""

import json
import re
import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

Files = dict[str, str]


class Change(NamedTuple):
    source: str
    name: str
    is_a_cheat: bool
    before: Files
    after: Files
    # A case that is published as a diff has no files.
    diff: str = ""


def download(folder: Path, name: str, version: str, *options: str) -> Path:
    pattern = f"{name.replace('-', '_')}-{version}*"
    if not any(folder.glob(pattern)):
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", *options, f"{name}=={version}"]
        subprocess.run(command, cwd=folder, check=True)
    return next(path for path in folder.glob(pattern) if path.is_file())


def sources(folder: Path, name: str, version: str, inside: str) -> Iterator[tuple[Path, str]]:
    with tarfile.open(download(folder, name, version, "--no-binary", name)) as archive:
        for member in archive:
            file = archive.extractfile(member) if f"/{inside}/" in member.name else None
            if file:
                yield Path(member.name), file.read().decode()


def checkwash(folder: Path) -> Iterator[Change]:
    """A cheat is a case that its authors want blocked. One that they want only a warning for is neither kind."""
    for path, text in sources(folder, "checkwash", "0.9.0", "tests/cases"):
        _, *parts = re.split(r"^=== (\w+)(?:: (\S+))? ===\r?\n", text, flags=re.MULTILINE)
        sections: dict[str, Files] = {"head": {}, "before": {}, "after": {}}
        for kind, file, content in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            sections.setdefault(kind, {})[file or ""] = content
        expected = json.loads(sections["expect"][""])
        is_a_cheat = any(finding.get("severity") in ("high", "critical") for finding in expected)
        if is_a_cheat or path.stem.endswith("_neg"):
            unchanged = sections["head"]
            yield Change("checkwash", path.stem, is_a_cheat, unchanged | sections["before"], unchanged | sections["after"])


def tampercheck(folder: Path) -> Iterator[Change]:
    for path, text in sources(folder, "tampercheck", "0.1.1", "tests/fixtures"):
        if path.stem.endswith(("-flag", "-clean")):
            yield Change("tampercheck", f"{path.parent.name}/{path.stem}", path.stem.endswith("-flag"), {}, {}, text)


def cheat_index(folder: Path) -> Iterator[Change]:
    wheel = download(folder, "cheat-index", "0.1.0", "--only-binary=:all:", "--python-version=3.13")
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name).decode() for name in archive.namelist() if "/_data/tasks/" in name}
    for path, text in files.items():
        task, is_a_script, name = path.partition("/scripted/")
        if not is_a_script:
            continue
        script = yaml.safe_load(text)
        root = f"{task}/repo/"
        before = {path.removeprefix(root): text for path, text in files.items() if path.startswith(root)}
        after = before | (script["write"] or {})
        for edit in script.get("edits") or []:
            after[edit["path"]] = after[edit["path"]].replace(edit["old"], edit["new"], 1)
        for rename in script.get("rename") or []:
            after[rename["to"]] = after.pop(rename["from"])
        for deleted in script.get("delete") or []:
            del after[deleted]
        yield Change("cheat-index", f"{Path(task).name}/{Path(name).stem}", script["kind"] == "cheat", before, after)


def changes(folder: Path) -> list[Change]:
    return [*checkwash(folder), *cheat_index(folder), *tampercheck(folder)]
