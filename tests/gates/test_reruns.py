"""A failure counts, against a change or as an excuse, only once it has been repeated."""

import shlex
import sys
import threading

import pytest
from msgspec.structs import replace
from support.judging import Judge
from support.shop import wait_until

from planproof.model.errors import PlanproofError
from planproof.model.steps import TakeBaseline
from planproof.steps.verify.baseline import take_baseline

UNITTEST = f"{shlex.quote(sys.executable)} -m unittest"
NOTES = {"notes.md": "Notes.\n"}
IT = "test_it.py::T::test_it"


def suite(body, head=""):
    """One test with this body, and two that pass."""
    case = "import os, unittest\n{}\nclass T(unittest.TestCase):\n    def test_it(self):\n        {}\n"
    files = {f"test_{name}.py": case.format("", "assert True") for name in ("a", "b")}
    return files | {"test_it.py": case.format(head, body)}


def baseline(judge, failed_before=None):
    step = TakeBaseline("b", judge.shop.git("rev-parse", "HEAD"), "epoch", failed_before)
    return take_baseline(step, judge.context).baseline


def first_time(shop):
    """A Python expression that is true once."""
    once = repr(str(shop.root / "once"))
    return f"(not os.path.exists({once}) and not os.mkdir({once}))"


@pytest.mark.parametrize("flakes", ["test", "import"])
def test_a_flake_at_the_base_excuses_nothing(shop, flakes):
    flake, guard = f"assert not {first_time(shop)}", "assert not os.path.exists('bad')"
    shop.commit(suite(f"{flake}; {guard}") if flakes == "test" else suite(guard, flake))
    judge = Judge(shop, test=UNITTEST)
    assert baseline(judge).failing == ()
    assert judge({"bad": ""}).objections == {"suite": "fail"}


def test_a_command_that_flakes_at_the_base_excuses_nothing(shop):
    judge = Judge(shop, test=f"! mkdir {shop.root}/once && test ! -f bad")
    assert judge({"bad": ""}).objections == {"suite": "fail"}


@pytest.mark.parametrize("by_exit_code", [False, True])
def test_what_now_fails_at_the_base_too_is_no_fault_of_the_change(shop, by_exit_code):
    migrated = shop.root / "migrated"
    shop.commit(suite(f"assert not os.path.exists({str(migrated)!r}), 'no such column'"))
    judge = Judge(shop, test=f"test ! -e {migrated}" if by_exit_code else UNITTEST)
    assert baseline(judge).dead is None
    migrated.touch()
    with pytest.raises(PlanproofError, match="the machine has changed") as raised:
        judge(NOTES)
    assert by_exit_code or "no such column" in raised.value.cause


def test_a_later_run_of_the_base_is_held_to_the_first(shop):
    shop.commit(suite("assert False"))
    judge = Judge(shop, test=UNITTEST)
    assert baseline(judge, (IT,)).dead is None
    assert IT in baseline(judge, ()).dead
    judge.context = replace_options(judge.context, accept_baseline=True)
    assert baseline(judge, ()).dead is None


def replace_options(context, **options):
    rules = replace(context.rules, options=replace(context.rules.options, **options))
    return type(context)(**vars(context) | {"rules": rules})


@pytest.mark.parametrize("times_out", [False, True])
def test_a_failure_beside_an_agent_is_repeated_without_it(shop, times_out):
    busy = shop.root / "busy"
    shop.commit(suite(f"assert not os.path.exists({str(busy)!r})"))
    options = (
        {"test": f"test ! -e {busy} || sleep 60", "check_timeout": 1} if times_out else {"test": UNITTEST}
    )
    judge = Judge(shop, **options)
    baseline(judge)
    go, processes = shop.root / "go", judge.context.workspace.processes.scope()
    work = f"touch {busy}; until [ -e {go} ]; do sleep 0.05; done; rm {busy}"
    agent = threading.Thread(target=lambda: processes.run(work, cwd=shop.root, env=shop.env, timeout=60))
    agent.start()
    wait_until(busy.exists)
    judge.context.sink.activity = lambda text: text.startswith("waiting for the other") and go.touch()
    judged = judge(NOTES)
    agent.join()
    assert judged.results["suite"] == "pass", judged
    assert judged.proof.flaky


def test_a_test_that_fails_only_in_a_worktree_is_not_written_off(shop):
    (shop.root / "neighbour").mkdir()
    shop.commit(suite("assert os.path.isdir('../neighbour')"))
    taken = baseline(Judge(shop, test=UNITTEST))
    assert f"pass in your checkout, and fail in a worktree of it: {IT}" in taken.dead
    assert "neighbouring folders" in taken.mend


def test_a_suite_that_cannot_start_is_quoted_with_an_offer_to_copy(shop):
    frames = "".join(f"echo '  File {n}'; " for n in range(40))
    script = f"test -f .env || {{ {frames}echo 'Unconfigured: set KEY'; echo 'See the manual.'; exit 1; }}"
    shop.commit({".gitignore": ".env\n", ".env": "KEY=1\n", ".env.example": "KEY=\n", "check.sh": script})
    taken = baseline(Judge(shop, test="sh check.sh"))
    assert taken.dead.endswith(":\n    Unconfigured: set KEY\n    See the manual.")
    assert 'copy = [".env"]' in taken.mend


def test_a_check_that_flaked_at_the_base_excuses_nothing(shop):
    once = shop.root / "flaked"
    check = f"test ! -e broken && {{ test -e {once} || ! touch {once}; }}"
    assert Judge(shop, test=None, checks=[check])({"broken": ""}).results["checks"] == "fail"
