"""Cursor: `.cursor/plans/*.plan.md`. The front matter's `todos` are the tasks, and the body their design."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import Document, Section, parse
from planproof.markdown.front_matter import Entry, front_matter, scalar, todos
from planproof.model.display import one_line
from planproof.model.plan import Plan, Remark, Status, Task
from planproof.model.policy import Policy
from planproof.plans.criteria import acceptance_criteria, with_closing_criteria, with_criteria
from planproof.plans.formats.markdown_format import RecordedFormat
from planproof.plans.identity import digest_of, recognised
from planproof.plans.inference.paths import paths_in
from planproof.plans.inference.task_kinds import is_an_order, kind_of, only_looks, with_kinds
from planproof.plans.ordering import Ids, chained
from planproof.plans.subtasks import with_dependencies
from planproof.plans.text.outline import TaskSpan
from planproof.text.encoding import Edit, decode, patched

_STATUSES: dict[str, Status] = {
    "": "pending",
    "pending": "pending",
    "in_progress": "running",
    "completed": "done",
    "done": "done",
    "cancelled": "skipped",
}


class Cursor(RecordedFormat):
    policy = Policy(implied_order=True)
    places = (".cursor/plans/*.plan.md",)

    def claims(self, path: Path, text: str) -> bool:
        """Whether it has todos. One that has none is read like any plan that an agent wrote."""
        return "todos:" in text and path.suffix.lower() == ".md" and bool(todos(parse(text), path.name))

    def spans(self, document: Document) -> list[TaskSpan]:
        spans = []
        for place, todo in enumerate(todos(document), start=1):
            id = "-".join(one_line(todo.get("id")).split()) or str(place)
            lines = document.text[todo.start : todo.end].rstrip(" \n-").count("\n") + 1
            body = document.between(todo.line, todo.line + lines)
            spans.append(TaskSpan(id, one_line(_content(todo)) or id, todo.line, body, []))
        return spans

    def digest(self, document: Document) -> str:
        head = front_matter(document)
        statusless = re.sub(r"""\bstatus:[ \t]*["']?[\w-]*["']?,?""", "", head)
        return digest_of("".join(statusless.split()), document.unmarked[len(head) :])

    def not_work(self, document: Document) -> list[Section]:
        """The design's numbered headings, which need not match the todos."""
        return [document.between(heading.line, heading.line + 1) for heading in document.whole.headings]

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        pairs = list(zip(plan.tasks, todos(document), strict=True))
        read = [_task(task, todo) for task, todo in pairs]
        tasks = with_kinds(
            read, [kind_of(task, [], under=_name(task)) or "change" for task in read], batched=False
        )
        stated = [(task, todo.keys["dependencies"]) for task, todo in pairs if "dependencies" in todo.keys]
        needs = [(task.id, name, names.line) for task, names in stated for name in names.texts]
        name, overview = (scalar(document, key) for key in ("name", "overview"))
        plan = replace(
            plan,
            title=one_line(name.text) if name else plan.title,
            tasks=with_closing_criteria(tasks, acceptance_criteria(document.whole)),
            context=f"{overview.text if overview else ''}\n\n{plan.context}".strip(),
            faults=(*plan.faults, *(_unknown_status(todo) for _, todo in pairs if not _status(todo))),
        )
        return _in_order(with_dependencies(plan, needs))

    def mark(self, data: bytes, done: Sequence[Task]) -> bytes:
        document = parse(decode(data))
        spans = self.spans(document)
        finished = {id(span) for span in recognised(done, spans)}
        listed = (todo for span, todo in zip(spans, todos(document), strict=True) if id(span) in finished)
        return patched(data, [_completed(document, todo) for todo in listed if _is_to_mark(todo)])


def _content(todo: Entry) -> str:
    return todo.get("content") or todo.get("title") or todo.text


def _status(todo: Entry) -> Status | None:
    return _STATUSES.get(todo.get("status").lower().replace("-", "_"))


def _task(task: Task, todo: Entry) -> Task:
    text = _content(todo)
    task = replace(task, text=text, status=_status(todo) or "pending", hints=paths_in(text))
    is_a_check = only_looks(_name(task)) and not is_an_order(text)
    return with_criteria(replace(task, may_change_nothing=is_a_check), [text])


def _name(task: Task) -> str:
    """The words of a todo's id, like `manual-qa`, which often say better than its content what it is for."""
    return task.id.replace("-", " ")


def _in_order(plan: Plan) -> Plan:
    """Chain the todos in the file's order, as few state all that they need, unless one needs a later one."""
    places = {task.id: place for place, task in enumerate(plan.tasks)}
    looks_ahead = any(places[name] > places[task.id] for task in plan.tasks for name in task.depends_on)
    return replace(plan, policy=Policy()) if looks_ahead else replace(plan, tasks=tuple(chained(plan.tasks)))


def _unknown_status(todo: Entry) -> Remark:
    text = f"This todo has the unknown status “{one_line(todo.get('status'), 40)}”."
    return Remark(text, todo.keys["status"].line, mend="Set it to pending, completed or cancelled.")


def _is_to_mark(todo: Entry) -> bool:
    """Whether it is not done yet, and has room for a status: a bare string has none."""
    return bool(todo.keys) and _status(todo) != "done"


def _completed(document: Document, todo: Entry) -> Edit:
    if status := todo.keys.get("status"):
        return Edit(status.start, status.end, "completed" if status.end > status.start else " completed")
    if document.text[todo.start] == "{":
        return Edit(todo.start + 1, todo.start + 1, " status: completed, ")
    indent = " " * (todo.start - document.starts[todo.line - 1])
    return Edit(todo.start, todo.start, f"status: completed\n{indent}")
