"""Removes some tests from a file, and leaves the others as they are."""

from collections.abc import Callable

from planproof.syntax.interface import Edit, applied
from planproof.syntax.node import Node
from planproof.syntax.source import parse
from planproof.syntax.tests import SourceTest, tests_in


def without(path: str, content: bytes, is_unwanted: Callable[[SourceTest], bool]) -> bytes | None:
    """The file without the unwanted tests. None if no test is left, or the file cannot be read."""
    source, described = parse(path, content), tests_in(path, content)
    if source is None or described is None:
        return None
    tests = list(zip(source.syntax.tests(source.root), described, strict=True))
    kept = [declared.function for declared, test in tests if not is_unwanted(test)]
    statements = [_widest(declared.function, kept) for declared, test in tests if is_unwanted(test)]
    if not kept or None in statements:
        return None
    gone = set(filter(None, statements))
    return applied([_removal(statement, gone, content) for statement in gone], content)


def _widest(test: Node, kept: list[Node]) -> Node | None:
    """The largest statement around the test that holds no other, so that no empty group is left."""
    around = [each for each in (test, *test.ancestors()) if each.parent and each.parent.kind == "block"]
    return next((each for each in reversed(around) if not any(map(each.holds, kept))), None)


def _removal(statement: Node, gone: set[Node], content: bytes) -> Edit:
    """Remove the statement with the blank lines on one side of it, as a formatter would leave the file."""
    start, end = [*statement.attributes, statement][0].start, statement.end
    later = (each for each in (statement.parent or statement).parts if each.start >= end)
    if any(each not in gone and each.kind != "attribute" for each in later):
        return Edit(start, len(content) - len(content[end:].lstrip()), b"")
    return Edit(len(content[:start].rstrip()), end, b"")
