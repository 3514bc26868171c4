"""Folds one journal entry into a run's state. No I/O and no clock, so a replay gives the same state."""

from planproof.engine.state import RunningStep, State
from planproof.engine.transitions import ahead, exams, final, proofs, syncs
from planproof.engine.transitions.attempts import succeed
from planproof.engine.transitions.decisions import decide
from planproof.engine.transitions.plan_changes import carry_over
from planproof.engine.transitions.resume import follow_branch, open_run, select
from planproof.engine.transitions.reviews import reviewed
from planproof.engine.transitions.turns import turn_ended
from planproof.engine.units import Unit
from planproof.model import events, steps
from planproof.model.judgement import Baseline
from planproof.model.rules import Rules
from planproof.model.usage import Usage


def fold(state: State, entry: events.Entry) -> None:
    event = entry.event
    working = any(not isinstance(running.step, steps.Wait) for running in state.running.values())
    if working and isinstance(event, events.Started | events.Finished | events.Dropped):
        state.seconds += max(entry.at - state.now, 0)
    state.number, state.now = entry.number, entry.at
    own, active = _unit_of(state, event), state.active
    if not syncs.apply(state, event, fold):
        _apply(state, event)
    for unit in state.active:
        ahead.settle(state, unit)
    if own:  # a unit's step changes no other units than those under way
        state.changed += (own, *active)
    else:
        state.changed = []


def _unit_of(state: State, event: events.Event) -> Unit | None:
    """The unit whose step the event starts or ends."""
    match event:
        case events.Started(step=steps.UnitStep(unit=id)):
            return state.by_task[id]
        case events.Finished(step=id) | events.Dropped(step=id) if id in state.running:
            return state.running[id].unit
    return None


def _apply(state: State, event: events.Event) -> None:
    match event:
        case events.Pinned():
            _pin(state, event.rules, None if event.new_ids is None else dict(event.new_ids))
        case events.Opened():
            open_run(state, event)
        case events.BranchMoved():
            follow_branch(state, event)
        case events.Forgotten():
            _forget(state)
        case events.Started():
            _start(state, event.step)
        case events.Finished():
            _finish(state, event)
        case events.Dropped():
            state.running.pop(event.step, None)
        case events.Decided():
            decide(state, event)
        case events.Halted():
            state.halted = event
        case events.Kept():
            state.worktree = event.worktree
        case events.Spent() | events.Rewritten():
            _reconcile(state, event)


def _reconcile(state: State, event: events.Spent | events.Rewritten) -> None:
    if isinstance(event, events.Rewritten):
        state.rewritten = True
    else:
        state.usage_by_model[event.model] = state.usage_by_model.get(event.model, Usage()) + event.usage
        state.seconds += event.seconds


def _pin(state: State, rules: Rules, new_ids: dict[str, str] | None = None) -> None:
    before, state.pinned = state.pinned, rules
    carry_over(state, before.plan if before else None, new_ids)
    if before and rules.plan.asks_for_more_than(before.plan):
        state.approved_digest = None
    if before and before.plan.digest != rules.plan.digest:
        state.final = None
        # A rewrite may mend a task without touching its text, as by putting another before it.
        for unit in state.units:
            if state.rewritten and unit.status == "failed":
                unit.start_over()
                state.invalidate_steps(unit)
        state.rewritten = False
    if before and (before.config.projects != rules.config.projects or before.branch != rules.branch):
        for unit in state.active:  # what was verified by other commands is verified again
            unit.progress.drop_candidate()
        state.failed_at.clear()
    for unit in state.active:  # proven work may be waiting when an examiner is first asked for
        exams.begin_if_due(state, unit)
    select(state)


def _forget(state: State) -> None:
    rules = state.rules
    fresh = State(approved_digest=state.approved_digest, number=state.number, now=state.now)
    vars(state).update(vars(fresh))
    _pin(state, rules)


def _start(state: State, step: steps.Step) -> None:
    unit = state.by_task[step.unit] if isinstance(step, steps.UnitStep) else None
    state.running[step.id] = RunningStep(step, unit, state.now)
    if unit and state.running[step.id].current and unit.status in ("pending", "active"):
        unit.status, unit.touched, unit.version = "active", True, state.number
        unit.started_at = unit.started_at or state.now
        if isinstance(step, steps.Turn):
            unit.progress.work.base = step.base
        if isinstance(step, steps.Turn | steps.Rebase):
            ahead.note_start(state, unit, step)


def _finish(state: State, event: events.Finished) -> None:
    running = state.running.pop(event.step, None)
    if running is None:
        return
    if running.unit:
        running.unit.version = state.number
        running.unit.seconds += state.now - running.started_at
        _apply_to_unit(state, running, running.unit, event.outcome)
    else:
        _apply_to_run(state, running.step, event.outcome)
    for unit in state.active:
        proofs.act_on_proof(state, unit)


def _apply_to_unit(state: State, running: RunningStep, unit: Unit, outcome: steps.Outcome) -> None:
    progress = unit.progress
    match running.step, outcome:
        case steps.Turn() as step, steps.TurnEnded():
            turn_ended(state, running, unit, step, outcome)
        case steps.AskReviewer() as step, steps.Reviewed():
            reviewed(state, running, unit, step, outcome)
        case steps.Land(candidate=candidate), steps.Landed():  # a fact, whatever was decided meanwhile
            succeed(state, unit, candidate.change.base, candidate.commit)
            if state.accounted_tip == candidate.change.base:
                state.accounted_tip = candidate.commit
        case _, steps.BaseMoved(tip=tip):
            state.note(f"{state.rules.branch} was moved to {tip[:10]} during the run, and not by Planproof.")
            state.tip = tip
            state.tips.add(tip)
        case _ if not running.current:
            pass
        case _, steps.Sealed(candidate=candidate):
            progress.sealed(candidate, at=state.number)
        case steps.Rebase() as step, steps.Rebased():
            ahead.rebased(state, unit, step, outcome)
        case _, steps.SealRefused():
            progress.seal_refused(outcome)
        case steps.Verify(stage="red"), steps.Verified(proof=proof):
            proofs.red_verified(state, unit, proof)
        case steps.Verify(commit=commit), steps.Verified(proof=proof):
            proofs.green_verified(unit, commit, proof)


def _apply_to_run(state: State, step: steps.Step, outcome: steps.Outcome) -> None:
    match step, outcome:
        case steps.TakeBaseline(commit=commit), steps.BaselineTaken(baseline=baseline):
            _take_baseline(state, commit, baseline)
        case steps.Finish(commit=commit), steps.Verified() if commit == state.tip:
            final.finished(state, outcome)
        case _, steps.Timed():
            state.timed = outcome
        case steps.Wait(until=until), _:
            state.now = max(state.now, until)


def _take_baseline(state: State, commit: str, baseline: Baseline) -> None:
    # Failures that a person has accepted since cannot make the suite dead.
    accepted = state.accepted_failures and set(baseline.failing) <= {
        *state.accepted_failures,
        *(state.baseline.failing if state.baseline else ()),
    }
    if baseline.dead and not state.rules.options.accept_baseline and not accepted:
        state.halted = events.Halted(
            f"The suite gives no baseline to compare with: {baseline.dead}",
            baseline.mend
            or "Mend that (`planproof doctor` helps), or go on regardless with --accept-baseline.",
        )
    else:
        state.baseline, state.baseline_due = baseline, False
        state.note_failures(commit, baseline.failing)
        if baseline.suggestion:
            state.note(baseline.suggestion)
