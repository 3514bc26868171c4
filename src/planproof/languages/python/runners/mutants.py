"""Tries Python mutants: with the new tests, then with all, and the slow way where forks cannot tell."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from planproof.languages.python.runners import pytest_runner, unittest_runner
from planproof.languages.python.runners.forked_mutants import Orders, Report, results_of, run_of, run_with
from planproof.model.mutation import MISSED, NOTICED, Mutant, MutantResult, MutationRun
from planproof.model.suite_run import SuiteRun
from planproof.mutation.one_by_one import try_one_by_one
from planproof.mutation.request import MutationRequest, time_limit
from planproof.mutation.rule import is_strong
from planproof.mutation.together import survivors
from planproof.testing.runner import SuiteRequest

Run = Callable[[SuiteRequest], SuiteRun]
_MOST_DATA_KILOBYTES = 4 * 1024**2


def try_mutants(run: Run, request: MutationRequest) -> MutationRun:
    first = request.baseline.mutation
    if first is None or (len(request.new_tests) > 1 and not first.order_tried):
        first = _with_new_tests(request, run)
    results = {each.mutant: each for each in first.results}
    left = tuple(mutant for mutant, each in results.items() if each.fate not in (*NOTICED, "did_not_compile"))
    if not left or (is_strong(first.results) and not request.exact):
        return first
    settled = [each for each in first.results if each.mutant not in left]
    rest = _with_all_tests(replace(request, mutants=left), run, settled)
    results |= {each.mutant: each for each in rest.results}
    return MutationRun(tuple(results.values()), rest.unchecked, first.order_dependent, first.order_tried)


def _reports(request: MutationRequest, run: Run, orders: Orders) -> list[Report]:
    files = {id.partition("::")[0] for id in orders.new_tests} if orders.only_new_tests else ()
    seconds = max(orders.seconds, 0) + time_limit(request.baseline.completed.seconds)
    return run_with(orders, request.suite_request(tuple(sorted(files)), seconds=seconds), run)[1]


def _with_new_tests(request: MutationRequest, run: Run) -> MutationRun:
    orders = Orders(request.mutants, request.new_tests, request.seconds_left / 2)
    reports = _reports(request, run, orders) if request.new_tests else []
    in_forks = run_of(request.mutants, reports)
    passed = {id for report in reports if not report.forked for id in report.passed}
    if len(passed) < 2:
        return in_forks
    backwards = _reports(request, run, replace(orders, mutants=(), reversed=True))
    failed = (id for report in backwards for id in report.failed if id in passed)
    return MutationRun(in_forks.results, None, (*in_forks.order_dependent, *failed), bool(backwards))


def _with_all_tests(request: MutationRequest, run: Run, settled: list[MutantResult]) -> MutationRun:
    """Try the mutants in forks with the whole suite, and then the slow way those that are left in doubt."""
    orders = Orders(request.mutants, request.new_tests, request.seconds_left, only_new_tests=False)
    reports = _reports(request, run, orders)
    results = {each.mutant: each for each in results_of(request.mutants, reports)}
    if is_strong([*settled, *results.values()]) and not request.exact:
        return MutationRun(tuple(results.values()))
    run, beyond_forks = partial(_with_memory_limit, run), _files_beyond_forks(request, reports)
    unsettled: dict[Mutant, tuple[str, ...]] = {}  # with the test files to run, or none for all
    missed = []
    for index, mutant in enumerate(request.mutants):
        told, fate = [report.mutants[index] for report in reports], results[mutant].fate
        if fate in (*MISSED, "not_tried") and (not told or any(each.at_import for each in told)):
            unsettled[mutant] = ()
        elif fate == "not_tried":
            unsettled[mutant] = tuple(
                sorted({*beyond_forks, *(file for each in told for file in each.files)})
            )
        elif fate in MISSED and beyond_forks:
            missed.append(mutant)
    confirmed = survivors(replace(request, mutants=tuple(missed)), run, beyond_forks)
    files = unsettled | {mutant: beyond_forks for mutant in missed if mutant not in confirmed}
    slow = try_one_by_one(replace(request, mutants=tuple(files)), run, files)
    for each in slow.results:
        if each.fate == "did_not_compile" and reports:  # the fork compiled it, so it broke an import
            results[each.mutant] = MutantResult(each.mutant, "killed")
        elif each.fate != "survived" or each.mutant in unsettled:  # or else `never_ran` says more
            results[each.mutant] = each
    return MutationRun(tuple(results.values()), slow.unchecked)


def _files_beyond_forks(request: MutationRequest, reports: list[Report]) -> tuple[str, ...]:
    """The files of the tests that fail only in a fork, or may run the source where it was not swapped."""
    failing = {case.id for case in request.baseline.cases or () if case.outcome == "failed"}
    ids = {id for report in reports for id in (*report.escaping, *report.failed)} - failing
    return tuple(sorted({id.partition("::")[0] for id in ids}))


def _with_memory_limit(run: Run, request: SuiteRequest) -> SuiteRun:
    limit, execute = f"ulimit -d {_MOST_DATA_KILOBYTES} 2>/dev/null; ", request.execute
    return run(replace(request, execute=lambda command, *rest: execute(limit + command, *rest)))


with_pytest = partial(try_mutants, pytest_runner.RUNNER.run)
with_unittest = partial(try_mutants, unittest_runner.RUNNER.run)
