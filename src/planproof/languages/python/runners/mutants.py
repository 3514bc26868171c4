"""Tries Python mutants: with the new tests, then with all, and the slow way where forks cannot tell."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from planproof.languages.python.runners import pytest_runner, unittest_runner
from planproof.languages.python.runners.forked_mutants import Orders, Report, results_of, run_with
from planproof.model.mutation import MISSED, NOTICED, Mutant, MutantResult, MutationRun
from planproof.model.suite_run import SuiteRun
from planproof.mutation.one_by_one import OUT_OF_TIME, try_one_by_one
from planproof.mutation.request import MutationRequest, time_limit
from planproof.mutation.rule import is_strong
from planproof.testing.runner import SuiteRequest

Run = Callable[[SuiteRequest], SuiteRun]
_MOST_DATA_KILOBYTES = 4 * 1024**2


def try_mutants(run: Run, request: MutationRequest) -> MutationRun:
    first = request.baseline.mutation or _with_new_tests(request, run)
    results = {each.mutant: each for each in first.results}
    left = tuple(mutant for mutant, each in results.items() if each.fate not in (*NOTICED, "did_not_compile"))
    if not left or (is_strong(first.results) and not request.exact):
        return first
    rest = _with_all_tests(replace(request, mutants=left), run)
    results |= {each.mutant: each for each in rest.results}
    return MutationRun(tuple(results.values()), rest.unchecked, first.order_dependent)


def _reports(request: MutationRequest, run: Run, orders: Orders) -> list[Report]:
    files = {id.partition("::")[0] for id in orders.new_tests} if orders.only_new_tests else ()
    seconds = max(orders.seconds, 0) + time_limit(request.baseline.completed.seconds)
    return run_with(orders, request.suite_request(tuple(sorted(files)), seconds=seconds), run)[1]


def _with_new_tests(request: MutationRequest, run: Run) -> MutationRun:
    orders = Orders(request.mutants, request.new_tests, request.seconds_left / 2)
    reports = _reports(request, run, orders) if request.new_tests else []
    order_dependent = [id for report in reports for id in report.order_dependent]
    passed = {id for report in reports if not report.forked for id in report.passed}
    if len(passed) > 1:
        backwards = _reports(request, run, replace(orders, mutants=(), reversed=True))
        order_dependent += [id for report in backwards for id in report.failed if id in passed]
    return MutationRun(tuple(results_of(request.mutants, reports)), order_dependent=tuple(order_dependent))


def _with_all_tests(request: MutationRequest, run: Run) -> MutationRun:
    orders = Orders(request.mutants, request.new_tests, request.seconds_left, only_new_tests=False)
    reports = _reports(request, run, orders)
    results = {each.mutant: each for each in results_of(request.mutants, reports)}
    doubtful = _doubtful(request, reports, list(results.values()))
    slow = try_one_by_one(
        replace(request, mutants=tuple(doubtful)), partial(_with_memory_limit, run), doubtful
    )
    for index, mutant in enumerate(request.mutants):
        told = next((each for each in slow.results if each.mutant == mutant), None)
        unreached = results[mutant].fate == "never_ran" and not any(
            r.mutants[index].at_import for r in reports
        )
        if told and not (told.fate == "survived" and unreached):
            results[mutant] = MutantResult(mutant, told.fate, results[mutant].reached_by)
    untried = any(each.fate == "not_tried" for each in results.values())
    return MutationRun(tuple(results.values()), slow.unchecked or (OUT_OF_TIME if untried else None))


def _doubtful(
    request: MutationRequest, reports: list[Report], results: list[MutantResult]
) -> dict[Mutant, tuple[str, ...]]:
    """Return the mutants that forks could not settle, each with the test files to run. None means all."""
    failing = {case.id for case in request.baseline.cases or () if case.outcome == "failed"}
    beyond_forks = {
        id.partition("::")[0]
        for report in reports
        for id in (*report.escaping, *report.failed)
        if id not in failing
    }
    doubtful: dict[Mutant, tuple[str, ...]] = {}
    for index, result in enumerate(results):
        told = [report.mutants[index] for report in reports]
        if result.fate not in (*MISSED, "not_tried"):
            continue
        if not told or any(each.at_import for each in told):
            doubtful[result.mutant] = ()
        elif result.fate == "not_tried":
            doubtful[result.mutant] = tuple(sorted(beyond_forks.union(*(each.files for each in told))))
        elif beyond_forks:
            doubtful[result.mutant] = tuple(sorted(beyond_forks))
    return doubtful


def _with_memory_limit(run: Run, request: SuiteRequest) -> SuiteRun:
    limit, execute = f"ulimit -d {_MOST_DATA_KILOBYTES} 2>/dev/null; ", request.execute
    return run(replace(request, execute=lambda command, *rest: execute(limit + command, *rest)))


with_pytest = partial(try_mutants, pytest_runner.RUNNER.run)
with_unittest = partial(try_mutants, unittest_runner.RUNNER.run)
