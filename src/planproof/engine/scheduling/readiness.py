"""Which units may start, which are held up, and by what."""

from dataclasses import dataclass, field

from planproof.engine.questions import question
from planproof.engine.state import State
from planproof.engine.units import Unit
from planproof.model.result import Question
from planproof.model.scope import Scope


@dataclass
class Survey:
    working: list[Unit] = field(default_factory=list)
    """Under way, and needing nobody."""
    ready: list[Unit] = field(default_factory=list)
    questions: dict[Unit, Question] = field(default_factory=dict)
    blocked: dict[Unit, str] = field(default_factory=dict)
    """Each blocked unit, with the id of the task that blocks it."""
    stalled: set[Unit] = field(default_factory=set)
    """Held up by a question, their own or a dependency's."""


def survey(state: State) -> Survey:
    found = Survey()
    for unit in state.sorted_units:  # after every event, so most units must cost next to nothing
        status, task = unit.status, unit.task
        if status not in ("pending", "active"):
            continue
        selected = task.id in state.selected
        if status == "pending" and not selected:
            _dependencies_met(state, unit, found)  # it may still be shown as blocked
        elif not (task.depends_on or task.after) or _clear_to_go(state, unit, found):
            if asked := question(unit):
                found.questions[unit] = asked
                found.stalled.add(unit)
            elif selected:
                (found.working if status == "active" else found.ready).append(unit)
    return found


def _clear_to_go(state: State, unit: Unit, found: Survey) -> bool:
    """Whether all that it must follow is out of the way. A dependency can leave the branch at any time."""
    earlier = unit.task.after if unit.status == "pending" else ()
    met = _dependencies_met(state, unit, found)
    return met and not any(_still_to_come(state, state.by_task[id], found) for id in earlier)


def _dependencies_met(state: State, unit: Unit, found: Survey) -> bool:
    met, implied = True, state.rules.policy.implied_order
    for id in unit.task.depends_on:
        other = state.by_task[id]
        may_be_skipped = implied or not unit.task.listed or not other.authored
        if other.status == "done" or (other.status == "skipped" and may_be_skipped):
            continue
        if other.status in ("failed", "skipped") or other in found.blocked:
            found.blocked[unit] = id
            return False
        if other in found.stalled:
            found.stalled.add(unit)
        if state.is_selected(other) or not implied:
            met = False
    return met


def _still_to_come(state: State, unit: Unit, found: Survey) -> bool:
    unsettled = unit.status in ("pending", "active") and state.is_selected(unit)
    return unsettled and unit not in found.blocked and unit not in found.stalled


def given_up(state: State) -> bool:
    most = state.rules.policy.failures_in_a_row
    return most is not None and state.failures_in_a_row >= most


def units_to_start(state: State, found: Survey) -> list[Unit]:
    """The ready units that there is room for: longest chain first, and no two with overlapping scopes."""
    policy = state.rules.policy
    room = policy.jobs - len(found.working)
    waiting = any(map(state.is_selected, found.questions))
    if room <= 0 or not found.ready or given_up(state) or (policy.ordered and waiting):
        return []
    ready = set(found.ready)
    queue = [unit for unit in state.units if unit in ready]
    if policy.jobs > 1:
        queue.sort(key=lambda unit: -state.chain_lengths[unit])
    chosen: list[Unit] = []
    for unit in queue:
        scope = Scope(unit.task.files)
        if not any(scope.overlaps(Scope(other.task.files)) for other in (*found.working, *chosen)):
            chosen.append(unit)
            if len(chosen) == room:
                break
    return chosen
