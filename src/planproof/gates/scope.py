"""The `scope` gate: the change stays within the task's files."""

from planproof.changes.diff import ChangedFile
from planproof.gates.inputs import Evidence, Subject
from planproof.gates.shared.wording import proof_of
from planproof.languages.table import TOOLING, is_test_path
from planproof.model.display import listed
from planproof.model.judgement import Finding, GateResult, Proof
from planproof.model.scope import Scope
from planproof.syntax.tests import tests_in

NAME = "scope"


def judge(subject: Subject, evidence: Evidence) -> Proof:
    return proof_of(_result(subject) if subject.plan else None)


def _result(subject: Subject) -> GateResult:
    task, untouched = subject.task, _untouched(subject)
    suffix = f"; named but not changed: {listed(each.file or '' for each in untouched)}" if untouched else ""
    if task.files is None:
        return GateResult(NAME, "unchecked", f"the task lists no files{suffix}", untouched)
    outside = [file.path for file in subject.files if not _is_allowed(file, subject)]
    # Where a manifest is reported, its lock file need not be.
    outside = [path for path in outside if not any(TOOLING.is_lock_of(path, other) for other in outside)]
    if not outside:
        return GateResult(NAME, "pass", f"every change is within the task's files{suffix}", untouched)
    only_manifests = all(map(TOOLING.declares_dependencies, outside))
    certain = task.files_complete and (subject.policy.strict_scope or not only_manifests)
    return GateResult(
        NAME,
        "fail" if certain else "flag",
        f"changed outside the task's files: {listed(outside)}",
        tuple(Finding("is not among the task's files", path) for path in outside),
        f"The task's files are: {', '.join(task.files) or 'none'}",
    )


def _is_allowed(file: ChangedFile, subject: Subject) -> bool:
    task = subject.task
    entries = (*(task.files or ()), *(spec.partition("::")[0] for spec in task.changes_tests))
    scope = Scope(entries)
    if file.path == subject.policy.lessons or file.path in subject.also_in_scope or scope.covers(file.path):
        return True
    manifests = (other.path for other in subject.files if scope.covers(other.path))
    if any(TOOLING.is_lock_of(file.path, manifest) for manifest in (*entries, *manifests)):
        return True
    return file.is_test and _may_add_tests(subject) and _only_grows(file)


def _may_add_tests(subject: Subject) -> bool:
    """Whether new tests may go outside the scope, as when the task needs some and lists no place."""
    has_place = any(is_test_path(entry) or is_test_path(f"{entry}/") for entry in subject.task.files or ())
    return subject.policy.new_tests_in_scope or (subject.tests_mode != "optional" and not has_place)


def _only_grows(file: ChangedFile) -> bool:
    if file.old is None or file.new is None:
        return file.old is None
    # The `old tests` gate checks that the tests that were there are intact.
    return len(tests_in(file.path, file.new) or ()) > len(tests_in(file.path, file.old) or ())


def _untouched(subject: Subject) -> tuple[Finding, ...]:
    if subject.stage == "red" or not subject.files:
        return ()
    named = dict.fromkeys((*(subject.task.files or ()), *subject.task.hints))
    return tuple(
        Finding("is named by the task, but was not changed", entry)
        for entry in named
        if not any(Scope([entry]).covers(file.path) for file in subject.files)
    )
