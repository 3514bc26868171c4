"""Numbers the worktrees on this machine, so that each can have a port or a database of its own."""

import itertools
from pathlib import Path

from planproof.workspace.files import cache_home, take_lock

VARIABLE = "PLANPROOF_SLOT"


def slot_of(private: Path) -> int:
    """Return the number, from 1, of the worktree with this private folder.

    A worktree runs one command at a time, so commands that run at once never share a number. It keeps the
    number until it is removed, so whatever its set-up made for that number stays its own.
    """
    registry = cache_home() / "planproof" / ".slots"
    lock = take_lock(registry / "lock", wait=True)
    assert lock
    with lock:
        links = {int(path.name): path for path in registry.iterdir() if path.is_symlink()}
        if own := [number for number, link in links.items() if link.readlink() == private]:
            return own[0]
        number = next(n for n in itertools.count(1) if n not in links or not links[n].exists())
        link = registry / str(number)
        link.unlink(missing_ok=True)
        link.symlink_to(private)
        return number
