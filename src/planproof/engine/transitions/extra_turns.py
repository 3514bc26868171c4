"""The turns that a workflow adds to work that is already proven. Each is given once and costs no attempt."""

from planproof.engine.progress import NextTurn
from planproof.engine.state import State
from planproof.engine.transitions.attempts import give_turn
from planproof.engine.units import Unit
from planproof.model.judgement import Lens, Review
from planproof.model.steps import Feedback

TIDY_LENS: Lens = "smell"
"""Under `Policy.follow_ups`, the reviewer whose findings are fixed at once."""


def after_gates(state: State, unit: Unit) -> None:
    """Give the self-check turn or the lessons turn, if one is due."""
    progress, policy, given = unit.progress, state.rules.policy, unit.progress.work.extra_turns
    if progress.proof.overridden or progress.work.change is None or unit.task.run or unit.kind.only_phase:
        return
    recurring = [kind for kind, count in state.mistakes.items() if count > 1 and kind not in state.learnt]
    if policy.selfcheck and "selfcheck" not in given:
        given.add("selfcheck")
        give_turn(state, unit, NextTurn("selfcheck"))
    elif policy.lessons and recurring and "lessons" not in given and not progress.review.approvals:
        given.add("lessons")
        state.learnt.update(recurring)
        examples = "\n".join(f"- {kind}: {example}" for kind in recurring for example in state.examples[kind])
        give_turn(state, unit, NextTurn("lessons", feedback=Feedback("mistakes", examples)))


def after_review(state: State, unit: Unit) -> Review | None:
    """Give the turn that tidies the work, if it is due. Returns the review that the turn answers."""
    work, review = unit.progress.work, unit.progress.review.reviews[TIDY_LENS]
    if not review.findings or "tidy" in work.extra_turns or unit.task.run:
        return None
    work.extra_turns.add("tidy")
    work.tidying = True
    give_turn(state, unit, NextTurn("implement", feedback=Feedback("review", findings=review.findings)))
    return review
