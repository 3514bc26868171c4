"""The rounds for a commit that a sync has moved with no agent's help. With help, it gets all of `green`."""

from planproof.gates import checks, plan_commands, suite
from planproof.gates.table import ROUNDS, Gate

MOVED_ROUNDS: dict[str, tuple[tuple[Gate, ...], ...]] = {
    "moved": ROUNDS["green"][:-1],
    "unjudged": ((checks.judge, plan_commands.verify, plan_commands.criteria), (suite.judge,)),
}
