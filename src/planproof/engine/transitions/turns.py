"""What follows from the end of an agent's turn."""

from planproof.engine.scheduling.limits import note_reply
from planproof.engine.state import RunningStep, State
from planproof.engine.transitions.attempts import amend_attempt, fail, send_back
from planproof.engine.transitions.proofs import red_verified
from planproof.engine.units import Todo, Unit
from planproof.model.judgement import Finding, GateResult, Proof
from planproof.model.result import Attempt
from planproof.model.steps import Change, Feedback, Turn, TurnEnded
from planproof.text.display import one_line, trimmed


def turn_ended(state: State, running: RunningStep, unit: Unit, step: Turn, outcome: TurnEnded) -> None:
    reply, progress, todo = outcome.reply, unit.progress, unit.progress.todo
    counts = note_reply(state, step.agent, reply)
    unit.usage += reply.usage
    if counts:
        unit.history.append(_attempt(state, running, step, outcome))
    if not running.current or todo is None:
        return
    state.invalidate_steps(unit)
    unit.note(*outcome.notes)
    _take_work(unit, outcome.work)
    if counts or progress.conversation:  # a conversation that was refused at once may not hold the brief
        progress.conversation = reply.conversation or progress.conversation
    if not counts:
        return
    progress.turns[step.task.id, step.phase] += 1
    progress.todo = None
    gave_out = outcome.stopped is not None or reply.end != "finished"
    if step.phase in ("selfcheck", "lessons") or (progress.polishing and gave_out):
        _polished(unit, step, outcome)
    elif outcome.stopped is not None:
        amend_attempt(unit, rejected="the agent gave up")
        fail(state, unit, f"the agent gave up: {outcome.stopped}")
    elif reply.end != "finished":
        send_back(state, unit, reply.error, Feedback("turn", reply.error), step.phase, todo.member)
    elif outcome.tests_wrong is not None and progress.frozen and step.phase == "implement":
        _back_to_red(state, unit, outcome.tests_wrong)
    else:
        progress.report = reply.text
        progress.follow_ups += [Finding(f"The implementer disputes: {text}") for text in outcome.disputes]
        _go_on(state, unit, todo)


def _attempt(state: State, running: RunningStep, step: Turn, outcome: TurnEnded) -> Attempt:
    return Attempt(
        step.id,
        step.phase,
        step.attempt,
        running.at,
        state.now,
        base=step.base,
        work=outcome.work.commit if outcome.work else None,
        agent=step.agent.name if step.agent else None,
        model=outcome.reply.model or (step.agent.model if step.agent else None),
        usage=outcome.reply.usage,
        report=trimmed(outcome.reply.text),
    )


def _take_work(unit: Unit, work: Change | None) -> None:
    """Approvals and reviews hold for one tree."""
    progress = unit.progress
    changed = (work and work.tree) != (progress.work and progress.work.tree)
    progress.work = work
    if changed or progress.disproven or progress.refusal:
        progress.unseal()
    if changed and not progress.polishing:
        progress.approved.clear()
        progress.judged.clear()
        progress.reviews.clear()
        progress.unreadable.clear()


def _polished(unit: Unit, step: Turn, outcome: TurnEnded) -> None:
    """The work was green before this turn, so the gates alone judge whatever it did."""
    unit.progress.selfcheck += outcome.findings
    if outcome.reply.end != "finished" or outcome.stopped:
        unit.note(f"the {step.phase} turn did not finish: {one_line(outcome.stopped or outcome.reply.error)}")


def _back_to_red(state: State, unit: Unit, reason: str) -> None:
    progress = unit.progress
    progress.unfreeze_reason = one_line(reason, 400)
    send_back(
        state,
        unit,
        f"the agent holds a frozen test to be wrong: {reason}",
        Feedback("tests-wrong", reason),
        "tests",
    )
    if unit.status == "active":
        progress.frozen = None


def _go_on(state: State, unit: Unit, todo: Todo) -> None:
    progress, authored = unit.progress, unit.authored
    if todo.phase == "tests" and unit.task.kind != "acceptance":
        progress.red_due = progress.work is not None
        if not progress.red_due:
            red_verified(state, unit, Proof((GateResult("change", "fail", "no test was written."),)))
    elif todo.member is not None and todo.member + 1 < len(authored):
        done, following = authored[: todo.member + 1], authored[todo.member + 1]
        if following.kind != "red" and all(member.kind == "red" for member in done):
            progress.frozen = progress.work
        progress.todo = Todo("implement", todo.member + 1)
