"""Runs the gates on a candidate."""

from collections.abc import Iterable

from planproof.gates.diff import ChangedFile
from planproof.gates.reruns import failing
from planproof.gates.subject import Subject
from planproof.gates.table import ROUNDS
from planproof.model.judgement import Finding, GateResult, Proof, having
from planproof.model.secrets import mask
from planproof.model.steps import Change, Verified, Verify
from planproof.model.text import one_line, printable, trimmed
from planproof.steps.bench import Bench
from planproof.steps.lab import CandidateSetupError, Lab
from planproof.workspace.repository import Repository

_MOST_FINDINGS = 50


def verify(step: Verify, bench: Bench) -> Verified:
    repository, rules = bench.workspace.repository, bench.rules
    subject = Subject(step.task, rules.plan, rules.policy, _files(repository, step.change), step.stage)
    lab = Lab(bench, step.epoch, step.commit, step.change.base)
    gates: list[GateResult] = []
    try:
        for round in ROUNDS[step.stage]:
            for gate in round:
                said = gate(subject, lab)
                gates += said if isinstance(said, list) else [said] if said else []
            if having("fail", gates) and not step.thorough:
                break
    except CandidateSetupError as error:
        gates.append(GateResult("setup", "fail", error.cause.partition("\n")[0], output=error.cause))
    return Verified(proof_of(gates, lab))


def proof_of(gates: Iterable[GateResult], lab: Lab) -> Proof:
    return Proof(
        tuple(map(_presentable, gates)),
        failing=tuple(id for project, run in lab.runs.items() for id in failing(project, run)),
        flaky=tuple(id for run in lab.runs.values() for id in run.flaky),
    )


def _presentable(gate: GateResult) -> GateResult:
    findings = [Finding(one_line(mask(each.text), 400), each.file, each.line) for each in gate.findings]
    if len(findings) > _MOST_FINDINGS:
        findings[_MOST_FINDINGS:] = [Finding(f"and {len(findings) - _MOST_FINDINGS} more")]
    output = trimmed(printable(mask(gate.output)).strip())
    return GateResult(gate.name, gate.result, one_line(mask(gate.detail), 400), tuple(findings), output)


def _files(repository: Repository, change: Change) -> tuple[ChangedFile, ...]:
    changes = repository.changes(change.base, change.tree)
    ids = [id for each in changes for id in (each.old_id, each.new_id) if id]
    blobs: dict[str | None, bytes | None] = dict(zip(ids, repository.read(ids), strict=True))
    return tuple(ChangedFile(each.path, blobs.get(each.old_id), blobs.get(each.new_id)) for each in changes)
