"""Plans for the shop in each of the four workflows, and run results to write back."""

import json

from msgspec.structs import replace

from planproof.model.result import Attempt, RunResult, TaskResult
from planproof.plans.load import load_plan
from planproof.plans.table import format_named
from planproof.workspace.git.repository import Repository
from support.shop import CART, NO_SUITE, TAX, TEST_TAX

RED = {"write": {"tests/test_tax.py": TEST_TAX}}
GREEN = {"write": {"shop/tax.py": TAX}}
SHA = "1234567" + "0" * 33
NOON = 1_768_219_200.0  # 2026-01-12T12:00:00Z
SECRET = "AKIA" + "QWERTYUIOPASDFGH"


class Loaded:
    """A plan as its format reads it now."""

    def __init__(self, shop, argument):
        self.root = shop.repo.resolve()
        self.plan = load_plan(self.root, argument, cwd=self.root)
        self.format = format_named(self.plan.format)
        self.tasks = [task for task in self.plan.tasks if task.listed]
        self.task = self.tasks[0]
        self.statuses = [task.status for task in self.tasks]

    def check(self, resuming=False):
        self.format.check(self.plan, Repository.require(self.root), resuming=resuming)

    def result(self, *outcomes, state="running", **fields):
        """Tasks without an outcome stand as they were read."""
        known = {outcome.id: outcome for outcome in outcomes}
        tasks = [known.get(task.id, TaskResult(task.id, task.title, task.status)) for task in self.tasks]
        tasks = tuple(
            replace(task, title=planned.title) for task, planned in zip(tasks, self.tasks, strict=True)
        )
        fields.setdefault("selected", tuple(task.id for task in tasks))
        return RunResult(self.plan.path, self.plan.format, "", "work", state, tasks, **fields)

    def write_back(self, *outcomes, **fields):
        """Twice, since the second time must change nothing."""
        self.format.write_back(self.root, self.plan, self.result(*outcomes, **fields))
        once = self._files()
        self.format.write_back(self.root, self.plan, self.result(*outcomes, **fields))
        assert self._files() == once

    def closing(self, *outcomes, state="done", **fields):
        return self.format.closing(self.root, self.plan, self.result(*outcomes, state=state, **fields))

    def _files(self):
        paths = (self.root / name for name in (*self.plan.documents, *self.plan.status_files))
        return {path: path.read_bytes() for path in paths if path.exists()}


def outcome(id, status, *, passes=1, at=NOON, **fields):
    turns = tuple(Attempt(f"s{n}", "implement", n, at + n, at + n + 0.5) for n in range(1, passes + 1))
    usual = {"history": turns, "started_at": at, "commit": SHA if status == "done" else None}
    usual["finished_at"] = at + 60 if status in ("done", "failed") else None
    return TaskResult(id, "", status, **usual | fields)


OPTIMIZER = ".pytest-optimizer/plan.json"


def item(n, *, heuristic="H33", **fields):
    return {
        "order": n,
        "id": f"{heuristic}-wait{n}",
        "score": {"total": 0.9},
        "files": [f"tests/test_w{n}.py"],
        "commit": {"subject": f"test(w{n}) stop waiting", "body": "why: it idles\n\nwhat:\n- no wait"},
        "verify": "test -d tests",
    } | fields


def optimizer(shop, *items, folder=".pytest-optimizer", config=NO_SUITE):
    shop.commit({".gitignore": "local/\n.pytest-optimizer/\n", "planproof.toml": config})
    phases = {"scan": True, "benchmark": True, "plan": True, "execute": False}
    files = {
        "plan.json": list(items or map(item, (1, 2, 3))),
        "baseline.json": {"pytest_version": "1.0", "runs": [{}, {}], "noise": {"median": 9, "mad": 2}},
        "state.json": {"phase": "plan", "memory_dir": folder, "completed": phases, "last_applied_index": -1},
    }
    shop.write({f"{folder}/{name}": json.dumps(value, indent=2) for name, value in files.items()})


INDEX = "plans/README.md"
IMPROVE = "plans/001-tax.md"


def improve_plan(number, sha, **sections):
    """A keyword like `Test_plan` replaces or adds that section."""
    usual = {
        "Status": f"- **Depends on**: none\n- **Category**: bug\n- **Planned at**: commit `{sha}`, today",
        "Why_this_matters": "Prices leave out the tax.",
        "Current_state": f"`shop/cart.py:1-2`:\n\n```python\n{CART}```",
        "Scope": "**In scope**:\n- `shop/cart.py`\n- `shop/tax.py` (create)\n- `tests/test_tax.py` (create)",
        "Steps": "### Step 1: Write `taxed`",
        "Done_criteria": "- [ ] `test -f shop/tax.py` exits 0\n- [ ] `plans/README.md` status row updated",
    }
    parts = (
        f"## {title.replace('_', ' ')}\n\n{text}\n" for title, text in (usual | sections).items() if text
    )
    drift = f"> **Drift check (run first)**: `git diff --stat {sha}..HEAD -- shop/cart.py`\n"
    return "\n".join([f"# Plan {number}: Add the tax\n", drift, *parts])


def index(first="TODO", second="TODO"):
    return (
        "# Plans\n\n| Plan | Title | Depends on | Status |\n|---|---|---|---|\n"
        f"| 001 | Tax | — | {first} |\n| 002 | Receipts | 001 | {second} |\n"
    )


def improve(shop, *, config=NO_SUITE, **sections):
    sha = shop.commit({"planproof.toml": config})[:8]
    plans = {IMPROVE: improve_plan("001", sha, **sections), "plans/002-receipts.md": improve_plan("002", sha)}
    shop.commit(plans | {INDEX: index()})


def micro_task(id, **fields):
    return {
        "id": id,
        "title": f"Build {id}",
        "scope": "S",
        "status": "pending",
        "files": ["shop/tax.py"],
        "verification": {"command": "test -d shop", "expected": "exit 0"},
    } | fields


def tasks_json(shop, *tasks):
    shop.commit({"tasks.json": json.dumps({"design": "design.md", "tasks": tasks}, indent=2) + "\n"})


PWK = "docs/plans/2026-01-12-tax-implementation.md"
PROGRESS = "docs/plans/2026-01-12-tax-progress.md"
ACCEPTANCE = "## Feature acceptance\n\n- A cart's price includes the tax.\n"


def requirement(n, title, checkpoints="none", review="skip"):
    tags = (f"### {name}: {tag}\n" for name, tag in (("Checkpoints", checkpoints), ("Review", review)) if tag)
    return f"## Requirement {n}: {title}\n\n### Acceptance criteria\n- It adds up.\n\n{''.join(tags)}\n"


def pwk(shop, *sections):
    shop.git("checkout", "-qB", "tax")
    shop.write({PWK: "# Implementation Plan: tax\n\n" + "".join(sections)})
