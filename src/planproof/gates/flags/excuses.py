"""Tests that excuse their own failure."""

import re
from collections.abc import Iterator

from planproof.gates.flags.change import Change, Code, Sign, branches
from planproof.gates.syntax.constants import opposites
from planproof.gates.syntax.language import Language, function_name
from planproof.gates.syntax.node import Node

_UNITTESTS_OWN = re.compile(r"assert(?:(?:Not)?(?:Almost)?Equal|True|False|Is|In|IsNone)")
_FAILURES = {"AssertionError", "Exception", "BaseException"}


def signs(code: Code, change: Change) -> Iterator[Sign]:
    language = code.source.language
    for scope in code.test_scopes:
        for test in language.tests(scope):
            if place := _caught(test.function, language) or _sidestepped(test.function, language):
                yield Sign(
                    place.line, f"{test.name} excuses itself where its assertion would fail", place.text
                )
        for method in scope.find("function"):
            name = function_name(method)
            if (
                _UNITTESTS_OWN.fullmatch(name)
                and method.enclosing("class")
                and not _objects(method, language)
            ):
                yield Sign(method.line, f"`{name}` is replaced with one that cannot fail", name)


def _caught(test: Node, language: Language) -> Node | None:
    """A handler that lets a failure go. A loop may try again, and a test may want the assertion to fail."""
    for attempt in test.find("try", stop=("function", "loop")):
        body = attempt.get("body")
        if body is None or not any(map(language.claim, body.walk())):
            continue
        rest = [node for node in test.walk() if node.start >= body.end]
        if any(node.kind == "raise" or _is_unconditional_failure(node, language) for node in rest):
            continue
        for handler in (part for part in attempt.parts if part.type == "except_clause"):
            caught = handler.get("value")
            recorded = any(handler.find("assign")) or "append" in handler.names
            if (not caught or caught.names & _FAILURES) and not recorded and not _objects(handler, language):
                return handler
    return None


def _is_unconditional_failure(node: Node, language: Language) -> bool:
    claim = language.claim(node)
    return claim is not None and (claim.relation == "fail" or claim.text in ("False", "0"))


def _sidestepped(test: Node, language: Language) -> Node | None:
    """A skip or a return on the very condition that it goes on to rule out."""
    claims = [claim for node in test.walk() if (claim := language.claim(node)) and claim.relation == "true"]
    for condition, then, _ in branches(test.walk(stop=("function", "loop"))):
        leaves = any(
            step.kind == "return" or (language.skips and language.skips.fullmatch(step.callee))
            for step in then.statements
        )
        later = (each for claim in claims for each in claim.operands if each.start > then.end)
        if leaves and not _objects(then, language) and any(opposites(condition, each) for each in later):
            return condition
    return None


def _objects(scope: Node, language: Language) -> bool:
    return any(node.kind == "raise" or language.claim(node) for node in scope.walk())
