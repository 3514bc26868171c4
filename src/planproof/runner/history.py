"""Finds out from git which of a plan's tasks have landed."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import product, takewhile
from typing import NamedTuple

from msgspec.structs import replace

from planproof.engine.identity import EarlierPlan, Match, Version, match, title_of
from planproof.engine.released_matching import landed_among, with_full_title
from planproof.engine.state import State
from planproof.engine.units import Unit
from planproof.model.errors import PlanproofError
from planproof.model.events import Landings, Trailer
from planproof.model.options import IfChanged
from planproof.model.plan import Plan, Task
from planproof.plans.table import format_named
from planproof.steps.commit.trailers import Digest, read_history
from planproof.text.encoding import decode
from planproof.workspace.git.repository import Repository

_MOST_SQUASHES_TRIED = 20
_Landed = tuple[Unit, str]
"""A unit and one of its commits."""


class Recognised(NamedTuple):
    found: dict[str, Trailer]
    doubts: dict[str, str]
    same_plan: bool
    """Whether this plan wrote any of the trailers, even if their tasks are to be done again."""


def recognise(
    repository: Repository,
    plan: Plan,
    trailers: Sequence[Trailer],
    answer: IfChanged | None,
    tasks: Sequence[Task] | None = None,
) -> Recognised:
    """Match the plan's tasks, or some of them, to trailers that any plan at its path may have written."""
    tasks = plan.tasks if tasks is None else tasks
    found: dict[str, Trailer] = {}
    doubts: dict[str, str] = {}
    same_plan = False
    if not (trailers and tasks):
        return Recognised(found, doubts, same_plan)
    released = [trailer for trailer in trailers if not trailer.digest]
    completed, unknown = _with_digests(repository, plan, released)
    trailers = [*completed, *(trailer for trailer in trailers if trailer.digest)]
    results = [
        *_match_digests(plan, tasks, trailers, answer),
        _match_names(repository, plan, tasks, unknown, answer),
    ]
    for candidates, matched in results:
        found |= {id: candidates[place] for id, place in matched.pairs.items()}
        doubts |= matched.doubts
        same_plan |= matched.same_plan or bool(matched.doubts)
    return Recognised(found, {id: why for id, why in doubts.items() if id not in found}, same_plan)


def _match_digests(
    plan: Plan, tasks: Sequence[Task], trailers: Sequence[Trailer], answer: IfChanged | None
) -> Iterator[tuple[list[Trailer], Match]]:
    """Yield the trailers of each plan that has been at this path, and how they match."""
    digests = [Digest.of(plan, task) for task in tasks]
    titles = {digest.title: task.title for digest, task in zip(digests, tasks, strict=True)}
    by_plan: defaultdict[tuple[str, str], dict[tuple[str, Digest], Trailer]] = defaultdict(dict)
    for trailer in trailers:  # of a task that landed twice, the later commit counts
        digest = Digest.parse(trailer.digest)
        by_plan[digest.plan_name, digest.plan_title][trailer.id, digest] = trailer
    for (name, title), landed in by_plan.items():
        # A trailer's own title may be masked or cut short.
        versions = [
            Version(id, titles.get(digest.title, trailer.title), digest.content, finished=True)
            for (id, digest), trailer in landed.items()
        ]
        earlier = EarlierPlan(versions, name == digests[0].plan_name, title == digests[0].plan_title)
        yield list(landed.values()), match(earlier, tasks, answer)


def _with_digests(
    repository: Repository, plan: Plan, trailers: Sequence[Trailer]
) -> tuple[list[Trailer], list[Trailer]]:
    """Give release 0.1.0's trailers the digests of the plan in their own commit. Also returns the rest."""
    completed, unknown = [], []
    workflow, file, latest = format_named(plan.format), repository.root / plan.path, None
    for trailer in trailers:
        (data,) = repository.read([f"{trailer.commit}:{plan.path}"])
        if data and not (latest and workflow.is_status_edit(latest[0], data)):
            latest = None
            with suppress(PlanproofError):
                if workflow.claims(file, text := decode(data)):
                    latest = data, workflow.read(repository.root, file, text)
        then = latest[1] if data and latest else None
        named = [task for task in then.tasks if task.id == trailer.id] if then else []
        names = [(task.id, title_of(task)) for task in named]
        if then and names == [(trailer.id, with_full_title(trailer, names).title)]:
            completed.append(replace(trailer, digest=str(Digest.of(then, named[0]))))
        else:
            unknown.append(trailer)
    return completed, unknown


def _match_names(
    repository: Repository,
    plan: Plan,
    tasks: Sequence[Task],
    trailers: Sequence[Trailer],
    answer: IfChanged | None,
) -> tuple[list[Trailer], Match]:
    """Match release 0.1.0's trailers of a plan that was not committed, which have only a title to go by."""
    names = [(task.id, title_of(task)) for task in tasks]
    restored = (with_full_title(trailer, names) for trailer in trailers)
    latest = list({(trailer.id, trailer.title): trailer for trailer in restored}.values())
    found = landed_among(latest, tasks)
    is_sure = 1 < len(found) == len(latest)
    matched, ticked = Match(), {task.id for task in tasks if task.status == "done"}
    for place, (task, trailer) in enumerate(found.items()):
        if is_sure or task in ticked or answer == "keep" or _is_older(repository, plan, trailer.commit):
            matched.same_plan, matched.pairs[task] = True, place
        elif not answer:
            matched.doubts[task] = (
                f"commit {trailer.commit[:7]} has its title, but the plan was written since"
            )
    return list(found.values()), matched


def _is_older(repository: Repository, plan: Plan, commit: str) -> bool:
    """Whether the plan's file has not been written since the commit was first made."""
    with suppress(OSError):
        made = repository.git.text("log", "-1", "--no-show-signature", "--format=%at", commit, "--")
        return int((repository.root / plan.path).stat().st_mtime) <= int(made)
    return False


def landings_since(repository: Repository, state: State, tip: str) -> Landings:
    """Return what has changed for the run's tasks between the tip that it knows and the present one."""
    known_tip = state.accounted_tip
    if tip == known_tip:
        return Landings()
    plan = state.rules.plan
    trailers, reverted = read_history(repository, plan.path, tip, f"^{known_tip}")
    landed = [(unit, commit) for unit in state.units for commit in unit.commits]
    is_intact = repository.is_ancestor(known_tip, tip)
    gone = [
        (unit, commit)
        for unit, commit in landed
        if commit in reverted or not (is_intact or repository.is_ancestor(commit, tip))
    ]
    moved = _rewritten(repository, plan, gone, trailers)
    unaccounted = [each for each in gone if each not in moved and each[1] not in reverted]
    holders = _squashed(repository, {commit for _, commit in unaccounted}, tip, reverted)
    for unit, commit in unaccounted:
        if commit in holders:
            moved[unit, commit] = Trailer(*_name_of(unit), holders[commit], unit.progress.proof.overridden)
    claimed = {commit for _, commit in landed} | {trailer.commit for trailer in moved.values()}
    unclaimed = [trailer for trailer in trailers if trailer.commit not in claimed]
    open_tasks = [task for task in plan.tasks if not state.by_task[task.id].commit]
    recognised = recognise(repository, plan, unclaimed, "redo", open_tasks).found
    found = {id: each for id, each in recognised.items() if each.revision >= len(state.by_task[id].earlier)}
    lost, withdrawn = [], []
    for unit in dict.fromkeys(unit for unit, _ in gone):
        kept = [*takewhile(lambda each: each in moved or each not in gone, product([unit], unit.commits))]
        if not kept:
            lost.append(unit.id)
        elif len(kept) < len(unit.commits):
            withdrawn.append((unit.id, kept[-1][1]))
        elif unit.commit and kept[-1] in moved:
            found |= dict.fromkeys((member.id for member in unit.members), moved[kept[-1]])
    earlier = ((old, new.commit) for (unit, old), new in moved.items() if old in unit.earlier_commits)
    return Landings(tuple(found.items()), tuple(lost), tuple(withdrawn), tuple(earlier))


def _name_of(unit: Unit) -> tuple[str, str]:
    """Return the id and the title in the trailer of a unit that has a commit."""
    name = unit.landed_as or unit.earlier[-1].landed_as
    assert name
    return name


def _rewritten(
    repository: Repository, plan: Plan, gone: Sequence[_Landed], trailers: Sequence[Trailer]
) -> dict[_Landed, Trailer]:
    """Return the new commit, as after a rebase, of each one whose trailer has come through unchanged."""
    if not gone:
        return {}
    own: defaultdict[str, list[Trailer]] = defaultdict(list)
    for trailer in read_history(repository, plan.path, "--no-walk", *{each for _, each in gone}).trailers:
        own[trailer.commit].append(trailer)
    by_text = {(each.id, each.title, each.digest, each.revision): each for each in trailers}
    by_name = {(each.id, each.title, each.revision): each for each in trailers}
    moved = {}
    for unit, commit in gone:
        name = _name_of(unit)
        if written := [each for each in own[commit] if each.id == name[0]] or own[commit]:
            last = written[-1]
            found = by_text.get((last.id, last.title, last.digest, last.revision))
        else:  # the old commit has been pruned
            found = by_name.get((*name, unit.commits.index(commit)))
        if found:
            moved[unit, commit] = found
    return moved


def _squashed(
    repository: Repository, commits: Collection[str], tip: str, reverted: Collection[str]
) -> dict[str, str]:
    """Map each commit whose work is there without its trailer to a commit of the branch that has it."""
    git = repository.git
    holders: dict[str, str] = {}
    for last in (git.maybe("merge-base", "--independent", *commits) or "").split() if commits else ():
        parts = git.text("rev-list", last, f"^{tip}", "--").split()
        # Later edits to the same lines hide the work at the tip, so look at the commits that led there too.
        paths = [change.path for change in repository.changes(f"{last}^", last)][:100]
        earlier = git.text("rev-list", "--reverse", tip, f"^{last}", "--", *paths).split()
        for holder in (tip, *(each for each in earlier[:_MOST_SQUASHES_TRIED] if each not in reverted)):
            if repository.has_work_of(holder, last):
                holders |= dict.fromkeys(parts, holder)
                break
    return holders
