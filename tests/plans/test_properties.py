import contextlib
import random
import re

import pytest
from msgspec import json
from msgspec.structs import replace
from support.plan_samples import SAMPLES, read

from planproof.model.errors import PlanproofError
from planproof.plans.table import format_named
from planproof.views.plan import describe_plan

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

    box = "[X]" if format == "spec-kit" else "[x]"
    done = (
        text.replace("[ ]", box).replace('"passes": false', '"passes": true').replace('"pending"', '"done"')
    )
    after = format_named(format).mark(data, clean.tasks)
    assert after == done.replace("\n", ending).encode(encoding)
    assert read(tmp_path, after, format) == replace(
        clean, tasks=tuple(replace(t, status="done") for t in clean.tasks)
    )
