"""What a task says, apart from its id, its title and its ticks.

Commits keep a digest of this in their trailers, so a change here makes finished tasks look edited.
"""

import hashlib
import re
from functools import lru_cache
from pathlib import PurePosixPath

from planproof.model.plan import Task

_LIST_MARK = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(?:\[.\]\s*)?(?:\d+(?:\.\d+)+\.?\s)?")
_OPEN_BOX = re.compile(r"(?m)^\s*(?:[-*+]|\d+[.)])\s+\[ \]")
# These fields say when and how a task is carried out, and not what it is.
_HOW = re.compile(r"\W*(?:commit|depends on|dependencies|checkpoints|review|model|status)\W*:", re.I)
_NUMBERED = r"(?i:\b(?:tasks?|steps?|stor(?:y|ies)|requirements?|phases?))\W{1,3}\d+(?:(?:\.|, | and |-)\d+)*"
_WORD = re.compile(r"\w+|[^\w\s*`]")


def short_digest(*words: str, length: int = 8) -> str:
    return hashlib.sha256("\0".join(words).encode(errors="replace")).hexdigest()[:length]


def title_words(title: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(title.casefold().rstrip(" .:")))


def content_words(task: Task) -> tuple[str, ...]:
    """The words of the task's text, without references to task numbers. Empty if it is only a title."""
    words = _text_words(task.id, task.title, task.text)
    # Some formats keep the files in a field of their own, which the text does not repeat.
    return (*words, *(path for path in task.files or () if PurePosixPath(path).name not in task.text))


def content_digest(task: Task) -> str:
    return short_digest(*words) if (words := content_words(task)) else ""


def count_boxes(text: str) -> int:
    """Count the checkboxes in a task's text, in which none is ticked."""
    return len(_OPEN_BOX.findall(text))


@lru_cache(maxsize=256)
def _references(id_prefix: str) -> re.Pattern[str]:
    like_the_id = rf"|(?<![\w/.-]){re.escape(id_prefix)}\d+(?:\.\d+)*(?![\w/]|\.\w)" if id_prefix else ""
    return re.compile(_NUMBERED + like_the_id)


def _text_words(id: str, title: str, text: str) -> list[str]:
    lines = text.split("\n")
    own = title_words(title)
    if own and _LIST_MARK.match(lines[0]) and title_words(lines[0])[-len(own) :] == own:
        del lines[0]  # the task is a list entry, and this line has its id and title
    prefix = re.match(r"[^\W\d]+-?(?=\d)", id)
    references = _references(prefix[0] if prefix else "")
    said = (line[mark.end() :] if (mark := _LIST_MARK.match(line)) else line for line in lines)
    kept = (line for line in said if line.strip("-=*_ \t\r") and not _HOW.match(line))
    return _WORD.findall(references.sub("#", "\n".join(kept)))
