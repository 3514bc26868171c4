"""Builds mutants into source code beside the original, and tells which of them a compile error is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from planproof.model.mutation import Mutant
from planproof.syntax.interface import Edit, applied
from planproof.syntax.node import Node


@dataclass(frozen=True, eq=False)
class Switch:
    """Code around a range of a file that chooses, at run time, between that range and a mutated copy."""

    mutant: Mutant
    node: Node
    start: int
    end: int
    before: str
    after: str
    """It holds the `mutated_copy`, on lines that the copy shares with no other code."""
    definitions: str = ""
    """What it needs elsewhere in the file."""
    is_risky: bool = False
    """Whether it is apt to cause an error outside the copy."""


def mutated_copy(mutant: Mutant, data: bytes, start: int, end: int) -> str:
    """Return a range of the file with the mutant in it, between comments by which it is found again."""
    code = data[start : mutant.start] + mutant.replacement.rstrip("\n").encode() + data[mutant.end : end]
    return f"{_mark(mutant)}{code.decode(errors='replace')}{_mark(mutant)}"


def _mark(mutant: Mutant) -> str:
    return f"/* mutant {name_of(mutant)} */"


def name_of(mutant: Mutant) -> str:
    """Return a word that tells the mutant from all others, and can be part of an identifier."""
    return sha256(repr(mutant).encode()).hexdigest()[:12]


def with_switches(data: bytes, switches: Sequence[Switch], support: list[Edit]) -> bytes:
    outermost_first = sorted(switches, key=lambda switch: (switch.start, -switch.end))
    closing = [Edit(each.end, each.end, each.after.encode()) for each in reversed(outermost_first)]
    opening = [Edit(each.start, each.start, each.before.encode()) for each in outermost_first]
    return applied([*closing, *support, *opening], data)


def lines_of_copy(switch: Switch, built: bytes) -> range:
    """Return the lines of its mutated copy in a file that has the switch."""
    mark = _mark(switch.mutant).encode()
    first, last = (built.count(b"\n", 0, place) + 1 for place in (built.index(mark), built.rindex(mark)))
    return range(first, last + 1)
