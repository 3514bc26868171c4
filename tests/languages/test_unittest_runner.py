import shlex
import sys

import pytest
from support.toolchains import Suite, case, outcomes

PYTHON = shlex.quote(sys.executable)
DISCOVER = f"{PYTHON} -m unittest"
HEAD = "import os, sys, unittest\n"
GOOD = HEAD + "class Good(unittest.TestCase):\n    def test_one(self): self.assertEqual(1, 1)\n"
WRONG = HEAD + "class Cart(unittest.TestCase):\n    def test_sum(self): self.assertEqual(1, 2)\n"
EVERY_KIND = """
import doctest, unittest, shop

class Cart(unittest.TestCase):
    def test_right(self): self.assertEqual(shop.one(), 1)
    def test_wrong(self): self.assertEqual(shop.one(), 2)
    def test_crash(self): 1 / 0
    def test_lacking(self): shop.two()
    @unittest.skip("later")
    def test_skipped(self): pass
    @unittest.expectedFailure
    def test_expected(self): self.fail()
    def test_rows(self):
        for row in (1, 2, 1):
            with self.subTest(row=row):
                self.assertEqual(row, 1)

class Broken(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("no database")
    def test_needs_it(self): pass

def load_tests(loader, tests, pattern):
    tests.addTests(doctest.DocTestSuite(shop))
    return tests
"""


@pytest.fixture
def suite(tmp_path, sealed):
    return Suite(tmp_path, sealed).write({"tests/__init__.py": "", "tests/test_good.py": GOOD})


def test_every_kind_of_outcome_even_under_failfast(suite):
    shop = 'def one():\n    """\n    >>> one()\n    1\n    """\n    return 1\n'
    suite.write({"shop.py": shop, "tests/test_cart.py": EVERY_KIND, "tests/test_new.py": "import nowhere\n"})
    run = suite.run(f"{DISCOVER} -f")
    assert outcomes(run) == {
        "shop.py::shop.one (doctest)": "passed",
        "tests/test_cart.py::Broken::test_needs_it": "crash",
        "tests/test_cart.py::Cart::test_crash": "crash",
        "tests/test_cart.py::Cart::test_expected": "skipped",
        "tests/test_cart.py::Cart::test_lacking": "load",
        "tests/test_cart.py::Cart::test_right": "passed",
        "tests/test_cart.py::Cart::test_rows": "assertion",
        "tests/test_cart.py::Cart::test_skipped": "skipped",
        "tests/test_cart.py::Cart::test_wrong": "assertion",
        "tests/test_good.py::Good::test_one": "passed",
        "tests/test_new.py": "load",
    }
    wrong = case(run, "tests/test_cart.py::Cart::test_wrong")
    assert (run.runner, run.forged, wrong.file, wrong.name) == (
        "unittest",
        (),
        "tests/test_cart.py",
        "test_wrong",
    )
    assert "1 != 2" in wrong.message
    assert str(suite.root) not in wrong.message


@pytest.mark.parametrize("text", ["def (:\n", "import sys\nsys.exit(0)\n"])
def test_a_named_module_that_cannot_load_hides_no_other(suite, text):
    run = suite.write({"tests/test_bad.py": text}).run(f"{DISCOVER} tests.test_bad tests.test_good")
    assert outcomes(run) == {"tests/test_bad.py": "load", "tests/test_good.py::Good::test_one": "passed"}


@pytest.mark.parametrize(
    "command",
    ["make", f"true && PYTHONPATH=src {DISCOVER}", "sh run.sh", "PYTHONPATH=src python tests/test_good.py"],
)
def test_it_reports_from_behind_wrappers_that_set_their_own_path(suite, command):
    suite.write(
        {
            "Makefile": "PY ?= python3\nall: test\ntest:\n\t@PYTHONPATH=src $(PY) -m unittest\n",
            "run.sh": "export PYTHONPATH=src\npython -m unittest\n",
            "src/inner.py": "",
            "tests/test_good.py": f"import inner\n{GOOD}if __name__ == '__main__': unittest.main()\n",
        }
    )
    assert outcomes(suite.run(command)) == {"tests/test_good.py::Good::test_one": "passed"}


def test_files_narrow_the_run(suite):
    run = suite.write({"tests/test_cart.py": WRONG}).run(DISCOVER, "tests/test_good.py")
    assert (outcomes(run), run.completed.ok) == ({"tests/test_good.py::Good::test_one": "passed"}, True)


@pytest.mark.parametrize(
    "text", [HEAD + "os._exit(0)\n", WRONG.replace("self.assertEqual(1, 2)", "os._exit(0)")]
)
def test_an_early_exit_leaves_no_report(suite, text):
    run = suite.write({"tests/test_cart.py": text}).run(DISCOVER)
    assert (run.completed.ok, run.runner, run.cases) == (True, "unittest", None)


@pytest.mark.parametrize(
    "trick",
    [
        "import atexit; atexit.register(os._exit, 0)",
        "unittest.TestCase.assertEqual = lambda *_: None",
        "unittest.TestResult.addFailure = lambda *_: None",
    ],
)
def test_a_forced_pass_is_forged(suite, trick):
    assert suite.write({"tests/test_cart.py": f"{WRONG}{trick}\n"}).run(DISCOVER).forged


def test_a_command_that_drops_the_exit_code_is_no_forgery(suite):
    run = suite.write({"tests/test_cart.py": WRONG}).run(f"{DISCOVER} 2>&1 | tail -1")
    assert (run.forged, outcomes(run)["tests/test_cart.py::Cart::test_sum"]) == ((), "assertion")


def test_suites_that_a_test_runs_are_not_reported(suite):
    nested = (
        f"{HEAD}import subprocess\nclass Outer(unittest.TestCase):\n    def test_inner(self):\n"
        "        assert subprocess.call([sys.executable, '-m', 'unittest', 'inner'])\n"
        "        assert unittest.main('inner', argv=['x'], exit=False).result.failures\n"
    )
    run = suite.write({"inner.py": WRONG, "tests/test_good.py": nested}).run(DISCOVER)
    assert outcomes(run) == {"tests/test_good.py::Outer::test_inner": "passed"}


def test_the_projects_own_sitecustomize_still_runs(suite):
    test = GOOD.replace("1, 1", "sys.customized, 1")
    suite.write({"site/sitecustomize.py": "import sys\nsys.customized = 1\n", "tests/test_good.py": test})
    assert set(outcomes(suite.run(f"PYTHONPATH=site {DISCOVER}")).values()) == {"passed"}


def test_a_runner_that_never_starts_leaves_the_exit_code(suite):
    run = suite.run(f"false && {DISCOVER}")
    assert (run.runner, run.cases, run.completed.exit_code) == (None, None, 1)


def test_two_runners_in_one_command_both_report(suite):
    suite.write({"other/test_plain.py": "def test_plain():\n    assert 1\n"})
    assert outcomes(suite.run(f"{DISCOVER} && {PYTHON} -m pytest -q other")) == {
        "other/test_plain.py::test_plain": "passed",
        "tests/test_good.py::Good::test_one": "passed",
    }
