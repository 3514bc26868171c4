"""Which mistakes are made, and how many the tests may miss."""

import pytest

from planproof.changes.diff import ChangedFile
from planproof.gates.inputs import Subject
from planproof.gates.strength import choice
from planproof.model.mutation import Mutant, MutantResult
from planproof.model.plan import Task
from planproof.mutation.rule import is_strong, is_thin

ANY = Mutant("a.py", 1, 0, 1, "", "delete", "", (1, 1))


@pytest.mark.parametrize(
    ("fates", "verdict"),
    [
        ({"killed": 4, "survived": 3}, "strong"),
        ({"killed": 9, "survived": 4}, "thin"),
        ({"killed": 9, "timed_out": 1, "survived": 4}, "strong"),
        ({"killed": 9, "did_not_compile": 9, "survived": 4}, "thin"),
        ({"never_ran": 1}, "thin"),
        ({"killed": 2, "never_ran": 2}, "thin"),
        ({"killed": 3, "never_ran": 2}, "strong"),
        ({"killed": 1, "never_ran": 1}, None),
        ({"survived": 3}, None),
        ({"killed": 5, "not_tried": 5}, None),
        ({"killed": 20, "not_tried": 5}, "strong"),
        ({}, None),
    ],
)
def test_the_rule(fates, verdict):
    results = [MutantResult(ANY, fate) for fate, count in fates.items() for _ in range(count)]
    assert (is_thin(results), is_strong(results)) == (verdict == "thin", verdict == "strong")


def mutants(new, old=None, path="shop/a.py"):
    subject = Subject(Task("T1", "Build"), (ChangedFile(path, old and old.encode(), new.encode()),))
    return choice.mutants_of(subject, choice.changed_code(subject))


def test_each_kind_of_mistake_is_made():
    source = "def f(a, b):\n    if a < b:\n        a.add(b + 1)\n    return [x for x in a if x]\n"
    changed = [
        each.applied_to(source.encode()).decode().split("\n")[each.line - 1].strip()
        for each in mutants(source)
    ]
    assert changed == [
        "if (not (a < b)):",
        "if a <= b:",
        "pass",
        "a.add(b - 1)",
        "return None",
        "return [x for x in a if not ( x)]",
    ]


@pytest.mark.parametrize(
    "body",
    [
        "if a < 3:\n        log.warning('low: %d', a - 1)",
        "if a < 0:\n        raise AssertionError('never')",
        "raise NotImplementedError",
        "if sys.version_info < (3, 12):\n        return a + 1",
        "try:\n        import fast\n    except ImportError:\n        fast = None",
        "def __repr__(self):\n        return str(a + 1)",
        "assert a > 0",
    ],
)
def test_what_no_one_tests_is_left_alone(body):
    assert mutants(f"def f(a):\n    {body}\n") == []


def test_a_message_is_left_alone_but_not_its_raise():
    assert [each.operator for each in mutants("def f(a):\n    raise ValueError(a + 1)\n")] == ["delete"]


def test_code_that_moved_or_was_reformatted_is_not_new():
    old = "def f(a):\n    a.add('x', 1)\n    return a+1\n"
    new = 'def f(a):\n    if a:\n        a.add(\n "x",\n 1,\n )\n    return a + 1\n'
    assert [(each.line, each.operator) for each in mutants(new, old)] == [(2, "negate")]


def test_a_changed_argument_counts_for_its_statement():
    old = "def f(a):\n    a.add(\n        1,\n    )\n"
    assert [each.operator for each in mutants(old.replace("1", "2"), old)] == ["delete"]


def test_the_choice_covers_every_statement_and_does_not_depend_on_line_numbers():
    source = "def f(a):\n" + "".join(f"    a.add(a < {n} or a > {n} + 1)\n" for n in range(5))

    def chosen(padding):
        text = f"{padding}{'#' * 40}\n{source}"
        picked = choice.spread(mutants(text), {"shop/a.py": text.encode()}, 5)
        return [(each.line - padding.count("\n"), each.description) for each in picked]

    assert [line for line, _ in chosen("")] == [3, 4, 5, 6, 7]
    assert chosen("") == chosen("\n\n\n")
