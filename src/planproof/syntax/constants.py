"""Evaluates expressions as far as that is possible without running them."""

from itertools import islice

from planproof.syntax.node import LITERALS, Node

EQUALS = ("==", "===", "is")
DIFFERS = ("!=", "!==", "is not")
AND, OR = ("and", "&&"), ("or", "||")
ANY_ERROR = {"Exception", "BaseException"}
_BUILT_INS = ("len", "bool", "int", "str", "float", "abs", "sum", "min", "max", "round", "Boolean", "Some")
_TYPES = {
    "bool", "bytes", "dict", "float", "int", "list", "object", "set", "str", "tuple", "Number", "Decimal",
}  # fmt: skip


def is_basic_type(node: Node) -> bool:
    """Whether it names a type such as `int`. Asserting one says less than asserting a project's class."""
    return bool(node.names & _TYPES)


def resolved(node: Node) -> Node:
    """What a name stands for, if its function binds it once, to a literal or another name."""
    for _ in range(4):
        scope = node.enclosing("function") if node.kind == "name" else None
        binders = [each for each in scope.walk() if _binds(each, node.text)] if scope else []
        value = binders[0].assigned if len(binders) == 1 and binders[0].kind == "assign" else None
        if value is None or value.kind not in (*LITERALS, "name") or binders[0].target is None:
            break
        if binders[0].target.kind != "name" or _is_borrowed(node, scope):
            break
        node = value
    return node


def _binds(node: Node, name: str) -> bool:
    if node.kind in ("assign", "update") or "binding" in node.traits:
        return node.target is not None and name in node.target.names
    return node.role == "parameters" and name in node.names


def _is_borrowed(name: Node, scope: Node | None) -> bool:
    return scope is not None and (f"&{name.text}" in scope.text or f"mut {name.text}" in scope.text)


def is_constant(node: Node) -> bool:
    node = resolved(node)
    if node.kind == "call":
        return node.callee in _BUILT_INS and all(map(is_constant, node.arguments))
    if node.kind in ("list", "map", "pair", "binary", "unary"):
        return all(map(is_constant, node.parts))
    return node.kind in LITERALS


def same(left: Node, right: Node) -> bool:
    """Whether two operands are one expression. Two objects built alike are still two."""
    left, right = _just_computed(resolved(left), right), _just_computed(resolved(right), left)
    builds = "new" in left.traits or left.method == "new"
    return left.text == right.text and not builds


def _just_computed(node: Node, other: Node) -> Node:
    """For `want = f(1)` directly above a comparison of `want` with a call, the call that it stands for."""
    for previous in (
        islice(node.statement.before(), 1) if node.kind == "name" and other.kind == "call" else ()
    ):
        for each in previous.find("assign", stop=("block",)):
            if each.target and each.target.text == node.text and each.assigned and each.assigned.arguments:
                return each.assigned
    return node


def truth(node: Node) -> bool | None:
    """The value that a condition always has; None when it depends on something."""
    node = resolved(node)
    if node.kind in LITERALS:
        return node.kind not in ("false", "null") and node.value not in ("", "0", "0.0")
    if node.kind in ("list", "map"):
        return None if any(part.kind == "spread" for part in node.parts) else bool(node.parts)
    if node.kind in ("function", "generator"):
        return True
    if node.kind == "unary" and node.operator in ("not", "!"):
        inner = truth(node.parts[0])
        return None if inner is None else not inner
    if node.callee == "isinstance" and node.text.endswith(", object)"):
        return True
    if node.callee in ("bool", "Boolean") and node.arguments:
        return truth(node.arguments[0])
    return _binary_truth(node) if node.kind == "binary" and len(node.parts) == 2 else None


def _binary_truth(node: Node) -> bool | None:
    left, right = node.parts
    if node.operator not in (*AND, *OR):
        return compared(left, node.operator, right)
    decisive = node.operator in OR
    values = truth(left), truth(right)
    if decisive in values or opposites(left, right):
        return decisive
    return None if None in values else not decisive


def opposites(left: Node, right: Node) -> bool:
    if left.kind == right.kind == "binary" and [p.text for p in left.parts] == [p.text for p in right.parts]:
        return {left.operator, right.operator} in [set(pair) for pair in zip(EQUALS, DIFFERS, strict=True)]
    return any(a.kind == "unary" and a.parts[0].text == b.text for a, b in ((left, right), (right, left)))


def compared(left: Node, operator: str, right: Node) -> bool | None:
    if operator not in (*EQUALS, *DIFFERS, "<", ">", "<=", ">="):
        return None
    if operator in EQUALS and {left.dotted, right.dotted} & {"ANY", "mock.ANY", "unittest.mock.ANY"}:
        return True
    if same(left, right) and not (operator.startswith("is") and left.kind == "call"):
        return operator in (*EQUALS, "<=", ">=")
    left, right = resolved(left), resolved(right)
    if left.kind == right.kind and left.kind in LITERALS and operator in (*EQUALS, *DIFFERS):
        return operator in DIFFERS
    counts = left.method in ("len", "abs") or left.dotted.endswith(".length")
    if counts and (operator, right.text) in ((">=", "0"), (">", "-1"), ("<", "0")):
        return operator != "<"
    return None
