"""Notices what changed outside the worktree while an agent ran.

The person may be at work in their checkout too, so this is reported and never held against the task.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from planproof.model.rules import Rules
from planproof.model.value import Value
from planproof.workspace.git.repository import Repository


class Surroundings(Value, frozen=True):
    refs: dict[str, str]
    files: dict[str, int]
    """What differs from HEAD in the user's checkout, with its time of change."""
    settings: dict[str, int]


def capture(repository: Repository, rules: Rules) -> Surroundings:
    namespaces = ("refs/heads", "refs/tags", "refs/remotes", "refs/stash")
    with ThreadPoolExecutor(1) as thread:
        status = thread.submit(repository.dirty_paths)
        listed = repository.git.text("for-each-ref", "--format=%(refname) %(objectname)%(HEAD)", *namespaces)
    # Runs move their own branches, and notice by themselves when somebody else does.
    ours = (f"refs/heads/{rules.branch} ", "refs/heads/planproof/")
    refs = dict(line.split(" ", 1) for line in listed.splitlines() if not line.startswith(ours))
    own = {*rules.plan.status_files, *(() if rules.marks_in_commit else [rules.plan.path])}
    dirty = [path for path in status.result() if path not in own]
    pinned = rules.committing
    settings = {f"the {name} hook": Path(pinned.hooks_dir, name) for name, _ in pinned.hooks}
    settings["git's config"] = repository.common_dir / "config"
    return Surroundings(
        refs,
        {path.encode(errors="replace").decode(): _changed_at(repository.root / path) for path in dirty},
        {name: _changed_at(path) for name, path in settings.items()},
    )


def _changed_at(path: Path) -> int:
    with suppress(OSError):
        return path.lstat().st_mtime_ns
    return 0


def differences(before: Surroundings, after: Surroundings) -> list[str]:
    refs = _differing(before.refs, after.refs)
    remote = [ref for ref in refs if ref.startswith("refs/remotes/")]
    found = {
        "Files in your checkout changed": _differing(before.files, after.files),
        "Something was pushed or fetched": remote,
        "A commit was made or a ref moved outside the worktree": [ref for ref in refs if ref not in remote],
        "The repository's settings changed": _differing(before.settings, after.settings),
    }
    return [
        f"{what} while the agent worked: {', '.join(names[:8])}{' and more' if names[8:] else ''}. "
        "If that was not you, the agent reached outside its worktree."
        for what, names in found.items()
        if names
    ]


def _differing(before: dict[str, str] | dict[str, int], after: dict[str, str] | dict[str, int]) -> list[str]:
    return sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
