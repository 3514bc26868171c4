"""Runs the gates on a candidate."""

from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor

from planproof.gates.shared import trials
from planproof.gates.shared.evidence import CANDIDATE
from planproof.gates.shared.reruns import failing
from planproof.gates.shared.subject import Subject
from planproof.gates.suite import suite
from planproof.gates.table import ROUNDS, Gate
from planproof.model.judgement import Finding, GateResult, Proof, having
from planproof.model.steps import Verified, Verify
from planproof.steps.context import StepContext
from planproof.steps.verify.evidence_runner import CandidateSetupError, EvidenceRunner
from planproof.steps.verify.subject import subject_of
from planproof.text.display import one_line, printable, trimmed
from planproof.text.secrets import mask, values_in

_MOST_FINDINGS = 50


def verify(step: Verify, context: StepContext) -> Verified:
    subject = subject_of(step, context.rules, context.workspace.repository)
    evidence = EvidenceRunner(context, step.evidence_scope, step.commit, step.change.base)
    test_jobs = context.workspace.config.test_jobs
    parts: list[Proof] = []
    threads = ThreadPoolExecutor(test_jobs)
    try:
        for gates in ROUNDS[step.stage]:
            if suite in gates and test_jobs > 1:
                _start_early(subject, evidence, threads)
            parts += (_asked(gate, subject, evidence) for gate in gates)
            if not step.thorough and any(having("fail", part.gates) for part in parts):
                break
    except CandidateSetupError as error:
        cause = error.cause.partition("\n")[0].removesuffix(":")
        parts.append(Proof((GateResult("setup", "fail", cause, output=error.cause),)))
    except BaseException as error:
        if not isinstance(error, Exception):  # a Ctrl-C must not wait for the runs that were started early
            context.workspace.processes.cancel()
        raise
    finally:
        threads.shutdown(cancel_futures=True)
    return Verified(proof_of(parts, evidence, _secrets_in(subject) if _leaks(parts) else ()))


def _start_early(subject: Subject, evidence: EvidenceRunner, threads: Executor) -> None:
    """The gates find these runs done or under way. One that raises is run again by the gate that needs it."""
    projects = [project for project in evidence.projects if project.test]
    for project in projects:
        threads.submit(evidence.suite, project, CANDIDATE)
    for project in projects:
        for trial in trials.likely(subject, project):
            threads.submit(evidence.suite, project, trial)


def _asked(gate: Gate, subject: Subject, evidence: EvidenceRunner) -> Proof:
    said = gate(subject, evidence)
    if isinstance(said, Proof):
        return said
    return Proof(tuple(said) if isinstance(said, list) else (said,) if said else ())


def _leaks(parts: list[Proof]) -> bool:
    return any(gate.name == "secrets" for part in parts for gate in having("fail", part.gates))


def _secrets_in(subject: Subject) -> tuple[str, ...]:
    """A failing test may print one of these without the context that gives it away."""
    texts = (file.new.decode(errors="replace") for file in subject.files if file.new and not file.is_binary)
    return tuple(value for text in texts for value in values_in(text))


def proof_of(parts: list[Proof], evidence: EvidenceRunner, secrets: Iterable[str] = ()) -> Proof:
    return Proof(
        tuple(_presentable(gate, tuple(secrets)) for part in parts for gate in part.gates),
        red_to_green=tuple(id for part in parts for id in part.red_to_green),
        failing=tuple(id for project, run in evidence.runs.items() for id in failing(project, run)),
        flaky=tuple(id for run in evidence.runs.values() for id in run.flaky),
        already_green=any(part.already_green for part in parts),
    )


def _presentable(gate: GateResult, secrets: tuple[str, ...]) -> GateResult:
    def short(text: str) -> str:
        return one_line(mask(text, secrets), 400)

    findings = [Finding(short(each.text), each.file, each.line) for each in gate.findings[:_MOST_FINDINGS]]
    if (more := len(gate.findings) - _MOST_FINDINGS) > 0:
        findings.append(Finding(f"and {more} more"))
    output = trimmed(printable(mask(gate.output, secrets)).strip())
    return GateResult(gate.name, gate.result, short(gate.detail), tuple(findings), output)
