"""A red that is a slip in the test is told from one that wants the code under test."""

import pytest
from support.judging import Judge
from support.shop import TEST_TAX

from planproof.changes.diff import ChangedFile
from planproof.gates.shared.slips import slip_in
from planproof.model.suite_run import CaseResult

PYTHON = "E   NameError: name 'tax' is not defined"
NODE = "ReferenceError: tax is not defined"


@pytest.mark.parametrize(
    ("path", "content", "message", "is_slip"),
    [
        ("test_a.py", "def test_a():\n    assert tax.rate() == 2\n", PYTHON, True),
        ("test_a.py", "from shop.tax import a\ndef test_a():\n    assert tax.rate() == 2\n", PYTHON, True),
        ("a.test.js", "it('a', () => { expect(tax(1)).toBe(2) })", NODE, True),
        # The name is missing in the code under test, which is the bug to be mended.
        ("test_a.py", "import shop\ndef test_a():\n    assert shop.tax() == 2\n", PYTHON, False),
        (
            "test_a.py",
            "from shop import f\ndef test_a():\n    tax = 2\n    assert f() == tax\n",
            PYTHON,
            False,
        ),
        ("test_a.py", "from shop import f\ndef test_a():\n    assert f(tax=1) == 2\n", PYTHON, False),
        ("test_a.py", "from shop import *\ndef test_a():\n    assert tax() == 2\n", PYTHON, False),
        ("a.test.js", "const { tax } = require('./a'); it('a', () => { tax(1) })", NODE, False),
        ("a.test.js", "import './globals'; it('a', () => { tax(1) })", NODE, False),
        ("test_a.py", "def test_a():\n    assert tax.rate() == 2\n", "E   assert 1 == 2", False),
    ],
)
def test_a_slip_is_a_name_that_the_test_file_uses_and_never_binds(path, content, message, is_slip):
    case = CaseResult(f"{path}::a", "failed", path, "a", "crash", message)
    assert bool(slip_in(ChangedFile(path, None, content.encode()), case)) is is_slip


@pytest.mark.slow
@pytest.mark.parametrize(("checkpoints", "result"), [("spec", "flag"), ("none", "fail")])
def test_a_slip_is_shown_at_the_checkpoint_or_else_sent_back(shop, checkpoints, result):
    slip = TEST_TAX.replace("from shop.tax import taxed\n", "")
    gate = Judge(shop)({"tests/test_tax.py": slip}, stage="red", checkpoints=checkpoints)["red"]
    assert gate.result == result
    assert "it uses `taxed`, which its file never defines or imports (NameError" in gate.detail


@pytest.mark.slow
def test_each_failure_of_a_red_has_its_message(shop):
    cases = (f"def test_{n}():\n    assert count('a') == {n}\n" for n in range(2, 8))
    tests = "from shop.cart import count\n" + "".join(cases)
    gate = Judge(shop)({"tests/test_more.py": tests}, stage="red")["red"]
    assert gate.result == "pass"
    assert [each.text.rpartition("assert ")[2] for each in gate.findings] == [
        f"1 == {n}" for n in range(2, 8)
    ]
    assert "Left out: the messages of tests/test_more.py::test_6" in gate.output
