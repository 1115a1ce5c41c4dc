#!/usr/bin/env python3
"""List the stuck detector's stops and warnings on saved sessions, as they are and with their prompts taken out.

    eval/measure-stuck.py target/release/jev SESSION...

A session is a Claude Code transcript, a Codex rollout or an OpenCode export, plain or gzipped. With no prompt to start
the counts again, it stands in for one long unattended run. Whether a stop is right takes a reader to say.
"""

import gzip
import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def read(path: Path) -> list[Any]:
    data = path.read_bytes()
    text = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode()
    try:
        return [json.loads(text)]
    except json.JSONDecodeError:
        return [json.loads(line) for line in text.split("\n") if line.strip()]


def without_prompts(lines: list[Any]) -> list[Any]:
    kept = []
    for line in lines:
        if "messages" in line:
            messages = [message for message in line["messages"] if message["info"]["role"] != "user"]
            kept.append({**line, "messages": messages})
        elif line.get("type") == "user":
            content = line["message"]["content"]
            results = [] if isinstance(content, str) else [block for block in content if block["type"] == "tool_result"]
            kept.append({**line, "message": {**line["message"], "content": results}})
        elif line.get("payload", {}).get("role") != "user":
            kept.append(line)
    return kept


def scan(jev: str, lines: list[Any]) -> Any:
    text = "".join(json.dumps(line) + "\n" for line in lines)
    result = subprocess.run([jev, "scan", "--json", "-"], input=text, text=True, capture_output=True, check=True)
    return json.loads(result.stdout)


def report(title: str, runs: dict[str, Any]) -> None:
    steps = sum(run["steps"] for run in runs.values())
    stops = sum(run["stop_at"] is not None for run in runs.values())
    warnings = sum(len(run["warnings"]) for run in runs.values())
    print(f"{title}: {len(runs)} sessions, {steps} steps, {warnings} warnings, {stops} stops")
    for name, run in runs.items():
        for warning in run["warnings"]:
            print(f"  {name} {warning['at']} warning: {warning['reason']}")
        if run["stop_at"] is not None:
            print(f"  {name} {run['stop_at']} stop: {run['reason']}")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    jev = sys.argv[1]
    saved, unattended = {}, {}
    for path in map(Path, sys.argv[2:]):
        lines = read(path)
        saved[path.name] = scan(jev, lines)
        unattended[path.name] = scan(jev, without_prompts(lines))
    report("As saved", saved)
    report("Without prompts", unattended)


if __name__ == "__main__":
    main()
