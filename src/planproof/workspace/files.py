"""Atomic writes, file locks and disk space checks."""

import fcntl
import os
import re
import shutil
import stat
import threading
from contextlib import suppress
from pathlib import Path
from typing import IO

from planproof.model.errors import PlanproofError

MIN_FREE_BYTES = 1024 * 1024
_DRAFT = re.compile(r"(?:.*/)?\..+\.(\d{1,9})-\d+\.planproof", re.DOTALL)


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that readers see its old content or its new. Its mode and any link are kept."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = _draft_of(target)
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def copy_atomically(source: Path, target: Path) -> None:
    """Copy a file atomically. Its times are kept, since git compares an index's entries to them."""
    draft = _draft_of(target)
    try:
        shutil.copy2(source, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _draft_of(target: Path) -> Path:
    return target.with_name(f".{target.name}.{os.getpid()}-{threading.get_native_id()}.planproof")


def is_draft(path: str) -> bool:
    """Whether the path is the temporary file of an atomic write."""
    return bool(_DRAFT.fullmatch(path))


def sweep_drafts(folder: Path) -> None:
    """Remove the temporary files of atomic writes whose process was killed."""
    for path in folder.glob(".*.planproof"):
        if draft := _DRAFT.fullmatch(path.name):
            with suppress(PermissionError):  # another user's process, or another user's file
                try:
                    os.kill(int(draft[1]), 0)
                except ProcessLookupError:
                    path.unlink(missing_ok=True)


def identity_of(file: Path) -> object:
    """Return a value that changes when the file is written or replaced, or None if it is missing."""
    with suppress(OSError):
        status = file.stat()
        return status.st_ino, status.st_size, status.st_ctime_ns
    return None


def regain_access(root: Path) -> None:
    """Give the owner access to everything under `root`, as tests and tools leave read-only folders."""
    for folder, folders, files in os.walk(root):
        for names, wanted in ((folders, stat.S_IRWXU), (files, stat.S_IRUSR)):
            for path in (Path(folder, name) for name in names):
                with suppress(OSError):
                    mode = path.lstat().st_mode
                    if mode & wanted != wanted and not stat.S_ISLNK(mode):
                        path.chmod(mode | wanted)


def free_bytes(path: Path) -> float:
    """Return the free space on the disk that holds `path`, or infinity if that is unknown."""
    try:
        disk = os.statvfs(path)
    except OSError:
        return float("inf")
    free = disk.f_bavail if os.geteuid() else disk.f_bfree
    return free * disk.f_frsize if disk.f_blocks else float("inf")


def require_free_space(path: Path, size: int = MIN_FREE_BYTES) -> None:
    if free_bytes(path) < size:
        raise PlanproofError(
            f"The disk that holds {path} is full.", "Free some disk space, then run the same command again."
        )


def take_lock(path: Path, *, wait: bool = False) -> IO[bytes] | None:
    """Lock a file until the result is closed or this process dies. None: somebody else holds it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    handle = path.open("ab")
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        handle.close()
        return None
    return handle


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
