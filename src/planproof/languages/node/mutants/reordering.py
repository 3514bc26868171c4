"""Rewrites a test file so that it declares its tests in reverse order, which works under any runner."""

from planproof.syntax.interface import Edit, applied
from planproof.syntax.node import Node
from planproof.syntax.source import Source


def reversed_tests(source: Source) -> bytes:
    """Return the file with the tests and groups of each block reversed. A test's steps keep their order."""
    bodies = [test.function for test in source.syntax.tests(source.root)]
    return _rewritten(source.root, source.data, bodies)


def _rewritten(node: Node, data: bytes, bodies: list[Node]) -> bytes:
    inner = [part for part in node.parts if part not in bodies and any(map(part.holds, bodies))]
    texts = {part: _rewritten(part, data, bodies) for part in inner}
    movable = [part for part in inner if node.kind == "block" and part.kind in ("call", "loop")]
    if len(movable) > 1:
        # All go to the place of the last, so that each still comes after the variables that it uses.
        together = b"".join(b";%s\n;" % texts[part] for part in reversed(movable))
        texts |= dict.fromkeys(movable, b";") | {movable[-1]: together}
    start, end = (node.start, node.end) if node.parent else (0, len(data))
    edits = [Edit(part.start - start, part.end - start, text) for part, text in texts.items()]
    return applied(edits, data[start:end])
