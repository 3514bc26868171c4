import fcntl
import json
from types import SimpleNamespace

import pytest
from support.workflows import NOON, SECRET, SHA, Loaded, micro_task, outcome, tasks_json

from planproof.model.errors import PlanproofError
from planproof.plans import records


def recorded(shop):
    return json.loads(shop.read("tasks.json"))["tasks"]


def test_a_task_is_read_with_its_size_decisions_and_verification(shop):
    first = micro_task("T001", annotations=["Whole cents."], description=None, depends_on=None, files=[])
    tasks_json(shop, first, micro_task("T002", scope="M", depends_on=["T001"], status="in_progress"))
    small, medium = Loaded(shop, "tasks.json").tasks
    assert "already made. Follow them:\n- Whole cents." in small.text
    assert (small.files, small.checkpoints, small.verify[0].command) == (None, None, "test -d shop")
    assert (medium.checkpoints, medium.depends_on, medium.status) == ("spec", ("T001",), "running")


def test_a_large_task_shows_its_red_tests_too(shop):
    tasks_json(shop, micro_task("T001", scope="L"))
    assert Loaded(shop, "tasks.json").task.checkpoints == "spec"


def test_an_unknown_word_or_a_missing_key_is_named_with_its_line(shop):
    tasks_json(shop, micro_task("T001", status="finished", scope="XL"))
    faults = Loaded(shop, "tasks.json").plan.faults
    assert [(fault.line, fault.text.split()[-1]) for fault in faults] == [(8, "'finished'."), (7, "'XL'.")]
    tasks_json(shop, {"id": "T001"})
    with pytest.raises(PlanproofError, match=r"tasks\.json:4: .*`title`"):
        Loaded(shop, "tasks.json")


def test_success_is_recorded_once_and_leaves_the_approval_standing(shop):
    tasks_json(
        shop, micro_task("T001", attempt_count=0, retry_history=[], commit_sha=None), micro_task("T002")
    )
    before = Loaded(shop, "tasks.json")
    before.write_back(outcome("T001", "running"))
    assert recorded(shop)[0]["status"] == "in_progress"
    before.write_back(
        outcome("T001", "done", passes=2, selfcheck=(f"logs {SECRET}",), red_to_green=("a", "b"))
    )
    first, second = recorded(shop)
    assert (first["status"], first["commit_sha"], first["duration_seconds"]) == ("completed", SHA, 60)
    assert [(t["attempt"], t["outcome"]) for t in first["retry_history"]] == [(1, "failure"), (2, "success")]
    assert (first["attempt_count"], first["tests_written"], len(first["cove_findings"])) == (2, 2, 1)
    assert second == micro_task("T002")
    assert SECRET not in shop.read("tasks.json")
    assert (
        shop.read("claude-progress.txt")
        == f"[2026-01-12T12:01:00Z] Completed T001: Build T001 (commit: {SHA})\n"
    )
    event = json.loads(shop.read("claude-progress.jsonl"))
    assert (event["action"], event["task_id"], event["phase"], event["track"]) == (
        "task_complete",
        "T001",
        "execute",
        2,
    )
    assert Loaded(shop, "tasks.json").plan.digest == before.plan.digest


def test_a_crash_before_the_logs_heals(shop):
    tasks_json(shop, micro_task("T001"))
    Loaded(shop, "tasks.json").write_back(outcome("T001", "done"))
    shop.write({"claude-progress.txt": "an older line"})
    Loaded(shop, "tasks.json").write_back(outcome("T001", "done"))
    assert len(shop.read("claude-progress.txt").splitlines()) == 2
    assert recorded(shop)[0]["attempt_count"] == 1


def test_a_retry_adds_to_the_history_of_a_failure(shop):
    tasks_json(shop, micro_task("T001"))
    failed = outcome("T001", "failed", passes=2, reason="still red")
    Loaded(shop, "tasks.json").write_back(failed)
    assert (recorded(shop)[0]["status"], recorded(shop)[0]["failure_reason"]) == ("blocked", "still red")
    loaded = Loaded(shop, "tasks.json")
    loaded.write_back(outcome("T001", "pending", history=failed.history))
    assert recorded(shop)[0]["status"] == "pending"
    later = outcome("T001", "done", at=NOON + 600).history
    loaded.write_back(outcome("T001", "done", history=failed.history + later))
    assert [t["outcome"] for t in recorded(shop)[0]["retry_history"]] == ["failure", "2pass_limit", "success"]


def test_what_another_session_wrote_meanwhile_is_kept(shop):
    tasks_json(shop, *map(micro_task, ("T001", "T002", "T003")))
    loaded = Loaded(shop, "tasks.json")
    others = [micro_task("T002", status="in_progress"), micro_task("T003", status="skipped")]
    tasks_json(shop, micro_task("T001"), *others)
    loaded.write_back(outcome("T001", "done"), selected=("T001",))
    assert recorded(shop)[1:] == others


def test_a_task_of_a_new_split_does_not_inherit_the_outcome_of_its_id(shop):
    tasks_json(shop, micro_task("T001"))
    loaded = Loaded(shop, "tasks.json")
    tasks_json(shop, micro_task("T001", title="Something else"))
    loaded.write_back(outcome("T001", "done"))
    assert recorded(shop)[0]["status"] == "pending"


def test_the_file_is_written_under_its_lock(shop, monkeypatch):
    tasks_json(shop, micro_task("T001"))
    written = []

    def write(path, data):
        with (shop.repo / ".tasks.lock").open() as lock, pytest.raises(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        written.append(path.name)
        path.write_bytes(data)

    monkeypatch.setattr(records, "write_atomically", write)
    Loaded(shop, "tasks.json").write_back(outcome("T001", "running"))
    assert written == ["tasks.json"]


def test_from_a_linked_worktree_the_main_checkouts_copy_wins(shop):
    tasks_json(shop, micro_task("T001"), micro_task("T002"))
    linked = SimpleNamespace(repo=shop.root / "linked")
    shop.git("worktree", "add", "-q", str(linked.repo))
    tasks_json(shop, micro_task("T001", status="completed"), micro_task("T002"))
    loaded = Loaded(linked, "tasks.json")
    assert loaded.statuses == ["done", "pending"]
    loaded.write_back(outcome("T002", "running"))
    assert recorded(shop)[1]["status"] == "in_progress"


@pytest.mark.parametrize(
    ("written", "commands"),
    [
        ("`pytest -q`", ["pytest -q"]),
        ("`./my-check`", ["./my-check"]),
        ("Run `pytest -q` and `ruff check .`", ["pytest -q", "ruff check ."]),
        ('test "`cat VERSION`" = 2', ['test "`cat VERSION`" = 2']),
        ("Manual release checklist", ["Manual release checklist"]),
    ],
)
def test_a_command_is_taken_out_of_its_backticks(shop, written, commands):
    tasks_json(shop, micro_task("T001", verification={"command": written, "expected": "pass"}))
    assert [check.command for check in Loaded(shop, "tasks.json").task.verify] == commands


@pytest.mark.parametrize(
    ("written", "files", "has_red"),
    [
        (["shop/a.py (new)", "b.py, `c.py`", "Tax works"], ("shop/a.py", "b.py", "c.py", "Tax works"), True),
        (["README.md", "docs/", "Docs build"], ("README.md", "docs/", "Docs build"), False),
        (["README.md", "shop/a.py"], ("README.md", "shop/a.py"), True),
        (["requirements.txt"], ("requirements.txt",), True),
    ],
)
def test_plain_paths_are_read_and_documents_need_no_red(shop, written, files, has_red):
    tasks_json(shop, micro_task("T001", scope="M", files=written))
    task = Loaded(shop, "tasks.json").task
    assert task.files == files
    assert (task.tests, task.checkpoints) == ((None, "spec") if has_red else ("optional", None))


def test_the_design_is_given_to_every_task_or_its_absence_is_said(shop):
    def plan(design):
        shop.write({"tasks.json": json.dumps({"design": design, "tasks": [micro_task("T001")]})})
        return Loaded(shop, "tasks.json").plan

    shop.write({"docs/tax.md": "Rates are whole percents.\n", "../outside.md": "Private.\n"})
    assert "Rates are whole percents." in plan("docs/tax.md").context
    for name in ("../outside.md", "gone.md"):
        assert plan(name).context == ""
        assert name in plan(name).warnings[0].text


@pytest.mark.parametrize(("command", "tests"), [("`grep -q tax README.md`", "optional"), ("pytest", None)])
def test_with_no_files_the_command_shows_whether_a_task_is_about_documents(shop, command, tests):
    tasks_json(shop, micro_task("T001", files=[], verification={"command": command, "expected": "pass"}))
    assert Loaded(shop, "tasks.json").task.tests == tests
