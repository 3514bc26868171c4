"""Has `inside/planproof_mutants` try mutants in the test process, and reads its reports."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from planproof.model.mutation import MISSED, NOTICED, Fate, Mutant, MutantResult, MutationRun
from planproof.model.suite_run import SuiteRun
from planproof.testing.runner import SuiteRequest

_PACKAGE = Path(__file__).with_name("inside") / "planproof_mutants"
_MOST_TELLING_FIRST = (*NOTICED, "did_not_compile", "not_tried", *MISSED)


class MutantReport(msgspec.Struct):
    fate: Fate
    reached_by: tuple[str, ...]
    files: tuple[str, ...]
    """The test files that reach it."""
    at_import: bool
    """It would have had to be in place before the tests were collected."""


class Report(msgspec.Struct):
    """What one test process found."""

    forked: bool
    """False if forking was unsafe, so that it only found which tests reach each mutant."""
    passed: tuple[str, ...]
    failed: tuple[str, ...]
    """Without any mutant."""
    escaping: tuple[str, ...]
    """Tests that may run the source from its file, as by starting a program."""
    order_dependent: tuple[str, ...]
    mutants: tuple[MutantReport, ...]
    seconds: float


@dataclass(frozen=True)
class Orders:
    mutants: tuple[Mutant, ...]
    new_tests: tuple[str, ...]
    seconds: float
    only_new_tests: bool = True
    after_the_suite: bool = False
    reversed: bool = False


def run_with(
    orders: Orders, request: SuiteRequest, run: Callable[[SuiteRequest], SuiteRun]
) -> tuple[SuiteRun, list[Report]]:
    """Run the test command. There is a report for each test process that it starts and that takes part."""
    folder, directory = request.scratch / _PACKAGE.name, request.directory.resolve()
    root = Path(*directory.parts[: len(directory.parts) - len(Path(request.project.dir).parts)])
    shutil.copytree(_PACKAGE, folder, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    placed = [replace(mutant, path=str(root / mutant.path)) for mutant in orders.mutants]
    written = {**vars(orders), "mutants": placed, "directory": str(directory)}
    (folder / "orders.json").write_bytes(msgspec.json.encode(written))
    (reports := folder / "reports.jsonl").touch()
    result = run(request)
    try:
        return result, msgspec.json.Decoder(Report).decode_lines(reports.read_bytes())
    except (msgspec.DecodeError, FileNotFoundError):  # it was ended while writing, or a mutant removed it
        return result, []


def results_of(mutants: tuple[Mutant, ...], reports: list[Report]) -> list[MutantResult]:
    results = []
    for index, mutant in enumerate(mutants):
        told = [report.mutants[index] for report in reports]
        fates: list[Fate] = [each.fate for each in told] or ["not_tried"]
        fate = min(fates, key=_MOST_TELLING_FIRST.index)
        results.append(MutantResult(mutant, fate, tuple(id for each in told for id in each.reached_by)))
    return results


def run_of(mutants: tuple[Mutant, ...], reports: list[Report]) -> MutationRun:
    """Return what the new tests made of the mutants and of another order, in forks."""
    return MutationRun(
        tuple(results_of(mutants, reports)),
        order_dependent=tuple(id for report in reports for id in report.order_dependent),
        order_tried=sum(len(report.passed) for report in reports if report.forked) > 1,
    )


def with_early_mutants(run: Callable[[SuiteRequest], SuiteRun], request: SuiteRequest) -> SuiteRun:
    """Run the suite, and then the new tests against the request's mutants, in a copy of the same process."""
    trial = request.mutation
    if not (trial and trial.new_tests) or not all(mutant.path.endswith(".py") for mutant in trial.mutants):
        return run(request)
    orders = Orders(trial.mutants, trial.new_tests, request.seconds / 2, after_the_suite=True)
    result, reports = run_with(orders, request, run)
    if not reports:
        return result
    seconds = result.completed.seconds - sum(report.seconds for report in reports)
    completed = replace(result.completed, seconds=seconds)
    return replace(result, completed=completed, mutation=run_of(trial.mutants, reports))
