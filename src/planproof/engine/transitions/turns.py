"""Applies the outcome of an agent's turn."""

from planproof.engine.progress import NextTurn
from planproof.engine.scheduling.limits import note_reply
from planproof.engine.state import RunningStep, State
from planproof.engine.transitions import exams
from planproof.engine.transitions.attempts import fail, send_back, update_last_attempt
from planproof.engine.transitions.proofs import red_verified
from planproof.engine.units import Unit
from planproof.model.display import one_line, trimmed
from planproof.model.judgement import Finding, GateResult, Proof
from planproof.model.result import Attempt
from planproof.model.steps import Feedback, Turn, TurnEnded


def turn_ended(state: State, running: RunningStep, unit: Unit, step: Turn, outcome: TurnEnded) -> None:
    reply, progress = outcome.reply, unit.progress
    work, turn = progress.work, progress.work.next_turn
    counts = note_reply(state, step.agent, reply)
    unit.usage += reply.usage
    is_examiners = step.phase == "examine"
    if counts:
        attempt = _attempt(state, running, step, outcome, _round(unit, running))
        (unit.examinations if is_examiners else unit.history).append(attempt)
    if running.current and is_examiners:
        state.invalidate_steps(unit)
        exams.examined(unit, step, outcome, counts=counts)
        return
    if not running.current or turn is None:
        return
    state.invalidate_steps(unit)
    unit.note(*outcome.notes)
    contested = exams.contested(unit, outcome.tests_wrong) if step.phase == "implement" else ()
    progress.replace_change(outcome.work)
    if counts or work.conversation:  # a conversation that was refused at once may not hold the brief
        work.conversation = reply.conversation or work.conversation
    if not counts:
        return
    work.turns[step.task.id, step.phase] += 1
    progress.end_turn()
    progress.answer(reply)
    cut_short = outcome.stopped is not None or reply.end != "finished"
    if step.phase in ("selfcheck", "lessons") or (work.tidying and cut_short):
        _extra_turn_ended(unit, step, outcome)
    elif work.thin_work:
        work.report = f"{work.thin_work.report}\n\n{reply.text}".strip()
        _extra_turn_ended(unit, step, outcome)
    elif outcome.stopped is not None:
        update_last_attempt(unit, rejected="the agent gave up")
        fail(state, unit, f"the agent gave up: {outcome.stopped}")
    elif reply.end != "finished":
        send_back(state, unit, reply.error, NextTurn(step.phase, turn.member, Feedback("turn", reply.error)))
    elif contested and outcome.tests_wrong is not None:
        work.report = reply.text
        exams.dispute(progress.exam, contested, outcome.tests_wrong)
    elif outcome.tests_wrong is not None and progress.tests_first.frozen and step.phase == "implement":
        _unfreeze_tests(state, unit, outcome.tests_wrong)
    else:
        work.report = reply.text
        disputes = [Finding(f"The implementer disputes: {text}") for text in outcome.disputes]
        progress.review.follow_ups += disputes
        _go_on(state, unit, turn)


def _round(unit: Unit, running: RunningStep) -> int:
    """The round that a turn belongs to. Starting afresh forgets the count of turns, and keeps the history."""
    is_first = running.current and not unit.progress.work.turns
    return unit.history[-1].round + is_first if unit.history else 1


def _attempt(state: State, running: RunningStep, step: Turn, outcome: TurnEnded, round: int) -> Attempt:
    return Attempt(
        step=step.id,
        phase=step.phase,
        number=step.attempt,
        started_at=running.started_at,
        finished_at=state.now,
        base=step.base,
        work=outcome.work.commit if outcome.work else None,
        agent=step.agent.name if step.agent else None,
        model=outcome.reply.model or (step.agent.model if step.agent else None),
        usage=outcome.reply.usage,
        report=trimmed(outcome.reply.text),
        round=round,
    )


def _extra_turn_ended(unit: Unit, step: Turn, outcome: TurnEnded) -> None:
    """Note how it ended. The work was proven before it, so the gates alone judge whatever it did."""
    unit.progress.work.selfcheck += outcome.findings
    if outcome.reply.end != "finished" or outcome.stopped:
        unit.note(f"the {step.phase} turn did not finish: {one_line(outcome.stopped or outcome.reply.error)}")


def _unfreeze_tests(state: State, unit: Unit, reason: str) -> None:
    unit.progress.tests_first.unfreeze_reason = one_line(reason, 400)
    turn = NextTurn("tests", feedback=Feedback("tests-wrong", reason))
    send_back(state, unit, f"the agent holds a frozen test to be wrong: {reason}", turn)
    if unit.status == "active":
        unit.progress.tests_first.frozen = None


def _go_on(state: State, unit: Unit, turn: NextTurn) -> None:
    """Have tests that were written first checked, or give the unit's next task its turn."""
    progress, authored = unit.progress, unit.authored
    if turn.phase == "tests" and not unit.kind.tests_whole_run:
        if progress.work.change:
            progress.check_red()
        else:
            red_verified(state, unit, Proof((GateResult("change", "fail", "no test was written."),)))
    elif turn.member is not None and turn.member + 1 < len(authored):
        done, following = authored[: turn.member + 1], authored[turn.member + 1]
        if following.kind != "red" and all(member.kind == "red" for member in done):
            progress.tests_first.frozen = progress.work.change
        progress.begin_turn(NextTurn("implement", turn.member + 1))
