"""The steps that are due, as a pure function of a run's state."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from planproof.engine.lifecycle import UnitStage
from planproof.engine.questions import lenses_to_ask, plan_question
from planproof.engine.scheduling import ahead, limits, unit_steps
from planproof.engine.scheduling.readiness import survey, units_to_start
from planproof.engine.state import State
from planproof.engine.survey import Survey
from planproof.engine.units import Unit
from planproof.model.config import AgentChoice
from planproof.model.judgement import having
from planproof.model.steps import AskReviewer, Finish, Step, TakeBaseline, TimeSuite, Turn, Wait


@dataclass
class Agenda:
    survey: Survey
    steps: list[Step] = field(default_factory=list)
    over_budget: str | None = None
    limited: bool = False
    """Whether a call to an agent is held up by a rate or usage limit."""
    cut_short: bool = False
    """Whether steps would be due, had a person not stopped the run."""


def agenda(state: State) -> Agenda:
    due = Agenda(survey(state))
    if not (state.halted or plan_question(state)):
        _add_steps(state, due)
    if state.stopped:
        due.steps, due.cut_short = [], bool(due.steps)
    return due


def _add_steps(state: State, due: Agenda) -> None:
    units = sorted(due.survey.working, key=state.ranks.__getitem__)
    built_ahead = ahead.units_ahead(state)
    queue, end = _landing_queue(state, [*units, *built_ahead])
    units += [unit for unit in built_ahead if set(unit.progress.ahead.of) <= set(queue)]
    units += units_to_start(state, due.survey.ready, units)
    starting_ahead = ahead.units_to_start_ahead(state, units, queue)
    # A call to an agent is never cut off by a budget, a limit or a rebase: it has been paid for.
    calls = [running for running in state.running.values() if isinstance(running.step, Turn | AskReviewer)]
    due.steps = [running.step for running in calls if running.current]
    # A suite that is killed may leave its database behind.
    due.steps += _running_baseline(state)
    callers = filter(_wants_agent, (*units, *starting_ahead))
    due.over_budget = next(filter(None, (limits.over_budget(state, unit) for unit in callers)), None)
    stale = [unit for unit in units if ahead.needs_rebase(state, unit, queue)]
    due.steps += [unit_steps.rebase(state, unit, ahead.built_on(unit, queue)) for unit in stale]
    in_place = [unit for unit in units if unit not in stale]
    for unit in in_place:
        _write_and_review(state, unit, due)
    for unit in starting_ahead:
        _write_and_review(state, unit, due, below=queue)
    _verify_and_land(state, in_place, queue, end, due)
    if due.limited and (until := limits.limited_until(state)):
        due.steps.append(Wait(f"{state.nonce}-wait-{until:.0f}", until))
    if not units and not any(map(state.is_selected, due.survey.questions)):
        _wrap_up(state, due)
    due.steps = list({step.id: step for step in reversed(due.steps)}.values())[::-1]


def _run_step_id(state: State, kind: str) -> str:
    return f"{state.nonce}-{kind}-{state.tip[:12]}"


def _wants_agent(unit: Unit) -> bool:
    if unit.progress.is_with_an_agent:
        return not unit.task.run
    return unit.progress.is_proven and bool(lenses_to_ask(unit))


def _may_call(state: State, agent: AgentChoice | None, due: Agenda) -> tuple[bool, AgentChoice | None]:
    """Whether a call may be made now, and to whom. In hosted mode it is made to no agent."""
    if due.over_budget:
        return False, None
    chosen = limits.available_agent(state, agent) if agent else None
    due.limited |= agent is not None and chosen is None
    return agent is None or chosen is not None, chosen


def _write_and_review(state: State, unit: Unit, due: Agenda, below: Sequence[Unit] = ()) -> None:
    if unit.progress.is_with_an_agent:
        # An agent runs tests too, and they may share a database with the baseline's.
        if _require_baseline(state, due) and state.rules.strict_baseline:
            return
        writing = {step.unit for step in due.steps if isinstance(step, Turn)}
        if unit.id in writing or len(writing) >= state.rules.policy.jobs:
            return
        if unit.progress.stage is UnitStage.EXAMINING:
            go, agent = _may_call(state, state.rules.examiner or state.rules.agent, due)
            due.steps += [unit_steps.examine(state, unit, agent)] if go else []
            return
        go, agent = (True, None) if unit.task.run else _may_call(state, limits.implementer(state, unit), due)
        due.steps += [unit_steps.turn(state, unit, agent, below)] if go else []
    elif _wants_agent(unit):
        go, agent = _may_call(state, state.rules.reviewer, due)
        due.steps += [unit_steps.review(state, unit, lens, agent) for lens in lenses_to_ask(unit) if go]


def _require_baseline(state: State, due: Agenda) -> bool:
    """Make the baseline due if it is needed. Returns whether the gates must wait for it."""
    first = state.units[0]
    if not state.baseline_due or (first.kind.before_baseline and first.status in ("pending", "active")):
        return False
    id, failed_before = _run_step_id(state, "baseline"), state.failed_at.get(state.tip)
    due.steps += _running_baseline(state) or [
        TakeBaseline(id, state.tip, state.evidence_scope, failed_before)
    ]
    return True


def _running_baseline(state: State) -> list[TakeBaseline]:
    running = (each.step for each in state.running.values()) if state.rules.strict_baseline else ()
    return [step for step in running if isinstance(step, TakeBaseline)]


def _verify_and_land(state: State, units: list[Unit], queue: list[Unit], end: str, due: Agenda) -> None:
    test_jobs, unsealed = state.rules.config.test_jobs, []
    for unit in units:
        stage = unit.progress.stage
        if stage is UnitStage.CHECKING_RED:
            # On a base that is broken, any test might fail.
            is_sound = all(other.progress.is_proven for other in unit.progress.ahead.of)
            if is_sound and not _require_baseline(state, due):
                due.steps.append(unit_steps.verify(state, unit))
        elif not (unit.progress.is_with_an_agent or unit in queue or _awaits_verdict_on_base(unit, queue)):
            unsealed.append(unit)
    unproven = [unit for unit in queue if not unit.progress.is_proven]
    if unproven and not _require_baseline(state, due):
        due.steps += [unit_steps.verify(state, unit) for unit in unproven[:test_jobs]]
    if unsealed and len(unproven) < test_jobs:
        due.steps.append(unit_steps.seal(state, min(unsealed, key=lambda unit: unit.generation), end))
    if queue and queue[0].progress.is_proven and not lenses_to_ask(queue[0]):
        due.steps.append(unit_steps.land(state, queue[0]))


def _wrap_up(state: State, due: Agenda) -> None:
    if not state.selection.wrap_up:
        return
    landed = state.has_commits or state.tip != state.origin
    if state.complete and state.final is None and (landed or state.rules.plan.acceptance):
        if state.baseline is None and _require_baseline(state, due):
            return
        due.steps.append(_finish(state))
        return
    failed = state.final and having("fail", state.final.gates)
    if state.rules.policy.timing and landed and state.timed is None and not (failed or state.rules.dry_run):
        due.steps.append(TimeSuite(_run_step_id(state, "timing"), state.origin, state.tip))


def _finish(state: State) -> Finish:
    header = _run_step_id(state, "finish"), state.tip, state.evidence_scope
    if partly := state.partly_tested:
        known = sorted({*partly.failing, *state.accepted_failures})
        return Finish(*header, tuple(known), tuple(partly.commits), partly.base)
    known = sorted({*(state.baseline.failing if state.baseline else ()), *state.accepted_failures})
    return Finish(*header, state.failed_at.get(state.tip, tuple(known)))  # a mended test is guarded again


def _landing_queue(state: State, working: list[Unit]) -> tuple[list[Unit], str]:
    """The units in line, from the branch's tip on, and the commit that the next one builds on.

    Each candidate is committed and verified on top of the one ahead. A unit drops out when it fails, goes
    back to its agent or waits for a person. Those behind it then find themselves on a base that is not in
    line, and are sealed and verified again.
    """
    on_base: defaultdict[str, list[tuple[Unit, str]]] = defaultdict(list)
    for unit in sorted(working, key=lambda unit: unit.progress.proof.sealed_at):
        candidate = unit.progress.proof.candidate
        if candidate and not unit.progress.is_with_an_agent and unit.progress.stage is not UnitStage.REJECTED:
            on_base[candidate.change.base].append((unit, candidate.commit))
    line: list[Unit] = []
    end = state.tip
    while here := on_base.pop(end, None):
        line += [unit for unit, commit in here if commit == end]  # these commit nothing, so all fit
        # Of two on one base, the later was sealed while the earlier was out of line.
        if moving := [(unit, commit) for unit, commit in here if commit != end]:
            unit, end = moving[-1]
            line.append(unit)
    return line, end


def _awaits_verdict_on_base(unit: Unit, line: list[Unit]) -> bool:
    """Whether it failed on top of a commit that is still queued, and may be the one at fault."""
    candidates = (other.progress.proof.candidate for other in line)
    base = unit.progress.rejected_on
    return base is not None and any(candidate and candidate.commit == base for candidate in candidates)
