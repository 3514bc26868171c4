"""What some workflows ask for at the start and the end of a run. Each is a switch of `Policy`."""

from planproof.engine.state import State
from planproof.model.display import trimmed
from planproof.model.errors import PlanproofError
from planproof.model.events import Decided, Kept
from planproof.runner.run import Record
from planproof.text.secrets import mask
from planproof.workspace.git.command import inherited_environment
from planproof.workspace.git.interrupted_writes import Write, announced
from planproof.workspace.git.repository import Repository
from planproof.workspace.pool.pool import Pool
from planproof.workspace.processes.processes import Processes


def retry_reset_tasks(record: Record) -> None:
    """Retry each failed task that somebody has set back to pending in the status files."""
    if record.state.rules.policy.records_progress and not record.state.rules.dry_run:
        for unit in record.state.units:
            if unit.status == "failed" and unit.task.listed and unit.task.status == "pending":
                record.append(Decided("retry", unit.id))


def commit_documents(repository: Repository, state: State, processes: Processes) -> bool:
    """Before the first task, commit the plan's documents in the checkout. Returns whether it did."""
    git, rules = repository.git, state.rules
    plan, subject = rules.plan, rules.policy.commit_documents
    if not subject or state.active or state.running:
        return False
    own = (*plan.documents, *plan.status_files)
    untracked = git.fields("ls-files", "-z", "--others", "--exclude-standard", "--", *own)
    # An interrupted call has left these announced to the index, so that they are no longer untracked.
    untracked += git.fields("diff-files", "-z", "--name-only", "--diff-filter=A", "--", *own)
    edited = git.fields("diff", "-z", "--name-only", "HEAD", "--", *plan.documents)
    paths = [*untracked, *(path for path in edited if path not in plan.status_files)]
    if not paths:
        return False
    command = ["git", "--literal-pathspecs", "commit", "--quiet", "--only", "-m", subject, "--", *paths]
    with announced(repository, Write(rules.branch, committing=tuple(paths))):
        git.raw("add", "--intent-to-add", "--", *paths)
        done = processes.run(
            command, cwd=repository.root, env=inherited_environment(), timeout=rules.config.check_timeout
        )
    if not done.ok:
        if untracked:
            git.raw("reset", "--quiet", "--", *untracked)
        raise PlanproofError(
            f"The plan's documents cannot be committed:\n{mask(trimmed(done.output, 2000))}",
            "Commit them yourself, then run the same command again.",
        )
    return True


def keep_worktree(record: Record, pool: Pool) -> None:
    """Leave the user a worktree that holds the last attempt."""
    state, rules = record.state, record.state.rules
    judged = [unit for unit in state.units if unit.status in ("done", "failed") and unit.history]
    if rules.policy.keep_worktree and judged:
        commit = judged[-1].commit or judged[-1].history[-1].work or state.tip
        path = pool.root / "kept" / f"{rules.plan.name}-{commit[:7]}"
        if state.worktree != str(path):
            if not path.exists():
                pool.add(path, "--detach", revision=commit)
            record.append(Kept(str(path)))
