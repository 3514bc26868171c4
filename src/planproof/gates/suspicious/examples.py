"""The literal inputs and expected values that tests spell out."""

from collections.abc import Iterator
from dataclasses import dataclass

from planproof.syntax.node import LITERALS, Node
from planproof.syntax.source import Source

Literal = float | str
_CONVERTS = ("to_string", "into", "to_owned")
_WRAPS_A_VALUE = ("Some", "Ok", "approx", "Decimal", "vec!", "from", "float", "int", *_CONVERTS)


@dataclass(frozen=True)
class Example:
    """An assertion, a call of a helper, or a row of a table. In the last two, a literal may be either."""

    inputs: frozenset[Literal]
    expected: frozenset[Literal]
    calls: frozenset[str]
    """The last names of what its test calls."""
    about: frozenset[str]
    """Those of `calls` that this example may exercise."""


def literal(node: Node) -> Literal | None:
    if node.kind == "number":
        try:
            return float(node.text.removesuffix("n"))
        except ValueError:
            return node.text
    return node.value if node.kind == "string" else None


def literals(node: Node) -> list[Literal]:
    return [value for each in node.find("string", "number") if (value := literal(each)) is not None]


def is_plain_value(node: Node) -> bool:
    """Whether it is made of literals alone, perhaps wrapped as in `Some(3)` or `Money(3)`."""
    if node.kind == "call":
        receiver = node.parts[0].parts[:1] if node.method in _CONVERTS else []
        wraps = node.method in _WRAPS_A_VALUE or node.method[:1].isupper()
        wrapped = receiver or node.arguments
        return wraps and bool(wrapped) and all(map(is_plain_value, wrapped))
    if node.kind in ("pair", "keyword", "composite"):
        return is_plain_value(node.parts[-1])
    if node.kind in ("list", "map"):
        return all(map(is_plain_value, node.parts))
    return node.kind in LITERALS


def examples_in(scope: Node, source: Source) -> Iterator[Example]:
    shared = _bindings(scope)
    everything = frozenset(call.method for call in scope.find("call"))
    yield from _rows(scope, everything)
    for function in scope.find("function"):
        bound = shared | _bindings(function)
        calls = frozenset(call.method for call in function.find("call"))
        yield from _rows(function, calls)
        for node in function.walk(stop=("function",)):
            claim = source.syntax.claim(node)
            guard = node.enclosing("if") if claim and claim.relation == "fail" else None
            if guard:
                asked = [part for part in guard.parts if part.role in ("initializer", "condition")]
                yield _example(asked, bound, calls)
            elif claim:
                yield _example(list(claim.operands) or [node], bound, calls)
            elif node.kind == "call" and len(node.arguments) > 1 and node.statement is node:
                given = (each for each in node.arguments if each.kind != "function")
                values = frozenset(value for each in given for value in literals(each))
                yield Example(values, values, everything, everything)


def _bindings(scope: Node) -> dict[str, Node]:
    bound: dict[str, Node] = {}
    for each in scope.find("assign", stop=("function",)):
        if each.target and each.assigned and each.assigned.kind != "function":
            bound |= dict.fromkeys(each.target.names, each.assigned)
    return bound


def _rows(scope: Node, calls: frozenset[str]) -> Iterator[Example]:
    for table in scope.find("list", "map", stop=("function",)):
        for row in table.parts:
            if row.kind in ("list", "map", "pair", "record") or row.method == "param":
                values = frozenset(literals(row))
                yield Example(values, values, calls, calls)


def _example(operands: list[Node], bound: dict[str, Node], calls: frozenset[str]) -> Example:
    inputs: set[Literal] = set()
    expected: set[Literal] = set()
    about: set[str] = set()
    followed: set[tuple[str, bool]] = set()
    pending = [(operand, False) for operand in operands]
    while pending:
        node, passed = pending.pop()
        about.add(node.method)
        if (value := literal(node)) is not None:
            (inputs if passed else expected).add(value)
        elif node.kind == "name" and node.text in bound and (node.text, passed) not in followed:
            followed.add((node.text, passed))
            pending.append((bound[node.text], passed))
        elif node.kind == "call" and node.method[:1].isupper() and not passed:
            # Either a constructor around an expected value, or an exported Go function under test.
            pending += [(part, side) for part in node.parts for side in (True, False)]
        else:
            passes = node.kind == "call" and node.method not in _WRAPS_A_VALUE
            pending += [(part, passed or passes) for part in node.parts]
    return Example(frozenset(inputs), frozenset(expected), calls, frozenset(about))
