"""Keeps the plan's own files in the user's checkout in line with the run."""

import os

from planproof.model.errors import PlanproofError
from planproof.model.result import RunResult
from planproof.model.rules import Rules
from planproof.plans.table import format_named
from planproof.text.display import trimmed
from planproof.text.secrets import mask
from planproof.workspace.files import sweep_drafts, write_atomically
from planproof.workspace.git.command import inherited_environment
from planproof.workspace.git.repository import Repository
from planproof.workspace.processes.processes import Processes


class WriteBack:
    def __init__(self, repository: Repository, rules: Rules) -> None:
        self._root, self._rules = repository.root, rules
        self._format = format_named(rules.plan.format)
        self._written: object = None
        self._ticked: set[str] = set()
        names = (rules.plan.path, *rules.plan.documents, *rules.plan.status_files)
        for folder in {(self._root / name).resolve().parent for name in names}:
            sweep_drafts(folder)

    def update(self, result: RunResult) -> None:
        plan = self._rules.plan
        if result.question or not (self._root / plan.path).exists():
            return
        tasks = result.all_tasks
        standing = (result.state, [(t.status, t.stage, t.question, t.commit, t.attempts) for t in tasks])
        if standing == self._written:
            return
        self._written = standing
        self._format.write_back(self._root, plan, result)
        done = {task.id for task in tasks if task.status == "done"}
        if done != self._ticked and not (self._rules.marks_in_commit or result.dry_run):
            data = (self._root / plan.path).read_bytes()
            marked = self._format.mark(data, [task for task in plan.tasks if task.id in done - self._ticked])
            # A plan that may not be written goes unticked: the journal and the trailers know what is done.
            if marked != data and os.access((self._root / plan.path).resolve().parent, os.W_OK):
                write_atomically(self._root / plan.path, marked)
        self._ticked = done


def commit_documents(repository: Repository, rules: Rules, processes: Processes, subject: str) -> bool:
    """Commit the plan's documents in the user's checkout, if any is not committed yet."""
    git, plan = repository.git, rules.plan
    own = (*plan.documents, *plan.status_files)
    untracked = git.fields("ls-files", "-z", "--others", "--exclude-standard", "--", *own)
    # An interrupted call has left these announced to the index, so that they are no longer untracked.
    untracked += git.fields("diff-files", "-z", "--name-only", "--diff-filter=A", "--", *own)
    edited = git.fields("diff", "-z", "--name-only", "HEAD", "--", *plan.documents)
    paths = [*untracked, *(path for path in edited if path not in plan.status_files)]
    if not paths:
        return False
    git.raw("add", "--intent-to-add", "--", *paths)
    command = ["git", "--literal-pathspecs", "commit", "--quiet", "--only", "-m", subject, "--", *paths]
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
