"""The real runs that a release records: each workflow, parallel jobs and hosted mode."""

from pathlib import Path

from support import workflows
from support.shop import GOOD, NO_SUITE, UNATTENDED, WRONG, note, task, verdict
from support.workflows import GREEN, RED

from released.interfaces import PORTABLE_CONFIG


def native(shop):
    shop.plan(task("T1", "Tests: required"), task("T2", "Depends on: T1"), config=PORTABLE_CONFIG)
    shop.script({"T1:implement": [{"write": WRONG}, {"write": GOOD}], "T2:implement": [note("a")]})
    return shop.run("--yes")


def parallel(shop):
    shop.plan(*(task(id, "Depends on: none") for id in ("T1", "T2")), config=f"{NO_SUITE}test_jobs = 2\n")
    shop.script({"T1:implement": [note("a", "one\n")], "T2:implement": [note("b", "two\n")]})
    return shop.run(*UNATTENDED, "--jobs", "2", "--land", "current")


def hosted(shop):
    shop.plan(task("T1"), config=NO_SUITE)
    work = shop.cli("next", "plan.md", "--json", "--yes").json["work"]
    Path(work["worktree"], "a.txt").write_text("done\n")
    shop.cli("submit", "--json")
    return shop.cli("submit", "--json", "-m", verdict("approve")["say"])


def pytest_optimizer(shop):
    workflows.optimizer(shop, workflows.item(1, verify="false"), workflows.item(2))
    shop.script(
        {f"H33-wait{n}:implement": [{"write": {f"tests/test_w{n}.py": "WAIT = 0\n"}}] for n in (1, 2)}
    )
    return shop.run("--yes", plan=workflows.OPTIMIZER)


def improve(shop):
    workflows.improve(shop)
    turns = [{"write": WRONG}, {"write": GOOD}]
    shop.script({"001:implement": turns, "001:review": [verdict("revise"), verdict("approve")]})
    return shop.run("--yes", plan=workflows.IMPROVE)


def tasks_json(shop):
    shop.commit({"planproof.toml": PORTABLE_CONFIG})
    workflows.tasks_json(shop, workflows.micro_task("T001"), workflows.micro_task("T002"))
    found = {"say": "FINDING: the rounding is unexplained"}
    shop.script({"T001:tests": [RED], "T001:implement": [GREEN], "T001:selfcheck": [found]})
    return shop.run("--yes", plan="tasks.json")


def pwk(shop):
    shop.commit({"planproof.toml": PORTABLE_CONFIG})
    workflows.pwk(
        shop, "## Setup\n\nSeed the rates.\n\n", workflows.requirement(1, "Tax", "full", "parallel")
    )
    shop.script({"1:tests": [RED], "1:implement": [GREEN]})
    for _checkpoint in ("setup", "tests", "complete"):
        shop.run("--yes", plan=workflows.PWK)
        shop.cli("approve")
    return shop.run("--yes", plan=workflows.PWK)


RUNS = (native, parallel, hosted, pytest_optimizer, improve, tasks_json, pwk)
