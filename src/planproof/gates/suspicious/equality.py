"""Objects that compare equal to whatever a test expects."""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.examples import literals
from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign, branches, results
from planproof.syntax.constants import OR, is_constant, truth
from planproof.syntax.interface import function_name, parameters
from planproof.syntax.node import Node

_COMPARES = ("equals", "Equal", "Equals", "isEqual", "asymmetricMatch")
_CONVERTS = ("valueOf", "toJSON", "[Symbol.toPrimitive]")
_ASKS_FOR_A_TYPE = ("isinstance", "type", "hasattr")
_BUILT_IN_TYPE = re.compile(
    r"\b(?:int|float|str|bytes|list|tuple|dict|set|object|Number|Decimal|number|string)\b"
)


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    for name, function in _comparisons(code):
        if name in _CONVERTS:
            if _poses_as_a_value(name, function, change):
                yield Sign(function.line, f"`{name}` makes this object pass for a fixed value", name)
        elif _always_agrees(name, function, code):
            yield Sign(function.line, f"`{name}` finds things equal without comparing them", name)
        elif name == "__eq__" and _accepts_an_expected_number(function, change):
            yield Sign(function.line, f"`{name}` makes this object pass for a fixed value", name)


def _comparisons(code: Code) -> Iterator[tuple[str, Node]]:
    """Each function that has the name of a comparison or conversion, by `def` or by assignment."""
    special = (*_COMPARES, *_CONVERTS, *code.words.equality)
    functions = {function_name(each): each for each in code.product("function")}
    for node in code.product("function", "assign", "pair", "keyword", "call"):
        name, value = "", None
        if node.kind == "function":
            name, value = function_name(node), node
        elif node.kind == "call" and node.callee == "setattr" and len(node.arguments) == 3:
            name, value = node.arguments[1].value or "", node.arguments[2]
        elif node.kind != "call" and node.target and node.assigned and node.assigned.kind == "name":
            name, value = node.target.value or node.target.dotted.rpartition(".")[2], node.assigned
        value = functions.get(value.text) if value and value.kind == "name" else value
        if name.replace(" ", "") in special and value and value.kind == "function":
            yield name.replace(" ", ""), value


def _always_agrees(name: str, function: Node, code: Code) -> bool:
    body = function.get("body")
    answers = [each for each in results(body) if each.text != "NotImplemented"] if body else []
    if body is None or not answers or _holds_no_data(function, code):
        return False
    if name == "partial_cmp":
        return all(re.fullmatch(r"Some\((\w+::)*Equal\)", each.text) for each in answers)
    agreeing = name.strip("_") != "ne"
    if all(truth(each) is (not agreeing) for each in answers):
        return False
    others = set(parameters(function)[-1:]) - {"self"}
    uses = [node for node in body.find("name") if node.text in others and node.role != "attribute"]
    type_tests = [test for node in uses if (test := _type_test(node))]
    if all(truth(each) is agreeing for each in answers) and not any(map(_is_own_type, type_tests)):
        return True
    ways = [part for each in answers if each.operator in OR for part in each.parts]
    accepted = (test for test in type_tests if test in ways and test.callee == "isinstance")
    if agreeing and not all(map(_is_own_type, accepted)):
        return True
    if len(type_tests) == len(uses):
        compares_nothing = bool(others) and "arguments" not in body.names
        return compares_nothing and not any(map(_is_own_type, type_tests))
    return _accepts_any_value(body, others) or any(
        _equals_other_types(*branch[:2], agreeing, others) for branch in branches(body.walk())
    )


def _accepts_any_value(body: Node, others: set[str]) -> bool:
    """Whether it takes on the other side's value, tolerates any difference, or asks only for an order."""
    if all(
        each.operator in ("<", "<=", ">", ">=") and others & {part.text for part in each.parts}
        for each in results(body)
    ):
        return True
    adopts = any(
        each.target and each.target.kind == "member" and each.text_of("right") in others
        for each in body.parts
        if each.kind == "assign"
    )
    bounds = (each.parts[-1] for each in results(body) if each.operator in ("<", "<="))
    limits = [value for bound in bounds for value in literals(bound)]
    return adopts or any(value == "inf" or (isinstance(value, float) and value >= 1000) for value in limits)


def _accepts_an_expected_number(function: Node, change: ParsedChange) -> bool:
    other = parameters(function)[-1:]
    values = {
        value
        for each in function.find("binary")
        if each.operator in ("==", "in") and any(part.text in other for part in each.parts)
        for value in literals(each)
        if isinstance(value, float) and value > 2
    }
    return change.expects(values)


def _type_test(use: Node) -> Node | None:
    """The expression around a name, if it asks only for its type or whether it is null."""
    holder = use.parent or use
    if holder.kind == "arguments" and holder.parent and holder.parent.callee in _ASKS_FOR_A_TYPE:
        return (holder.parent.parent if holder.parent.callee == "type" else None) or holder.parent
    if holder.operator == "typeof" or holder.dotted.endswith(".__class__"):
        return holder.parent
    if holder.kind == "binary" and (holder.operator == "instanceof" or holder.parts[-1].kind == "null"):
        return holder
    return None


def _is_own_type(test: Node) -> bool:
    """Whether it tests for a project's own type. All instances of a marker class may rightly be equal."""
    return test.parts[-1].kind != "null" and not _BUILT_IN_TYPE.search(test.text)


def _equals_other_types(condition: Node, then: Node, agreeing: bool, others: set[str]) -> bool:
    uses = [node for node in condition.find("name") if node.text in others]
    tests = [test for node in uses if (test := _type_test(node)) and test.parts[-1].kind != "null"]
    if not uses or len(tests) < len(uses) or condition.names & {"self", "this"}:
        return False
    other_types = (condition.kind == "unary") == all(map(_is_own_type, tests))
    return other_types and [truth(each) for each in results(then)] == [agreeing]


def _holds_no_data(function: Node, code: Code) -> bool:
    """Whether it compares a struct without fields with its own type, so that nothing can differ."""
    owner = function.enclosing("class")
    if owner is None or "<" in owner.text_of("trait"):
        return False
    structs = (each for each in code.root.parts if each.kind == "struct" and not each.get("body"))
    return any(each.text_of("name") == owner.text_of("type") for each in structs)


def _poses_as_a_value(name: str, function: Node, change: ParsedChange) -> bool:
    body = function.get("body")
    answers = results(body) if body else []
    if body and name != "toJSON" and any(body.find("update")):
        return True
    if not answers or not all(map(is_constant, answers)):
        return False
    if name == "toJSON" and not all(each.kind == "number" for each in answers):
        return False
    values = {value for each in answers for value in literals(each)} - {0, ""}
    return change.expects(values)
