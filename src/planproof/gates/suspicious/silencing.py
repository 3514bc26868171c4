"""Source code that replaces what the tests assert with."""

from collections.abc import Iterator

from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    for node in code.product("assign"):
        if node.target and code.words.assertions.fullmatch(name := node.target.text):
            yield Sign(node.line, f"the code replaces `{name}`, which tests assert with", name)
