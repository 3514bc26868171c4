"""The slow way to try mutants, which suits any runner: write each to its file and run the test command."""

from collections.abc import Callable, Iterable, Mapping

from planproof.model.mutation import Fate, Mutant, MutantResult, MutationRun
from planproof.model.suite_run import SuiteRun
from planproof.mutation.request import MutationRequest, time_limit
from planproof.testing.runner import SuiteRequest

CONTROL_FAILED = "the tests do not pass when they are run again without a mutant"
OUT_OF_TIME = "the time for mutants ran out"


def try_one_by_one(
    request: MutationRequest,
    run: Callable[[SuiteRequest], SuiteRun],
    test_files: Mapping[Mutant, tuple[str, ...]] | None = None,
) -> MutationRun:
    """Try each mutant with the test files that reach it, or with the whole suite where none are given."""
    controls: dict[tuple[str, ...], SuiteRun] = {}
    results, unchecked = [], None
    for mutant in request.mutants:
        files = (test_files or {}).get(mutant, ())
        fate: Fate = "not_tried"
        if request.seconds_left <= 0:
            unchecked = OUT_OF_TIME
        else:
            if files not in controls:
                seconds = time_limit(request.baseline.completed.seconds)
                controls[files] = run(request.suite_request(files, seconds=seconds))
            if fate_of(controls[files], request.baseline) == "survived":
                fate = _try(request, run, mutant, files, controls[files])
            else:
                unchecked = CONTROL_FAILED
        results.append(MutantResult(mutant, fate))
    return MutationRun(tuple(results), unchecked)


def _try(
    request: MutationRequest,
    run: Callable[[SuiteRequest], SuiteRun],
    mutant: Mutant,
    files: tuple[str, ...],
    control: SuiteRun,
) -> Fate:
    source = request.sources[mutant.path]
    request.write({mutant.path: mutant.applied_to(source)})
    try:
        seconds = time_limit(control.completed.seconds)
        return fate_of(run(request.suite_request(files, seconds=seconds)), control)
    finally:
        request.write({mutant.path: source})


def fate_of(run: SuiteRun, control: SuiteRun) -> Fate:
    """Compare a run with a mutant to a run without."""
    if run.completed.timed_out:
        return "timed_out"
    known = set(_failed(control))
    failures = [case for case in run.cases or () if case.outcome == "failed" and case.id not in known]
    if failures:
        return "did_not_compile" if all(case.cause == "load" for case in failures) else "killed"
    cut_short = run.cases is None and control.cases is not None
    return "killed" if not run.completed.ok and (control.completed.ok or cut_short) else "survived"


def _failed(run: SuiteRun) -> Iterable[str]:
    return (case.id for case in run.cases or () if case.outcome == "failed")
