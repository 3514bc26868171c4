"""Losses that the campaign's points do not reach: between runs, or at the agent's own hand."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.shop import NO_SUITE, PLANPROOF, UNATTENDED, alive, note, task, wait_until

from planproof.workspace.git.command import Git
from planproof.workspace.git.repository import Repository
from planproof.workspace.processes.processes import Processes


@pytest.fixture
def one(shop):
    shop.plan(task("T1"), config=NO_SUITE)
    return shop


def notes(shop):
    return shop.git("ls-tree", "--name-only", "planproof/plan:notes").split()


def saved(shop):
    return shop.git("log", "--format=", "--name-only", "--glob=refs/planproof/*")


def test_a_finished_turn_outlives_its_worktrees(shop):
    shop.plan(task("T1", "Checkpoints: full"), config=NO_SUITE)
    shop.script({"T1:implement": [note("a")]})
    assert shop.run(*UNATTENDED).code == 3
    shutil.rmtree(Path(shop.env["HOME"], ".cache"))
    assert shop.cli("approve").code == 0
    assert shop.run(*UNATTENDED).code == 0
    assert notes(shop) == ["a.txt"]
    assert len(shop.calls()) == 1


def test_files_that_git_no_longer_knows_are_saved_and_not_built_upon(one):
    one.script({"T1:implement": [note("half") | {"sh": f"rm README.md; {kill_the_runner(one)}"}]})
    assert one.run(*UNATTENDED).code == -9
    shutil.rmtree(one.repo / ".git/worktrees/agent-1")
    one.script({"T1:implement": [note("a")]})
    assert one.run(*UNATTENDED).code == 0
    assert notes(one) == ["a.txt"]
    assert "notes/half.txt" in saved(one)
    assert one.git("show", "planproof/plan:README.md")


def test_a_half_deleted_worktree_is_not_taken_for_the_agents_work(one):
    once = one.root / "once"
    one.script({"T1:implement": [note("a") | {"sh": f"test -e {once} || rm .git README.md; touch {once}"}]})
    assert one.run(*UNATTENDED, "--attempts", "1").code == 0
    assert notes(one) == ["a.txt"]
    assert one.git("show", "planproof/plan:README.md")


@pytest.mark.parametrize("mischief", ["rm .git", "rm .git && git init -q"])
def test_an_agent_that_only_cuts_its_link_to_the_repository_still_lands(one, mischief):
    one.script({"T1:implement": [note("a") | {"sh": mischief}]})
    assert one.run(*UNATTENDED).code == 0
    assert notes(one) == ["a.txt"]
    assert len(one.calls()) == 1


def test_an_agent_that_keeps_deleting_its_worktree_is_not_paid_for_ever(one):
    one.script({"T1:implement": [{"sh": 'rm -rf "$PWD"'}]})
    ran = one.run(*UNATTENDED)
    assert ran.code == 2
    assert "was deleted while it was in use" in ran.err
    assert len(one.calls()) == 3


def test_a_run_goes_on_when_its_journal_is_deleted_under_it(shop):
    shop.plan(task("T1"), task("T2"), config=NO_SUITE)
    wipe = {"sh": f"rm -rf '{shop.repo}/.git/planproof'"}
    shop.script({"T1:implement": [note("a") | wipe], "T2:implement": [note("b")]})
    assert shop.run(*UNATTENDED).code == 0
    assert shop.run(*UNATTENDED).statuses == ["done", "done"]
    assert shop.landed() == ["Build T1", "Build T2"]
    assert len(shop.calls()) == 2


def test_a_resume_waits_for_the_git_of_a_killed_runner(shop, tmp_path):
    began, ended = tmp_path / "began", tmp_path / "ended"
    runner = f"""
import os, pathlib
from planproof.workspace.git.command import Git
from planproof.workspace.processes.processes import Processes
Processes("owner", pathlib.Path({str(tmp_path / "ledger")!r})).end_orphans()
Git(pathlib.Path()).start("-c", "alias.slow=!touch {began}; sleep 0.5; touch {ended}", "slow")
os._exit(0)
"""
    subprocess.run(["python", "-c", runner], cwd=shop.repo, check=True)
    wait_until(began.exists)
    Processes("owner", tmp_path / "ledger").end_orphans()
    assert ended.exists()


def test_a_long_lived_git_that_dies_is_replaced(shop, monkeypatch):
    started, start = [], Git.start
    monkeypatch.setattr(Git, "start", lambda *args: started.append(start(*args)) or started[-1])
    repository = Repository.require(shop.repo)
    names = ["HEAD:no\nsuch file", "HEAD:shop", "", "HEAD:README.md"]
    for _ in range(2):
        assert repository.read(names) == [None, None, None, b"# Shop\n"]
        started[-1].kill()
        started[-1].wait()
    assert len(started) == 2


def test_a_lock_that_a_killed_git_left_on_an_attempt_is_no_obstacle(shop):
    shop.write({".git/refs/planproof/attempts/a.lock": ""})
    Repository.require(shop.repo).keep("attempts/a", shop.git("rev-parse", "HEAD"))
    assert shop.git("rev-parse", "refs/planproof/attempts/a") == shop.git("rev-parse", "HEAD")


def kill_the_runner(shop):
    return f"kill -9 $(basename '{shop.repo}'/.git/planproof/runs/*/processes/*.runner .runner)"


@pytest.mark.slow
@pytest.mark.parametrize("moved", ["repository", "cache"])
def test_a_killed_turn_goes_on_from_its_files_after_a_move(one, moved):
    pid = one.root / "pid"
    daemon = f"setsid sleep 300 > /dev/null 2>&1 & echo $! > {pid}"
    one.script({"T1:implement": [note("half") | {"sh": f"{daemon}; {kill_the_runner(one)}"}]})
    assert one.run(*UNATTENDED).code == -9
    if moved == "repository":
        one.repo = one.repo.rename(one.root / "moved")
    else:
        one.env["XDG_CACHE_HOME"] = str(one.root / "cache")
    one.script({"T1:implement": [note("a")]})
    assert one.run(*UNATTENDED).code == 0
    assert notes(one) == ["a.txt", "half.txt"]
    assert not alive(pid.read_text())
    assert one.git("worktree", "list").count("/agent-") == 1


@pytest.mark.slow
def test_clean_saves_a_moved_repositorys_work_and_leaves_the_original_of_a_copy_alone(one):
    one.script({"T1:implement": [note("half") | {"sh": kill_the_runner(one)}]})
    assert one.run(*UNATTENDED).code == -9
    original, one.repo = one.repo, shutil.copytree(one.repo, one.root / "copy")
    assert "Removed 0 worktrees" in one.cli("clean").out
    one.repo = original.rename(one.root / "moved")
    one.write({".git/planproof/journal.db": "damaged" * 100, ".git/planproof/journal.db-wal": None})
    assert one.cli("clean").code == 0
    assert "notes/half.txt" in saved(one)
    assert len(one.git("worktree", "list").splitlines()) == 1


def test_a_run_whose_output_nobody_reads_ends_as_it_would_have(one):
    one.script({"T1:implement": [note("a")]})
    reader, writer = os.pipe()
    os.close(reader)
    command = [PLANPROOF, "run", "plan.md", "--agent-cmd", one.agent, *UNATTENDED]
    done = subprocess.run(command, cwd=one.repo, env=one.env, stdout=writer, stderr=writer)
    os.close(writer)
    assert (done.returncode, notes(one)) == (0, ["a.txt"])
