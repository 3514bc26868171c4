"""Keeps the plan's own files in the user's checkout in line with the run."""

import os

from planproof.model.result import RunResult
from planproof.model.rules import Rules
from planproof.plans.marking import Marker
from planproof.plans.table import format_named
from planproof.workspace.files import sweep_drafts, write_atomically
from planproof.workspace.git.repository import Repository


class WriteBack:
    def __init__(self, repository: Repository, rules: Rules) -> None:
        self._root, self._rules = repository.root, rules
        self._format = format_named(rules.plan.format)
        self._plan = rules.plan.as_written()
        self._marker = Marker(self._root, self._plan)
        self._written: object = None
        self._ticked: set[str] = set()
        names = (rules.plan.path, *rules.plan.documents, *rules.plan.status_files)
        for folder in {(self._root / name).resolve().parent for name in names}:
            sweep_drafts(folder)

    def update(self, result: RunResult) -> None:
        plan = self._plan
        if len(plan.tasks) != len(self._rules.plan.tasks):
            result = result.without_feedback()
        if result.question or result.onto or not (self._root / plan.path).exists():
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
            marked = self._marker.mark(data, [task for task in plan.tasks if task.id in done - self._ticked])
            # A plan that may not be written goes unticked: the journal and the trailers know what is done.
            if marked != data and os.access((self._root / plan.path).resolve().parent, os.W_OK):
                write_atomically(self._root / plan.path, marked)
        self._ticked = done
