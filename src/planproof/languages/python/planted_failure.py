"""Puts a failure into Python tests, to see whether the runner reports it."""

from collections.abc import Mapping

from planproof.syntax.interface import Edit, applied
from planproof.syntax.node import Node
from planproof.syntax.source import Source


def planted(source: Source, lines: Mapping[int, int]) -> bytes:
    edits = [
        _failure(test.function, statement, source.data)
        for test in source.syntax.tests(source.root)
        if test.function.line in lines and (statement := _statement(test.function, lines[test.function.line]))
    ]
    return applied(edits, source.data)


def _statement(function: Node, line: int) -> Node | None:
    """The innermost statement that holds the line, or else the function's first."""
    statements = [each for block in function.find("block") for each in block.parts]
    holders = [each for each in statements if each.line <= line <= each.last_line]
    return holders[-1] if holders else next(iter(statements), None)


def _failure(function: Node, statement: Node, data: bytes) -> Edit:
    # `assert` can be compiled away, which matters only to a test that relies on it.
    asserts = any(node.type == "assert_statement" for node in function.walk())
    failure = b"assert False" if asserts else b"raise AssertionError"
    indent = data[data.rfind(b"\n", 0, statement.start) + 1 : statement.start]
    return Edit(statement.start, statement.start, failure + (b"\n" + indent if indent.isspace() else b"; "))
