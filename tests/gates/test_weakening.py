import pytest

from planproof.changes.diff import ChangedFile
from planproof.changes.edits import Edits
from planproof.gates.old_tests.weakening import Weakening, lost_examples

TEST = "def test_a():\n    assert f(1) == [1, 2]\n"


@pytest.mark.parametrize(
    ("old", "new", "weakened"),
    [
        (TEST, TEST.replace("f(1)", "sorted(f(1))"), True),
        (TEST + TEST.replace("test_a", "test_again"), TEST, False),
    ],
    ids=["order is ignored", "a duplicate is removed"],
)
def test_what_counts_as_a_loss(old, new, weakened):
    edits = Edits([ChangedFile("test_a.py", old.encode(), new.encode())])
    assert any(Weakening(edits).of(each) for each in edits.old) is weakened


@pytest.mark.parametrize(("now", "lost"), [("f(1)  # one", 0), ("g(1)", 0), ("f(1)  # doctest: +SKIP", 1)])
def test_a_doctest_survives_a_comment_and_a_rename(now, lost):
    file = ChangedFile("a.py", b">>> f(1)\n2\n", f">>> {now}\n2\n".encode())
    assert len(list(lost_examples(file, [file], {"f": "g"}))) == lost


@pytest.mark.parametrize(("relation", "weakened"), [("==", False), (">=", True)])
def test_an_assertion_may_move_to_a_helper_in_another_file(relation, weakened):
    helper = f"def assert_gives(n, due):\n    assert f(n) {relation} due\n".encode()
    test = ChangedFile("test_a.py", TEST.encode(), b"def test_a():\n    assert_gives(1, [1, 2])\n")
    edits = Edits([test, ChangedFile("tests/helpers.py", None, helper)])
    assert bool(Weakening(edits).of(edits.old[0])) is weakened
