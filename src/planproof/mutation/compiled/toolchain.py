"""`Toolchain`, through which a compiled language says how to build mutants in and how to start its tests."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from planproof.model.mutation import Mutant
from planproof.mutation.compiled.recording import Binary
from planproof.mutation.compiled.switches import Switch
from planproof.mutation.request import MutationRequest
from planproof.syntax.interface import Edit
from planproof.syntax.node import Node
from planproof.testing.runner import Runner


class Toolchain(ABC):
    runner: ClassVar[Runner]
    """Its wrapper must heed a `Recording`."""

    @abstractmethod
    def switch(self, mutant: Mutant, node: Node, data: bytes, flags: tuple[str, str]) -> Switch | None:
        """Build in the mutant of this node, or return None if it cannot be switched on at run time.

        `flags` are two paths. The code makes a folder at the first when it runs, and takes the mutant's
        way if the second exists.
        """

    @abstractmethod
    def support(self, root: Node, switches: Sequence[Switch]) -> list[Edit]:
        """Return what else a file needs in order to compile with these switches."""

    @abstractmethod
    def listing(self, binary: Binary) -> list[str] | None:
        """Return the command that lists a binary's tests, or None if they cannot be run one at a time."""

    @abstractmethod
    def tests_in(self, listed: str) -> list[str]:
        """Return the names in the output of that command."""

    @abstractmethod
    def command(self, binary: Binary, tests: Sequence[str]) -> list[str]:
        """Return the command that runs these tests of a binary, or all of them if none is named."""

    @abstractmethod
    def may_be_left_out(self, request: MutationRequest, path: str, node: Node) -> bool:
        """Whether the build may leave this code out of the tests, as it does for another platform."""

    def shuffled(self, binary: Binary, tests: Sequence[str]) -> list[list[str]]:
        """Return commands that run the tests in other orders."""
        return []

    def failures_in(self, output: str) -> list[str]:
        """Return the names of the tests that failed in such a command."""
        return []
