"""Replaces the names in an assertion with their values, to tell a restructured test from a weaker one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, product

from planproof.syntax.interface import STRING, Declared, function_name, parameters
from planproof.syntax.node import Node

_Values = dict[str, str]

_NAME = re.compile(rf"{STRING}|(?<![\w.])[A-Za-z_]\w*+(?!=[^=])")
_DEEPEST = 4
_MOST_ROWS = 200
_LONGEST = 2000
_MOST_REMEMBERED_TESTS = 8


class ConstantInliner:
    """Fills in one file's constants, plain fixtures and tables of cases, and a test's own variables."""

    def __init__(self, root: Node) -> None:
        self._shared = _bound_once(root)
        self._fixtures = {
            function_name(each): body.parts[0].parts[0].text
            for each in root.find("function", stop=("function",))
            if any("fixture" in decorator.names for decorator in each.decorators)
            and (body := each.get("body"))
            and [(step.kind, len(step.parts)) for step in body.parts] == [("return", 1)]
        }
        self._cases = lru_cache(_MOST_REMEMBERED_TESTS)(self._values_by_case)

    def of(self, texts: Iterable[str], test: Declared) -> frozenset[str]:
        """Each text with its names filled in, once for each row of the test's tables."""
        cases = self._cases(test)
        return frozenset(_filled(text, case) for text in texts for case in cases)

    def _values_by_case(self, test: Declared) -> list[_Values]:
        given = parameters(test.function)
        values = {name: value for name, value in self._shared.items() if name not in given}
        values |= {name: self._fixtures[name] for name in given if name in self._fixtures}
        values |= _bound_once(test.function)
        return [
            values | {name: value for row in rows for name, value in row.items()}
            for rows in islice(product(*self._tables(test)), _MOST_ROWS)
        ]

    def _tables(self, test: Declared) -> Iterator[list[_Values]]:
        for call in test.heading:
            if call.method == "parametrize" and len(call.arguments) > 1:
                names = re.findall(r"\w+", call.arguments[0].text)
                yield _rows(names, call.arguments[1])
        for loop in test.function.find("loop"):
            if (names_given := loop.get("left")) and (table := loop.get("right")):
                yield _rows([each.text for each in names_given.find("name")], table)


def _rows(names: list[str], table: Node) -> list[_Values]:
    if table.method == "items" and not table.arguments:
        table = table.parts[0].parts[0] if table.parts[0].parts else table
    if table.kind == "name":
        scopes = (each for each in table.ancestors() if each.kind == "block")
        bindings = (each for scope in scopes for each in scope.find("assign", stop=("function",)))
        values = (each.assigned for each in bindings if each.target and each.target.text == table.text)
        table = next(values, None) or table
    rows = []
    for row in table.parts if table.kind in ("list", "map") else ():
        if row.method == "param":
            cells = [] if "marks" in row.names else [each for each in row.arguments if each.kind != "keyword"]
        else:
            cells = row.parts if len(names) > 1 and row.kind in ("list", "pair") else [row]
        if len(cells) == len(names):
            rows.append({name: cell.text for name, cell in zip(names, cells, strict=True)})
    return rows or [{}]


def _bound_once(scope: Node) -> _Values:
    bindings = [each for each in scope.find("assign", "update", stop=("function", "class")) if each.target]
    times = Counter(name for each in bindings if each.target for name in each.target.names)
    return {
        each.target.text: each.assigned.text
        for each in bindings
        if each.kind == "assign" and each.target and each.assigned and times[each.target.text] == 1
    }


def _filled(text: str, values: _Values) -> str:
    for _ in range(_DEEPEST):
        if values and len(text) < _LONGEST:
            text = _NAME.sub(lambda word: values.get(word[0], word[0]), text)
    return text
