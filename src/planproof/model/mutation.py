"""Mutants, which are small deliberate mistakes in the source, and what became of them."""

from typing import Literal

from planproof.model.value import Value

Operator = Literal["negate", "boundary", "operator", "delete", "result"]

Fate = Literal["killed", "timed_out", "survived", "never_ran", "did_not_compile", "not_tried"]
NOTICED: tuple[Fate, ...] = ("killed", "timed_out")
MISSED: tuple[Fate, ...] = ("survived", "never_ran")
"""A fate that is in neither is no evidence either way."""


class Mutant(Value, frozen=True):
    """One mistake, made by replacing a range of a file's bytes. It is always inside a function's body."""

    path: str
    """Relative to the repository."""
    line: int
    start: int
    end: int
    replacement: str
    operator: Operator
    description: str
    """What was altered, such as "`<` became `<=`"."""
    statement_lines: tuple[int, int]
    """The first and last line of its statement, or of the heading of its `if` or loop."""

    def applied_to(self, source: bytes) -> bytes:
        return source[: self.start] + self.replacement.encode() + source[self.end :]


class MutationTrial(Value, frozen=True):
    """Mutants to try, and tests to run in another order."""

    mutants: tuple[Mutant, ...]
    changed_tests: tuple[str, ...] = ()
    """The test files that the change adds or edits, relative to the project."""
    new_tests: tuple[str, ...] = ()
    """The ids of the new or changed tests, relative to the project."""
    exact: bool = False
    """Settle every mutant, even once enough are killed to show that the tests are strong."""


class MutantResult(Value, frozen=True):
    mutant: Mutant
    fate: Fate
    reached_by: tuple[str, ...] = ()
    """The ids of some tests that run its statement, where the runner can tell."""


class MutationRun(Value, frozen=True):
    """What one project's tests made of some mutants."""

    results: tuple[MutantResult, ...] = ()
    unchecked: str | None = None
    """Why mutants went untried, as a clause: "the tests fail without any mutant"."""
    order_dependent: tuple[str, ...] = ()
    """The ids of new tests that pass in the suite's order and fail in another."""
    order_tried: bool = False
    """Whether the new tests were seen to run in another order."""

    def is_about(self, mutants: tuple[Mutant, ...]) -> bool:
        return tuple(each.mutant for each in self.results) == mutants
