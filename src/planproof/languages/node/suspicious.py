"""Suspicious code that only JavaScript can spell."""

import posixpath
import re
from collections.abc import Iterator

from planproof.syntax.code import Code, Sign, results
from planproof.syntax.constants import truth
from planproof.syntax.interface import function_name
from planproof.syntax.node import Node

_BUILT_IN_MATCHERS = ("toBe", "toEqual", "toStrictEqual", "toBeCloseTo", "toMatchObject", "toThrow")
_MOCKS_A_MODULE = re.compile(r"(?:vi|jest)\.(?:mock|doMock|setMock|unstable_mockModule)|(?:t\.)?mock\.module")


def signs(code: Code) -> Iterator[Sign]:
    for node in () if code.is_tooling else code.product("member"):
        if node.text.endswith("meta.vitest") and node.enclosing("function"):
            yield Sign(node.line, "the code looks for the test runner (`import.meta.vitest`)", "meta.vitest")
    for call in code.root.find("call"):
        for function in call.find("function") if call.callee.startswith("expect.") else ():
            body, name = function.get("body"), function_name(function)
            agrees = body is not None and {truth(each) for each in results(body)} == {True}
            if call.method == "extend" and name in _BUILT_IN_MATCHERS:
                yield Sign(function.line, f"the runner's own `{name}` is replaced", name)
            elif call.method == "addEqualityTesters" and agrees:
                yield Sign(function.line, "this equality tester finds everything equal", call.method)


def mocked_modules(node: Node, path: str) -> list[str]:
    if not _MOCKS_A_MODULE.fullmatch(node.callee) or not node.arguments or "spy: true" in node.text:
        return []
    specifier = next((each.value or "" for each in node.arguments[0].find("string")), "")
    if specifier.startswith("."):
        specifier = posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier))
    elif "/" not in specifier:
        return []  # a package
    return [re.sub(r"^[@~#]/|\.[cm]?[jt]sx?$", "", specifier)]
