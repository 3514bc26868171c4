"""GSD, BMAD, Conductor, Cursor and Backlog.md, which keep status in more than checkboxes."""

import pytest
from msgspec.structs import replace
from support.plan_samples import SAMPLES, finished_text, read

from planproof.model.errors import PlanproofError
from planproof.model.result import RunResult, TaskResult
from planproof.plans.criteria import criteria_of
from planproof.plans.table import format_named

SPRINT = "_bmad-output/implementation-artifacts/sprint-status.yaml"
TRACKS = "conductor/tracks.md"


def ledger(plan):
    return [[criterion.text for criterion in criteria_of(task)] for task in plan.tasks]


def marked(text, plan, tasks):
    return format_named(plan.format).mark(text.encode(), tasks).decode()


def write_back(root, plan, done, state="done"):
    """Record a run in which the first `done` tasks have landed."""
    tasks = [TaskResult(task.id, task.title, "pending") for task in plan.tasks]
    tasks[:done] = [replace(task, status="done", commit="abcdef0123") for task in tasks[:done]]
    result = RunResult(plan.path, plan.format, plan.title, "b", state, tuple(tasks))
    format_named(plan.format).write_back(root, plan, result)


@pytest.mark.parametrize("format", ["bmad", "cursor", "backlog"])
def test_an_agent_may_set_the_status_and_nothing_else(format):
    old, new = SAMPLES[format].text.encode(), finished_text(format).encode()
    assert format_named(format).is_status_edit(old, new)
    assert not format_named(format).is_status_edit(old, new.replace(b"Add ", b"Skip "))


GSD = """\
---
user_setup:
  - service: payments
must_haves:
  truths:
    - "A guest can order"
---
<tasks>
<task type="auto">
  <name>Task 1: Add &lt;Menu&gt;</name>
  <files>
    app/menu.py
  </files>
  <action>If a < b && c, write:
```xml
<task>an example</task>
```
  </action>
  <verify><automated>cd "{root}/app" &amp;&amp; pytest -q 2>&1 | tail -5</automated></verify>
  <acceptance_criteria>
    - It lists tea
    - It lists cake
  </acceptance_criteria>
</task>
<task type="auto"><name>Wire it</name><verify>cd {root} && make test</verify><done>Wired</done></task>
<task type="auto"><name>Add a count</name><verify>cd /home/someone/cafe && make test</verify></task>
<task type="checkpoint:decision">
  <decision>Which font</decision>
  <options><option><name>Serif</name></option></options>
</task>
</tasks>
<verification>
- [ ] `npm test` passes
</verification>
"""


def test_gsd_fields_checkpoints_and_commands(tmp_path):
    plan = read(tmp_path, GSD.format(root=tmp_path.resolve()), "gsd")
    assert [(task.title, task.kind, [check.command for check in task.verify]) for task in plan.tasks] == [
        ("Add <Menu>", "change", ['cd "app" && pytest -q']),
        ("Wire it", "change", ["make test"]),
        ("Add a count", "change", []),
        ("Which font", "manual", []),
    ]
    assert ledger(plan) == [["It lists tea", "It lists cake"], ["Wired"], ["A guest can order"], []]
    assert (plan.tasks[0].files, len(plan.tasks[2].criteria)) == (("app/menu.py",), 1)
    assert ([check.command for check in plan.acceptance], plan.unplaced) == (["npm test"], ())
    assert [remark.line for remark in plan.warnings] == [3]


def test_gsd_gets_its_summary_only_at_the_end_and_a_task_added_later_is_open(tmp_path):
    text = SAMPLES["gsd"].text
    plan = read(tmp_path, text, "gsd")
    write_back(tmp_path, plan, 1, "failed")
    write_back(tmp_path, plan, 2, "paused")
    assert not (tmp_path / plan.status_files[0]).exists()
    write_back(tmp_path, plan, 2)
    write_back(tmp_path, plan, 2)
    assert (tmp_path / plan.status_files[0]).read_text().count("`abcdef0`") == 2
    longer = read(tmp_path, text.replace("</tasks>", "<task><name>Add more</name></task>\n</tasks>"), "gsd")
    assert [task.status for task in longer.tasks] == ["done", "done", "pending"]


@pytest.mark.parametrize(
    ("criteria", "first", "second"),
    [
        ("1. One\n2. Two\n3. Three", "#1, #2", "#2"),
        ("### AC1: One\n\n### AC2: Two\n\n### AC3: Three", "AC1-AC2", "AC2"),
        ("| AC |\n|-|\n| One |\n| Two |\n| Three |", "1.2.1, 1.2.2", "1.2.2"),
        ("**Given** One\n\n**Given** Two\n\n**Given** Three", "1-2", "2"),
    ],
)
def test_a_bmad_criterion_goes_to_the_last_task_that_cites_it(tmp_path, criteria, first, second):
    text = SAMPLES["bmad"].text.replace("1. It doubles\n2. It triples", criteria)
    text = text.replace("(AC: #1, #2)", f"(AC: {first})").replace("2 (AC: #2)", f"2 (AC: {second})")
    found = [[each.split()[-1] for each in own] for own in ledger(read(tmp_path, text, "bmad"))]
    assert found == [["One"], ["Two", "Three"]]


def test_bmad_review_findings_are_tasks_wherever_they_stand(tmp_path):
    findings = (
        "\n## Review Findings\n\n- [ ] [Review][Patch] Off by one\n- [ ] [Review][Decision] Round up?\n"
    )
    plan = read(tmp_path, finished_text("bmad") + findings, "bmad")
    assert [(task.status, task.kind) for task in plan.tasks[2:]] == [
        ("pending", "change"),
        ("pending", "manual"),
    ]


def test_a_bmad_story_moves_on_to_review_wherever_its_status_stands(tmp_path):
    text = "---\nstatus: 'ready-for-dev' # a note\n---\n" + SAMPLES["bmad"].text
    sprint = "development_status:\r\n  1-2-cafe-bar: backlog\r\n  1-2-cafe: ready-for-dev # ours\r\n"
    plan = read(tmp_path, text, "bmad", {SPRINT: sprint})
    assert marked(text, plan, plan.tasks[:1]).count("in-progress") == 2
    assert marked(text, plan, plan.tasks) == text.replace("[ ]", "[x]").replace("ready-for-dev", "review")
    for done, state, word in [(1, "failed", "in-progress"), (2, "done", "review")]:
        write_back(tmp_path, plan, done, state)
        assert (tmp_path / SPRINT).read_bytes().decode() == sprint.replace("ready-for-dev", word)


def test_a_bmad_story_that_is_done_with_open_tasks_says_so(tmp_path):
    plan = read(tmp_path, SAMPLES["bmad"].text, "bmad", {SPRINT: "development_status:\n  1-2-cafe: done\n"})
    assert ({task.status for task in plan.tasks}, len(plan.unplaced)) == ({"done"}, 3)


def test_conductor_waits_for_a_person_and_ticks_its_track_at_the_end(tmp_path):
    text = SAMPLES["conductor"].text.replace("[ ] Task: Add café 1", "[x] Task: Add café 1 1a2b3c4")
    text += "- [ ] Task: Conductor - Verificação manual 'Fase 2' (Protocolo em workflow.md)\n"
    tracks = "## [ ] Track: A\n[a](./tracks/a/)\n\n## [~] Track: Café\n[b](./tracks/cafe_20260105/)\n"
    spec = SAMPLES["conductor"].path.replace("plan", "spec")
    plan = read(tmp_path, text, "conductor", {TRACKS: tracks, spec: "## Acceptance Criteria\n- It triples\n"})
    assert [task.kind for task in plan.tasks] == ["change", "change", "manual"]
    assert (ledger(plan)[1], plan.unplaced, len(plan.set_aside)) == (["It triples"], (), 1)
    write_back(tmp_path, plan, 2, "paused")
    assert (tmp_path / TRACKS).read_text() == tracks
    write_back(tmp_path, plan, 3)
    assert (tmp_path / TRACKS).read_text() == tracks.replace("[~]", "[x]")


CURSOR = """\
---
overview: Not YAML: at all
todos:
  - id: use
    content: "Use it: now"
    dependencies: [add]
  - {id: add, content: Add it}
  - id: old
    content: Deploy to production
    status: cancelled
---
## 1. Design
"""


def test_cursor_todos_their_order_and_a_status_where_there_was_none(tmp_path):
    plan = read(tmp_path, CURSOR, "cursor")
    assert [(task.title, task.status, task.depends_on) for task in plan.tasks] == [
        ("Use it: now", "pending", ("add",)),
        ("Add it", "pending", ()),
        ("Deploy to production", "skipped", ()),
    ]
    assert (plan.consents, plan.unplaced) == ((), ())
    after = read(tmp_path, marked(CURSOR, plan, plan.tasks[:2]), "cursor")
    assert ([task.status for task in after.tasks], after.digest) == (["done", "done", "skipped"], plan.digest)


def test_cursor_todos_that_cannot_be_read_are_named_by_their_line(tmp_path):
    assert [fault.line for fault in read(tmp_path, CURSOR.replace("cancelled", "wip"), "cursor").faults] == [
        10
    ]
    with pytest.raises(PlanproofError, match=":5: `todos` is not valid YAML"):
        read(tmp_path, CURSOR.replace('"', ""), "cursor")


def test_backlog_criteria_dependencies_and_the_projects_own_statuses(tmp_path):
    text = SAMPLES["backlog"].text.replace("To Do", "Open\ndependencies:\n  - TASK-6")
    text += "\n## Definition of Done\n- [ ] #1 It is linted\n"
    other = {"backlog/tasks/task-6 - A.md": "---\nid: TASK-6\nstatus: Open\n---\n"}
    plan = read(tmp_path, text, "backlog", other | {"backlog/config.yml": 'statuses: ["Open", "Shipped"]\n'})
    assert ledger(plan) == [["It doubles", "It is linted"]]
    assert [fault.text for fault in plan.faults] == ["This task depends on task-6, which is not done."]
    assert marked(text, plan, plan.tasks) == text.replace("Open", "Shipped").replace("[ ]", "[x]")
    assert "unknown status" in read(tmp_path, text.replace("Open", "Icebox"), "backlog").faults[-1].text


def test_an_open_backlog_task_whose_criteria_are_ticked_is_only_checked(tmp_path):
    (task,) = read(tmp_path, SAMPLES["backlog"].text.replace("[ ]", "[x]"), "backlog").tasks
    assert (task.status, task.kind) == ("pending", "check")


@pytest.mark.parametrize("format", ["gsd", "bmad", "conductor", "cursor", "backlog"])
def test_an_empty_file_is_no_task(tmp_path, format):
    with pytest.raises(PlanproofError, match="holds no tasks"):
        read(tmp_path, "\n", format)


def test_a_backlog_status_that_follows_done_on_the_board_is_open(tmp_path):
    text = SAMPLES["backlog"].text.replace("To Do", "Some day")
    plan = read(tmp_path, text, "backlog", {"backlog/config.yml": 'statuses: ["Done", "Some day"]\n'})
    assert plan.tasks[0].status == "pending"
    assert "status: Done" in marked(text, plan, plan.tasks)


def test_gsd_loses_no_check_beside_its_elements_and_reads_a_bracketed_list_of_files(tmp_path):
    text = (
        "<task>\n<name>Add tea</name>\n<files>[app/[id]/tea.py, app/menu.py]</files>\n"
        "<verify><automated>make test</automated><manual>Taste it</manual></verify>\n</task>\n\n"
        "## Verification\n\n- `npm run lint` passes\n"
    )
    plan = read(tmp_path, text, "gsd")
    (task,) = plan.tasks
    assert task.files == ("app/[id]/tea.py", "app/menu.py")
    assert [check.command for check in (*task.verify, *plan.acceptance)] == ["make test", "npm run lint"]
    assert [remark.text for remark in task.criteria] == ["Taste it"]


def test_conductor_takes_criteria_from_the_plan_itself(tmp_path):
    text = SAMPLES["conductor"].text + "\n## Success criteria\n\n- [ ] It triples\n"
    assert ledger(read(tmp_path, text, "conductor"))[-1] == ["It triples"]


@pytest.mark.parametrize("format", ["cursor", "backlog"])
def test_front_matter_is_found_after_a_blank_line(tmp_path, format):
    text = "\n" + SAMPLES[format].text
    plan = read(tmp_path, text, format)
    assert marked(text, plan, plan.tasks) == "\n" + finished_text(format)


@pytest.mark.parametrize(
    ("id", "content", "reading"),
    [
        ("verify", "The menu on a phone", ("change", True)),
        ("manual-qa", "The menu on a phone", ("manual", False)),
        ("test-menu", "Add tests for the menu", ("change", False)),
        ("manual-test", "Write a guide for testers", ("change", False)),
    ],
)
def test_a_cursor_todos_id_tells_that_it_only_checks(tmp_path, id, content, reading):
    (task,) = read(tmp_path, f"---\ntodos:\n  - id: {id}\n    content: {content}\n---\n", "cursor").tasks
    assert (task.kind, task.may_change_nothing) == reading
