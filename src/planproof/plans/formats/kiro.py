"""Kiro: `.kiro/specs/<name>/tasks.md`. A task is a `- [ ] 2.` line with its `2.1` sub-tasks."""

import re
from bisect import bisect_right
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.blocks import Item
from planproof.markdown.document import Document, plain
from planproof.model.plan import Plan
from planproof.model.policy import Policy
from planproof.plans.formats.markdown_format import MarkdownFormat
from planproof.plans.formats.outline import Label, in_a_box, list_units, loose_units
from planproof.plans.inference.task_fields import inferred
from planproof.plans.locations import matching
from planproof.plans.ordering import Ids, chained
from planproof.plans.text.task_span import Unit

_TASK = re.compile(r"(?:\\?\*\s+)?(?:task )?([A-Z]?\d+[a-z]?(?:\.\d+)*)[.:)]?\*?\s+(?:\(P\)\s*)?", re.I)
_OPTIONAL = "A sub-task with `*` after its checkbox is optional."


class Kiro(MarkdownFormat):
    name = "kiro"
    policy = Policy(batch="phase", implied_order=True)

    def find(self, root: Path) -> list[Path]:
        return matching(root, ".kiro/specs/*/tasks.md")

    def claims(self, path: Path, text: str) -> bool:
        if path.name.lower() != "tasks.md":
            return False
        return ".kiro" in path.parts[-5:] or bool(re.search(r"^ *[-*] _Requirements?: \d", text, re.M))

    def siblings(self, root: Path, path: Path, document: Document) -> list[Path]:
        return [path.with_name(name) for name in ("requirements.md", "bugfix.md", "design.md")]

    def units(self, document: Document) -> list[Unit]:
        found: list[tuple[Item, Label]] = []
        for item in document.whole.boxes:
            text = plain(item.text.split("\n")[0])
            label = _TASK.match(text)
            if label and not in_a_box(item) and not (found and label[1].startswith(f"{found[-1][1][0]}.")):
                found.append((item, (label[1], text[label.end() :])))
        units = list_units(document, found)
        # Sub-tasks are often not indented, so a task runs on to the next one or to a heading.
        stops = sorted([*(unit.line for unit in units), document.whole.end])
        headings = [*(heading.line for heading in document.whole.headings), document.whole.end]
        for unit in units:
            after = document.between(unit.line, stops[bisect_right(stops, unit.line)]).boxes
            parts = [box for box in after if plain(box.text).lstrip("\\* ").startswith(f"{unit.id}.")]
            last = max((box.line for box in parts), default=unit.line)
            end = min(stops[bisect_right(stops, last)], headings[bisect_right(headings, last)])
            unit.body = document.between(unit.line, end)
            unit.boxes = [box for box in unit.body.boxes if box is unit.item or not _is_optional(box)]
        return units or loose_units(document)

    def understand(self, root: Path, plan: Plan, document: Document, units: list[Unit], ids: Ids) -> Plan:
        grouped = len({unit.phase for unit in units}) > 1
        tasks = [
            replace(
                task,
                phase=task.phase if grouped else f"{task.id}. {task.title}",
                status="running" if unit.item and unit.item.mark == "-" else task.status,
            )
            for unit, task in zip(units, plan.tasks, strict=True)
        ]
        plan = inferred(root, replace(plan, tasks=tuple(tasks)), units)
        optional = any(map(_is_optional, document.whole.boxes))
        context = f"{_OPTIONAL}\n\n{plan.context}".strip() if optional else plan.context
        return replace(plan, tasks=tuple(chained(plan.tasks)), context=context)


def _is_optional(box: Item) -> bool:
    return box.text.startswith(("* ", "\\* "))


FORMAT = Kiro()
