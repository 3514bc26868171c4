"""One small plan in each format that is not a workflow. Its two tasks, or its one, write `m1` and `m2`."""

import json
from typing import NamedTuple

from planproof.plans.load import load_plan


class Sample(NamedTuple):
    path: str
    text: str
    ids: tuple[str, ...]


def _json(value):
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _story(n):
    criteria = [f"times(3) is {3 * (n + 1)}"]
    return {
        "id": f"US-00{n}",
        "title": f"Add café {n}",
        "acceptanceCriteria": criteria,
        "priority": n,
        "passes": False,
    }


def _master_task(n):
    subtasks = [{"id": 1, "title": "Write it", "status": "pending"}]
    return {
        "id": n,
        "title": f"Add café {n}",
        "status": "pending",
        "dependencies": [1] * (n - 1),
        "subtasks": subtasks,
    }


def _superpowers_task(n):
    return (
        f"### Task {n}: Add café {n}\n\n"
        f"**Files:**\n- Create: `shop/m{n}.py`\n- Test: `tests/test_m{n}.py`\n\n"
        f"- [ ] **Step 1: Write it**\n\n- [ ] **Step 2: Commit**\n\n"
        f'```bash\ngit add shop/m{n}.py\ngit commit -m "feat: add m{n}"\n```\n\n'
    )


def _gsd_task(n):
    return (
        f'<task type="auto">\n  <name>Task {n}: Add café {n}</name>\n'
        f"  <files>shop/m{n}.py, tests/test_m{n}.py</files>\n  <action>Write it.</action>\n"
        f"  <verify><automated>test -f shop/m{n}.py</automated></verify>\n"
        f"  <done>times(3) is {3 * (n + 1)}</done>\n</task>\n\n"
    )


def _todo(n):
    return f"  - id: m{n}\n    content: Add café {n}\n    status: pending\n"


SAMPLES = {
    "native": Sample(
        "plan.md",
        "# Plan: Café\n\n## Task T1: Add café 1\n- Files: `shop/m1.py`, `tests/test_m1.py`\n\n"
        "- [ ] Write it\n\n## Task T2: Add café 2\n- Depends on: T1\n\n- [ ] Write it\n",
        ("T1", "T2"),
    ),
    "spec-kit": Sample(
        "specs/001-cafe/tasks.md",
        "# Tasks: Café\n\n## Phase 1: Setup\n\n- [ ] T001 Add café 1 in shop/m1.py\n\n"
        "## Phase 2: Core\n\n- [ ] T002 [P] [US1] Add café 2 in shop/m2.py\n",
        ("T001", "T002"),
    ),
    "superpowers": Sample(
        "docs/superpowers/plans/2026-01-05-cafe.md",
        "# Café\n\n> **For agents:** use superpowers:executing-plans.\n\n"
        + _superpowers_task(1)
        + _superpowers_task(2),
        ("1", "2"),
    ),
    "ralphex": Sample(
        "docs/plans/cafe.md",
        "# Café\n\n## Validation Commands\n- `test -d shop`\n\n"
        "### Task 1: Add café 1\n- [ ] write it\n- [ ] test it\n\n### Task 2: Add café 2\n- [ ] write it\n",
        ("1", "2"),
    ),
    "ralph-prd": Sample(
        "scripts/ralph/prd.json",
        _json({"project": "Café", "branchName": "ralph/cafe", "userStories": [_story(1), _story(2)]}),
        ("US-001", "US-002"),
    ),
    "taskmaster": Sample(
        ".taskmaster/tasks/tasks.json",
        _json({"master": {"tasks": [_master_task(1), _master_task(2)], "metadata": {}}}),
        ("1", "2"),
    ),
    "kiro": Sample(
        ".kiro/specs/cafe/tasks.md",
        "# Implementation Plan\n\n- [ ] 1. Add café 1\n  - [ ] 1.1 Write it\n    - _Requirements: 1.1_\n\n"
        "- [ ] 2. Add café 2\n  - _Requirements: 1.2_\n",
        ("1", "2"),
    ),
    "openspec": Sample(
        "openspec/changes/add-cafe/tasks.md",
        "## 1. First\n\n- [ ] 1.1 Add café 1\n\n## 2. Second\n\n- [ ] 2.1 Add café 2\n",
        ("1.1", "2.1"),
    ),
    "gsd": Sample(
        ".planning/phases/01-cafe/01-02-PLAN.md",
        "---\nphase: 01-cafe\nplan: 02\ndepends_on: []\n---\n\n<objective>\nA café.\n</objective>\n\n"
        f"<tasks>\n\n{_gsd_task(1)}{_gsd_task(2)}</tasks>\n",
        ("1", "2"),
    ),
    "bmad": Sample(
        "_bmad-output/implementation-artifacts/1-2-cafe.md",
        "# Story 1.2: Café\n\nStatus: ready-for-dev\n\n## Story\n\nAs a guest, I want a café.\n\n"
        "## Acceptance Criteria\n\n1. It doubles\n2. It triples\n\n## Tasks / Subtasks\n\n"
        "- [ ] Task 1: Add café 1 (AC: #1, #2)\n  - [ ] Write it\n- [ ] Task 2: Add café 2 (AC: #2)\n",
        ("1", "2"),
    ),
    "conductor": Sample(
        "conductor/tracks/cafe_20260105/plan.md",
        "# Plan: Café\n\n## Phase 1: First\n\n- [ ] Task: Add café 1\n    - [ ] Write it\n\n"
        "## Phase 2: Second\n\n- [ ] Task: Add café 2\n",
        ("1", "2"),
    ),
    "cursor": Sample(
        ".cursor/plans/cafe_1a2b3c4d.plan.md",
        f"---\nname: Café\ntodos:\n{_todo(1)}{_todo(2)}isProject: false\n---\n\n# Café\n\nKeep it small.\n",
        ("m1", "m2"),
    ),
    "backlog": Sample(
        "backlog/tasks/task-7 - Add-a-cafe.md",
        "---\nid: TASK-7\ntitle: Add a café\nstatus: To Do\n---\n\n## Description\n\nKeep it small.\n\n"
        "## Acceptance Criteria\n<!-- AC:BEGIN -->\n- [ ] #1 It doubles\n<!-- AC:END -->\n",
        ("TASK-7",),
    ),
}
MARKDOWN = [format for format, sample in SAMPLES.items() if sample.path.endswith(".md")]


def finished_text(format):
    """The sample as its planner would leave it, once every task is done."""
    text = SAMPLES[format].text.replace("[ ]", "[X]" if format == "spec-kit" else "[x]")
    for open, done in [
        ('"passes": false', '"passes": true'),
        ('"pending"', '"done"'),
        ("status: pending", "status: completed"),
        ("status: To Do", "status: Done"),
        ("Status: ready-for-dev", "Status: review"),
    ]:
        text = text.replace(open, done)
    return text


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def read(root, content, format="native", beside=None):
    """Load this text from the usual place of a format."""
    path = SAMPLES[format].path
    write(root, {path: content} | (beside or {}))
    return load_plan(root, path, cwd=root)
