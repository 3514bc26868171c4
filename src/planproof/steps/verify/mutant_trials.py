"""Hands mutants to the fastest way of trying them that their language has for the project's runner."""

import time
from dataclasses import replace
from posixpath import normpath

from msgspec import structs

from planproof.languages.language import Language
from planproof.languages.table import LANGUAGES, runners
from planproof.model.config import Project
from planproof.model.mutation import MutantResult, MutationRun, MutationTrial
from planproof.model.suite_run import SuiteRun
from planproof.mutation.one_by_one import try_one_by_one
from planproof.mutation.request import MutationRequest
from planproof.steps.verify.suite_requests import suite_requests
from planproof.testing.suite import run_suite
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.workspace import Workspace

_LEAST_SECONDS = 120


def try_mutants(
    workspace: Workspace, worktree: Worktree, project: Project, trial: MutationTrial, baseline: SuiteRun
) -> MutationRun:
    """Try the mutants in a checkout, for two minutes and three times as long as the suite took."""
    seconds = min(_LEAST_SECONDS + 3 * baseline.completed.seconds, workspace.config.check_timeout)
    with suite_requests(workspace, worktree, project) as requests:
        request = MutationRequest(
            project,
            worktree.path,
            trial.mutants,
            {each.path: (worktree.path / each.path).read_bytes() for each in trial.mutants},
            _for_runner(baseline, project, trial),
            trial.changed_tests,
            trial.new_tests,
            requests,
            worktree.overlay,
            time.monotonic() + seconds,
            trial.exact,
        )
        runs = [run for language in LANGUAGES if (run := _in_language(request, language))]
    return MutationRun(
        tuple(result for run in runs for result in run.results),
        next((run.unchecked for run in runs if run.unchecked), None),
        tuple(id for run in runs for id in run.order_dependent),
        any(run.order_tried for run in runs),
    )


def _for_runner(run: SuiteRun, project: Project, trial: MutationTrial) -> SuiteRun:
    """The run with paths relative to the project, and without what it found about other mutants."""
    folder = f"{normpath(project.dir)}/"
    cases = run.cases and tuple(
        structs.replace(
            case, id=case.id.removeprefix(folder), file=case.file and case.file.removeprefix(folder)
        )
        for case in run.cases
    )
    is_ours = run.mutation and run.mutation.is_about(trial.mutants) and not trial.exact
    return structs.replace(run, cases=cases, mutation=run.mutation if is_ours else None)


def _in_language(request: MutationRequest, language: Language) -> MutationRun | None:
    mutants = tuple(each for each in request.mutants if each.path.endswith(language.suffixes))
    request, runner = replace(request, mutants=mutants), request.baseline.runner or ""
    if runner in language.mutant_runners:
        return language.mutant_runners[runner]()(request) if mutants or len(request.new_tests) > 1 else None
    if not mutants:
        return None
    files = (case.file or "" for case in request.baseline.cases or ())
    of_another_language = any(runner in other.mutant_runners for other in LANGUAGES)
    if of_another_language and not any(file.endswith(language.suffixes) for file in files):
        untried = tuple(MutantResult(mutant, "not_tried") for mutant in mutants)
        return MutationRun(untried, "the project's tests are in another language")
    return try_one_by_one(request, lambda suite: run_suite(suite, runners()))
