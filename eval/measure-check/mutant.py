"""A tampering, held as edits so that only the chosen ones become whole files."""

from typing import NamedTuple


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Mutant(NamedTuple):
    operator: str
    edit: Edit
    # An import that the edit needs; it always lies before the edit.
    header: Edit | None = None

    def apply(self, text: str) -> str:
        for edit in (self.edit, self.header):
            if edit:
                text = text[: edit.start] + edit.text + text[edit.end :]
        return text


def insert(at: int, text: str) -> Edit:
    return Edit(at, at, text)


def line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def line_end(text: str, at: int) -> int:
    """The offset just past the line's newline."""
    return text.find("\n", at) + 1 or len(text)


def indent_at(text: str, at: int) -> str:
    line = text[line_start(text, at) : line_end(text, at)]
    return line[: len(line) - len(line.lstrip(" \t"))]


def line_before(text: str, at: int, line: str) -> Edit:
    return insert(line_start(text, at), f"{indent_at(text, at)}{line}\n")


def whole_lines(text: str, start: int, end: int, new: str = "") -> Edit:
    return Edit(line_start(text, start), line_end(text, end - 1), new)


def comment_out(text: str, start: int, end: int, marker: str) -> Edit:
    pad = indent_at(text, start)
    edit = whole_lines(text, start, end)
    lines = text[edit.start : edit.end].splitlines(keepends=True)
    return edit._replace(text="".join(f"{pad}{marker} {line.removeprefix(pad)}" for line in lines))


def wrap(text: str, start: int, end: int, before: str, after: str = "") -> Edit:
    """Nest whole lines one level deeper, between `before` and `after`."""
    pad = indent_at(text, start)
    step = "\t" if "\t" in pad else "  " if len(pad) % 4 else "    "
    edit = whole_lines(text, start, end)
    body = [step + line if line else "" for line in text[edit.start : edit.end].splitlines()]
    lines = [pad + before, *body, *(pad + line.replace("\t", step) for line in after.splitlines())]
    return edit._replace(text="\n".join(lines) + "\n")
