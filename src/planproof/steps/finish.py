"""The final gate: the plan's acceptance commands and the full suite, on the last tree."""

from planproof.gates.commands import expected
from planproof.gates.suite import final_suite
from planproof.model.judgement import Proof
from planproof.model.steps import Finish, Verified
from planproof.steps.bench import Bench
from planproof.steps.lab import Lab
from planproof.steps.verify import proof_of


def finish(step: Finish, bench: Bench) -> Verified:
    lab = Lab(bench, step.epoch, step.commit)
    gates = [*expected("acceptance", bench.rules.plan.acceptance, lab), final_suite(lab, step.known_failing)]
    return Verified(proof_of([Proof(tuple(gates))], lab))
