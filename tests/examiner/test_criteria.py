"""Which lines of a task are its criteria, and which of those a command settles."""

import json

import pytest

from planproof.model.plan import Check, Task
from planproof.plans.criteria import criteria_of
from planproof.plans.load import load_plan


def texts(text):
    return [criterion.text for criterion in criteria_of(Task("T1", "Tips", text))]


@pytest.mark.parametrize(
    "text",
    [
        "- Files: `a.py`\n- Examine: yes\n\nAdd it.\n\n1. It rounds up.\n2. It refuses\n   debts.",
        "- Files:\n  - `a.py`\n- Verify: `make`\n- It rounds up.\n- It refuses **debts**.",
        "**Files:**\n- Create: `shop/a.py`\n\nSo:\n\n* It rounds up.\n* It refuses debts.",
        "1. Go.\n### Done criteria\n- [ ] It rounds up.\n- [x] It refuses debts.\n### Notes\n- Hm.",
        "- Go.\n\n**Acceptance Criteria:**\n- It rounds up.\n- It refuses debts.\n\nAnd:\n- Hm.",
        "- Files: `a.py`\n- Acceptance:\n  - It rounds up.\n  - It refuses debts.\n- Mind the gap.",
        "- [ ] **Step 1: Write the test**\n\nThen:\n\n- It rounds up.\n- It refuses debts.",
        "- [ ] 2. Tips\n  - It rounds up.\n  - It refuses debts.\n  - _Requirements: 1.2, 3.1_",
        "```\n- not this\n```\n\n- It rounds up.\n- It refuses debts.\n- `shop/a.py`",
    ],
)
def test_the_acceptance_list_or_else_the_list_in_the_text(text):
    assert texts(text) == ["It rounds up.", "It refuses debts."]


@pytest.mark.parametrize("text", ["", "Make it round up.", "- Files: `a.py`\n- Depends on: T0\n\nDo it."])
def test_a_task_with_no_list_has_no_criteria(text):
    assert texts(text) == []


def test_an_entry_includes_those_beneath_it():
    assert texts("1. It refuses:\n   - debts\n   - text\n2. It rounds.") == [
        "It refuses: debts; text",
        "It rounds.",
    ]


@pytest.mark.parametrize(
    ("text", "settled"),
    [
        ("`make lint` passes", True),
        ("`make lint` exits 0", True),
        ("`make lint` passes and warns of old names", False),
        ("`make lint` fails", False),
        ("`make lint` and `make docs` pass", False),
        ("`make lint-all` passes", False),
        ("The linter passes", False),
    ],
)
def test_a_command_settles_a_criterion_that_asks_for_nothing_else(text, settled):
    (criterion,) = criteria_of(Task("T1", "Tips", f"1. {text}", verify=(Check("make lint"),)))
    assert bool(criterion.checks) == settled


def test_a_list_in_a_json_plan(tmp_path):
    story = {"id": "S1", "title": "Tips", "acceptanceCriteria": ["It rounds up", "`npm test` passes"]}
    story |= {"passes": False, "hints": ["Look at the cart"]}
    (tmp_path / "prd.json").write_text(json.dumps({"userStories": [story]}))
    (task,) = load_plan(tmp_path, "prd.json", cwd=tmp_path).tasks
    found = [(criterion.text, bool(criterion.checks)) for criterion in criteria_of(task)]
    assert found == [("It rounds up", False), ("`npm test` passes", True)]


@pytest.mark.parametrize(
    ("field", "examine"), [("Examine: yes", True), ("Examine: no", False), ("Example: 5", None)]
)
def test_the_field_that_asks_for_an_examiner(tmp_path, field, examine):
    (tmp_path / "plan.md").write_text(f"## Task T1: Tips\n- {field}\n")
    plan = load_plan(tmp_path, "plan.md", cwd=tmp_path)
    assert (plan.tasks[0].examine, plan.faults, plan.warnings) == (examine, (), ())
