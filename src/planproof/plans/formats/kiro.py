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
from planproof.plans.ordering import Ids
from planproof.plans.text.loose_outline import loose_spans
from planproof.plans.text.outline import Label, TaskSpan, in_a_box, list_spans

_TASK = re.compile(r"(?:\\?\*\s+)?(?:task )?([A-Z]?\d+[a-z]?(?:\.\d+)*)[.:)]?\*?\s+(?:\(P\)\s*)?", re.I)
_OPTIONAL = "A sub-task with `*` after its checkbox is optional."


class Kiro(MarkdownFormat):
    policy = Policy(batch="phase", implied_order=True)
    places = (".kiro/specs/*/tasks.md",)

    def claims(self, path: Path, text: str) -> bool:
        if path.name.lower() != "tasks.md":
            return False
        return ".kiro" in path.parts[-5:] or bool(re.search(r"^ *[-*] _Requirements?: \d", text, re.M))

    def siblings(self, root: Path, path: Path, document: Document) -> list[Path]:
        return [path.with_name(name) for name in ("requirements.md", "bugfix.md", "design.md")]

    def spans(self, document: Document) -> list[TaskSpan]:
        found: list[tuple[Item, Label]] = []
        for item in document.whole.boxes:
            text = plain(item.text.split("\n")[0])
            label = _TASK.match(text)
            if label and not in_a_box(item) and not (found and label[1].startswith(f"{found[-1][1][0]}.")):
                found.append((item, (label[1], text[label.end() :])))
        spans = list_spans(document, found)
        # Sub-tasks are often not indented, so a task runs on to the next one or to a heading.
        stops = sorted([*(span.line for span in spans), document.whole.end])
        headings = [*(heading.line for heading in document.whole.headings), document.whole.end]
        for span in spans:
            after = document.between(span.line, stops[bisect_right(stops, span.line)]).boxes
            parts = [box for box in after if plain(box.text).lstrip("\\* ").startswith(f"{span.id}.")]
            last = max((box.line for box in parts), default=span.line)
            end = min(stops[bisect_right(stops, last)], headings[bisect_right(headings, last)])
            span.body = document.between(span.line, end)
            span.boxes = [box for box in span.body.boxes if box is span.item or not _is_optional(box)]
        return spans or loose_spans(document)

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        grouped = len({span.phase for span in spans}) > 1
        tasks = [
            replace(
                task,
                phase=task.phase if grouped else f"{task.id}. {task.title}",
                status="running" if span.item and span.item.mark == "-" else task.status,
            )
            for span, task in zip(spans, plan.tasks, strict=True)
        ]
        plan = super().interpret(root, replace(plan, tasks=tuple(tasks)), document, spans, ids)
        optional = any(map(_is_optional, document.whole.boxes))
        context = f"{_OPTIONAL}\n\n{plan.context}".strip() if optional else plan.context
        return replace(plan, context=context)


def _is_optional(box: Item) -> bool:
    return box.text.startswith(("* ", "\\* "))
