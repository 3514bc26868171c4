"""Finds the earlier commits that the final gate compares with, once a person has edited the branch."""

from typing import NamedTuple

from planproof.model.events import Trailer
from planproof.model.plan import Plan
from planproof.model.steps import Finish
from planproof.steps.commit.trailers import Digest, read_history
from planproof.workspace.git.repository import Repository


class EarlierCommits(NamedTuple):
    last_task: str | None = None
    """The last task's commit: the one that was proven, if it has since been rewritten and is still kept."""
    unproven: tuple[str, str] | None = None
    """Before and after the tasks' commits that this run has not proven, as after a rebase."""


def earlier_commits(repository: Repository, plan: Plan, step: Finish) -> EarlierCommits:
    """Find them in git. The run has proven those commits of the branch that were its candidates."""
    nonce, tip = step.id.partition("-")[0], step.commit
    refs = f"refs/planproof/candidates/{nonce}-*"
    candidates = set(repository.git.text("for-each-ref", "--format=%(objectname)", refs).split())
    if tip in candidates and not step.known_failing:
        return EarlierCommits()
    if not (landed := _of_plan(plan, read_history(repository, plan.path, tip).trailers)):
        return EarlierCommits()
    last = landed[-1]
    if candidates and last.commit not in candidates:
        own = read_history(repository, plan.path, "--no-walk", *candidates).trailers
        last = next(
            (each for each in reversed(own) if (each.id, each.digest) == (last.id, last.digest)), last
        )
    unproven = [each for each in landed if each.commit not in candidates]
    # A person who accepted a task has accepted its failures.
    if not unproven or any(each.overridden is not None for each in unproven):
        return EarlierCommits(last.commit)
    before = repository.resolve(f"{unproven[0].commit}^")
    after = unproven[-1].commit if tip in candidates else tip
    return EarlierCommits(last.commit, (before, after) if before else None)


def _of_plan(plan: Plan, trailers: list[Trailer]) -> list[Trailer]:
    """Leave out the trailers of other plans that have been at this path."""
    if not plan.tasks:  # a cluster's worker is not sent them
        return trailers
    digests = [Digest.of(plan, task) for task in plan.tasks]
    known = {(each.plan_title, part) for each in digests for part in (each.title, each.content) if part}
    names = {(task.id, task.title) for task in plan.tasks}

    def is_known(trailer: Trailer) -> bool:
        if not trailer.digest:
            return (trailer.id, trailer.title) in names
        said = Digest.parse(trailer.digest)
        return any((said.plan_title, part) in known for part in (said.title, said.content))

    return list(filter(is_known, trailers))
