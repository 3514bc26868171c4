"""The `strength` gate, with real pytest and unittest."""

import shlex
import sys
from pathlib import Path

import pytest
from support.judging import Judge
from support.shop import GOOD, PYTEST, UNATTENDED, task

UNITTEST = f"{shlex.quote(sys.executable)} -m unittest discover -s tests"
FEE = """\
def fee(cents, express=False):
    if cents <= 0:
        raise ValueError("nothing to ship")
    cost = 0 if cents >= 5000 else 490
    if express:
        cost += 300
    return cost
"""
HAPPY = "def test_small():\n    assert fee(100) == 490\n"
THOROUGH = f"""\
{HAPPY}
def test_edges():
    assert (fee(1), fee(4999), fee(5000), fee(100, True)) == (490, 490, 0, 790)

def test_nothing():
    try:
        fee(0)
    except ValueError:
        return
    assert not "refused"
"""


def fee(tests, source=FEE):
    return {"shop/fee.py": source, "tests/test_fee.py": f"from shop.fee import fee\n{tests}"}


@pytest.fixture
def judge(shop):
    return Judge(shop, mutants=40)


def lines(judged):
    return [finding.line for finding in judged["strength"].findings]


def test_thin_tests_are_flagged_with_the_lines_that_they_miss(judge):
    judged = judge(fee(HAPPY), tests="required")
    assert judged.objections == {"strength": "flag"} and judged.proof.thin, judged
    assert [str(finding) for finding in judged["strength"].findings] == [
        "shop/fee.py:2: `if cents <= 0:`: no test failed when `<=` became `<`",
        'shop/fee.py:3: `raise ValueError("nothing to ship")`: no test ran it',
        "shop/fee.py:4: `cost = 0 if cents >= 5000 else 490`: no test failed when `>=` became `>`",
        "shop/fee.py:6: `cost += 300`: no test ran it",
    ]


def test_strong_tests_pass_with_no_command_beyond_the_suite(judge):
    judged = judge(fee(THOROUGH), tests="required")
    assert judged["strength"].detail == "the tests notice 10 of 10 mistakes made in the changed lines"
    assert not judged.proof.thin and not any("mistakes" in text for text in judge.activities)


@pytest.mark.slow
def test_under_optional_tests_thin_is_unchecked(judge):
    judged = judge(fee(HAPPY), tests="optional")
    assert (judged.results["strength"], judged.proof.thin, lines(judged)) == ("unchecked", True, [2, 3, 4, 6])


@pytest.mark.slow
def test_old_tests_count_too(shop, judge):
    shop.commit(fee(THOROUGH, source="def fee(*_):\n    return 490\n"))
    new = "from shop.fee import fee\ndef test_large():\n    assert fee(9000) == 0\n"
    assert judge({"shop/fee.py": FEE, "tests/test_large.py": new}).results["strength"] == "pass"


def test_a_reworded_message_asks_for_no_tests(shop, judge):
    shop.commit(fee(HAPPY))
    assert "strength" not in judge({"shop/fee.py": FEE.replace("nothing to ship", "no parcel")}).results


@pytest.mark.slow
def test_a_small_fix_that_no_test_runs_is_thin(shop, judge):
    shop.commit(fee(HAPPY))
    judged = judge({"shop/fee.py": FEE.replace("+= 300", "*= 2")})
    assert (judged.results["strength"], lines(judged)) == ("unchecked", [6])
    assert not judged.proof.thin, "the task neither demands tests nor brings any"


@pytest.mark.slow
def test_tests_that_need_their_order_are_flagged(judge):
    tests = (
        "from shop.seen import add\n"
        "def test_first():\n    assert add('a') == 1\n"
        "def test_second():\n    assert add('b') == 2\n"
    )
    source = "SEEN = []\ndef add(name):\n    SEEN.append(name)\n    return len(SEEN)\n"
    judged = judge({"shop/seen.py": source, "tests/test_seen.py": tests}, tests="required")
    assert judged.objections == {"strength": "flag"}
    assert "test_second fails when the tests run in another order" in str(judged["strength"].findings)


THREAD = "import threading, time\nthreading.Thread(target=time.sleep, args=(99,), daemon=True).start()\n"
AS_UNITTEST = """
import unittest
class Fee(unittest.TestCase):
    def test_all(self):
        for name, test in list(globals().items()):
            if name.startswith("test_"):
                with self.subTest(name):
                    test()
        self.assertEqual(fee(100), 490)
"""
WAYS = {
    "unittest": (UNITTEST, AS_UNITTEST),
    "xdist": (f"{PYTEST} -p xdist -n 1", ""),
    "a thread is running": (PYTEST, THREAD),
    "a test starts a program": (PYTEST, "import os\ndef test_shell():\n    assert not os.system('true')\n"),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("tests", "missed"), [(HAPPY, [2, 3, 4, 6]), (THOROUGH, [])], ids=["thin", "strong"])
def test_every_way_of_running_gives_the_same_verdict(shop, way, tests, missed):
    command, more = WAYS[way]
    judged = Judge(shop, test=command, mutants=40)(fee(tests + more), tests="required")
    assert (judged.results["strength"], lines(judged)) == ("flag" if missed else "pass", missed), judged


DOUBLE = "def double(n):\n    return n * 2\n"
BEYOND_A_PLAIN_CALL = {
    "on import": (
        f"{DOUBLE}SIX = double(3)\n",
        "from shop.m import SIX\ndef test_it():\n    assert SIX == 6\n",
    ),
    "imported by the test": (
        DOUBLE,
        "def test_it():\n    from shop.m import double\n    assert double(3) == 6\n",
    ),
    "in another program": (
        DOUBLE,
        "import subprocess, sys\ndef test_it():\n"
        "    code = 'from shop.m import double; print(double(3))'\n"
        "    assert subprocess.check_output([sys.executable, '-c', code]) == b'6\\n'\n",
    ),
    "in a shared fixture": (
        DOUBLE,
        "import pytest\nfrom shop.m import double\n"
        "@pytest.fixture(scope='module')\ndef six():\n    return double(3)\n"
        "def test_first(six):\n    pass\ndef test_second(six):\n    assert six == 6\n",
    ),
    "in a closure that exists already": (
        "def times(k):\n    def inner(n):\n        return n * k\n    return inner\ndouble = times(2)\n",
        "from shop.m import double, times\ndef test_it():\n    assert double(3) == 6 and times(1)\n",
    ),
    "in a loop that a mutant never leaves": (
        "def ones(n):\n    found = []\n    while n:\n        found.append([1] * 999)\n        n -= 1\n"
        "    return len(found)\n",
        "from shop.m import ones\ndef test_it():\n    assert ones(3) == 3\n",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", BEYOND_A_PLAIN_CALL)
def test_mutants_are_noticed_wherever_the_code_runs(judge, case):
    source, tests = BEYOND_A_PLAIN_CALL[case]
    gate = judge({"shop/m.py": source, "tests/test_m.py": tests}, tests="required")["strength"]
    noticed, made = (word for word in gate.detail.split() if word.isdigit())
    assert (gate.result, noticed) == ("pass", made), gate


@pytest.mark.slow
def test_a_test_that_passes_only_once_kills_nothing(shop, judge):
    once = (
        f"def test_once():\n    open({str(shop.root / 'once')!r}, 'x').close()\n    assert fee(100) == 490\n"
    )
    assert judge(fee(once), thorough=True).results["strength"] == "unchecked"


@pytest.mark.slow
def test_a_file_that_cannot_be_mutated_is_named(judge):
    gate = judge(GOOD | {"shop/rates.rb": "def rate = 3\n"})["strength"]
    assert gate.result == "unchecked" and "no mistakes can be made in shop/rates.rb" in gate.detail


@pytest.mark.slow
def test_mutants_bounds_the_work(shop):
    judged = Judge(shop, mutants=3)(fee(THOROUGH))
    assert "3 of 3 mistakes" in judged["strength"].detail


@pytest.mark.slow
def test_the_agent_may_add_to_a_frozen_test_in_its_free_turn(shop):
    config = shop.read("planproof.toml").replace("mutants = 0", "")
    shop.plan(task("T1", "Tests: first"), config=config)
    longer = f"{HAPPY}    assert (fee(1), fee(5000), fee(100, True)) == (490, 0, 790)\n"
    red = {"tests/test_fee.py": fee(HAPPY)["tests/test_fee.py"]}
    shop.script(
        {"T1:tests": [{"write": red}], "T1:implement": [{"write": fee(HAPPY)}, {"write": fee(longer)}]}
    )
    result = shop.run(*UNATTENDED)
    assert result.code == 0, result
    assert "`cost += 300`: no test ran it" in shop.calls("implement")[1]["prompt"]


@pytest.mark.slow
def test_verify_reports_thin_tests_and_holds_nothing(shop):
    config = shop.read("planproof.toml").replace("mutants = 0", 'tests = "required"')
    shop.commit({"planproof.toml": config})
    shop.write(fee(HAPPY))
    result = shop.cli("verify", "--json")
    gate = next(gate for gate in result.json["gates"] if gate["name"] == "strength")
    assert (result.code, gate["result"], len(gate["findings"])) == (0, "unchecked", 4)


CART = "from shop.cart import count\n"
SHARED = "import pytest\n@pytest.fixture{}\ndef items():\n    return [1]\n"
TWO = (
    f"{CART}def test_a(items):\n    assert count(items) == 1\n"
    "def test_b(items):\n    items.append(2)\n    assert count(items) == 2\n"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "result", "said"),
    [
        ({"tests/test_cart.py": f"{CART}def test_a():\n    count([])\n"}, "flag", "used to catch"),
        ({"tests/conftest.py": SHARED.format("(scope='session')")}, "flag", "depend on their order"),
        ({"tests/test_cart.py": TWO.replace("test_", "test_new_")}, "pass", "miss none"),
    ],
)
def test_rewritten_tests_must_stay_as_good(shop, change, result, said):
    shop.commit({"tests/conftest.py": SHARED.format(""), "tests/test_cart.py": TWO})
    judge = Judge(shop, mutants=40, policy={"count_tests": True})
    gate = judge(change, changes_tests=("tests/",))["strength"]
    assert gate.result == result and said in gate.detail, gate


@pytest.mark.slow
def test_a_trial_that_hangs_is_ended_by_a_limit_from_the_baseline(shop, monkeypatch):
    monkeypatch.setattr("planproof.steps.verify.evidence_runner.time_limit", lambda seconds: 4 * seconds)
    shop.commit({"shop/wait.py": "import time\ndef ready(n):\n    time.sleep(n)\n    return n\n"})
    test = "from shop.wait import ready\ndef test_at_once():\n    assert ready(9999) == 9999\n"
    judged = Judge(shop)({"shop/wait.py": "def ready(n):\n    return n\n", "tests/test_wait.py": test})
    assert judged.results["new tests"] == "pass"


@pytest.mark.slow
def test_a_hosted_agent_is_asked_to_strengthen_its_tests_too(shop):
    config = shop.read("planproof.toml").replace("mutants = 0", 'review = "none"')
    shop.plan(task("T1", "Tests: required"), config=config)
    work = shop.cli("next", "plan.md", "--json", "--yes").json["work"]
    for name, text in fee(HAPPY).items():
        Path(work["worktree"], name).write_text(text)
    work = shop.cli("submit", "--json").json["work"]
    assert "`cost += 300`: no test ran it" in work["prompt"]
    Path(work["worktree"], "tests/test_fee.py").write_text(fee(THOROUGH)["tests/test_fee.py"])
    assert shop.cli("submit", "--json").statuses == ["done"]
