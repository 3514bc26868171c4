"""A unit's worktree: claimed from its first turn to its end, with its work saved after every turn."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from planproof.model.rules import Rules
from planproof.model.steps import Change, Turn
from planproof.workspace.git import GitError
from planproof.workspace.pool import Pool
from planproof.workspace.provision import SetupError, provision
from planproof.workspace.submodules import edits_in_submodules
from planproof.workspace.workspace import Workspace
from planproof.workspace.worktree import Worktree


@contextmanager
def claimed(step: Turn, workspace: Workspace) -> Iterator[tuple[Worktree, bool]]:
    """The unit's worktree, and whether the unit has been in it before."""
    claim = f"{workspace.processes.owner}/{step.unit}"
    with workspace.pool.lease("agent", lambda memo: memo.claim == claim) as worktree:
        familiar, worktree.memo.claim = worktree.memo.claim == claim, claim
        yield worktree, familiar


def lay_out(worktree: Worktree, step: Turn, start: Change | None, rules: Rules, workspace: Workspace) -> None:
    """Put the work so far in place, unless it is there, and set the worktree up."""
    memo = worktree.memo
    if memo.unsaved != step.id:
        salvage(worktree)
        if start is None or memo.holds != start.commit:
            worktree.open_for_agent(step.base, start.commit if start else None)
            _lend_documents(worktree, rules)
    try:
        provision(workspace, worktree)
    except SetupError:
        if start is None and memo.unsaved is None and step.phase != "setup":
            raise
        # Otherwise it is the work that broke it, which the agent is about to mend.
    memo.unsaved, memo.base, memo.holds = step.id, step.base, None
    worktree.remember()


def _lend_documents(worktree: Worktree, rules: Rules) -> None:
    """An uncommitted plan and the documents beside it are there to be read, and never reach the commit."""
    root = worktree.repository.root
    missing = [name for name in rules.plan.documents if not (worktree.path / name).exists()]
    if lent := {name: (root / name).read_bytes() for name in missing if (root / name).is_file()}:
        worktree.overlay(lent)


def save_lent_edits(worktree: Worktree, step: Turn, rules: Rules, tree: str) -> list[str]:
    """An edit to a lent document cannot land, so it is put under a ref. Returns what to tell the user."""
    repository, edited = worktree.repository, {}
    for name in worktree.memo.overlaid:
        with suppress(OSError):
            data = (worktree.path / name).read_bytes()
            if name != rules.plan.path and data != (repository.root / name).read_bytes():
                edited[name] = ("100644", repository.store(data))
    change = (
        save(worktree, f"{step.id}-documents", step.base, repository.edited(tree, edited)) if edited else None
    )
    return [
        f"The agent edited {name}, which is not committed and so cannot land. "
        f"See `git show {change.commit[:10]}:{name}`."
        for name in edited
        if change
    ]


def save_submodule_edits(worktree: Worktree, step: Turn, tree: str) -> tuple[str, bool] | None:
    """Nor can an edit inside a submodule. Returns what to tell, and whether a tracked file is among them."""
    if not (edits := edits_in_submodules(worktree, step.base)):
        return None
    repository = worktree.repository
    files = {
        name: ("100644", repository.store(edit.content))
        for name, edit in edits.items()
        if edit.content is not None
    }
    change = files and save(worktree, f"{step.id}-submodules", step.base, repository.edited(tree, files))
    names = ", ".join(sorted(edits)[:5]) + ", ..." * (len(edits) > 5)
    place = f" See `git show {change.commit[:10]}:{min(files)}`." if change else ""
    text = f"A change inside a submodule cannot land, and is left out: {names}.{place}"
    return text, any(edit.tracked for edit in edits.values())


def save(worktree: Worktree, name: str, base: str, tree: str) -> Change | None:
    repository = worktree.repository
    if tree == repository.tree_of(base):
        return None
    change = Change(base, tree, repository.commit(tree, base, f"Planproof attempt {name}\n"))
    repository.keep(f"attempts/{name}", change.commit)
    return change


def salvage(worktree: Worktree) -> Change | None:
    """Put the edits of an unfinished turn under a ref."""
    memo = worktree.memo
    if not (memo.unsaved and memo.base and worktree.git_dir):
        return None
    tree = worktree.snapshot()
    return save(worktree, f"{memo.unsaved}-partial-{tree[:8]}", memo.base, tree)


def release(pool: Pool, owner: str, keep: Collection[str]) -> None:
    """Give back the worktrees of this owner's units, but for those that are still under way."""
    kept = {f"{owner}/{unit}" for unit in keep}
    for member in pool.members("agent"):
        claim = member.memo.claim or ""
        if claim.startswith(f"{owner}/") and claim not in kept and (lock := pool.lock(member)):
            # Work that cannot be saved keeps its claim, and so its files.
            with lock, suppress(GitError):
                worktree = Worktree(pool.repository, member.path)
                salvage(worktree)
                worktree.memo.claim = worktree.memo.unsaved = None
                worktree.remember()
