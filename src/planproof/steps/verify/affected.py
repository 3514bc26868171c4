"""Gathers evidence under `suite = "affected"`: only on the packages that a change can reach."""

from functools import cached_property
from itertools import filterfalse
from statistics import mean

from msgspec.structs import replace

from planproof.gates.checks import NO_CHECKS
from planproof.gates.inputs import BASE, CANDIDATE, Subject, Trial
from planproof.gates.shared.matching import failures
from planproof.gates.shared.unreported import is_under
from planproof.gates.suite import NO_SUITE
from planproof.model.config import Project
from planproof.model.display import listed
from planproof.model.judgement import UNAFFECTED_GATE, Finding, GateResult
from planproof.model.steps import Verify
from planproof.model.suite_run import CaseResult, SuiteRun
from planproof.project.affected import Affected, PackageGraph
from planproof.steps.context import StepContext
from planproof.steps.verify.evidence_runner import EvidenceRunner

_WORTH_NARROWING = 120
"""Seconds that the tasks would spend on the suite."""


class AffectedEvidence(EvidenceRunner):
    """Shows the gates projects whose commands pass over the packages that the change cannot reach."""

    def __init__(self, context: StepContext, step: Verify, subject: Subject) -> None:
        workspace, commits = context.workspace, (step.commit, step.change.base)
        super().__init__(workspace, context.cache, context.sink.activity, *commits, step.evidence_scope)
        self._changed = sorted(file.path for file in (*subject.files, *subject.exam_files.values()))

    @cached_property
    def _affected(self) -> Affected:
        def find() -> Affected:
            with self._checkout(CANDIDATE) as (_, worktree):
                return PackageGraph(worktree.path).affected(self._whole, self._changed)

        key = self._evidence_scope, self._tree("candidate"), self._changed, self._whole
        return self._cache.get(key, Affected, find, lambda _: True)

    @property
    def projects(self) -> tuple[Project, ...]:
        return self._affected.projects

    @property
    def left_out(self) -> tuple[str, ...]:
        return self._affected.left_out

    def paths(self) -> list[str]:
        return [path for path in super().paths() if not is_under(path, self.left_out)]

    def suite(self, project: Project, trial: Trial) -> SuiteRun:
        # A failure is compared with a real run, since an undeclared dependency may have broken the base.
        has_failed = project in self.runs and not self.runs[project].completed.ok
        known = self._known(self._whole_of(project)) if trial == BASE and not has_failed else None
        if known:
            known = replace(known, cases=tuple(filterfalse(self._is_left_out, known.cases or ())))
            if not failures(known):
                return replace(known, completed=replace(known.completed, exit_code=0))
        return super().suite(project, trial)

    def _is_at_base(self, project: Project) -> bool:
        return super()._is_at_base(self._whole_of(project) if project in self.projects else project)

    def _whole_of(self, project: Project) -> Project:
        return self._whole[self.projects.index(project)]

    def _is_left_out(self, case: CaseResult) -> bool:
        return is_under(case.file or case.id.partition("::")[0], self.left_out)

    def _known(self, whole: Project) -> SuiteRun | None:
        """Return each test's latest outcome up to the base, if that takes no run."""
        found = (self._cache.find(self._key(whole, what, BASE), SuiteRun) for what in ("suite", "latest"))
        return next((run for run in found if run and _is_complete(run)), None)

    def pass_on_outcomes(self) -> None:
        """Store each test's latest outcome, so that the next task need not test its base."""
        for whole, project in zip(self._whole, self.projects, strict=True):
            known, own = self._known(whole), self.runs.get(project)
            if known and own and _is_complete(own):
                earlier = filter(self._is_left_out, known.cases or ())
                cases = {case.id: case for case in (*earlier, *(own.cases or ()))}
                known = replace(own, cases=tuple(cases.values()), mutation=None)
            elif project.test:
                continue
            if known:
                self._cache.put(self._key(whole, "latest", CANDIDATE), known)

    def with_left_out(self, gates: tuple[GateResult, ...]) -> tuple[GateResult, ...]:
        """Return the gates' results, with one that records what was not run."""
        if not self.left_out:
            return gates
        detail = f"not run until the final tree, as the change cannot reach them: {listed(self.left_out)}"
        findings = tuple(Finding("was not run for this task", folder) for folder in self.left_out)
        nothing = "there is none in the packages that the change can reach"
        judged = (replace(gate, detail=nothing) if gate in (NO_SUITE, NO_CHECKS) else gate for gate in gates)
        return (*judged, GateResult(UNAFFECTED_GATE, "unchecked", detail, findings))


def _is_complete(run: SuiteRun) -> bool:
    return run.cases is not None and not (run.fails_beyond_tests or run.stopped_early)


def suggestion(evidence: EvidenceRunner, seconds: float, tasks: int) -> str:
    """Suggest `suite = "affected"` if tasks that each change one package would save much by it."""
    if evidence.workspace.config.suite == "affected" or seconds * tasks < _WORTH_NARROWING:
        return ""
    with evidence.workspace.gate_worktree(evidence.commit) as worktree:
        graph = PackageGraph(worktree.path)
        packages = sorted(graph.folders - {"."})
        sample = packages[:: len(packages) // 10 + 1]
        left_out = [len(graph.affected(evidence.projects, [f"{each}/file"]).left_out) for each in sample]
    if not left_out or (share := mean(left_out) / len(packages)) < 0.5:
        return ""
    return (
        f"The suite takes {seconds:.0f} s, and a change to one package cannot reach about {share:.0%} of "
        'the others. With `suite = "affected"` in planproof.toml, those run only on the final tree.'
    )
