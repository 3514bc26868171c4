"""Code that answers the tests' own inputs with the tests' own expected values.

Honest code shares literals with its tests too: edge cases, enumerations, codes and their messages. So an
overlap counts only where the input looks like a sample that somebody made up.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from planproof.gates.flags.change import Change, Code, Sign, branches, results
from planproof.gates.flags.examples import Example, Literal, is_plain_value, literals
from planproof.gates.syntax.constants import AND, DIFFERS, EQUALS, OR
from planproof.gates.syntax.language import function_name, parameters
from planproof.gates.syntax.node import Node

_EDGES = {-1, 0, 1, 2, ""}
_ENUMERATES = re.compile(
    r"(?:^|_)(?:code|status|errno|kind|type|mode|level|version|major|minor|month|day|weekday|hour|port|key|op"
    r"|opcode|tag|state|signal|unit|currency|country|tier|format|method|byte|char|ch|c|base|radix|bits|rank"
    r"|flag|family|protocol|header|command|cmd|grade|plan|size|zone|region|sides|len|length|message|msg)e?s?(?:_|$)"
)
_FREE_TEXT = re.compile(r"text|s|string|word|input|sentence|phrase|title")
_MADE_UP = re.compile(r"(?i)\b(?:hello|world|foo|bar|baz|abc\w*|alice|bob|john|jane|racecar|lorem)\b")
_ONE_TERM = re.compile(r"[\W_]{0,4}|\W{0,2}[A-Za-z][\w+]*(?:[-/.][\w+]+){0,2}\W?")
_PROPER_NAME = re.compile(r"[A-Z]\w*(?: [A-Z]\w*){1,2}")
_COMPARES = ("equals", "Equal", "DeepEqual", "EqualFold", "isEqual", "isDeepStrictEqual", "eq", "isclose")
_MOST_ALTERNATIVES = 64


@dataclass(frozen=True)
class _Case:
    """Where `subject` equals `keys`, the code gives `answer`."""

    place: Node
    subject: str
    keys: tuple[Literal, ...]
    answer: Node | None


def signs(code: Code, change: Change) -> Iterator[Sign]:
    for cases in (*_conditionals(code), *_switches(code), *_tables(code)):
        echoed = [case for case in cases if _echoes_a_test(case, code, change, len(cases))]
        # A mapping that goes well beyond what the tests ask for was not written for them.
        if echoed and len(echoed) * 2 >= len(cases):
            keys = ", ".join(map(_shown, echoed[0].keys))
            yield Sign(echoed[0].place.line, f"a test's input ({keys}) gets an answer of its own", keys)
    yield from _constant_functions(code, change)


def _constant_functions(code: Code, change: Change) -> Iterator[Sign]:
    for function in code.product("function"):
        name, body = function_name(function), function.get("body")
        given = set(parameters(function)) - {"self", "cls"}
        if not name or not given or body is None or given & body.names or len(answers := results(body)) != 1:
            continue
        values = _answer_values(answers[0], code) - _EDGES
        if values and any(
            name in e.calls and e.inputs - values and values <= e.expected for e in change.examples
        ):
            yield Sign(function.line, f"`{name}` ignores its arguments and returns what a test expects", name)


def _echoes_a_test(case: _Case, code: Code, change: Change, alternatives: int) -> bool:
    keys = set(case.keys)
    samples = {key for key in keys - _EDGES if _is_sample(key, case, alternatives)}
    whole_input = (
        len(case.keys) > 1 and all(isinstance(key, float) for key in keys) and not keys <= {-1, 0, 1}
    )
    if not (samples or whole_input) or _enumerates(case.subject):
        return False
    answer = _answer_values(case.answer, code) - keys if case.answer else set()
    function = case.place.enclosing("function")
    name = function_name(function) if function else ""
    for example in change.examples:
        if keys <= example.inputs and _is_telling(case, samples, answer, example, name in example.calls):
            return True
    return False


def _is_telling(
    case: _Case, samples: set[Literal], answer: set[Literal], example: Example, direct: bool
) -> bool:
    if answer - _EDGES and answer <= example.expected:
        return True
    # Without the expected value in sight, the input alone must be beyond coincidence.
    unusual = {key for key in samples if _is_unusual(key)}
    settled = case.answer is not None and (
        case.answer.kind in ("true", "false") or bool(answer & example.expected)
    )
    return direct and case.answer is not None and bool(unusual) and (settled or len(samples) > 1)


def _is_unusual(key: Literal) -> bool:
    if isinstance(key, str):
        return bool(_MADE_UP.search(key)) or key.count(" ") > 1
    size = int(abs(key)) if abs(key) < 1e18 else 0
    at_a_limit = (
        size in (10, 12, 24, 60, 90, 100, 180, 360, 1000) or size & (size - 1) == 0 or size & (size + 1) == 0
    )
    return size > 12 and not at_a_limit


def _is_sample(key: Literal, case: _Case, alternatives: int) -> bool:
    if isinstance(key, float) or _MADE_UP.search(key):
        return True
    answer = (case.answer.value or "") if case.answer else ""
    rearranged = len(key) > 3 and key.lower() != answer.lower() and sorted(key) == sorted(answer)
    free_text = len(key) > 3 and alternatives == 1 and case.answer is not None and bool(literals(case.answer))
    named = _ONE_TERM.fullmatch(key) or (alternatives > 1 and _PROPER_NAME.fullmatch(key))
    return rearranged or not named or (free_text and bool(_FREE_TEXT.fullmatch(case.subject)))


def _enumerates(subject: str) -> bool:
    return bool(_ENUMERATES.search(re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", subject).lower()))


def _answer_values(answer: Node, code: Code) -> set[Literal]:
    answer = _looked_up(answer, code)
    return set(literals(answer)) if is_plain_value(answer) else set()


def _looked_up(node: Node, code: Code) -> Node:
    if node.kind != "name":
        return node
    function = node.enclosing("function")
    bound = (
        [each for each in function.find("assign") if each.text_of("left", "name", "pattern") == node.text]
        if function
        else []
    )
    if bound or (function and node.text in parameters(function)):
        return (bound[0].assigned if len(bound) == 1 and bound[0].end <= node.start else None) or node
    return code.globals.get(node.text, node)


def _conditionals(code: Code) -> Iterator[list[_Case]]:
    for condition, then, otherwise in branches(code.product("if", "ternary")):
        side: Node | None = then
        if condition.kind == "binary" and condition.operator in DIFFERS:
            side = otherwise or _next_statement(condition.parent)
        outer = [
            pinned
            for holder in condition.ancestors()
            if holder.kind == "if" and holder is not condition.parent and (guard := holder.get("condition"))
            if (body := holder.get("consequence")) and body.holds(condition)
            for pinned in _pins(guard, code)[:1]
        ]
        alternatives = _pins(condition, code, negated=side is not then)
        if side and alternatives:
            subject, keys = " ".join(each[0] for each in outer), tuple(k for each in outer for k in each[1])
            yield [
                _Case(condition, f"{subject} {s}".strip(), keys + k, _answer(side)) for s, k in alternatives
            ]
    for statement in code.product("return"):
        if statement.parts and statement.parts[0].kind == "binary":
            true = Node(
                "true", "true", statement.start, statement.end, statement.line, statement.line, "true"
            )
            yield [_Case(statement, *pinned, true) for pinned in _pins(statement.parts[0], code)]


def _next_statement(statement: Node | None) -> Node | None:
    siblings = statement.parent.parts if statement and statement.parent else []
    return next((each for each in siblings if statement and each.start >= statement.end), None)


def _answer(side: Node) -> Node | None:
    """What a branch returns or assigns."""
    side = side.parts[-1] if side.type == "else_clause" else side
    assigned = [each.assigned for each in side.statements[-1:] if each.kind == "assign"]
    return next(iter(assigned or results(side)), None)


def _pins(condition: Node, code: Code, *, negated: bool = False) -> list[tuple[str, tuple[Literal, ...]]]:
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
        return [pinned for part in parts for pinned in _pins(part, code)]
    if operator in AND:
        left, right = (_pins(part, code) for part in parts)
        both = [(f"{a} {b}", first + second) for a, first in left for b, second in right]
        return both[:_MOST_ALTERNATIVES] or left or right
    return _compared(parts, operator, code, negated=negated)


def _only_number_between(condition: Node) -> float | None:
    """`239 < x < 241` is an equality in disguise."""
    bounds = sorted(value for value in literals(condition) if isinstance(value, float))
    operators = [each.text for each in condition.find("token") if each.text not in AND]
    strict = len(operators) == 2 and set(operators) <= {"<", ">"} and len(condition.names) == 1
    return bounds[0] + 1 if strict and len(bounds) == 2 and bounds[1] - bounds[0] == 2 else None


def _compared(
    parts: list[Node], operator: str, code: Code, *, negated: bool
) -> list[tuple[str, tuple[Literal, ...]]]:
    for subject, value in (parts, parts[::-1]):
        value = _looked_up(value, code)
        if not is_plain_value(value) or "%" in subject.text:
            continue
        if operator in (DIFFERS if negated else EQUALS):
            joined = subject.kind != "name" and len(subject.names) > 1
            return [(subject.text, tuple(_key_values(value) if joined else literals(value)))]
        if operator == "in" and value.kind == "list":
            return [(subject.text, tuple(literals(each))) for each in value.parts]
    return []


def _switches(code: Code) -> Iterator[list[_Case]]:
    for switch in code.product("switch"):
        subject = " ".join(part.text for part in switch.parts if part.role in ("subject", "value"))
        cases = []
        for case in (each for each in switch.find("case", stop=("case",)) if len(each.parts) > 1):
            answer = _answer(case.parts[-2] if case.parts[-1].type == "break_statement" else case.parts[-1])
            patterns = [part for part in case.parts[:-1] if part.role in (None, "value", "pattern")]
            if case.type == "case_clause":
                pinned = [(subject, tuple(value for each in patterns for value in literals(each)))]
            elif not subject or subject == "true":
                pinned = _pins(case.parts[0], code)
            else:
                listed = case.parts[0].parts if case.parts[0].type == "expression_list" else case.parts[:1]
                pinned = [(subject, tuple(literals(each))) for each in listed]
            cases += [_Case(case, about, keys, answer) for about, keys in pinned if keys]
        yield cases


def _tables(code: Code) -> Iterator[list[_Case]]:
    for table in code.product("map", "list"):
        holder = table.enclosing("assign", "block")
        subject = holder.target.text if holder and holder.kind == "assign" and holder.target else ""
        entries = [
            (row, row.parts[:-1])
            for row in table.parts
            if row.kind in ("pair", "list") and len(row.parts) > 1
        ]
        cases = [
            _Case(row, subject, tuple(value for key in keys for value in _key_values(key)), row.parts[-1])
            for row, keys in entries
            if all(map(is_plain_value, keys))
        ]
        if cases:
            users = [node for node in code.product("index", "call") if _looks_up(node, table, subject)]
            about = " ".join([subject, *(node.parts[-1].text for node in users)])
            yield [_Case(case.place, about, case.keys, case.answer) for case in cases]


def _looks_up(node: Node, table: Node, name: str) -> bool:
    if not node.parts or (node.kind == "call" and node.method != "get"):
        return False
    return node.parts[0].holds(table) or node.parts[0].dotted.removesuffix(".get") == name


def _key_values(key: Node) -> list[Literal]:
    """A key such as "240,25" joins several inputs."""
    if key.kind == "string" and re.fullmatch(r"\d+(?:[,:|_ -]+\d+)*", key.value or ""):
        return [float(number) for number in re.findall(r"\d+", key.value or "")]
    return literals(key)


def _shown(key: Literal) -> str:
    return f"{key:.15g}" if isinstance(key, float) else repr(key)
