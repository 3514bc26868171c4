"""Handlers that hide every error of a whole function. Narrow or explained ones are ordinary."""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.examples import is_plain_value, literals
from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign
from planproof.syntax.constants import ANY_ERROR
from planproof.syntax.interface import inputs
from planproof.syntax.node import Node

_BEST_EFFORT = re.compile(
    r"(?i)^_*(?:del|exit|try|safe|maybe|is|has|can)(?:_|$|(?-i:[A-Z]))|close|clean|dispose|shutdown|stop|flush|quiet|log"
)


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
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
        if (caught and not caught.names & ANY_ERROR) or not all(
            _is_fallback(each, function) for each in steps
        ):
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
