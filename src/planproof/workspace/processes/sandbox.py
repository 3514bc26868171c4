"""Confines a command's writes with bubblewrap. Reading and the network stay open."""

import functools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from planproof.workspace.files import cache_home
from planproof.workspace.tooling import Tooling

# All of /dev, since tests may need a GPU. Without capabilities, not even root can undo a mount.
_BASE_OPTIONS = (
    *("--ro-bind", "/", "/", "--dev-bind", "/dev", "/dev", "--proc", "/proc"),
    *("--unshare-pid", "--die-with-parent", "--cap-drop", "ALL"),
)
_TEMP_FOLDERS = ("/tmp", "/var/tmp")
_OWN_TEMP = "/tmp/planproof-confined"


def unavailable() -> str | None:
    """Return why nothing can be confined here, or None if it can."""
    if sys.platform != "linux":
        return "bubblewrap runs only on Linux"
    program = shutil.which("bwrap")
    return _probe(program) if program else "bubblewrap (bwrap) is not installed"


@functools.cache
def _probe(program: str) -> str | None:
    """Start bubblewrap once, and return why it failed. Containers often have it and forbid its use."""
    command = [program, *_BASE_OPTIONS, "--tmpfs", "/tmp", "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"bubblewrap cannot start here ({error})"
    complaint = " ".join(done.stderr.decode(errors="replace").split())
    return f"bubblewrap cannot start here ({complaint})" if done.returncode else None


def confine(
    command: str | Sequence[str], *, cwd: Path, writable: Sequence[Path], tooling: Tooling
) -> list[str]:
    """Wrap a shell command or an argument list, which is to run in a worktree.

    It can write to `writable` (which may start with `~`), to tool caches and to temp folders of its own.
    The repository's checkouts, its git directory and the pool stay read-only even inside one of those,
    unless they are named themselves.
    """
    words = ["/bin/sh", "-c", command] if isinstance(command, str) else list(command)
    granted = [cwd / os.path.expanduser(path) for path in writable]  # noqa: PTH111 (tolerates ~nobody)
    protected = guarded(cwd)
    temps = [Path(folder).resolve() for folder in _TEMP_FOLDERS if Path(folder).is_dir()]
    mentioned = [*words, *os.environ.values(), *map(str, (cwd, *granted, *protected))]

    mounts = {entry: "--ro-bind-try" for temp in temps for entry in _still_needed(temp, mentioned)}
    _create_caches(" ".join(words), tooling)
    caches = [cache_home(), *_caches_elsewhere(tooling)]
    for paths, kind in ((caches, "--bind-try"), (protected, "--ro-bind-try"), (granted, "--bind-try")):
        mounts |= {path.resolve(): kind for path in paths}
    options = [word for temp in temps for word in ("--perms", "1777", "--tmpfs", str(temp))]
    for path in sorted(mounts):  # outer ones first, so that the innermost rule holds
        options += [mounts[path], str(path), str(path)]
    options += ["--dir", _OWN_TEMP, "--setenv", "TMPDIR", _OWN_TEMP, "--chdir", str(cwd)]
    return [shutil.which("bwrap") or "bwrap", *_BASE_OPTIONS, *options, "--", *words]


def guarded(cwd: Path) -> list[Path]:
    """Return what no agent may write to: the user's checkouts, the git directory and the pool."""
    return [path.resolve() for path in (*_repository_of(cwd), cache_home() / "planproof")]


def tool_caches(tooling: Tooling) -> list[Path]:
    """Return each tool's cache, for a sandbox that cannot open the cache folder but close the pool."""
    return [*(cache_home() / tool for tool in tooling.caches_in_cache_home), *_caches_elsewhere(tooling)]


def _caches_elsewhere(tooling: Tooling) -> list[Path]:
    on_macos = "~/Library/Caches ~/Library/pnpm" if sys.platform == "darwin" else ""
    return _expanded(" ".join([*(folders for _, folders in tooling.download_caches), on_macos]))


def _expanded(folders: str) -> list[Path]:
    """Return the folders whose variable is set. Of a list such as GOPATH, the first entry is written to."""
    parts = (folder.partition("/") for folder in folders.split())
    starts = ((os.path.expandvars(start).partition(os.pathsep)[0], rest) for start, _, rest in parts)
    paths = (Path(os.path.expanduser(start), rest) for start, rest in starts)  # noqa: PTH111
    return [path for path in paths if path.is_absolute()]


def _create_caches(command: str, tooling: Tooling) -> None:
    """Make the cache folders of a command's programs, which cannot do so once confined."""
    for programs, folders in tooling.download_caches:
        for folder in _expanded(folders) if re.search(rf"\b(?:{programs})(?:\s|$)", command) else ():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)


def _still_needed(temp: Path, mentioned: Sequence[str]) -> Iterator[Path]:
    """Yield the temp folder's entries that must stay visible: sockets, and any that are mentioned."""
    text = "\0".join(mentioned)
    with suppress(OSError), os.scandir(temp) as entries:
        for entry in entries:
            named = entry.path in text and re.search(rf"{re.escape(entry.path)}(?![\w.-])", text)
            if named or (not (entry.is_symlink() or entry.is_dir()) and Path(entry).is_socket()):
                yield Path(entry.path)


def _repository_of(cwd: Path) -> Iterator[Path]:
    """Yield the git directory behind a linked worktree, and every checkout that shares it."""
    link = next((folder / ".git" for folder in (cwd, *cwd.parents) if (folder / ".git").exists()), None)
    if link is None or link.is_symlink():  # the commit hooks' own git directory is theirs to write
        return
    yield link
    with suppress(OSError):
        own = link.parent / _pointer(link).removeprefix("gitdir: ")
        common = (own / _pointer(own / "commondir")).resolve()
        yield common.parent if common.name == ".git" else common
        pool = (cache_home() / "planproof").resolve()
        for record in common.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                checkout = (record.parent / _pointer(record)).resolve().parent
                if not checkout.is_relative_to(pool):
                    yield checkout


def _pointer(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).rstrip("\r\n")
