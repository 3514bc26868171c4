"""Finds the branch that a run started from, and whether that has moved since."""

from msgspec.structs import replace

from planproof.engine.state import State
from planproof.model.events import Base
from planproof.model.result import RunResult
from planproof.model.rules import Rules
from planproof.workspace.git.repository import Repository


def base_at_start(repository: Repository, rules: Rules, tip: str) -> Base | None:
    """Return the base of a run that starts now, at this tip of its own branch."""
    name = repository.current_branch() if rules.policy.land == "branch" else None
    commit = repository.git.maybe("merge-base", "HEAD", tip) if name not in (None, rules.branch) else None
    return Base(name, commit) if name and commit else None


def base_of(repository: Repository, state: State) -> Base | None:
    """Return the base as it was when the run last stood on it.

    Release 0.1.0 recorded none, nor does a run that starts on its own branch. It is then a likely branch that
    has, or once had, the commit that the run started from.
    """
    if state.base:
        return state.base
    git, commits = repository.git, [holder.commit or "" for _, holder in state.commit_holders]
    first = git.maybe("merge-base", "--octopus", *commits) if commits else None
    # The origin of a run that was recovered from its trailers is the tip at that time.
    is_origin = not first or (first != state.origin and repository.is_ancestor(state.origin, first))
    start = state.origin if is_origin else repository.resolve(f"{first}^")
    for name in ("main", "master", repository.current_branch()):
        if not (start and name) or name == state.rules.branch:
            continue
        if (
            repository.is_ancestor(start, name)
            or git.maybe("merge-base", "--fork-point", name, start) == start
        ):
            return Base(name, start)
    return None


def stands_on(repository: Repository, tip: str, onto: str, old: Base | None) -> bool:
    """Whether `tip` is built on `onto`, and holds no commit of the `old` base that `onto` lacks."""
    if not repository.is_ancestor(onto, tip):
        return False
    return not old or repository.is_ancestor(old.commit, onto) or not repository.is_ancestor(old.commit, tip)


def base_now(repository: Repository, state: State) -> Base | None:
    """Return the base as it is now, if it is elsewhere than it was and the run has commits to move."""
    if state.rules.policy.land != "branch" or not state.rules.moves_branch or not state.has_commits:
        return None
    old = base_of(repository, state)
    commit = repository.resolve(old.name) if old else None
    return Base(old.name, commit) if old and commit and commit != old.commit else None


def noting_moved_base(repository: Repository, state: State, result: RunResult, now: Base | None) -> RunResult:
    """Say in the result that the base has moved, unless it did so by taking in the run's work."""
    if not (now and result.tip) or stands_on(repository, result.tip, now.commit, base_of(repository, state)):
        return result
    return result if repository.has_work_of(now.commit, result.tip) else replace(result, base_moved=now.name)
