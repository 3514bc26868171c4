"""The `strength` gate: the tests notice ordinary mistakes in the changed lines, and pass in another order."""

from posixpath import relpath

from planproof.changes.diff import ChangedFile
from planproof.changes.edits import Written
from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Subject, within
from planproof.gates.shared.matching import Cases, family
from planproof.gates.shared.wording import most_severe
from planproof.gates.strength import choice, findings
from planproof.languages.table import mutator_of
from planproof.model.config import Project
from planproof.model.display import counted, listed
from planproof.model.judgement import STRENGTH_GATE, GateResult, Proof, Result
from planproof.model.mutation import MISSED, NOTICED, MutantResult, MutationRun, MutationTrial
from planproof.model.suite_run import CaseResult
from planproof.mutation.rule import is_strong, is_thin


def judge(subject: Subject, evidence: Evidence) -> Proof:
    if not _applies(subject, evidence):
        return Proof()
    results, thin = [], False
    for project in (project for project in evidence.projects if project.test):
        files = _files(subject, evidence, project)
        run = _run(subject, evidence, project)
        has_mutants = run is not None and bool(run.results)
        if unknown := [file.path for file in files if not (has_mutants and choice.can_mutate(file))]:
            why = "" if any(map(mutator_of, unknown)) else ", as Planproof cannot mutate that language"
            results.append(_unchecked(f"no mistakes can be made in {listed(unknown)}{why}"))
        if run:
            thin |= is_thin(run.results) or bool(run.order_dependent)
            results += _results(subject, project, run)
            if _lacks_order(subject, evidence, project, run):
                results.append(_unchecked("the new tests could not be run in another order"))
    gate = most_severe(results)
    brings_tests = subject.tests_mode != "optional" or bool(subject.edits.fresh)
    return Proof((gate,) if gate else (), thin=thin and brings_tests)


def planned_trial(subject: Subject, evidence: Evidence, project: Project) -> MutationTrial | None:
    """Return what the gate will ask for, so that a runner can do it in the process that runs the suite."""
    if not _applies(subject, evidence):
        return None
    files = _files(subject, evidence, project)
    mutants = choice.spread(choice.mutants_of(subject, files), _sources(subject), evidence.most_mutants)
    fresh = _fresh(subject, project)
    if not mutants and len(fresh) < 2:
        return None
    changed = within(project, (each.path for each in subject.edits.new))
    return MutationTrial(
        mutants,
        changed_tests=tuple(relpath(path, project.dir) for path in changed),
        new_tests=tuple(_in_project(project, each.id) for each in fresh),
    )


def _fresh(subject: Subject, project: Project) -> list[Written]:
    return [each for each in subject.edits.fresh if within(project, [each.path])]


def _applies(subject: Subject, evidence: Evidence) -> bool:
    return evidence.most_mutants > 0 and subject.stage == "green" and subject.task.kind == "change"


def _files(subject: Subject, evidence: Evidence, project: Project) -> list[ChangedFile]:
    """The changed code that this project's tests answer for. A project inside it has tests of its own."""
    inner = [each for each in evidence.projects if each != project and within(project, [f"{each.dir}/"])]
    return [
        file
        for file in choice.changed_code(subject)
        if within(project, [file.path]) and not any(within(each, [file.path]) for each in inner)
    ]


def _sources(subject: Subject) -> dict[str, bytes]:
    return {file.path: file.new or b"" for file in subject.files}


def _in_project(project: Project, id: str) -> str:
    owner, separator, name = id.partition("::")
    return relpath(owner, project.dir) + separator + name


def _run(subject: Subject, evidence: Evidence, project: Project) -> MutationRun | None:
    if (trial := planned_trial(subject, evidence, project)) is None:
        return None
    suite = evidence.suite(project, CANDIDATE)
    if not (Cases(suite).having("passed") or suite.completed.ok or suite.cases == ()):
        untried = tuple(MutantResult(mutant, "not_tried") for mutant in trial.mutants)
        return MutationRun(untried, "no test passes even without a mistake")
    early = suite.mutation
    is_settled = early and early.is_about(trial.mutants) and (is_strong(early.results) or not trial.mutants)
    if early and is_settled and not _lacks_order(subject, evidence, project, early):
        return early
    ids = tuple(_in_project(project, case.id) for case in _new_cases(subject, evidence, project))
    return evidence.mutate(project, MutationTrial(trial.mutants, trial.changed_tests, ids))


def _new_cases(subject: Subject, evidence: Evidence, project: Project) -> list[CaseResult]:
    """Return the passing cases of new and changed tests, and those that new rows of a table have made."""
    before, after = (Cases(evidence.suite(project, trial)) for trial in (BASE, CANDIDATE))
    return [
        case
        for case in after.having("passed")
        if (written := subject.edits.written(case))
        and (any(map(subject.edits.is_fresh, written)) or before.result_for(case) is None)
    ]


def _lacks_order(subject: Subject, evidence: Evidence, project: Project, run: MutationRun) -> bool:
    """Whether there are several new tests, and nothing shows how they do in another order."""
    if run.order_tried or len(_fresh(subject, project)) < 2:
        return False
    if evidence.suite(project, CANDIDATE).cases is None:
        return True
    return len(set(map(family, _new_cases(subject, evidence, project)))) > 1


def _results(subject: Subject, project: Project, run: MutationRun) -> list[GateResult]:
    missed = [each for each in run.results if each.fate in MISSED]
    noticed = sum(each.fate in NOTICED for each in run.results)
    made = f"{counted(noticed + len(missed), 'mistake')} made in the changed lines"
    doubt: Result = "unchecked" if subject.tests_mode == "optional" or subject.plan is None else "flag"
    results = []
    if is_thin(run.results):
        lines = tuple(findings.of_mutants(missed, _sources(subject)))
        results.append(GateResult(STRENGTH_GATE, doubt, f"the tests miss {len(missed)} of {made}", lines))
    elif is_strong(run.results):
        results.append(GateResult(STRENGTH_GATE, "pass", f"the tests notice {noticed} of {made}"))
    elif run.unchecked:
        untried = sorted({each.mutant.path for each in run.results if each.fate == "not_tried"})
        results.append(_unchecked(f"{listed(untried) or 'the order of the new tests'}: {run.unchecked}"))
    elif missed:
        lines = tuple(findings.of_mutants(missed, _sources(subject)))
        detail = f"the tests miss {len(missed)} of {made}, which are too few to judge by"
        results.append(GateResult(STRENGTH_GATE, "unchecked", detail, lines))
    elif run.results:
        results.append(_unchecked("none of the mistakes made in the changed lines would compile"))
    if order := tuple(findings.of_order(project, run.order_dependent)):
        detail = f"{counted(len(order), 'new test')} cannot pass in another order"
        results.append(GateResult(STRENGTH_GATE, doubt, detail, order))
    return results


def _unchecked(detail: str) -> GateResult:
    return GateResult(STRENGTH_GATE, "unchecked", detail)
