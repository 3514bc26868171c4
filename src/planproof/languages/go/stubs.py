"""What stands for the hidden parts of a Go file."""

import re
from collections.abc import Iterator

from planproof.syntax.interface import Edit
from planproof.syntax.node import LITERALS, Node
from planproof.syntax.source import Source
from planproof.syntax.stubs import Stubs

_ZEROS = {"string": b'""', "true": b"false", "false": b"false", "null": b"nil"}
_NOTE = b" /* hidden */"


class GoStubs(Stubs):
    def body(self, function: Node) -> bytes:
        return b"{}" if function.text_of("name") == "init" else b'{ panic("hidden") }'

    def value(self, value: Node, target: Node | None) -> bytes | None:
        # A value is also what gives a variable its type, so what tells the type stays.
        if value.type == "literal_value":
            return b"{}" + _NOTE
        in_a_type = any(
            each.type.endswith("_type") or each.role == "type" for each in (value, *_around(value))
        )
        is_called = value.kind not in LITERALS and any(
            each.role == "function" for each in (value, *_around(value))
        )
        holds_values = value.kind in ("composite", "call", "arguments", "list") or value.operator == "&"
        if in_a_type or is_called or (holds_values and value.kind != "binary") or value.text == "iota":
            return None
        return _ZEROS.get("rune" if value.type == "rune_literal" else value.kind, b"0") + _NOTE

    def is_directive(self, comment: Node) -> bool:
        return bool(re.match(r"//go:build|// ?\+build", comment.text))

    def finished(self, source: Source) -> list[Edit]:
        """Import under `_` what only the hidden code used, as an unused import does not compile."""
        used = {member.parts[0].text for member in source.root.find("member")}
        edits = []
        for spec in (node for node in source.root.walk() if node.type == "import_spec"):
            path = spec.parts[-1]
            name = spec.text_of("name") or re.sub(r"[/.]v\d+$", "", path.value or "").rpartition("/")[2]
            if name.isidentifier() and name not in used:
                edits.append(Edit(spec.start, path.start, b"_ "))
        return edits


def _around(node: Node) -> Iterator[Node]:
    """The parts of the declared value that hold this one."""
    for each in node.ancestors():
        if each.kind == "assign":
            return
        yield each
