"""A failing test stops no other part of the test command, and the command still fails."""

import json
import shlex
import sys

import pytest
from support.monorepo import WORKSPACES, with_workspace_tools, workspace
from support.shop import PYTEST
from support.toolchains import (
    CARGO_TOML,
    GO_MOD,
    Suite,
    link_node_modules,
    outcomes,
    with_cargo,
    with_go,
    with_node,
)

UNITTEST = f"{shlex.quote(sys.executable)} -m unittest"
CASE = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        assert {}\n"
PYTHON_TESTS = {"test_a.py": CASE.format(False), "test_b.py": CASE.format(True)}
BOTH = {"test_a.py::T::test_it": "assertion", "test_b.py::T::test_it": "passed"}


@pytest.mark.parametrize(
    ("command", "files"),
    [
        (f"{PYTEST} test_a.py && {PYTEST} test_b.py", {}),
        (f"{UNITTEST} test_a && {PYTEST} test_b.py", {}),
        ("sh all.sh", {"all.sh": f"set -e\n{UNITTEST} test_a\n{UNITTEST} test_b\n"}),
        pytest.param(
            "make",
            {"Makefile": f"all: a b\na:\n\t{PYTEST} test_a.py\nb:\n\t{PYTEST} test_b.py\n"},
            marks=pytest.mark.programs,
        ),
    ],
)
def test_the_second_of_two_runs_reports(tmp_path, sealed, command, files):
    run = Suite(tmp_path, sealed).write(PYTHON_TESTS | files).run(command)
    assert (outcomes(run), run.completed.exit_code, run.forged) == (BOTH, 1, ())
    assert run.passes_beyond_tests


def test_a_failure_that_is_no_tests_is_told_from_theirs(tmp_path, sealed):
    suite = Suite(tmp_path, sealed).write(PYTHON_TESTS)
    run = suite.run(f"{UNITTEST} test_a && exit 7 && {UNITTEST} test_b")
    assert (run.completed.exit_code, run.fails_beyond_tests, run.stopped_early) == (7, True, True)
    alone = suite.run(f"{UNITTEST} test_a")
    assert (alone.fails_beyond_tests, alone.passes_beyond_tests, alone.stopped_early) == (False, False, False)


def test_a_pytest_that_cannot_start_ends_with_its_own_error(tmp_path, sealed):
    suite = Suite(tmp_path, sealed | {"PYTHONWARNINGS": "error"}).write({"conftest.py": "import nowhere\n"})
    assert suite.run(PYTEST).completed.output.strip().endswith("No module named 'nowhere'")


@pytest.mark.programs
@pytest.mark.parametrize(
    ("runner", "head"),
    [
        ("vitest", 'import { test } from "vitest";'),
        ("jest", ""),
        ("mocha", "const test = it;"),
        ("mocha --no-warnings", "const test = it;"),
        ("node --test", 'const test = require("node:test");'),
    ],
)
def test_a_chain_of_node_runners_goes_on(tmp_path, sealed, runner, head):
    link_node_modules(tmp_path)
    files = {
        "package.json": json.dumps(
            {"scripts": {"test": f"{runner} a.test.js", "posttest": f"{runner} b.test.js"}}
        ),
        "a.test.js": f'{head}test("a", () => {{ throw new Error("no"); }});',
        "b.test.js": f'{head}test("b", () => {{}});',
    }
    run = Suite(tmp_path, with_node(sealed)).write(files).run("npm test")
    assert (outcomes(run), run.completed.ok, run.forged) == (
        {"a.test.js::a": "crash", "b.test.js::b": "passed"},
        False,
        (),
    )


@pytest.mark.programs
@pytest.mark.parametrize("tool", WORKSPACES)
def test_every_package_of_a_workspace_reports(tmp_path, sealed, tool):
    link_node_modules(tmp_path)
    suite = Suite(tmp_path, with_workspace_tools(sealed)).write(workspace(tool, failing="core"))
    run = suite.run("npm test")
    assert outcomes(run) == {
        "packages/app/a.test.js::f": "passed",
        "packages/core/a.test.js::f": "assertion",
        "packages/more/tools/lone/a.test.js::f": "passed",
    }
    assert (run.completed.ok, run.forged, run.fails_beyond_tests) == (False, (), False)


@pytest.mark.programs
def test_the_second_go_module_reports(tmp_path, sealed):
    test = 'package shop\n\nimport "testing"\n\nfunc TestIt(t *testing.T) {{ {} }}\n'
    files = {
        "a/go.mod": GO_MOD,
        "a/a_test.go": test.format("t.Fail()"),
        "b/go.mod": GO_MOD,
        "b/b_test.go": test.format(""),
    }
    run = Suite(tmp_path, with_go(sealed)).write(files).run("go -C a test ./... && go -C b test ./...")
    assert (outcomes(run), run.completed.ok) == ({"a::TestIt": "assertion", "b::TestIt": "passed"}, False)


@pytest.mark.programs
def test_the_second_cargo_package_reports(tmp_path, sealed):
    files = {"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\nresolver = "2"\n'}
    for name, value in (("a", 2), ("b", 1)):
        files[f"{name}/Cargo.toml"] = CARGO_TOML.replace("shop", name)
        files[f"{name}/src/lib.rs"] = f"#[test]\nfn it() {{ assert_eq!(1, {value}); }}\n"
    run = (
        Suite(tmp_path, with_cargo(sealed)).write(files).run("cargo test --lib -p a && cargo test --lib -p b")
    )
    assert (outcomes(run), run.completed.ok) == (
        {"a/src/lib.rs::it": "assertion", "b/src/lib.rs::it": "passed"},
        False,
    )
