"""Tests that did not run are unchecked, by name, and nobody is accused for them."""

import shlex
import sys

import pytest
from support.judging import Judge
from support.monorepo import SOURCE, manifest, with_workspace_tools, workspace

from planproof.model.config import Project

UNITTEST = f"{shlex.quote(sys.executable)} -m unittest"
NOTES = {"notes.md": "Notes.\n"}
CASE = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert {}\n"


def test_a_package_that_the_command_leaves_out_is_named(shop):
    packages = {f"{name}/pyproject.toml": "" for name in ("left", "no_tests", "examples/one")}
    tests = {f"{folder}test_it.py": CASE.format(True) for folder in ("", "left/", "examples/one/")}
    shop.commit(packages | tests | {"no_tests/lib.py": "N = 1\n"})
    suite = Judge(shop, test=f"{UNITTEST} test_it")(NOTES)["suite"]
    assert (suite.result, [finding.file for finding in suite.findings]) == ("unchecked", ["left"])


def test_tests_behind_a_step_that_failed_at_the_base_are_not_accused(shop):
    shop.commit({"test_a.py": CASE.format(True), "tests/test_cart.py": None})
    judge = Judge(shop, test=f"{UNITTEST} test_a && false && {UNITTEST} test_b", mutants=0)
    change = {"b.py": "def one():\n    return 1\n", "test_b.py": "import b\n" + CASE.format("b.one() == 1")}
    judged = judge(change, tests="required")
    assert judged.objections == {}, judged
    for name in ("suite", "new tests"):
        assert (judged[name].result, "test_b.py" in judged[name].detail) == ("unchecked", True), judged


@pytest.mark.slow
@pytest.mark.parametrize(
    ("source", "unrun"),
    [
        ("import pytest\ndef test_b():\n    pytest.exit('no database', 0)\n", "tests/test_z.py::test_b"),
        ("import not_installed\n", "tests/test_z.py"),
    ],
)
def test_what_did_not_run_at_the_base_either_is_named(shop, source, unrun):
    shop.commit({"tests/test_z.py": source})
    suite = Judge(shop)(NOTES)["suite"]
    assert (suite.result, [finding.file for finding in suite.findings]) == ("unchecked", [unrun])


def test_an_old_failure_hides_no_later_step_that_breaks(shop):
    shop.commit({"test_a.py": CASE.format(False)})
    judged = Judge(shop, test=f"{UNITTEST} test_a && test ! -f notes.md")(NOTES)
    assert judged.objections == {"suite": "fail"}, judged
    assert "for a reason other than its failed tests" in judged["suite"].detail


@pytest.mark.programs
@pytest.mark.parametrize(
    ("tool", "change"),
    [
        ("pnpm", {"packages/app/i.js": SOURCE.replace("1", "9")}),
        ("turbo", {"packages/app/package.json": manifest("app", "false && node --test")}),
    ],
)
def test_an_old_failure_in_one_package_hides_nothing_in_another(shop, sealed, monkeypatch, tool, change):
    for name, value in with_workspace_tools(sealed).items():
        monkeypatch.setenv(name, value)
    shop.commit(workspace(tool, failing="core"))
    judged = Judge(shop, projects=(Project(".", "npm test"),), mutants=0)(change)
    assert judged.results["suite"] == "fail", judged
    assert "packages/app" in judged["suite"].detail
    assert not (shop.repo / ".turbo").exists()
