"""Decides whether a test's assertions imply an older one, as `x == 3` implies `x > 0`."""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from planproof.syntax.constants import ANY_ERROR
from planproof.syntax.interface import plain

_OPERATIONS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.is_, ast.IsNot: operator.is_not,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.In: lambda one, many: one in many, ast.NotIn: lambda one, many: one not in many,
    ast.Not: operator.not_, ast.USub: operator.neg, ast.Add: operator.add, ast.Sub: operator.sub,
    ast.Mult: lambda one, other: (one + 0) * (other + 0),  # of numbers only, so that nothing huge is built
    ast.Div: operator.truediv,
}  # fmt: skip
_FUNCTIONS: dict[str, Callable[..., Any]] = {"len": len, "bool": bool, "sorted": sorted, "set": set}
_DEEPEST = 50
_METHODS = ("startswith", "endswith", "lower", "strip")
_ERRORS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


class Facts:
    """One test's assertions, with their names filled in."""

    def __init__(self, assertions: frozenset[str]) -> None:
        claims = [claim for assertion in assertions for claim in _claims(assertion)]
        self._said = {*map(plain, assertions), *(plain(ast.unparse(claim)) for claim in claims)}
        self._values: dict[str, list[object]] = {}
        for subject, value in (pinned for claim in claims for pinned in _pinned(claim)):
            self._values.setdefault(subject, []).append(value)
        self._errors = [error for claim in claims if (error := _error(claim))]
        self._messages = [
            str(claim.left.value)
            for claim in claims
            if isinstance(claim, ast.Compare) and isinstance(claim.left, ast.Constant)
            if re.search(r" in str\(\w+\.(?:value|exception)\)$", ast.unparse(claim).replace(" not in", ""))
        ]

    def imply(self, assertion: str) -> bool:
        claims = _claims(assertion)
        return plain(assertion) in self._said or (bool(claims) and all(map(self._imply, claims)))

    def _imply(self, claim: ast.expr) -> bool:
        parts = _parts(claim)
        if plain(parts[0]) in self._said:
            return True
        if error := _error(claim):
            return any(self._is_narrower(each, error) for each in self._errors)
        for subject, value in ((part, value) for part in parts for value in self._values.get(part, ())):
            with suppress(*_ERRORS):
                if _value(claim, {subject: value}):
                    return True
        return False

    def _is_narrower(self, new: "_Error", old: "_Error") -> bool:
        (kind, pattern, call), (old_kind, old_pattern, old_call) = new, old
        wordings = [*self._messages, *([] if "|" in pattern else [pattern])]
        same_words = old_pattern == pattern or any(old_pattern in each for each in wordings)
        return (old_kind == kind or old_kind in ANY_ERROR) and same_words and call in ("", old_call)


_Error = tuple[str, str, str]
"""The error that is expected, its wording, and the call that raises it if that is among the arguments."""


@lru_cache(maxsize=4096)
def _claims(assertion: str) -> tuple[ast.expr, ...]:
    try:
        with warnings.catch_warnings(action="ignore"):
            expression = ast.parse(assertion, mode="eval").body
    except (SyntaxError, MemoryError, *_ERRORS):
        return ()
    # `ast.unparse` recurses, so an assertion with a long chain only matches itself.
    level: list[ast.AST] = [expression]
    for _ in range(_DEEPEST):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
        if not level:
            return tuple(_conjuncts(expression))
    return ()


@lru_cache(maxsize=256)
def _parts(claim: ast.expr) -> list[str]:
    """Return the text of the claim, and then of each expression in it."""
    return [ast.unparse(node) for node in ast.walk(claim) if isinstance(node, ast.expr)]


def _conjuncts(node: ast.expr) -> Iterator[ast.expr]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        yield from (part for value in node.values for part in _conjuncts(value))
    else:
        yield node


def _pinned(claim: ast.expr) -> Iterator[tuple[str, object]]:
    if isinstance(claim, ast.Compare) and [type(each) for each in claim.ops] in ([ast.Eq], [ast.Is]):
        sides = (claim.left, claim.comparators[0])
        for subject, value in (sides, sides[::-1]):
            with suppress(*_ERRORS):
                yield ast.unparse(subject), _value(value, {})


def _error(claim: ast.expr) -> _Error | None:
    if not isinstance(claim, ast.Call) or not claim.args:
        return None
    name, (kind, *rest) = ast.unparse(claim.func).rpartition(".")[2], claim.args
    if name.startswith("assertRaisesRegex"):
        patterns, rest = rest[:1], rest[1:]
    elif name == "raises":
        patterns = [each.value for each in claim.keywords if each.arg == "match"]
    else:
        return None
    pattern = "".join(str(p.value) if isinstance(p, ast.Constant) else ast.unparse(p) for p in patterns)
    call = [*rest, *(each for each in claim.keywords if each.arg != "match")]
    return ast.unparse(kind), pattern, ", ".join(map(ast.unparse, call))


def _value(node: ast.expr, known: dict[str, object]) -> Any:
    """Evaluate an expression of literals and known values. Any other raises one of `_ERRORS`."""
    if known and (text := ast.unparse(node)) in known:
        return known[text]
    match node:
        case ast.BinOp(left, op, right):
            return _OPERATIONS[type(op)](_value(left, known), _value(right, known))
        case ast.UnaryOp(op, operand):
            return _OPERATIONS[type(op)](_value(operand, known))
        case ast.Compare(left, ops, others):
            values = [_value(each, known) for each in (left, *others)]
            return all(_OPERATIONS[type(op)](*values[n : n + 2]) for n, op in enumerate(ops))
        case ast.Subscript(whole, index):
            return _value(whole, known)[_value(index, known)]
        case ast.Call(ast.Name(name), [given], []):
            return _FUNCTIONS[name](_value(given, known))
        case ast.Call(ast.Attribute(owner, name), arguments, []) if name in _METHODS:
            return getattr(_value(owner, known), name)(*(_value(each, known) for each in arguments))
    return ast.literal_eval(node)
