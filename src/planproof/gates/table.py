"""The gates of each stage, in rounds from cheap to costly. A failure in one round skips the later ones."""

from collections.abc import Callable, Iterable

from planproof.gates import (
    change,
    checks,
    feature_test,
    frozen,
    lint,
    plan_commands,
    red,
    rules,
    scope,
    secrets,
    suite,
    type_coverage,
)
from planproof.gates.examiner import gate as examiner
from planproof.gates.inputs import CANDIDATE, Evidence, Subject, Trial
from planproof.gates.new_tests import gate as new_tests
from planproof.gates.old_tests import gate as old_tests
from planproof.gates.strength import gate as strength
from planproof.gates.strength import rewritten_tests
from planproof.gates.suspicious import gate as suspicious
from planproof.model.config import Project
from planproof.model.judgement import Proof

Gate = Callable[[Subject, Evidence], Proof]
"""Returns an empty proof when it has nothing to say about this change."""

ROUNDS: dict[str, tuple[tuple[Gate, ...], ...]] = {
    "red": (
        (change.judge, scope.judge, rules.judge, secrets.judge),
        (red.judge, lint.judge),
    ),
    "green": (
        (change.judge, scope.judge, rules.judge, secrets.judge, frozen.unaltered, suspicious.judge),
        # Early, as a plan's command may run the examiner's tests too, and could not say that they failed.
        (examiner.judge,),
        (checks.judge, type_coverage.judge, plan_commands.verify, plan_commands.criteria),
        (suite.judge,),
        (old_tests.judge, frozen.now_green, new_tests.judge, feature_test.judge),
        (strength.judge, rewritten_tests.judge),
    ),
}
# For a commit that a sync has moved with no agent's help. The strength of its tests has not changed.
ROUNDS["moved"] = ROUNDS["green"][:-1]
# Likewise, if it is empty or a person's: it only has to work.
ROUNDS["unjudged"] = ((checks.judge, plan_commands.verify, plan_commands.criteria), (suite.judge,))
EARLY_TRIALS: dict[Gate, Callable[[Subject, Project], Iterable[Trial]]] = {
    suite.judge: lambda subject, project: [CANDIDATE],
    old_tests.judge: old_tests.early_trials,
    new_tests.judge: new_tests.early_trials,
}
"""The test runs that a gate is likely to ask for, so that they can run in parallel beforehand."""
