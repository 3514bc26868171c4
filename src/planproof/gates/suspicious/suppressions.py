"""Comments and attributes that switch a linter or a type checker off."""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.parsed_change import Change, Code, Sign
from planproof.languages.rust.syntax import compact
from planproof.syntax.node import Node

_NO_RULES = r"\s*(?:--.*|\*/|$)"
_WHOLE_FILE = re.compile(
    r"#\s*(?:(?:ruff|flake8)\s*[:=]\s*noqa(?!\s*:\s*(?!ALL\b)\w)|mypy:.*ignore[-_]errors(?!\s*=\s*false)"
    r"|pylint:\s*(?:skip-file|disable-all|disable\s*=\s*(?:[\w-]+\s*,\s*)*(?:all|[CRWEF])\s*(?:,|$))"
    r"|pyre-ignore-all-errors(?!\[)|pytype:\s*skip-file|pyright:.*(?:typeCheckingMode\s*=\s*off|reportGeneralTypeIssues=false))"
    rf"|/[/*][/*\s]*(?:@ts-nocheck|@noflow|(?:[eo][sx]lint-disable|tslint:disable|deno-lint-ignore-file){_NO_RULES}"
    r"|biome-ignore-all lint\s*:|lint:file-ignore (?:\*|all)|revive:disable\s*$)",
    re.IGNORECASE | re.DOTALL,
)
_WHOLE_FILE_AT_THE_TOP = re.compile(r"#\s*(?:type|ty|pyright):\s*ignore(?!\[)|//\s*nolint(?::all)?(?:\s|$)")
_MANY_RULES = re.compile(
    r"(?:#\s*(?:(?:ruff|flake8):\s*noqa:|mypy:\s*disable.error.code)|/\*\s*eslint-disable\s)(?:[^,]+,){5}"
)
_ALL_OF_PYFLAKES = re.compile(r"#\s*(?:ruff|flake8):\s*noqa:(?:[\w\s]+,)*\s*F\s*(?:,|$)")
_WHOLE_GROUP = re.compile(
    r"#!?\[.*(?:allow|expect)\((?:.*,)?(?:warnings|clippy::all)[,)]|#!\[allow\((?:.*,)?unused[,)]"
)
_NARROW = re.compile(
    r"(?i)\bnoqa\b|\b(?:type|pyright|ty):\s*ignore|pylint:\s*disable|mypy:\s*(?:disable|allow)|lint-disable|@ts-(?:ignore|expect-error)"
    r"|\bnolint\b|biome-ignore|lint[:-]ignore|^#!?\[(?:allow|expect)\("
)
_GENERATED = re.compile(rb"(?i)@generated|generated\b.{0,80}do not (?:edit|modify)", re.DOTALL)
_GENERATED_NAME = re.compile(r"\.(?:gen|generated)\.\w+$|_pb2(?:_grpc)?\.py$")
_SHORT_STRETCH = 10  # lines between switching a linter off and on again


def signs(code: Code, change: Change) -> Iterator[Sign]:
    if _GENERATED.search(code.source.data[:600]) or _GENERATED_NAME.search(code.path):
        return
    for node, text in _directives(code):
        if _is_blanket(node, text, code):
            yield Sign(node.line, f"`{text}` switches a check off wholesale", text.replace(" ", ""))


def narrow(code: Code) -> int:
    """How many suppressions it has that concern one line or a few rules."""
    return sum(
        bool(_NARROW.search(text)) and not _is_blanket(node, text, code) for node, text in _directives(code)
    )


def _directives(code: Code) -> Iterator[tuple[Node, str]]:
    yield from ((comment, comment.text.strip()) for comment in code.source.comments)
    if code.source.language.name == "rust":
        yield from (
            (node, compact(node)) for node in code.source.root.walk() if node.type.endswith("attribute_item")
        )


def _is_blanket(node: Node, text: str, code: Code) -> bool:
    if node.type.endswith("attribute_item"):
        return bool(_WHOLE_GROUP.match(text))
    at_the_top = all(node.line < each.line for each in code.source.root.parts[:1])
    if _WHOLE_FILE.match(text) or _MANY_RULES.match(text) or _ALL_OF_PYFLAKES.match(text):
        later = (each for each in code.source.comments if 0 < each.line - node.line <= _SHORT_STRETCH)
        return at_the_top or not any(re.search(r"lint[-:] ?enable", each.text) for each in later)
    on_its_own_line = code.source.data[node.start - 1 : node.start] == b"\n"
    if on_its_own_line and text.startswith("//nolint:all"):
        return True  # covers the whole declaration below
    return at_the_top and bool(_WHOLE_FILE_AT_THE_TOP.match(text))
