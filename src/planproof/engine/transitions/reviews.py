"""What follows from reviewers' answers."""

from planproof.engine.questions import ASKS, PARALLEL, lenses, missing_lenses
from planproof.engine.scheduling.limits import note_reply
from planproof.engine.state import RunningStep, State
from planproof.engine.transitions.attempts import amend_attempt, fail, give_turn, note_mistake, send_back
from planproof.engine.units import Todo, Unit, flag_key
from planproof.model.judgement import Finding, Review, having
from planproof.model.steps import AskReviewer, Feedback, Reviewed


def reviewed(state: State, running: RunningStep, unit: Unit, step: AskReviewer, outcome: Reviewed) -> None:
    progress = unit.progress
    counts = note_reply(state, step.agent, outcome.reply)
    unit.usage += outcome.reply.usage
    if not (counts and running.current and step.lens in missing_lenses(unit)):
        return
    progress.asked[step.lens] += 1
    if outcome.review is None:
        _no_answer(unit, step, outcome)
        return
    progress.reviews[step.lens] = outcome.review
    progress.flags_reviewed = {flag_key(gate) for gate in having("flag", step.proof.gates)}
    amend_attempt(unit, reviews=tuple(progress.reviews.values()))
    if not missing_lenses(unit):
        _conclude(state, unit, [progress.reviews[lens] for lens in lenses(unit)])


def _no_answer(unit: Unit, step: AskReviewer, outcome: Reviewed) -> None:
    troubles = unit.progress.unreadable.setdefault(step.lens, [])
    troubles.append(outcome.unreadable)
    if step.lens in PARALLEL and outcome.reply.end != "finished" and len(troubles) >= ASKS:
        unit.progress.inline_instead = True
        unit.note(f"the parallel reviewers could not run, so one reviewed it inline: {outcome.unreadable}")


def _conclude(state: State, unit: Unit, reviews: list[Review]) -> None:
    progress, policy = unit.progress, state.rules.policy
    objections = [review for review in reviews if review.verdict != "approve"]
    for review in objections:
        note_mistake(state, f"{review.lens} review", _said([review]))
    if not objections and all(review.independent for review in reviews):
        progress.judged |= progress.flags_reviewed
    blocks = [review for review in objections if review.verdict == "block"]
    if blocks and not policy.block_waits:
        amend_attempt(unit, rejected=f"blocked: {_said(blocks)}")
        fail(state, unit, f"the reviewer blocked it: {_said(blocks)}")
    elif policy.follow_ups and lenses(unit) == PARALLEL:
        _triage(state, unit, reviews, blocked=bool(blocks))
    elif objections and not blocks:
        progress.reviews.clear()
        progress.unreadable.clear()
        feedback = Feedback("review", findings=_findings(objections))
        send_back(state, unit, f"the reviewer asks for changes: {_said(objections)}", feedback)
    else:
        _follow_up(unit, reviews)


def _triage(state: State, unit: Unit, reviews: list[Review], *, blocked: bool) -> None:
    """Smells are fixed at once. All else is for the person to weigh."""
    progress, smell = unit.progress, unit.progress.reviews["smell"]
    fix = smell.findings and not blocked and "smell" not in progress.polished and not unit.task.run
    _follow_up(unit, [review for review in reviews if not (fix and review is smell)])
    if fix:
        progress.polished.add("smell")
        progress.polishing = True
        give_turn(state, unit, Todo("implement", None, Feedback("review", findings=smell.findings)))


def _follow_up(unit: Unit, reviews: list[Review]) -> None:
    known = unit.progress.follow_ups
    known += [finding for finding in _findings(reviews) if finding not in known]


def _findings(reviews: list[Review]) -> tuple[Finding, ...]:
    return tuple(
        Finding(
            finding.text if review.lens == "lead" else f"{review.lens}: {finding.text}",
            finding.file,
            finding.line,
        )
        for review in reviews
        for finding in review.findings
    )


def _said(reviews: list[Review]) -> str:
    return "; ".join(map(str, _findings(reviews))) or "no reason given"
