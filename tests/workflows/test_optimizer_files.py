import json
import subprocess
import sys
from pathlib import Path

import pytest
from support.workflows import OPTIMIZER, SECRET, SHA, Loaded, item, optimizer, outcome

from planproof.model.errors import PlanproofError
from planproof.model.judgement import GateResult, Timing
from planproof.plans.load import only_plan

LOG, STATE = ".pytest-optimizer/execution-log.json", ".pytest-optimizer/state.json"
BASELINE = ".pytest-optimizer/baseline.json"


def edit(shop, name, **values):
    shop.write({name: json.dumps(json.loads(shop.read(name)) | values)})


def point(shop):
    return json.loads(shop.read(STATE))["last_applied_index"]


def test_a_plan_in_the_users_cache_is_found_by_the_files_it_names(shop):
    cache = Path(shop.env["HOME"], ".cache/pytest-optimizer")
    optimizer(shop, item(1, files=["tests/test_cart.py"]), folder=str(cache / "ours"))
    optimizer(shop, item(1, files=["tests/test_other.py"]), folder=str(cache / "theirs"))
    assert only_plan(shop.repo).path == str(cache / "ours/plan.json")


def test_a_missing_baseline_and_a_stray_file_are_refused(shop):
    optimizer(shop)
    Loaded(shop, OPTIMIZER).check()
    shop.write({"notes.txt": "mine"})
    with pytest.raises(PlanproofError, match=r"not clean: notes\.txt"):
        Loaded(shop, OPTIMIZER).check()
    shop.write({BASELINE: None})
    with pytest.raises(PlanproofError, match=r"baseline\.json is missing"):
        Loaded(shop, OPTIMIZER).check()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        (OPTIMIZER, '[\n{"order": 1,\n', r"plan\.json:3: not valid JSON"),
        (OPTIMIZER, json.dumps([item(1, files="a.py")], indent=1), r"plan\.json:8: .*array.*\[0\]\.files"),
        (OPTIMIZER, '[{"order": 1}]', r"plan\.json:1: .*missing required field `id`"),
        (STATE, '{\n"last_applied_index": "two"}', r"state\.json:2: .*last_applied_index"),
        (LOG, "{}", r"execution-log\.json:1: .*array"),
    ],
)
def test_a_broken_file_is_named_with_its_place(shop, name, text, message):
    optimizer(shop)
    shop.write({name: text})
    with pytest.raises(PlanproofError, match=message):
        Loaded(shop, OPTIMIZER)


def test_an_item_gets_its_instruction_from_the_message_the_heuristic_and_the_evidence(shop):
    optimizer(shop, item(2, heuristic="H27"), item(1, heuristic="H10"))
    shop.write({".pytest-optimizer/hypotheses.json": '[{"id": "H10-wait1", "evidence": "set up 40 times"}]'})
    widen, typing = Loaded(shop, OPTIMIZER).tasks
    assert all(words in widen.text for words in ("why: it idles", "Widen the scope", "set up 40 times"))
    assert widen.files == widen.changes_tests == ("tests/test_w1.py",)
    assert (widen.types_cover, typing.types_cover) == ((), ("tests/test_w2.py",))


def test_what_the_skill_left_half_way_is_picked_up(shop):
    optimizer(shop, *map(item, (1, 2, 3, 4)))
    edit(shop, STATE, last_applied_index=0)
    entries = [
        {"order": 1, "id": "H33-wait1", "applied": False, "skip_reason": "red"},
        {"order": 2, "id": "H33-wait2", "applied": False, "skip_reason": "only a dry run"},
        {"order": 3, "id": "H33-wait3", "applied": True, "commit_sha": "abc1234"},
    ]
    shop.write({LOG: json.dumps(entries)})
    loaded = Loaded(shop, OPTIMIZER)
    assert loaded.statuses == ["failed", "pending", "done", "pending"]
    loaded.write_back()
    assert json.loads(shop.read(LOG)) == entries


def test_the_resume_point_of_an_earlier_plan_is_ignored(shop):
    optimizer(shop)
    edit(shop, STATE, last_applied_index=1)
    shop.write({LOG: '[{"order": 2, "id": "H10-older", "applied": true, "commit_sha": "abc1234"}]'})
    loaded = Loaded(shop, OPTIMIZER)
    assert loaded.statuses == ["pending"] * 3
    assert loaded.plan.warnings


def test_the_log_and_the_state_stay_within_their_schemas(shop):
    optimizer(shop)
    loaded, before = Loaded(shop, OPTIMIZER), shop.read(STATE)
    done = outcome("H33-wait1", "done", gates=(GateResult("suite", "pass"),))
    failed = outcome("H33-wait2", "failed", reason=f"saw\n{SECRET}", gates=(GateResult("suite", "fail"),))
    loaded.write_back(done)
    loaded.write_back(done, failed, outcome("H33-wait3", "running"))
    first, second = json.loads(shop.read(LOG))
    assert (
        first.keys()
        == second.keys()
        == {"order", "id", "applied", "verify", "commit_sha", "skip_reason", "ts"}
    )
    assert (first["applied"], first["commit_sha"], first["verify"]) == (True, SHA, {"passed": True})
    assert (second["applied"], second["commit_sha"], second["verify"]) == (False, None, {"passed": False})
    assert second["skip_reason"].startswith("saw ")
    assert SECRET not in second["skip_reason"]
    assert shop.read(STATE) == before.replace('"phase": "plan"', '"phase": "execute"').replace("-1", "1")
    again = Loaded(shop, OPTIMIZER)
    assert (again.statuses, again.plan.digest) == (["done", "failed", "pending"], loaded.plan.digest)


def test_a_crash_between_the_log_and_the_state_heals(shop):
    optimizer(shop, item(1))
    before = shop.read(STATE)
    Loaded(shop, OPTIMIZER).write_back(outcome("H33-wait1", "done"))
    shop.write({STATE: before})
    Loaded(shop, OPTIMIZER).write_back(outcome("H33-wait1", "done"))
    assert (len(json.loads(shop.read(LOG))), point(shop)) == (1, 0)
    assert json.loads(shop.read(STATE))["completed"]["execute"]


@pytest.mark.parametrize(("selected", "expected"), [(("H33-wait2",), -1), (("H33-wait2", "H33-wait3"), 1)])
def test_only_leaves_earlier_items_to_come_and_from_does_not(shop, selected, expected):
    optimizer(shop)
    Loaded(shop, OPTIMIZER).write_back(outcome("H33-wait2", "done"), selected=selected)
    assert point(shop) == expected


def test_the_baseline_gives_the_noise_band_and_shows_another_machine(shop):
    optimizer(shop)
    timing = Loaded(shop, OPTIMIZER).plan.timing
    assert (timing.median, timing.noise, timing.runs, timing.same_machine) == (9, 6, 2, False)
    edit(shop, BASELINE, pytest_version=pytest.__version__, python=sys.version.split()[0])
    assert Loaded(shop, OPTIMIZER).plan.timing.same_machine
    edit(shop, STATE, memory_dir="/srv/elsewhere/.pytest-optimizer")
    assert not Loaded(shop, OPTIMIZER).plan.timing.same_machine


@pytest.mark.parametrize(
    ("after", "words"),
    [(6, "Total recovered: 4.00 s (40%)"), (9.5, "none; the difference is within"), (13, "3.00 s slower")],
)
def test_only_a_gain_beyond_the_noise_is_reported(shop, after, words):
    optimizer(shop)
    assert words in Loaded(shop, OPTIMIZER).closing(timing=Timing(10, after, 1, 5))


def test_the_offered_plugin_records_timings_and_is_ignored(shop):
    shop.write({OPTIMIZER: json.dumps([item(1)])})
    loaded = Loaded(shop, OPTIMIZER)
    loaded.format.take_offer(loaded.root, loaded.plan, 1)
    assert shop.git("status", "--porcelain") == ""
    command = [sys.executable, "-m", "pytest", "-p", "record_timings"]
    subprocess.run(command, cwd=shop.repo, env=shop.env | {"PYTHONPATH": ".pytest-optimizer"}, check=True)
    timings = json.loads(shop.read(".pytest-optimizer/timings.json"))
    assert "tests/test_cart.py::test_two" in {timing["nodeid"] for timing in timings}


def test_a_dependency_may_name_a_heuristic_or_lie_before_the_resume_point(shop):
    optimizer(shop, item(1), item(2, heuristic="H16"), item(3, depends_on=["H33-wait1", "H16"]))
    state = ".pytest-optimizer/state.json"
    assert Loaded(shop, OPTIMIZER).tasks[2].depends_on == ("H33-wait1", "H16-wait2")
    shop.write({state: shop.read(state).replace("-1", "0")})
    assert Loaded(shop, OPTIMIZER).tasks[2].depends_on == ("H16-wait2",)


def test_an_id_that_is_used_twice_is_named(shop):
    optimizer(shop, item(1), item(1))
    assert [fault.text for fault in Loaded(shop, OPTIMIZER).plan.faults] == [
        "The id H33-wait1 is used twice."
    ]
