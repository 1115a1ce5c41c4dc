"""The source archives that PyPI, npm and crates.io have of a project."""

import functools
import json
import re
import urllib.request
from typing import Any

Version = tuple[int, ...]


def get(url: str) -> bytes:
    request = urllib.request.Request(url, headers={"Accept": "application/vnd.pypi.simple.v1+json, */*;q=0.1"})
    with urllib.request.urlopen(request, timeout=120) as response:
        return bytes(response.read())


def get_json(url: str) -> Any:
    return json.loads(get(url))


@functools.cache
def archives(registry: str, name: str) -> dict[str, str]:
    """Their addresses, by version."""
    if registry == "pypi":
        files = [file for file in get_json(f"https://pypi.org/simple/{name}/")["files"] if file["filename"].endswith(".tar.gz")]
        return {file["filename"].removesuffix(".tar.gz").rpartition("-")[2]: file["url"] for file in files}
    if registry == "npm":
        releases = get_json(f"https://registry.npmjs.org/{name}")["versions"]
        return {version: release["dist"]["tarball"] for version, release in releases.items()}
    folder = f"3/{name[0]}" if len(name) == 3 else f"{name[:2]}/{name[2:4]}"
    versions = [json.loads(line)["vers"] for line in get(f"https://index.crates.io/{folder}/{name}").splitlines()]
    return {version: f"https://static.crates.io/crates/{name}/{name}-{version}.crate" for version in versions}


def numbers(version: str) -> Version | None:
    """`None` for a pre-release."""
    return tuple(map(int, version.split("."))) if re.fullmatch(r"[\d.]+", version) else None
