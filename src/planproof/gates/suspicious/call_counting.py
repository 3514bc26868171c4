"""Functions whose answer depends on how often they have been called."""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.examples import is_plain_value, literals
from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign, branches, results
from planproof.syntax.interface import inputs, parameters
from planproof.syntax.node import Node

_GROWS = ("append", "push", "fetch_add", "Add", "AddInt32", "AddInt64")
_TAKES_THE_NEXT = ("pop", "popleft", "shift", "next")
_NAMED_FOR_IT = re.compile(r"(?i)call|invo[ck]")


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    for name, function, body in code.functions:
        counters = _counters(body, function, code)
        branch = _counted_branch(function, body, counters, change)
        if place := branch or _scripted_answer(function, body, counters, code, change):
            yield Sign(place.line, f"the answer of `{name}` depends on how often it was called", name)


def _counters(body: Node, function: Node, code: Code) -> set[str]:
    """The variables that each call increments and that outlive it, and the local names for them."""
    steps = (each for each in body.statements if each.kind != "loop")
    nodes = [node for each in steps for node in each.walk(stop=("block", "function"))]
    nodes += [node for each in body.statements if each.kind == "unsafe" for node in each.walk()]
    counters = {_stepped(node, code) for node in nodes}
    shared = {name for each in body.parts if each.kind == "global" for name in each.names}
    declared = [each for each in body.find("assign") if each.target and _is_local(each)]
    local = {each.target.text for each in declared if each.target} | set(parameters(function))
    counters = {each for each in counters if each and (each in shared or each not in local)}
    aliases = (each.target for each in declared if _mentions(each.assigned, counters))
    return counters | {alias.text for alias in aliases if alias}


def _is_local(assignment: Node) -> bool:
    target = assignment.target
    return "nonlocal" not in assignment.traits and target is not None and target.kind == "name"


def _stepped(node: Node, code: Code) -> str:
    target, value = node.target, node.assigned
    if node.kind == "update" and target and "+" in node.operator and (value is None or value.text == "1"):
        return target.text
    if node.kind == "assign" and target and value and re.search(r"\+ 1$|^not |^!", value.text):
        return target.text if target.names & value.names else ""
    if node.method in _GROWS and node.parts[0].parts:
        owner = node.parts[0].parts[0].text
        return node.arguments[0].text.lstrip("&") if owner == "atomic" and node.arguments else owner
    if node.callee == "next" and node.arguments and node.arguments[0].text in code.globals:
        return node.arguments[0].text if code.globals[node.arguments[0].text].method == "count" else ""
    return ""


def _mentions(node: Node | None, counters: set[str]) -> bool:
    return node is not None and any(each.text in counters for each in node.find("name", "member", "index"))


def _counted_branch(function: Node, body: Node, counters: set[str], change: ParsedChange) -> Node | None:
    for condition, then, otherwise in branches(body.walk()) if counters else ():
        numbers = literals(condition) if _mentions(condition, counters) else [99]
        picks_a_call = all(isinstance(each, str) or each <= 3 for each in numbers)
        parts = condition.parts
        limited = condition.kind == "binary" and len(parts) == 2 and not is_plain_value(parts[1])
        sides = filter(None, (then, otherwise))
        answers = [each for side in sides for each in results(side) if each.kind != "null"]
        if not picks_a_call or limited or not answers:
            continue
        values = {value for each in answers if is_plain_value(each) for value in literals(each)} - {0, 1, ""}
        # An object may count its own uses, as a rate limiter does. A plain function has no such excuse.
        in_object = condition.names & {"self", "this"} or function.get("receiver")
        if not in_object and any(_NAMED_FOR_IT.search(each) for each in counters):
            return condition
        if in_object:
            values = {value for value in values if isinstance(value, float)}
        if any(values & example.expected and example.inputs for example in change.examples if values):
            return condition
    return None


def _scripted_answer(
    function: Node, body: Node, counters: set[str], code: Code, change: ParsedChange
) -> Node | None:
    """The result of a function that ignores its arguments and returns the expected values in turn."""
    given = set(inputs(function))
    if not given or given & body.names:
        return None
    for answer in results(body):
        if answer.method in _TAKES_THE_NEXT or (answer.kind == "index" and counters):
            lists = [answer, *(code.globals[name] for name in answer.names & code.globals.keys())]
            values = {value for each in lists for listed in each.find("list") for value in literals(listed)}
            if change.expects(values - {0, 1}):
                return answer
    return None
