"""When a unit needs a reviewer, and when a person."""

import hashlib
from typing import Literal

from planproof.engine.state import State
from planproof.engine.units import Unit, flag_key
from planproof.model.judgement import Lens, summarised
from planproof.model.result import Question
from planproof.text.display import counted

PARALLEL: tuple[Lens, ...] = ("spec", "tracing", "smell", "hazard")
ASKS = 2
"""How often a reviewer is asked for an answer that can be read."""


def plan_question(state: State) -> Question | None:
    plan = state.rules.plan
    nothing_to_run = not plan.acceptance and all(unit.status in ("done", "skipped") for unit in state.units)
    if state.approved_digest == plan.digest or (nothing_to_run and state.approved_digest is None):
        return None
    text = (
        "The plan has changed since it was approved." if state.approved_digest else "The plan needs approval."
    )
    if plan.consents:
        text += " It asks for more than a change of code, which --yes does not cover."
    return Question("plan", text, plan.digest)


def lenses(unit: Unit) -> tuple[Lens, ...]:
    """Who has to review this work."""
    progress, mode = unit.progress, unit.task.review
    if mode == "none" or progress.overridden or "review" in progress.approved:
        return ()
    if unit.task.kind == "acceptance":
        return ("composition",)
    if progress.work is None or unit.task.kind == "setup":
        return ()
    if mode == "flagged":
        return ("lead",) if progress.open_flags or "lead" in progress.reviews else ()
    return PARALLEL if mode == "parallel" and not progress.inline_instead else ("lead",)


def missing_lenses(unit: Unit) -> list[Lens]:
    return [lens for lens in lenses(unit) if lens not in unit.progress.reviews]


def lenses_to_ask(unit: Unit) -> list[Lens]:
    return [lens for lens in missing_lenses(unit) if len(unit.progress.unreadable.get(lens, ())) < ASKS]


def question(unit: Unit) -> Question | None:
    """What a unit that may otherwise go on is waiting for."""
    progress = unit.progress
    if unit.task.kind == "manual" and "manual" not in progress.approved:
        return _ask(unit, "manual", "Only a person can do this task. Approve it once it is done.")
    if progress.red_shown:
        return _ask(
            unit, "tests", f"Checkpoint: {counted(len(progress.red.red_to_green), 'test')} proven red."
        )
    if progress.todo or progress.proof is None or progress.disproven or progress.overridden:
        return None
    flagged = summarised(progress.open_flags)
    also = f" Flagged: {flagged}" if flagged else ""
    if unit.task.kind == "setup" and "setup" not in progress.approved:
        return _ask(unit, "setup", f"Checkpoint: the set-up is done.{also}")
    if (
        _stops_before_commit(unit)
        and unit.task.listed
        and progress.work
        and "complete" not in progress.approved
    ):
        return _ask(unit, "complete", f"Checkpoint: the gates have run, and the commit is next.{also}")
    if lenses_to_ask(unit):
        return None
    if trouble := _review_trouble(unit):
        return _ask(unit, "review", f"{trouble}{also}")
    return _ask(unit, "flag", flagged) if flagged else None


def _stops_before_commit(unit: Unit) -> bool:
    """Where the tests have no turn of their own, this is the only place at which `spec` can show them."""
    return unit.task.checkpoints == "full" or (unit.task.checkpoints == "spec" and unit.task.tests != "first")


def _review_trouble(unit: Unit) -> str | None:
    progress = unit.progress
    if silent := missing_lenses(unit):
        return f"The {silent[0]} reviewer gave no readable verdict: {progress.unreadable[silent[0]][-1]}"
    for lens in lenses(unit):
        if (review := progress.reviews[lens]).verdict == "block":
            return (
                f"The {lens} reviewer blocks it: {'; '.join(map(str, review.findings)) or 'no reason given.'}"
            )
    return None


def _ask(
    unit: Unit, kind: Literal["tests", "complete", "setup", "flag", "review", "manual"], text: str
) -> Question:
    work = unit.progress.work
    shown = (unit.id, kind, work and work.tree, sorted(map(flag_key, unit.progress.open_flags)))
    return Question(kind, text, hashlib.sha256(repr(shown).encode()).hexdigest()[:16])
