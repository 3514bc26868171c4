"""Applies reviewers' answers."""

from msgspec.structs import replace

from planproof.engine.progress import NextTurn, flag_key
from planproof.engine.questions import MOST_ASKS, PARALLEL_LENSES, lenses, missing_lenses
from planproof.engine.scheduling.limits import note_reply
from planproof.engine.state import RunningStep, State
from planproof.engine.transitions import attempts
from planproof.engine.units import Unit
from planproof.model.judgement import Finding, Review, having
from planproof.model.steps import AskReviewer, Feedback, Reviewed


def reviewed(state: State, running: RunningStep, unit: Unit, step: AskReviewer, outcome: Reviewed) -> None:
    review = unit.progress.review
    counts = note_reply(state, step.agent, outcome.reply)
    unit.usage += outcome.reply.usage
    if not (counts and running.current and step.lens in missing_lenses(unit)):
        return
    review.asked[step.lens] += 1
    if outcome.review is None:
        _no_answer(unit, step, outcome)
        return
    review.reviews[step.lens] = outcome.review
    review.reviewed_flags = {flag_key(gate) for gate in having("flag", step.proof.gates)}
    attempts.update_last_attempt(unit, reviews=tuple(review.reviews.values()))
    if not missing_lenses(unit):
        _conclude(state, unit, [review.reviews[lens] for lens in lenses(unit)])


def _no_answer(unit: Unit, step: AskReviewer, outcome: Reviewed) -> None:
    troubles = unit.progress.review.unreadable.setdefault(step.lens, [])
    troubles.append(outcome.unreadable)
    if step.lens in PARALLEL_LENSES and outcome.reply.end != "finished" and len(troubles) >= MOST_ASKS:
        unit.progress.review.parallel_failed = True
        unit.note(f"the parallel reviewers could not run, so one reviewed it inline: {outcome.unreadable}")


def _conclude(state: State, unit: Unit, reviews: list[Review]) -> None:
    progress, policy = unit.progress, state.rules.policy
    objections = [review for review in reviews if review.verdict != "approve"]
    for review in objections:
        attempts.note_mistake(state, f"{review.lens} review", _summary([review]))
    if not objections and all(review.independent for review in reviews):
        progress.review.passed_flags |= progress.review.reviewed_flags
    blocks = [review for review in objections if review.verdict == "block"]
    if blocks and not policy.block_waits:
        attempts.update_last_attempt(unit, rejected=f"blocked: {_summary(blocks)}")
        attempts.fail(state, unit, f"the reviewer blocked it: {_summary(blocks)}")
    elif blocks:
        _follow_up(unit, reviews)
    elif policy.follow_ups and lenses(unit) == PARALLEL_LENSES:
        answered = attempts.extra_turn_after_review(state, unit)
        _follow_up(unit, [review for review in reviews if review is not answered])
    elif objections:
        progress.reset_reviews()
        turn = NextTurn("implement", feedback=Feedback("review", findings=_findings(objections)))
        attempts.send_back(state, unit, f"the reviewer asks for changes: {_summary(objections)}", turn)
    else:
        _follow_up(unit, reviews)


def _follow_up(unit: Unit, reviews: list[Review]) -> None:
    """Keep these reviews' findings for a person to weigh."""
    known = unit.progress.review.follow_ups
    known += [finding for finding in _findings(reviews) if finding not in known]


def _findings(reviews: list[Review]) -> tuple[Finding, ...]:
    return tuple(
        finding if review.lens == "lead" else replace(finding, text=f"{review.lens}: {finding.text}")
        for review in reviews
        for finding in review.findings
    )


def _summary(reviews: list[Review]) -> str:
    return "; ".join(map(str, _findings(reviews))) or "no reason given"
