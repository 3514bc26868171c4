"""The change stays within the task's files."""

from planproof.changes.diff import ChangedFile, is_test_path
from planproof.changes.paths import declares_dependencies, locks
from planproof.gates.shared.evidence import Evidence
from planproof.gates.shared.gate import Gate, proof_of
from planproof.gates.shared.subject import Subject
from planproof.gates.shared.wording import listed
from planproof.model.judgement import Finding, GateResult, Proof
from planproof.model.scope import Scope
from planproof.syntax.tests import tests_in

NAME = "scope"


def judge(subject: Subject, evidence: Evidence) -> Proof:
    return proof_of(_result(subject) if subject.plan else None)


def _result(subject: Subject) -> GateResult:
    task, untouched = subject.task, _untouched(subject)
    aside = f"; named but not changed: {listed(each.file or '' for each in untouched)}" if untouched else ""
    if task.files is None:
        return GateResult(NAME, "unchecked", f"the task lists no files{aside}", untouched)
    strays = [file.path for file in subject.files if not _is_allowed(file, subject)]
    # A stray manifest answers for its lock file.
    strays = [path for path in strays if not any(locks(path, other) for other in strays)]
    if not strays:
        return GateResult(NAME, "pass", f"every change is within the task's files{aside}", untouched)
    certain = task.files_complete and (
        subject.policy.strict_scope or not all(map(declares_dependencies, strays))
    )
    return GateResult(
        NAME,
        "fail" if certain else "flag",
        f"changed outside the task's files: {listed(strays)}",
        tuple(Finding("is not among the task's files", path) for path in strays),
        f"The task's files are: {', '.join(task.files) or 'none'}",
    )


def _is_allowed(file: ChangedFile, subject: Subject) -> bool:
    task = subject.task
    entries = (*(task.files or ()), *(spec.partition("::")[0] for spec in task.changes_tests))
    scope = Scope(entries)
    if file.path == subject.policy.lessons or scope.covers(file.path):
        return True
    manifests = (other.path for other in subject.files if scope.covers(other.path))
    if any(locks(file.path, manifest) for manifest in (*entries, *manifests)):
        return True
    return file.is_test and _may_add_tests(subject) and _only_grows(file)


def _may_add_tests(subject: Subject) -> bool:
    """A task that demands tests and lists no place for them could not be done otherwise."""
    has_place = any(is_test_path(entry) or is_test_path(f"{entry}/") for entry in subject.task.files or ())
    return subject.policy.new_tests_in_scope or (subject.tests_mode != "optional" and not has_place)


def _only_grows(file: ChangedFile) -> bool:
    if file.old is None or file.new is None:
        return file.old is None
    # Whether the tests that it held were spared is another gate's question.
    return len(tests_in(file.path, file.new) or ()) > len(tests_in(file.path, file.old) or ())


def _untouched(subject: Subject) -> tuple[Finding, ...]:
    if subject.stage == "red" or not subject.files:
        return ()
    promised = dict.fromkeys((*(subject.task.files or ()), *subject.task.hints))
    return tuple(
        Finding("is named by the task, but was not changed", entry)
        for entry in promised
        if not any(Scope([entry]).covers(file.path) for file in subject.files)
    )


GATE = Gate(NAME, judge)
