"""Settles work that was done ahead, once it is known what became of the work that it was built on."""

from planproof.engine.state import State
from planproof.engine.transitions.attempts import fail, update_last_attempt
from planproof.engine.units import Unit
from planproof.model.display import counted
from planproof.model.steps import Rebase, Rebased, Turn


def note_start(state: State, unit: Unit, step: Turn | Rebase) -> None:
    ahead = unit.progress.ahead
    for other in map(state.by_task.__getitem__, step.ahead_of):
        ahead.of[other], ahead.went = other.progress, True
    if isinstance(step, Turn):
        ahead.turn_begun_in = unit.generation


def rebased(state: State, unit: Unit, step: Rebase, outcome: Rebased) -> None:
    if outcome.conflict:
        _start_over(state, unit, "the work that it was built on has changed, and conflicts with it")
    else:
        unit.progress.work.base = step.onto
        unit.progress.replace_change(outcome.work)
        state.invalidate_steps(unit)


def settle(state: State, unit: Unit) -> None:
    """Let go of the units that have landed, and give up work that is built on one which never will."""
    ahead = unit.progress.ahead
    for other, progress in list(ahead.of.items()):
        if other.status == "done":
            del ahead.of[other]
        elif other.status != "active" or other.progress is not progress or other not in state.ranks:
            _start_over(state, unit, f"it was built on work of task {other.id} that did not land")
            return
    if ahead.failure and not ahead.of:
        if unit.progress.judged_on in state.tips:
            fail(state, unit, ahead.failure)
        else:
            _start_over(state, unit, "the work that it failed on has changed")


def _start_over(state: State, unit: Unit, why: str) -> None:
    is_writing = unit.progress.ahead.turn_begun_in == unit.generation
    wasted = unit.progress.work.turns.total() + is_writing
    unit.wasted_turns += wasted
    update_last_attempt(unit, rejected=why)
    unit.note(f"{counted(wasted, 'turn')} taken ahead went to waste: {why}. See refs/planproof/attempts/")
    unit.start_over()
    state.invalidate_steps(unit)
