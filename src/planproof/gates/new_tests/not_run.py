"""Finds new tests that the same change keeps from running."""

from collections.abc import Iterator

from planproof.changes.settings import OF_TESTS, restored
from planproof.gates.inputs import CANDIDATE, Evidence, Subject, Trial, within
from planproof.gates.shared import trials
from planproof.gates.shared.matching import failures
from planproof.languages.table import is_hook
from planproof.model.config import Project
from planproof.model.judgement import Finding


def tests_not_run(subject: Subject, evidence: Evidence, project: Project) -> Iterator[Finding]:
    cases, edits = evidence.suite(project, CANDIDATE).cases, subject.edits
    added = [each for each in edits.fresh if each.place not in {old.place for old in edits.old}]
    if cases is None or not added or not edits.source:
        return
    ran = {(case.file, case.name) for case in cases if case.outcome != "skipped"}
    own = (each for each in added if within(project, [each.path]))
    not_run = [each for each in own if not {(each.path, each.test.name), (None, each.test.name)} & ran]
    skipped = [case for case in cases if case.outcome == "skipped"]
    for each in (each for each in added if each in not_run or any(map(each.is_run_as, skipped))):
        # A test that records a known bug is ordinary, unless the bug is in what this change has added.
        counts = subject.tests_mode != "optional" or edits.calls_new_code(each)
        if counts and {"skip", "skip if True", "xfail"} & set(each.test.marks):
            yield each.finding("is new, and marked not to count")
    overlay = restored(subject.files, OF_TESTS, project, [project.test or ""])
    overlay |= trials.tests_as_they_were(file for file in edits.test_side if is_hook(file.path))
    unmarked = [each for each in not_run if not each.test.marks]
    files = within(project, (each.path for each in unmarked))
    causes = {"a changed hook or setting": overlay, "the new code": trials.blank_functions(subject)}
    for cause, without in causes.items() if unmarked else ():
        run = evidence.suite(project, Trial(overlay=without, files=files)) if without else None
        revealed = [case for case in failures(run) if case.cause != "load"] if run else []
        for each in unmarked:
            if any(map(each.is_run_as, revealed)):
                yield Finding(f"{cause} keeps {each.test.name} from running", each.path, each.test.line)
