"""The steps that are due, as a pure function of a run's state."""

import hashlib
import re
from dataclasses import dataclass, field

from msgspec.structs import replace

from planproof.engine.questions import lenses_to_ask, plan_question
from planproof.engine.scheduling import limits
from planproof.engine.scheduling.queue import awaits_verdict_on_base, chain
from planproof.engine.scheduling.readiness import Survey, starters, survey
from planproof.engine.state import State
from planproof.engine.units import Todo, Unit
from planproof.model.config import AgentChoice
from planproof.model.judgement import Lens, having
from planproof.model.steps import (
    AskReviewer,
    Finish,
    Land,
    Seal,
    Step,
    TakeBaseline,
    TimeSuite,
    Turn,
    Verify,
    Wait,
)


@dataclass
class Agenda:
    survey: Survey
    steps: list[Step] = field(default_factory=list)
    over_budget: str | None = None
    limited: bool = False
    """An agent is wanted, and must be waited for."""
    cut_short: bool = False
    """Steps would be due, had a person not stopped the run."""


def agenda(state: State) -> Agenda:
    due = Agenda(survey(state))
    if not (state.halted or plan_question(state)):
        _fill(state, due)
    if state.stopped:
        due.steps, due.cut_short = [], bool(due.steps)
    return due


def _fill(state: State, due: Agenda) -> None:
    units = [*due.survey.working, *starters(state, due.survey)]
    # A call to an agent is never cut off by a budget, a limit or a rebase: it has been paid for.
    calls = [running for running in state.running.values() if isinstance(running.step, Turn | AskReviewer)]
    due.steps = [running.step for running in calls if running.current]
    due.over_budget = next(filter(None, (limits.exhausted(state, u) for u in units if _wants_agent(u))), None)
    for unit in units:
        _write_and_review(state, unit, due)
    _verify_and_land(state, units, due)
    if due.limited and (until := limits.limited_until(state)):
        due.steps.append(Wait(f"{state.nonce}-wait-{until:.0f}", until))
    if not units and not any(map(state.is_selected, due.survey.questions)):
        _wrap_up(state, due)
    due.steps = list({step.id: step for step in reversed(due.steps)}.values())[::-1]


def _step_id(state: State, unit: Unit, kind: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_]+", "-", unit.id)[:40]
    if name != unit.id:
        name += hashlib.sha256(unit.id.encode()).hexdigest()[:6]
    return f"{state.nonce}-{name}-{unit.generation}-{kind}"


def _evidence_scope(state: State) -> str:
    return f"{state.nonce}-{state.evidence_scope}"


def _wants_agent(unit: Unit) -> bool:
    progress = unit.progress
    if progress.todo:
        return not unit.task.run
    return bool(progress.proof and not progress.disproven and lenses_to_ask(unit))


def _callable(state: State, agent: AgentChoice | None, due: Agenda) -> tuple[bool, AgentChoice | None]:
    if due.over_budget:
        return False, None
    chosen = limits.stand_in(state, agent) if agent else None
    due.limited |= agent is not None and chosen is None
    return agent is None or chosen is not None, chosen


def _write_and_review(state: State, unit: Unit, due: Agenda) -> None:
    progress = unit.progress
    if progress.todo:
        _want_baseline(state, due)
        writing = {step.unit for step in due.steps if isinstance(step, Turn)}
        if unit.id not in writing and len(writing) < state.rules.policy.jobs:
            go, agent = (
                (True, None) if unit.task.run else _callable(state, limits.implementer(state, unit), due)
            )
            due.steps += [_turn(state, unit, progress.todo, agent)] if go else []
    elif _wants_agent(unit):
        go, agent = _callable(state, state.rules.reviewer, due)
        due.steps += [_review(state, unit, lens, agent) for lens in lenses_to_ask(unit) if go]


def _turn(state: State, unit: Unit, todo: Todo, agent: AgentChoice | None) -> Turn:
    progress, authored = unit.progress, unit.authored
    task = replace(unit.task, id=authored[-1].id) if todo.member is None else authored[todo.member]
    return Turn(
        _step_id(state, unit, todo.phase),
        unit.id,
        unit.generation,
        task,
        todo.phase,
        progress.turns[task.id, todo.phase] + 1,
        progress.work.base if progress.work else progress.base or state.tip,
        progress.work,
        agent,
        progress.conversation,
        todo.feedback,
        progress.red.red_to_green if progress.frozen else (),
        tuple(f"{m.id}: {m.title}" for m in authored if m.id != task.id and todo.member is not None),
    )


def _review(state: State, unit: Unit, lens: Lens, agent: AgentChoice | None) -> AskReviewer:
    progress = unit.progress
    assert progress.candidate
    change, attempt = progress.candidate.change, progress.asked[lens] + 1
    return AskReviewer(
        _step_id(state, unit, f"review-{lens}-{attempt}"),
        unit.id,
        unit.generation,
        unit.task,
        lens,
        attempt,
        state.origin if lens == "composition" else change.base,
        change.commit,
        replace(progress.last_proof, gates=progress.gates),
        progress.report,
        agent,
        progress.unreadable.get(lens, [""])[-1],
    )


def _want_baseline(state: State, due: Agenda) -> bool:
    """Whether gates must wait for the baseline. A workflow's own set-up comes before it."""
    first = state.units[0]
    if not state.baseline_due or (first.task.kind == "setup" and first.status in ("pending", "active")):
        return False
    id = f"{state.nonce}-baseline-{state.tip[:12]}"
    due.steps.append(TakeBaseline(id, state.tip, _evidence_scope(state)))
    return True


def _verify_and_land(state: State, units: list[Unit], due: Agenda) -> None:
    line, end = chain(state, units)
    unsealed = []
    for unit in units:
        progress = unit.progress
        if progress.red_due and not progress.todo:
            due.steps += [] if _want_baseline(state, due) else [_verify(state, unit)]
        elif not (progress.todo or unit in line or awaits_verdict_on_base(unit, line)):
            unsealed.append(unit)
    unproven = [unit for unit in line if unit.progress.proof is None]
    if unproven and not _want_baseline(state, due):
        due.steps += [_verify(state, unit) for unit in unproven[: state.rules.config.test_jobs]]
    if unsealed and len(unproven) < state.rules.config.test_jobs:
        unit = min(unsealed, key=lambda unit: unit.generation)
        id, progress = _step_id(state, unit, f"seal-{end[:12]}"), unit.progress
        due.steps.append(
            Seal(
                id, unit.id, unit.generation, unit.task, unit.members, progress.work, end, progress.overridden
            )
        )
    if line and (head := line[0]).progress.candidate and head.progress.proof and not lenses_to_ask(head):
        due.steps.append(
            Land(_step_id(state, head, "land"), head.id, head.generation, head.progress.candidate)
        )


def _verify(state: State, unit: Unit) -> Verify:
    progress = unit.progress
    if progress.red_due:
        assert progress.work
        change, commit = progress.work, progress.work.commit
    else:
        assert progress.candidate
        change, commit = progress.candidate.change, progress.candidate.commit
    return Verify(
        _step_id(state, unit, f"verify-{commit[:12]}"),
        unit.id,
        unit.generation,
        unit.task,
        "red" if progress.red_due else "green",
        change,
        commit,
        _evidence_scope(state),
        progress.frozen,
        progress.red.red_to_green if progress.frozen else (),
        thorough=bool(progress.overridden),
    )


def _wrap_up(state: State, due: Agenda) -> None:
    if not state.selection.wrap_up:
        return
    landed = any(unit.commit for unit in state.units) or state.tip != state.origin
    complete = all(unit.status in ("done", "skipped") for unit in state.units)
    if complete and state.final is None and (landed or state.rules.plan.acceptance):
        if state.baseline is None and _want_baseline(state, due):
            return
        known = sorted({*(state.baseline.failing if state.baseline else ()), *state.accepted_failures})
        due.steps.append(
            Finish(f"{state.nonce}-finish-{state.tip[:12]}", state.tip, _evidence_scope(state), tuple(known))
        )
        return
    failed = state.final and having("fail", state.final.gates)
    if state.rules.policy.timing and landed and state.timed is None and not (failed or state.rules.dry_run):
        due.steps.append(TimeSuite(f"{state.nonce}-timing-{state.tip[:12]}", state.origin, state.tip))
