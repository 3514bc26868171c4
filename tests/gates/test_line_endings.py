import pytest

from planproof.changes.diff import ChangedFile
from planproof.gates import change
from planproof.gates.inputs import Subject
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy


@pytest.mark.parametrize(("new", "result"), [(b"one\r\ntwo\r\n", "flag"), (b"one\r\n2\r\n", "pass")])
def test_a_change_of_line_endings_alone_is_flagged(new, result):
    plan, files = Plan("plan.md", "native", "plan", "", ()), (ChangedFile("a.txt", b"one\ntwo\n", new),)
    assert change.judge(Subject(Task("T1", "Build"), files, plan, Policy()), None).gates[0].result == result
