"""Comments and attributes that switch a linter or a type checker off."""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign
from planproof.syntax.node import Node

_GENERATED = re.compile(rb"(?i)@generated|generated\b.{0,80}do not (?:edit|modify)", re.DOTALL)
_GENERATED_NAME = re.compile(r"\.(?:gen|generated)\.\w+$|_pb2(?:_grpc)?\.py$")
_SHORT_STRETCH = 10  # lines between switching a linter off and on again


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    if _GENERATED.search(code.source.data[:600]) or _GENERATED_NAME.search(code.path):
        return
    for node, text in _directives(code):
        if _is_blanket(node, text, code):
            yield Sign(node.line, f"`{text}` switches a check off wholesale", text.replace(" ", ""))


def narrow(code: Code) -> int:
    """How many suppressions it has that concern one line or a few rules."""
    return sum(
        bool(code.words.narrow_suppression.search(text)) and not _is_blanket(node, text, code)
        for node, text in _directives(code)
    )


def _directives(code: Code) -> Iterator[tuple[Node, str]]:
    yield from ((comment, comment.text.strip()) for comment in code.source.comments)
    yield from ((node, node.compact) for node in code.root.walk() if "directive" in node.traits)


def _is_blanket(node: Node, text: str, code: Code) -> bool:
    at_the_top = all(node.line < each.line for each in code.root.parts[:1])
    if code.words.blanket_suppression.match(text):
        later = (each for each in code.source.comments if 0 < each.line - node.line <= _SHORT_STRETCH)
        return at_the_top or not any(re.search(r"lint[-:] ?enable", each.text) for each in later)
    on_its_own_line = code.source.data[node.start - 1 : node.start] == b"\n"
    if on_its_own_line and code.words.blanket_at_line_start.match(text):
        return True
    return at_the_top and bool(code.words.blanket_at_the_top.match(text))
