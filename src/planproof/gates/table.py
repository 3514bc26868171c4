"""The gates of each stage, in rounds from cheap to costly. A failure in one round skips the later ones."""

from planproof.gates import (
    change,
    checks,
    frozen,
    plan_commands,
    red,
    rules,
    scope,
    secrets,
    suite,
    type_coverage,
)
from planproof.gates.new_tests import gate as new_tests
from planproof.gates.old_tests import gate as old_tests
from planproof.gates.shared.gate import Gate
from planproof.gates.suspicious import gate as suspicious

ROUNDS: dict[str, tuple[tuple[Gate, ...], ...]] = {
    "red": (
        (change.GATE, scope.GATE, rules.GATE, secrets.GATE),
        (red.GATE,),
    ),
    "green": (
        (change.GATE, scope.GATE, rules.GATE, secrets.GATE, frozen.UNALTERED, suspicious.GATE),
        (checks.GATE, type_coverage.GATE, plan_commands.VERIFY, plan_commands.CRITERIA),
        (suite.GATE,),
        (old_tests.GATE, frozen.NOW_GREEN, new_tests.GATE),
    ),
}
