"""Makes the demo's repository, and runs its plan."""

import json
import shlex
import sys
from pathlib import Path

from planproof.model.errors import PlanproofError
from planproof.model.options import Options
from planproof.model.result import Observer, RunResult
from planproof.operations.clean import clean
from planproof.plans.load import load_plan
from planproof.runner.session import Session
from planproof.workspace.git.command import Git
from planproof.workspace.git.repository import Repository

PLAN = "plan.md"
_FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": "# Shop\n",
    "shop/__init__.py": "",
    "shop/basket.py": "def total(prices):\n    return sum(prices)\n",
    "tests/__init__.py": "",
    "tests/test_basket.py": """\
import unittest

from shop.basket import total


class BasketTest(unittest.TestCase):
    def test_adds_up_the_prices(self):
        self.assertEqual(total([1200, 250]), 1450)
""",
    PLAN: """\
# Plan: Discounts

Prices are whole cents.

## Task T1: Add a percentage discount
- Files: `shop/discount.py`, `tests/test_discount.py`
- Tests: first

`discounted(cents, percent)` gives the reduced price, rounded to the nearest cent.

## Task T2: Charge for shipping
- Files: `shop/shipping.py`, `tests/test_shipping.py`
- Tests: required

`shipping(cents, express=False)` costs 490, and nothing from 5000. Express adds 600, or 300 from 20000.

## Task T3: Give loyalty points
- Files: `shop/points.py`, `tests/test_points.py`
- Tests: required
- Examine: yes

`points(cents, birthday=False)` gives the points that an order earns.

1. Each full euro earns a point.
2. A birthday doubles the points.
3. No order earns more than 100.
""",
}
_SETTINGS = {
    "user.name": "Planproof demo",
    "user.email": "demo@example.invalid",
    "commit.gpgSign": "false",
    "core.hooksPath": ".git/hooks",  # none of the user's global hooks
}


def make_shop(folder: Path) -> Repository:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise PlanproofError(f"{folder} is not an empty folder.", "Name a new one, or none.")
    agent = shlex.join([sys.executable, "-I", str(Path(__file__).with_name("agent.py"))])
    config = {
        "test": f"{shlex.quote(sys.executable)} -m unittest",
        "checks": [],
        "setup": [],
        "agent_cmd": agent,
        "review": "none",
    }
    toml = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in config.items())
    for name, text in (_FILES | {"planproof.toml": toml}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    git = Git(folder)
    git.raw("init", "--quiet", "--initial-branch=main", "--template=")
    for key, value in _SETTINGS.items():
        git.raw("config", key, value)
    git.raw("add", "--all", "--force")
    git.raw("commit", "--quiet", "-m", "Start the shop")
    return Repository.require(folder)


def run_shop(repository: Repository, observer: Observer) -> RunResult:
    """Run the demo's plan, then remove its worktrees."""
    with Session(repository, PLAN) as session:
        session.open(load_plan(repository.root, PLAN, cwd=repository.root), Options(), yes=True)
        result = session.drive(observer)
    clean(repository, everything=False)
    return result


def commit_log(repository: Repository, branch: str) -> str:
    return repository.git.text("log", "--reverse", "--format=  %h %s", f"main..{branch}")
