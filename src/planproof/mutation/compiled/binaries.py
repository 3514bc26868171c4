"""Runs one test binary that has mutants built in, and finds the tests that reach each."""

import os
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from planproof.model.mutation import Fate, Mutant
from planproof.model.suite_run import CaseResult, Completed
from planproof.mutation.compiled.recording import Binary
from planproof.mutation.compiled.switches import name_of
from planproof.mutation.compiled.toolchain import Toolchain
from planproof.mutation.request import MutationRequest, time_limit

_MOST_KILOBYTES = 4 * 1024 * 1024


class Flags:
    """The files through which a built-in mutant says that it was reached, and is switched on.

    They are in the checkout, where a confined test may write. Variables would not do, since tests often
    start the program under test without any.
    """

    def __init__(self, root: Path) -> None:
        self.folder = root / ".planproof-mutants"

    def of(self, mutant: Mutant) -> tuple[Path, Path]:
        return self.folder / f"{name_of(mutant)}.reached", self.folder / f"{name_of(mutant)}.on"

    def take_reached(self, mutants: Collection[Mutant]) -> frozenset[Mutant]:
        """Return those that were reached since the last call."""
        marks = set(self.folder.glob("*.reached"))
        for mark in marks:
            mark.rmdir()
        return frozenset(mutant for mutant in mutants if self.of(mutant)[0] in marks)


@dataclass(frozen=True)
class Control:
    """A run without a mutant, of one test or of a whole binary."""

    tests: tuple[str, ...]
    passed: bool
    seconds: float
    reached: frozenset[Mutant]


class TestBinary:
    def __init__(self, request: MutationRequest, toolchain: Toolchain, binary: Binary) -> None:
        self._request, self._toolchain, self._binary = request, toolchain, binary
        self._flags = Flags(request.root)
        self._should_panic = False

    def controls(self, mutants: Collection[Mutant]) -> list[Control]:
        """Run the tests without a mutant: together, and then one at a time if that will save time or help."""
        whole = self._control((), mutants)
        if not whole.passed and self._binary.is_doctest and self._request.baseline.completed.ok:
            self._should_panic = True  # only rustdoc knows that, and it passed this test
            return [replace(whole, passed=True)]
        if whole.passed and not self._is_worth_splitting(whole):
            return [whole]
        alone = []
        for test in self.tests:
            if self._request.seconds_left <= 0:
                return [whole]
            alone.append(self._control((test,), mutants))
        if whole.passed:
            # Where a test needs another to run first, only the whole binary can be trusted.
            complete = whole.reached <= {mutant for each in alone for mutant in each.reached}
            return [whole, *alone] if complete and all(each.passed for each in alone) else [whole]
        return [each for each in alone if each.passed or not self._failed_before(each.tests[0])] or [whole]

    def _is_worth_splitting(self, whole: Control) -> bool:
        if len(whole.reached) < 2:
            return False
        start_up = self._listing.seconds if self._listing else 0
        return len(self.tests) * start_up < whole.seconds * (len(whole.reached) - 1)

    def _control(self, tests: tuple[str, ...], mutants: Collection[Mutant]) -> Control:
        self._flags.take_reached(())
        done = self._run(self._toolchain.command(self._binary, tests))
        return Control(tests, done.ok, done.seconds, self._flags.take_reached(mutants))

    def first_to_notice(self, mutant: Mutant, controls: Sequence[Control]) -> tuple[Control, Fate] | None:
        """Repeat the controls with the mutant switched on, up to the first that fails."""
        _, switch = self._flags.of(mutant)
        switch.touch()
        try:
            for control in controls:
                if (fate := self.repeat(control)) != "survived":
                    return control, fate
        finally:
            switch.unlink()
        return None

    def repeat(self, control: Control) -> Fate:
        command = self._toolchain.command(self._binary, control.tests)
        done = self._run(command, seconds=2 + 4 * control.seconds)
        if done.timed_out:
            return "timed_out"
        return "killed" if done.ok == self._should_panic else "survived"

    def order_dependent(self) -> list[str]:
        """Return the ids of the new tests that pass in the suite's order, and fail alone or shuffled."""
        new, toolchain, binary = self.new_tests(), self._toolchain, self._binary
        failing = {test for test in new if self._fails_twice(toolchain.command(binary, [test]))}
        for command in toolchain.shuffled(binary, new) if len(new) > 1 else []:
            if done := self._fails_twice(command):
                failing.update(toolchain.failures_in(done.output))
        if not failing or not self._run(toolchain.command(binary, ())).ok:
            return []
        return [case.id for test in new if test in failing and (case := self.case(test))]

    def new_tests(self) -> list[str]:
        """A new row of a table counts for the function that holds it."""
        new = {_without_row(id) for id in self._request.new_tests}
        cases = ((test, self.case(test)) for test in self.tests) if new else ()
        return [test for test, case in cases if case and case.outcome == "passed" and case.id in new]

    def _fails_twice(self, command: list[str]) -> Completed | None:
        """Once could be chance."""
        if self._request.seconds_left <= 0 or self._run(command).ok:
            return None
        again = self._run(command)
        return None if again.ok else again

    @cached_property
    def _listing(self) -> Completed | None:
        command = self._toolchain.listing(self._binary)
        return self._run(command) if command else None

    @cached_property
    def tests(self) -> list[str]:
        listing = self._listing
        return self._toolchain.tests_in(listing.output) if listing and listing.ok else []

    def case(self, test: str) -> CaseResult | None:
        """Return a test's result in the baseline, whose ids start with a package or a file in it."""
        project = (self._request.root / self._request.project.dir).resolve()
        package = os.path.relpath(self._binary.directory, project)
        inside = (
            case
            for case in self._request.baseline.cases or ()
            if case.id.partition("::")[2] == test and (package == "." or case.id.startswith(package))
        )
        return min(inside, key=lambda case: len(case.id), default=None)

    def _failed_before(self, test: str) -> bool:
        case = self.case(test)
        return case is not None and case.outcome == "failed"

    def _run(self, words: Sequence[str], *, seconds: float | None = None) -> Completed:
        request = self._request.suite_request(
            seconds=seconds or time_limit(self._request.baseline.completed.seconds)
        )
        # macOS may refuse the limit on memory. The time limit is then all there is.
        limited = f"ulimit -d {_MOST_KILOBYTES} 2>/dev/null; exec {shlex.join(words)}"
        return request.execute(
            f"cd {shlex.quote(self._binary.directory)} || exit; {limited}", self._binary.environment
        )


def _without_row(id: str) -> str:
    owner, separator, test = id.partition("::")
    return owner + separator + test.partition("/")[0]
