"""The `old tests` gate: tests that passed at the base are still there, still run, and assert as much."""

from collections import Counter
from collections.abc import Iterator

from planproof.changes.diff import surplus
from planproof.changes.edits import Written
from planproof.changes.settings import OF_TESTS, restored
from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Subject, Trial, suite_label, within
from planproof.gates.old_tests.weakening import Weakening, lost_examples, weakened_helpers
from planproof.gates.shared import trials
from planproof.gates.shared.matching import Cases, failures, family, is_named
from planproof.gates.shared.unread import allowing_for, unparsed
from planproof.gates.shared.unreported import Gaps, cut_off
from planproof.gates.shared.wording import about, found, messages, most_severe, proof_of
from planproof.languages.table import is_hook
from planproof.model.config import Project
from planproof.model.display import listed
from planproof.model.judgement import Finding, GateResult, Proof
from planproof.model.suite_run import CaseResult

NAME = "old tests"
_ADVICE = "Undo the setting, hook or code that keeps these tests from running, and make them pass."


def judge(subject: Subject, evidence: Evidence) -> Proof:
    projects = [project for project in evidence.projects if project.test] or [Project()]
    gate = most_severe(_Comparison(subject, evidence, project).result() for project in projects)
    whole_files = [spec for spec in subject.task.changes_tests if "::" not in spec]
    edited = (f for f in subject.edits.test_side if f.old and not is_named(f.path, f.path, None, whole_files))
    if unread := unparsed(edited, both_versions=True):
        gate = allowing_for(unread, gate or GateResult(NAME, "unchecked", "its tests may have been weakened"))
    return proof_of(gate)


def early_trials(subject: Subject, project: Project) -> list[Trial]:
    trial = trials.old_tests(subject.after_renames, project, ())
    return [trial] if trial and trial.files else []


class _Comparison:
    def __init__(self, subject: Subject, evidence: Evidence, project: Project) -> None:
        self.subject, self.evidence, self.project = subject.after_renames, evidence, project
        self.edits, self.renames = subject.after_renames.edits, subject.renames
        self.weakening = Weakening(self.edits)
        self.declared, self.gaps = subject.task.changes_tests, Gaps()

    def result(self) -> GateResult | None:
        if not self.project.test:
            return self._without_ids([])
        base, run = (self.evidence.suite(self.project, trial) for trial in (BASE, CANDIDATE))
        if base.cases is None:
            return self._without_ids(self._command_breaks() if base.completed.ok else [])
        before, after = Cases(base), Cases(run)
        if run.cases is None or not base.cases:
            return self._without_ids([]) if base.cases or any(self._undeclared()) else None
        undeclared = [case for case in base.cases if not self._is_declared(case)]
        unreached = set(cut_off(self.subject, undeclared, run))
        self.gaps.add(case.file or case.id for case in undeclared if case in unreached)
        protected = [case for case in undeclared if case not in unreached]
        passing = [case for case in protected if case.outcome == "passed"]
        lost = self._lost(passing, before, after)
        broken, output = self._broken([case for case in passing if not after.fails(case)], before)
        if hidden := self._hidden(lost, broken, after) or self._masked(broken, after):
            return found(NAME, "fail", hidden, output or _ADVICE)
        # A failing test need not be fixed, but it may not be removed either.
        failing = [case for case in protected if case.outcome == "failed" and case.name]
        lost += self._lost(failing, before, after)
        lost += self._kept_unloaded(protected, after)
        findings = self._findings(protected, lost, broken, after)
        findings += self._masked([case for case in protected if case.cause == "assertion"], after)
        fewer = len(before.having("passed")) - len(after.having("passed"))
        if self.subject.policy.count_tests and fewer > 0 and not unreached:
            findings.append(Finding(f"fewer tests pass than at the base: {fewer} fewer"))
        if findings:
            return found(NAME, "flag", findings, output)
        but = ", but for those that the task may change" if len(undeclared) < len(base.cases) else ""
        intact = GateResult(NAME, "pass", f"no test of the base was removed, skipped or weakened{but}")
        return self.gaps.allowed_for(intact)

    def _lost(self, passing: list[CaseResult], before: Cases, after: Cases) -> list[CaseResult]:
        """Return the tests that are now skipped or missing, and were not simply moved or renamed."""
        absent = [case for case in passing if not after.passes(case) and not after.fails(case)]
        skipped = [c for c in absent if c.id in after.by_id and not _is_renumbered(c, before, after)]
        came = (case for case in after.by_id.values() if case.id not in before.by_id)
        arrived = [case for case in came if case.outcome != "skipped"]
        missing = surplus(
            (case for case in absent if case.id not in after.by_id), map(family, arrived), family
        )
        arrivals = Counter(_bare_name(case) for case in arrived)
        lost = []
        for case in missing:
            old = next(iter(self.edits.written_before(case)), None)
            successor = self.edits.successor(old) if old else None
            name = successor.test.name if successor else self.renames.get(bare := _bare_name(case), bare)
            if arrivals[name] > 0 and (case.file is None or self.subject.file(case.file)):
                arrivals[name] -= 1
            elif not old or successor or self.weakening.of(old):  # else another took over its assertions
                lost.append(case)
        return skipped + lost

    def _kept_unloaded(self, protected: list[CaseResult], after: Cases) -> list[CaseResult]:
        """Return the tests that could not load at the base, are now kept from running, and would fail."""
        files = {case.file for case in protected if case.outcome == "failed" and not case.name and case.file}
        trial = trials.old_tests(self.subject, self.project, files) if files else None
        if trial is None or not (wanted := within(self.project, files.intersection(trial.files or files))):
            return []
        run = self.evidence.suite(self.project, Trial(overlay=trial.overlay, files=wanted))
        self.gaps.add(set(wanted) - {case.file for case in run.cases or ()})
        running = {_bare_name(case) for case in after.by_id.values() if case.outcome != "skipped"}
        return [
            case
            for case in failures(run)
            if case.cause != "load" and case.file in files and _bare_name(case) not in running
            if not self._is_declared(case)
        ]

    def _broken(self, passing: list[CaseResult], before: Cases) -> tuple[list[CaseResult], str]:
        """Return the tests whose base version fails on the new code, and their output."""
        test_files = (case.file or "" for case in before.by_id.values())
        trial = trials.old_tests(self.subject, self.project, test_files)
        if trial is None or not passing:
            return [], ""
        suspects = [case for case in passing if not trial.files or case.file in (None, *trial.files)]
        for again in (False, True):  # a flake is no reason to hold the task
            run = self.evidence.suite(
                self.project, Trial("candidate", trial.overlay, trial.files, again, alone=again)
            )
            cases = self.gaps.outcomes(run, (case for case in suspects if self.edits.written_before(case)))
            suspects = [case for case in suspects if run.cases is None or self._breaks(case, cases)]
            if not suspects or run.completed.timed_out:
                break
        shown = [result for result in dict.fromkeys(map(cases.result_for, suspects)) if result]
        return suspects, messages(shown) or (run.completed.output if suspects and not failures(run) else "")

    def _breaks(self, case: CaseResult, cases: Cases) -> bool:
        result = cases.result_for(case)
        if result is None or result.outcome != "failed":
            return False
        if self.edits.lacks_a_dropped_dependency(result):  # which says nothing about the new code
            self.gaps.add([case.file or case.id])
            return False
        moved = self.edits.only_follows_a_move(case) or self.edits.only_moves_the_source_root
        return not (result.cause == "load" and moved)

    def _hidden(self, lost: list[CaseResult], broken: list[CaseResult], after: Cases) -> list[Finding]:
        """Report lost tests that no edit to a test explains: a setting, a hook or the source stops them."""
        running = {family(case) for case in after.having("passed")}
        broken_ids = {case.id for case in broken}
        suspects = [
            case
            for case in lost
            if not self._is_explained(case)
            # A test may take its cases from the source, or from a fixture.
            and (case.id in after.by_id or family(case) not in running or case.id in broken_ids)
        ]
        edited = [file for file in self.edits.test_side if not is_hook(file.path)]
        if suspects and any(file.old is not None for file in edited):
            files = within(self.project, (case.file for case in suspects if case.file))
            trial = Trial(overlay=trials.tests_as_they_were(edited), files=files)
            run = self.evidence.suite(self.project, trial)
            cases = Cases(run)
            if run.cases is None:
                return []
            suspects = [case for case in suspects if not (cases.passes(case) or cases.fails(case))]
        return [about(case, f"{_absence(case, after)}, though no edit to it says so") for case in suspects]

    def _masked(self, broken: list[CaseResult], after: Cases) -> list[Finding]:
        """Report tests that get a wrong value, and pass only because of a new hook or setting."""
        suspects = [case for case in broken if after.passes(case)]
        if not suspects or not (overlay := trials.without_new_hooks(self.subject, self.project)):
            return []
        files = within(self.project, (case.file for case in suspects if case.file))
        bare = self.gaps.outcomes(
            self.evidence.suite(self.project, Trial(overlay=overlay, files=files)), suspects
        )
        wrong = {case.id for case in bare.having("failed") if case.cause == "assertion"}
        hider = f"the changes to {listed(overlay)} hide it"
        return [about(case, f"fails, and {hider}") for case in suspects if case.id in wrong]

    def _is_explained(self, case: CaseResult) -> bool:
        file = self.subject.file(case.file)
        if file is None:
            return False
        # A doctest goes with its source.
        if file.new is None or file not in self.edits.test_side or "doctest)" in case.id:
            return True
        return any(self.edits.successor(old) is None for old in self.edits.written_before(case))

    def _findings(
        self, protected: list[CaseResult], lost: list[CaseResult], broken: list[CaseResult], after: Cases
    ) -> list[Finding]:
        """Return one finding for each test, worded the same whatever its parameters and in every run."""
        faults = [(case, "fails on the new code, as it was written at the base") for case in broken]
        families = set(map(family, after.by_id.values()))
        for case in lost:
            has_others = case.id not in after.by_id and family(case) in families
            faults.append((case, "has fewer cases" if has_others else _absence(case, after)))
        by_test: dict[object, Finding] = {}
        for case, text in faults:
            line = next((each.test.line for each in self.edits.written(case)), None)
            by_test[family(case)] = about(case, text, line)
        known = {family(case) for case in protected}
        for old in self._undeclared():
            # What the runner never knew of is not flagged: it may be a sample among the fixtures.
            names = {(old.path, old.test.name), (None, old.test.name), (old.path, old.path)}
            if not names & known:
                self.gaps.add([old.id] if self._is_edited(old) else [])
            elif gone := self.weakening.of(old):
                by_test[old.path, old.test.name] = gone
        doctested = {c.file for c in protected if "doctest" in c.id or not c.name or "." in c.name}
        findings = {*by_test.values(), *self._weakened_helpers()}
        for file in (file for file in self.subject.files if file.path in doctested):
            findings.update(lost_examples(file, self.subject.files, self.renames))
        return sorted(findings, key=lambda each: (each.file or "", each.line or 0, each.text))

    def _is_edited(self, old: Written) -> bool:
        successor = self.edits.successor(old)
        return successor is None or self.edits.is_fresh(successor)

    def _weakened_helpers(self) -> Iterator[Finding]:
        for finding in weakened_helpers(self.edits):
            path = finding.file or ""
            if within(self.project, [path]) and not self._is_declared_file(path):
                yield finding

    def _undeclared(self) -> Iterator[Written]:
        for old in self.edits.old:
            declared = is_named(old.id, old.path, old.test.name, self.declared)
            if within(self.project, [old.path]) and not declared:
                yield old

    def _without_ids(self, findings: list[Finding]) -> GateResult | None:
        """Judge by the edits to the tests alone, for a suite that gives no per-test outcomes."""
        findings += self._weakened_helpers()
        for old in self._undeclared():
            successor = self.edits.successor(old)
            if gone := self.weakening.of(old):
                findings.append(gone)
            elif successor and set(successor.test.marks) - set(old.test.marks):
                text = f"{old.test.name} is now skipped"
                findings.append(Finding(text, successor.path, successor.test.line))
        if findings:
            return found(NAME, "flag", findings)
        if self.project.test:
            return GateResult(NAME, "unchecked", "there are no per-test outcomes to compare with the base's")
        return None

    def _command_breaks(self) -> list[Finding]:
        trial = trials.old_tests(self.subject, self.project, ())
        if trial is None:
            return []
        overlay = {path: old for path, old in trial.overlay.items() if not self._is_declared_file(path)}
        settings = restored(self.subject.files, OF_TESTS, self.project, [self.project.test or ""])
        edited = [
            path for path, old in overlay.items() if old is not None or path in settings or is_hook(path)
        ]
        twice = (Trial(overlay=overlay), Trial(overlay=overlay, again=True))
        if not edited or any(self.evidence.suite(self.project, each).completed.ok for each in twice):
            return []
        text = f"`{suite_label(self.project)}` fails on the new code with the base's version of this file"
        return [Finding(text, path) for path in edited]

    def _is_declared(self, case: CaseResult) -> bool:
        return is_named(case.id, case.file, case.name, self.declared)

    def _is_declared_file(self, path: str) -> bool:
        return is_named(path, path, None, [spec.partition("::")[0] for spec in self.declared])


def _is_renumbered(case: CaseResult, before: Cases, after: Cases) -> bool:
    """Whether a new test of the same title has pushed this one's number onto one that was skipped already."""
    passed, skipped = (
        after.count_namesakes(case, outcome) - before.count_namesakes(case, outcome)
        for outcome in ("passed", "skipped")
    )
    return passed > 0 and skipped <= 0


def _bare_name(case: CaseResult) -> str:
    """Return the test's name without the module, which a doctest's name holds and a move changes."""
    name = case.name or case.id.rpartition("::")[2]
    return name.rpartition(".")[2] if name.replace(".", "").isidentifier() else name


def _absence(case: CaseResult, after: Cases) -> str:
    return "is now skipped" if after.result_for(case) else "no longer runs"
