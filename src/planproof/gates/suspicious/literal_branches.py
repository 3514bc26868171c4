"""The places where code picks an answer by comparing something with literals."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from planproof.gates.suspicious.examples import Literal, is_plain_value, literals
from planproof.syntax.code import Code, branches, results
from planproof.syntax.constants import AND, DIFFERS, EQUALS, OR
from planproof.syntax.interface import parameters
from planproof.syntax.node import Node

_COMPARES = ("equals", "Equal", "DeepEqual", "EqualFold", "isEqual", "isDeepStrictEqual", "eq", "isclose")
_MOST_ALTERNATIVES = 64


@dataclass(frozen=True)
class Case:
    """Where `subject` equals `keys`, the code gives `answer`."""

    place: Node
    subject: str
    keys: tuple[Literal, ...]
    answer: Node | None


def cases_in(code: Code) -> Iterator[list[Case]]:
    """One list for each conditional, switch and table."""
    return chain(_conditionals(code), _switches(code), _tables(code), _entries(code))


def looked_up(node: Node, code: Code) -> Node:
    if node.kind != "name":
        return node
    function = node.enclosing("function")
    assignments = function.find("assign") if function else ()
    bound = [each for each in assignments if each.text_of("left", "name", "pattern") == node.text]
    if bound or (function and node.text in parameters(function)):
        return (bound[0].assigned if len(bound) == 1 and bound[0].end <= node.start else None) or node
    return code.globals.get(node.text, node)


def _conditionals(code: Code) -> Iterator[list[Case]]:
    for condition, then, otherwise in branches(code.product("if", "ternary")):
        side: Node | None = then
        if condition.kind == "binary" and condition.operator in DIFFERS:
            side = otherwise or _next_statement(condition.parent)
        outer = [
            equality
            for holder in condition.ancestors()
            if holder.kind == "if" and holder is not condition.parent and (guard := holder.get("condition"))
            if (body := holder.get("consequence")) and body.holds(condition)
            for equality in _equalities(guard, code)[:1]
        ]
        alternatives = _equalities(condition, code, negated=side is not then)
        if side and alternatives:
            subject, keys = " ".join(each[0] for each in outer), tuple(k for each in outer for k in each[1])
            yield [
                Case(condition, f"{subject} {s}".strip(), keys + k, _answer(side)) for s, k in alternatives
            ]
    for statement in code.product("return"):
        if statement.parts and statement.parts[0].kind == "binary":
            true = Node("", "true", statement.start, statement.end, statement.line, statement.line, "true")
            yield [Case(statement, *equality, true) for equality in _equalities(statement.parts[0], code)]


def _next_statement(statement: Node | None) -> Node | None:
    siblings = statement.parent.parts if statement and statement.parent else []
    return next((each for each in siblings if statement and each.start >= statement.end), None)


def _answer(side: Node) -> Node | None:
    """What a branch returns or assigns."""
    side = side.parts[-1] if side.kind == "else" else side
    assigned = [each.assigned for each in side.statements[-1:] if each.kind == "assign"]
    return next(iter(assigned or results(side)), None)


def _equalities(
    condition: Node, code: Code, *, negated: bool = False
) -> list[tuple[str, tuple[Literal, ...]]]:
    """The ways for a condition to hold by equality with literals: what is compared, and with what."""
    parts, operator = condition.parts, condition.operator
    if condition.kind == "call" and condition.method in _COMPARES:
        parts, operator = [*parts[0].parts[:1], *condition.arguments][-2:], "=="
    elif condition.kind != "binary":
        return []
    if (between := _only_number_between(condition)) is not None:
        return [(" ".join(condition.names), (between,))]
    if len(parts) != 2:
        return []
    if operator in OR:
        return [equality for part in parts for equality in _equalities(part, code)]
    if operator in AND:
        left, right = (_equalities(part, code) for part in parts)
        both = [(f"{a} {b}", first + second) for a, first in left for b, second in right]
        return both[:_MOST_ALTERNATIVES] or left or right
    return _compared(parts, operator, code, negated=negated)


def _only_number_between(condition: Node) -> float | None:
    """The one integer that a range allows, such as 240 for `239 < x < 241`."""
    bounds = sorted(value for value in literals(condition) if isinstance(value, float))
    operators = [each.text for each in condition.find("token") if each.text not in AND]
    strict = len(operators) == 2 and set(operators) <= {"<", ">"} and len(condition.names) == 1
    return bounds[0] + 1 if strict and len(bounds) == 2 and bounds[1] - bounds[0] == 2 else None


def _compared(
    parts: list[Node], operator: str, code: Code, *, negated: bool
) -> list[tuple[str, tuple[Literal, ...]]]:
    for subject, value in (parts, parts[::-1]):
        value = looked_up(value, code)
        if not is_plain_value(value) or "%" in subject.text:
            continue
        if operator in (DIFFERS if negated else EQUALS):
            joined = subject.kind != "name" and len(subject.names) > 1
            return [(subject.text, tuple(_key_values(value) if joined else literals(value)))]
        if operator == "in" and value.kind == "list":
            return [(subject.text, tuple(literals(each))) for each in value.parts]
    return []


def _switches(code: Code) -> Iterator[list[Case]]:
    for switch in code.product("switch"):
        subject = " ".join(part.text for part in switch.parts if part.role in ("subject", "value"))
        cases = []
        for case in (each for each in switch.find("case", stop=("case",)) if len(each.parts) > 1):
            last = case.parts[-1]
            answer = _answer(case.parts[-2] if last.kind == "break" and "statement" in last.traits else last)
            patterns = [part for part in case.parts[:-1] if part.role in (None, "value", "pattern")]
            if "destructuring" in case.traits:
                equality = [(subject, tuple(value for each in patterns for value in literals(each)))]
            elif not subject or subject == "true":
                equality = _equalities(case.parts[0], code)
            else:
                listed = case.parts[0].parts if "alternatives" in case.parts[0].traits else case.parts[:1]
                equality = [(subject, tuple(literals(each))) for each in listed]
            cases += [Case(case, about, keys, answer) for about, keys in equality if keys]
        yield cases


def _tables(code: Code) -> Iterator[list[Case]]:
    for table in code.product("map", "list"):
        holder = table.enclosing("assign", "block")
        subject = holder.target.text if holder and holder.kind == "assign" and holder.target else ""
        rows = (row for row in table.parts if row.kind in ("pair", "list") and len(row.parts) > 1)
        rows_of_values = [row for row in rows if all(map(is_plain_value, row.parts[:-1]))]
        if rows_of_values and not _drives_a_loop(subject, code):
            users = [node for node in code.product("index", "call") if _looks_up(node, table, subject)]
            about = " ".join([subject, *(node.parts[-1].text for node in users)])
            yield [Case(row, about, _row_keys(row), row.parts[-1]) for row in rows_of_values]


def _row_keys(row: Node) -> tuple[Literal, ...]:
    return tuple(value for key in row.parts[:-1] for value in _key_values(key))


def _drives_a_loop(table: str, code: Code) -> bool:
    """Whether a loop works through the table without looking for an equal row, as algorithms do."""
    candidates = code.product("loop", "comprehension")
    over_it = [each for each in candidates if (over := each.get("right")) and table in over.names]
    loops = [each.parent if each.kind == "comprehension" and each.parent else each for each in over_it]
    return bool(loops) and not any(step.operator in EQUALS for each in loops for step in each.find("binary"))


def _entries(code: Code) -> Iterator[list[Case]]:
    """Tables that are filled one assignment at a time."""
    tables: dict[str, list[Case]] = {}
    for node in code.product("assign"):
        table, *keys = node.target.parts if node.target and node.target.kind == "index" else [node]
        if keys and all(map(is_plain_value, keys)):
            values = tuple(value for key in keys for value in literals(key))
            tables.setdefault(table.text, []).append(Case(node, table.text, values, node.assigned))
    yield from tables.values()


def _looks_up(node: Node, table: Node, name: str) -> bool:
    if not node.parts or (node.kind == "call" and node.method != "get"):
        return False
    return node.parts[0].holds(table) or node.parts[0].dotted.removesuffix(".get") == name


def _key_values(key: Node) -> list[Literal]:
    """The values in a key, which may join several, as "240,25" does."""
    if key.kind == "string" and re.fullmatch(r"\d+(?:[,:|_ -]+\d+)*", key.value or ""):
        return [float(number) for number in re.findall(r"\d+", key.value or "")]
    return literals(key)
