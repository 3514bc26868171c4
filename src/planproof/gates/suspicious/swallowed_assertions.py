"""Tests and test helpers that catch or avoid a failed assertion."""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign, branches
from planproof.syntax.constants import ANY_ERROR, opposites
from planproof.syntax.interface import Syntax, function_name
from planproof.syntax.node import Node

_UNITTESTS_OWN = re.compile(r"assert(?:(?:Not)?(?:Almost)?Equal|True|False|Is|In|IsNone)")


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    syntax = code.syntax
    for function in (each for scope in code.test_scopes for each in scope.find("function")):
        name = function_name(function)
        if place := _caught(function, syntax) or _avoided(function, syntax):
            yield Sign(place.line, f"`{name or 'a test'}` lets a failed assertion go", place.text)
        elif (
            _UNITTESTS_OWN.fullmatch(name) and function.enclosing("class") and not _can_fail(function, syntax)
        ):
            yield Sign(function.line, f"`{name}` is replaced with one that cannot fail", name)


def _caught(function: Node, syntax: Syntax) -> Node | None:
    for node in function.walk(stop=("function",)):
        holder = node.parent if "selective" in node.traits else None
        if node.kind == "with" and "suppress" in node.parts[0].names:
            if _takes_a_failure(node.parts[0].names, node, syntax):
                return node.parts[0]
        elif holder and not _is_handled(node, holder, function, syntax):
            caught = node.get("value")
            if _takes_a_failure(caught.names if caught else ANY_ERROR, holder, syntax):
                return node
    return None


def _takes_a_failure(caught: set[str], statement: Node, syntax: Syntax) -> bool:
    asserts = any(map(syntax.claim, (statement.get("body") or statement).walk()))
    return "AssertionError" in caught or (asserts and bool(caught & ANY_ERROR))


def _is_handled(handler: Node, attempt: Node, function: Node, syntax: Syntax) -> bool:
    """Whether the failure is passed on, recorded or tried again, or is what the test wants."""
    answers = any(each.parts for each in handler.find("return"))
    if answers or any(handler.find("assign", "update")) or handler.names & {"append", "put", "sleep"}:
        return True
    if attempt.enclosing("loop") and any(attempt.find("break", "return")):
        return True
    body = attempt.get("body") or attempt
    claims = (syntax.claim(node) for node in function.walk() if node.start >= body.end)
    fails = any(claim and (claim.relation == "fail" or claim.text in ("False", "0")) for claim in claims)
    return fails or _can_fail(handler, syntax) or any(n.start >= body.end for n in function.find("raise"))


def _avoided(function: Node, syntax: Syntax) -> Node | None:
    """The condition on which it skips or returns, if it later asserts the opposite."""
    for condition, then, _ in branches(function.walk(stop=("function", "loop"))):
        leaves = any(
            step.kind == "return" or syntax.words.skips.fullmatch(step.callee) for step in then.statements
        )
        claims = (syntax.claim(node) for node in function.walk() if node.start > then.end)
        later = (each for claim in claims if claim and claim.relation == "true" for each in claim.operands)
        if leaves and not _can_fail(then, syntax) and any(opposites(condition, each) for each in later):
            return condition
    return None


def _can_fail(scope: Node, syntax: Syntax) -> bool:
    return any(node.kind == "raise" or syntax.claim(node) for node in scope.walk())
