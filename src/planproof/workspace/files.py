"""File operations that stay whole under a kill."""

import fcntl
import os
import shutil
import threading
from pathlib import Path
from typing import IO


def write_atomically(path: Path, data: bytes) -> None:
    """Readers see the old content or the new. The file keeps its mode, and a link stays a link."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{threading.get_native_id()}.planproof")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
