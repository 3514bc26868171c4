"""Accounts for all that looks like open work in a Markdown plan, whichever format it has.

Each open checkbox, task-like heading, `<task>` element and front-matter todo is part of an open task, or is
*set aside* as a criterion or a note, or is *unplaced*. A plan with anything unplaced never ends as done.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec.structs import replace

from planproof.markdown.blocks import Heading, Item
from planproof.markdown.document import Document, Section, plain
from planproof.markdown.front_matter import todos
from planproof.model.display import counted, one_line
from planproof.model.plan import Plan, Remark, Task
from planproof.plans.inference.risky_requests import consents
from planproof.plans.inference.task_kinds import is_an_order, is_by_hand, only_looks
from planproof.plans.text.loose_outline import ACCEPTANCE, NOT_WORK, SERIES
from planproof.plans.text.outline import TaskSpan, labelled

# A box also counts where Markdown sees none: in a heading, a table or a quotation, or with no bullet.
_OPEN_BOX = re.compile(r"(?:[\s>#]*(?:(?:[-*+]|\d+[.)])\s*)?|\s*\|(?:.*\|)?\s*)(?:\[ \]|☐)(?![(\[])(.*)")
_OTHER_MARK = re.compile(r"(\[(?!\d+\])[^\[\]:`]{1,12}\])\s+(\W{0,2}(?:task )?[a-z]?\d)?", re.I)
_DONE_MARK = re.compile(r"\[(?:x|done)\]|✅", re.I)
_TASK = labelled("task")
_MAKE_A_TASK = "Write it like the other tasks, or tick it, or move it under a heading like `## Notes`."


def accounted(
    plan: Plan,
    document: Document,
    spans: Sequence[TaskSpan],
    not_work: Sequence[Section] = (),
    *,
    ticks_steps: bool = True,
) -> Plan:
    """The plan with its unplaced work, what is set aside, and the risky requests of what is left to do.

    `spans` has the place of each listed task. `not_work` and `ticks_steps` are as in `MarkdownFormat`.
    """
    account = _Account(plan, document, spans, not_work, ticks_steps)
    for line, text, item in _open_boxes(document):
        account.add_box(line, text, item)
    account.add_unknown_marks()
    account.add_headings()
    account.add_elements()
    asked = consents(document.text, ci=plan.policy.screen_ci)
    waived = [remark for remark in asked if account.is_finished(remark.line or 0)]
    warned = {remark.line for remark in plan.warnings}
    return replace(
        plan,
        tasks=tuple(with_unchecked(task, account.by_hand.get(task.id, [])) for task in plan.tasks),
        consents=(*plan.consents, *(remark for remark in asked if remark not in waived)),
        waived=tuple(waived),
        warnings=(*plan.warnings, *islice(account.marked_headings(), 1)),
        unplaced=tuple(sorted((*plan.unplaced, *account.unplaced), key=lambda remark: remark.line or 0)),
        set_aside=tuple(remark for remark in account.set_aside if remark.line not in warned),
    )


def why_unfinished(plan: Plan) -> str:
    """What a run says in place of "done" when its plan has unplaced work."""
    named = [f"line {remark.line}: {remark.text} {remark.mend}" for remark in plan.unplaced[:5]]
    more = ["`planproof show` lists the rest."] if plan.unplaced[5:] else []
    opening = f"{plan.path} has {counted(len(plan.unplaced), 'open item')} that no task covers."
    return "\n".join(filter(None, [f"{opening} Mend it, and run it again.", *named, *more, plan.unfinished]))


def open_in_finished(task: Task, text: str, line: int) -> Remark:
    said = f"{_quoted(text)} is open, but task {task.id} is recorded as done."
    return Remark(said, line, mend="Reopen the task to have it done, or mark this as done too.")


def left_for_a_person(text: str, line: int) -> Remark:
    return Remark(f"{_quoted(text)} needs a person, so it stays open.", line)


def with_unchecked(task: Task, steps: list[Remark]) -> Task:
    """The task with these steps for a person, which its result then shows as unchecked."""
    known = {remark.line for remark in task.criteria}
    new = [step for step in steps if step.line not in known]
    return replace(task, criteria=(*task.criteria, *new)) if new else task


def _quoted(text: str) -> str:
    return f"“{one_line(plain(text), 56)}”"


def _open_boxes(document: Document) -> Iterator[tuple[int, str, Item | None]]:
    boxes = {box.line: box for box in document.whole.boxes}
    for line, text in document.text_lines:
        if box := boxes.get(line):
            yield from [] if box.ticked else [(line, box.text, box)]
        elif ("[ ]" in text or "☐" in text) and (found := _OPEN_BOX.match(text)):
            yield line, found[1].strip(" |") or text, None


class _Account:
    def __init__(
        self,
        plan: Plan,
        document: Document,
        spans: Sequence[TaskSpan],
        not_work: Sequence[Section],
        ticks_steps: bool,
    ) -> None:
        self.unplaced: list[Remark] = []
        self.set_aside: list[Remark] = []
        self.by_hand: dict[str, list[Remark]] = {}
        """The steps that only a person can take, by their task's id."""
        self._document, self._spans, self._ticks_steps = document, spans, ticks_steps
        self._faults = {fault.line for fault in plan.faults}
        self._tasks = [task for task in plan.tasks if task.listed]
        self._own_boxes = {span.boxes[0] for span in spans if span.boxes}
        self._starts = [span.line for span in spans]
        self._names = {
            name.lower() for span in spans for name in (span.id, span.id.partition(".")[0], span.title)
        }
        self._not_work = {line for section in not_work for line in range(section.line, section.end)}
        self._headings: dict[int, list[Heading]] = {}
        for heading in (heading for heading in document.blocks.headings if heading.level > 1):
            for line in range(heading.line, heading.end):
                self._headings.setdefault(line, []).append(heading)
        # A label such as `**Done when:**` speaks for the list beneath it.
        for paragraph in document.blocks.paragraphs:
            if _names_no_work(plain(paragraph.text.rpartition("\n")[2][:80]).rstrip(":")):
                items = document.whole.following(paragraph)[0]
                self._not_work.update(line for item in items for line in range(item.line, item.end))

    def is_finished(self, line: int) -> bool:
        owner = self._owner(line)
        return owner is not None and owner[1].status in ("done", "skipped")

    def add_box(self, line: int, text: str, item: Item | None) -> None:
        if owner := self._owner(line):
            self._add_step(*owner, line, text, item)
        elif item in self._own_boxes:
            return
        elif self._is_work(line, text):
            self.unplaced.append(Remark(f"{_quoted(text)} is part of no task.", line, mend=_MAKE_A_TASK))
        else:
            self.set_aside.append(Remark(_quoted(text), line))

    def add_unknown_marks(self) -> None:
        """Account for entries like `- [WIP] Add labels` that stand among checkboxes, or have a task's id."""
        whole = self._document.whole
        odd = [
            (item, mark) for item in whole.items if not item.mark and (mark := _OTHER_MARK.match(item.text))
        ]
        checklists = {self._list_of(box) for box in whole.boxes} if odd else set()
        for item, mark in odd:
            owner = self._owner(item.line)
            is_box = mark[2] or self._list_of(item) in checklists or (item.parent and item.parent.mark)
            if not is_box or (owner and owner[1].status != "done"):
                continue
            if self._is_declared_no_work(item.line):
                self.set_aside.append(Remark(_quoted(item.text), item.line))
            else:
                text = f"{_quoted(item.text)} has the unknown mark {one_line(mark[1])}."
                self.unplaced.append(Remark(text, item.line, mend="Write [ ] to have it done, or else [x]."))

    def add_headings(self) -> None:
        """Account for headings that hold no work, but are called a task or numbered like one."""
        headings = [h for h in self._document.blocks.headings if h.level > 1 or h.line in self._starts[:1]]
        labels = [(heading, SERIES.match(plain(heading.text))) for heading in headings]
        held = [(h.level, label) for h, label in labels if label and self._holds_tasks(h)]
        words = {(level, label["word"].lower()) for level, label in held}
        numbers = {label["number"] for _, label in held}
        by_heading = any(span.item is None for span in self._spans)
        for heading, label in labels:
            line, title = heading.line, plain(heading.text)
            is_group = self._holds_tasks(heading)
            if self._owner(line) or line in self._faults:
                continue
            is_next = (
                label and (heading.level, label["word"].lower()) in words and label["number"] not in numbers
            )
            is_task = (_TASK(title) or ("",))[0] or (by_heading and is_next)
            boxes = self._document.under(heading).boxes if is_task and not is_group else []
            if not is_task or boxes or self._repeats_a_task(title):
                continue
            if is_group or self._is_declared_no_work(line):
                self.set_aside.append(Remark(f"The heading {_quoted(title)}", line))
            else:
                text = f"The heading {_quoted(title)} looks like a task, but is not read as one."
                mend = "Write it like the other tasks. If it is no work, drop its number."
                self.unplaced.append(Remark(text, line, mend=mend))

    def marked_headings(self) -> Iterator[Remark]:
        """Warnings of numbered headings that are marked as finished, although their task is open."""
        for heading in self._document.blocks.headings:
            mark = _DONE_MARK.search(heading.text)
            owner = self._owner(heading.line) if mark and re.search(r"\d", heading.text) else None
            if mark and owner and not self.is_finished(heading.line):
                text = f"The mark {mark[0]} in a heading is not read as a status: task {owner[1].id} is open."
                yield Remark(
                    text, heading.line, mend="Take finished work out of the plan, or tick its boxes."
                )

    def add_elements(self) -> None:
        """Account for `<task>` elements and front-matter todos, in a format that has none."""
        lines = self._document.text_lines if "<task" in self._document.text else ()
        found = [(line, "<task> element") for line, text in lines if re.match(r"\s*<task[\s>]", text)]
        listed = todos(self._document) if "todos:" in self._document.text else []
        found += [
            (each.line, "todo") for each in listed if each.get("status") not in ("completed", "cancelled")
        ]
        for line, what in found:
            owner = self._owner(line)
            if not owner or (owner[1].status == "done" and line != owner[0].line):
                mend = "Write it like the other tasks, or remove it."
                self.unplaced.append(Remark(f"This {what} is not read as a task.", line, mend=mend))

    def _add_step(self, span: TaskSpan, task: Task, line: int, text: str, item: Item | None) -> None:
        """Account for an open box within a task."""
        if line == span.line and task.status != "done":
            return
        if (item in span.steps_for_a_person if item else is_by_hand(text)) and task.kind != "manual":
            self.by_hand.setdefault(task.id, []).append(Remark(one_line(plain(text)), line))
            self.set_aside.append(left_for_a_person(text, line))
        elif task.status == "done":
            # A record elsewhere outranks the boxes. An optional box is not among `span.boxes`.
            is_due = span.item is not None and item in span.boxes and not self._is_declared_no_work(line)
            if is_due and (self._ticks_steps or any(box.ticked for box in span.boxes[1:])):
                self.unplaced.append(open_in_finished(task, text, line))
            else:
                self.set_aside.append(Remark(f"{_quoted(text)}, in the finished task {task.id}", line))

    def _is_work(self, line: int, text: str) -> bool:
        """Whether an open box outside every task may ask for work. In doubt it does."""
        is_quoted = self._document.lines[line - 1].lstrip().startswith(">")
        if is_quoted or self._is_declared_no_work(line) or self._repeats_a_task(text):
            return False
        heading = self._headings[line][-1] if line in self._headings else None
        if heading is None or self._holds_tasks(heading) or is_an_order(text) or _TASK(plain(text)):
            return True
        title = plain(heading.text)
        return not (only_looks(title) or NOT_WORK.match(title) or "checklist" in title.lower())

    def _is_declared_no_work(self, line: int) -> bool:
        around = (h for h in self._headings.get(line, ()) if not self._holds_tasks(h))
        return line in self._not_work or any(_names_no_work(plain(heading.text)) for heading in around)

    def _repeats_a_task(self, text: str) -> bool:
        """Whether it names one of the tasks, as an entry in a table of contents does."""
        text = plain(text).lower()
        label = _TASK(text) or ((found := SERIES.match(text)) and ("", found["title"])) or ("", text)
        return not self._names.isdisjoint(label)

    def _owner(self, line: int) -> tuple[TaskSpan, Task] | None:
        place = bisect_right(self._starts, line) - 1
        is_within = place >= 0 and line < self._spans[place].body.end
        return (self._spans[place], self._tasks[place]) if is_within else None

    def _holds_tasks(self, heading: Heading) -> bool:
        return bisect_left(self._starts, heading.line) < bisect_left(self._starts, heading.end)

    def _list_of(self, item: Item) -> tuple[Item | None, int]:
        """What the entries of one list share: their parent, and the line of their heading."""
        return item.parent, self._headings[item.line][-1].line if item.line in self._headings else 0


def _names_no_work(title: str) -> bool:
    """Whether a title declares criteria or notes. A list under `Testing` may as well be tests to write."""
    return bool((NOT_WORK.match(title) and "test" not in title.lower()) or ACCEPTANCE.match(title))
