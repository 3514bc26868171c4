"""What is left when git is killed together with the runner, as when a container stops."""

import os
import subprocess

import pytest
from support.shop import wait_until

from planproof.workspace.git.interrupted_writes import Write, announced, recover
from planproof.workspace.git.repository import Repository

NEW = {"README.md": "# New\n", "shop/cart.py": None, "new/deep/a.txt": "all of a\n", "z.txt": "all of z\n"}


@pytest.fixture
def killed(shop):
    """A repository in which a fast-forward of main has just begun, and its runner is gone."""
    before, after = shop.git("rev-parse", "HEAD"), shop.commit(NEW)
    shop.git("reset", "-q", "--hard", before)
    repository = Repository.require(shop.repo)
    with pytest.raises(SystemExit), announced(repository, Write("main", before, after)):
        raise SystemExit
    (record,) = repository.state_dir.glob("writes/*")
    record.rename(record.with_name("0-gone"))
    return repository


@pytest.mark.parametrize(
    "written", [{}, {"README.md": None}, {"README.md": ""}, NEW | {"z.txt": "all o"}, NEW], ids=str
)
def test_half_written_files_and_locks_are_taken_back(shop, killed, written):
    shop.write(written | {".git/index.lock": "", "mine.txt": "mine"})
    recover(killed)
    assert shop.git("status", "--porcelain") == "?? mine.txt"
    assert not (shop.repo / "new").exists() and not [*killed.common_dir.rglob("*.lock")]


def test_an_index_that_is_ahead_of_its_branch_is_taken_back(shop, killed):
    shop.write(NEW)
    shop.git("add", "-A")
    shop.write({".git/HEAD.lock": "", ".git/refs/heads/main.lock": ""})
    recover(killed)
    assert not shop.git("status", "--porcelain") and not [*killed.common_dir.rglob("*.lock")]


def test_a_file_that_a_person_has_edited_since_stays(shop, killed):
    shop.write(NEW | {"README.md": "# Mine\n"})
    recover(killed)
    assert (shop.git("status", "--porcelain"), shop.read("README.md")) == ("M README.md", "# Mine\n")


def test_a_lock_from_before_the_write_stays(shop, killed):
    shop.write({".git/packed-refs.lock": ""})
    os.utime(shop.repo / ".git/packed-refs.lock", (0, 0))
    recover(killed)
    assert (shop.repo / ".git/packed-refs.lock").exists()


def test_the_lock_of_a_persons_own_git_stays(shop, killed):
    shop.write({"shop/__init__.py": "mine"})
    editing = shop.env | {"GIT_EDITOR": f"touch {shop.root}/editing; read line; echo Mine >"}
    with subprocess.Popen(["git", "commit", "-qa"], cwd=shop.repo, env=editing, stdin=subprocess.PIPE) as git:
        wait_until((shop.root / "editing").exists)
        recover(killed)
        assert (shop.repo / ".git/index.lock").exists()
    assert git.returncode == 0
