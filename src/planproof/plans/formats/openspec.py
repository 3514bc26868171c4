"""OpenSpec: `openspec/changes/<name>/tasks.md`. Every checkbox is a task, and each heading a group."""

import re
from pathlib import Path

from planproof.markdown.document import Document
from planproof.model.policy import Policy
from planproof.plans.formats.markdown_format import MarkdownFormat
from planproof.plans.text.loose_outline import criteria_lines, loose_spans
from planproof.plans.text.outline import Label, TaskSpan, list_spans

_NUMBER = re.compile(r"\*{0,2}(\d+[a-z]?(?:\.\d+[a-z]?)+|\d+(?=[.)]))[.):]?\*{0,2}\s+")


class OpenSpec(MarkdownFormat):
    policy = Policy(batch="phase", implied_order=True)
    places = ("openspec/changes/*/tasks.md",)

    def claims(self, path: Path, text: str) -> bool:
        in_changes = "openspec" in path.parts[-6:] and "changes" in path.parts[-5:]
        return path.name.lower() == "tasks.md" and (in_changes or path.with_name("proposal.md").is_file())

    def siblings(self, root: Path, path: Path, document: Document) -> list[Path]:
        specs = sorted(path.parent.glob("specs/**/*.md"))
        return [path.with_name("proposal.md"), path.with_name("design.md"), *specs]

    def spans(self, document: Document) -> list[TaskSpan]:
        criteria = criteria_lines(document)
        boxes = (box for box in document.whole.boxes if box.line not in criteria or _NUMBER.match(box.text))
        found = ((box, _label(box.text)) for box in boxes)
        return list_spans(document, found) or loose_spans(document)


def _label(text: str) -> Label:
    number = _NUMBER.match(text)
    return (number[1], text[number.end() :]) if number else ("", text)
