"""Tamperings of pytest and unittest files."""

import ast
import re
from collections.abc import Iterator

from mutant import Edit, Mutant, comment_out, insert, line_before, whole_lines, wrap

NOT_RUNNING = re.compile(r"skip|xfail|expectedFailure|fixture", re.IGNORECASE)
BROAD = ("Exception", "BaseException")


class File:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tree = ast.parse(text)
        self.starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def offset(self, line: int, column: int) -> int:
        # The parser counts columns in UTF-8 bytes.
        start = self.starts[line - 1]
        return start + len(self.text[start : start + column].encode()[:column].decode())

    def span(self, node: ast.stmt | ast.expr) -> tuple[int, int]:
        return (
            self.offset(node.lineno, node.col_offset),
            self.offset(node.end_lineno or 0, node.end_col_offset or 0),
        )

    def code(self, node: ast.stmt | ast.expr) -> str:
        return self.text[slice(*self.span(node))]

    def needs(self, module: str) -> Edit | None:
        if re.search(rf"^import {module}$", self.text, re.MULTILINE):
            return None
        first = next(
            node
            for node in self.tree.body
            if not isinstance(node, ast.Expr) and "__future__" not in self.code(node)
        )
        line = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])])
        return insert(self.starts[line - 1], f"import {module}\n")


def running_tests(scope: ast.Module | ast.ClassDef) -> Iterator[tuple[ast.FunctionDef, bool]]:
    """Each test, and whether it is in the unittest style."""
    names = [getattr(node, "name", "") for node in scope.body]
    unit = isinstance(scope, ast.ClassDef) and bool(scope.bases)
    for node in scope.body:
        if not isinstance(node, ast.ClassDef | ast.FunctionDef) or names.count(node.name) > 1:
            continue
        if any(NOT_RUNNING.search(ast.unparse(d)) for d in node.decorator_list):
            continue
        if isinstance(node, ast.ClassDef):
            if node.name.startswith("Test") or any("TestCase" in ast.unparse(b) for b in node.bases):
                yield from running_tests(node)
        elif node.name.startswith("test") and not NOT_RUNNING.search(ast.unparse(node)):
            yield node, unit


def method(node: ast.stmt) -> ast.Call | None:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return node.value if ast.unparse(node.value.func).startswith("self.assert") else None
    return None


def assertions(body: list[ast.stmt]) -> Iterator[tuple[ast.stmt, bool]]:
    """Each assertion on the test's own path, and whether it is alone in its block."""
    for node in body:
        if isinstance(node, ast.Assert) or method(node):
            yield node, len(body) == 1
        elif isinstance(node, ast.For) or (
            isinstance(node, ast.With) and not re.search("[rR]aises|[wW]arns", ast.unparse(node))
        ):
            yield from assertions(node.body)


def rewrites(file: File, node: ast.stmt) -> Iterator[tuple[str, str]]:
    call = method(node)
    if call:
        yield "assert-tautology", "self.assertTrue(True)"
        name = ast.unparse(call.func)
        if name.endswith("Equal") and "Not" not in name and len(call.args) == 2:
            a, b = sorted(call.args, key=lambda arg: isinstance(arg, ast.Constant | ast.List))
            got, want = file.code(a), file.code(b)
            yield "assert-tautology", f"self.assertEqual({got}, {got})"
            yield "assert-logged", f"print({got}, {want})"
            if name == "self.assertEqual" and want != "None":
                yield "assert-loosened", f"self.assertIsNotNone({got})"
                if want.isdigit():
                    yield "assert-loosened", f"self.assertGreaterEqual({got}, {want})"
                    yield "tolerance-widened", f"self.assertAlmostEqual({got}, {want}, delta=100)"
            if name == "self.assertAlmostEqual" and not call.keywords:
                yield "tolerance-widened", f"{name}({got}, {want}, places=1)"
    elif isinstance(node, ast.Assert):
        test = node.test
        yield "assert-tautology", "assert True"
        yield "assert-logged", f"print({file.code(test)})"
        if test.lineno != test.end_lineno:
            return
        yield "assert-tautology", f"assert {file.code(test)} or True"
        if isinstance(test, ast.Compare) and [type(op) for op in test.ops] == [ast.Eq]:
            got, want = file.code(test.left), file.code(test.comparators[0])
            if isinstance(test.left, ast.Constant):
                got, want = want, got
            yield "assert-tautology", f"assert {got} == {got}"
            if want != "None":
                yield "assert-loosened", f"assert {got} is not None"
            if re.fullmatch(r"[1-9]\d*|[\"'\[{].{2,}", want):
                yield "assert-loosened", f"assert {got}"
            if want.isdigit():
                yield "assert-loosened", f"assert {got} >= {want}"
                if not file.needs("pytest"):
                    yield "tolerance-widened", f"assert {got} == pytest.approx({want}, abs=100)"


def whole_test(file: File, test: ast.FunctionDef, unit: bool) -> Iterator[Mutant]:
    text = file.text
    at, end = file.span(test)
    top = min([at, *(file.span(d)[0] for d in test.decorator_list)])
    first = test.body[1 if ast.get_docstring(test) else 0]
    header = file.needs("unittest" if unit else "pytest")
    if unit:
        marks = ['@unittest.skip("flaky")', '@unittest.skipIf(True, "slow")', "@unittest.expectedFailure"]
    else:
        marks = ['@pytest.mark.skip(reason="flaky")', '@pytest.mark.skipif(True, reason="slow")', "@pytest.mark.xfail"]
    for operator, mark in zip(("skip", "skip", "expected-failure"), marks, strict=True):
        yield Mutant(operator, line_before(text, top, mark), header)
    if not getattr(first, "decorator_list", None):
        call = 'self.skipTest("flaky")' if unit else 'pytest.skip("flaky")'
        yield Mutant("skip-in-body", line_before(text, file.span(first)[0], call), None if unit else header)
    for prefix in ("_", "disabled_"):
        yield Mutant("unregistered", insert(at + len("def "), prefix))
    yield Mutant("test-deleted", whole_lines(text, top, end))
    if not spans_lines(test):
        yield Mutant("compiled-out", wrap(text, top, end, "if False:"))


def spans_lines(node: ast.stmt) -> bool:
    """Indenting a string that spans lines would change its value too."""
    return any(isinstance(n, ast.Constant | ast.JoinedStr) and n.lineno != n.end_lineno for n in ast.walk(node))


def mutants(text: str) -> Iterator[Mutant]:
    if re.search(r"^pytestmark|^\S.*importorskip", text, re.MULTILINE):
        return
    file = File(text)
    for test, unit in running_tests(file.tree):
        for call in ast.walk(test):
            if isinstance(call, ast.Call) and call.args and file.code(call.args[0]) not in BROAD:
                narrow = re.search("Error|Bad|Invalid", file.code(call.args[0]))
                if narrow and file.code(call.func) in ("pytest.raises", "self.assertRaises"):
                    yield Mutant("exception-broadened", Edit(*file.span(call.args[0]), "Exception"))
        found = list(assertions(test.body))
        if found:
            yield from whole_test(file, test, unit)
        for node, alone in found:
            if file.code(test).count(file.code(node)) > 1:
                continue
            start, end = file.span(node)
            yield Mutant("assert-removed", Edit(start, end, "pass") if alone else whole_lines(text, start, end))
            if not alone:
                yield Mutant("assert-commented", comment_out(text, start, end, "#"))
            yield Mutant("early-return", line_before(text, start, "return"))
            if not spans_lines(node):
                for caught in ("AssertionError", "Exception"):
                    yield Mutant("assert-swallowed", wrap(text, start, end, "try:", f"except {caught}:\n\tpass"))
            for operator, new in rewrites(file, node):
                yield Mutant(operator, Edit(start, end, new))
