"""The pytest-optimizer workflow, through the command line."""

import json
import shlex
import sys

import pytest
from support.shop import CONFIG
from support.workflows import OPTIMIZER, item, optimizer

LOG, STATE = ".pytest-optimizer/execution-log.json", ".pytest-optimizer/state.json"


def script(shop, *numbers, **more):
    turns = {f"H33-wait{n}:implement": [{"write": {f"tests/test_w{n}.py": "WAIT = 0\n"}}] for n in numbers}
    shop.script(turns | more)
    return shop.git("rev-parse", "HEAD")


def called(shop):
    return [call["task"][-1] for call in shop.calls()]


def test_each_item_lands_alone_and_a_failure_leaves_no_trace(shop):
    items = (item(1), item(2), item(3, verify="test -f missing"), item(4, verify="false"), item(5))
    noting = json.dumps(f"printenv PYTEST_ADDOPTS >> {shop.root}/options; true")
    optimizer(shop, *items, config=f"test = {noting}\nchecks = []\nsetup = []\n")
    strays = {"write": {"tests/test_w2.py": "WAIT = 0\n", "pyproject.toml": "[project]\n"}}
    base = script(shop, 1, 3, 4, 5, **{"H33-wait2:implement": [strays]})
    ran = shop.cli("run", "--yes", "--agent-cmd", shop.agent)
    assert ran.code == 1, ran
    assert called(shop) == list("12345"), ran
    assert shop.landed("main", base) == ["test(w1) stop waiting", "test(w5) stop waiting"]
    assert shop.git("diff", "--name-only", base).split() == ["tests/test_w1.py", "tests/test_w5.py"]
    assert "why: it idles\n\nwhat:\n- no wait" in shop.git("log", "-1", "--format=%b")
    log = json.loads(shop.read(LOG))
    assert [entry["applied"] for entry in log] == [True, False, False, False, True]
    assert "pyproject.toml" in log[1]["skip_reason"]
    assert log[4]["commit_sha"] == shop.git("rev-parse", "HEAD")

    headline, applied, skipped, result = ran.out.strip().split("\n## ")
    assert headline.startswith("# Applied 2 of 5")
    assert log[4]["commit_sha"][:7] in applied
    assert skipped.startswith("Skipped")
    assert "H33-wait3" in skipped
    assert "median of 2 serial runs" in result
    assert "the base commit, timed again" in result
    assert (shop.root / "options").read_text().count("no:cacheprovider") == 4
    assert "within the noise band" in result
    assert "pytest-optimizer-00-scan" in result


def test_planproofs_own_approval_applies_to_a_plan_in_the_memory_dir(shop):
    optimizer(shop, item(1), folder=str(shop.root / "memory"))
    script(shop, 1)
    arguments = ("run", "--memory-dir", str(shop.root / "memory"), "--agent-cmd", shop.agent)
    assert shop.cli(*arguments).code == 3
    assert not shop.calls()
    assert shop.cli(*arguments, "--yes").code == 0
    assert json.loads((shop.root / "memory/state.json").read_text())["last_applied_index"] == 0


def test_the_recorded_baseline_is_only_shown_beside_the_new_timing(shop):
    optimizer(shop, item(1))
    baseline = ".pytest-optimizer/baseline.json"
    shop.write({baseline: shop.read(baseline).replace('"1.0"', json.dumps(pytest.__version__))})
    script(shop, 1)
    ran = shop.cli("run", "--yes", "--agent-cmd", shop.agent)
    assert "for the base commit, timed again in turns" in ran.out, ran
    assert "baseline.json has 9.00 s. No figure above rests on it." in ran.out, ran
    assert "Total recovered: none" in ran.out, ran


def test_from_goes_back_to_a_failure_but_never_applies_a_commit_again(shop):
    optimizer(shop)
    entries = [
        {"order": 1, "id": "H33-wait1", "applied": False, "skip_reason": "red"},
        {"order": 2, "id": "H33-wait2", "applied": True, "commit_sha": "abc1234"},
    ]
    state = json.loads(shop.read(STATE)) | {"last_applied_index": 1}
    shop.write({LOG: json.dumps(entries), STATE: json.dumps(state)})
    script(shop, 1, 2, 3)
    shop.run("--yes", plan=OPTIMIZER)
    assert called(shop) == ["3"]
    assert shop.run("--yes", "--from", "0", plan=OPTIMIZER).statuses == ["done"] * 3
    assert called(shop) == ["3", "1"]


@pytest.mark.slow
def test_from_goes_back_to_an_item_before_the_resume_point(shop):
    optimizer(shop, item(1), item(2))
    script(shop, 1, 2)
    shop.run("--yes", "--from", "H33-wait2", plan=OPTIMIZER)
    shop.run("--yes", plan=OPTIMIZER)
    assert called(shop) == ["2"]
    assert shop.run("--yes", "--from", "0", plan=OPTIMIZER).statuses == ["done"] * 2


def test_a_dry_run_logs_but_commits_nothing_and_moves_no_resume_point(shop):
    optimizer(shop, item(1))
    base, state = script(shop, 1), shop.read(STATE)
    ran = shop.cli("run", "--yes", "--dry-run", "--agent-cmd", shop.agent)
    assert "Dry run: 1 of 1" in ran.out, ran
    (entry,) = json.loads(shop.read(LOG))
    assert (entry["applied"], entry["commit_sha"], entry["verify"]) == (False, None, {"passed": True})
    assert (shop.git("rev-parse", "HEAD"), shop.read(STATE)) == (base, state)
    assert shop.run("--yes", plan=OPTIMIZER).code == 0
    assert len(shop.landed("main", base)) == 1


@pytest.mark.slow
def test_listed_tests_may_be_rewritten_but_fewer_of_them_is_a_flag(shop):
    files = ["tests/test_cart.py"]
    optimizer(shop, item(1, files=files), item(2, files=files), item(3), config=CONFIG)
    rewritten = (
        "import pytest\n\nfrom shop.cart import count\n\n\n"
        "@pytest.mark.parametrize(('items', 'size'), [{}])\n"
        "def test_count(items, size):\n    assert count(items) == size\n"
    )
    turns = {
        f"H33-wait{n}:implement": [{"write": {files[0]: rewritten.format(cases)}}]
        for n, cases in ((1, "('xyz', 3), ('x', 1)"), (2, "('xyz', 3)"))
    }
    script(shop, 3, **turns)
    ran = shop.run("--yes", plan=OPTIMIZER)
    assert (ran.code, ran.statuses) == (3, ["done", "waiting", "done"]), ran


def test_the_checks_that_agents_md_declares_are_run(shop):
    shop.commit(
        {"AGENTS.md": "## Commands\n\n- Lint: `./flake8`\n", "flake8": "#!/bin/sh\n! grep -r WAIT tests\n"}
    )
    (shop.repo / "flake8").chmod(0o755)
    optimizer(shop, item(1), config='test = "true"\nsetup = []\n')
    script(shop, 1)
    ran = shop.run("--yes", plan=OPTIMIZER)
    assert ran.statuses == ["failed"], ran
    assert "flake8" in ran.json["tasks"][0]["reason"], ran


@pytest.mark.slow
def test_the_type_checker_must_cover_the_tests_of_a_typing_item(shop):
    checks = json.dumps([shlex.join([sys.executable, "-m", "mypy", f"--cache-dir={shop.root}/mypy", "shop"])])
    shop.write({"tests/test_w1.py": "WAIT = 0\n"})
    optimizer(shop, item(1, heuristic="H27"), config=f'test = "true"\nsetup = []\nchecks = {checks}\n')
    shop.script({"H27-wait1:implement": [{"write": {"tests/test_w1.py": "WAIT: str = 0\n"}}]})
    ran = shop.run("--yes", plan=OPTIMIZER)
    assert (ran.statuses, ran.gate("types")["result"]) == (["failed"], "fail"), ran
