"""The landing queue: a chain of candidates, each committed and verified on top of the one ahead."""

from planproof.engine.state import State
from planproof.engine.units import Unit


def chain(state: State, working: list[Unit]) -> tuple[list[Unit], str]:
    """The units in line, from the branch's tip on, and the commit that the next one builds on.

    A unit drops out when it fails, goes back to its agent or waits for a person. Those behind it then find
    themselves on a base that is not in line, and are sealed and verified again.
    """
    standing = [
        (unit, unit.progress.candidate)
        for unit in sorted(working, key=lambda unit: unit.progress.sealed_at)
        if unit.progress.candidate and not unit.progress.todo and not unit.progress.disproven
    ]
    # Of two on one base, the later was sealed while the earlier was out of line, and others may follow it.
    on_base = {candidate.change.base: (unit, candidate.commit) for unit, candidate in standing}
    line, end = [], state.tip
    while end in on_base:
        unit, end = on_base.pop(end)
        line.append(unit)
    return line, end


def awaits_verdict_on_base(unit: Unit, line: list[Unit]) -> bool:
    """It failed on top of a commit that is still in line, so it is too early to say whose fault that is."""
    progress = unit.progress
    base = progress.refusal.onto if progress.refusal else None
    if progress.disproven and progress.candidate:
        base = progress.candidate.change.base
    return any(other.progress.candidate and other.progress.candidate.commit == base for other in line)
