"""The one shape that every gate has."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from planproof.gates.shared.evidence import Evidence, Trial
from planproof.gates.shared.subject import Subject
from planproof.model.config import Project
from planproof.model.judgement import GateResult, Proof


@dataclass(frozen=True)
class Gate:
    name: str
    judge: Callable[[Subject, Evidence], Proof]
    """Returns an empty proof when the gate has nothing to say about this change."""
    early_trials: Callable[[Subject, Project], Iterable[Trial]] | None = None
    """Names the test runs that `judge` is likely to ask for, so that they can run in parallel beforehand."""


def proof_of(result: GateResult | None) -> Proof:
    return Proof((result,) if result else ())
