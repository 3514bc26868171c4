"""In each workflow, a command runs once on a tree, even if the plan names it again."""

import json
import shlex
from collections import Counter

import pytest
from support import workflows
from support.shop import GOOD, PYTEST, task
from support.workflows import GREEN, RED

pytestmark = pytest.mark.slow

# The tree is read from the files, since a trial replaces some without a commit.
LOG = """tree=$(git ls-files -co --exclude-standard | sort | xargs cksum 2>&1 | cksum)
echo "$1 $tree" >> {}
"""
CONFTEST = """import subprocess

import pytest


@pytest.fixture(autouse=True)
def logged(request):
    subprocess.run(["sh", "log.sh", request.node.nodeid], check=True)
"""
LINT, SMOKE = "sh log.sh lint", "sh log.sh smoke"
CONFIG = f'test = {json.dumps(PYTEST)}\nchecks = ["{LINT}"]\nsetup = []\nmutants = 0\ntest_jobs = 2\n'
IN_TWO_TURNS = {"tests": [RED], "implement": [GREEN]}


def native(shop):
    fields = (f"Verify: `{command}`" for command in (PYTEST, LINT, SMOKE))
    shop.plan(task("T1", "Tests: first", *fields), f"## Acceptance\n- `{LINT}`\n- `{PYTEST}`\n")
    return "plan.md", {"T1": IN_TWO_TURNS}


def optimizer(shop):
    workflows.optimizer(shop, workflows.item(1, verify=PYTEST), config=f"{CONFIG}timing = false\n")
    quicker = {"write": {"tests/test_w1.py": "WAIT = 0\n"}}
    return workflows.OPTIMIZER, {"H33-wait1": {"implement": [quicker]}}


def improve(shop):
    criteria = "".join(f"- [ ] `{command}` exits 0\n" for command in (LINT, PYTEST, SMOKE))
    workflows.improve(shop, config=CONFIG, Done_criteria=criteria)
    return "001", {"001": {"implement": [{"write": GOOD}]}}


def tasks_json(shop):
    workflows.tasks_json(
        shop, workflows.micro_task("T1", verification={"command": PYTEST, "expected": "exit 0"})
    )
    return "tasks.json", {"T1": IN_TWO_TURNS}


def pwk(shop):
    workflows.pwk(shop, workflows.requirement(1, "Add the tax"), workflows.ACCEPTANCE)
    covered = {"tests": [{"say": "COVERED BY: tests/test_tax.py::test_taxed"}]}
    return workflows.PWK, {"1": IN_TWO_TURNS, "acceptance": covered}


@pytest.mark.parametrize("prepare", [native, optimizer, improve, tasks_json, pwk])
def test_no_test_or_command_runs_twice_on_one_tree(shop, prepare):
    log = shop.root / "log"
    files = {"log.sh": LOG.format(shlex.quote(str(log))), "conftest.py": CONFTEST, "planproof.toml": CONFIG}
    shop.commit(files | {".gitignore": "__pycache__/\n.pytest_cache/\n"})
    plan, turns = prepare(shop)
    shop.script({f"{id}:{phase}": each for id, phases in turns.items() for phase, each in phases.items()})
    ran = shop.run("--yes", plan=plan)
    assert ran.code == 0, ran
    runs = Counter(log.read_text().splitlines())
    assert {"lint", "tests/test_cart.py::test_two"} <= {run.split()[0] for run in runs}
    assert [(run, count) for run, count in runs.items() if count > 1] == []
