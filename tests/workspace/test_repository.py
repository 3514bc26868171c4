import subprocess

import pytest

from planproof.workspace.git.repository import Repository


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
