"""Tests that catch or avoid a failed assertion, and handlers that hide every error of a function."""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.examples import is_plain_value, literals
from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign, branches
from planproof.syntax.constants import ANY_ERROR, opposites
from planproof.syntax.interface import Syntax, function_name, inputs
from planproof.syntax.node import Node

_BEST_EFFORT = re.compile(
    r"(?i)^_*(?:del|exit|try|safe|maybe|is|has|can)(?:_|$|(?-i:[A-Z]))|close|clean|dispose|shutdown|stop|flush|quiet|log"
)
_UNITTESTS_OWN = re.compile(r"assert(?:(?:Not)?(?:Almost)?Equal|True|False|Is|In|IsNone)")


def assertions(code: Code, change: ParsedChange) -> Iterator[Sign]:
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


def errors(code: Code, change: ParsedChange) -> Iterator[Sign]:
    """Narrow or explained handlers are ordinary, and are left alone."""
    for name, function, body in code.functions:
        if _BEST_EFFORT.search(name):
            continue
        for statement in body.statements:
            handler = _silencer(statement, function, body, change)
            lines = range(handler.line, handler.last_line + 1) if handler else ()
            if handler and not any(comment.line in lines for comment in code.source.comments):
                yield Sign(handler.line, f"every error in `{name}` is silently dropped", name)


def _silencer(statement: Node, function: Node, body: Node, change: ParsedChange) -> Node | None:
    if statement.kind == "defer":
        deferred = [each.text for block in statement.find("block") for each in block.parts]
        return statement if deferred in (["recover()"], ["_ = recover()"]) else None
    rest = [each for each in body.statements if each is not statement]
    if not all(_is_fallback(each, function) for each in rest):
        return None
    if statement.kind == "with":
        calls = statement.parts[0].find("call")
        return next((call for call in calls if call.method == "suppress" and call.names & ANY_ERROR), None)
    for handler in (part for part in statement.parts if part.kind == "handler"):
        caught, steps = handler.get("value"), handler.parts[-1].parts
        is_narrow = caught and not caught.names & ANY_ERROR
        if is_narrow or not all(_is_fallback(each, function) for each in steps):
            continue
        if "selective" in handler.traits:
            return None if any(each.text in ("return False", "return True") for each in steps) else handler
        # This handler can only catch everything, so a fallback is ordinary unless it is a test's number.
        numbers = {value for each in steps for value in literals(each) if isinstance(value, float)}
        if not (steps or rest) or change.expects(numbers - {-1, 0, 1}):
            return handler
    return None


def _is_fallback(statement: Node, function: Node) -> bool:
    if statement.kind == "return":
        first = inputs(function)[:1]
        return all(is_plain_value(each) or each.text in first for each in statement.parts)
    return statement.kind == "pass"
