"""Backlog.md: `backlog/tasks/task-7 - Title.md`. The file is one task, and its checkboxes are criteria."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import Document, parse
from planproof.markdown.front_matter import front_matter, scalar
from planproof.model.display import one_line
from planproof.model.plan import Plan, Remark, Task
from planproof.plans.criteria import acceptance_criteria, with_criteria
from planproof.plans.formats.markdown_format import RecordedFormat
from planproof.plans.identity import digest_of, recognised
from planproof.plans.inference.task_fields import with_hints
from planproof.plans.ordering import Ids
from planproof.plans.records import text_of
from planproof.plans.subtasks import only_checked
from planproof.plans.text.loose_outline import whole_span
from planproof.plans.text.outline import TaskSpan
from planproof.plans.text.source import read_markdown, shown
from planproof.text.encoding import Edit, decode, patched

_DONE = "Done"
_STATUSES = ["To Do", "In Progress", _DONE]


class Backlog(RecordedFormat):
    places = ("backlog/tasks/* - *.md", ".backlog/tasks/* - *.md")

    def claims(self, path: Path, text: str) -> bool:
        is_placed = not {"backlog", ".backlog"}.isdisjoint(path.parts[-4:-1]) or " - " in path.name
        return is_placed and all(_text(parse(text), key) for key in ("id", "status"))

    def spans(self, document: Document) -> list[TaskSpan]:
        id = "-".join(one_line(_text(document, "id")).split()) or "1"
        span = whole_span(document, id, _text(document, "title"))
        span.line = 1  # the front matter is the task's too
        return [span]

    def digest(self, document: Document) -> str:
        head = front_matter(document)
        statusless = re.sub(r"(?m)^(?:status|updated_date):.*\n(?:[ \t]+\S.*\n)*", "", head)
        return digest_of(statusless, document.unmarked[len(head) :])

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        path, status = root / plan.path, _text(document, "status")
        statuses = _statuses(root, path)
        criteria = [re.sub(r"^#\d+\s+", "", text) for text in acceptance_criteria(document.whole)]
        task = with_criteria(with_hints(spans[0], plan.tasks[0]), criteria or [spans[0].title])
        # `mark` sees only the file, so the task carries the project's own word for "Done".
        word = None if _DONE in statuses else _done_status(statuses)
        if _is_done(path, document, statuses):
            return replace(plan, title=task.title, tasks=(replace(task, status="done", phase=word),))
        faults = list(_unmet_dependencies(root, path, document, statuses))
        if status.lower() not in map(str.lower, (*statuses, *_STATUSES)):
            mend = f"Set it to one of: {one_line(', '.join(statuses))}."
            line = next(n for n, text in enumerate(document.lines, start=1) if text.startswith("status:"))
            faults.append(
                Remark(f"The task has the unknown status “{one_line(status, 40)}”.", line, mend=mend)
            )
        is_met = task.status == "done"  # every box is ticked
        task = replace(task, status="pending", phase=word)
        task = only_checked(task) if is_met else task
        return replace(plan, title=task.title, tasks=(task,), faults=(*plan.faults, *faults))

    def mark(self, data: bytes, done: Sequence[Task]) -> bytes:
        data = super().mark(data, done)
        document = parse(decode(data))
        status = scalar(document, "status")
        if not status or not recognised(done, self.spans(document)):
            return data
        word = done[0].phase or _DONE
        return data if status.text == word else patched(data, [Edit(status.start, status.end, word)])


def _text(document: Document, key: str) -> str:
    found = scalar(document, key)
    return found.text if found else ""


def _statuses(root: Path, path: Path) -> list[str]:
    config = text_of(root, shown(root, path.parent.parent / "config.yml"))
    listed = scalar(Document(f"---\nconfig:\n{config}\n---\n", "config.yml"), "statuses")
    return (listed.texts if listed else []) or _STATUSES


def _done_status(statuses: list[str]) -> str:
    """The status of finished tasks. Columns that follow `Done` on a board hold work that is put off."""
    return next((status for status in statuses if status.lower() == _DONE.lower()), statuses[-1])


def _is_done(path: Path, document: Document, statuses: list[str]) -> bool:
    status = _text(document, "status").lower()
    return path.parent.name == "completed" or status in (_DONE.lower(), _done_status(statuses).lower())


def _unmet_dependencies(root: Path, path: Path, document: Document, statuses: list[str]) -> Iterator[Remark]:
    stated = scalar(document, "dependencies")
    names = {name.lower() for name in stated.texts} if stated else set()
    for other in sorted(path.parent.glob("* - *.md")) if names else ():
        name = other.name.partition(" - ")[0]
        is_needed = name.lower() in names and other != path
        if stated and is_needed and not _is_done(other, read_markdown(root, other), statuses):
            text = f"This task depends on {name}, which is not done."
            yield Remark(text, stated.line, mend="Run that task first, and merge its branch.")
