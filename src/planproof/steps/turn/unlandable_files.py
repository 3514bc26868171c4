"""Saves under a ref what an agent wrote that cannot be committed, and tells the user where."""

import os
import re
from contextlib import suppress

from planproof.model.rules import Rules
from planproof.model.steps import Turn
from planproof.steps.turn.worktree import save
from planproof.workspace.git.submodules import edits_in_submodules
from planproof.workspace.pool.worktree import Worktree

_WORD = re.compile(r"[\w./@+-]+")
_LARGEST_KEPT = 10 * 1024 * 1024


def save_ignored_files(worktree: Worktree, step: Turn, rules: Rules, tree: str, report: str) -> list[str]:
    """Save ignored files and uncommitted documents that the agent wrote, and return a note on each."""
    reasons = dict.fromkeys(_named_but_ignored(worktree, step, tree, report), "wrote {}, which git ignores")
    reasons |= dict.fromkeys(_edited_documents(worktree, rules), "edited {}, which is not committed")
    if not reasons:
        return []
    repository = worktree.repository
    files = {name: ("100644", repository.store((worktree.path / name).read_bytes())) for name in reasons}
    change = save(repository, f"{step.id}-leftovers", step.base, repository.edited(tree, files))
    return [
        f"The agent {what.format(name)}, so it cannot land. See `git show {change.commit[:10]}:{name}`."
        for name, what in reasons.items()
        if change
    ]


def save_submodule_edits(worktree: Worktree, step: Turn, tree: str) -> tuple[str, bool] | None:
    """Save edits inside submodules. Return a note, and whether a tracked file is among them."""
    if not (edits := edits_in_submodules(worktree, step.base)):
        return None
    repository = worktree.repository
    written = {name: edit.content for name, edit in edits.items() if edit.content is not None}
    files = {name: ("100644", repository.store(content)) for name, content in written.items()}
    change = files and save(repository, f"{step.id}-submodules", step.base, repository.edited(tree, files))
    names = ", ".join(sorted(edits)[:5]) + ", ..." * (len(edits) > 5)
    place = f" See `git show {change.commit[:10]}:{min(files)}`." if change else ""
    text = f"A change inside a submodule cannot land, and is left out: {names}.{place}"
    return text, any(edit.tracked for edit in edits.values())


def _edited_documents(worktree: Worktree, rules: Rules) -> list[str]:
    edited = []
    for name in worktree.state.overlaid:
        with suppress(OSError):
            copies = (worktree.repository.root / name).read_bytes()
            if name != rules.plan.path and (worktree.path / name).read_bytes() != copies:
                edited.append(name)
    return edited


def _named_but_ignored(worktree: Worktree, step: Turn, tree: str, report: str) -> list[str]:
    """Return the ignored files that the task or the report names. Others are taken for build output."""
    words = (word.rstrip(".") for word in _WORD.findall(report.replace(f"{worktree.path}/", "")))
    named = [*(step.task.files or ()), *(word for word in words if "." in word or "/" in word)]
    present = [name for name in dict.fromkeys(map(os.path.normpath, named)) if _is_keepable(worktree, name)]
    stored = worktree.repository.read(f"{tree}:{name}" for name in present)
    absent = [name for name, content in zip(present, stored, strict=True) if content is None]
    return worktree.left_out(absent[:100]) if absent else []


def _is_keepable(worktree: Worktree, name: str) -> bool:
    path = worktree.path / name
    with suppress(OSError, ValueError):
        if path.is_relative_to(worktree.path) and path.is_file() and path.resolve() == path:
            return path.stat().st_size < _LARGEST_KEPT and os.access(path, os.R_OK)
    return False
