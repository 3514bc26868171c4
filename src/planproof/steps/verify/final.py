"""Runs the plan's acceptance commands and the full suite on the run's last commit."""

from planproof.gates.plan_commands import run_checks
from planproof.gates.suite import final_suite
from planproof.model.judgement import Proof
from planproof.model.steps import Finish, Verified
from planproof.steps.context import StepContext
from planproof.steps.verify.step import combined


def finish(step: Finish, context: StepContext) -> Verified:
    evidence = context.evidence(step.evidence_scope, step.commit)
    acceptance = run_checks("acceptance", context.rules.plan.acceptance, evidence)
    suite = final_suite(evidence, step.known_failing)
    return Verified(combined([Proof((*acceptance, suite))], evidence))
