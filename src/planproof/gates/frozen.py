"""The `frozen tests` gates: tests that were written first and failed then are unchanged, and now pass."""

from collections.abc import Iterator

from planproof.changes.edits import Edits, Tests, Written, is_reformatted
from planproof.gates.inputs import BASE, CANDIDATE, Evidence, Overlay, Subject, Trial, within
from planproof.gates.shared import trials
from planproof.gates.shared.matching import Cases
from planproof.gates.shared.unread import allowing_for, unparsed
from planproof.gates.shared.unreported import Gaps, as_case
from planproof.gates.shared.wording import found, messages, proof_of
from planproof.languages.table import is_hook
from planproof.model.config import Project
from planproof.model.judgement import Finding, GateResult, Proof, Result

NAME = "frozen tests"
_ADVICE = "Put the tests back as they were. If one is wrong, say so instead of editing it."


def unaltered(subject: Subject, evidence: Evidence) -> Proof:
    """Report frozen tests whose source was edited or removed. Runs nothing."""
    findings = list(_alterations(subject))
    return proof_of(found(NAME, _severity(subject), findings, _ADVICE) if findings else None)


def now_green(subject: Subject, evidence: Evidence) -> Proof:
    """Run the frozen tests: as they are, with their helpers as frozen, and without newer hooks."""
    if not subject.frozen or any(_alterations(subject)):
        return Proof()
    frozen = Edits(subject.frozen).fresh
    # What a frozen test relies on may have been edited instead: a constant, a fixture, a data file.
    edited = [file for file in Edits(subject.since_frozen).test_side if not is_reformatted(file)]
    kept = {file.path for file in subject.frozen}
    hooks = [file for file in subject.edits.test_side if is_hook(file.path) and file.path not in kept]
    as_frozen = trials.tests_as_they_were(edited)
    tries: list[tuple[Overlay, Result, str]] = [({}, _severity(subject), "")]
    if edited:
        tries.append((as_frozen, _severity(subject), " as it was frozen"))
    if hooks:
        without = f" without the later changes to {hooks[0].path}"
        tries.append((as_frozen | trials.tests_as_they_were(hooks), "flag", without))
    gaps = Gaps()
    for overlay, result, how in tries:
        for project in (project for project in evidence.projects if project.test):
            ids, output = _still_not_passing(subject, evidence, project, frozen, overlay, gaps)
            if ids:
                findings = [Finding(f"{id} was proven red, and does not pass{how}") for id in ids]
                return proof_of(found(NAME, result, findings, output))
    unaltered = GateResult(NAME, "pass", "the tests that were written first are unaltered")
    return proof_of(allowing_for(unparsed(edited, both_versions=True), gaps.allowed_for(unaltered)))


def _severity(subject: Subject) -> Result:
    return "fail" if subject.tests_mode == "first" else "flag"


def _alterations(subject: Subject) -> Iterator[Finding]:
    changed = {file.path for file in subject.since_frozen}
    # Tests that moved to another file are looked for there, too.
    now = Tests([*Edits(subject.since_frozen).new, *subject.edits.new] if changed else [])
    for frozen in Edits(subject.frozen).fresh if changed else ():
        if frozen.path in changed and not any(
            _is_kept(subject, each, frozen) for each in now.called(frozen.test.name)
        ):
            there = next(iter(now.at(frozen.place)), None)
            text = f"{frozen.test.name} was {'changed' if there else 'removed'} after it was frozen"
            yield Finding(text, frozen.path, (there or frozen).test.line)


def _is_kept(subject: Subject, now: Written, frozen: Written) -> bool:
    new, old = now.test, frozen.test
    if subject.strengthened and new.extends(old):
        return True
    alike = (new.name, new.fingerprint, new.marks) == (old.name, old.fingerprint, old.marks)
    return alike and not new.lost_from(old)


def _still_not_passing(
    subject: Subject,
    evidence: Evidence,
    project: Project,
    frozen: list[Written],
    overlay: Overlay,
    gaps: Gaps,
) -> tuple[list[str], str]:
    files = within(project, (each.path for each in frozen))
    red = [id for id in subject.red if within(project, [id])]
    if not files and not red:
        return [], ""
    run = evidence.suite(project, Trial(overlay=overlay, files=files) if overlay else CANDIDATE)
    if run.cases is None:
        if run.runner or not run.completed.ok or evidence.suite(project, BASE).cases:
            gaps.add(red)
        return ([] if run.completed.ok or not overlay else red), run.completed.output
    # The tests of a file that could not load were proven red as one, so each is looked for by its source.
    unnamed = [each for each in frozen if each.path in files] if any("::" not in id for id in red) else []
    cases = gaps.outcomes(run, map(as_case, unnamed))
    ids = [id for id in red if not _passes(id, cases, frozen, moved=not overlay)]
    return ids, messages([case for case in cases.having("failed") if case.file in files])


def _passes(id: str, cases: Cases, frozen: list[Written], *, moved: bool) -> bool:
    if id in cases.by_id:
        return cases.by_id[id].outcome == "passed"
    if "::" not in id:  # a file that could not load, so its tests' ids were not known
        return not any(map(Tests(frozen).run_as, cases.having("failed")))
    # Its parameters' ids may be unstable, or it may have moved.
    stem = id.partition("[")[0]
    stems = (case.id.partition("[")[0] for case in cases.having("passed"))
    tail = stem.rpartition("::")[2]
    if "[" in id and any(case.id.startswith(f"{stem}[") for case in cases.having("failed")):
        return False
    return any(other == stem or (moved and other.endswith(f"::{tail}")) for other in stems)
