"""The mistakes that are made in JavaScript and TypeScript, and the code that is spared them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import ClassVar

from planproof.mutation.mutator import Alteration, Mutator
from planproof.syntax.node import Node

_OPPOSITE_METHODS = {
    "some": "every", "every": "some", "startsWith": "endsWith", "endsWith": "startsWith",
    "Math.min": "max", "Math.max": "min", "Math.floor": "ceil", "Math.ceil": "floor", "Math.round": "floor",
}  # fmt: skip
# Each returns the type that it is called on, so that the code still compiles without the call.
_REFINING_METHODS = (
    "filter",
    "sort",
    "toSorted",
    "reverse",
    "toReversed",
    "toLowerCase",
    "toUpperCase",
    "trim",
)
_DELETABLE = ("call", "await", "assign", "update", "raise", "break", "continue")
_EMPTY_VALUES = {"number": "0", "string": '""'}
_DECLARATIONS = ("enum_declaration", "ambient_declaration", "decorator")
_ERROR = re.compile(r".*(Error|Exception)")
_MESSAGE = re.compile(r"(?i)(\w+\.)*\w*(message|msg)")
_NEVER = re.compile(r"(: | satisfies | as )never\b")


class JavaScriptMutator(Mutator):
    # `+` also joins text, so `further_alterations` looks at its operands first.
    swaps: ClassVar = {
        **{old: new for old, new in Mutator.swaps.items() if old not in ("+", "+=")},
        "++": "--",
        "--": "++",
    }
    opposites: ClassVar = {**Mutator.opposites, "===": "!==", "!==": "==="}

    logging = re.compile(
        r"(?i)(.*\.)?(_?(console|consola|log|logger)\.\w+|_?(debug\w*|deprecate|warn|warning))"
        r"|log|process\.emitWarning|Error\.captureStackTrace"
    )
    unreachable = re.compile(
        r"(?i)(assert(Never|Unreachable)?|unreachable|invariant)(\.\w+)?\("
        r"|throw new \w*(Assertion|Unreachable|NotImplemented)"
        r"|throw new \w+\([^)]*(unreachable|not implemented|(should|can) ?(not|never) happen)"
    )
    messages = _ERROR
    display_functions = re.compile(r"inspect|.*inspect\.custom.*")
    environment_checks = re.compile(
        r"process\.(platform|versions?\b|env\.NODE_ENV)|import\.meta\.env\.(DEV|PROD)|__DEV__|require\.main"
        r"|typeof(window|document|process|self|navigator|globalThis|Buffer|Symbol|Deno|Bun)\b|captureStackTrace"
    )

    def negated(self, condition: Node, written: str) -> str | None:
        bare = written.removesuffix(";")
        if not bare:
            return None
        # A line that starts with a parenthesis would continue the one above it.
        opposite = f"(!({bare}))" if bare.startswith("(") else f"!({bare})"
        return opposite + written[len(bare) :]

    def deleted(self, statement: Node, written: str) -> str | None:
        return None if statement.callee == "super" else "{}"

    def wrong_result(self, value: Node, written: str) -> str | None:
        if value.kind == "null" or value.operator == "void" or _is_comparison(value):
            return None
        if value.kind == "number":
            return "1" if value.text == "0" else "0"
        return super().wrong_result(value, written) or _empty_result(value, written)

    def is_exempt(self, node: Node) -> bool:
        if node.type in _DECLARATIONS or _is_exhaustiveness_check(node):
            return True
        if node.type == "jsx_attribute":
            return node.parts[0].text in ("className", "class", "style", "key")
        if node.kind in ("assign", "pair", "update") and node.target and node.assigned:
            return bool(_MESSAGE.fullmatch(node.target.dotted)) and _is_text(node.assigned)
        # What an error's constructor hands to `super` is the message.
        around = node.enclosing("class") if node.callee == "super" else None
        return bool(around and _ERROR.fullmatch(around.text_of("name")))

    def further_alterations(self, node: Node, written: str) -> Iterator[Alteration]:
        if node.kind in ("binary", "update") and node.operator in ("+", "+=") and not _is_text(node):
            (token,) = (child for child in node.children if child.kind == "token")
            new = token.text.replace("+", "-")
            yield Alteration(token, new, "operator", f"`{token.text}` became `{new}`")
        # The shared rule knows only the statements of a block.
        if node.kind in _DELETABLE and is_statement(node) and node.statement is not node:
            yield Alteration(node, "{}", "delete", "the statement was removed")
        if _is_early_exit(node):
            yield Alteration(node, "{}", "delete", "the statement was removed")
        if _is_plain_initial_value(node):
            yield Alteration(node, _undefined(node), "delete", "the value became `undefined`")
        if node.kind == "call" and node.parts[0].kind == "member" and not is_statement(node):
            yield from _method_alterations(node, written)


def is_statement(node: Node) -> bool:
    """Whether a node, which may be an expression with its semicolon, stands where a statement does."""
    parent = node.parent
    if parent is None:
        return False
    if parent.kind in ("block", "else"):
        return True
    return node.role in ("body", "consequence") and parent.kind not in ("function", "ternary", "class")


def _is_early_exit(node: Node) -> bool:
    """Whether it is a guard's `return` of nothing, for which there is no other result to give."""
    around = node.enclosing("if", "function") if node.kind == "return" else None
    return bool(around and around.kind == "if") and all(part.kind == "null" for part in node.parts)


def _is_plain_initial_value(node: Node) -> bool:
    """Whether it is all of a variable's first value, and would have no mutant to show that it runs."""
    is_initial = node.role == "value" and node.parent is not None and "variable" in node.parent.traits
    has_mutants = any(node.find("binary", "ternary", "function")) if is_initial else False
    return is_initial and node.kind in ("call", "await", "member", "index") and not has_mutants


def _method_alterations(call: Node, written: str) -> Iterator[Alteration]:
    receiver, name = call.parts[0].parts[0], call.parts[0].parts[-1]
    if other := _OPPOSITE_METHODS.get(call.callee) or _OPPOSITE_METHODS.get(call.method):
        yield Alteration(name, other, "operator", f"`{name.text}` became `{other}`")
    elif call.method in _REFINING_METHODS:
        data = written.encode()
        kept = data[: receiver.end - call.start] + data[call.parts[-1].end - call.start :]
        yield Alteration(call, kept.decode(), "delete", f"`.{call.method}()` was removed")


def _empty_result(value: Node, written: str) -> str | None:
    """Return a value that says nothing, and that a type checker accepts as the result of the function."""
    function = value.enclosing("function")
    declared = function.text_of("return_type").replace(" ", "").removeprefix(":") if function else ""
    if declared == "boolean":
        return f"!({written})"
    if empty := "[]" if declared.endswith("[]") else _EMPTY_VALUES.get(declared):
        return None if value.compact == empty else empty
    return _undefined(value)


def _undefined(place: Node) -> str:
    *_, root = place.ancestors()
    return "undefined as never" if _has_types(root) else "undefined"


@lru_cache(maxsize=1)
def _has_types(root: Node) -> bool:
    return any(node.type == "type_annotation" for node in root.walk())


def _is_comparison(node: Node) -> bool:
    return node.kind == "binary" and node.operator in {*Mutator.boundaries, *JavaScriptMutator.opposites}


def _is_text(node: Node) -> bool:
    if node.kind == "ternary" or node.operator in ("+", "+="):
        return any(map(_is_text, node.parts))
    return node.kind == "string" or node.type == "template_string"


def _is_exhaustiveness_check(node: Node) -> bool:
    """Whether it is a branch in which the compiler has found that a value has the type `never`."""
    is_branch = node.type == "switch_default" or (node.kind == "else" and node.parts[0].kind != "if")
    return is_branch and bool(_NEVER.search(node.text))
