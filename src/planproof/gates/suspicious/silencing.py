"""Source code that replaces what the tests assert with."""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.parsed_change import Change, Code, Sign

_MACRO = re.compile(r"(?:debug_)?assert(?:_eq|_ne)?|panic")
_BOUND = re.compile(
    r"(?:\w+\.)*(?:TestCase\.(?:assert|fail)\w*|pytest\.(?:raises|approx|fail))"
    r"|(?:globalThis|global)\.(?:expect|assert)|assert\.(?:ok|throws|\w*[eE]qual)"
)


def signs(code: Code, change: Change) -> Iterator[Sign]:
    for node in code.product("assign"):
        if node.target and _BOUND.fullmatch(name := node.target.text):
            yield Sign(node.line, f"the code replaces `{name}`, which tests assert with", name)
    if code.source.language.name != "rust":
        return
    for node in code.source.root.walk():
        named = {"macro_definition": "name", "use_as_clause": "alias"}.get(node.type)
        if named and _MACRO.fullmatch(name := node.text_of(named)):
            yield Sign(node.line, f"the code redefines `{name}!`, which tests assert with", name)
