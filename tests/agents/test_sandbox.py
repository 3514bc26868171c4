import os
import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from planproof.languages.table import TOOLING
from planproof.workspace.processes import sandbox

needs_bubblewrap = pytest.mark.programs


@pytest.fixture
def worktree(shop):
    path = Path.home() / ".cache" / "planproof" / "shop" / "agent-1"
    shop.git("worktree", "add", "-q", "--detach", str(path))
    return path


def confined(command, cwd, writable=()):
    words = sandbox.confine(command, cwd=cwd, writable=writable, tooling=TOOLING)
    return subprocess.run(words, capture_output=True, text=True)


def writable_among(folders, cwd, writable):
    tries = "".join(f"touch {shlex.quote(str(folder / 'probe'))};" for folder in folders)
    confined(tries, cwd, writable)
    return [folder for folder in folders if (folder / "probe").exists()]


@pytest.mark.skipif(sys.platform != "linux", reason="there is another obstacle")
def test_a_bubblewrap_that_is_missing_or_cannot_start_is_named_with_its_reason(
    install, monkeypatch, tmp_path
):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "not installed" in sandbox.unavailable()

    install("bwrap", then="echo 'bwrap: No permissions to create new namespace' >&2; exit 1")
    assert "No permissions to create new namespace" in sandbox.unavailable()


@needs_bubblewrap
def test_only_the_worktree_and_tool_caches_are_writable(shop, worktree):
    cache, gate = Path.home() / ".cache" / "uv", worktree.with_name("gate-1")
    cache.mkdir()
    gate.mkdir()
    folders = [worktree, cache, gate, shop.repo, shop.repo / ".git", Path.home()]

    assert sandbox.unavailable() is None
    assert writable_among(folders, worktree / "shop", [worktree]) == [worktree, cache]
    assert confined("echo > .git", worktree, [worktree]).returncode != 0


@needs_bubblewrap
def test_opening_a_folder_does_not_open_the_checkouts_inside_it(shop, worktree):
    linked = shop.root / "another checkout"
    shop.git("worktree", "add", "-q", "--detach", str(linked))
    folders = [shop.root, Path.home(), shop.repo, linked, worktree.parent]

    assert writable_among(folders, worktree, [shop.root, Path("~"), Path("missing")]) == folders[:2]


@needs_bubblewrap
def test_the_checkout_stays_readable_and_git_can_look(shop, worktree):
    done = confined(f"cat {shlex.quote(str(shop.repo))}/README.md; git log --format=%s; exit 7", worktree)

    assert (done.returncode, done.stdout) == (7, "# Shop\nPrepare\n")


@needs_bubblewrap
def test_temp_folders_are_writable_and_private(worktree):
    name = f"/tmp/planproof-test-{os.getpid()}"

    assert confined(f"mktemp -d && echo > {name}", worktree).returncode == 0
    assert not Path(name).exists()


@needs_bubblewrap
def test_a_server_socket_in_the_temp_folder_can_be_reached(worktree):
    with socket.socket(socket.AF_UNIX) as server, tempfile.TemporaryDirectory(dir="/tmp") as unique:
        path = Path(f"{unique}.sock")
        server.bind(str(path))
        server.listen()
        (worktree / "client.py").write_text(f"import socket\nsocket.socket(socket.AF_UNIX).connect('{path}')")
        try:
            assert confined([sys.executable, "client.py"], worktree).returncode == 0
        finally:
            path.unlink()


@needs_bubblewrap
@pytest.mark.parametrize(("folder", "writable"), [("layer", True), ("users/venv", False)])
def test_an_agent_can_install_only_into_the_worktrees_virtualenv(
    ask, tmp_path, monkeypatch, folder, writable
):
    (tmp_path / folder).mkdir(parents=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / folder))

    ask('touch "$VIRTUAL_ENV/package"', config={"sandbox": "on"})

    assert (tmp_path / folder / "package").exists() == writable


@needs_bubblewrap
def test_a_command_agent_is_confined_on_request_and_as_a_reviewer_writes_nothing(ask, tmp_path):
    (tmp_path / "opened").mkdir()
    config = {"sandbox": "on", "sandbox_writable": (str(tmp_path / "opened"),)}

    ask("touch mine ../outside ../opened/file", config=config)
    ask("touch reviewers", config=config, read_only=True)

    made = {path.name for path in tmp_path.rglob("*") if path.is_file()}
    assert made == {"mine", "file"}


@pytest.mark.parametrize("platform", ["darwin", "linux"])
def test_codex_is_granted_the_caches_of_macos_only_there(ask, install, monkeypatch, tmp_path, platform):
    library = [Path.home() / "Library/Caches", Path.home() / "Library/pnpm"]
    for folder in library:
        folder.mkdir(parents=True)
    monkeypatch.setattr(sandbox, "sys", SimpleNamespace(platform=platform))
    install("codex", then=f'echo "$@" > {tmp_path}/arguments')
    ask(name="codex", config={"sandbox": "auto"})
    arguments = (tmp_path / "arguments").read_text()
    assert [f"--add-dir {folder} " in arguments for folder in library] == [platform == "darwin"] * 2
