"""Runs the gates on a candidate."""

from collections.abc import Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import chain, product

from msgspec.structs import replace

from planproof.gates.inputs import Subject
from planproof.gates.plan_commands import run_checks
from planproof.gates.secrets import NAME as SECRETS
from planproof.gates.shared.matching import failing
from planproof.gates.shared.wording import proof_of
from planproof.gates.strength.gate import planned_trial
from planproof.gates.suite import broken_between, final_suite
from planproof.gates.table import EARLY_TRIALS, ROUNDS, Gate
from planproof.model.display import one_line, printable, trimmed
from planproof.model.judgement import SETUP_GATE, Finding, GateResult, Proof, having
from planproof.model.steps import Finish, Verified, Verify
from planproof.steps.context import StepContext
from planproof.steps.examine.files import in_candidate
from planproof.steps.verify.affected import AffectedEvidence
from planproof.steps.verify.evidence_runner import CandidateSetupError, EvidenceRunner
from planproof.steps.verify.history import earlier_commits
from planproof.steps.verify.subject import subject_of
from planproof.steps.verify.tracing import final_checks, trace
from planproof.text.secrets import mask, values_in

_MOST_FINDINGS = 50


def verify(step: Verify, context: StepContext) -> Verified:
    subject = subject_of(step, context.rules, context.workspace.repository)
    if step.exam:
        files = in_candidate(context.workspace.repository, step.exam, step.change.tree, step.commit)
        subject = subject.with_exam(step.exam, files)
    if context.rules.config.suite == "affected" and not step.must_pass:
        return _verify_affected(step, context, subject)
    evidence = context.evidence(step.evidence_scope, step.commit, step.change.base)
    evidence.failed_at_base = step.failed_at_base
    return Verified(run_gates(subject, evidence, thorough=step.thorough, which=step.rounds))


def _verify_affected(step: Verify, context: StepContext, subject: Subject) -> Verified:
    evidence = AffectedEvidence(context, step, subject)
    proof = run_gates(subject, evidence, thorough=step.thorough)
    if step.stage == "red" or (having("fail", proof.gates) and not step.thorough):
        return Verified(proof)
    evidence.pass_on_outcomes()
    return Verified(replace(proof, gates=evidence.with_left_out(proof.gates)))


def finish(step: Finish, context: StepContext) -> Verified:
    """Run the plan's acceptance commands and the full suite on the run's last commit."""
    evidence = context.evidence(step.evidence_scope, step.commit)
    acceptance = run_checks("acceptance", context.rules.plan.acceptance, evidence)
    at = partial(context.evidence, step.evidence_scope)
    known = step.known_failing
    earlier = earlier_commits(context.workspace.repository, context.rules.plan, step)
    if known and earlier.unproven and not context.rules.options.accept_baseline:
        # The baseline may have been taken on top of those commits, and so excuses what they broke.
        broken = broken_between(*map(at, earlier.unproven))
        known = tuple(id for id in known if id not in broken)
    last_task = at(earlier.last_task) if earlier.last_task and earlier.last_task != step.commit else None
    suite = final_suite(evidence, known, last_task)
    checks = final_checks(step, context, evidence) if step.partly_tested else None
    proof = _combined([Proof((*acceptance, suite)), proof_of(checks)], evidence)
    return Verified(proof, trace(step, context, evidence, known) if step.partly_tested else ())


def run_gates(
    subject: Subject, evidence: EvidenceRunner, *, thorough: bool, which: str | None = None
) -> Proof:
    """Run these rounds, or those of the subject's stage. Unless `thorough`, stop after one that fails."""
    rounds, test_jobs = ROUNDS[which or subject.stage], evidence.workspace.config.test_jobs
    parts: list[Proof] = []
    if which is None:
        evidence.expected_mutation = partial(planned_trial, subject, evidence)
    threads, may_start_early = ThreadPoolExecutor(test_jobs), test_jobs > 1
    try:
        for index, gates in enumerate(rounds):
            # Not sooner, so that no test runs for a change that a cheaper round rejects.
            if may_start_early and any(gate in EARLY_TRIALS for gate in gates):
                _start_early(chain(*rounds[index:]), subject, evidence, threads)
                may_start_early = False
            parts += (gate(subject, evidence) for gate in gates)
            if not thorough and _failed_gates(parts):
                break
    except CandidateSetupError as error:
        cause = error.cause.partition("\n")[0].removesuffix(":")
        parts.append(proof_of(GateResult(SETUP_GATE, "fail", cause, output=error.cause)))
    except BaseException as error:
        if not isinstance(error, Exception):  # a Ctrl-C must not wait for the runs that were started early
            evidence.workspace.processes.cancel()
        raise
    finally:
        threads.shutdown(cancel_futures=True)
    return _combined(parts, evidence, _secrets_in(subject) if SECRETS in _failed_gates(parts) else ())


def _start_early(
    gates: Iterable[Gate], subject: Subject, evidence: EvidenceRunner, threads: Executor
) -> None:
    """Start the test runs that these gates expect to need. One that raises is run again by its gate."""
    for gate, project in product(gates, evidence.projects):
        if gate in EARLY_TRIALS and project.test:
            for trial in EARLY_TRIALS[gate](subject, project):
                threads.submit(evidence.suite, project, trial)


def _failed_gates(parts: list[Proof]) -> set[str]:
    return {gate.name for part in parts for gate in having("fail", part.gates)}


def _secrets_in(subject: Subject) -> tuple[str, ...]:
    """Return the change's secrets, to mask them where a failing test prints one by itself."""
    texts = (file.new.decode(errors="replace") for file in subject.files if file.new and not file.is_binary)
    return tuple(value for text in texts for value in values_in(text))


def _combined(parts: list[Proof], evidence: EvidenceRunner, secrets: Iterable[str] = ()) -> Proof:
    return Proof(
        tuple(_masked_and_trimmed(gate, tuple(secrets)) for part in parts for gate in part.gates),
        red_to_green=tuple(id for part in parts for id in part.red_to_green),
        failing=tuple(id for project, run in evidence.runs.items() for id in failing(project, run)),
        flaky=tuple(id for run in evidence.runs.values() for id in run.flaky),
        already_green=any(part.already_green for part in parts),
        thin=any(part.thin for part in parts),
        exam=next((part.exam for part in parts if part.exam), None),
        criteria=tuple(each for part in parts for each in part.criteria),
    )


def _masked_and_trimmed(gate: GateResult, secrets: tuple[str, ...]) -> GateResult:
    def short(text: str) -> str:
        return one_line(mask(text, secrets), 400)

    findings = [Finding(short(each.text), each.file, each.line) for each in gate.findings[:_MOST_FINDINGS]]
    if (more := len(gate.findings) - _MOST_FINDINGS) > 0:
        findings.append(Finding(f"and {more} more"))
    output = trimmed(printable(mask(gate.output, secrets)).strip())
    return GateResult(gate.name, gate.result, short(gate.detail), tuple(findings), output)
