"""JSON plans: errors with their line, and changes that leave the rest of the text alone."""

import json
import re
from bisect import bisect_left
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from planproof.model.errors import PlanproofError, located
from planproof.text.encoding import Edit

MAX_NESTING = 40
"""How deep objects and arrays may lie within each other."""

Key = str | int
_DECODER = json.JSONDecoder(strict=False)
_GAP = re.compile(r"[\s,:]*")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]')
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class _Member(NamedTuple):
    key: int
    """Where its key begins; for an array's element, the same as `start`."""
    start: int
    end: int


class JsonFile:
    """A JSON file that knows where each value lies. A place in `value` is a path of keys and indexes."""

    def __init__(self, text: str, name: str = "The plan") -> None:
        self.text, self.name = text, name
        self._members: dict[int, dict[Key, _Member]] = {}
        self._refuse_deep_nesting()
        try:
            self.value: Any = _DECODER.decode(text)
        except json.JSONDecodeError as error:
            cause = located(name, error.lineno, f"not valid JSON: {error.msg} (column {error.colno}).")
            raise PlanproofError(cause, "Mend it there. JSON has no comments or trailing commas.") from None
        except ValueError:
            raise PlanproofError(f"{name}: a number is too long to read.", "Shorten it.") from None
        if "\\ud" in text.lower():  # half an emoji could be neither stored nor printed
            self.value = _DECODER.decode(_LONE_SURROGATE.sub("?", json.dumps(self.value, ensure_ascii=False)))

    def line(self, *path: Key) -> int:
        """The line of this place, or of the nearest one around it that exists."""
        return self._line_at(self._locate(path).key)

    def error(self, path: tuple[Key, ...], text: str, mend: str) -> PlanproofError:
        return PlanproofError(located(self.name, self.line(*path), text), mend)

    def assign(self, path: tuple[Key, ...], values: Mapping[str, Any]) -> list[Edit]:
        """Edits that set these keys of the object at `path`. New keys go last, in the object's own layout."""
        owner = self._locate(path)
        members = self._children(owner)
        edits = [
            Edit(members[key].start, members[key].end, self._dumped(value, members[key]))
            for key, value in values.items()
            if key in members and _DECODER.raw_decode(self.text, members[key].start)[0] != value
        ]
        new = [(f"{json.dumps(key)}: ", value) for key, value in values.items() if key not in members]
        return edits + self._added(owner, new)

    def append(self, path: tuple[Key, ...], values: list[Any]) -> list[Edit]:
        """Edits that add elements to the array at `path`."""
        return self._added(self._locate(path), [("", value) for value in values])

    def _added(self, owner: _Member, entries: list[tuple[str, Any]]) -> list[Edit]:
        if not entries:
            return []
        last = max(self._children(owner).values(), default=None)
        if last is None:
            text = ", ".join(key + json.dumps(value, ensure_ascii=False) for key, value in entries)
            return [Edit(owner.start + 1, owner.start + 1, text)]
        indent = self._indent(last)
        gap = ", " if indent is None else f",\n{indent}"
        return [Edit(last.end, last.end, "".join(gap + key + self._dumped(v, last) for key, v in entries))]

    def _indent(self, member: _Member) -> str | None:
        """The indentation of a member, or None if it does not begin its line."""
        start = member.key
        while start and self.text[start - 1] in " \t":
            start -= 1
        return self.text[start : member.key] if self.text[start - 1 : start] == "\n" else None

    def _dumped(self, value: Any, beside: _Member) -> str:
        indent = self._indent(beside)
        if indent is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=2).replace("\n", "\n" + indent)

    def _locate(self, path: tuple[Key, ...]) -> _Member:
        start = self._skip(0)
        place = _Member(start, start, len(self.text))
        for key in path:
            members = self._children(place)
            if key not in members:
                break
            place = members[key]
        return place

    def _children(self, owner: _Member) -> dict[Key, _Member]:
        if owner.start in self._members:
            return self._members[owner.start]
        members = self._members[owner.start] = {}
        opener = self.text[owner.start]
        position = self._skip(owner.start + 1)
        while opener in "[{" and self.text[position] not in "]}":
            key, start = len(members), position
            if opener == "{":
                key, after = _DECODER.raw_decode(self.text, position)
                start = self._skip(after)
            end = _DECODER.raw_decode(self.text, start)[1]
            members[key] = _Member(position, start, end)
            position = self._skip(end)
        return members

    def _skip(self, position: int) -> int:
        gap = _GAP.match(self.text, position)
        return gap.end() if gap else position

    @cached_property
    def _newlines(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    def _line_at(self, offset: int) -> int:
        return bisect_left(self._newlines, offset) + 1

    def _refuse_deep_nesting(self) -> None:
        depth = 0
        for found in _STRING_OR_BRACKET.finditer(self.text):
            character = self.text[found.start()]
            depth += (character in "[{") - (character in "]}")
            if depth > MAX_NESTING:
                text = f"nested deeper than the limit of {MAX_NESTING} levels."
                raise PlanproofError(located(self.name, self._line_at(found.start()), text), "Flatten it.")


parse_json = lru_cache(maxsize=2)(JsonFile)
"""A `JsonFile` that callers must not change. It is kept, since every format asks about a text in turn."""
