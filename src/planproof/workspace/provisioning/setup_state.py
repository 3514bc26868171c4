"""What provisioning has done in a worktree, as lists under names in the worktree's state."""

import hashlib
from collections.abc import Iterable

from planproof.model.config import Project
from planproof.workspace.pool.worktree import Worktree

_KEPT = "kept by "


def recall(worktree: Worktree, name: str) -> list[str]:
    text = worktree.state.provisioned.get(name)
    return text.split("\0") if text else []


def record(worktree: Worktree, name: str, items: Iterable[str]) -> None:
    text = "\0".join(items)
    if text != worktree.state.provisioned.get(name, ""):
        worktree.state.provisioned[name] = text
        worktree.save_state()


def setup_key(project: Project) -> str:
    """Return the name under which the inputs of a project's last set-up are recorded."""
    return f"set-up of {project.dir}"


def kept_by(worktree: Worktree, owner: str) -> list[str]:
    return recall(worktree, _KEPT + owner)


def keep(worktree: Worktree, owner: str, patterns: Iterable[str]) -> None:
    """Replace this owner's share of the patterns that survive a reset and are never committed."""
    before, now = set(kept_by(worktree, owner)), sorted(set(patterns))
    worktree.state.kept = [*(pattern for pattern in worktree.state.kept if pattern not in before), *now]
    record(worktree, _KEPT + owner, now)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]
