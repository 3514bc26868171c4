"""What a step is performed with."""

from dataclasses import dataclass

from planproof.journal.evidence_cache import EvidenceCache
from planproof.model.rules import Rules
from planproof.model.steps import Sink
from planproof.workspace.workspace import Workspace


@dataclass(frozen=True)
class StepContext:
    rules: Rules
    """A step carries its own task, so `rules.plan.tasks` may be empty."""
    workspace: Workspace
    evidence: EvidenceCache
    sink: Sink
