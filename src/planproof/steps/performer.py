"""Performs any step on this machine."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from planproof.journal.evidence_cache import EvidenceCache
from planproof.journal.receipts import Receipts
from planproof.model import steps
from planproof.model.result import Work
from planproof.model.rules import Rules
from planproof.steps.commit.land import land
from planproof.steps.commit.seal import rebase, seal
from planproof.steps.context import StepContext
from planproof.steps.examine.step import examine, hand_out_exam, take_back_exam
from planproof.steps.review import ask_reviewer, hand_out_review, take_back_review
from planproof.steps.timing import time_suite
from planproof.steps.turn import worktree
from planproof.steps.turn.step import hand_out_turn, take_back_turn, take_turn
from planproof.steps.verify.baseline import take_baseline
from planproof.steps.verify.step import finish, verify
from planproof.workspace.processes.processes import Processes
from planproof.workspace.workspace import Workspace

AgentStep = steps.Turn | steps.AskReviewer


class Performer(Protocol):
    """Performs a run's steps, on this machine or on workers."""

    def perform(self, step: steps.Step, sink: steps.Sink, processes: Processes) -> steps.Outcome:
        """Perform the step and return its outcome. Called in a thread of its own.

        Raises CancelledError once `processes` is cancelled, StepLostError if the step is simply to be
        performed again, and PlanproofError if the run cannot go on.
        """

    def retain(self, units: Collection[str], steps: Collection[str]) -> None:
        """Free the worktrees and receipts of all but these units and steps."""


class LocalPerformer:
    def __init__(self, rules: Rules, workspace: Workspace, folder: Path) -> None:
        """`folder` is the run's own, for cached evidence and receipts."""
        self._rules, self._workspace = rules, workspace
        self._cache = EvidenceCache(folder / "evidence")
        self._receipts = Receipts(folder / "receipts")

    def _context(self, sink: steps.Sink, processes: Processes) -> StepContext:
        workspace = replace(self._workspace, processes=processes)
        return StepContext(self._rules, workspace, self._cache, self._receipts, sink)

    def perform(self, step: steps.Step, sink: steps.Sink, processes: Processes) -> steps.Outcome:
        context = self._context(sink, processes)
        match step:
            case steps.Turn(phase="examine"):
                return examine(step, context)
            case steps.Turn():
                return take_turn(step, context)
            case steps.AskReviewer():
                return ask_reviewer(step, context)
            case steps.Rebase():
                return rebase(step, self._workspace.repository)
            case steps.Seal():
                return seal(step, context)
            case steps.Verify():
                return verify(step, context)
            case steps.Land():
                return land(step, self._rules, self._workspace.pool)
            case steps.TakeBaseline():
                return take_baseline(step, context)
            case steps.Finish():
                return finish(step, context)
            case steps.TimeSuite():
                return time_suite(step, context)
            case steps.Wait():
                raise AssertionError("the driver keeps the time")

    def retain(self, units: Collection[str], steps: Collection[str]) -> None:
        worktree.release(self._workspace.pool, self._workspace.processes.owner, units)
        self._receipts.keep_only(steps)

    def hand_out(self, step: AgentStep, sink: steps.Sink) -> Work:
        context = self._context(sink, self._workspace.processes)
        if isinstance(step, steps.Turn):
            return (hand_out_exam if step.phase == "examine" else hand_out_turn)(step, context)
        return hand_out_review(step, context)

    def take_back(self, step: AgentStep, sink: steps.Sink, report: str) -> steps.TurnEnded | steps.Reviewed:
        context = self._context(sink, self._workspace.processes)
        if isinstance(step, steps.Turn):
            return (take_back_exam if step.phase == "examine" else take_back_turn)(step, context, report)
        return take_back_review(step, context, report)
