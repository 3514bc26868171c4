"""The runs that the crash campaign interrupts: each way of landing, and each kind of write-back."""

import json
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass

from support import workflows
from support.shop import UNATTENDED, note, task

SUITE = (
    'test = "test -f shop/cart.py && test ! -e notes/broken"\n'
    "checks = []\nsetup = []\ntest_jobs = 2\nmutants = 0\n"
)

# Each call leaves a file of its own and a stray child. T1 breaks the suite first, if the scenario says so.
AGENT = """
log() { echo "$2" >> "$TRIAL/$1"; }
log calls "$PLANPROOF_TASK:$PLANPROOF_PHASE:$PLANPROOF_ATTEMPT"
cat > /dev/null
if [ "$PLANPROOF_PHASE" = review ]; then echo '{"verdict": "approve", "findings": []}'; exit; fi
name="notes/$PLANPROOF_TASK/$$.txt"
if [ "$PLANPROOF_PHASE" = examine ]; then name="tests/$$.txt"; fi
mkdir -p "${name%/*}" && echo work > "$name" && log written "$name" || exit 1
if [ -e clash ]; then echo both > clash; fi
sleep 600 > /dev/null 2>&1 &
echo halfway
if [ -e stumble ] && [ "$PLANPROOF_TASK:$PLANPROOF_ATTEMPT" = T1:1 ]
then touch notes/broken
else rm -f notes/broken
fi
"""
FORMATTER = """#!/bin/sh
for file in $(git diff --cached --name-only -- notes); do echo formatted > "$file"; done
"""


@dataclass(frozen=True)
class Scenario:
    prepare: Callable
    arguments: tuple[str, ...]
    recorded: Callable
    """Asserts that the plan's own files say all is done."""
    branch: str = "planproof/plan"
    tasks: tuple[str, ...] = ("T1", "T2")
    dirty: frozenset[str] = frozenset()
    """What `git status` lists in the end."""
    exit_code: int = 0
    command: str = "run"


def _plan(*ids):
    tasks = (task(id, "Depends on: none", text="- [ ] Write it") for id in ids)
    return {"plan.md": "# Plan: Notes\n\n" + "".join(tasks)}


def _committed(*ids, **files):
    return lambda shop: shop.commit(_plan(*ids) | files)


def _chained(shop):
    tasks = task("T1", text="- [ ] Write it") + task("T2", "Depends on: T1", text="- [ ] Write more")
    shop.commit({"plan.md": f"# Plan: Notes\n\n{tasks}", "stumble": ""})


def _hooked(shop):
    config = SUITE.replace("setup = []", 'setup = ["echo made > by-set-up; echo halfway"]')
    shop.commit(_plan("T1") | {"planproof.toml": config})
    shop.write({".git/hooks/pre-commit": FORMATTER})
    (shop.repo / ".git/hooks/pre-commit").chmod(0o755)


def _finished_and_behind(shop):
    """A finished run, which is checked out. Its second commit conflicts with what main has since."""
    shop.commit(_plan("T1", "T2"))
    shop.script({"T1:implement": [note("first")], "T2:implement": [{"write": {"clash": "ours\n"}}]})
    assert shop.run(*UNATTENDED).code == 0 and shop.cli("clean").code == 0
    shutil.rmtree(shop.env["XDG_CACHE_HOME"])
    shop.commit({"clash": "theirs\n", "README.md": "Moved\n"})
    shop.git("switch", "-q", "planproof/plan")


def _moved(shop, commits):
    _ticked_here(shop, commits)
    assert (shop.read("clash"), shop.read("README.md")) == ("both\n", "Moved\n")
    shown = shop.cli("status", "--json").json
    assert (shown["state"], [each["commit"] for each in shown["tasks"]]) == ("done", commits), shown
    assert shop.git("for-each-ref", "refs/planproof/synced/") and not shown["sync"]


def _ticked(text):
    assert "[x]" in text and "[ ]" not in text, text


def _ticked_on_branch(shop, commits):
    _ticked(shop.git("show", "planproof/plan:plan.md"))


def _ticked_here(shop, commits):
    _ticked(shop.read("plan.md"))


def _optimizer(shop):
    items = (workflows.item(n, id=f"T{n}", files=[f"notes/T{n}/"], verify="true") for n in (1, 2))
    workflows.optimizer(shop, *items, config=SUITE)


def _logged(shop, commits):
    log = json.loads(shop.read(".pytest-optimizer/execution-log.json"))
    assert [entry["commit_sha"] for entry in log] == commits, log
    assert json.loads(shop.read(".pytest-optimizer/state.json"))["last_applied_index"] == 1


def _tasks_json(shop):
    shop.commit({"planproof.toml": f'{SUITE}tests = "optional"\n'})
    workflows.tasks_json(shop, workflows.micro_task("T1", files=["notes/T1/"]))


def _completed(shop, commits):
    (entry,) = json.loads(shop.read("tasks.json"))["tasks"]
    assert (entry["status"], entry["commit_sha"]) == ("completed", *commits), entry
    assert len(re.findall("Completed T1", shop.read("claude-progress.txt"))) == 1


def _pwk(shop):
    shop.commit({"planproof.toml": f'{SUITE}tests = "optional"\n'})
    workflows.pwk(shop, workflows.requirement(1, "Notes"))


def _in_progress_file(shop, commits):
    assert "✅ done" in shop.read(workflows.PROGRESS)


_ALONE = ("plan.md", "--review", "none")
_HERE = ("--land", "current")
_THREE = ("T1", "T2", "T3")

SCENARIOS = {
    "serial": Scenario(_committed("T1", "T2", stumble=""), _ALONE, _ticked_on_branch),
    "ahead": Scenario(_chained, (*_ALONE, "--ahead"), _ticked_on_branch),
    "parallel": Scenario(_committed(*_THREE), (*_ALONE, "--jobs", "3"), _ticked_on_branch, tasks=_THREE),
    "parallel-in-place": Scenario(
        lambda shop: shop.write(_plan("T1", "T2")),
        (*_ALONE, *_HERE, "--jobs", "2"),
        _ticked_here,
        branch="main",
        dirty=frozenset({"plan.md"}),
    ),
    "hooks-and-review": Scenario(_hooked, ("plan.md", *_HERE), _ticked_here, branch="main", tasks=("T1",)),
    "examined": Scenario(_committed("T1"), (*_ALONE, "--examine"), _ticked_on_branch, tasks=("T1",)),
    "sync": Scenario(_finished_and_behind, _ALONE, _moved, command="sync"),
    "optimizer": Scenario(_optimizer, (workflows.OPTIMIZER,), _logged, branch="main"),
    "tasks-json": Scenario(
        _tasks_json,
        ("tasks.json",),
        _completed,
        branch="main",
        tasks=("T1",),
        dirty=frozenset({"tasks.json", "claude-progress.txt", "claude-progress.jsonl", ".tasks.lock"}),
    ),
    "pwk": Scenario(
        _pwk,
        (workflows.PWK,),
        _in_progress_file,
        branch="tax",
        tasks=("", "1"),  # the plan's documents are committed first
        dirty=frozenset({workflows.PROGRESS}),
        exit_code=3,  # for want of a feature acceptance test
    ),
}


def _half_run(shop, forge):
    shop.commit(_plan("T1", "T2"))
    shop.git("push", "-q", "origin", "main")
    shop.script({"T1:implement": [note("first")], "T2:implement": [note("second")]})
    assert shop.run(*UNATTENDED, "--only", "T1").code == 0 and shop.cli("clean").code == 0


def _drafted_then_finished_and_synced(shop, forge):
    _half_run(shop, forge)
    assert forge.cli("pr", "--yes").code == shop.run(*UNATTENDED).code == 0
    shop.commit({"README.md": "Moved\n"})
    shop.git("push", "-q", "origin", "main")
    assert shop.cli("sync", "--review", "none").code == shop.cli("clean").code == 0


def _reviewed(shop, forge):
    _half_run(shop, forge)
    assert forge.cli("pr", "--yes").code == 0
    forge.comment("notes/first.txt", "Say more.")
    forge.check("lint", "Too short.")


def _is_draft(shop, pull):
    assert pull["draft"] and "1 of 2" in pull["body"], pull


def _is_ready(shop, pull):
    assert not pull["draft"] and "2 of 2" in pull["body"], pull


def _taken_once(shop, pull):
    ids = [each["id"].partition("-")[0] for each in shop.cli("status", "--json").json["tasks"]]
    assert ids == ["T1", "T2", "review", "check"], ids


PR_SCENARIOS = {
    "open": Scenario(_half_run, ("--yes",), _is_draft, command="pr"),
    "update": Scenario(_drafted_then_finished_and_synced, ("--yes",), _is_ready, command="pr"),
    "feedback": Scenario(_reviewed, ("--feedback",), _taken_once, command="pr"),
}
"""Each is prepared with a forge too, and what it has `recorded` is checked on the pull request."""
