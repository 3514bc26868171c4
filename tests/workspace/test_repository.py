import subprocess

import pytest

from planproof.languages.table import TOOLING
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool


@pytest.fixture
def repository(tmp_path):
    script = """
    git init -q -b main && git config user.name Test && git config user.email test@example.invalid
    echo a > a.md && echo b > b.md && git add . && git commit -qm Start
    git switch -qc work/one && git commit -q --allow-empty -m One && git commit -q --allow-empty -m Two
    git switch -q main && git commit -q --allow-empty -m Three && git branch worker
    echo edited > b.md && echo new > c.md
    """
    subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True)
    return Repository.require(tmp_path)


def test_branches_are_matched_by_whole_path_parts(repository):
    assert repository.branches("work") == ["work/one"]
    assert repository.branches("worker") == ["worker"]


def test_commits_are_counted_on_each_side_of_head(repository):
    assert repository.ahead_and_behind("work/one") == (2, 1)


def test_an_edited_or_untracked_file_is_not_committed(repository):
    assert [repository.is_committed(name) for name in ("a.md", "b.md", "c.md")] == [True, False, False]


def test_a_worktree_that_is_deleted_while_git_adds_it_is_added_again(repository, tmp_path, monkeypatch):
    run, failures = repository.git.raw, ["no-such-revision"]

    def fail_once(*words, **options):
        return run(*words[:-1], failures.pop()) if "add" in words and failures else run(*words, **options)

    monkeypatch.setattr(repository.git, "raw", fail_once)
    with Pool(repository, TOOLING).lease("agent") as worktree:
        assert worktree.git_dir and not failures
