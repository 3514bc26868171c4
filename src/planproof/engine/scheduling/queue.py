"""The landing queue: a chain of candidates, each committed and verified on top of the one ahead."""

from collections import defaultdict

from planproof.engine.lifecycle import UnitStage
from planproof.engine.state import State
from planproof.engine.units import Unit


def landing_queue(state: State, working: list[Unit]) -> tuple[list[Unit], str]:
    """The units in line, from the branch's tip on, and the commit that the next one builds on.

    A unit drops out when it fails, goes back to its agent or waits for a person. Those behind it then find
    themselves on a base that is not in line, and are sealed and verified again.
    """
    on_base: defaultdict[str, list[tuple[Unit, str]]] = defaultdict(list)
    for unit in sorted(working, key=lambda unit: unit.progress.proof.sealed_at):
        candidate = unit.progress.proof.candidate
        if candidate and unit.progress.stage not in (UnitStage.WRITING, UnitStage.REJECTED):
            on_base[candidate.change.base].append((unit, candidate.commit))
    line: list[Unit] = []
    end = state.tip
    while here := on_base.pop(end, None):
        line += [unit for unit, commit in here if commit == end]  # these commit nothing, so all fit
        # Of two on one base, the later was sealed while the earlier was out of line.
        if moving := [(unit, commit) for unit, commit in here if commit != end]:
            unit, end = moving[-1]
            line.append(unit)
    return line, end


def awaits_verdict_on_base(unit: Unit, line: list[Unit]) -> bool:
    """Whether it failed on top of a commit that is still queued, and may be the one at fault."""
    candidates = (other.progress.proof.candidate for other in line)
    base = unit.progress.rejected_on
    return base is not None and any(candidate and candidate.commit == base for candidate in candidates)
