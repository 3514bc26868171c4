"""Builds each kind of step that is performed for one unit."""

import hashlib
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from planproof.engine.lifecycle import UnitStage
from planproof.engine.scheduling.ahead import last_commit
from planproof.engine.state import State
from planproof.engine.units import Unit
from planproof.model.config import AgentChoice
from planproof.model.judgement import RED_GATE, Lens
from planproof.model.result import Attempt
from planproof.model.steps import AskReviewer, Land, Move, Rebase, Seal, Turn, Verify


def _header(state: State, unit: Unit, kind: str) -> tuple[str, str, int]:
    """The fields that every unit's step begins with: its id, its unit and its generation."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", unit.id)[:40]
    if name != unit.id:
        name += hashlib.sha256(unit.id.encode()).hexdigest()[:6]
    return f"{state.nonce}-{name}-{unit.generation}-{kind}", unit.id, unit.generation


def turn(state: State, unit: Unit, agent: AgentChoice | None, below: Sequence[Unit] = ()) -> Turn:
    """`below` are the queued units on which a first turn is taken ahead."""
    work, tests, authored = unit.progress.work, unit.progress.tests_first, unit.authored
    assert work.next_turn
    phase, member = work.next_turn.phase, work.next_turn.member
    last = unit.move.members[0] if unit.move and unit.move.members else authored[-1]
    task = replace(unit.task, id=last.id) if member is None else authored[member]
    return Turn(
        *_header(state, unit, phase),
        task=task,
        phase=phase,
        attempt=work.turns[task.id, phase] + 1,
        base=work.change.base if work.change else work.base or last_commit(state, below),
        start=work.change,
        agent=agent,
        conversation=work.conversation,
        feedback=work.next_turn.feedback,
        frozen=tests.red if tests.frozen else (),
        companions=tuple(f"{m.id}: {m.title}" for m in authored if m.id != task.id and member is not None),
        exam=unit.progress.exam.tests,
        unanswered=unit.progress.unanswered,
        ahead_of=tuple(other.id for other in below or unit.progress.ahead.of),
    )


def rebase(state: State, unit: Unit, below: Sequence[Unit]) -> Rebase:
    onto, ids = last_commit(state, below), tuple(other.id for other in below)
    return Rebase(*_header(state, unit, f"rebase-{onto[:12]}"), unit.progress.work.change, onto, ids)


def examine(state: State, unit: Unit, agent: AgentChoice | None) -> Turn:
    change, exam = unit.progress.work.change, unit.progress.exam
    assert change
    return Turn(
        *_header(state, unit, "examine"),
        task=replace(unit.task, id=unit.authored[-1].id),
        phase="examine",
        attempt=exam.calls + 1,
        base=change.base,
        start=change,
        agent=agent,
        conversation=exam.conversation,
        feedback=exam.feedback,
        exam=exam.draft,
    )


def seal(state: State, unit: Unit, onto: str) -> Seal:
    return Seal(
        *_header(state, unit, f"seal-{onto[:12]}"),
        task=unit.task,
        members=unit.move.members if unit.move else unit.members,
        work=unit.progress.work.change,
        onto=onto,
        overridden=unit.progress.proof.overridden,
        exam=unit.progress.exam.in_force,
        revision=len(unit.earlier),
        move=unit.move and _with_new_ids(state, unit.move),
    )


def _with_new_ids(state: State, move: Move) -> Move:
    """Have the message name the commits before it by their new ids, so that a revert stays one."""
    for id in re.findall(r"\b[0-9a-f]{40,64}\b", move.message):
        new = (unit.commit for unit in state.units if unit.move and unit.move.commit == id)
        move = replace(move, message=move.message.replace(id, next(new, None) or id))
    return move


def verify(state: State, unit: Unit) -> Verify:
    work, tests, proof = unit.progress.work, unit.progress.tests_first, unit.progress.proof
    if red := unit.progress.stage is UnitStage.CHECKING_RED:
        assert work.change
        change, commit = work.change, work.change.commit
    else:
        assert proof.candidate
        change, commit = proof.candidate.change, proof.candidate.commit
    step = Verify(
        *_header(state, unit, f"verify-{commit[:12]}"),
        task=unit.task,
        stage="red" if red else "green",
        change=change,
        commit=commit,
        evidence_scope=state.evidence_scope,
        frozen=tests.frozen,
        red=tests.red if tests.frozen else (),
        thorough=bool(proof.overridden),
        failed_at_base=state.failed_at.get(change.base),
        reports=tuple(turn.report for turn in _turns(unit)) if unit.kind.tests_whole_run else (),
        must_pass=unit.must_pass if unit.reopened_for else (),
        strengthened="strengthen" in work.extra_turns,
        exam=None if red else unit.progress.exam.in_force,
        in_scope=tuple((f"{earlier}^", earlier) for earlier in unit.earlier_commits),
    )
    return _for_move(state, unit, step) if unit.move else step


def _for_move(state: State, unit: Unit, step: Verify) -> Verify:
    """Fit the gates to a moved commit. An agent that mends it gets all of them, and its tests are frozen."""
    assert unit.move and unit.before_move
    old, base = unit.move.commit, step.change.base
    step = replace(step, in_scope=((f"{old}^", old), (f"{old}^", base), (state.origin, base)))
    if not (unit.is_clean_move and unit.progress.has_empty_candidate):
        step = replace(step, must_pass=unit.move.mended)
    if not unit.is_clean_move:
        return replace(step, frozen=unit.move.change, red=unit.before_move.proof.latest.red_to_green)
    is_unjudged = unit.progress.work.is_unjudged or unit.progress.has_empty_candidate
    return replace(step, rounds="unjudged" if is_unjudged else "moved")


def review(state: State, unit: Unit, lens: Lens, agent: AgentChoice | None) -> AskReviewer:
    progress = unit.progress
    assert progress.proof.candidate
    change, attempt = progress.proof.candidate.change, progress.review.asked[lens] + 1
    return AskReviewer(
        *_header(state, unit, f"review-{lens}-{attempt}"),
        task=unit.task,
        lens=lens,
        attempt=attempt,
        base=state.origin if unit.kind.tests_whole_run else change.base,
        commit=progress.proof.candidate.commit if progress.exam.tests else change.commit,
        proof=replace(progress.proof.latest, gates=progress.gates),
        report=progress.work.report,
        agent=agent,
        unreadable=progress.review.unreadable.get(lens, [""])[-1],
        earlier=tuple(_earlier_rounds(unit)),
        notes=tuple(_notes(state, unit)),
    )


def _turns(unit: Unit) -> list[Attempt]:
    """The unit's turns since it was last started over."""
    return unit.history[-count:] if (count := unit.progress.work.turns.total()) else []


def _earlier_rounds(unit: Unit) -> Iterator[Attempt]:
    """The turns, without what the step holds anyway: the latest gates, report and other lenses' reviews."""
    turns = _turns(unit)
    for turn in turns:
        if turn is turns[-1]:
            turn = replace(turn, gates=(), reviews=())
        kept = (gate for gate in turn.gates if gate.result in ("fail", "flag") or gate.name == RED_GATE)
        report = "" if turn.report == unit.progress.work.report else turn.report
        yield replace(turn, gates=tuple(replace(gate, output="") for gate in kept), report=report)


def _notes(state: State, unit: Unit) -> Iterator[str]:
    for each in state.units if unit.kind.tests_whole_run else [unit]:
        progress, task = each.progress, "" if each is unit else f"Task {each.id}: "
        yield from (f"{task}{note}" for note in (*each.notes, *progress.review.follow_ups))
        yield from (f"{task}Self-check: {finding}" for finding in progress.work.selfcheck)
        if each is not unit:
            unproven = (gate for gate in progress.gates if gate.result != "pass")
            yield from (f"{task}{gate.name} ({gate.result}): {gate.detail}" for gate in unproven)


def land(state: State, unit: Unit) -> Land:
    assert unit.progress.proof.candidate
    return Land(*_header(state, unit, "land"), candidate=unit.progress.proof.candidate)
