"""The ways in which a plan could be misread in silence, in each layout that a task can have."""

import json
import re

import pytest
from support.plan_samples import SAMPLES, read, write

from planproof.plans.load import load_plan
from planproof.plans.table import format_named

STORY = "# Story 1.2: A\n\nStatus: in-progress\n\n## Story\n\n## Tasks / Subtasks\n\n"
CHECKLISTS = {
    "native": ("## Tasks\n\n", ""),
    "spec-kit": ("## Phase 1: A\n\n", "T00{n} "),
    "kiro": ("# A\n\n", "{n}. "),
    "bmad": (STORY, "Task {n}: "),
    "conductor": ("## Phase 1: A\n\n", "Task: "),
}
each_checklist = pytest.mark.parametrize("format", CHECKLISTS)


def checklist(format, *tasks):
    """A plan of these entries, each given as its mark and the rest."""
    opening, label = CHECKLISTS[format]
    return opening + "".join(
        f"- [{mark}] {label.format(n=n)}{rest}\n" for n, (mark, rest) in enumerate(tasks, 1)
    )


def lines(remarks, text):
    return [text.split("\n")[remark.line - 1].strip() for remark in remarks]


def at(root, path, text):
    write(root, {path: text})
    return load_plan(root, path, cwd=root)


@each_checklist
@pytest.mark.parametrize("mark", [" ", "~", "WIP"])
def test_an_open_step_of_a_ticked_task_is_not_placed(tmp_path, format, mark):
    text = checklist(format, ("x", f"Add rates\n  - [x] The table\n  - [{mark}] Reduced rates"))
    plan = read(tmp_path, text, format)
    assert lines(plan.unplaced, text) == [f"- [{mark}] Reduced rates"]
    assert f"line {plan.unplaced[0].line}" in plan.unfinished


@each_checklist
def test_an_unknown_mark_is_not_placed(tmp_path, format):
    plan = read(tmp_path, checklist(format, ("x", "Add rates"), ("WIP", "Add labels")), format)
    assert ["unknown mark [WIP]" in remark.text for remark in plan.unplaced] == [True]


@each_checklist
def test_an_open_task_whose_steps_are_ticked_is_only_checked(tmp_path, format):
    text = checklist(format, (" ", "Add rates\n  - [x] The table"), (" ", "Add labels\n  - [ ] The text"))
    assert [task.kind for task in read(tmp_path, text, format).tasks] == ["check", "change"]


@each_checklist
@pytest.mark.parametrize("heading", ["Acceptance criteria", "Critérios de aceitação", "验收标准"])
def test_criteria_are_no_tasks_and_do_not_keep_the_plan_open(tmp_path, format, heading):
    plan = read(
        tmp_path, checklist(format, (" ", "Add rates")) + f"\n## {heading}\n\n- [ ] Tax-free\n", format
    )
    assert (len(plan.tasks), plan.unfinished) == (1, None)


def test_openspec_criteria_are_no_tasks(tmp_path):
    text = SAMPLES["openspec"].text + "\n## Success criteria\n\n- [ ] Nothing breaks\n"
    plan = read(tmp_path, text, "openspec")
    assert (len(plan.tasks), lines(plan.set_aside, text)) == (2, ["- [ ] Nothing breaks"])


@each_checklist
def test_only_open_work_needs_approval(tmp_path, format):
    step = "Rerun the checks, push the small fix, and see that CI passes"
    text = checklist(format, ("x", "Ship\n  - [x] Deploy to production"), (" ", f"Add rates\n  - [ ] {step}"))
    plan = read(tmp_path, text, format)
    assert lines(plan.consents, text) == [f"- [ ] {step}"]
    assert lines(plan.waived, text) == ["- [x] Deploy to production"]


@pytest.mark.parametrize(
    "step",
    [
        "- [ ] Manually verify the page\n",
        "- Manual testing:\n  - [ ] The page looks right\n",
        "\n**Manual verification:**\n\n- [ ] The page looks right\n",
        "\n#### Manual verification\n\n- [ ] The page looks right\n",
    ],
)
@pytest.mark.parametrize("format", ["native", "ralphex", "superpowers"])
def test_a_step_for_a_person_is_never_ticked_and_is_shown_as_unchecked(tmp_path, format, step):
    text = f"# A\n\n## Validation Commands\n- `true`\n\n### Task 1: Add rates\n- [ ] Write them\n{step}"
    plan = read(tmp_path, text, format)
    marked = format_named(format).mark(text.encode(), plan.tasks)
    assert marked.decode() == text.replace("[ ]", "[x]", 1)
    assert [remark.line for remark in plan.tasks[0].criteria] == [text.count("\n")]
    after = read(tmp_path, marked, format)
    assert (after.tasks[0].status, len(after.set_aside)) == ("done", 1)


def test_a_task_master_subtask_for_a_person_stays_open(tmp_path):
    subtasks = [{"id": n, "title": title} for n, title in enumerate(["Write it", "Manually test it"], 1)]
    text = json.dumps({"tasks": [{"id": 1, "title": "Add rates", "subtasks": subtasks}]})
    plan = read(tmp_path, text, "taskmaster")
    (task,) = json.loads(format_named("taskmaster").mark(text.encode(), plan.tasks))["tasks"]
    assert [each.get("status") for each in (task, *task["subtasks"])] == ["done", "done", None]
    assert [remark.text for remark in plan.tasks[0].criteria] == ["Manually test it"]


def test_a_steps_dependency_orders_its_task_or_is_a_warning(tmp_path):
    text = "## Task 1: A\n- [ ] 1.1 Use it (depends on 2.1)\n\n## Task 2: B\n{}\n- [ ] 2.1 Add it\n"
    assert read(tmp_path, text.format("- Depends on: none")).tasks[0].depends_on == ("2",)
    kiro = read(tmp_path, "- [ ] 1. A\n  - [ ] 1.1 Use it (depends on 2.1)\n- [ ] 2. B\n", "kiro")
    assert [(remark.line, remark.text[:17]) for remark in kiro.warnings] == [(2, "This needs task 2")]


@pytest.mark.parametrize(
    ("heading", "step", "count", "titles"),
    [
        ("任务 {n}：甲{n}", "**步骤 {n}：写**", 2, ["甲1", "甲2"]),
        ("任务 {n}：甲{n}", "**步骤 {n}：写**", 1, ["甲1"]),
        ("Задача {n}: Налог {n}", "Написать", 2, ["Налог 1", "Налог 2"]),
        ("Week {n}: Taxes", "Add rate {n}", 2, ["Add rate 1", "Add rate 2"] * 2),
    ],
)
def test_numbered_headings_in_any_language_are_tasks(tmp_path, heading, step, count, titles):
    steps = "".join(f"- [ ] {step.format(n=n)}\n" for n in (1, 2))
    text = "# A\n\n" + "".join(f"### {heading.format(n=n + 1)}\n\n{steps}\n" for n in range(count))
    assert [task.title for task in read(tmp_path, text, "superpowers").tasks] == titles


@pytest.mark.parametrize(
    "body",
    [
        "## Context\n\n- Rates vary\n\n## The table\n\nAdd it.\n",
        "## 1. Why\n\n## 2. Changes\n\n### 2.1 Table\n\n### 2.2 Sum\n\n## 3. Docs\n\nAdd it.\n",
        "## Phase 1: Table\n\nAdd it.\n\n## Phase 2: Sum\n\n## Files\n\n### Phase 1: Table\n",
    ],
)
def test_a_plan_mode_plan_with_no_certain_tasks_is_one_task(tmp_path, body):
    text = f"# Add rates\n\n{body}\n## Verification\n\n- [ ] 20 % of 50 is 10\n"
    (task,) = at(tmp_path, ".claude/plans/rates.md", text).tasks
    assert (task.title, task.text) == ("Add rates", text.strip())
    assert [criterion.text for criterion in task.listed_criteria] == ["20 % of 50 is 10"]
    assert format_named("native").mark(text.encode(), [task]).decode() == text


def test_a_codex_plan_is_one_task_whose_steps_are_its_progress(tmp_path):
    text = (
        "# Add rates\n\n## Progress\n\n- [x] Look\n- [ ] Write\n\n## Decision Log\n\n- Round down\n\n"
        "## Plan of Work\n\n### Milestone 1: Table\n\n## Validation and Acceptance\n\n- 20 % of 50 is 10\n"
    )
    (task,) = at(tmp_path, ".agent/plans/rates.md", text).tasks
    assert [criterion.text for criterion in task.listed_criteria] == ["20 % of 50 is 10"]
    marked = format_named("native").mark(text.encode(), [task])
    assert at(tmp_path, ".agent/plans/rates.md", marked).tasks[0].status == "done"


def test_a_checklist_that_names_every_task_records_their_status(tmp_path):
    text = "## Milestone 1: Table\n\n## Milestone 2: Sum\n\n"
    text += "## Progress\n- [x] Milestone 1: table\n- [ ] Milestone 2\n"
    plan = read(tmp_path, text)
    assert ([task.status for task in plan.tasks], plan.set_aside, plan.unplaced) == (
        ["done", "pending"],
        (),
        (),
    )
    assert format_named("native").mark(text.encode(), plan.tasks[1:]).decode() == text.replace("[ ]", "[x]")


@pytest.mark.parametrize("format", SAMPLES)
def test_a_push_needs_approval_whatever_a_format_puts_before_it(tmp_path, format):
    text = re.sub("Add (?:a )?café(?: 2)?(?! 1)", "Push the branch to origin", SAMPLES[format].text)
    assert "asks for a push" in read(tmp_path, text, format).consents[0].text


@pytest.mark.parametrize(("step", "kind"), [("Verify the total", "manual"), ("A page of steps", "change")])
def test_steps_that_only_look_settle_that_a_task_is_by_hand(tmp_path, step, kind):
    text = checklist("conductor", (" ", f"Browser manual testing\n  - [ ] {step}"))
    assert read(tmp_path, text, "conductor").tasks[0].kind == kind


def test_a_task_of_a_closing_phase_may_change_nothing_unless_it_asks_for_an_edit(tmp_path):
    text = "## Phase 1: Rates\n- [ ] The table\n## Phase 2: Verification\n- [ ] The gate\n- [ ] Add a test\n"
    tasks = read(tmp_path, text, "conductor").tasks
    assert [task.may_change_nothing for task in tasks] == [False, True, False]


@pytest.mark.parametrize(
    "closing", ["## Before we ship\n\n- [ ] Tax-free\n", "## Verification gates, in order\n\n- Tax-free\n"]
)
def test_a_plan_that_is_one_task_has_its_criteria_under_any_heading(tmp_path, closing):
    text = f"# Add rates\n\n## Why\n\nThey vary.\n\n## The table\n\nAdd it.\n\n{closing}"
    (task,) = at(tmp_path, ".claude/plans/rates.md", text).tasks
    assert [criterion.text for criterion in task.listed_criteria] == ["Tax-free"]


def test_criteria_above_the_steps_go_to_the_last_change(tmp_path):
    text = "# A\n\n**Success criteria:**\n\n1. Tax-free\n\n## Step 1: Add rates\n\n## Step 2: Add labels\n"
    assert [[each.text for each in t.listed_criteria] for t in read(tmp_path, text).tasks] == [
        [],
        ["Tax-free"],
    ]


@pytest.mark.parametrize("heading", ["## [x] Task 1: Rates", "## Task 1: Rates ✅", "## 1. Rates [DONE]"])
def test_a_heading_that_is_marked_as_finished_is_a_warning_while_its_task_is_open(tmp_path, heading):
    assert lines(read(tmp_path, f"{heading}\n\nAdd them.\n").warnings, heading) == [heading]
    assert read(tmp_path, f"{heading}\n\n- [x] Add them\n").warnings == ()


@pytest.mark.parametrize(
    ("mark", "title", "warned"),
    [(" ", "税率を確認", 1), ("x", "税率を確認", 0), (" ", "Add the ½ rate → café", 0)],
)
def test_open_tasks_in_another_script_are_a_warning(tmp_path, mark, title, warned):
    warnings = read(tmp_path, checklist("kiro", (mark, title)), "kiro").warnings
    assert ["not in English" in remark.text for remark in warnings] == [True] * warned


def test_the_commands_under_any_closing_verification_heading_must_pass(tmp_path):
    text = checklist("conductor", (" ", "Add rates")) + "\n## Verification & testing\n\n- Run `npm test`\n"
    assert [check.command for check in read(tmp_path, text, "conductor").acceptance] == ["npm test"]


@pytest.mark.parametrize("format", ["native", "cursor", "gsd"])
def test_a_closing_verification_with_nothing_to_run_is_a_warning(tmp_path, format):
    opening, end = ("<verification>", "</verification>") if format == "gsd" else ("## Verification", "")
    tasks = re.split("<verification>|## Acceptance", SAMPLES[format].text)[0]
    text = f"{tasks}\n{opening}\n- The menu looks right\n{end}\n"
    assert lines(read(tmp_path, text, format).warnings, text) == [opening]


def test_a_backlog_file_with_no_front_matter_is_one_task(tmp_path):
    text = "# Add rates\n\n## Description\n\nThey vary.\n\n## Acceptance Criteria\n\n- [ ] Tax-free\n"
    (task,) = read(tmp_path, text, "backlog").tasks
    assert [criterion.text for criterion in task.listed_criteria] == ["Tax-free"]
