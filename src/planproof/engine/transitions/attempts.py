"""Gives a unit another turn, fails it or finishes it.

An extra turn is one that is added to proven work or red tests. Each is given once, and costs no attempt.
"""

from typing import Literal

from msgspec.structs import replace

from planproof.engine.identity import title_of
from planproof.engine.progress import NextTurn, ThinWork
from planproof.engine.scheduling.limits import model_tiers
from planproof.engine.state import PartlyTested, State
from planproof.engine.units import Unit
from planproof.model.display import one_line
from planproof.model.judgement import (
    CHECKS_GATE,
    LINT_GATE,
    STRENGTH_GATE,
    SUITE_GATE,
    UNAFFECTED_GATE,
    Lens,
    Proof,
    Review,
    having,
    summarised,
)
from planproof.model.steps import Feedback

TIDY_LENS: Lens = "smell"
"""Under `Policy.follow_ups`, the reviewer whose findings are fixed at once."""
_BEFORE_FREEZE = (
    "Your tests fail as they should. Before they are frozen, mend what the project's checks say of them. "
    "Pass over a complaint that is only about the missing implementation."
)


def update_last_attempt(unit: Unit, **fields: object) -> None:
    if unit.history and unit.progress.work.turns:
        unit.history[-1] = replace(unit.history[-1], **fields)


def give_turn(state: State, unit: Unit, turn: NextTurn) -> None:
    """Hand the work to the agent, as the hooks left it and on the newest base that is known to suit it."""
    work, candidate = unit.progress.work, unit.progress.proof.candidate
    if work.change and candidate and candidate.change.base in state.tips:
        work.change, work.base = candidate.change, candidate.change.base
    unit.progress.begin_turn(turn)
    state.invalidate_steps(unit)


def send_back(state: State, unit: Unit, reason: str, turn: NextTurn, *, is_owed: bool = False) -> None:
    """Spend an attempt. Give the turn if an attempt is left or it `is_owed`, and fail the unit if not."""
    work = unit.progress.work
    before_freeze = turn.phase == "tests" and not unit.progress.tests_first.frozen
    budget: Literal["tests", "implement"] = "tests" if before_freeze else "implement"
    work.failures[budget] += 1
    work.tidying = False
    update_last_attempt(unit, rejected=one_line(reason, 600))
    has_agent = unit.authored and not unit.task.run
    has_attempts = work.failures[budget] < state.rules.policy.attempts * model_tiers(state, unit)
    if has_agent and (has_attempts or is_owed):
        give_turn(state, unit, turn)
    else:
        fail(state, unit, reason)


def note_mistake(state: State, kind: str, example: str) -> None:
    state.mistakes[kind] += 1
    state.examples[kind] = [*state.examples.get(kind, ())[-2:], one_line(example, 400)]


def fail(state: State, unit: Unit, reason: str) -> None:
    ahead = unit.progress.ahead
    if ahead.of or (ahead.went and unit.progress.judged_on not in state.tips):
        ahead.failure = reason  # the work below may be at fault, so `transitions/ahead.py` decides
        state.invalidate_steps(unit)
        return
    unit.status, unit.reason, unit.finished_at = "failed", one_line(reason, 600), state.now
    unit.progress.work.next_turn = None
    state.failures_in_a_row += 1
    state.invalidate_steps(unit)


def succeed(state: State, unit: Unit, base: str, commit: str) -> None:
    unit.status, unit.reason, unit.finished_at = "done", None, state.now
    if commit != base and not state.rules.dry_run:
        unit.commit, unit.landed_as = commit, (unit.id, title_of(unit.members[0]))
    if unit.progress.proof.overridden:
        state.accepted_failures |= set(unit.progress.proof.latest.failing)
    _note_what_was_tested(state, unit.progress.proof.latest, base, commit)
    state.tip, state.final, state.timed, state.failures_in_a_row = commit, None, None, 0
    state.tips.add(commit)
    state.invalidate_steps(unit)


def _note_what_was_tested(state: State, proof: Proof, base: str, commit: str) -> None:
    names = {gate.name for gate in proof.gates}
    if UNAFFECTED_GATE in names and not state.partly_tested:
        failing = state.failed_at.get(base, state.baseline.failing if state.baseline else ())
        state.partly_tested = PartlyTested(base, failing)
    if state.partly_tested:
        state.partly_tested.commits += [commit] * (commit != base)
        if any(gate.name == CHECKS_GATE for gate in having("fail", proof.gates)):  # a person accepted that
            state.partly_tested.base = commit
    elif SUITE_GATE in names:
        state.note_failures(commit, proof.failing)


def extra_turn_before_freeze(state: State, unit: Unit) -> bool:
    """Give the turn that mends what a check says of red tests, if it is due. Returns whether it was."""
    work = unit.progress.work
    objections = tuple(gate for gate in unit.progress.proof.latest.gates if gate.name == LINT_GATE)
    if not objections or "lint" in work.extra_turns:
        return False
    work.extra_turns.add("lint")
    give_turn(state, unit, NextTurn("tests", feedback=Feedback("gates", _BEFORE_FREEZE, objections)))
    return True


def extra_turn_after_gates(state: State, unit: Unit) -> None:
    """Give the turn that strengthens thin tests, the self-check turn or the lessons turn, if one is due."""
    progress, policy, given = unit.progress, state.rules.policy, unit.progress.work.extra_turns
    if progress.proof.overridden or progress.work.change is None or unit.task.run or unit.kind.only_phase:
        return
    if unit.move:  # it has had them
        return
    recurring = [kind for kind, count in state.mistakes.items() if count > 1 and kind not in state.learnt]
    if _needs_stronger_tests(state, unit):
        given.add("strengthen")
        gates = tuple(gate for gate in progress.gates if gate.name == STRENGTH_GATE)
        give_turn(state, unit, NextTurn("implement", feedback=Feedback("strength", gates=gates)))
        flagged = frozenset(gate.name for gate in having("flag", progress.gates))
        progress.work.thin_work = ThinWork(progress.work.change, progress.work.report, flagged)
    elif policy.selfcheck and "selfcheck" not in given:
        given.add("selfcheck")
        give_turn(state, unit, NextTurn("selfcheck"))
    elif policy.lessons and recurring and "lessons" not in given and not progress.review.approvals:
        given.add("lessons")
        state.learnt.update(recurring)
        examples = "\n".join(f"- {kind}: {example}" for kind in recurring for example in state.examples[kind])
        give_turn(state, unit, NextTurn("lessons", feedback=Feedback("mistakes", examples)))


def _needs_stronger_tests(state: State, unit: Unit) -> bool:
    work, has_attempts = unit.progress.work, state.rules.policy.attempts > 1
    is_due = unit.progress.proof.latest.thin and "strengthen" not in work.extra_turns
    return is_due and has_attempts and bool(unit.authored) and not work.tidying


def settle_strengthening(state: State, unit: Unit) -> None:
    """Go back to the thin work if strengthening its tests has broken something, once that is known."""
    progress, work, refusal = unit.progress, unit.progress.work, unit.progress.proof.refusal
    rejected = progress.rejected_on in state.tips and not (refusal and refusal.conflict)
    if work.thin_work is None or not (rejected or progress.is_proven):
        return
    earlier, work.thin_work = work.thin_work, None
    gates = (refusal.gate,) if refusal else progress.gates
    excused = {STRENGTH_GATE, *earlier.flagged}
    broken = [*having("fail", gates), *(gate for gate in having("flag", gates) if gate.name not in excused)]
    if broken:
        reason = one_line(summarised(broken), 600)
        update_last_attempt(unit, rejected=reason)
        unit.note(f"the turn to strengthen the tests was undone: {reason}")
        progress.replace_change(earlier.change)
        progress.drop_candidate()
        work.base, work.report = earlier.change.base, earlier.report
        state.invalidate_steps(unit)


def extra_turn_after_review(state: State, unit: Unit) -> Review | None:
    """Give the turn that tidies the work, if it is due. Returns the review that the turn answers."""
    work, review = unit.progress.work, unit.progress.review.reviews[TIDY_LENS]
    if not review.findings or "tidy" in work.extra_turns or unit.task.run:
        return None
    work.extra_turns.add("tidy")
    work.tidying = True
    give_turn(state, unit, NextTurn("implement", feedback=Feedback("review", findings=review.findings)))
    return review
