"""The place of one task in a Markdown plan."""

from dataclasses import dataclass

from planproof.markdown.blocks import Item
from planproof.markdown.document import Section
from planproof.model.plan import Task


@dataclass(slots=True)
class TaskSpan:
    id: str
    """As written."""
    title: str
    line: int
    body: Section
    """All that is said under the title."""
    boxes: list[Item]
    """Ticked when the task lands. It is done when its own box is ticked or, having none, all of these."""
    phase: str | None = None
    item: Item | None = None
    """The list entry that it is, unless it is a heading."""
    under: str = ""
    """The title of the heading right above that entry."""

    def task(self, id: str) -> Task:
        own = [self.item] if self.item and self.item.mark else self.boxes
        done = bool(own) and all(box.ticked for box in own)
        text = self.body.text
        return Task(id, self.title, text, self.line, "done" if done else "pending", phase=self.phase)
