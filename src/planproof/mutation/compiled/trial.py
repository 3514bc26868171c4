"""Tries a project's mutants with one build, and the few that cannot be built in the slow way."""

import shutil
from dataclasses import replace
from posixpath import relpath

from planproof.model.mutation import Fate, Mutant, MutantResult, MutationRun
from planproof.mutation.compiled.binaries import Control, Flags, TestBinary
from planproof.mutation.compiled.recording import CompileError, Stage, record
from planproof.mutation.compiled.switches import Switch, lines_of_copy, with_switches
from planproof.mutation.compiled.toolchain import Toolchain
from planproof.mutation.one_by_one import try_one_by_one
from planproof.mutation.request import MutationRequest
from planproof.mutation.rule import is_strong
from planproof.syntax.node import Node
from planproof.syntax.source import parse

_MOST_NAMED = 4


def try_compiled(request: MutationRequest, toolchain: Toolchain) -> MutationRun:
    flags = Flags(request.root)
    shutil.rmtree(flags.folder, ignore_errors=True)
    flags.folder.mkdir()
    try:
        fast = _Trial(request, toolchain, flags).run()
    finally:
        request.write(request.sources)
        shutil.rmtree(flags.folder)
    rest = tuple(result.mutant for result in fast.results if result.fate == "not_tried")
    if not rest or (is_strong(fast.results) and not request.exact):
        return fast
    slow = try_one_by_one(replace(request, mutants=rest), toolchain.runner.run)
    later = {result.mutant: result for result in slow.results}
    results = tuple(later.get(result.mutant, result) for result in fast.results)
    return MutationRun(results, slow.unchecked, fast.order_dependent, fast.order_tried)


class _Trial:
    """Leaves a mutant `not_tried` if it cannot judge it safely, or has no time or no need to."""

    def __init__(self, request: MutationRequest, toolchain: Toolchain, flags: Flags) -> None:
        self._request, self._toolchain, self._flags = request, toolchain, flags
        self._roots = {
            path: source.root for path, data in request.sources.items() if (source := parse(path, data))
        }
        self._open = {mutant: switch for mutant in request.mutants if (switch := self._switch(mutant))}
        """The mutants that no test has noticed so far."""
        self._reached_by: dict[Mutant, list[str]] = {}
        self._doubtful: set[Mutant] = set()
        """A test may have reached these without its being seen. So they can be killed, and cannot survive."""
        self._results = {mutant: MutantResult(mutant, "not_tried") for mutant in request.mutants}
        self._built: dict[str, bytes] = {}

    def run(self) -> MutationRun:
        likely = self._build("likely") if self._open or self._request.new_tests else []
        order_dependent = [id for binary in likely for id in binary.order_dependent()]
        order_tried = self._request.seconds_left > 0 and any(binary.new_tests() for binary in likely)
        for binary in likely:
            self._try(binary)
        for binary in self._build("rest") if self._goes_on() else []:
            self._try(binary)
        for mutant in [*self._open]:
            if mutant not in self._doubtful:
                self._settle(mutant, self._unnoticed(mutant))
        return MutationRun(tuple(self._results.values()), None, tuple(order_dependent), order_tried)

    def _goes_on(self) -> bool:
        """Return whether a mutant is left to try. None is, once the time is out or the answer is known."""
        is_decided = not self._request.exact and is_strong([*self._results.values()])
        if is_decided or self._request.seconds_left <= 0:
            self._open.clear()
        return bool(self._open)

    def _switch(self, mutant: Mutant) -> Switch | None:
        node = _node_at(self._roots[mutant.path], mutant)
        reached, on = self._flags.of(mutant)
        return self._toolchain.switch(
            mutant, node, self._request.sources[mutant.path], (str(reached), str(on))
        )

    def _build(self, stage: Stage) -> list[TestBinary]:
        """Build the tests, and again without the switches that the compiler refuses."""
        request = self._request
        files = (*request.changed_tests, *(relpath(path, request.project.dir) for path in request.sources))
        while request.seconds_left > 0:
            self._write_switches()
            self._flags.take_reached(())
            binaries, errors = record(
                request.suite_request(files, seconds=request.seconds_left), self._toolchain.runner, stage
            )
            # What runs during the build, as a macro does, cannot be switched afterwards.
            self._doubtful |= self._flags.take_reached(self._open)
            if not errors:
                return [TestBinary(request, self._toolchain, binary) for binary in binaries]
            if not self._remove_culprits(errors):
                break
        self._open.clear()
        return []

    def _write_switches(self) -> None:
        built = {}
        for path, data in self._request.sources.items():
            switches = [switch for switch in self._open.values() if switch.mutant.path == path]
            support = self._toolchain.support(self._roots[path], switches) if switches else []
            built[path] = with_switches(data, switches, support)
        self._request.write({path: data for path, data in built.items() if data != self._built.get(path)})
        self._built = built

    def _remove_culprits(self, errors: list[CompileError]) -> bool:
        """Return whether any switch was to blame."""
        paths = {str((self._request.root / path).resolve()): path for path in self._built}
        copies = {
            switch: lines_of_copy(switch, self._built[mutant.path]) for mutant, switch in self._open.items()
        }
        invalid, suspects = set(), set()
        for error in errors:
            near = [switch for switch in copies if switch.mutant.path == paths.get(error.file)]
            if inside := [switch for switch in near if error.line in copies[switch]]:
                invalid.update(inside)
            elif near:
                ranks = {each: (not each.is_risky, abs(copies[each].start - error.line)) for each in near}
                suspects.add(min(ranks, key=ranks.__getitem__))
            else:
                suspects.update(switch for switch in copies if switch.is_risky)
        for switch in invalid:
            self._settle(switch.mutant, "did_not_compile")
        # An error outside the copies may only follow from one inside them.
        for switch in () if invalid else suspects:
            del self._open[switch.mutant]
        return bool(invalid or suspects)

    def _try(self, binary: TestBinary) -> None:
        if not self._goes_on():
            return
        controls = binary.controls(self._open)
        if not all(control.passed for control in controls):  # it may have stopped short of what it reaches
            self._doubtful.update(self._open)
        noticed: dict[Control, list[Mutant]] = {}
        for mutant in [*self._open]:
            reaching = [control for control in controls if control.passed and mutant in control.reached]
            if not (reaching and self._goes_on()):
                continue
            cases = (binary.case(test) for control in reaching[:_MOST_NAMED] for test in control.tests)
            self._reached_by.setdefault(mutant, []).extend(case.id for case in cases if case)
            if found := binary.first_to_notice(mutant, _cheapest(reaching)):
                control, fate = found
                noticed.setdefault(control, []).append(mutant)
                self._settle(mutant, fate)
        # A test that now fails by itself, as one that leaves files behind may, has noticed nothing.
        for control, mutants in noticed.items():
            if binary.repeat(control) != "survived":
                self._results.update((mutant, MutantResult(mutant, "not_tried")) for mutant in mutants)

    def _unnoticed(self, mutant: Mutant) -> Fate:
        if mutant in self._reached_by:
            return "survived"
        left_out = self._toolchain.may_be_left_out(self._request, mutant.path, self._open[mutant].node)
        return "did_not_compile" if left_out else "never_ran"

    def _settle(self, mutant: Mutant, fate: Fate) -> None:
        del self._open[mutant]
        self._results[mutant] = MutantResult(mutant, fate, tuple(self._reached_by.get(mutant, ())))


def _node_at(root: Node, mutant: Mutant) -> Node:
    """Return the outermost node that is exactly the mutant's range, or else the innermost around it."""
    node = root
    while (node.start, node.end) != (mutant.start, mutant.end):
        inner = next(
            (each for each in node.children if each.start <= mutant.start and mutant.end <= each.end), None
        )
        if inner is None:
            break
        node = inner
    return node


def _cheapest(controls: list[Control]) -> list[Control]:
    """Return single tests, the quickest first, unless one run of their whole binary is far quicker."""
    whole = [control for control in controls if not control.tests]
    alone = sorted((control for control in controls if control.tests), key=lambda control: control.seconds)
    if whole and (not alone or 2 * whole[0].seconds < sum(control.seconds for control in alone)):
        return whole
    return alone
