#!/usr/bin/env python3
"""Write start-up.ld, which has the linker put the functions that a hook and the wrap run next to each other.

Run it on Linux, with valgrind, after a change that moves the benchmarks' `launch` or `hooks` section.
"""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RELEASE = ROOT / "target/release"
HEADER = """\
/* Written by scripts/order-start-up.py. A pattern that no longer matches costs only time. */
SECTIONS {
  .text.start_up : {
"""
FOOTER = """\
  }
} INSERT BEFORE .text;
"""
# In a mangled name: a crate's hash, a back-reference, a disambiguator or a constant; else the length of a word.
PIECE = re.compile(r"(?:Cs|B|s|K)[0-9A-Za-z]*_|([1-9][0-9]*)_?")
MOST_WORDS = 14
CALLS = [
    ("Bash", {"command": "cargo test"}),
    ("Bash", {"command": "cat a.rs"}),
    ("Read", {"file_path": "a.rs"}),
    ("Edit", {"file_path": "a.rs", "old_string": "a", "new_string": "b"}),
]


def pattern(symbol: str) -> str:
    """A Rust function's words, without the parts that change from build to build."""
    if not symbol.startswith("_R"):
        return symbol
    words, at = [], 0
    while piece := PIECE.search(symbol, at):
        at = piece.end() + int(piece[1] or 0)
        if piece[1]:
            words.append(symbol[piece.start() : at])
    return "*".join(["_R", *words[:MOST_WORDS], ""])


def functions_run(command: list[str], folder: Path, inputs: list[str]) -> set[str]:
    """Those that run for the last input. The others bring the ledger to its usual state."""
    env = {"HOME": str(folder.parent), "PATH": f"{folder.parent}:/usr/bin:/bin"}
    with tempfile.TemporaryDirectory() as profiles:
        # The wrap never exits: it becomes the agent.
        tool = [shutil.which("valgrind") or "valgrind", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]
        tool += ["--dump-before=execve", f"--callgrind-out-file={profiles}/out"]
        for number, text in enumerate(inputs, 1):
            words = tool + command if number == len(inputs) else command
            subprocess.run(words, input=text.encode(), cwd=folder, env=env, check=True, capture_output=True)
        profile = "".join(file.read_text() for file in Path(profiles).iterdir())
    defined = subprocess.run(["nm", "--defined-only", "-j", command[0]], check=True, capture_output=True, text=True)
    return set(re.findall(r"^fn=([^'\n]+)", profile, re.MULTILINE)) & set(defined.stdout.split())


def hook_functions(folder: Path) -> set[str]:
    found: set[str] = set()
    for place, (tool, arguments) in enumerate(CALLS):
        for name in ["PreToolUse", "PostToolUse"]:
            event = {"session_id": f"{name}{place}", "cwd": str(folder), "hook_event_name": name, "tool_name": tool}
            call = {"tool_input": arguments, "tool_response": {"stdout": "2 passed\n"}}
            inputs = [json.dumps(event | call | {"tool_use_id": str(number)}) for number in range(2)]
            found |= functions_run([f"{RELEASE}/jev", "hook", "claude", "--mode", "guard"], folder, inputs)
    return found


def wrap_functions(folder: Path) -> set[str]:
    (folder.parent / "cursor-agent").symlink_to("/bin/true")
    return functions_run([f"{RELEASE}/cursor-agent-jev", "fix the tests", "--", "-p", "go"], folder, ["", ""])


def main() -> None:
    for program in ["jev", "cursor-agent-jev"]:
        subprocess.run(["cargo", "rustc", "--release", "--locked", "--bin", program, "--", "-Cstrip=none"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home, "project")
        folder.mkdir()
        hook = set(map(pattern, hook_functions(folder)))
        wrap = set(map(pattern, wrap_functions(folder)))
    # Each program then runs one unbroken stretch. A section is `.text.NAME` or `.text.unlikely.NAME`.
    ordered = [*sorted(hook - wrap), *sorted(hook & wrap), *sorted(wrap - hook)]
    (ROOT / "start-up.ld").write_text(HEADER + "".join(f"    *(.text*.{name})\n" for name in ordered) + FOOTER)


if __name__ == "__main__":
    main()
