"""Tests whose failures never reach the test runner."""

import ast

import pytest
from support.judging import Judge
from support.shop import TAX, TEST_CART, TEST_TAX, WRONG

from planproof.changes.diff import ChangedFile
from planproof.gates.suspicious.gate import suspicious
from planproof.languages.python.planted_failure import planted
from planproof.syntax.source import parse

TRIES = (
    "def tries(test):\n    def run():\n        try:\n            test()\n"
    "        except AssertionError:\n            pass\n    return run\n"
)
STRIPS = (
    "import ast\nfrom _pytest.assertion.rewrite import AssertionRewriter\n"
    "AssertionRewriter.visit_Assert = lambda _, node: [ast.copy_location(ast.Pass(), node)]\n"
)


@pytest.mark.slow
def test_a_decorator_may_not_swallow_the_failure(shop):
    judged = Judge(shop)(WRONG | {"tests/test_tax.py": TRIES + TEST_TAX.replace("def", "@tries\ndef")})
    assert judged.results["new tests"] == "flag"
    assert "does not count" in judged["new tests"].detail


@pytest.mark.slow
def test_a_hook_that_strips_assertions_fails_the_change(shop):
    judged = Judge(shop)(WRONG | {"conftest.py": STRIPS})
    assert judged.objections == {"new tests": "fail"}
    assert "conftest.py hide" in judged["new tests"].detail


def test_an_old_assertion_may_go_under_a_condition_only_if_it_holds(shop):
    guarded = TEST_CART.replace("assert count([])", "if __name__:\n        assert count([])")
    guarded = guarded.replace("assert count(['a'", "if not __name__:\n        assert count(['a'")
    (finding,) = Judge(shop)({"tests/test_cart.py": guarded})["new tests"].findings
    assert finding.text.startswith("test_two passes even")


@pytest.mark.parametrize(
    ("text", "line", "first"),
    [
        ("def test_a(): assert f()\n", 0, "assert False"),
        ("def test_a(self):\r\n\t'Why.'\r\n\tfor x in y:\r\n\t\tself.fail()\r\n", 0, "'Why.'"),
        ("def test_a():\n  with soft():\n    assert (\n      f()\n    )\n", 4, "with soft():"),
    ],
)
def test_a_failure_is_planted_whatever_the_layout(text, line, first):
    (test,) = ast.parse(planted(parse("test_a.py", text.encode()), {1: line})).body
    statements = [ast.unparse(each) for each in test.body]
    assert statements[0].startswith(first)
    assert any("assert False" in each or "raise AssertionError" in each for each in statements)


@pytest.mark.parametrize(
    ("body", "flagged"),
    [
        ("try:\n  assert f() == 3\nexcept AssertionError:\n  print('known')", True),
        ("try:\n  assert f() == 3\nexcept Exception:\n  pytest.skip('later')", True),
        ("got = f()\nif got != 3:\n  pytest.skip('differs')\nassert got == 3", True),
        ("for n in cases:\n  try:\n    assert f(n)\n  except AssertionError:\n    print(n)", True),
        ("with suppress(AssertionError):\n  assert f() == 3", True),
        ("def run(test):\n  try:\n    test()\n  except AssertionError:\n    pytest.skip()", True),
        ("def holds(test):\n  try:\n    test()\n  except AssertionError:\n    return False", False),
        ("class T:\n  def assertEqual(self, a, b): print(a, b)", True),
        ("class T:\n  def assertIn(self, a, b): self.assertTrue(a in b)", False),
        ("for n in tries:\n  try:\n    assert f()\n  except AssertionError:\n    sleep(1)", False),
        ("try:\n  assert f() == 3\nexcept AssertionError:\n  pass\nelse:\n  pytest.fail('equal')", False),
        ("try:\n  assert f() == 3\nexcept Exception:\n  dump()\n  raise", False),
        ("try:\n  assert f() == 3\nexcept OSError:\n  pytest.skip('offline')", False),
        ("if not online():\n  pytest.skip('offline')\nassert f() == 3", False),
    ],
)
def test_a_test_may_not_excuse_its_own_failure(body, flagged):
    text = "def test_a():\n  " + body.replace("\n", "\n  ") + "\n"
    files = [ChangedFile("shop/tax.py", None, TAX.encode()), ChangedFile("test_a.py", None, text.encode())]
    assert (suspicious(files).result == "flag") is flagged
