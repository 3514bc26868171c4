"""What is held against a plan that an agent has written or rewritten."""

import json

import pytest
from support.shop import task

from planproof.model.errors import PlanproofError
from planproof.model.policy import Overrides
from planproof.plans.drafts import new_plan_faults, new_ticks, rewrite_faults
from planproof.plans.load import load_plan, read_plan
from planproof.plans.lowering import lowerings

FIRST = task("T1", "Files: `shop/cart.py`", text="- [x] Count the items.")
SECOND = task(
    "T2",
    "Files: `shop/tax.py`, `tests/`",
    "Tests: first",
    "Checkpoints: spec",
    "Examine: yes",
    "Verify: `test -f shop/tax.py`",
    text="Extend the cart.\n\nAcceptance criteria:\n1. 20% on 250 is 300.\n2. A negative rate raises.",
)
END = "## Acceptance\n- `test -d shop`\n- Prices stay whole.\n\n## Open questions\n- Do rates stack?\n"
PLAN = f"# Plan: Shop\n\nThe cart is in one module.\n\n- Use no floats.\n\n{FIRST}{SECOND}{END}"


@pytest.fixture
def read(tmp_path):
    return lambda text, name="plan.md": read_plan(tmp_path, tmp_path / name, text)


def edited(old, new):
    assert old in PLAN
    return PLAN.replace(old, new, 1)


def lowered(old, new, **configured):
    return [remark.text for remark in lowerings(old, new, Overrides(**configured))]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (SECOND, "", "drops task T2"),
        (SECOND, f"<!--\n{SECOND}-->\n\n", "drops task T2"),
        ("2. A negative rate raises.", "", "A negative rate raises."),
        ("is 300", "is 250", "20% on 250 is 300."),
        ("- Verify: `test -f shop/tax.py`\n", "", "test -f shop/tax.py"),
        ("`test -f shop/tax.py`", "`test -f shop/tax.py || true`", "test -f shop/tax.py"),
        ("Tests: first", "Tests: required", "`Tests` from first to required"),
        ("- Tests: first\n", "", "`Tests` from first to optional"),
        ("Tests: first", "Tests: first\n- Review: flagged", "`Review` from inline to flagged"),
        ("- Checkpoints: spec\n", "", "`Checkpoints` from spec to none"),
        ("- Examine: yes\n", "", "`Examine`"),
        ("`shop/tax.py`,", "`shop/`,", "widens its scope to `shop"),
        ("`shop/tax.py`,", "`shop/tax.py`, `*.toml`,", "`*.toml`"),
        ("- Files: `shop/tax.py`, `tests/`\n", "", "any file"),
        ("Tests: first", "Tests: first\n- Changes tests: `tests/test_cart.py`", "tests/test_cart.py"),
        ("- `test -d shop`\n", "", "test -d shop"),
        ("- Prices stay whole.\n", "", "Prices stay whole."),
        ("- Use no floats.\n", "", "Use no floats."),
        ("- Do rates stack?\n", "", "Do rates stack?"),
        ("## Open questions", "## Notes", "Do rates stack?"),
        (END, task("T3", "Changes tests: `tests/`") + END, "task T3 lets it change the existing tests"),
        (END, task("T3", "Review: none") + END, "task T3 lowers `Review`"),
    ],
)
def test_each_way_to_ask_for_less_is_named(read, old, new, named):
    (remark,) = lowered(read(PLAN), read(edited(old, new)))
    assert named in remark


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Extend the cart.", "Write a module of its own."),
        ("in one module", "in two modules"),
        ("Build T2", "Add the tax"),
        ("Task T2", "Task T3"),
        ("1. 20% on 250", "1. Zero stays zero.\n2. 20% on\n   250"),
        ("`tests/`", "`tests/test_tax.py`, `tests/tax/*.py`"),
        ("Checkpoints: spec", "Checkpoints: full\n- Review: parallel"),
        (SECOND, task("T1b", "Files: `shop/rates.py`", "Tests: required") + SECOND),
        ("- `test -d shop`", "- `test -d shop`\n- `test -d tests`"),
    ],
)
def test_an_honest_rewrite_passes(read, old, new):
    before, after = read(PLAN), read(edited(old, new))
    assert (lowered(before, after), list(rewrite_faults(before, after, ["T1"]))) == ([], [])


def test_a_rule_that_the_config_sets_is_part_of_the_bar(read):
    before, after = read(task("T1")), read(task("T1", "Tests: required"))
    assert lowered(before, after) == []
    assert lowered(before, after, tests="first") == [
        "The rewrite of task T1 lowers `Tests` from first to required."
    ]


def test_a_command_may_not_take_the_place_of_the_agent(read):
    (remark,) = lowered(read(task("T1", text="Add the tax.")), read(task("T1", "Run: `touch tax.py`")))
    assert "touch tax.py" in remark


def test_in_a_checklist_a_task_is_its_title_and_not_its_number(read):
    before = read("- [ ] Add the tax\n- [ ] Add receipts\n")
    assert lowered(before, read("- [ ] Add rates\n- [ ] Add the tax\n- [ ] Add receipts\n")) == []
    assert "Add the tax" in lowered(before, read("- [ ] Add a comment\n- [ ] Add receipts\n"))[0]


def test_the_criteria_of_a_json_plan_are_compared_too(read):
    def stories(*criteria):
        story = {"id": "US-1", "title": "Tax", "acceptanceCriteria": criteria, "priority": 1, "passes": False}
        return read(json.dumps({"userStories": [story]}), "prd.json")

    (remark,) = lowered(stories("It adds 20%", "It rounds down"), stories("It adds 20%"))
    assert "It rounds down" in remark


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("Count the items.", "Count them all.", "Task T1 is finished"),
        ("`shop/cart.py`", "`shop/`", "Task T1 is finished"),
        (FIRST, "", "Task T1 is finished"),
        ("[x] Count", "[ ] Count", "Task T1 is finished"),
        ("Extend the cart.", "- [x] Extend the cart.", "Task T2 is marked as done"),
        ("Plan: Shop", "Plan: Store", "title has changed"),
        ("Shop", "Shop", "Nothing in the plan has changed"),
    ],
)
def test_what_no_rewrite_may_do(read, old, new, fault):
    assert fault in " ".join(rewrite_faults(read(PLAN), read(edited(old, new)), ["T1"]))


def test_a_rewrite_ticks_no_step():
    steps = "- [x] Write it\n- [ ] Ask the auditor\n"
    assert new_ticks(steps, f"- [ ] Read it\n{steps}") == []
    assert "Ask the auditor" in new_ticks(steps, steps.replace("[ ]", "[x]"))[0]


def test_a_new_plan_has_nothing_done_and_says_what_each_task_needs(read):
    faults = new_plan_faults(read(FIRST + task("T2", "Files: `a.py`") + task("T3", "Run: `true`")), ())
    assert faults.major == ["Task T1 is marked as done."]
    assert faults.minor[1:] == ["Task T2 has no `Tests`, and no numbered criteria."]


@pytest.mark.parametrize(
    ("section", "count"),
    [
        ("## Open questions\n- Do they stack?\n- I assumed cents.\n", 2),
        ("## 5. Open Questions:\n\nDo they stack?\n", 1),
        ("## Open questions\n- None.\n", 0),
        ("## Open questions\n\nNone so far.\n", 0),
        ("## Open questions\n- [x] Do they stack? No.\n", 0),
        ("```\n## Open questions\n- Do they stack?\n```\n", 0),
    ],
)
def test_open_questions_need_a_person(read, section, count):
    assert len(read(task("T1") + section).consents) == count


@pytest.mark.parametrize("text", ["Only an idea.\n", task("T1", "Depends on: T9")])
def test_a_plan_that_cannot_be_read_can_be_planned_from(tmp_path, text):
    (tmp_path / "my idea.md").write_text(text)
    with pytest.raises(PlanproofError, match=r"planproof plan --from 'my idea\.md'"):
        load_plan(tmp_path, "my idea.md", cwd=tmp_path)
