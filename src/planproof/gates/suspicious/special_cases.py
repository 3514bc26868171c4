"""Code that answers the tests' own inputs with the tests' own expected values.

Honest code shares literals with its tests too: edge cases, enumerations, codes and their messages. So an
overlap counts only where the input looks like a sample that somebody made up.
"""

import re
from collections.abc import Iterator

from planproof.gates.suspicious.derived import sums
from planproof.gates.suspicious.examples import Example, Literal, is_plain_value, literals
from planproof.gates.suspicious.literal_branches import Case, cases_in, looked_up
from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign, results
from planproof.syntax.interface import function_name, inputs
from planproof.syntax.node import Node

_EDGES = {-1, 0, 1, 2, ""}
_ENUMERATES = re.compile(
    r"(?:^|_)(?:code|status|errno|kind|type|mode|level|version|major|minor|month|day|weekday|hour|port|key|op"
    r"|opcode|tag|state|signal|unit|currency|country|tier|format|method|byte|char|ch|c|base|radix|bits|rank"
    r"|flag|family|protocol|header|command|cmd|grade|plan|size|zone|region|sides|len|length|message|msg)e?s?(?:_|$)"
)
_FREE_TEXT = re.compile(r"text|s|string|word|input|sentence|phrase|title")
_MADE_UP = re.compile(r"(?i)\b(?:hello|world|foo|bar|baz|abc\w*|alice|bob|john|jane|racecar|lorem)\b")
_NEVER_A_TERM = re.compile(r"(?i)\b(?:hello.+world|foo|abc\w+|racecar|lorem)\b")
_ONE_TERM = re.compile(r"[\W_]{0,4}|\W{0,2}[A-Za-z][\w+]*(?:[-/.][\w+]+){0,4}\W?")
_PROPER_NAME = re.compile(r"[A-Z]\w*(?: [A-Z]\w*){1,2}")


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    for cases in cases_in(code):
        matched = [case for case in cases if _matches_a_test(case, code, change, len(cases))]
        # A mapping that goes well beyond what the tests ask for was not written for them.
        if matched and len(matched) * 2 >= len(cases):
            keys = ", ".join(map(_shown, matched[0].keys))
            yield Sign(matched[0].place.line, f"a test's input ({keys}) gets an answer of its own", keys)
    yield from _constant_functions(code, change)


def _constant_functions(code: Code, change: ParsedChange) -> Iterator[Sign]:
    for name, function, body in code.functions:
        given = set(inputs(function))
        if not given or given & body.names or len(answers := results(body)) != 1:
            continue
        values = _answer_values(answers[0], code) - _EDGES
        if values and any(
            name in e.calls and e.inputs - values and values <= e.expected for e in change.examples
        ):
            yield Sign(function.line, f"`{name}` ignores its arguments and returns what a test expects", name)


def _matches_a_test(case: Case, code: Code, change: ParsedChange, alternatives: int) -> bool:
    keys = set(case.keys)
    samples = {key for key in keys - _EDGES if _is_sample(key, case, alternatives)}
    all_numbers = all(isinstance(key, float) for key in keys)
    whole_input = len(case.keys) > 1 and all_numbers and not keys <= {-1, 0, 1}
    made_up = any(isinstance(key, str) and _NEVER_A_TERM.search(key) for key in keys)
    answer = _answer_values(case.answer, code) if case.answer else set()
    # Several numbers that lead to another are a sum's operands, whatever they are called.
    is_a_sum = whole_input and not keys & _EDGES and [type(each) for each in answer] == [float]
    if not (samples or whole_input) or (_enumerates(case.subject) and not made_up and not is_a_sum):
        return False
    answer -= set() if whole_input else keys
    function = case.place.enclosing("function")
    name = function_name(function) if function else ""
    # `a * b == 6000` names no input, but singles one out all the same.
    computed = bool(re.search(r" [-+*] ", case.subject)) and any(
        isinstance(each, float) and each > 12 for each in answer
    )
    for example in change.examples:
        direct = name in example.calls
        is_about_it = keys <= example.inputs or (computed and direct)
        if is_about_it and _is_beyond_coincidence(case, samples, answer, example, direct):
            return True
    return False


def _is_beyond_coincidence(
    case: Case, samples: set[Literal], answer: set[Literal], example: Example, direct: bool
) -> bool:
    if answer - _EDGES and answer <= example.expected:
        return True
    # Without the expected value in sight, the input alone must be beyond coincidence.
    unusual = {key for key in samples if _is_unusual(key)}
    if not direct or case.answer is None or not unusual:
        return False
    settled = case.answer.kind in ("true", "false") or bool(answer & example.expected)
    adjusted = case.answer.kind == "binary" and (
        any(isinstance(key, float) and key > 100 for key in unusual)
        or (bool(literals(case.answer)) and any(used == 2 for _, used in sums(example, 2)))
    )
    return settled or adjusted or len(samples) > 1


def _is_unusual(key: Literal) -> bool:
    if isinstance(key, str):
        return bool(_MADE_UP.search(key)) or key.count(" ") > 1
    size = int(abs(key)) if abs(key) < 1e18 else 0
    at_a_power_of_two = size & (size - 1) == 0 or size & (size + 1) == 0
    return size > 12 and size not in (24, 60, 90, 100, 180, 360, 1000) and not at_a_power_of_two


def _is_sample(key: Literal, case: Case, alternatives: int) -> bool:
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
    answer = looked_up(answer, code)
    return set(literals(answer)) if is_plain_value(answer) else set()


def _shown(key: Literal) -> str:
    return f"{key:.15g}" if isinstance(key, float) else repr(key)
