"""The bounded way back to the agent, and the two ends of a unit."""

from typing import Literal

from msgspec.structs import replace

from planproof.engine.identity import title_of
from planproof.engine.scheduling.limits import rungs
from planproof.engine.state import State
from planproof.engine.units import Todo, Unit
from planproof.model.result import Phase
from planproof.model.steps import Feedback
from planproof.text.display import one_line


def amend_attempt(unit: Unit, **fields: object) -> None:
    if unit.history and unit.progress.turns:
        unit.history[-1] = replace(unit.history[-1], **fields)


def give_turn(state: State, unit: Unit, todo: Todo) -> None:
    """Hand the work to the agent, as the hooks left it and on the newest base that is known to suit it."""
    progress = unit.progress
    if progress.work and progress.candidate and progress.candidate.change.base in state.tips:
        progress.work = progress.candidate.change
        progress.base = progress.work.base
    progress.todo = todo
    state.invalidate_steps(unit)


def send_back(
    state: State,
    unit: Unit,
    reason: str,
    feedback: Feedback,
    phase: Phase = "implement",
    member: int | None = None,
) -> None:
    """Spend an attempt, and try again if there is one left."""
    progress = unit.progress
    budget: Literal["tests", "implement"] = (
        "tests" if phase == "tests" and not progress.frozen else "implement"
    )
    progress.failures[budget] += 1
    progress.polishing = False
    amend_attempt(unit, rejected=one_line(reason, 600))
    has_agent = unit.authored and not unit.task.run
    if has_agent and progress.failures[budget] < state.rules.policy.attempts * rungs(state, unit):
        give_turn(state, unit, Todo(phase, member, feedback))
    else:
        fail(state, unit, reason)


def note_mistake(state: State, kind: str, example: str) -> None:
    state.mistakes[kind] += 1
    state.examples[kind] = [*state.examples.get(kind, ())[-2:], one_line(example, 400)]


def fail(state: State, unit: Unit, reason: str) -> None:
    unit.status, unit.reason, unit.finished_at = "failed", one_line(reason, 600), state.now
    unit.progress.todo = None
    state.failures_in_a_row += 1
    state.invalidate_steps(unit)


def succeed(state: State, unit: Unit, base: str, commit: str) -> None:
    unit.status, unit.reason, unit.finished_at = "done", None, state.now
    if commit != base and not state.rules.dry_run:
        unit.commit, unit.landed_as = commit, (unit.id, title_of(unit.members[0]))
    if unit.progress.overridden:
        state.accepted_failures |= set(unit.progress.last_proof.failing)
    state.tip, state.final, state.timed, state.failures_in_a_row = commit, None, None, 0
    state.tips.add(commit)
    state.invalidate_steps(unit)
