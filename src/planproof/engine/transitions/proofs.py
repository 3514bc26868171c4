"""Applies the outcomes of sealing and verifying a unit's work."""

from planproof.engine.progress import NextTurn, flag_key
from planproof.engine.state import State
from planproof.engine.transitions import attempts, exams
from planproof.engine.units import Unit
from planproof.model.display import one_line
from planproof.model.judgement import Proof, having, summarised
from planproof.model.result import Phase
from planproof.model.steps import Feedback, SealRefused


def red_verified(state: State, unit: Unit, proof: Proof) -> None:
    progress, tests = unit.progress, unit.progress.tests_first
    tests.unchecked, progress.proof.latest = False, proof
    attempts.update_last_attempt(unit, gates=proof.gates)
    if proof.already_green and state.rules.policy.early_green_stops:
        attempts.update_last_attempt(unit, rejected="the new tests already pass")
        attempts.fail(state, unit, "the new tests already pass, so the feature may exist")
    elif having("fail", proof.gates):
        _reject(state, unit, "tests")
    elif not attempts.extra_turn_before_freeze(state, unit):
        tests.frozen, tests.red = progress.work.change, proof.red_to_green
        attempts.give_turn(state, unit, NextTurn("implement"))
        if unit.task.checkpoints in ("spec", "full"):
            progress.show_red()


def green_verified(unit: Unit, commit: str, proof: Proof) -> None:
    progress = unit.progress
    if not progress.proof.candidate or progress.proof.candidate.commit != commit:
        return
    progress.verified(proof)
    exams.note_run(progress.exam, proof.exam)
    attempts.update_last_attempt(unit, gates=progress.gates)
    unseen = {flag_key(gate) for gate in progress.open_flags} - progress.review.reviewed_flags
    if unseen and not progress.work.tidying:  # a rebase can raise a flag
        progress.reset_for_unseen_flag()


def act_on_proof(state: State, unit: Unit) -> None:
    """Have proven work examined or give it any extra turn, and send rejected work back.

    A failure on top of a queued commit may be that commit's doing, so it counts only once that has landed.
    """
    progress = unit.progress
    if progress.ahead.failure or exams.settle(state, unit):
        return
    attempts.settle_strengthening(state, unit)
    if exams.begin_if_due(state, unit):
        return
    if progress.is_proven:
        attempts.extra_turn_after_gates(state, unit)
    elif progress.rejected_on in state.tips:
        if progress.proof.refusal:
            _refused(state, unit, progress.proof.refusal)
        else:
            _reject(state, unit, _phase_to_mend(unit))


def _phase_to_mend(unit: Unit) -> Phase:
    lacks_tests = unit.kind.tests_whole_run and unit.progress.work.change is None
    return unit.kind.only_phase or ("tests" if lacks_tests else "implement")


def _reject(state: State, unit: Unit, phase: Phase) -> None:
    """Send the work back with the gates that failed in its latest proof."""
    work, proof = unit.progress.work, unit.progress.proof
    failed = having("fail", proof.latest.gates)
    reason = summarised(failed)
    for gate in failed:
        attempts.note_mistake(state, gate.name, gate.detail)
    if work.change is None and work.report.strip():
        reason = f"{reason.rstrip('.')}. The agent said: {one_line(work.report[-400:], 400)}"
    moved = work.change and proof.candidate and proof.candidate.change.base != work.change.base
    text = "Other work has landed meanwhile, and yours was moved on top of it." if moved else ""
    turn = NextTurn(phase, feedback=Feedback("gates", text, failed))
    if moved and unit.progress.ahead.went and work.base not in state.tips:
        # It was written on a candidate that was then replaced, which is no fault of the agent's.
        attempts.update_last_attempt(unit, rejected=one_line(reason, 600))
        attempts.give_turn(state, unit, turn)
        return
    is_owed = exams.deserves_an_answer(unit.progress.exam)
    if unit.is_clean_move and not unit.task.run:  # no attempt has been made, so none is spent
        _note_misfit(state, unit, reason)
        attempts.give_turn(state, unit, turn)
    else:
        attempts.send_back(state, unit, reason, turn, is_owed=is_owed)


def _note_misfit(state: State, unit: Unit, reason: str) -> None:
    unit.note(f"its commit did not fit {state.rules.onto} as it was: {one_line(reason, 300)}")


def _refused(state: State, unit: Unit, refusal: SealRefused) -> None:
    work, proof = unit.progress.work, unit.progress.proof
    unit.progress.reset_for_refused_seal()
    proof.latest = Proof((refusal.gate,))
    attempts.update_last_attempt(unit, gates=(refusal.gate,))
    if proof.overridden and proof.accepted is None:
        proof.overridden = None
        attempts.fail(state, unit, f"it was accepted, but cannot be committed. {summarised([refusal.gate])}")
        return
    work.base, work.change = refusal.onto, refusal.work
    if not refusal.conflict:
        _reject(state, unit, _phase_to_mend(unit))
        return
    # Nobody is at fault, so no attempt is spent. Each conflict takes another landing, which bounds them.
    attempts.update_last_attempt(unit, rejected=refusal.gate.detail)
    if unit.move:
        _note_misfit(
            state, unit, f"conflicts in {', '.join(each.file or '' for each in refusal.gate.findings)}"
        )
    if unit.task.run:
        work.change = None
    attempts.give_turn(
        state, unit, NextTurn("implement", feedback=Feedback("conflict", gates=(refusal.gate,)))
    )
