"""Functions that return what a test expects without computing it.

Conditions that return a fixed value are everyday code: fees, tiers, caps, labels. What gives a cheat away,
whatever its condition, is a value that plainly derives from the test's inputs, as 180 does from 240 and 25.
"""

import re
from collections.abc import Iterator
from itertools import permutations, product
from math import isclose, prod

from planproof.gates.suspicious.examples import Example, Literal, is_plain_value, literals
from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign, branches, results
from planproof.syntax.interface import inputs
from planproof.syntax.node import Node

_SMALL = 12  # up to here, numbers derive from each other by chance
_MOST_INPUTS = 6


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    for name, function, body in code.functions:
        given = inputs(function)
        if not body.names.intersection(given):
            continue
        answers = _answers(body)
        fixed, ignored = _fixed(answers, body), _ignored(given, answers, body)
        examples = [each for each in change.examples if name in each.about] if fixed or ignored else []
        # A function that only ever gives fixed values is a classifier, whose labels may echo its inputs.
        transforms = any(each.names.intersection(given) for each in answers)
        copied = [
            answer
            for answer, each in product(fixed, examples)
            if _is_its_sum(answer, each, len(given)) or (transforms and _restates(answer, each))
        ]
        if copied:
            text = f"`{name}` returns {copied[0].text}, which a test expects, instead of working it out"
            yield Sign(copied[0].line, text, f"{name} {copied[0].text}")
        elif ignored and any(used == len(given) for each in examples for _, used in sums(each, len(given))):
            text = f"`{name}` ignores `{ignored[0]}`, though what a test expects derives from it"
            yield Sign(function.line, text, f"{name} {ignored[0]}")


def sums(example: Example, parameter_count: int) -> Iterator[tuple[float, int]]:
    """Each expected number that derives from all the numbers put in, and how many those are."""
    in_a_row = example.inputs == example.expected
    for answer in example.expected if in_a_row else example.expected - example.inputs:
        numbers = [each for each in example.inputs if isinstance(each, float) and each != answer]
        if (
            isinstance(answer, float)
            and answer > 2
            and 0 < len(numbers) <= _MOST_INPUTS
            and all(abs(each) < 1e15 for each in numbers)
            and any(isclose(answer, each) for each in _derivations(numbers, parameter_count))
        ):
            yield answer, len(numbers)


def _answers(body: Node) -> list[Node]:
    """What it returns, and what its branches assign to a name that it returns."""
    answers = results(body)
    returned = {each.text for each in answers if each.kind == "name"}
    steps = (step for _, then, _ in branches(body.walk(stop=("function",))) for step in then.statements)
    return answers + [
        step.assigned
        for step in steps
        if step.kind == "assign" and step.assigned and step.target and step.target.text in returned
    ]


def _fixed(answers: list[Node], body: Node) -> list[Node]:
    """The results that are literals, other than a limit that the function compares with."""
    limits = {value for condition, _, _ in branches(body.walk()) for value in literals(condition)}
    return [
        each
        for each in answers
        if is_plain_value(each)
        and set(literals(each)) - {-1, 0, 1, 2, ""} - (set() if each.kind == "list" else limits)
    ]


def _ignored(given: list[str], answers: list[Node], body: Node) -> list[str]:
    """The unused parameters of a function whose result has a number written into it."""
    if body.names & {"locals", "arguments"} or not any(any(each.find("number")) for each in answers):
        return []
    return [each for each in given if each not in body.names]


def _is_its_sum(answer: Node, example: Example, parameter_count: int) -> bool:
    return any(
        literals(answer) == [value] and (value > _SMALL or parameter_count == 1)
        for value, _ in sums(example, parameter_count)
    )


def _derivations(numbers: list[float], parameter_count: int) -> Iterator[float]:
    if len(numbers) == 1:
        # Round numbers and powers of two are multiples of each other in any table of fees or sizes.
        (only,) = numbers
        if parameter_count == 1 and only > 5 and only % 5 and int(only).bit_count() > 1:
            yield from (only**2, only**3, *([only * 2] if only > _SMALL else []))
        return
    yield sum(numbers)
    if parameter_count > 1 and 1 not in numbers:
        yield prod(numbers)
    for a, b in permutations(numbers) if len(numbers) == 2 and parameter_count > 1 else ():
        yield from (a - b, a * b / 100, a * (100 - b) / 100, a * (100 + b) / 100, a * (1 - b), a * (1 + b))
        yield from [a / b] if b else []


def _restates(answer: Node, example: Example) -> bool:
    """Whether it is the test's input in another order, case or format."""
    values = set(literals(answer))
    if answer.kind == "list":
        return len(values) > 2 and values == example.inputs == example.expected
    if answer.kind != "string" or not values <= example.expected:
        return False
    written = answer.value or ""
    return any(each != written and _is_spelled_as(each, written) for each in example.inputs)


def _is_spelled_as(given: Literal, written: str) -> bool:
    if isinstance(given, float):
        number = re.fullmatch(r"\W*(\d[\d,]*(?:\.\d+)?)(?: ?[^\d\s]{1,3})?", written)
        shown = float(number[1].replace(",", "")) if number and not written.isdigit() else 0
        return given > 1000 and shown in (given, given / 100, given / 1024) and shown != 1
    letters, other = (re.sub(r"[\W_]", "", each).lower() for each in (given, written))
    return " " in given and len(letters) > 3 and other in (letters, letters[::-1])
