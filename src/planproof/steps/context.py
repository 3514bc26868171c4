"""What a step is performed with."""

from dataclasses import dataclass

from planproof.journal.evidence_cache import EvidenceCache
from planproof.journal.receipts import Receipts
from planproof.model.rules import Rules
from planproof.model.steps import Sink
from planproof.steps.verify.evidence_runner import EvidenceRunner
from planproof.workspace.workspace import Workspace


@dataclass(frozen=True)
class StepContext:
    rules: Rules
    """A step carries its own task, so `rules.plan.tasks` may be empty."""
    workspace: Workspace
    cache: EvidenceCache
    receipts: Receipts
    sink: Sink

    def evidence(self, scope: str, commit: str, base: str | None = None) -> EvidenceRunner:
        return EvidenceRunner(self.workspace, self.cache, self.sink.activity, commit, base, scope)
