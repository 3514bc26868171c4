"""The gates, in the order of their cost. A round in which one fails spares the rounds after it."""

from collections.abc import Callable

from planproof.gates.change import change
from planproof.gates.checks import checks
from planproof.gates.commands import criteria, verify
from planproof.gates.evidence import Evidence
from planproof.gates.rules import rules
from planproof.gates.scope import scope
from planproof.gates.secrets import secrets
from planproof.gates.subject import Subject
from planproof.gates.suite import suite
from planproof.gates.suspicious import suspicious
from planproof.model.judgement import GateResult

Gate = Callable[[Subject, Evidence], GateResult | list[GateResult] | None]
"""Gives None when it has nothing to say about this change."""


def _secrets(subject: Subject, evidence: Evidence) -> GateResult:
    return secrets(subject.files)


def _suspicious(subject: Subject, evidence: Evidence) -> GateResult:
    return suspicious(subject.files, subject.related_tests)


ROUNDS: dict[str, tuple[tuple[Gate, ...], ...]] = {
    "red": ((change, scope, rules, _secrets),),
    "green": (
        (change, scope, rules, _secrets, _suspicious),
        (checks, verify, criteria),
        (suite,),
    ),
}
