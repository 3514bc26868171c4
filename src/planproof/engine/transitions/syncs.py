"""Begins and ends a sync.

A sync has a state of its own, in which each commit of the run's branch is a unit that lands on the new base.
It goes through the ordinary lifecycle, and the run's own state changes only once the branch has moved.
"""

from collections.abc import Callable

from msgspec.structs import replace

from planproof.engine.lifecycle import Progress
from planproof.engine.state import State, Sync
from planproof.model import events
from planproof.model.usage import Usage

Fold = Callable[[State, events.Entry], None]


def apply(state: State, event: events.Event, fold: Fold) -> bool:
    """Apply the event if it concerns a sync, and return whether it does."""
    match event:
        case events.SyncOpened():
            _open(state, event, fold)
        case events.InSync() if state.sync:
            fold(state.sync.state, events.Entry(state.number, state.now, event.event))
        case events.Decided() if (moving := state_to_decide(state, event)) is not state:
            fold(moving, events.Entry(state.number, state.now, event))
            state.approved_digest = moving.approved_digest
        case events.SyncEnded():
            _end(state, event)
        case _:
            return False
    return True


def _open(state: State, event: events.SyncOpened, fold: Fold) -> None:
    """Resume the sync, or begin another if the branch or its base has moved since."""
    before = state.sync
    tried = {unit.move.commit: unit for unit in before.state.units if unit.move} if before else {}
    ids = [task.id for task in event.rules.plan.tasks]  # an edit of the plan may have renumbered its tasks
    is_same = before and (before.base, before.old_tip) == (event.base, state.tip)
    if not (state.sync and is_same and ids == [unit.id for unit in tried.values()]):
        state.sync = Sync(State(usage_by_model=state.usage_by_model), event.base, state.tip)
    moving, state.sync.is_open = state.sync.state, True
    moving.approved_digest = state.approved_digest
    same_ids = tuple((id, id) for id in ids)
    fold(moving, events.Entry(state.number, state.now, events.Pinned(event.rules, same_ids)))
    landed = {holder.commit: holder.progress for _, holder in state.commit_holders}
    for unit, move in zip(moving.units, event.moves, strict=True):
        if unit.move and unit.status != "failed":
            continue
        unit.move, unit.before_move = move, landed.get(move.commit, Progress())
        unit.start_over()
        moving.invalidate_steps(unit)
        if (earlier := tried.get(move.commit)) and earlier is not unit:
            unit.history, unit.usage = earlier.history, earlier.usage
            if move.change and earlier.progress.work.turns and earlier.status != "failed":
                # What the agent has done for an older base is not paid for again.
                unit.progress, unit.notes, unit.status = earlier.progress, earlier.notes, "active"
                unit.progress.drop_candidate()
    tip = moving.tip or event.base.commit
    opened = events.Opened(state.nonce, tip, notes=event.notes, landings=events.Landings())
    fold(moving, events.Entry(state.number, state.now, opened))


def _end(state: State, event: events.SyncEnded) -> None:
    """Take the new commits and their proof into the run, if its branch has moved to them."""
    sync, state.sync = state.sync, None
    if not (sync and event.moved):
        return
    moving, base = sync.state, sync.base
    moved = {unit.move.commit: unit for unit in moving.units if unit.move}
    for unit, holder in state.commit_holders:
        if not (new := moved.get(holder.commit or "")):
            continue
        holder.commit, unit.version = new.commit, state.number
        holder.progress.take_moved(new.progress)
        unit.note(*new.notes)
        if new.is_clean_move and new.progress.has_empty_candidate:
            unit.note(f"{base.name} has its change already")
        # The turns of work that is under way are the last of a history.
        at = len(unit.history) - (0 if unit.status == "done" else unit.progress.work.turns.total())
        unit.history[at:at], unit.usage = new.history, unit.usage + new.usage
        new.history, new.usage = [], Usage()  # tasks that were squashed share the one commit
    is_named = base.name != base.commit
    state.base = replace(state.base, commit=base.commit) if state.base and not is_named else base
    state.origin, state.tip, state.accounted_tip = base.commit, moving.tip, moving.tip
    state.tips |= moving.tips
    state.baseline, state.accepted_failures = moving.baseline, moving.accepted_failures
    state.failed_at |= moving.failed_at
    state.partly_tested = None
    was_whole = state.complete and moving.rules.plan.acceptance == state.rules.plan.acceptance
    state.final, state.notes = moving.final if was_whole else None, moving.notes
    state.seconds += moving.seconds


def state_to_decide(state: State, event: events.Decided) -> State:
    """Return the state of the unfinished sync if the decision is about that, and otherwise the run's."""
    if not (sync := state.unfinished_sync):
        return state
    unit = sync.state.by_task.get(event.task or "")
    is_in_hand = event.task is None or (unit and unit.status in ("active", "failed"))
    return sync.state if is_in_hand else state
