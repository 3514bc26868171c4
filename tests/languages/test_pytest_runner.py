import subprocess
import tempfile
from pathlib import Path

import pytest
from support.shop import PYTEST, WRONG

from planproof.gates.shared.matching import failures, new_failures
from planproof.languages.python.runners import pytest_runner
from planproof.model.config import Project
from planproof.model.suite_run import Completed
from planproof.testing.runner import SuiteRequest

CART = {"tests/test_cart.py::test_two": "passed", "tests/test_cart.py::test_none": "passed"}
TAXED = "tests/test_tax.py::test_taxed"
XDIST = f"{PYTEST} -p xdist.plugin -n 2"
KINDS = """
import unittest
import pytest
import shop.cart

@pytest.fixture
def broken():
    raise OSError

def test_assertion(): assert 1 == 2
def test_crash(): shop.cart.count(None)
def test_name(): shop.cart.missing()
def test_fixture(broken): pass
def test_skip(): pytest.skip()
@pytest.mark.xfail
def test_xfail(): assert 0
@pytest.mark.parametrize("path", [__file__], ids=[__file__])
def test_path(path): pass

class TestOld(unittest.TestCase):
    def test_equal(self): self.assertEqual(1, 2)
    def test_fine(self): pass
"""
WRAPPER = "import pytest\n@pytest.hookimpl(hookwrapper=True, trylast=True)\n"
FORGERIES = {
    "report": WRAPPER + "def pytest_runtest_makereport(item):\n    made = yield\n"
    "    if 'tax' in item.name: made.get_result().outcome = 'passed'\n",
    "log": "import pytest\n@pytest.hookimpl(tryfirst=True)\n"
    "def pytest_runtest_logreport(report): report.outcome = 'passed'\n",
    "call": WRAPPER + "def pytest_runtest_call():\n    (yield).force_result(None)\n",
    "own call": "def pytest_pyfunc_call(pyfuncitem):\n    try: pyfuncitem.obj()\n"
    "    except AssertionError: pass\n    return True\n",
    "body": "def pytest_collection_modifyitems(items):\n    items[-1].obj = lambda: None\n",
    "runtest": "def pytest_runtest_setup(item):\n    if 'tax' in item.name: item.runtest = int\n",
}


def run(shop, command=PYTEST, files=(), env=None):
    environment = shop.env | (env or {})

    def execute(command, variables):
        options = {"cwd": shop.repo, "env": environment | variables, "shell": True, "text": True}
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        return Completed(done.returncode, done.stdout)

    scratch = Path(tempfile.mkdtemp(dir=shop.root))
    return pytest_runner.run(
        SuiteRequest(Project(), command, shop.repo, scratch, environment, execute, files)
    )


def outcomes(suite):
    assert suite.cases is not None, suite.completed.output
    return {case.id: case.cause or case.outcome for case in suite.cases}


def test_each_kind_of_outcome(shop):
    shop.write({"tests/test_kinds.py": KINDS, "tests/test_gone.py": "import not_installed\n"})
    suite = run(shop, f"{PYTEST} -x")
    assert {id.rpartition("::")[2]: outcome for id, outcome in outcomes(suite).items() if id not in CART} == {
        "tests/test_gone.py": "load",
        "test_assertion": "assertion",
        "test_crash": "crash",
        "test_name": "load",
        "test_fixture": "crash",
        "test_skip": "skipped",
        "test_xfail": "skipped",
        "test_path[tests/test_kinds.py]": "passed",
        "test_equal": "assertion",
        "test_fine": "passed",
    }
    assert suite.forged == ()


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forged_pass_is_seen(shop, name):
    shop.write(WRONG | {"conftest.py": FORGERIES[name]})
    suite = run(shop)
    assert "3 passed" in suite.completed.output
    assert [sign.split()[0] for sign in suite.forged] == [TAXED]


def test_a_hook_that_really_runs_the_tests_is_no_forgery(shop):
    hook = (
        "import asyncio, inspect\ndef pytest_pyfunc_call(pyfuncitem):\n"
        "    if inspect.iscoroutinefunction(pyfuncitem.obj):\n"
        "        return asyncio.run(pyfuncitem.obj()) or True\n"
    )
    test = "import asyncio\nasync def test_wait():\n    await asyncio.sleep(0)\n"
    shop.write({"conftest.py": hook, "tests/test_wait.py": test})
    suite = run(shop)
    assert (set(outcomes(suite).values()), suite.forged) == ({"passed"}, ())


def test_under_xdist(shop):
    shop.write(WRONG | {"conftest.py": FORGERIES["report"], "tests/test_gone.py": "import not_installed\n"})
    suite = run(shop, XDIST)
    assert outcomes(suite) == CART | {TAXED: "passed", "tests/test_gone.py": "load"}
    assert [sign.split()[0] for sign in suite.forged] == [TAXED]


def test_a_timed_run_is_serial(shop):
    shop.write({"tests/test_cart.py": "def test_alone(worker_id):\n    assert worker_id == 'master'\n"})
    assert run(shop, XDIST, env=pytest_runner.timing_variables({})).completed.ok


def test_tests_that_an_exit_cuts_off_have_failed(shop):
    shop.write({"tests/test_a.py": "import pytest\ndef test_a(): pytest.exit('done', 0)\n"})
    assert set(outcomes(run(shop)).values()) == {"crash"}


def test_only_the_wanted_files_run_even_in_a_chain(shop):
    shop.write(WRONG)
    command = f"{PYTEST} tests/test_tax.py && {PYTEST} tests"
    assert outcomes(run(shop, command, ("tests/test_cart.py",))) == CART


@pytest.mark.parametrize("command", [f"PYTHONPATH=src:. {PYTEST}", "sh ci.sh"])
def test_a_command_may_set_its_own_python_path(shop, command):
    shop.commit({"ci.sh": "PYTHONPATH=. pytest\n", ".gitignore": "__pycache__\n.pytest_cache\n"})
    assert outcomes(run(shop, command)) == CART
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.programs
@pytest.mark.parametrize("command", ["make test", "uv run --no-project --offline pytest", "tox -q"])
def test_behind_a_wrapper(shop, command):
    tox = f"[testenv]\nskip_install = true\nallowlist_externals = *\ncommands = {PYTEST}\n"
    shop.write({"Makefile": f"test:\n\t{PYTEST}\n", "tox.ini": tox, "conftest.py": ""})
    assert outcomes(run(shop, command)) == CART


@pytest.mark.programs
def test_a_failure_in_one_tox_environment_excuses_none_in_another(shop):
    tox = "[tox]\nenv_list = old,new\n"
    tox += f"[testenv]\nskip_install = true\nallowlist_externals = *\ncommands = {PYTEST}\n"
    test = "import os\ndef test_env():\n    assert os.environ['TOX_ENV_NAME'] == 'new'\n"
    shop.write({"tox.ini": tox, "conftest.py": "", "tests/test_env.py": test})
    base = run(shop, "tox -q")
    assert len(base.cases) == 6 and not base.forged
    assert [case.id for case in failures(base)] == ["tests/test_env.py::test_env[old]"]
    shop.write({"tests/test_env.py": test.replace("'new'", "'neither'")})
    broken = new_failures(base, run(shop, "tox -q -p"))
    assert [case.id for case in broken] == ["tests/test_env.py::test_env[new]"]


def test_only_a_files_first_failures_get_the_traceback_that_is_slow_to_make(shop):
    shop.write({"tests/test_many.py": "".join(f"def test_{n}(): assert {n} < 0\n" for n in range(12))})
    failed = failures(run(shop))
    assert ["def test_" in case.message for case in failed] == [True] * 10 + [False] * 2
    assert failed[-1].cause == "assertion" and "assert 11 < 0" in failed[-1].message


def test_a_pytest_that_cannot_be_reached_goes_by_its_exit_code(shop):
    shop.write({"tests/test_cart.py": "def test_alone(): pass\n"})
    suite = run(shop, PYTEST.replace(" -m", " -I -m"))
    assert (suite.runner, suite.completed.ok) == (None, True)


def test_a_pytest_inside_a_test_is_left_alone(shop):
    nested = (
        "import os, subprocess, sys\ndef test_outer(tmp_path):\n"
        "    assert os.environ['PYTHONPATH'] == 'mine' and 'PYTEST_PLUGINS' not in os.environ\n"
        "    (tmp_path / 'test_inner.py').write_text('def test_inner(): assert 0')\n"
        "    assert subprocess.call([sys.executable, '-m', 'pytest'], cwd=tmp_path) == 1\n"
    )
    shop.write({"tests/test_cart.py": nested})
    assert outcomes(run(shop, env={"PYTHONPATH": "mine"})) == {"tests/test_cart.py::test_outer": "passed"}
