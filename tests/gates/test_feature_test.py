"""The last task of a plan passes only through a test that is known by name, and ran."""

import pytest
from support.judging import Judge
from support.shop import TEST_CART

from planproof.changes.diff import ChangedFile
from planproof.gates import feature_test
from planproof.gates.inputs import BASE, Subject
from planproof.model.config import Project
from planproof.model.plan import Task
from planproof.model.steps import Change, Verify
from planproof.model.suite_run import CaseResult, Completed, SuiteRun
from planproof.steps.verify.subject import subject_of

OLD = CaseResult("tests/test_a.py::test_old", "passed", "tests/test_a.py", "test_old")
TASK = Task("acceptance", "Feature acceptance", kind="acceptance")


class Runs:
    projects = (Project(".", "pytest"),)

    def __init__(self, cases):
        self.cases = cases

    def suite(self, project, trial):
        return SuiteRun(Completed(0), cases=self.cases and ((OLD,) if trial == BASE else self.cases))


@pytest.mark.parametrize(
    ("written", "outcome", "named", "result"),
    [
        (None, None, (), "fail"),
        (None, None, (OLD.id,), "pass"),
        (None, None, ("tests/test_a.py::test_imagined",), "fail"),
        ("assert buy() == 2", "passed", (), "pass"),
        ("assert True", "passed", (), "fail"),
        ("assert buy() == 2", "skipped", (), "fail"),
        ("assert buy() == 2", None, (), "fail"),
    ],
)
def test_only_a_written_or_named_test_that_passed_counts(written, outcome, named, result):
    path = "tests/test_b.py"
    files = (ChangedFile(path, None, f"def test_new():\n    {written}\n".encode()),) if written else ()
    cases = (OLD, CaseResult(f"{path}::test_new", outcome, path, "test_new")) if outcome else (OLD,)
    (gate,) = feature_test.judge(Subject(TASK, files, named_tests=named), Runs(cases)).gates
    assert gate.result == result


def test_without_per_test_outcomes_nothing_is_claimed():
    (gate,) = feature_test.judge(Subject(TASK, (), named_tests=(OLD.id,)), Runs(None)).gates
    assert gate.result == "unchecked"


def test_the_agent_names_a_test_in_its_report(shop):
    context, head = Judge(shop).context, shop.commit({"tests/test_cart.py": TEST_CART})
    change = Change(head, shop.git("rev-parse", "HEAD^{tree}"), head)
    reports = ("I ran tests/test_cart.py::test_none.\n**COVERED BY:** `tests/test_cart.py::test_two`",)
    step = Verify("v", "acceptance", 0, TASK, "green", change, head, "scope", reports=reports)
    subject = subject_of(step, context.rules, context.workspace.repository)
    assert subject.named_tests == ("tests/test_cart.py::test_two",)
