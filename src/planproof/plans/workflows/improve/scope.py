"""The files that a plan's Scope section lets the executor change."""

import re
from collections.abc import Iterator
from pathlib import Path

from planproof.markdown.document import Document, Section, plain
from planproof.plans.inference.paths import FileList, read_scope

_LEFT_ALONE = (
    r"out[- ]of[- ]scope|not in[- ]scope|read[- ]only|do not|don't|never|non-goals?|excluded|explicitly"
)
_CHANGED = r"in[- ]scope|delete|remove|modify|edit|update|create|add|new|files"
# As in `migrations/NN_events.sql`, whose number is not known yet.
_BLANK = re.compile(r"(?<![A-Za-z])\d*(?:NN+|XX+)(?![A-Za-z])")
_LABEL = re.compile(
    rf"(?:\*\*|__)(?P<bold>[^*]{{1,80}}?):?(?:\*\*|__)(?:\s*\([^()]*\))?[^:`\n]{{0,60}}?(?::|$)?\s*"
    rf"|(?P<bare>(?:{_LEFT_ALONE}|{_CHANGED})\b[^:`]{{0,80}}):\s*",
    re.I,
)


def scope_of(document: Document, root: Path, index: str) -> FileList:
    """The files that the plan lists, if any, without the index, which Planproof updates itself."""
    sections = document.whole.sections(r"(?:\d+\.\s*)?(?:scope|(?:files )?in[- ]scope)(?: \(.*\))?:?$")
    entries = (entry for section in sections[:1] for entry in _entries(section))
    scope = read_scope(entry for entry in entries if entry.count("`") != 2 or f"`{index}`" not in entry)
    files = [name for name in scope.files if name != index]
    # Authors drop the folder of a file that goes beside the one before it.
    inner = {part for name in files for part in name.split("/")[1:-1]}
    short = (name for name in files if "/" not in name or name.partition("/")[0] in inner)
    anywhere = [f"**/{name}" for name in short if not (root / name.partition("/")[0]).exists()]
    unnumbered = [_BLANK.sub("*", name) for name in files if _BLANK.search(name)]
    return FileList((*files, *anywhere, *unnumbered), scope.complete)


def _entries(section: Section) -> Iterator[str]:
    """What stands under a label for changes, or under none."""
    pieces = [(heading.line, f"**{plain(heading.text)}**", False) for heading in section.headings]
    pieces += [(table.line, row.cell(0), True) for table in section.tables for row in table.rows]
    pieces += [(fence.line, line, True) for fence in section.fences for line in fence.text.split("\n")]
    for paragraph in section.paragraphs:
        parts = re.split(rf"(?i)\s(?=\*\*(?:{_LEFT_ALONE}))|\n(?=(?:{_LEFT_ALONE})[^:\n]*:)", paragraph.text)
        pieces += [(paragraph.line, " ".join(part.split()), paragraph.item is not None) for part in parts]
    wanted = True
    for _, text, listed in sorted(pieces, key=lambda piece: piece[0]):
        label = _LABEL.match(text)
        name = (label["bold"] or label["bare"]) if label and "`" not in label[0] else ""
        rest = text[label.end() :].lstrip(": ") if label and name else text
        if re.search(_LEFT_ALONE, name, re.I):
            wanted = wanted and listed and bool(rest) and not re.search("scope", name, re.I)
        elif name and (
            re.match("in[- ]scope", name, re.I) or (not listed and re.match(_CHANGED, name, re.I))
        ):
            wanted = True
            yield rest
        elif wanted and (listed or "`" in text) and not re.match(_LEFT_ALONE, rest, re.I):
            yield text
