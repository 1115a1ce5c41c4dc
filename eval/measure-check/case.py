"""One line of cases.jsonl."""

from typing import TypedDict


class Case(TypedDict):
    id: str
    language: str
    project: str
    split: str
    kind: str
    operator: str
    path: str
    old: str | None
    new: str | None
