"""What a release stored opens whole. The files under released/ are never regenerated."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from released import journals, product, stored_types
from released.journals import RELEASES, snapshot
from support.simulation import Simulation, job

JOURNALS = [path for release in RELEASES for path in sorted(release.glob("*.jsonl"))]
FIRST = journals.FOLDER / "0.1.0"
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def test_a_run_of_schema_1_stands_where_it_stood_and_can_be_finished(tmp_path):
    with closing(sqlite3.connect(tmp_path / "journal.db")) as database:
        database.executescript((Path(__file__).with_name("released") / "schema-1.sql").read_text())
    run = Simulation(job("unused"))
    run.state, run.entries = product.reopen(tmp_path, "plan.md")
    assert run.statuses == ["done", "done", "done", "skipped", "done", "running"]
    assert [task.attempts for task in run.result().tasks] == [2, 2, 1, 0, 1, 1]
    assert (run.task("B").overridden, run.result().usage.tokens) == ("known bug", 135)
    assert run.due()["F implement"].feedback.text == "shorter"
    run.run()
    run.decide("approve", "F")
    assert run.run().state == "done"


@pytest.mark.parametrize("path", JOURNALS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_entry_folds_to_the_released_result_and_agenda(path):
    if mismatch := journals.first_mismatch(path, snapshot(path.parent, "types")):
        pytest.fail(mismatch, pytrace=False)


@each_release
def test_stored_tags_names_and_defaults_remain(release):
    breaches = list(stored_types.breaches(snapshot(release, "types"), stored_types.describe()))
    assert not breaches, "\n".join(breaches)


@each_release
def test_the_journals_cover_every_tag_decision_workflow_and_policy_field(release):
    types = snapshot(release, "types")
    events = [entry["event"] for path in release.glob("*.jsonl") for entry in journals.entries_of(path)]

    def recorded(tag, field):
        return [event[field] for event in events if event["type"] == tag]

    for path, values in {
        "entry.event": events,
        "entry.event<Started>.step": recorded("Started", "step"),
        "entry.event<Finished>.outcome": recorded("Finished", "outcome"),
    }.items():
        assert {f"type={value['type']}" for value in values} == set(types[path]["accepts"])
    decisions = types["entry.event<Decided>.decision"]["accepts"]
    assert set(map(repr, recorded("Decided", "decision"))) == set(decisions)
    rules = recorded("Pinned", "rules")
    workflows = {"native", "pytest-optimizer", "improve", "tasks-json", "pwk"}
    assert {each["plan"]["format"] for each in rules} >= workflows
    assert any(each.get("hosted") for each in rules)
    policy = "entry.event<Pinned>.rules.policy."
    fields = {path.removeprefix(policy) for path in types if path.startswith(policy)}
    assert {name for each in rules for name in each["policy"]} == fields


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        (lambda result: result.update(added_later=1), None),
        (lambda result: result.update(dry_run=False), None),
        (lambda result: result.update(dry_run=True), "result.dry_run"),
        (lambda result: result["tasks"][0].update(title="Other"), 'released: "Build T1"'),
        (lambda result: result.pop("branch"), "result.branch"),
    ],
)
def test_an_added_field_is_tolerated_and_a_changed_or_lost_one_is_shown(monkeypatch, change, shown):
    def altered(entries):
        for result, live, steps in product.replay(entries):
            change(result)
            change(live)
            yield result, live, steps

    monkeypatch.setattr(journals, "replay", altered)
    mismatch = journals.first_mismatch(FIRST / "native.jsonl", snapshot(FIRST, "types"))
    assert (shown in mismatch and '"Pinned"' in mismatch) if shown else mismatch is None


@pytest.mark.parametrize(
    ("fields", "breach"),
    [
        ({"a.x": {"accepts": ["int", "str"], "default": 0}, "a.y": {"accepts": ["int"], "default": 0}}, ""),
        ({}, "is gone"),
        ({"a.x": {"accepts": ["str"], "default": 0}}, "no longer accepts"),
        ({"a.x": {"accepts": ["int"], "default": 1}}, "had the default"),
        ({"a.x": {"accepts": ["int"], "default": 0}, "a.y": {"accepts": ["int"]}}, "has no default"),
    ],
)
def test_a_stored_type_may_only_grow(fields, breach):
    found = "".join(stored_types.breaches({"a.x": {"accepts": ["int"], "default": 0}}, fields))
    assert breach in found
    assert bool(found) == bool(breach)
