"""The `strength` gate for a task that rewrites tests: they catch what they did, and in any order."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from posixpath import relpath

from msgspec.structs import replace

from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Subject, Trial, within
from planproof.gates.shared.matching import Cases
from planproof.gates.shared.wording import most_severe, proof_of
from planproof.gates.strength import choice, findings
from planproof.languages.table import is_test_path, mutator_of
from planproof.model.config import Project
from planproof.model.display import counted
from planproof.model.judgement import STRENGTH_GATE, GateResult, Proof
from planproof.model.mutation import MISSED, NOTICED, Mutant, MutationRun, MutationTrial
from planproof.model.suite_run import CaseResult
from planproof.mutation.operators import mutants_in
from planproof.syntax.code import Code
from planproof.syntax.source import parse

_MOST_FILES = 10


def judge(subject: Subject, evidence: Evidence) -> Proof:
    if not (subject.policy.count_tests and evidence.most_mutants and subject.files):
        return Proof()
    projects = [each for each in evidence.projects if each.test and within(each, _paths(subject))]
    return proof_of(most_severe(result for each in projects for result in _results(subject, evidence, each)))


def _paths(subject: Subject) -> set[str]:
    return {file.path for file in subject.files}


def _results(subject: Subject, evidence: Evidence, project: Project) -> Iterator[GateResult]:
    tests = _affected_test_files(subject, evidence, project)
    old_tests = [file.old for file in subject.edits.test_side]
    words = set(re.findall(rb"\w+", b"\n".join(filter(None, (*old_tests, *evidence.read(tests))))))
    sources = _named_sources(subject, evidence, project, words)
    mutants = choice.spread(_mutants(sources, words), sources, evidence.most_mutants)

    def passing(side: Trial) -> list[CaseResult]:
        return [case for case in Cases(evidence.suite(project, side)).having("passed") if case.file in tests]

    def run(side: Trial, mutants: tuple[Mutant, ...]) -> MutationRun:
        ids = tuple(case.id.removeprefix(f"{project.dir}/") for case in passing(side))
        files = tuple(relpath(path, project.dir) for path in tests)
        return evidence.mutate(project, MutationTrial(mutants, files, ids, exact=True), side.side)

    now = run(CANDIDATE, mutants)
    missed = {each.mutant: each for each in now.results if each.fate in MISSED}
    before = run(BASE, tuple(missed)) if missed or now.order_dependent else MutationRun()
    if lost := [missed[each.mutant] for each in before.results if each.fate in NOTICED]:
        detail = f"the tests now miss {counted(len(lost), 'mistake')} that they used to catch"
        yield GateResult(STRENGTH_GATE, "flag", detail, tuple(findings.of_mutants(lost, sources)))
    # Ids may have changed, so the tests are counted.
    if len(now.order_dependent) > len(before.order_dependent):
        order = tuple(findings.of_order(project, now.order_dependent))
        yield GateResult(STRENGTH_GATE, "flag", "the tests now depend on their order", order)
    if (
        why := now.unchecked
        or before.unchecked
        or (not mutants and "the tests name no code to make mistakes in")
        or (not now.order_tried and len(passing(CANDIDATE)) != 1 and "the tests did not run in another order")
    ):
        yield GateResult(STRENGTH_GATE, "unchecked", why)
    else:
        detail = f"of {counted(len(mutants), 'mistake')} made, the tests miss none that they caught"
        yield GateResult(STRENGTH_GATE, "pass", detail)


def _affected_test_files(subject: Subject, evidence: Evidence, project: Project) -> list[str]:
    """The changed files if they all hold tests. A fixture, a helper or a setting may affect any test."""
    every = {case.file for side in (BASE, CANDIDATE) for case in evidence.suite(project, side).cases or ()}
    changed = set(within(project, _paths(subject)))
    return sorted(changed if changed <= every else filter(None, every))


def _named_sources(
    subject: Subject, evidence: Evidence, project: Project, words: set[bytes]
) -> dict[str, bytes]:
    """The unchanged source files that the tests name, or else those whose folder they name."""
    unchanged = set(within(project, evidence.paths())) - _paths(subject)
    code = [PurePosixPath(path) for path in sorted(unchanged) if mutator_of(path) and not is_test_path(path)]
    named = [path for path in code if path.stem.encode() in words]
    named += [path for path in code if path not in named and path.parent.name.encode() in words]
    paths = [str(path) for path in named[:_MOST_FILES]]
    return {path: content for path, content in zip(paths, evidence.read(paths), strict=True) if content}


def _mutants(sources: dict[str, bytes], words: set[bytes]) -> list[Mutant]:
    """The mutants of the functions that the tests name, or else of all functions."""
    every, named = [], []
    for path, content in sources.items():
        source, mutator = parse(path, content), mutator_of(path)
        if source and mutator:
            functions = Code(path, source, is_test=False).functions
            called = [function for name, function, _ in functions if name.encode() in words]
            own = mutants_in(path, source, range(source.root.last_line + 1), mutator)
            if value := mutator.any_value:  # an assertion that now takes any value still notices an empty one
                results = [each for each in own if each.operator == "result"]
                said = f"the result became `{value}`"
                own += [replace(each, replacement=value, description=said) for each in results]
            every += own
            named += [each for each in own if any(f.start <= each.start < f.end for f in called)]
    return named or every
