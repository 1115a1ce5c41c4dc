"""Just enough lexing of the brace languages to find code outside strings and comments."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mutant import Mutant, comment_out, line_end, whole_lines

COMMENT = r"//[^\n]*|/\*[\s\S]*?\*/"
DOUBLE = r'"(?:\\[\s\S]|[^"\\\n])*"'
SINGLE = r"'(?:\\[\s\S]|[^'\\\n])*'"
TEMPLATE = r"`(?:\\[\s\S]|\$\{(?:[^{}`]|`[^`]*`|\{[^{}]*\})*\}|[^`\\])*`"
REGEX = r"(?:(?<=[(,=:!\[])|(?<=[(,=:?&|\s] ))/(?![ >])(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n\[])+/"
LITERALS = {
    "go": rf"{DOUBLE}|{SINGLE}|`[^`]*`",
    "java": rf'"""[\s\S]*?"""|{DOUBLE}|{SINGLE}',
    "javascript": rf"{DOUBLE}|{SINGLE}|{TEMPLATE}|{REGEX}",
    "rust": r'''\bb?r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\\n])\'''',
}


class Statement(NamedTuple):
    start: int
    end: int
    match: re.Match[str]


class Source:
    """`mask` is `text` at the same offsets, with comments blanked and literals turned to `~`."""

    def __init__(self, text: str, language: str) -> None:
        self.text = text
        self.semicolons = language in ("java", "rust")
        self.mask = re.sub(f"{COMMENT}|{LITERALS[language]}", blank, text)
        self.close = pair_brackets(self.mask)

    def find(self, pattern: str, start: int = 0, end: int | None = None) -> list[re.Match[str]]:
        return list(re.compile(pattern, re.MULTILINE).finditer(self.mask, start, end or len(self.mask)))

    def arguments(self, opening: int) -> list[str]:
        parts = []
        start = at = opening + 1
        while at < self.close[opening]:
            if self.mask[at] == ",":
                parts.append(self.text[start:at].strip())
                start = at + 1
            at = self.close.get(at, at) + 1
        last = self.text[start:at].strip()
        return [*parts, last] if last else parts

    def plain(self, statement: Statement) -> bool:
        """Whether `arguments` can be trusted: comments and generics hide or fake commas."""
        span = slice(statement.start, statement.end)
        return not re.search(r"//|/\*", self.text[span]) and not re.search(r"<[^()]*,[^()]*>", self.mask[span])

    def starts_statement(self, at: int) -> bool:
        before = self.mask[max(0, at - 2000) : at].rstrip()
        if self.semicolons:
            return before.endswith((";", "{", "}"))
        braceless = re.search(r"(?:\b(?:if|for|while) \(.*\)|\belse|\breturn)$", before[-200:])
        return bool(re.search(r"[\w;{})\]~]$", before[-1:])) and not braceless

    def calls(self, head: str, opening: int) -> list[Statement]:
        """Call chains on lines of their own in a block; `head` ends with the first `(`."""
        found = []
        for match in self.find(rf"^[ \t]*(?P<head>{head})", opening, self.close[opening]):
            end = self.close[match.end() - 1] + 1
            while link := re.compile(r"\s*\.\s*\w+(\()?").match(self.mask, end):
                end = self.close[link.end() - 1] + 1 if link[1] else link.end()
            rest = self.mask[end : line_end(self.mask, end)].strip()
            start = match.start("head")
            if (rest == ";" or not (rest or self.semicolons)) and self.starts_statement(start):
                found.append(Statement(start, end, match))
        # Dropping one of two identical assertions may lose nothing.
        body = self.text[opening : self.close[opening]]
        return [s for s in found if body.count(self.text[s.start : s.end]) == 1]

    def dropped(self, start: int, end: int) -> Iterator[Mutant]:
        yield Mutant("assert-removed", whole_lines(self.text, start, end))
        yield Mutant("assert-commented", comment_out(self.text, start, end, "//"))


def blank(match: re.Match[str]) -> str:
    if match[0].startswith(("//", "/*")):
        return re.sub(r"[^\n]", " ", match[0])
    return "~" * len(match[0])


def pair_brackets(mask: str) -> dict[int, int]:
    """Raises SyntaxError when they do not pair, which means the lexing went wrong."""
    close = {}
    stack = []
    for match in re.finditer(r"[(\[{}\])]", mask):
        if match[0] in "([{":
            stack.append(match.start())
        elif stack and mask[stack[-1]] + match[0] in ("()", "[]", "{}"):
            close[stack.pop()] = match.start()
        else:
            raise SyntaxError("unpaired bracket")
    if stack:
        raise SyntaxError("unclosed bracket")
    return close
