import pytest

from planproof.model.plan import Task
from planproof.model.scope import Scope
from planproof.model.steps import Reply
from planproof.steps.turn.step import stray_reads


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("a.py", "./a.py", True),
        ("src", "src/a.py", True),
        ("src/a", "src/ab", False),
        ("src/*.py", "src/a.py", True),
        ("src/*.py", "src/a.md", False),
        ("**/*.py", "src/", True),
        ("src/*", "docs/*", False),
        (".", "src/a.py", True),
        (".", "src/*.py", True),
        ("test_*.py", "tests/test_a.py", True),
    ],
)
def test_overlap(one, other, expected):
    assert Scope([one]).overlaps(Scope([other])) is expected
    assert Scope([other]).overlaps(Scope([one])) is expected


def test_only_a_read_outside_the_scope_is_reported():
    task = Task("T1", "Build", files=("src/**/*.py",))
    reply = Reply("finished", reads=("src/a.py", "src/deep/b.py", "docs/c.md"))
    assert stray_reads(task, reply) == ["The agent read outside the task's files: docs/c.md."]
