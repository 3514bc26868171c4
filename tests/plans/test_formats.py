import json

import pytest
from support.plan_samples import SAMPLES, read

from planproof.model.errors import PlanproofError
from planproof.model.result import RunResult, TaskResult
from planproof.plans.table import format_named
from planproof.plans.text.source import MAX_CONTEXT


def marked(text, format, tasks):
    return format_named(format).mark(text.encode(), tasks).decode()


def finished(plan, **more):
    tasks = tuple(
        TaskResult(t.id, t.title, "done", commit="abcdef0123", finished_at=1e9) for t in plan.tasks[:1]
    )
    return RunResult(plan.path, plan.format, plan.title, "b", "done", tasks, **more)


SPEC_KIT = """\
- [P] marks what can run in parallel
## Phase 1: Setup
- [X] T001 Make the package
## Phase 2: Tax
### Tests for User Story 1
- [ ] T002 [P] [US1] Contract test in tests/test_tax.py
### Implementation
- [ ] **T003** [P] Add rates in shop/tax.py
  - [ ] T003a A part of it
- [ ] T004 [P] Add rounding (depends on T003, T099)
- [ ] [US1] \x1b[1mT005\x1b[0m Wire it up
"""


def test_spec_kit_order_phases_and_kinds(tmp_path):
    plan = read(tmp_path, SPEC_KIT, "spec-kit")
    assert [(task.id, task.kind, task.depends_on) for task in plan.tasks] == [
        ("T001", "change", ()),
        ("T002", "red", ("T001",)),
        ("T003", "change", ("T001",)),
        ("T004", "change", ("T001", "T003")),
        ("T005", "change", ("T002", "T003", "T004")),
    ]
    assert {task.phase for task in plan.tasks[1:]} == {"Phase 2: Tax"}
    assert (plan.name, plan.policy.batch, plan.tasks[2].title) == (
        "001-cafe",
        "phase",
        "Add rates in shop/tax.py",
    )


def test_parallel_groups_make_a_linear_number_of_edges(tmp_path):
    phases = (f"## Phase {p}\n" + "".join(f"- [ ] T{p}{n:02} [P] Add\n" for n in range(40)) for p in range(3))
    tasks = read(tmp_path, "".join(phases), "spec-kit").tasks
    assert sum(len(task.depends_on) for task in tasks) <= 2 * len(tasks)


def test_a_task_ticked_out_of_turn_does_not_cut_the_order(tmp_path):
    plan = read(tmp_path, "- [ ] T001 A\n- [x] T002 B\n- [ ] T003 C\n", "spec-kit")
    assert plan.tasks[2].depends_on == ("T002", "T001")


def test_spec_kit_without_boxes(tmp_path):
    plan = read(tmp_path, "- T001: Add it\n- T002 [P]: Use it\n\n## Order\n- T001 before T002\n", "spec-kit")
    assert [task.title for task in plan.tasks] == ["Add it", "Use it"]


def test_spec_kit_brings_its_documents_and_asks_about_open_checklists(tmp_path):
    beside = {
        "specs/001-cafe/spec.md": "Round down.",
        "specs/001-cafe/plan.md": "x" * 2 * MAX_CONTEXT,
        "specs/001-cafe/checklists/ux.md": "- [x] a\n- [ ] b\n",
    }
    plan = read(tmp_path, SPEC_KIT, "spec-kit", beside)
    assert "Round down." in plan.context
    assert len(plan.context) < MAX_CONTEXT + 500
    assert plan.documents == (plan.path, "specs/001-cafe/spec.md", "specs/001-cafe/plan.md")
    assert [(remark.path, remark.line) for remark in plan.consents] == [
        ("specs/001-cafe/checklists/ux.md", 2)
    ]


def test_a_link_brings_nothing_in_from_outside_the_repository(tmp_path):
    (tmp_path / "private").write_text("not for agents")
    (tmp_path / "repo/specs/001-cafe").mkdir(parents=True)
    (tmp_path / "repo/specs/001-cafe/spec.md").symlink_to(tmp_path / "private")
    assert "not for agents" not in read(tmp_path / "repo", SPEC_KIT, "spec-kit").context


def test_kiro_sub_tasks_belong_to_their_task_even_unindented(tmp_path):
    text = "- [-] 1. One\n- [~] 1.1 Part\n  - detail\n- [ ]* 1.2 Optional\n- [x] 2. Two\n  - [ ]* 2.1 Open\n"
    plan = read(tmp_path, text, "kiro")
    assert [(task.id, task.status) for task in plan.tasks] == [("1", "running"), ("2", "done")]
    assert "detail" in plan.tasks[0].text
    assert plan.tasks[0].phase != plan.tasks[1].phase
    assert marked(text, "kiro", plan.tasks[:1]) == text.replace("[-]", "[x]").replace("[~]", "[x]")


def test_every_openspec_box_is_a_task(tmp_path):
    text = "## 1. A\n* [ ] 1.1 Outer\n  * [x] 1.1.1 Inner\n* [ ] No number\n"
    plan = read(tmp_path, text, "openspec")
    assert [(task.id, task.status) for task in plan.tasks] == [
        ("1.1", "pending"),
        ("1.1.1", "done"),
        ("3", "pending"),
    ]


def test_ralphex_validates_each_task_once_what_a_command_names_exists(tmp_path):
    text = (
        "## Validation Commands\n"
        "```sh\nmake lint\npytest tests/test_b.py\ngrep -q b README.md\nmake serve\n```\n"
        "### Task 1: A\n- [ ] a\n### Iteration 2a: B\n- [ ] add tests/test_b.py\n### Task 2.5: C\n- [ ] c\n"
    )
    plan = read(tmp_path, text, "ralphex")
    assert [(task.id, len(task.verify)) for task in plan.tasks] == [("1", 1), ("2a", 2), ("2.5", 3)]
    assert len(plan.acceptance) == 3
    assert "make serve" in plan.warnings[0].text


def test_a_native_plan_in_docs_plans_stays_native(tmp_path):
    assert read(tmp_path, "### Task 1: A\n- Verify: `true`\n\n- [ ] a\n", "ralphex").format == "native"


def test_superpowers_scope_steps_and_constraints(tmp_path):
    text = (
        "## Global Constraints\n- No floats.\n\n### Task 1: A\n\n**Files:**\n- Modify: `a.py:3-9`\n"
        "- Test: `tests/test_a.py`\n- Verify unchanged: `b.py`\n\n"
        "- [ ] **Step 1: See it fail**\n\nRun: `pytest`\nExpected: FAIL\n\n- [ ] **Step 2: Implement**\n\n"
        '- [ ] **Step 3: Commit**\n\n```bash\ngit add a.py c.py\ngit commit -m "feat: a"\n```\n\n'
        "### Task 2: B\n\n**Files:**\n- Modify: `/home/dev/shop/d.py`\n- Modify: `e.py`\n"
    )
    plan = read(tmp_path, text, "superpowers")
    first, second = plan.tasks
    assert (first.files, first.files_complete) == (("a.py", "tests/test_a.py", "c.py"), True)
    assert (first.tests, first.verify, first.commit) == ("required", (), "feat: a")
    assert (second.files, second.files_complete, second.depends_on) == (("e.py",), False, ("1",))
    assert "No floats." in plan.context
    assert "d.py" in plan.warnings[0].text


@pytest.mark.parametrize(
    ("name", "opening", "status"),
    [
        (
            "2026-01-05-cafe/progress.md",
            "# SDD ledger — plan: docs/superpowers/plans/2026-01-05-cafe.md",
            "done",
        ),
        ("progress.md", "# Progress\n\nPlan: docs/superpowers/plans/2026-01-05-cafe.md", "done"),
        ("progress.md", "# Progress of something else", "pending"),
    ],
)
def test_a_ledger_counts_only_for_its_own_plan(tmp_path, name, opening, status):
    ledger = {
        f".superpowers/sdd/{name}": f"{opening}\nTask 1: complete (review clean)\nTask 2: in progress\n"
    }
    plan = read(tmp_path, SAMPLES["superpowers"].text, "superpowers", ledger)
    assert [task.status for task in plan.tasks] == [status, "pending"]


def test_our_ledger_line_finishes_no_other_task_after_a_renumbering(tmp_path):
    text = SAMPLES["superpowers"].text
    plan = read(tmp_path, text, "superpowers")
    format_named("superpowers").write_back(tmp_path, plan, finished(plan))
    assert read(tmp_path, text, "superpowers").tasks[0].status == "done"
    assert read(tmp_path, text.replace("Add café 1", "New work"), "superpowers").tasks[0].status == "pending"
    other_text = text.replace("Add café 1", "Add café 1\n\nDrop the old table first.", 1)
    assert read(tmp_path, other_text, "superpowers").tasks[0].status == "pending"


@pytest.mark.parametrize("format", ["superpowers", "ralph-prd"])
def test_a_companion_is_written_once_and_never_by_a_dry_run(tmp_path, format):
    plan = read(tmp_path, SAMPLES[format].text, format)
    companion = tmp_path / plan.status_files[0]
    format_named(format).write_back(tmp_path, plan, finished(plan, dry_run=True))
    assert not companion.exists()
    for _ in range(2):
        format_named(format).write_back(tmp_path, plan, finished(plan))
    assert companion.read_text().count("abcdef0") == 1


def test_ralph_goes_by_priority_and_runs_criteria_that_are_commands(tmp_path):
    stories = [
        {"id": "B", "title": "Later", "priority": 10, "passes": False},
        {
            "id": "A",
            "title": "First",
            "priority": 2,
            "acceptanceCriteria": ["`npm test` passes", "Looks good"],
            "extra": "Kept",
        },
    ]
    first, second = read(tmp_path, json.dumps({"stories": stories}), "ralph-prd").tasks
    assert (first.commit, second.depends_on) == ("feat: A - First", ("A",))
    assert (first.verify[0].command, [c.text for c in first.criteria]) == ("npm test", ["Looks good"])
    assert "Kept" in first.text


def test_taskmaster_reads_and_marks_the_current_tag_only(tmp_path):
    tasks = [{"id": 1, "title": "Same", "status": "pending"}]
    text = json.dumps({"master": {"tasks": tasks}, "next": {"tasks": tasks}})
    plan = read(tmp_path, text, "taskmaster", {".taskmaster/state.json": '{"currentTag": "next"}'})
    after = json.loads(marked(text, "taskmaster", plan.tasks))
    assert [after[tag]["tasks"][0]["status"] for tag in after] == ["pending", "done"]
    assert plan.name == "tasks-next"
    assert "master" in plan.warnings[0].text


def test_with_no_current_tag_taskmaster_takes_the_only_one_with_tasks(tmp_path):
    tags = {"master": {"tasks": []}, "a": {"tasks": [{"id": 1, "title": "One"}]}}
    assert read(tmp_path, json.dumps(tags), "taskmaster").name == "tasks-a"
    with pytest.raises(PlanproofError, match="none is current"):
        read(tmp_path, json.dumps(tags | {"b": tags["a"]}), "taskmaster")


def test_taskmaster_statuses_and_dependencies(tmp_path):
    words = ["completed", "deferred", "review", "sort of", "pending"]
    tasks = [{"id": n, "title": "T", "status": word, "dependencies": []} for n, word in enumerate(words, 1)]
    tasks[4]["dependencies"] = ["1.3", 2, 77]
    plan = read(tmp_path, json.dumps({"tasks": tasks}), "taskmaster")
    assert [task.status for task in plan.tasks] == ["done", "skipped", "skipped", "pending", "pending"]
    assert (plan.tasks[3].depends_on, plan.tasks[4].depends_on) == ((), ("1", "2", "77"))
    assert ["sort of" in plan.faults[0].text, "77" in plan.faults[1].text] == [True, True]


def test_a_json_task_that_is_no_object_is_refused_with_its_line(tmp_path):
    with pytest.raises(PlanproofError, match=r"prd\.json:2: a task must be an object"):
        read(tmp_path, '{"userStories": [\n"Add it"]}', "ralph-prd")


@pytest.mark.parametrize("format", ["native", "ralph-prd"])
def test_a_push_needs_consent_in_any_format(tmp_path, format):
    text = SAMPLES[format].text.replace("Add café 2", "Run `git push origin main`")
    assert read(tmp_path, text, format).consents


def test_a_renumbered_task_is_marked_by_its_title_and_never_by_its_id_alone(tmp_path):
    tasks = read(tmp_path, "- [ ] T001 Add tax\n- [ ] T002 Removed since\n", "spec-kit").tasks
    later = "- [ ] T001 New\n- [ ] T002 Also new\n- [ ] T003 Add tax\n"
    assert marked(later, "spec-kit", tasks) == later.replace("[ ] T003", "[X] T003")


def test_an_early_ralphex_plan_has_numbered_headings(tmp_path):
    tasks = "## Tasks\n\n### 1. Add the rates\n- [x] do\n\n### 2. Add the tax\n- [ ] do\n"
    plan = read(tmp_path, f"# Tax\n\n## Overview\nTax.\n\n## Context\nCarts.\n\n{tasks}", "ralphex")
    assert (plan.format, [task.status for task in plan.tasks]) == ("ralphex", ["done", "pending"])
    assert read(tmp_path, f"# Tax\n\n{tasks}", "ralphex").format == "native"


def test_ralphex_tasks_beneath_the_validation_heading_hold_no_validation_commands(tmp_path):
    text = (
        "## Validation Commands\n- `mytool --check`\n- Tests: `make test`\n- A machine with `./gpu.sh`\n\n"
        "### Task 1: A\n- [ ] `total(cart)` rounds\n- [ ] `make demo` is described\n"
    )
    plan = read(tmp_path, text, "ralphex")
    assert [check.command for check in plan.acceptance] == ["mytool --check", "make test"]
    assert plan.tasks[0].verify == plan.acceptance


@pytest.mark.parametrize("command", ["go test ./tax/...", "pytest a_test.py tax/b_test.py", "jest tax/*.py"])
def test_ralphex_validation_waits_for_every_path_that_it_names(tmp_path, command):
    tasks = "### Task 1: A\n- [ ] add a_test.py\n### Task 2: B\n- [ ] add tax/b_test.py\n"
    plan = read(tmp_path, f"## Validation Commands\n- `{command}`\n{tasks}", "ralphex")
    assert [len(task.verify) for task in plan.tasks] == [0, 1]


@pytest.mark.parametrize(
    ("format", "text", "ids"),
    [
        ("spec-kit", "- [x] T001 One\n- [x] T002–T004 Three more\n", ["T001", "T002–T004"]),
        ("kiro", "- [ ] 1. One\n- [ ] A2. Two\n- [ ] 3* Three\n", ["1", "A2", "3"]),
        ("superpowers", "### Task 1: A\n### Tasks 2–5: B\n### Tasks to come\n", ["1", "2–5"]),
    ],
)
def test_a_range_or_a_letter_in_an_id_drops_no_task(tmp_path, format, text, ids):
    assert [task.id for task in read(tmp_path, text, format).tasks] == ids


def test_steps_written_as_headings_of_the_tasks_own_rank_belong_to_it(tmp_path):
    text = "### Task 1: A\n### Step 1: Test\n- [ ] a\n### Step 2: Write\n- [ ] b\n### Notes\nLater.\n"
    plan = read(tmp_path, text, "superpowers")
    assert plan.tasks[0].text.endswith("- [ ] b")
    assert not plan.faults


def test_a_step_that_edits_an_unlisted_file_makes_the_list_incomplete(tmp_path):
    text = "### Task 1: A\n**Files:**\n- Modify: `src/a.py`\n\n- [ ] Update `{}`\n"
    found = (read(tmp_path, text.format(name), "superpowers").tasks[0] for name in ("a.py", "src/b.py"))
    assert [task.files_complete for task in found] == [True, False]


@pytest.mark.parametrize("format", ["native", "superpowers"])
def test_tests_and_builds_under_a_closing_verification_heading_guard_the_end(tmp_path, format):
    closing = "## Verification\n1. Run `make lint`\n2. Run `python app.py`, and look\n```sh\nmake test\n```\n"
    plan = read(tmp_path, f"### Task 1: A\n{closing}", format)
    assert [check.command for check in plan.acceptance] == ["make lint", "make test"]


def test_each_ralph_feature_has_a_branch_of_its_own(tmp_path):
    text = SAMPLES["ralph-prd"].text
    texts = (text, text.replace("ralph/cafe", "ralph/tax"), text.replace("ralph/cafe", ""))
    assert [read(tmp_path, one, "ralph-prd").name for one in texts] == ["ralph-cafe", "ralph-tax", "ralph"]


def test_the_comment_above_a_search_says_whether_it_should_find_anything(tmp_path):
    script = "# No matches\ngrep -r a src\n\n# Verify no fallback remains\ngrep -r b src\n\ngrep -r c src"
    plan = read(tmp_path, f"## Validation Commands\n```sh\n{script}\n```\n### Task 1: A\n", "ralphex")
    found = [(check.command, check.expect) for check in plan.acceptance]
    assert found == [("grep -r a src", "nothing"), ("grep -r c src", "success")]
