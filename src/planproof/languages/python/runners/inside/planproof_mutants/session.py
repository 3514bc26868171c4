"""Finds the tests that reach each mutant, tries the mutants, and runs the new tests in reverse."""

from __future__ import annotations

import gc
import json
import os
import resource
import sys
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from . import forking, swapping

FOLDER = Path(__file__).parent
ORDERS = json.loads((FOLDER / "orders.json").read_bytes())
_MOST_NAMED = 5


class Outcome(NamedTuple):
    test: str
    result: str
    seconds: float
    reached: list[int]
    shared: list[int]
    """Reached by a set-up that later tests use too."""
    escapes: bool
    """It starts a program or reads a file with mutants, and so may run code that was not swapped."""


class Framework:
    """The tests that a test framework has collected."""

    tests: dict[str, Any]
    """By id, in the suite's order."""

    def run(self, ids: list[str], observer: Observer) -> None:
        """Run the tests until the observer has seen enough, and tear their fixtures down."""
        raise NotImplementedError

    def prepare(self, ids: list[str]) -> None:
        """Do once what every fork that runs these tests would have to do."""

    def has_fixed_place(self, id: str) -> bool:
        """Whether the test declares that it must run after others."""
        return False


class Observer:
    """Is told of each test as it ends, and passes on what it did."""

    def __init__(self, send: Callable[[Any], None], *, stops_at_failure: bool) -> None:
        self._send, self._stops_at_failure = send, stops_at_failure
        self._shared: set[int] = set()
        self._began, self._children = monotonic(), _children_usage()
        self._reads_source = False
        swapping.reached.clear()

    def watch_for_reads(self, files: list[swapping.SourceFile]) -> None:
        names = tuple(f"{os.sep}{file.path.name}" for file in files)

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "open" and isinstance(arguments[0], (str, Path)):
                self._reads_source |= f"{os.sep}{arguments[0]}".endswith(names)

        sys.addaudithook(audit)

    def shared_setup_ended(self) -> None:
        self._shared |= swapping.reached

    def test_ended(self, id: str, result: str) -> bool:
        """Return whether to go on."""
        now, children = monotonic(), _children_usage()
        escapes = self._reads_source or children != self._children or _has_children()
        self._send((id, result, now - self._began, [*swapping.reached], [*self._shared], escapes))
        self._began, self._children, self._reads_source = now, children, False
        swapping.reached.clear()
        self._shared.clear()
        return not (self._stops_at_failure and result == "failed")


def _children_usage() -> int:
    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except (ChildProcessError, AttributeError):  # macOS has `waitid` only since Python 3.13
        return False
    return True


class Session:
    """One process's work on the mutants in `ORDERS`."""

    def __init__(self) -> None:
        mutants = dict(enumerate(ORDERS["mutants"]))
        by_path: dict[str, dict[int, Any]] = {}
        for number, mutant in mutants.items():
            by_path.setdefault(mutant["path"], {})[number] = mutant
        files = {path: swapping.SourceFile(path, own) for path, own in by_path.items()}
        self._files = list(files.values())
        self._file_of = {number: files[mutant["path"]] for number, mutant in mutants.items()}
        self._began = monotonic()
        self._probes: list[Callable[[], None]] = []
        self._passing: set[tuple[str, ...]] = set()

    def watch_imports(self) -> None:
        """Note from now on which mutants' statements run, as some do while their module is imported."""
        swapping.intercept_imports(self._files)
        for file in self._files:
            file.prepare_probes()()

    def after_the_suite(self, framework: Framework, mute: Callable[[], None]) -> Callable[[], None]:
        """Keep a copy of the process before any test has run. Return a function that has it do the work."""

        def prepare() -> None:
            mute()
            swapping.intercept_imports(self._files)
            self._prepare()

        def work() -> None:
            waited, self._began = monotonic() - self._began, monotonic()
            self._work(framework, min(ORDERS["seconds"] - waited, 20 + 2 * waited), may_fork=True)

        return forking.run_later(work, prepare) if forking.is_safe() else lambda: None

    def instead_of_the_suite(self, framework: Framework) -> None:
        self._prepare()
        self._work(framework, ORDERS["seconds"], may_fork=forking.is_safe())

    def _prepare(self) -> None:
        functions = swapping.live_functions(self._files)
        for file in self._files:
            file.find_functions(functions)
        self._probes = [file.prepare_probes() for file in self._files]
        gc.freeze()  # or each fork would copy every page that the collector visits

    def _work(self, framework: Framework, seconds: float, *, may_fork: bool) -> None:
        self._framework, self._deadline = framework, self._began + seconds
        at_import = set(swapping.reached)
        wanted = {id.partition("[")[0] for id in ORDERS["new_tests"]}
        new = [id for id in framework.tests if id.partition("[")[0] in wanted]
        ids = new if ORDERS["only_new_tests"] else list(framework.tests)
        if ORDERS["reversed"]:
            ids = self._reversed(ids)
        control = self._control(ids, may_fork=may_fork)
        self._usable = {each.test: each for each in control if each.result == "passed"}
        told = {each.test for each in control if each.result != "failed"}
        checks_order = may_fork and ORDERS["only_new_tests"]
        report = {
            "forked": may_fork,
            "passed": list(self._usable) if ORDERS["only_new_tests"] else [],
            "failed": [id for id in ids if id not in told],
            "escaping": [each.test for each in control if each.escapes],
            "order_dependent": self._order_dependent(list(self._usable)) if checks_order else [],
            "mutants": [
                self._mutant(number, set(new), at_import, may_fork) for number in sorted(self._file_of)
            ],
            "seconds": monotonic() - self._began,
        }
        with (FOLDER / "reports.jsonl").open("a") as reports:
            reports.write(json.dumps(report) + "\n")

    def _control(self, ids: list[str], *, may_fork: bool) -> list[Outcome]:
        """Run the tests without a mutant, and note what each reaches."""

        def work(send: Callable[[Any], None]) -> None:
            for probe in self._probes:
                probe()
            observer = Observer(send, stops_at_failure=False)
            observer.watch_for_reads(self._files)
            self._framework.run(ids, observer)

        messages: list[Any] = []
        if may_fork and ids:
            messages, _ = forking.run(work, max(self._deadline - monotonic(), 0))
        elif ids:
            work(messages.append)
        return [Outcome(*message) for message in messages]

    def _mutant(self, number: int, new: set[str], at_import: set[int], may_fork: bool) -> dict[str, Any]:
        usable = self._usable.values()
        reaching = [each.test for each in usable if number in each.reached]
        reaching.sort(key=lambda id: id not in new)
        if any(number in each.shared for each in usable):
            reaching = list(dict.fromkeys([*reaching, *self._usable]))
        fate = "not_tried"
        if monotonic() < self._deadline:
            try:
                swap = self._file_of[number].prepare_mutant(number)
                fate = "never_ran" if not reaching else self._fate(swap, reaching) if may_fork else fate
            except SyntaxError:
                fate = "did_not_compile"
            except swapping.CannotSwapError:
                at_import.add(number)
        return {
            "fate": fate,
            "reached_by": reaching[:_MOST_NAMED],
            "files": sorted({id.partition("::")[0] for id in reaching}),
            "at_import": number in at_import,
        }

    def _fate(self, swap: Callable[[], None], reaching: list[str]) -> str:
        # Some of the tests may pass only after others, which do not reach the mutant.
        for ids in (reaching, list(self._usable)):
            patience = 1 + 4 * max(self._usable[id].seconds for id in ids)
            fate, ran = self._run(ids, patience, swap)
            if fate == "timed_out":
                self._passing.clear()  # it had no chance to clean up
            if fate == "survived" or ran in self._passing or self._run(list(ran), patience)[0] == "survived":
                self._passing.add(ran)
                return fate
        return "not_tried"

    def _run(
        self, ids: list[str], patience: float, swap: Callable[[], None] = lambda: None
    ) -> tuple[str, tuple[str, ...]]:
        """Run tests until one fails. Return the fate of the swap, and the tests that were started."""

        def work(send: Callable[[Any], None]) -> None:
            swap()
            self._framework.run(ids, Observer(send, stops_at_failure=True))

        self._framework.prepare(ids)
        messages, end = forking.run(work, patience)
        results = [Outcome(*message).result for message in messages]
        if "failed" in results:
            return "killed", tuple(ids[: results.index("failed") + 1])
        fate = {"finished": "survived", "crashed": "killed"}.get(end, end)
        return fate, tuple(ids[: len(results) + 1])

    def _reversed(self, ids: list[str]) -> list[str]:
        return ids if any(map(self._framework.has_fixed_place, ids)) else ids[::-1]

    def _order_dependent(self, ids: list[str]) -> list[str]:
        """The tests that fail twice in reverse order, and pass in the usual order in between."""
        backwards = self._reversed(ids)
        if backwards == ids:
            return []
        patience = 5 + 4 * max(self._usable[id].seconds for id in ids)

        def failing(order: list[str]) -> set[str]:
            messages, _ = forking.run(
                lambda send: self._framework.run(order, Observer(send, stops_at_failure=False)), patience
            )
            outcomes = (Outcome(*message) for message in messages)
            return {each.test for each in outcomes if each.result == "failed"}

        suspects = failing(backwards)
        return sorted((suspects - failing(ids)) & failing(backwards)) if suspects else []
