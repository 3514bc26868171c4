"""What follows from sealing and verifying a unit's work."""

from planproof.engine.state import State
from planproof.engine.transitions.attempts import amend_attempt, fail, give_turn, note_mistake, send_back
from planproof.engine.units import Todo, Unit, flag_key
from planproof.model.judgement import GateResult, Proof, having, summarised
from planproof.model.steps import Feedback, SealRefused
from planproof.text.display import one_line


def red_verified(state: State, unit: Unit, proof: Proof) -> None:
    progress = unit.progress
    progress.red_due, progress.last_proof = False, proof
    amend_attempt(unit, gates=proof.gates)
    if proof.already_green and state.rules.policy.early_green_stops:
        amend_attempt(unit, rejected="the new tests already pass")
        fail(state, unit, "the new tests already pass, so the feature may exist")
    elif failed := having("fail", proof.gates):
        _reject(state, unit, failed, Todo("tests"))
    else:
        progress.frozen, progress.red = progress.work, proof
        progress.red_shown = unit.task.checkpoints in ("spec", "full")
        give_turn(state, unit, Todo("implement"))


def green_verified(unit: Unit, proof: Proof) -> None:
    progress = unit.progress
    progress.proof = progress.last_proof = proof
    amend_attempt(unit, gates=progress.gates)
    if not progress.polishing and {flag_key(gate) for gate in progress.open_flags} - progress.flags_reviewed:
        progress.reviews.clear()  # a rebase has raised a flag that no reviewer has seen


def settle(state: State, unit: Unit) -> None:
    """Act on a unit's latest proof.

    A failure on top of a queued commit may be that commit's doing, so it counts only once that has landed.
    """
    progress = unit.progress
    if progress.todo:
        return
    if progress.refusal:
        if progress.refusal.onto in state.tips:
            _refused(state, unit, progress.refusal)
    elif progress.proof and progress.candidate:
        if not progress.disproven:
            _polish(state, unit)
        elif progress.candidate.change.base in state.tips:
            _reject(state, unit, having("fail", progress.proof.gates), _mending(unit))


def _mending(unit: Unit) -> Todo:
    progress = unit.progress
    if unit.task.kind == "setup":
        return Todo("setup")
    wrote_nothing = unit.task.kind == "acceptance" and progress.work is None
    return Todo("tests" if wrote_nothing else "implement")


def _reject(state: State, unit: Unit, failed: tuple[GateResult, ...], todo: Todo) -> None:
    progress, reason = unit.progress, summarised(failed)
    for gate in failed:
        note_mistake(state, gate.name, gate.detail)
    if progress.work is None and progress.report.strip():
        reason = f"{reason.rstrip('.')}. The agent said: {one_line(progress.report[-400:], 400)}"
    moved = progress.work and progress.candidate and progress.candidate.change.base != progress.work.base
    text = "Other work has landed meanwhile, and yours was moved on top of it." if moved else ""
    send_back(state, unit, reason, Feedback("gates", text, failed), todo.phase)


def _refused(state: State, unit: Unit, refusal: SealRefused) -> None:
    progress = unit.progress
    progress.unseal()
    progress.last_proof = Proof((refusal.gate,))
    progress.approved.clear()
    progress.judged.clear()
    progress.reviews.clear()
    amend_attempt(unit, gates=(refusal.gate,))
    if progress.overridden:
        progress.overridden = None
        fail(state, unit, f"it was accepted, but cannot be committed. {summarised([refusal.gate])}")
        return
    progress.base, progress.work = refusal.onto, refusal.work
    if not refusal.conflict:
        _reject(state, unit, (refusal.gate,), _mending(unit))
        return
    # Nobody is at fault, so no attempt is spent. Each conflict takes another landing, which bounds them.
    amend_attempt(unit, rejected=refusal.gate.detail)
    if unit.task.run:
        progress.work = None
    give_turn(state, unit, Todo("implement", None, Feedback("conflict", gates=(refusal.gate,))))


def _polish(state: State, unit: Unit) -> None:
    """The turns that a workflow adds once the work is green, each at most once."""
    progress, policy = unit.progress, state.rules.policy
    if progress.overridden or progress.work is None or unit.task.run or unit.task.kind == "setup":
        return
    if policy.selfcheck and "selfcheck" not in progress.polished:
        progress.polished.add("selfcheck")
        give_turn(state, unit, Todo("selfcheck"))
        return
    recurring = [kind for kind, count in state.mistakes.items() if count > 1 and kind not in state.learnt]
    if policy.lessons and recurring and "lessons" not in progress.polished and not progress.approved:
        progress.polished.add("lessons")
        state.learnt.update(recurring)
        examples = "\n".join(f"- {kind}: {example}" for kind in recurring for example in state.examples[kind])
        give_turn(state, unit, Todo("lessons", None, Feedback("mistakes", examples)))
