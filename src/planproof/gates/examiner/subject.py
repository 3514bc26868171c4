"""A change whose candidate also holds an examiner's tests."""

from collections.abc import Mapping
from dataclasses import dataclass, fields

from planproof.changes.diff import ChangedFile
from planproof.gates.inputs import Subject
from planproof.languages.table import syntax_of
from planproof.model.exam import Exam


@dataclass(frozen=True, kw_only=True)
class ExaminedSubject(Subject):
    exam: Exam
    exam_files: Mapping[str, ChangedFile]
    """The examiner's files as the candidate has them, by the names that it gave. They are not in `files`."""


def with_exam(subject: Subject, exam: Exam, files: Mapping[str, ChangedFile]) -> ExaminedSubject:
    values = {field.name: getattr(subject, field.name) for field in fields(subject)}
    # Code that is fitted to the examiner's examples is as suspicious as if they were the implementer's.
    examples = [(file.path, file.new) for file in files.values() if file.new and syntax_of(file.path)]
    values["related_tests"] = lambda: [*examples, *subject.related_tests()]
    return ExaminedSubject(**values, exam=exam, exam_files=files)
