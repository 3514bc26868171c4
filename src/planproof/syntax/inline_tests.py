"""Moves the tests that live inside a source file from one version of it to another."""

from collections.abc import Iterator

from planproof.languages.rust.syntax import attributes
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
        (start, end, b"\n" * receiver.data.count(b"\n", start, end)) for _, start, end in _spans(receiver)
    ]
    ends = {_modules(node.parts[-1]): node.end - 1 for node in receiver.root.walk() if _is_module(node)}
    for modules, start, end in _spans(donor):
        place = ends.get(modules) if modules else len(receiver.data)
        if place is not None:
            edits.append((place, place, b"\n" + donor.data[start:end] + b"\n"))
    pieces, position = [], 0
    for start, end, text in sorted(edits, key=lambda edit: edit[0]):
        if start >= position:
            pieces += [receiver.data[position:start], text]
            position = end
    return b"".join([*pieces, receiver.data[position:]])


def without_tests(path: str, content: bytes | None) -> bytes | None:
    """The file with empty lines in place of its inline tests."""
    return with_tests_of(path, content, None)


def _spans(source: Source) -> Iterator[tuple[tuple[str, ...], int, int]]:
    pending = source.root.parts[::-1]
    while pending:
        item = pending.pop()
        if item.type != "attribute_item" and source.language.is_inline_test(item):
            start = [*attributes(item), item][0].start
            yield _modules(item), _with_documentation(start, source), item.end
        elif _is_module(item):
            pending += item.parts[-1].parts[::-1]


def _with_documentation(start: int, source: Source) -> int:
    """A doc comment that is left without its item does not compile."""
    for comment in reversed(source.comments):
        if (
            comment.end <= start
            and comment.text.startswith("///")
            and not source.data[comment.end : start].strip()
        ):
            start = comment.start
    return start


def _is_module(node: Node) -> bool:
    return node.type == "mod_item" and node.get("body") is not None


def _modules(node: Node) -> tuple[str, ...]:
    return tuple(each.text_of("name") for each in node.ancestors() if each.type == "mod_item")
