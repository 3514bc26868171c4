"""Performs any step on this machine."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from planproof.journal.evidence import EvidenceCache
from planproof.journal.receipts import Receipts
from planproof.model import steps
from planproof.model.result import Work
from planproof.model.rules import Rules
from planproof.steps import desk
from planproof.steps.baseline import take_baseline
from planproof.steps.bench import Bench
from planproof.steps.finish import finish
from planproof.steps.land import land
from planproof.steps.review import ask_reviewer, hand_out_review, take_back_review
from planproof.steps.seal import seal
from planproof.steps.timing import time_suite
from planproof.steps.turn import hand_out_turn, take_back_turn, take_turn
from planproof.steps.verify import verify
from planproof.workspace.processes import Processes
from planproof.workspace.workspace import Workspace

AgentStep = steps.Turn | steps.AskReviewer


class Performer(Protocol):
    """Whoever has a run's steps performed."""

    def perform(self, step: steps.Step, sink: steps.Sink, processes: Processes) -> steps.Outcome:
        """Blocks, in a thread of its own.

        Raises CancelledError once `processes` is cancelled, StepLostError if the step is simply to be
        performed again, and PlanproofError if the run cannot go on.
        """

    def retain(self, units: Collection[str], steps: Collection[str]) -> None:
        """Only these units and steps are still under way: let go of what is held for any other."""


class LocalPerformer:
    def __init__(self, rules: Rules, workspace: Workspace, folder: Path) -> None:
        """`folder` is the run's own, for cached evidence and receipts."""
        self._rules, self._workspace = rules, workspace
        self._evidence = EvidenceCache(folder / "evidence")
        self._receipts = Receipts(folder / "receipts")

    def _bench(self, sink: steps.Sink, processes: Processes) -> Bench:
        return Bench(self._rules, replace(self._workspace, processes=processes), self._evidence, sink)

    def perform(self, step: steps.Step, sink: steps.Sink, processes: Processes) -> steps.Outcome:
        bench = self._bench(sink, processes)
        match step:
            case steps.Turn():
                return take_turn(step, bench, self._receipts)
            case steps.AskReviewer():
                return ask_reviewer(step, bench, self._receipts)
            case steps.Seal():
                return seal(step, bench)
            case steps.Verify():
                return verify(step, bench)
            case steps.Land():
                return land(step, self._rules, self._workspace.pool)
            case steps.TakeBaseline():
                return take_baseline(step, bench)
            case steps.Finish():
                return finish(step, bench)
            case steps.TimeSuite():
                return time_suite(step, bench)
            case steps.Wait():
                raise AssertionError("the driver keeps the time")

    def retain(self, units: Collection[str], steps: Collection[str]) -> None:
        desk.release(self._workspace.pool, self._workspace.processes.owner, units)
        self._receipts.keep_only(steps)

    def hand_out(self, step: AgentStep, sink: steps.Sink) -> Work:
        bench = self._bench(sink, self._workspace.processes)
        if isinstance(step, steps.Turn):
            return hand_out_turn(step, bench, self._receipts)
        return hand_out_review(step, bench)

    def take_back(self, step: AgentStep, sink: steps.Sink, report: str) -> steps.TurnEnded | steps.Reviewed:
        bench = self._bench(sink, self._workspace.processes)
        if isinstance(step, steps.Turn):
            return take_back_turn(step, bench, self._receipts, report)
        return take_back_review(step, bench, report)
