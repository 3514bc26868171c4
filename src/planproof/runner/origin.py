"""Settles what a run starts from: whether it goes on with an earlier run, and on which branch."""

import itertools
from collections.abc import Iterator

from planproof.engine.identity import match_run
from planproof.engine.state import State
from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.model.events import Landings, Trailer
from planproof.model.options import IfChanged
from planproof.model.plan import Plan
from planproof.model.rules import Rules
from planproof.plans.identity import slug
from planproof.runner.history import recognise
from planproof.runner.paths import DRY_RUN
from planproof.runner.run import Record
from planproof.steps.commit.trailers import Digest, has_task_commits, read_history
from planproof.workspace.git.repository import Repository

_MOST_NAMED = 10


class UnclearTasksError(PlanproofError):
    """Only a person can say whether some tasks are those that were finished."""

    def __init__(self, plan: Plan, doubts: dict[str, str]) -> None:
        unclear = [task for task in plan.tasks if task.id in doubts]
        lines = [f"  {task.id} {one_line(task.title, 60)}: {doubts[task.id]}" for task in unclear]
        more = [f"  and {len(lines) - _MOST_NAMED} more"] if lines[_MOST_NAMED:] else []
        opening = f"It is unclear whether these tasks of {plan.path} are the ones that were finished:"
        super().__init__(
            "\n".join([opening, *lines[:_MOST_NAMED], *more]),
            "If they are the same, run again with `--if-changed keep`, and they stay done. "
            "If they are new work, run again with `--if-changed redo`.",
        )


def successors(state: State, plan: Plan, answer: IfChanged | None) -> dict[str, str] | None:
    """Return the new id of each of the run's tasks that the plan still has, or None if it is another plan."""
    matched, new_ids = match_run(state, plan, answer)
    if matched.doubts:
        raise UnclearTasksError(plan, matched.doubts)
    return new_ids if matched.same_plan else None


class Origin:
    """What git and the other runs say of a plan that its own run's journal does not know."""

    def __init__(
        self,
        repository: Repository,
        record: Record,
        plan: Plan,
        answer: IfChanged | None,
        replaced: State | None,
    ) -> None:
        """`replaced` is the run of another plan that was at this path, whose commits count for nothing."""
        self._repository, self._plan, self._answer = repository, plan, answer
        self._journal = record.journal
        self._run = record.run.removesuffix(DRY_RUN)
        self._foreign: set[str | None] = set()
        if replaced:
            self._foreign.update(replaced.orphaned_commits, *(unit.commits for unit in replaced.units))
            self._foreign |= {str(Digest.of(replaced.rules.plan, task)) for task in replaced.rules.plan.tasks}

    def _trailers(self, *revisions: str) -> list[Trailer]:
        trailers = read_history(self._repository, self._plan.path, *revisions).trailers
        return [each for each in trailers if self._foreign.isdisjoint((each.commit, each.digest))]

    def landings(self, tip: str) -> Landings:
        """Return the tasks that have landed already. Raises if that is unclear."""
        # A further commit alone, as when the first was reverted, does not carry out its task.
        trailers = [each for each in self._trailers(tip) if each.earlier or not each.revision]
        recognised = recognise(self._repository, self._plan, trailers, self._answer)
        if recognised.doubts:
            raise UnclearTasksError(self._plan, recognised.doubts)
        return Landings(tuple(recognised.found.items()))

    def own_branch(self, rules: Rules) -> str:
        """Return the branch that has this plan's commits, or else the first that no other plan has."""
        existing = self._repository.branches(f"{rules.branch}*")
        free = None
        for place, name in enumerate(_branch_names(rules)):
            ahead = (f"refs/heads/{name}", "^HEAD")
            has_work = name in existing and has_task_commits(self._repository, *ahead)
            if not self._is_another_runs(name, has_work=has_work):
                if not has_work:
                    free = free or name
                elif recognise(self._repository, self._plan, self._trailers(*ahead), self._answer).same_plan:
                    return name
            if free and place > 1 and name not in existing:
                return free
        raise AssertionError("the names are endless")

    def _is_another_runs(self, branch: str, *, has_work: bool) -> bool:
        for run in self._journal.runs():
            pinned = None if run == self._run or run.endswith(DRY_RUN) else self._journal.last_pinned(run)
            lands_there = pinned and (pinned.rules.branch, pinned.rules.policy.land) == (branch, "branch")
            if lands_there and (has_work or not Record(self._journal, run).state.complete):
                return True
        return False


def _branch_names(rules: Rules) -> Iterator[str]:
    yield rules.branch
    if rules.plan.title and not rules.branch.endswith(slug(rules.plan.title)):
        yield f"{rules.branch}-{slug(rules.plan.title)}"
    yield from (f"{rules.branch}-{number}" for number in itertools.count(2))
