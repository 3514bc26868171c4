"""Decides which reviewers a unit needs, and what a person must be asked."""

import hashlib

from planproof.engine.lifecycle import UnitStage
from planproof.engine.progress import flag_key
from planproof.engine.state import State
from planproof.engine.units import Unit
from planproof.model.display import counted
from planproof.model.judgement import Lens, summarised
from planproof.model.plan import Task, written_digest
from planproof.model.result import Question, QuestionKind

PARALLEL_LENSES: tuple[Lens, ...] = ("spec", "tracing", "smell", "hazard")
MOST_ASKS = 2
"""How often a reviewer is asked for an answer that can be read."""


def plan_question(state: State) -> Question | None:
    plan = state.rules.plan
    if state.approved_digest == plan.digest:
        return None
    if state.approved_digest is None and state.complete and not plan.acceptance:  # there is nothing to run
        return None
    text = (
        "The plan has changed since it was approved." if state.approved_digest else "The plan needs approval."
    )
    if state.approved_digest and written_digest(state.approved_digest) == written_digest(plan.digest):
        text = "The follow-up tasks from the pull request need approval."
    if plan.consents:
        text += " Some of it needs your own approval, which --yes does not give."
    return Question("plan", text, plan.digest)


def lenses(unit: Unit) -> tuple[Lens, ...]:
    """The reviewers that this work needs."""
    progress, review, mode = unit.progress, unit.progress.review, unit.task.review
    if mode == "none" or progress.proof.overridden or "review" in review.approvals:
        return ()
    if unit.kind.lenses is not None:
        return unit.kind.lenses
    if progress.work.change is None:
        return ()
    if mode == "flagged" or unit.is_clean_move:
        return ("lead",) if progress.open_flags or "lead" in review.reviews else ()
    return PARALLEL_LENSES if mode == "parallel" and not review.parallel_failed else ("lead",)


def missing_lenses(unit: Unit) -> list[Lens]:
    return [lens for lens in lenses(unit) if lens not in unit.progress.review.reviews]


def lenses_to_ask(unit: Unit) -> list[Lens]:
    unreadable = unit.progress.review.unreadable
    return [lens for lens in missing_lenses(unit) if len(unreadable.get(lens, ())) < MOST_ASKS]


def question(unit: Unit) -> Question | None:
    """The question that a person must answer before the unit goes on, if any."""
    progress, approvals = unit.progress, unit.progress.review.approvals
    if unit.task.kind == "manual" and "manual" not in approvals:
        return _ask(unit, "manual", "Only a person can do this task. Approve it once it is done.")
    if unit.task.obstacle and not progress.work.turns and "preflight" not in approvals:
        return _ask(unit, "preflight", unit.task.obstacle)
    if progress.stage is UnitStage.SHOWING_RED:
        tests = counted(len(progress.tests_first.red), "test")
        return _ask(unit, "tests", f"Checkpoint: {tests} proven red.")
    if not progress.is_proven or progress.proof.overridden:
        return None
    flagged = summarised(progress.open_flags)
    also = f" Flagged: {flagged}" if flagged else ""
    if unit.kind.checkpoint:
        kind, text = unit.kind.checkpoint
        if kind not in approvals:
            return _ask(unit, kind, f"Checkpoint: {text}{also}")
    if _stops_before_commit(unit.task) and progress.work.change and "complete" not in approvals:
        return _ask(unit, "complete", f"Checkpoint: the gates have run, and the commit is next.{also}")
    if lenses_to_ask(unit):
        return None
    if trouble := _review_trouble(unit):
        return _ask(unit, "review", f"{trouble}{also}")
    return _ask(unit, "flag", flagged) if flagged else None


def has_checkpoint_to_come(unit: Unit) -> bool:
    """Whether finished work has yet to be approved by a person, whatever its gates and reviewers say."""
    approvals, own = unit.progress.review.approvals, unit.kind.checkpoint
    return bool(own and own[0] not in approvals) or (
        _stops_before_commit(unit.task) and "complete" not in approvals
    )


def _stops_before_commit(task: Task) -> bool:
    # Where the tests have no turn of their own, this is the only place at which `spec` can show them.
    shows_tests = task.checkpoints == "spec" and task.tests != "first"
    return task.listed and (task.checkpoints == "full" or shows_tests)


def _review_trouble(unit: Unit) -> str | None:
    review = unit.progress.review
    if silent := missing_lenses(unit):
        return f"The {silent[0]} reviewer gave no readable verdict: {review.unreadable[silent[0]][-1]}"
    for lens in lenses(unit):
        if review.reviews[lens].verdict == "block":
            findings = "; ".join(map(str, review.reviews[lens].findings))
            return f"The {lens} reviewer blocks it: {findings or 'no reason given.'}"
    return None


def _ask(unit: Unit, kind: QuestionKind, text: str) -> Question:
    change = unit.progress.work.change
    shown = (unit.id, kind, change and change.tree, sorted(map(flag_key, unit.progress.open_flags)))
    return Question(kind, text, _token(shown))


def work_token(unit: Unit) -> str:
    """Name the work of a unit that asks no question. Each turn and each decision gives it another name."""
    return _token((unit.id, unit.status, unit.generation))


def _token(shown: object) -> str:
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]
