"""Which units may start, which are held up, and by what."""

from collections.abc import Iterable, Sequence
from heapq import heappop, heappush

from planproof.engine.questions import question
from planproof.engine.state import State
from planproof.engine.survey import Survey
from planproof.engine.units import Unit
from planproof.model.scope import Scope


def survey(state: State) -> Survey:
    """Bring the state's survey up to date: look at the units that changed, and at those that this affects."""
    changed = state.survey.reader.news(state.changed)
    if changed is None:
        state.survey = Survey(reader=state.survey.reader)
        for unit in state.sorted_units:
            _look_at(state, unit, state.survey)
        return state.survey
    found = state.survey
    # A unit that an edit took out of the plan can still end a step.
    seen = {each for unit in changed if unit in state.ranks for each in (unit, *state.followers[unit])}
    ranks = sorted(state.ranks[unit] for unit in seen)
    while ranks:
        unit = state.sorted_units[heappop(ranks)]
        before = found.blocked.get(unit), unit in found.stalled
        found.forget(unit)
        _look_at(state, unit, found)
        if before != (found.blocked.get(unit), unit in found.stalled):
            for follower in state.followers[unit] - seen:
                seen.add(follower)
                heappush(ranks, state.ranks[follower])
    state.changed += seen  # for the results, which show blockers and questions
    found.reader.news(state.changed)
    return found


def _look_at(state: State, unit: Unit, found: Survey) -> None:
    """Enter one unit in the survey, which is up to date on all that the unit depends on or follows."""
    if unit.status not in ("pending", "active"):
        return
    awaited = _unmet_dependencies(state, unit, found)  # one can leave the branch at any time
    selected = state.is_selected(unit)
    if unit in found.blocked or (unit.status == "pending" and not selected):
        return
    if unit.status == "pending":
        earlier = (state.by_task[id] for id in unit.task.after)
        awaited += [other for other in earlier if _still_to_come(state, other, found)]
    for other in unit.progress.ahead.of:
        awaited.append(other)
        if question(other) and not other.progress.ahead.of:
            found.stalled.add(unit)
    if awaited:
        found.waiting |= {unit: awaited} if selected else {}
    elif asked := question(unit):
        found.questions[unit] = asked
        found.stalled.add(unit)
    elif selected:
        (found.working if unit.status == "active" else found.ready).add(unit)


def _unmet_dependencies(state: State, unit: Unit, found: Survey) -> list[Unit]:
    """The dependencies that are still to land. Notes it in the survey if one blocks or stalls the unit."""
    unmet, implied = [], state.rules.policy.implied_order
    for id in unit.task.depends_on:
        other = state.by_task[id]
        may_be_skipped = implied or not unit.task.listed or not other.authored
        if other.status == "done" or (other.status == "skipped" and may_be_skipped):
            continue
        if other.status in ("failed", "skipped") or other in found.blocked:
            found.blocked[unit] = id
            break
        if other in found.stalled:
            found.stalled.add(unit)
        if state.is_selected(other) or not implied:
            unmet.append(other)
    return unmet


def _still_to_come(state: State, unit: Unit, found: Survey) -> bool:
    unsettled = unit.status in ("pending", "active") and state.is_selected(unit)
    return unsettled and unit not in found.blocked and unit not in found.stalled


def given_up(state: State) -> bool:
    most = state.rules.policy.failures_in_a_row
    return most is not None and state.failures_in_a_row >= most


def units_to_start(state: State, able: Iterable[Unit], busy: Sequence[Unit]) -> list[Unit]:
    """The units that there is room for: longest chain first, and no two with overlapping scopes."""
    policy = state.rules.policy
    room = policy.jobs - len(busy)
    if (
        room <= 0
        or given_up(state)
        or (policy.ordered and any(map(state.is_selected, state.survey.questions)))
    ):
        return []
    queue = sorted(able, key=state.places.__getitem__)
    if policy.jobs > 1:
        queue.sort(key=lambda unit: -state.chain_lengths[unit])
    chosen: list[Unit] = []
    for unit in queue:
        scope = Scope(unit.task.files)
        if not any(scope.overlaps(Scope(other.task.files)) for other in (*busy, *chosen)):
            chosen.append(unit)
            if len(chosen) == room:
                break
    return chosen
