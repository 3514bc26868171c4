"""The demo's repository."""

import json
import shlex
import sys
from pathlib import Path

from planproof.model.errors import PlanproofError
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

## Task T2: Print a receipt
- Depends on: T1
- Files: `shop/receipt.py`, `tests/test_receipt.py`
- Tests: required

`receipt(prices, percent)` gives a line such as `To pay: 13.05`.

## Task T3: Describe the receipt
- Files: `README.md`
- Verify: `grep -q receipt README.md`
""",
}
_SETTINGS = {"user.name": "Planproof demo", "user.email": "demo@example.invalid", "commit.gpgSign": "false"}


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
    for key, value in (
        _SETTINGS | {"core.hooksPath": ".git/hooks"}
    ).items():  # none of the user's global hooks
        git.raw("config", key, value)
    git.raw("add", "--all", "--force")
    git.raw("commit", "--quiet", "-m", "Start the shop")
    return Repository.require(folder)
