"""The assertions in a Rust file's documentation."""

import re
from collections.abc import Iterator

from planproof.syntax.source import parse

_DOCUMENTATION = re.compile(r"\s*//[/!]\s?(?:\s*# )?(.*)")
_EXAMPLE = re.compile(r"(?ms)^```[^\n]*\n(.*?)^```")


def doc_assertions(path: str, content: bytes | None) -> Iterator[tuple[str, int]]:
    lines = (content or b"").decode(errors="replace").split("\n")
    prose = "\n".join(found[1] if (found := _DOCUMENTATION.match(line)) else "" for line in lines)
    for example in _EXAMPLE.finditer(prose):
        source = parse(path, f"fn main() {{ {example[1]}}}".encode())
        above = prose.count("\n", 0, example.start(1))
        for call in source.root.find("call") if source else ():
            if source and "assert" in call.method and (claim := source.syntax.claim(call)):
                yield claim.text, above + call.line
