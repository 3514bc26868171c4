import contextlib
import json as plain_json
import random
import re

import pytest
from msgspec import json
from msgspec.structs import replace
from support import workflows
from support.plan_samples import MARKDOWN, SAMPLES, finished_text, read, write

from planproof.markdown.document import Document
from planproof.model.errors import PlanproofError
from planproof.plans.load import load_plan
from planproof.plans.table import format_named
from planproof.views.plan import describe_plan

SUMMARY = SAMPLES["gsd"].path.replace("PLAN", "SUMMARY")
OUR_SUMMARY = "Carried out and verified by Planproof.\n- **Add café 1** - \n- **Add café 2** - \n"
SAVED_AS = [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
SCRAPS = [
    *'\n\t `*[]{}:,|>#\\"\x0c\u2028',
    *[
        "```\n",
        "- [ ] ",
        "- [x]",
        "\n## Task 1: ",
        "\n- Files: ",
        "\n- Depends on: ",
        "\nRun: `",
        "<!--",
        "\n---\n",
    ],
    *["\nExpected: FAIL", "\n|a|b|\n|-|-|\n|", "\\ud83d", "\n    ", "\n1. "],
]
JSON_VALUES = ["null", "[]", "{}", "7", '""', "[[1], {}]", '{"id": []}', "true"]


def mutated(text, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(text) + 1)
        values = list(re.finditer(r'(?<=: )(?:"[^"\n]*"|\w+|\[\])', text)) if text.startswith("{") else []
        if values and chance.random() < 0.8:
            value = chance.choice(values)
            text = text[: value.start()] + chance.choice(JSON_VALUES) + text[value.end() :]
        elif chance.random() < 0.3:
            text = text[:start] + text[chance.randrange(len(text) + 1) :]
        else:
            text = text[:start] + chance.choice(SCRAPS) + text[start + chance.randint(0, 2) :]
    return text


def assert_marking_changes_only_the_status(root, format, data, before):
    after_data = format_named(before.format).mark(data, before.tasks[-1:])
    after = read(root, after_data, format)
    assert after.digest == before.digest
    assert [(task.id, task.title, task.text) for task in after.tasks] == [
        (t.id, t.title, t.text) for t in before.tasks
    ]
    assert [task.status for task in after.tasks[:-1]] == [task.status for task in before.tasks[:-1]]
    assert format_named(before.format).mark(after_data, before.tasks[-1:]) == after_data


@pytest.mark.parametrize("format", SAMPLES)
def test_a_mutated_plan_is_read_or_refused_and_marking_it_changes_only_the_status(tmp_path, format):
    chance, readable = random.Random(format), 0
    for _ in range(60):
        data = mutated(SAMPLES[format].text, chance).encode()
        plan = None
        with contextlib.suppress(PlanproofError):
            plan = read(tmp_path, data, format)
        if plan:
            readable += 1
            assert describe_plan(plan)
            assert json.encode(plan)
            assert_marking_changes_only_the_status(tmp_path, format, data, plan)
    assert readable > 20


@pytest.mark.parametrize(("encoding", "ending"), SAVED_AS)
@pytest.mark.parametrize("format", SAMPLES)
def test_however_it_is_saved_it_reads_the_same_and_keeps_every_other_byte(tmp_path, format, encoding, ending):
    text = SAMPLES[format].text
    clean = read(tmp_path, text, format)
    assert (clean.format, tuple(task.id for task in clean.tasks)) == (format, SAMPLES[format].ids)
    data = text.replace("\n", ending).encode(encoding)
    assert read(tmp_path, data, format) == clean

    after = format_named(format).mark(data, clean.tasks)
    assert after == finished_text(format).replace("\n", ending).encode(encoding)
    summary = {SUMMARY: "It is done."} if format == "gsd" else None
    assert read(tmp_path, after, format, summary) == replace(
        clean, tasks=tuple(replace(t, status="done") for t in clean.tasks)
    )


OPEN_ITEMS = [
    *(f"{indent}{bullet} [ ] Zebra stripes" for indent in ("", "  ", "    ") for bullet in ("-", "*", "1.")),
    *("- [~] Zebra stripes", "  - [-] Zebra stripes", "- [ ] 9.9 Zebra stripes", "- [ ] T099 Zebra stripes"),
    *("- [WIP] 9.9 Zebra stripes", "[ ] Zebra stripes", "### [ ] Zebra stripes", "> - [ ] Zebra stripes"),
    *("\n| [ ] | Zebra stripes |\n|---|---|\n", "\n## Later\n\n- [ ] Zebra stripes\n"),
    *("\n## Task 9: Zebra stripes\n", "\n### Task 9: Zebra stripes\n"),
    '<task type="auto"><name>Zebra stripes</name></task>',
]


def assert_accounted_for(plan, text):
    line = text[: text.index("Zebra")].count("\n") + 1
    left = [task for task in plan.tasks if task.status not in ("done", "skipped")]
    in_a_task = any("Zebra" in task.title + task.text for task in left)
    if "Task 9" in text:  # a heading has no status of its own, so it may be part of a finished task
        in_a_task = any("Zebra" in f"{task.title} {task.text}" for task in plan.tasks)
    reported = [remark.line for remark in (*plan.unplaced, *plan.set_aside, *plan.warnings, *plan.faults)]
    assert in_a_task or line in reported, text
    assert bool(plan.unfinished) == bool(plan.unplaced)
    assert in_a_task or f"line {line}: " in describe_plan(plan)


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("format", MARKDOWN)
def test_an_open_item_added_anywhere_is_in_an_open_task_or_is_reported(tmp_path, format, finished):
    chance = random.Random(f"{format} {finished}")
    lines = (finished_text(format) if finished else SAMPLES[format].text).split("\n")
    summary = {SUMMARY: OUR_SUMMARY} if finished else None
    visible = [number for number, _ in Document("\n".join(lines), "plan").text_lines]
    refusals = []
    for item in OPEN_ITEMS:
        place = chance.choice(visible) - 1
        text = "\n".join([*lines[:place], item, *lines[place:]])
        try:
            assert_accounted_for(read(tmp_path, text, format, summary), text)
        except PlanproofError as error:  # beneath `Depends on:`, it is taken for the name of a task
            refusals.append(error.cause)
    assert all("Zebra" in cause for cause in refusals)


@pytest.mark.parametrize("format", MARKDOWN)
def test_an_open_todo_in_the_front_matter_is_a_task_whatever_the_format(tmp_path, format):
    body = finished_text(format)
    todo = "  - id: z\n    content: Zebra stripes\n    status: pending\n"
    if format == "cursor":
        text = body.replace("todos:\n", f"todos:\n{todo}")
    else:
        text = f"---\ntodos:\n{todo}" + (body[4:] if body.startswith("---") else f"---\n{body}")
    assert_accounted_for(read(tmp_path, text, format), text.replace("id: z", "Zebra"))


@pytest.mark.parametrize("status", ["pending", "in-progress", "wip"])
@pytest.mark.parametrize("place", [0, 1])
def test_an_open_subtask_of_a_finished_task_master_task_is_reported(tmp_path, place, status):
    data = plain_json.loads(finished_text("taskmaster"))
    data["master"]["tasks"][place]["subtasks"].append({"title": "Zebra stripes", "id": 2, "status": status})
    text = plain_json.dumps(data, indent=1).replace('{\n      "title": "Zebra', '{"title": "Zebra')
    assert_accounted_for(read(tmp_path, text, "taskmaster"), text)


@pytest.mark.parametrize(
    ("format", "path", "text"),
    [
        (
            "pwk",
            workflows.PWK,
            "# Implementation Plan: tax\n\n" + workflows.requirement(1, "Tax") + workflows.ACCEPTANCE,
        ),
        ("improve", workflows.IMPROVE, workflows.improve_plan("001", "1234567")),
    ],
    ids=["pwk", "improve"],
)
def test_an_open_item_added_anywhere_in_a_workflows_plan_is_accounted_for(tmp_path, format, path, text):
    chance, lines = random.Random(format), text.split("\n")
    visible = [number for number, _ in Document(text, "plan").text_lines]
    for item in OPEN_ITEMS:
        place = chance.choice(visible)
        longer = "\n".join([*lines[:place], item, *lines[place:]])
        write(tmp_path, {path: longer})
        plan = load_plan(tmp_path, path, cwd=tmp_path)
        assert plan.format == format
        assert_accounted_for(plan, longer)


@pytest.mark.parametrize("format", ["ralph-prd", "taskmaster", "tasks-json", "pytest-optimizer"])
def test_an_open_entry_added_at_each_place_of_a_json_plan_is_an_open_task(tmp_path, format):
    path, key, entry = {
        "ralph-prd": ("prd.json", "userStories", lambda n: {"id": n, "passes": n != 9}),
        "taskmaster": (
            "tasks/tasks.json",
            "tasks",
            lambda n: {"id": n, "title": "A", "dependencies": []},
        ),
        "tasks-json": ("tasks.json", "tasks", lambda n: workflows.micro_task(f"T{n}")),
        "pytest-optimizer": (workflows.OPTIMIZER, None, workflows.item),
    }[format]
    design = {"design": "design.md"} if format == "tasks-json" else {}
    new = entry(9) | {"title": "Zebra", "commit": {"subject": "Zebra"}}
    for listed in ([new, entry(1), entry(2)], [entry(1), new, entry(2)], [entry(1), entry(2), new]):
        write(tmp_path, {path: plain_json.dumps({key: listed} | design if key else listed)})
        plan = load_plan(tmp_path, path, cwd=tmp_path)
        assert plan.format == format
        assert [task.status for task in plan.tasks if "Zebra" in task.title] == ["pending"]
