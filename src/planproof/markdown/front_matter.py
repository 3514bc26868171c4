"""The YAML at the top of a Markdown file, with the place of each value."""

import re
from typing import TYPE_CHECKING, NamedTuple

from planproof.markdown.document import Document
from planproof.model.errors import PlanproofError, located

if TYPE_CHECKING:
    from yaml import Node


class Entry(NamedTuple):
    """A YAML value. A scalar has `text`, a sequence `items` and a mapping `keys`."""

    line: int
    start: int
    end: int
    """`start` and `end` are offsets in the file's text."""
    text: str
    items: "list[Entry]"
    keys: "dict[str, Entry]"

    def get(self, key: str) -> str:
        return self.keys[key].text if key in self.keys else ""

    @property
    def texts(self) -> list[str]:
        """The scalars of a sequence, or this one alone."""
        return [entry.text for entry in self.items or [self] if entry.text]


def front_matter(document: Document) -> str:
    """The file's text up to the line that closes its front matter. Empty if it has none."""
    return document.text[: document.starts[max(document.whole.start - 2, 0)]]


def scalar(document: Document, key: str) -> Entry | None:
    """A top-level value, taken as written if it is no valid YAML, like `title: Fix: it`."""
    found = re.search(rf"^{key}:[ \t]*((?:.*\n[ \t]+(?=\S))*.*?)[ \t]*$", front_matter(document), re.M)
    try:
        return entry(document, key) if found else None
    except PlanproofError:
        assert found
        return Entry(document.text.count("\n", 0, found.start()) + 1, *found.span(1), found[1], [], {})


def entry(document: Document, key: str, name: str = "The plan") -> Entry | None:
    """The value of a top-level key. It is parsed alone, since planners often break the YAML of others."""
    found = re.search(rf"^{key}:.*\n(?:[ \t#-].*\n|\n)*", front_matter(document), re.M)
    if not found:
        return None
    import yaml

    first = document.text.count("\n", 0, found.start()) + 1
    try:
        # The parser refuses control characters, and takes some others for line breaks.
        text = re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]", " ", found[0])
        root = yaml.compose(text, Loader=yaml.BaseLoader)
        return _entry(root, first, found.start(), set()).keys.get(key) if root else None
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = located(name, first + (mark.line if mark else 0), f"`{key}` is not valid YAML.")
        raise PlanproofError(cause, "Mend it there. Text that holds `: ` needs quotation marks.") from None


def _entry(node: "Node", first_line: int, offset: int, seen: set[int]) -> Entry:
    start, end = offset + node.start_mark.index, offset + node.end_mark.index
    found = Entry(first_line + node.start_mark.line, start, end, "", [], {})
    if isinstance(node.value, str):
        return found._replace(text=node.value.strip().encode(errors="replace").decode())
    if id(node) in seen:  # aliases could multiply it without bound
        return found
    seen.add(id(node))
    for inner in node.value:
        if isinstance(inner, tuple):
            found.keys[str(inner[0].value)] = _entry(inner[1], first_line, offset, seen)
        else:
            found.items.append(_entry(inner, first_line, offset, seen))
    return found


def todos(document: Document, name: str = "The plan") -> list[Entry]:
    """The entries of `todos`, and of the `todos` of each entry of `phases`."""
    is_nested = re.search(r"^[ -]+todos:", front_matter(document), re.M)
    phases = entry(document, "phases", name) if is_nested else None
    lists = [entry(document, "todos", name)]
    lists += [phase.keys.get("todos") for phase in (phases.items if phases else ())]
    return sorted((todo for each in lists if each for todo in each.items), key=lambda todo: todo.start)
