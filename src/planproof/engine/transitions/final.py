"""Takes the final gate's result, which also settles what the tasks left untested."""

from msgspec.structs import replace

from planproof.engine.state import State
from planproof.engine.transitions.attempts import fail
from planproof.engine.transitions.reopening import reopen
from planproof.engine.units import Unit
from planproof.model.display import one_line, trimmed
from planproof.model.judgement import SUITE_GATE, UNAFFECTED_GATE, GateResult, having
from planproof.model.steps import Verified


def finished(state: State, outcome: Verified) -> None:
    state.final = outcome.proof
    if state.partly_tested is None:
        return
    if failed := having("fail", outcome.proof.gates):
        output = trimmed("\n\n".join(gate.output for gate in failed))
        for unit in state.units:
            own = (each for each in outcome.traced if each.commit in unit.commits)
            if broken := tuple(name for each in own for name in each.failing):
                _fail_landed(state, unit, broken, output)
        return
    state.partly_tested = None
    state.note_failures(state.tip, outcome.proof.failing)
    if any(gate.name == SUITE_GATE for gate in having("pass", outcome.proof.gates)):
        for unit in state.units:
            proof = unit.progress.proof
            proof.latest = replace(proof.latest, gates=tuple(map(_passed_at_last, proof.latest.gates)))
            unit.version = state.number


def _fail_landed(state: State, unit: Unit, broken: tuple[str, ...], output: str) -> None:
    """Fail a unit and keep its commits, so that `retry` makes a further one."""
    names = one_line(", ".join(broken), 400)
    reopen(state, unit, f"Mend what this task broke in another package: {names}\n\n{output}", broken)
    fail(state, unit, f"its commit breaks {names}, which did not run until the final tree")


def _passed_at_last(gate: GateResult) -> GateResult:
    if gate.name != UNAFFECTED_GATE:
        return gate
    folders = one_line(", ".join(finding.file or "" for finding in gate.findings))
    return GateResult(gate.name, "pass", f"not run for this task, but on the final tree: {folders}")
