import pytest
from support.plan_samples import read
from support.shop import task

from planproof.model.errors import PlanproofError
from planproof.model.plan import Check

CLEAN = (
    "# Plan: Café\n\nFor all.\n\n## Task T1: Café prices\n- Files: `a.py`, `b.py`\n- Tests: first\n\n"
    "## Task T2: Two\n- Depends on: T1\n- Verify: `test -f a.py`\n"
)
TYPED_AS = {
    "plus bullets": CLEAN.replace("- ", "+ "),
    "pasted bullets": CLEAN.replace("- ", "• "),
    "numbered fields": CLEAN.replace("- ", "1. "),
    "no bullets": CLEAN.replace("- ", ""),
    "bold with the colon outside": CLEAN.replace("Files:", "**Files**:").replace("Tests:", "__Tests__:"),
    "upper case": CLEAN.replace("Task", "TASK").replace("Depends on", "DEPENDS ON").replace("first", "First"),
    "no-break spaces": CLEAN.replace("Task ", "Task\xa0").replace("- ", "-\xa0"),
    "level three": CLEAN.replace("## ", "### "),
    "mixed levels": CLEAN.replace("## Task T2", "### Task T2"),
    "bold headings": CLEAN.replace("Task T2: Two", "**Task T2:** Two"),
    "no space after hashes": CLEAN.replace("## ", "##"),
    "underlined": CLEAN.replace("## Task T2: Two", "Task T2: Two\n------------"),
    "no backticks": CLEAN.replace("`", ""),
    "wrapped list": CLEAN.replace(", ", ",\n  "),
    "list under a label": CLEAN.replace("- Files: `a.py`, `b.py`", "**Files:**\n- `a.py`\n- `b.py`"),
    "prose straight after": CLEAN.replace("first\n", "first\nRound down.\n"),
    "a reason for the dependency": CLEAN.replace("on: T1", "on: Task t1 (its prices)"),
}


@pytest.mark.parametrize("way", TYPED_AS)
def test_a_plan_as_people_type_it(tmp_path, way):
    plan = read(tmp_path, TYPED_AS[way])
    first, second = plan.tasks
    assert (first.title, first.files, first.tests) == ("Café prices", ("a.py", "b.py"), "first")
    assert (second.title, second.depends_on, second.verify[0].command) == ("Two", ("T1",), "test -f a.py")
    assert first.files_complete
    assert not plan.warnings
    assert not plan.faults
    assert "For all." in plan.context


def test_every_field(tmp_path):
    fields = [
        "Changes tests: `tests/test_a.py::test_b[1, 2]`",
        "Run: `mytool fix .`",
        "Verify: `mytool check`",
        "Verify: `grep -r old src` finds nothing",
        "Verify: make sure that it looks right",
        "Checkpoints: full",
        "Review: parallel",
        "Commit: Use `fix` on *all* files",
        "Model: `small-1`",
    ]
    plan = read(tmp_path, task("fix-it", *fields) + "## Acceptance\n- `mytool --help`\n- It feels quick\n")
    (found,) = plan.tasks
    assert (found.id, found.run, found.changes_tests) == (
        "fix-it",
        "mytool fix .",
        ("tests/test_a.py::test_b[1, 2]",),
    )
    assert found.verify == (Check("mytool check", line=4), Check("grep -r old src", "nothing", line=5))
    assert [criterion.line for criterion in found.criteria] == [6]
    assert (found.checkpoints, found.review, found.model) == ("full", "parallel", "small-1")
    assert found.commit == "Use `fix` on *all* files"
    assert [check.command for check in plan.acceptance] == ["mytool --help"]
    assert "It feels quick" in plan.warnings[0].text


def test_order_without_dependencies_needs_no_success(tmp_path):
    tasks = [task("A", "Depends on: B"), task("B"), task("C"), task("D", "Depends on: none")]
    order = [(found.depends_on, found.after) for found in read(tmp_path, "".join(tasks)).tasks]
    assert order == [(("B",), ()), ((), ()), ((), ("B",)), ((), ())]


def test_a_range_of_dependencies(tmp_path):
    plan = read(tmp_path, task("T1") + task("T2") + task("T3") + task("T4", "Depends on: T1–T3"))
    assert plan.tasks[3].depends_on == ("T1", "T2", "T3")


def test_paths_in_prose_are_hints_and_no_scope(tmp_path):
    (found,) = read(tmp_path, task("T1", text="Change `shop/tax.py`.")).tasks
    assert (found.files, found.hints) == (None, ("shop/tax.py",))


@pytest.mark.parametrize("steps", ["Write it.\n\nRun: `pytest`", "Run: `pytest`\nExpected: PASS"])
def test_a_step_to_run_does_not_replace_the_agent(tmp_path, steps):
    assert read(tmp_path, task("T1", text=steps)).tasks[0].run is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# Plan\n\nNothing yet.\n\n## Task list\n", r"plan\.md holds no tasks"),
        (task("T1") + task("T2", "Depends on: T9"), r"plan\.md:6: Task T2 depends on T9"),
        (
            task("T1", "Depends on: T2") + task("T2", "Depends on: T1"),
            r"plan\.md:1: .*cycle: T\d → T\d → T\d",
        ),
        (task("T1", "Depends on: T1"), "cycle"),
        (task("T1", "Review: twice"), r"plan\.md:2: Review cannot be “twice”"),
        (task("T1", "Files: `a/../../b.py`"), "outside"),
        (task("T1", "Files: /etc/passwd"), "outside"),
        (task("T1", "Changes tests: `../test_a.py`"), "outside"),
    ],
)
def test_a_bad_plan_is_refused_with_its_line_and_a_mend(tmp_path, text, cause):
    with pytest.raises(PlanproofError, match=cause) as refusal:
        read(tmp_path, text)
    assert refusal.value.mend


@pytest.mark.parametrize(
    ("typo", "meant"), [("Depnds on", "Depends on"), ("Fiels", "Files"), ("Verfy", "Verify")]
)
def test_a_misspelt_field_is_pointed_out(tmp_path, typo, meant):
    (fault,) = read(tmp_path, task("T1", f"{typo}: x", "Note: x", "Mode: x")).faults
    assert fault.line == 2
    assert typo in fault.text
    assert meant in fault.mend


@pytest.mark.parametrize("heading", ["Tsak T2: Two", "T2: Two", "Step T2 - Two"])
def test_a_mistyped_task_heading_is_not_dropped_in_silence(tmp_path, heading):
    assert [fault.line for fault in read(tmp_path, f"## Task T1: One\n## {heading}\n").faults] == [2]


@pytest.mark.parametrize("command", ["exit 1", "echo it is fine", "mytool --check", "“true”"])
def test_a_command_needs_no_backticks(tmp_path, command):
    plan = read(tmp_path, task("T1", f"Verify: {command}") + "## Acceptance\n```\nmytool ok\n```\n")
    assert (plan.tasks[0].verify[0].command, plan.acceptance[0].command) == (command.strip("“”"), "mytool ok")


def test_an_id_is_any_one_word(tmp_path):
    ids = ["T1", "api/auth", "C++", "é"]
    assert [found.id for found in read(tmp_path, "".join(map(task, ids))).tasks] == ids


def test_a_duplicate_id_is_a_fault_only_if_it_is_depended_on(tmp_path):
    twice = task("T1") + task("T1", title="Again")
    plan = read(tmp_path, twice)
    assert ([found.id for found in plan.tasks], len(plan.warnings), plan.faults) == (["T1", "T1-2"], 1, ())
    assert "several tasks" in read(tmp_path, twice + task("T2", "Depends on: T1")).faults[0].text


@pytest.mark.parametrize(
    "text",
    [
        "# Tax\n\n## 1. Add rates\nx\n### 1.1 Detail\n\n## 2. Use them\n\n## 3. Risks\n",
        "## Context\n### 1. Old rates\n## Implementation\n### 1. Add rates\n### 2. Use them\n",
        "## Phase 1: All\n### Step 1: Add rates\n### Step 2 — Use them\n## Verification\n1. Look\n",
        "# Tax\n\n- [ ] Add rates\n  - [ ] in a table\n- [ ] Use them\n## Acceptance criteria\n- [ ] Good\n",
        "# Tax\n\n## Goals\n1. Be fair\n\n## Steps\n1. **Add rates**\n   - in a table\n2. Use them\n",
        "1. Add rates\n2. Use them\n",
        "## Context\n### Today\n## Changes\n### Add rates\n#### How\n### Use them\n## Notes\n### More\n",
        "## 1. Purpose\n## 2. Decisions\n## 3. Implementation\n### Add rates\n### Use them\n",
        "## Implementation\n### Slice 1: Add rates\n### Slice 2: Use them\n",
    ],
)
def test_any_numbered_plan_or_checklist_is_read(tmp_path, text):
    plan = read(tmp_path, text)
    assert plan.format == "native"
    assert [(found.id, found.title) for found in plan.tasks] == [("1", "Add rates"), ("2", "Use them")]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("## Decisions\n### D1. Round\n## Implementation Units\n### U1. Add\n### U2. Use\n", ["U1", "U2"]),
        ("## 1. Context\n## 2. Add rates\n## 3. The cart\n", ["2", "3"]),
        ("## Changes\n### 1. Add rates\n### 2. Testing\n", ["1", "2"]),
    ],
)
def test_which_numbered_headings_are_work(tmp_path, text, ids):
    assert [found.id for found in read(tmp_path, text).tasks] == ids


def test_the_numbered_chapters_of_a_document_are_no_tasks(tmp_path):
    with pytest.raises(PlanproofError, match="holds no tasks"):
        read(tmp_path, "# Tax\n## 1. Purpose\n## 2. Fixed decisions\n## 3. Data flow\n")


def test_in_a_loose_plan_prose_is_never_run(tmp_path):
    text = (
        "## Step 1: Add\nVerify: rows == items; links resolve\n\n## Acceptance\n"
        "- Same.\n- Stopping `docker compose` turns it red\n- `python -m shop`\n"
    )
    plan = read(tmp_path, text)
    assert (plan.tasks[0].verify, [check.command for check in plan.acceptance]) == ((), ["python -m shop"])


def test_a_list_of_files_may_say_what_happens_to_each(tmp_path):
    text = "## Task 1: A\n**Files:**\n- Modify: src/a.py\n- Create: src/b.py\n"
    assert read(tmp_path, text).tasks[0].files == ("src/a.py", "src/b.py")
