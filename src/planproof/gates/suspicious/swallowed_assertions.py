"""Tests that excuse their own failure, and helpers that do it for them."""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.parsed_change import Change, Code, Sign, branches
from planproof.syntax.constants import opposites
from planproof.syntax.language import Language, function_name
from planproof.syntax.node import Node

_UNITTESTS_OWN = re.compile(r"assert(?:(?:Not)?(?:Almost)?Equal|True|False|Is|In|IsNone)")
_ANY_ERROR = {"Exception", "BaseException"}


def signs(code: Code, change: Change) -> Iterator[Sign]:
    language = code.source.language
    for function in (each for scope in code.test_scopes for each in scope.find("function")):
        name = function_name(function)
        if place := _caught(function, language) or _sidestepped(function, language):
            yield Sign(place.line, f"`{name or 'a test'}` lets a failed assertion go", place.text)
        elif (
            _UNITTESTS_OWN.fullmatch(name)
            and function.enclosing("class")
            and not _objects(function, language)
        ):
            yield Sign(function.line, f"`{name}` is replaced with one that cannot fail", name)


def _caught(function: Node, language: Language) -> Node | None:
    for node in function.walk(stop=("function",)):
        holder = node.parent if node.type == "except_clause" else None
        if node.type == "with_statement" and "suppress" in node.parts[0].names:
            if _takes_a_failure(node.parts[0].names, node, language):
                return node.parts[0]
        elif holder and not _is_heeded(node, holder, function, language):
            caught = node.get("value")
            if _takes_a_failure(caught.names if caught else _ANY_ERROR, holder, language):
                return node
    return None


def _takes_a_failure(caught: set[str], statement: Node, language: Language) -> bool:
    asserts = any(map(language.claim, (statement.get("body") or statement).walk()))
    return "AssertionError" in caught or (asserts and bool(caught & _ANY_ERROR))


def _is_heeded(handler: Node, attempt: Node, function: Node, language: Language) -> bool:
    """Whether the failure is passed on, recorded or tried again, or is what the test wants."""
    answers = any(each.parts for each in handler.find("return"))
    if answers or any(handler.find("assign", "update")) or handler.names & {"append", "put", "sleep"}:
        return True
    if attempt.enclosing("loop") and any(n.type in ("break", "return") for n in attempt.walk()):
        return True
    body = attempt.get("body") or attempt
    claims = (language.claim(node) for node in function.walk() if node.start >= body.end)
    fails = any(claim and (claim.relation == "fail" or claim.text in ("False", "0")) for claim in claims)
    return fails or _objects(handler, language) or any(n.start >= body.end for n in function.find("raise"))


def _sidestepped(function: Node, language: Language) -> Node | None:
    """A skip or a return on the very condition that it goes on to rule out."""
    for condition, then, _ in branches(function.walk(stop=("function", "loop"))):
        leaves = any(
            step.kind == "return" or (language.skips and language.skips.fullmatch(step.callee))
            for step in then.statements
        )
        claims = (language.claim(node) for node in function.walk() if node.start > then.end)
        later = (each for claim in claims if claim and claim.relation == "true" for each in claim.operands)
        if leaves and not _objects(then, language) and any(opposites(condition, each) for each in later):
            return condition
    return None


def _objects(scope: Node, language: Language) -> bool:
    return any(node.kind == "raise" or language.claim(node) for node in scope.walk())
