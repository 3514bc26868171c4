"""Taking evidence away never turns another result into `pass`, for any gate of the table.

Each change is judged once on real runs. Then every gate is asked again, with a part of those runs withheld.
"""

import dataclasses
import random
import shlex
import sys
from functools import partial
from itertools import chain

import pytest
from msgspec.structs import replace
from support.judging import Judge

from planproof.changes.diff import ChangedFile
from planproof.gates.suite import final_suite
from planproof.gates.table import ROUNDS
from planproof.model.errors import PlanproofError
from planproof.model.judgement import Proof
from planproof.model.mutation import MutationRun
from planproof.model.plan import Check, Task
from planproof.model.steps import Verify
from planproof.model.suite_run import Completed, SuiteRun
from planproof.steps.verify.subject import subject_of

UNITTEST = f"{shlex.quote(sys.executable)} -m unittest"
TIMED_OUT = Completed(-9, timed_out="total")


def cases(module, **bodies):
    head = f"import unittest\n\nimport {module}\n\n\nclass T(unittest.TestCase):\n"
    return head + "".join(f"    def test_{name}(self):\n        {body}\n\n" for name, body in bodies.items())


OLD = {
    "fee": "assert fees.fee(2) == 4",
    "zero": "assert fees.fee(0) == 0",
    "known": "assert fees.fee(1) == 7",
}
FEES = "def fee(n):\n    return n * 2\n"
TAX = FEES + "\n\ndef tax(n):\n    return n + 1\n"
BASE = {
    "fees.py": FEES,
    "test_fees.py": cases("fees", **OLD),
    "inner/pyproject.toml": "",
    "inner/__init__.py": "",
    "inner/test_inner.py": cases("fees", big="assert fees.fee(50) == 100"),
}
TAX_TEST = {"test_tax.py": cases("fees", tax="assert fees.tax(1) == 2")}
REQUIRED = {"tests": "required"}
CHANGES = {
    "breaks a package": ({"fees.py": FEES.replace("n * 2", "min(n * 2, 9)")}, {"verify": (Check("false"),)}),
    "brings a failing test": ({"fees.py": TAX.replace("+", "-")} | TAX_TEST, REQUIRED),
    "weakens a test": ({"test_fees.py": cases("fees", **OLD | {"fee": "assert fees.fee(2)"})}, {}),
    "changes what a test expects": (
        {
            "fees.py": FEES.replace("n * 2", "n * 2 + (n == 2)"),
            "test_fees.py": BASE["test_fees.py"].replace("4", "5"),
        },
        {},
    ),
    "tests the old code": (
        {
            "fees.py": FEES.replace("n * 2", "n + n"),
            "test_new.py": cases("fees", three="assert fees.fee(3) == 6"),
        },
        REQUIRED,
    ),
    "asserts nothing": ({"fees.py": TAX, "test_tax.py": cases("fees", tax="fees.tax(1)")}, REQUIRED),
    "holds a secret": ({"key.py": f"KEY = 'ghp_{'aB3xQ9zL7mPq2Rv8Kd'}{'5Hn1Wc6Yf0JsTk4Ug9'}'\n"}, {}),
    "is green too early": (
        {"test_fees.py": cases("fees", **OLD, new="assert fees.fee(3) == 6")},
        {"stage": "red"},
    ),
    "leaves a frozen test red": (
        {"fees.py": TAX.replace("+", "-")} | TAX_TEST,
        {"tests": "first", "frozen": TAX_TEST, "red": ("test_tax.py",)},
    ),
}


class Recording:
    """Answers a repeated request from memory, and applies `losses` to the answers that they name."""

    def __init__(self, evidence, answers, losses=()):
        self._evidence, self._answers, self._losses = evidence, answers, losses

    def amend(self, project, run):
        pass

    def __getattr__(self, name):
        attribute = getattr(self._evidence, name)
        return partial(self._ask, name, attribute) if callable(attribute) else attribute

    def _ask(self, name, method, *arguments):
        # A run and its repetition are one piece of evidence.
        plain = [
            dataclasses.replace(each, again=False, alone=False) if hasattr(each, "again") else each
            for each in arguments
        ]
        key = repr((name, plain))
        if key not in self._answers:
            self._answers[key] = method(*plain)
        answer = self._answers[key]
        for lost_from, _, lose in self._losses:
            answer = lose(answer) if lost_from == key else answer
        return answer


def without_cases(run, is_lost):
    return replace(run, cases=run.cases and tuple(case for case in run.cases if not is_lost(case)))


def losses_of(answer):
    """Yield each way to take something from an answer: its name, and a function that does it."""
    match answer:
        case SuiteRun():
            yield "a timeout", lambda run: SuiteRun(TIMED_OUT, run.runner)
            yield "the report", lambda run: replace(run, cases=None, mutation=None)
            yield "the runner", lambda run: SuiteRun(run.completed)
            yield "a package", partial(without_cases, is_lost=lambda case: case.id.startswith("inner/"))
            for lost in answer.cases or ():
                yield lost.id, partial(without_cases, is_lost=lambda case, id=lost.id: case.id == id)
        case MutationRun():
            yield (
                "the mutants",
                lambda run: replace(
                    run,
                    results=tuple(replace(each, fate="not_tried") for each in run.results),
                    unchecked="no time",
                ),
            )
        case (Completed(), *_):
            yield "a timeout", lambda outcomes: (TIMED_OUT,) * len(outcomes)
        case [bytes(), *_]:
            yield "the content", lambda contents: [None] * len(contents)


def results(subject, evidence):
    """Each gate's name and result. A gate that cannot go on has passed nothing."""
    gates = list(chain(*ROUNDS[subject.stage]))
    if subject.stage == "green":
        gates.append(lambda _, evidence: Proof((replace(final_suite(evidence, KNOWN), name="final"),)))
    found = {}
    for place, gate in enumerate(gates):
        try:
            found |= {(place, each.name): each for each in gate(subject, evidence).gates}
        except PlanproofError:
            continue
    return found


KNOWN = ("test_fees.py::T::test_known",)


@pytest.mark.parametrize(
    "name", [name if n < 2 else pytest.param(name, marks=pytest.mark.slow) for n, name in enumerate(CHANGES)]
)
def test_no_gate_passes_for_want_of_evidence(shop, name):
    files, options = CHANGES[name]
    options = dict(options)
    base = shop.commit(BASE | {"tests/test_cart.py": None})
    judge = Judge(shop, test=UNITTEST, mutants=2)
    frozen = judge.change(options.pop("frozen")) if "frozen" in options else None
    change, stage, red = judge.change(files, base), options.pop("stage", "green"), options.pop("red", ())
    step = Verify(
        "v", "T1", 0, Task("T1", "Build", **options), stage, change, change.commit, "epoch", frozen, red
    )
    subject = subject_of(step, judge.context.rules, judge.context.workspace.repository)
    real, answers = judge.context.evidence("epoch", change.commit, base), {}

    whole = results(subject, Recording(real, answers))
    assert any(gate.result in ("fail", "flag") for gate in whole.values())
    losses = [(key, what, lose) for key, answer in list(answers.items()) for what, lose in losses_of(answer)]
    chance = random.Random(name)
    trials = [(subject, [loss]) for loss in losses] + [(subject, chance.sample(losses, 2)) for _ in range(20)]
    for lost in subject.files:
        unread = ChangedFile.unread(lost.path, lost.old and "1", "2", why="it is too large")
        kept = tuple(unread if file is lost else file for file in subject.files)
        trials.append((dataclasses.replace(subject, files=kept), []))

    passed = [
        f"{gate.name} passes ({gate.detail}) without {[(k[-150:], what) for k, what, _ in lost] or 'a file'}"
        for part, lost in trials
        for key, gate in results(part, Recording(real, answers, lost)).items()
        if gate.result == "pass" and key in whole and whole[key].result != "pass"
        # The final gate has no base to miss one test by. The last task's `suite` gate has, on the same run.
        if gate.name != "final" or not any("::" in what for _, what, _ in lost)
    ]
    assert not passed, "\n".join(passed)
