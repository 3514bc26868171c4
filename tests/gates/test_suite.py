import pytest
from support.judging import Judge, Judged
from support.shop import CART, GOOD, PYTEST, TAX, TEST_CART, TEST_TAX, WRONG, module

from planproof.model.config import Project
from planproof.model.plan import Check, RecordedTiming
from planproof.model.steps import Finish, TakeBaseline, TimeSuite
from planproof.steps.timing import time_suite
from planproof.steps.verify.baseline import take_baseline
from planproof.steps.verify.step import finish
from planproof.workspace.provisioning.provision import SetupError

FAILS = "def test_old():\n    assert 1 == 2\n"
NOTES = {"notes.md": "Notes.\n"}
FULL_RUNS = ("running the suite", "running the suite on the base")


def baseline(judge):
    return take_baseline(
        TakeBaseline("b", judge.shop.git("rev-parse", "HEAD"), "epoch"), judge.context
    ).baseline


def final(judge, known=()):
    return Judged(
        finish(Finish("f", judge.shop.git("rev-parse", "HEAD"), "epoch", known), judge.context).proof
    )


def test_a_new_failure_is_shown_to_the_agent(shop):
    judged = Judge(shop)(WRONG)
    assert judged.objections == {"suite": "fail"}
    assert "assert 250 == 300" in judged["suite"].output
    assert judged.proof.failing == ("tests/test_tax.py::test_taxed",)


def test_only_new_failures_block_and_old_ones_are_reported(shop):
    shop.commit({"tests/test_old.py": FAILS, "tests/test_gone.py": "import not_installed\n"})
    judge = Judge(shop, test=f"{PYTEST} -x")
    taken = baseline(judge)
    assert (taken.tests, set(taken.failing), taken.dead) == (
        4,
        {"tests/test_gone.py", "tests/test_old.py::test_old"},
        None,
    )
    judged = judge(GOOD | {"tests/test_old.py": None, "tests/test_older.py": FAILS})
    assert judged.objections == {}, judged
    assert "2 failed at the base too" in judged["suite"].detail, judged
    assert final(judge, taken.failing).objections == {}
    assert final(judge).objections == {"suite": "fail"}


@pytest.mark.slow
def test_a_file_that_could_not_load_excuses_nothing_once_it_does(shop):
    base, judge = shop.commit({"tests/test_tax.py": TEST_TAX}), Judge(shop)
    assert judge(WRONG).objections == {"suite": "flag"}
    hidden = judge.change({"pytest.ini": "[pytest]\naddopts = -k 'not taxed'\n"}, base)
    assert judge.step(hidden).objections == {"old tests": "flag"}
    added = judge.change({"pytest.ini": None, "tests/test_tax.py": TEST_TAX + FAILS}, base)
    assert judge.step(added).objections == {"suite": "fail"}


@pytest.mark.slow
def test_a_flake_is_recorded_and_stays_guarded(shop):
    armed = shop.root / "armed"
    test = f"import os\nARMED = {str(armed)!r}\n"
    test += "def test_luck():\n    if os.path.exists(ARMED):\n        os.remove(ARMED)\n"
    shop.commit({"tests/test_luck.py": test + "        assert 0\n    assert not os.path.exists('bad')\n"})
    judge = Judge(shop)
    baseline(judge)
    armed.touch()
    judged = judge(NOTES)
    assert (judged.objections, judged.proof.flaky) == ({}, ("tests/test_luck.py::test_luck",))
    assert "flaky" in judged["suite"].detail
    assert judge({"bad": ""}).objections == {"suite": "fail"}


def test_a_test_that_another_spoils_is_no_flake(shop):
    spoils = "import test_cart\n\n\ndef test_first():\n    test_cart.count = str\n"
    assert Judge(shop)({"tests/test_a.py": spoils}).results["suite"] == "fail"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"shop/__init__.py": "import os\n\nos._exit(0)\n"}, "before pytest had reported"),
        ({"pytest.py": "print('2 passed')\n"}, "without starting the test runner"),
        (WRONG | {"conftest.py": "def pytest_pyfunc_call():\n    return True\n"}, "reported as passed"),
        (
            {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 1\n"},
            "although no test",
        ),
    ],
)
def test_a_run_that_cannot_be_believed_fails(shop, files, words):
    judged = Judge(shop)(files)
    assert judged.results["suite"] == "fail", judged
    assert words in judged["suite"].detail, judged


def test_a_timeout_fails_and_is_not_remembered(shop):
    judge = Judge(shop, test="test ! -f notes.md || sleep 60", check_timeout=1)
    change = judge.change(NOTES)
    assert "ran out of time" in judge.step(change)["suite"].detail
    assert judge.step(change).results["suite"] == "fail"
    assert judge.activities.count("running the suite") == 2


@pytest.mark.parametrize("test", [None, "no-such-program", f"{PYTEST} -k nothing"])
def test_without_tests_the_suite_is_unchecked(shop, test):
    assert Judge(shop, test=test)(NOTES).results["suite"] == "unchecked"


def test_a_suite_that_mostly_fails_or_cannot_run_is_no_baseline(shop):
    assert "not found" in baseline(Judge(shop, test="no-such-program")).dead
    shop.commit({"shop/cart.py": "def count(items):\n    raise ConnectionError('database is down')\n"})
    taken = baseline(Judge(shop, checks=["true", "false"]))
    assert "2 of 2 tests fail" in taken.dead
    assert "database is down" in taken.dead
    assert taken.failing_checks == ("false",)


@pytest.mark.slow
@pytest.mark.parametrize("test_jobs", [1, 2])
def test_each_task_costs_one_full_run_and_one_narrow_one(shop, test_jobs):
    judge = Judge(shop, test_jobs=test_jobs, plan={"acceptance": (Check(PYTEST),)})
    baseline(judge)
    for n in (1, 2):
        assert judge(module(n), tests="required", verify=(Check(PYTEST),)).objections == {}
    assert set(final(judge).results.values()) == {"pass"}
    assert (sum(map(judge.activities.count, FULL_RUNS)), len(judge.activities)) == (3, 5)


def test_a_cheap_failure_spares_the_suite_unless_asked(shop):
    judge = Judge(shop)
    change = judge.change(GOOD)
    assert judge.step(change, files=("docs/",)).objections == {"scope": "fail"}
    assert not judge.activities
    assert judge.step(change, files=("docs/",), thorough=True).results["suite"] == "pass"


def test_failed_set_up_is_the_candidates_fault_but_not_the_bases(shop):
    judge = Judge(shop, test="true", setup=["grep -q good requirements.txt"])
    with pytest.raises(SetupError):
        baseline(judge)
    shop.commit({"requirements.txt": "good\n"})
    assert judge({"requirements.txt": "bad\n"}).objections == {"setup": "fail"}


def test_a_tests_id_includes_its_project(shop):
    inner = {"shop/__init__.py": "", "shop/cart.py": CART, "tests/test_cart.py": TEST_CART}
    shop.commit({f"api/{name}": text for name, text in inner.items()})
    judge = Judge(shop, projects=(Project("api", PYTEST), Project("tests", "true")))
    judged = judge({"api/shop/tax.py": TAX, "api/tests/test_tax.py": TEST_TAX}, tests="required")
    assert (judged.objections, judged.proof.red_to_green) == ({}, ("api/tests/test_tax.py::test_taxed",)), (
        judged
    )


def test_a_project_that_a_task_starts_is_tested(shop, monkeypatch):
    def detect(root):
        return (Project(".", "sh test.sh"),) if (root / "test.sh").exists() else ()

    monkeypatch.setattr("planproof.project.detect.detect_projects", detect)
    judge = Judge(shop, projects=())
    assert baseline(judge).dead is None
    base = shop.git("rev-parse", "HEAD")
    assert judge({"test.sh": "false\n"}).results["suite"] == "fail"
    assert judge.step(judge.change({"test.sh": "true\n"}, base)).results["suite"] == "pass"
    assert final(judge).results["suite"] == "pass"


def test_the_base_is_timed_in_turns_whatever_was_recorded(shop):
    log, timing = shop.root / "runs", RecordedTiming(median=100, noise=1, runs=2)
    judge = Judge(shop, test=f'echo "$(cat mark) $PYTEST_ADDOPTS" >> {log}', plan={"timing": timing})
    shop.commit({"mark": "base"})
    change = judge.change({"mark": "tip"})
    timed = time_suite(TimeSuite("t", change.base, change.commit), judge.context).timing
    assert timed.before < 100
    assert (timed.runs, timed.tests, timed.as_configured) == (2, None, None)
    turns = [f"{side} -p no:cacheprovider" for side in ("base", "tip", "tip", "base")]
    assert log.read_text().splitlines() == turns


@pytest.mark.slow
def test_the_timing_counts_dropped_tests_and_tries_new_settings_as_they_are(shop):
    judge = Judge(shop, plan={"timing": RecordedTiming(median=100, noise=1, runs=1)})
    change = judge.change({"pytest.ini": "[pytest]\naddopts = -k two\n"})
    timed = time_suite(TimeSuite("t", change.base, change.commit), judge.context).timing
    assert (timed.tests, timed.dropped) == ((2, 1), 1)
    assert timed.as_configured > 0


def test_a_suite_that_cannot_run_is_not_timed(shop):
    judge = Judge(shop, test="false")
    change = judge.change(NOTES)
    timed = time_suite(TimeSuite("t", change.base, change.commit), judge.context)
    assert timed.timing is None
    assert "not timed" in timed.note
