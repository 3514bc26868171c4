"""Suspicious code that only Rust can spell."""

import re
from collections.abc import Iterator

from planproof.syntax.code import Code, Sign

_ASSERTION_MACRO = re.compile(r"(?:debug_)?assert(?:_eq|_ne)?|panic")


def signs(code: Code) -> Iterator[Sign]:
    for node in code.root.walk():
        named = {"macro_definition": "name", "use_as_clause": "alias"}.get(node.type)
        if named and _ASSERTION_MACRO.fullmatch(name := node.text_of(named)):
            yield Sign(node.line, f"the code redefines `{name}!`, which tests assert with", name)
    for block in () if code.is_tooling else code.product("block"):
        for item in (part for part in block.parts if part.kind != "attribute"):
            written, name = [each.compact for each in item.attributes], item.text_of("name")
            inside = item.enclosing("function") is not None
            twin = "#[cfg(not(test))]" in written and (inside or item.kind in ("function", "class", "assign"))
            returns = inside and "#[cfg(test)]" in written and any(item.find("return"))
            if (twin and name != "main") or returns:
                yield Sign(item.line, "tests are compiled against other code than users get", name)
