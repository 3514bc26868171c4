"""Which units may work ahead: on the candidates in the landing queue, before those have landed."""

from collections.abc import Sequence

from planproof.engine.lifecycle import UnitStage
from planproof.engine.questions import has_checkpoint_to_come, question
from planproof.engine.scheduling.readiness import units_to_start
from planproof.engine.state import State
from planproof.engine.units import Unit

MOST_AHEAD = 2
"""How many candidates that have not landed a turn may build on. It bounds what one failure can waste."""


def units_ahead(state: State) -> list[Unit]:
    """The units that wait for nothing but the landing of those on which they are built."""
    waiting = state.survey.waiting
    return [
        unit
        for unit in state.active
        if unit in waiting
        and set(waiting[unit]) == set(unit.progress.ahead.of)
        and not (unit.progress.ahead.failure or question(unit))
    ]


def units_to_start_ahead(state: State, units: list[Unit], queue: list[Unit]) -> list[Unit]:
    """The units whose first turn may begin on the queue's last candidate. `units` are all those at work."""
    if not (state.rules.policy.ahead and 0 < len(queue) <= MOST_AHEAD and all(map(_may_be_built_on, queue))):
        return []
    busy = [unit for unit in units if unit not in queue]
    if len(busy) >= state.rules.policy.jobs:
        return []
    waiting = state.survey.waiting
    followers = (each for unit in queue for each in state.followers[unit] if each in waiting)
    able = {*state.survey.ready, *(unit for unit in followers if set(waiting[unit]) <= set(queue))}
    return units_to_start(state, filter(_may_start_ahead, able - set(units)), busy)


def _may_be_built_on(unit: Unit) -> bool:
    candidate = unit.progress.proof.candidate
    return bool(candidate and candidate.commit != candidate.change.base) and not has_checkpoint_to_come(unit)


def _may_start_ahead(unit: Unit) -> bool:
    """Only an agent's ordinary turn may. A plan's own command can have effects that no reset takes back."""
    is_ordinary = unit.kind.joins_others and bool(unit.authored) and not unit.task.run
    return unit.status == "pending" and is_ordinary and not question(unit)


def built_on(unit: Unit, queue: list[Unit]) -> list[Unit]:
    """The part of the queue that ends with the last unit on which this one is built."""
    return queue[: max((queue.index(other) + 1 for other in unit.progress.ahead.of), default=0)]


def last_commit(state: State, queue: Sequence[Unit]) -> str:
    candidate = queue[-1].progress.proof.candidate if queue else None
    return candidate.commit if candidate else state.tip


def needs_rebase(state: State, unit: Unit, queue: list[Unit]) -> bool:
    """Whether its next turn or red check would be on a candidate that has since been replaced.

    Finished work needs no rebase, since sealing moves it. A turn that has begun goes on where it is.
    """
    progress, base = unit.progress, unit.progress.work.base
    is_due = progress.stage in (UnitStage.WRITING, UnitStage.CHECKING_RED)
    if not (progress.ahead.went and is_due) or progress.ahead.turn_begun_in == unit.generation:
        return False
    return base not in state.tips and base != last_commit(state, built_on(unit, queue))
