#!/usr/bin/env python3
"""Download the pinned releases into FOLDER/src/PROJECT/VERSION.

Usage:
    fetch.py FOLDER

Needs apt-get and Debian's archive keyring. Nothing is installed or run.
Releases already there are kept. Exits 1 if any release could not be had.
"""

import argparse
import functools
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import registries
from projects import PROJECTS, Project

SUITES = ("bookworm", "trixie")
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def call(command: list[str], cwd: Path) -> str:
    return subprocess.run(command, cwd=cwd, check=True, capture_output=True, text=True).stdout


@functools.cache
def apt_options(state: Path) -> list[str]:
    """Index the suites in a private folder, so the system's apt state stays as it is."""
    for part in ("lists/partial", "cache/archives/partial", "none"):
        (state / part).mkdir(parents=True, exist_ok=True)
    uris = call(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"], state)
    mirror = next((uri for uri in uris.split() if uri.endswith("/debian/")), None)
    if mirror is None:
        raise LookupError("apt has no Debian mirror configured")
    (state / "sources.list").write_text(
        "".join(f"deb-src [signed-by={KEYRING}] {mirror} {suite} main\n" for suite in SUITES)
    )
    options = [
        f"-oDir::Etc::SourceList={state}/sources.list",
        f"-oDir::Etc::SourceParts={state}/none",
        f"-oDir::State::Lists={state}/lists",
        f"-oDir::Cache={state}/cache",
    ]
    call(["apt-get", *options, "update"], state)
    return options


def download(project: Project, version: str, work: Path, folder: Path) -> Path:
    name = project.name
    if project.registry != "debian":
        (work / "archive").write_bytes(registries.get(registries.archives(project.registry, name)[version]))
        return work / "archive"
    options = apt_options(folder / ".apt")
    rows = call(["apt-cache", *options, "madison", name], work).splitlines()
    offered = [row.split("|")[1].strip() for row in rows]
    matching = [full for full in offered if full.startswith(f"{version}-")]
    if not matching:
        raise LookupError(f"Debian offers only {offered}")
    call(["apt-get", *options, "source", "--download-only", f"{name}={matching[0]}"], work)
    archives = sorted(work.glob("*.orig.tar.*z*"))
    if not archives:
        raise LookupError("the client left no source archive")
    return archives[0]


def unpack(archive: Path, tree: Path, target: Path) -> None:
    with tarfile.open(archive) as tar:
        tar.extractall(tree, members=[m for m in tar if m.isfile()], filter="data")
    top = list(tree.iterdir())
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(top[0] if len(top) == 1 else tree, target)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder: Path = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    status = 0
    for project in PROJECTS:
        for version in project.releases:
            target = folder / "src" / project.folder / version
            if target.exists():
                continue
            try:
                with tempfile.TemporaryDirectory(dir=folder) as scratch:
                    work = Path(scratch)
                    unpack(download(project, version, work, folder), work / "tree", target)
                print(project.name, version, flush=True)
            except (subprocess.CalledProcessError, LookupError, OSError, tarfile.TarError) as error:
                detail = error.stderr[-400:] if isinstance(error, subprocess.CalledProcessError) else error
                print(f"{project.name} {version} failed: {detail}", file=sys.stderr)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
