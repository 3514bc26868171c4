"""Manages a unit's worktree, which it keeps from first turn to last. Saves the work after every turn."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from planproof.journal.receipts import Receipts
from planproof.model.rules import Rules
from planproof.model.steps import Change, Turn
from planproof.steps.context import StepContext
from planproof.workspace.git.command import GitError
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.processes import orphans
from planproof.workspace.processes.marks import Mark
from planproof.workspace.provisioning.provision import SetupError, provision
from planproof.workspace.workspace import Workspace

_MOST_LEFT_OUT = 20


@contextmanager
def claimed(step: Turn, workspace: Workspace) -> Iterator[tuple[Worktree, bool]]:
    """Lease the unit's worktree, and tell whether the unit has used it before."""
    claim = f"{workspace.processes.owner}/{step.unit}"
    pool = workspace.pool.for_examiners() if step.phase == "examine" else workspace.pool
    with pool.lease("agent", lambda state: state.claim == claim) as worktree:
        reused, worktree.state.claim = worktree.state.claim == claim, claim
        yield worktree, reused


def prepare(
    worktree: Worktree, step: Turn, start: Change | None, context: StepContext, *, reused: bool
) -> None:
    """Put the work so far in place, unless it is there, and set the worktree up."""
    state = worktree.state
    if state.unsaved != step.id:
        save_unfinished(worktree)
        # An ignored file may be why the work came back, so the agent is shown it, and still has it.
        rejected = reused and step.feedback and step.feedback.kind == "gates" and not step.task.run
        state.left_out = worktree.left_out()[:_MOST_LEFT_OUT] if rejected else []
        if start is None or state.holds != start.commit:
            worktree.open_for_agent(step.base, start.commit if start else None)
            copy_documents(worktree, context.rules)
    try:
        provision(context.workspace, worktree)
    except SetupError:
        if start is None and state.unsaved is None and step.phase != "setup" and not step.ahead_of:
            raise
        # Otherwise it is the work that broke it, which the agent is about to mend or the gates to reject.
    state.unsaved, state.base, state.holds = step.id, step.base, None
    worktree.save_state()


def copy_documents(worktree: Worktree, rules: Rules) -> None:
    """Copy in an uncommitted plan and its documents for the agent to read. They never reach the commit."""
    root = worktree.repository.root
    missing = [name for name in rules.plan.documents if not (worktree.path / name).exists()]
    if copies := {name: (root / name).read_bytes() for name in missing if (root / name).is_file()}:
        worktree.overlay(copies)


def save(repository: Repository, name: str, base: str, tree: str) -> Change | None:
    """Keep the tree as a commit on `base`, under a ref. Returns None if it is the base's own tree."""
    if tree == repository.tree_of(base):
        return None
    change = Change(base, tree, repository.commit(tree, base, f"Planproof attempt {name}\n"))
    repository.keep(f"attempts/{name}", change.commit)
    return change


def save_unfinished(worktree: Worktree) -> Change | None:
    """Save the edits of an interrupted turn under a ref."""
    state = worktree.state
    if not (state.unsaved and state.base and worktree.git_dir):
        return None
    tree = worktree.snapshot()
    return save(worktree.repository, f"{state.unsaved}-partial-{tree[:8]}", state.base, tree)


def release(pool: Pool, owner: str, keep: Collection[str]) -> None:
    """Give back the worktrees of this owner's units, but for those that are still under way."""
    kept = {f"{owner}/{unit}" for unit in keep}
    for member in (*pool.members("agent"), *pool.for_examiners().members()):
        claim = member.state.claim or ""
        if claim.startswith(f"{owner}/") and claim not in kept and (lock := pool.lock(member)):
            # Work that cannot be saved keeps its claim, and so its files.
            with lock, suppress(GitError):
                worktree = Worktree(member.repository, member.path, pool.tooling)
                save_unfinished(worktree)
                worktree.state.claim = worktree.state.unsaved = None
                worktree.save_state()


def retire(pool: Pool, worktree: Worktree) -> None:
    """Save any work in a worktree, and remove it for good. The caller holds its lock."""
    pool.reconnect(worktree)
    save_unfinished(worktree)
    if not worktree.git_dir:
        pool.save_leftover_files(worktree)
    pool.discard(worktree)
    shutil.rmtree(worktree.private, ignore_errors=True)


def take_over_moved(pool: Pool, nonce: str, receipts: Receipts) -> None:
    """Retire the worktrees of a pool that was left behind. This run's interrupted turns go on from theirs."""
    for worktree in pool.left_behind():
        step = worktree.state.unsaved
        if (step is None or step.startswith(f"{nonce}-")) and (lock := pool.lock(worktree)):
            with lock:
                if owner := (worktree.state.claim or "").partition("/")[0]:  # named after the old place
                    orphans.end(Mark(owner), ())
                if step:  # the receipt comes first, so that a kill cannot cost the turn its files
                    pool.reconnect(worktree)
                    if unfinished := save_unfinished(worktree):
                        receipts.put(step, unfinished)
                retire(pool, worktree)
