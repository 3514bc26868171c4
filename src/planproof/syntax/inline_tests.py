"""Moves the tests that live inside a source file from one version of it to another."""

from collections.abc import Iterator

from planproof.syntax.interface import Edit, applied
from planproof.syntax.node import Node
from planproof.syntax.source import Source, parse


def with_tests_of(path: str, code: bytes | None, tests: bytes | None) -> bytes | None:
    """The version `code`, with its inline tests replaced by those of the version `tests`.

    Inline tests are Rust's `#[cfg(test)]` and `#[test]` items and vitest's `if (import.meta.vitest)` blocks.
    Pass the base and the candidate to see new tests fail, and the reverse to run the old tests on new code.
    A missing version counts as empty. The code keeps its line numbers up to the first nested module that
    receives tests. None when a version is unsupported or does not parse.
    """
    receiver, donor = parse(path, code or b""), parse(path, tests or b"")
    if receiver is None or donor is None:
        return None
    edits = [
        Edit(start, end, b"\n" * receiver.data.count(b"\n", start, end)) for _, start, end in _spans(receiver)
    ]
    ends = {_modules(node.parts[-1]): node.end - 1 for node in receiver.root.walk() if _is_module(node)}
    for modules, start, end in _spans(donor):
        place = ends.get(modules) if modules else len(receiver.data)
        if place is not None:
            edits.append(Edit(place, place, b"\n" + donor.data[start:end] + b"\n"))
    return applied(edits, receiver.data)


def without_tests(path: str, content: bytes | None) -> bytes | None:
    """The file with empty lines in place of its inline tests."""
    return with_tests_of(path, content, None)


def _spans(source: Source) -> Iterator[tuple[tuple[str, ...], int, int]]:
    pending = source.root.parts[::-1]
    while pending:
        item = pending.pop()
        if item.kind != "attribute" and source.syntax.is_inline_test(item):
            start = [*item.attributes, item][0].start
            yield _modules(item), _with_documentation(start, source), item.end
        elif _is_module(item):
            pending += item.parts[-1].parts[::-1]


def _with_documentation(start: int, source: Source) -> int:
    """Where an item starts, with its doc comments. One that is left without its item does not compile."""
    for comment in reversed(source.comments):
        is_doc = comment.end <= start and source.syntax.words.doc_comment.match(comment.text)
        if is_doc and not source.data[comment.end : start].strip():
            start = comment.start
    return start


def _is_module(node: Node) -> bool:
    return node.kind == "module" and node.get("body") is not None


def _modules(node: Node) -> tuple[str, ...]:
    return tuple(each.text_of("name") for each in node.ancestors() if each.kind == "module")
