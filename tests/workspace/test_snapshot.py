import subprocess

import pytest

from planproof.languages.table import TOOLING
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool

COMMIT = "git add . && git commit -qm Start"


def snapshot_after(shop, command):
    """The mode of each path that changed, and what was left out."""
    repository = Repository.require(shop.repo)
    base = repository.resolve("HEAD")
    with Pool(repository, TOOLING).lease("agent") as worktree:
        worktree.open_for_agent(base, None)
        subprocess.run(command, shell=True, cwd=worktree.path, check=True)
        changes = repository.changes(base, worktree.snapshot())
        return {change.path: change.new_mode for change in changes}, worktree.left_out()


@pytest.mark.parametrize("then", ["true", COMMIT])
def test_a_repository_that_a_tool_started_is_taken_as_plain_files(shop, then):
    inner = "git init -q app/inner && touch app/inner/b"
    command = (
        f"git init -q app && echo junk >app/.gitignore && touch app/junk && (cd app && {then}) && {inner}"
    )
    assert snapshot_after(shop, command) == (
        {"app/.gitignore": "100644", "app/inner/b": "100644"},
        ["app/junk"],
    )


@pytest.mark.parametrize(
    "command",
    [
        "git clone -q . other",
        "git worktree add -q --detach other",
        "python -m venv --without-pip other",
        "mkdir -p other/.GIT && touch other/.GIT/x",
    ],
)
def test_what_is_no_work_of_the_agents_is_left_out(shop, command):
    assert snapshot_after(shop, f"{command} && touch a") == ({"a": "100644"}, ["other/"])


def test_a_submodule_that_is_added_stays_one(shop):
    changes, _ = snapshot_after(shop, 'git -c protocol.file.allow=always submodule -q add "$PWD" lib')
    assert changes == {".gitmodules": "100644", "lib": "160000"}


def test_a_sample_of_a_virtualenv_and_mixed_line_ends_are_taken(shop):
    shop.git("config", "core.safecrlf", "true")
    shop.git("config", "core.autocrlf", "input")
    changes, _ = snapshot_after(shop, r"mkdir sample && printf 'a\r\nb\n' >sample/pyvenv.cfg")
    assert list(changes) == ["sample/pyvenv.cfg"]


def test_a_pool_inside_the_repository_leaves_the_checkout_clean(shop, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(shop.repo / ".cache"))
    assert snapshot_after(shop, "touch a")[0] == {"a": "100644"}
    assert shop.git("status", "--porcelain") == ""


def test_a_script_stays_executable_though_the_users_drive_has_no_such_bit(shop):
    shop.git("config", "core.fileMode", "false")
    assert snapshot_after(shop, "touch a b && chmod +x a")[0] == {"a": "100755", "b": "100644"}


@pytest.mark.parametrize("attributes", ["text eol=crlf", "text", "text eol=lf"])
@pytest.mark.parametrize("content", [b"one\r\ntwo\r\n", b"one\r\ntwo\n"])
def test_a_file_that_only_git_converts_is_unchanged(shop, attributes, content):
    shop.commit({"a.bat": content, "b.bat": content})
    shop.write({".gitattributes": f"*.bat {attributes}\n"})
    shop.git("add", ".gitattributes")
    shop.git("commit", "-qm", "Settle line endings")
    assert snapshot_after(shop, "touch -d 2001-01-01 a.bat; echo more >> b.bat")[0] == {"b.bat": "100644"}


def test_new_attributes_convert_the_files_that_they_name(shop):
    shop.commit({"a.bat": b"one\r\n"})
    changes, _ = snapshot_after(shop, "echo '*.bat text' > .gitattributes; touch -d 2001-01-01 a.bat")
    assert set(changes) == {".gitattributes", "a.bat"}


@pytest.mark.parametrize(
    ("command", "added"),
    [
        ("mv README.md readme.md", {"readme.md"}),
        ("git mv README.md Readme.md && echo more >> Readme.md", {"Readme.md"}),
        ("mv shop Shop && touch Shop/tax.py", {"Shop/__init__.py", "Shop/cart.py", "Shop/tax.py"}),
    ],
)
def test_a_rename_that_changes_only_the_case_is_recorded_though_git_ignores_case(shop, command, added):
    shop.commit({"Docs/a": "", "docs/b": ""})
    shop.git("config", "core.ignoreCase", "true")
    changes, _ = snapshot_after(shop, command)
    gone = {"shop/__init__.py", "shop/cart.py"} if "Shop" in command else {"README.md"}
    assert changes == dict.fromkeys(added, "100644") | dict.fromkeys(gone, "000000")
