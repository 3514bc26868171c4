"""The gates, in the order of their cost. A round in which one fails spares the rounds after it."""

from collections.abc import Callable

from planproof.gates.change import change
from planproof.gates.checks import checks
from planproof.gates.frozen import now_green, unaltered
from planproof.gates.new_tests.gate import new_tests
from planproof.gates.old_tests.gate import old_tests
from planproof.gates.plan_commands import criteria, verify
from planproof.gates.red import red
from planproof.gates.rules import rules
from planproof.gates.scope import scope
from planproof.gates.secrets import secrets
from planproof.gates.shared.evidence import Evidence
from planproof.gates.shared.subject import Subject
from planproof.gates.suite import suite
from planproof.gates.suspicious.gate import suspicious
from planproof.gates.type_coverage import type_coverage
from planproof.model.judgement import GateResult, Proof

Gate = Callable[[Subject, Evidence], GateResult | list[GateResult] | Proof | None]
"""Gives None when it has nothing to say about this change, and a Proof when it also names tests."""


def _secrets(subject: Subject, evidence: Evidence) -> GateResult:
    return secrets(subject.files)


def _suspicious(subject: Subject, evidence: Evidence) -> GateResult:
    return suspicious(subject.files, subject.related_tests)


ROUNDS: dict[str, tuple[tuple[Gate, ...], ...]] = {
    "red": (
        (change, scope, rules, _secrets),
        (red,),
    ),
    "green": (
        (change, scope, rules, _secrets, unaltered, _suspicious),
        (checks, type_coverage, verify, criteria),
        (suite,),
        (old_tests, now_green, new_tests),
    ),
}
