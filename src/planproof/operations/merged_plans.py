"""Marks an improve plan as verified, once it is merged and its criteria pass on the current branch."""

import tempfile
from pathlib import Path

from planproof.gates.plan_commands import run_checks
from planproof.journal.evidence_cache import EvidenceCache
from planproof.languages.table import TOOLING
from planproof.model.display import counted
from planproof.model.judgement import VERIFY_GATE, GateResult, having
from planproof.model.options import Options
from planproof.model.plan import Plan
from planproof.model.planning import PlanningResult
from planproof.model.result import Observer
from planproof.plans.records import stamp
from planproof.plans.workflows.improve.preconditions import unmerged
from planproof.plans.workflows.improve.reconciling import set_status, status_cell
from planproof.runner.resolve_rules import resolve_rules
from planproof.runner.session import Session
from planproof.steps.verify.evidence_runner import EvidenceRunner
from planproof.workspace.preflight import preflight
from planproof.workspace.workspace import Workspace


def verify_merged(session: Session, plan: Plan, observer: Observer, *, yes: bool) -> PlanningResult:
    repository, path, (task,) = session.repository, plan.path, plan.tasks
    cell, head = status_cell(repository.root, plan), repository.resolve("HEAD") or ""
    if cell.startswith("DONE (verified"):
        return PlanningResult(path, "done", f"{path} is {cell}.")
    if missing := unmerged(task.id, (repository.root / path).parent, cell, repository):
        return PlanningResult(path, "paused", f"{path} is {missing.text} {missing.mend}")
    is_risky = bool(plan.consents or plan.waived)
    if session.state.approved_digest != plan.digest and (is_risky or not yes):
        commands = "".join(f"\n  {text}" for text in (*plan.setup, *(check.command for check in task.verify)))
        why = f"{path} is merged, but was not approved here as it stands. Verifying it would run:{commands}"
        if is_risky:
            return PlanningResult(path, "paused", f"{why}\n--yes does not cover it, so run them yourself.")
        return PlanningResult(path, "paused", why, next=("planproof", "reconcile", path, "--yes"))
    gates = _criteria_at(head, session, plan, observer)
    lines = "".join(f"\n  {gate.result}: {gate.detail}\n{gate.output}".rstrip() for gate in gates)
    if having("fail", gates):
        return PlanningResult(
            path, "failed", f"{path} is merged, but its criteria fail at {head[:10]}:{lines}"
        )
    if not having("pass", gates):
        return PlanningResult(path, "paused", f"{path} is merged, but no command can verify it.{lines}")
    left = len(task.criteria) + len(having("unchecked", gates))
    unchecked = f"; {counted(left, 'more point')} not machine-checked" if left else ""
    cell = f"DONE (verified on {stamp()[:10]} at {head[:10]}{unchecked})"
    set_status(repository.root, plan, cell)
    return PlanningResult(path, "done", f"{path} is now {cell}:{lines}")


def _criteria_at(commit: str, session: Session, plan: Plan, observer: Observer) -> list[GateResult]:
    repository, (task,), earlier = session.repository, plan.tasks, session.state.pinned
    rules, _ = resolve_rules(repository, plan, Options(), None, hosted=True, ask_model=None)
    preflight(repository, rules.config)
    confined = rules.confined or bool(earlier and earlier.confined)
    workspace = Workspace.open(repository, rules.config, session.processes, TOOLING, confined=confined)
    with tempfile.TemporaryDirectory(prefix="planproof-") as scratch:
        cache = EvidenceCache(Path(scratch))
        evidence = EvidenceRunner(workspace, cache, lambda text: observer.activity(None, text), commit=commit)
        return run_checks(VERIFY_GATE, task.verify, evidence) if task.verify else []
