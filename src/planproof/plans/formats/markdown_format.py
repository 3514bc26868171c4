"""The base of the Markdown formats: a plan is its tasks, and the text around them is their context."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.blocks import Item
from planproof.markdown.document import Document, Section, parse
from planproof.model.content import count_boxes
from planproof.model.errors import PlanproofError
from planproof.model.plan import Plan, Remark, Task
from planproof.model.policy import Policy
from planproof.plans.accounting import accounted
from planproof.plans.format import Format
from planproof.plans.identity import counterparts, digest_of, plan_name
from planproof.plans.inference.instructions import CLOSING, closing_checks
from planproof.plans.inference.task_fields import inferred
from planproof.plans.ordering import Ids, chained
from planproof.plans.orphaned_work import hidden_tasks
from planproof.plans.subtasks import with_subtasks
from planproof.plans.text.loose_outline import loose_spans, whole_span
from planproof.plans.text.outline import TaskSpan, labelled, task_headings
from planproof.plans.text.source import read_documents, shown
from planproof.text.encoding import Edit, decode, patched

_OPEN_BOX = re.compile(r"\[(?:\s{0,2}|[-~/!?>])\]")


class MarkdownFormat(Format):
    tick_mark = "x"
    task_words: tuple[str, ...] = ("task",)
    policy = Policy()
    lists_files = False
    """A task may have a `Files` list, which is its scope."""
    ticks_steps = True
    """The planner ticks a finished task's steps as well as the task."""

    def spans(self, document: Document) -> list[TaskSpan]:
        """Where each task lies. By default under a heading like `Task 1:`, or else in any outline."""
        return task_headings(document, labelled(*self.task_words)) or loose_spans(document)

    def spans_at(self, path: Path, document: Document) -> list[TaskSpan]:
        """The same, for a format in which the file's folder matters. It may only choose `whole_span`."""
        return self.spans(document)

    def digest(self, document: Document) -> str:
        """A hash that stays the same as progress is recorded."""
        return digest_of(document.unmarked)

    def not_work(self, document: Document) -> list[Section]:
        """The parts of the file that the format itself keeps for criteria and notes."""
        return []

    def verification(self, document: Document, spans: list[TaskSpan]) -> list[Section]:
        """The parts after the last task that say how to verify the whole plan."""
        end = spans[-1].body.end if spans else document.whole.end
        return document.between(end, document.whole.end).sections(CLOSING)

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        """Complete a plan whose tasks have only their id, title, text and status.

        By default with what their prose implies, and with each task waiting for the one before it.
        """
        plan = inferred(root, plan, spans, scoped=self.lists_files)
        return replace(plan, tasks=tuple(chained(plan.tasks)))

    def siblings(self, root: Path, path: Path, document: Document) -> list[Path]:
        """The spec and design files that may lie beside the plan."""
        return []

    def read(self, root: Path, path: Path, text: str) -> Plan:
        name = shown(root, path)
        document = parse(text, name)
        spans = self.spans_at(path, document)
        closing = self.verification(document, spans)
        ids = Ids([span.id for span in spans], [span.line for span in spans])
        siblings = read_documents(root, path, self.siblings(root, path, document))
        plan = Plan(
            path=name,
            format=self.name,
            name=plan_name(root, path),
            digest=self.digest(document),
            tasks=tuple(span.task(id) for span, id in zip(spans, ids.ids, strict=True)),
            title=re.sub(r"^(?:implementation plan|plan|tasks)\s*[:—–-]\s+", "", document.title, flags=re.I),
            context="\n\n".join(filter(None, [*_around(document, spans), siblings.text])),
            acceptance=closing_checks(closing),
            documents=(name, *siblings.paths),
            policy=self.policy,
            warnings=(*ids.warnings, *siblings.warnings),
            faults=tuple(hidden_tasks(document, spans)),
        )
        plan = self.interpret(root, plan, document, spans, ids)
        plan = replace(plan, warnings=(*plan.warnings, *_unchecked(plan, closing)))
        plan = with_subtasks(replace(plan, faults=(*plan.faults, *ids.faults)), spans, ids)
        return accounted(plan, document, spans, self.not_work(document), ticks_steps=self.ticks_steps)

    def mark(self, data: bytes, done: Sequence[Task]) -> bytes:
        text = decode(data)
        if not _OPEN_BOX.search(text):
            return data
        document = parse(text)
        pairs = counterparts(done, self.spans(document)) or counterparts(done, [whole_span(document)])
        boxes = dict.fromkeys(
            box
            for task, span in pairs
            for box in _boxes_of(task, span)
            if not box.ticked
            and (box is span.item or task.kind == "manual" or box not in span.steps_for_a_person)
        )
        return patched(data, [Edit(*box.box, self.tick_mark) for box in boxes])


class RecordedFormat(MarkdownFormat):
    """A format that keeps status in more than checkboxes, which its `digest` leaves out."""

    def is_status_edit(self, old: bytes, new: bytes) -> bool:
        try:
            return self.digest(parse(decode(old))) == self.digest(parse(decode(new)))
        except PlanproofError:
            return False


def _unchecked(plan: Plan, closing: list[Section]) -> list[Remark]:
    """A warning if nothing of the closing verification is run. Its open boxes are listed in any case."""
    unread = [section for section in closing if section.text and not section.boxes]
    if plan.acceptance or not unread or all(task.status in ("done", "skipped") for task in plan.tasks):
        return []
    text = "No test, linter or build is recognised in this verification, so none of it is checked."
    return [Remark(text, unread[0].line, mend="Check it yourself after the run.")]


def _boxes_of(task: Task, span: TaskSpan) -> list[Item]:
    """The boxes that were part of the task when it was carried out, and not added since."""
    if count_boxes(span.body.text) <= count_boxes(task.text):
        return span.boxes
    known, boxes = Counter(map(str.strip, task.text.split("\n"))), []
    for box in span.boxes:
        line = span.body.document.unmarked_lines[box.line - 1].strip()
        known[line] -= 1
        if known[line] >= 0 and box is not span.item:  # its own box would speak for the new ones too
            boxes.append(box)
    return boxes


def _around(document: Document, spans: list[TaskSpan]) -> Iterator[str]:
    """The text outside every task, but for headings that had only tasks beneath them."""
    start = document.whole.start
    for end, after in [*((span.line, span.body.end) for span in spans), (document.whole.end, 0)]:
        if start < end:
            lines = document.between(start, end).text.split("\n")
            if any(line.strip(" -") and not line.startswith("#") for line in lines):
                yield "\n".join(lines)
        start = max(start, after)
