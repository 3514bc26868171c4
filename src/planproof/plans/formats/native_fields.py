"""The fields of a native task."""

import re
from difflib import get_close_matches
from functools import lru_cache
from itertools import takewhile
from typing import Any, Literal, get_args

from msgspec.structs import replace

from planproof.markdown.blocks import Field
from planproof.markdown.document import code_spans
from planproof.model.display import one_line
from planproof.model.errors import PlanproofError, located
from planproof.model.plan import Check, Remark, Task
from planproof.model.policy import Checkpoints, ReviewMode, TestsMode
from planproof.plans.inference.checks import fenced_commands, stated_checks
from planproof.plans.inference.paths import is_path, paths_in, read_scope
from planproof.plans.ordering import Ids
from planproof.plans.text.outline import TaskSpan

_NAMES = ("files", "depends on", "tests", "changes tests", "verify", "run", "checkpoints", "review", "commit")
FIELDS = {name: name for name in (*_NAMES, "model", "examine")} | {
    "file": "files",
    "file(s)": "files",
    "depends": "depends on",
    "depend on": "depends on",
    "depends-on": "depends on",
    "dependson": "depends on",
    "dependencies": "depends on",
    "changes-tests": "changes tests",
    "checkpoint": "checkpoints",
    "commit message": "commit",
}
_CHOICES = {
    "tests": TestsMode,
    "checkpoints": Checkpoints,
    "review": ReviewMode,
    "examine": Literal["yes", "no"],
}
_OTHER_WORDS = {
    "example",
    "examples",
    "mode",
    "models",
    "module",
    "preview",
    "filter",
    "filters",
    "fixes",
    "fields",
    "tiles",
    "texts",
}


class FieldReader:
    """Reads the fields of tasks.

    With `exact`, the plan was written for Planproof, so a bad field is a fault.
    """

    def __init__(self, path: str, ids: Ids, *, exact: bool) -> None:
        self.path, self.ids, self.exact = path, ids, exact
        self.warnings: list[Remark] = []
        self.faults: list[Remark] = []

    def read(self, span: TaskSpan, task: Task) -> tuple[Task, bool]:
        """The task with its fields, and whether it states its dependencies."""
        found: dict[str, list[Field]] = {}
        fields = [field for field in span.body.fields() if _is_own(field, span)]
        listed = {line for field in fields if field.name == "files" for _, line in _entries(field)}
        for field in fields:
            name = FIELDS.get(field.name)
            if name == "files" and not self.exact:
                continue  # read as leniently as another tool's list
            if name != "files" and field.line in listed:
                continue
            if name is None:
                self._point_out(field)
            else:
                found.setdefault(name, []).append(field)
        if "run" in found and (not self.exact or _is_a_step(found["run"][0], fields, span)):
            del found["run"]
        values: dict[str, Any] = {}
        for name, group in found.items():
            values |= self._values(name, group)
        return replace(task, **values), "depends_on" in values

    def _values(self, name: str, fields: list[Field]) -> dict[str, Any]:
        entries = [entry for field in fields for entry in _entries(field)]
        texts = [text for text, _ in entries]
        match name:
            case "files":
                return self._scope(texts, fields[0].line)
            case "changes tests":
                return {"changes_tests": tuple(test for text in texts for test in _tests(text))}
            case "depends on":
                return self._dependencies(entries)
            case "verify":
                return _verification(fields, exact=self.exact)
            case "run":
                return self._run(fields)
        if len({text.lower() for text in texts}) > 1 and self.exact and all(f.item for f in fields):
            text = f"{name.capitalize()} is given more than once, with different values."
            self.faults.append(Remark(text, fields[-1].line, mend="Keep one."))
        return self._choice(name, fields[0]) if name in _CHOICES else _literal(name, fields[0])

    def _scope(self, entries: list[str], line: int) -> dict[str, Any]:
        scope = read_scope(entries)
        if not scope.files:
            self.warnings.append(Remark("Files names no path, so this task has no scope.", line))
            return {}
        return {"files": scope.files, "files_complete": scope.complete}

    def _dependencies(self, entries: list[tuple[str, int]]) -> dict[str, Any]:
        names = dict.fromkeys(name for text, line in entries for name in self.ids.listed(text, line))
        if not entries or (not self.exact and not all(map(self.ids.knows, names))):
            return {}
        return {"depends_on": tuple(names)}

    def _run(self, fields: list[Field]) -> dict[str, Any]:
        found = _verification(fields, exact=True)
        for remark in found["criteria"]:
            text = f"Run holds no command: {one_line(remark.text, 60)}"
            self.faults.append(Remark(text, remark.line, mend="Put only the command there, in backticks."))
        commands = [check.command for check in found["verify"]]
        return {"run": " && ".join(commands) or None}

    def _choice(self, name: str, field: Field) -> dict[str, Any]:
        choices = get_args(_CHOICES[name])
        first, *rest = re.findall(r"[\w-]+", field.value.split("\n")[0].lower()) or [""]
        if first in choices and (not rest or re.match(r"\W*\w+[`*_]*\s*[(,;.—–-]", field.value)):
            return {name: first == "yes" if name == "examine" else first}
        if not self.exact or not first:
            return {}
        text = f"{name.capitalize()} cannot be “{one_line(field.value, 60)}”."
        mend = f"Write one of: {', '.join(choices)}."
        # “Examine: the logs” is a sentence that a plan may well have.
        if len(rest) < (1 if name == "examine" else 2) and not paths_in(field.value):
            raise PlanproofError(located(self.path, field.line, text), mend)
        self.warnings.append(Remark(f"{text} It is read as prose.", field.line, mend=mend))
        return {}

    def _point_out(self, field: Field) -> None:
        meant = _meant(field.name)
        if meant and self.exact:
            text = f"“{field.name.capitalize()}” is not a field, so it would have no effect."
            remark = Remark(text, field.line, mend=f"Did you mean “{meant.capitalize()}”? If not, reword it.")
            plain_prose = field.name == "test" and len(field.value.split()) != 1
            (self.warnings if plain_prose or not field.item else self.faults).append(remark)


@lru_cache(maxsize=256)
def _meant(name: str) -> str | None:
    if name in _OTHER_WORDS:
        return None
    swapped = [known for known in FIELDS if sorted(known) == sorted(name)]
    close = swapped or get_close_matches(name, list(FIELDS), n=1, cutoff=0.8)
    return FIELDS[close[0]] if close else None


def _is_own(field: Field, span: TaskSpan) -> bool:
    """Whether a field is the task's own, and not a label within a step or a nested list."""
    return field.item is None or (field.item.parent is span.item and field.item.mark is None)


def _is_a_step(run: Field, fields: list[Field], span: TaskSpan) -> bool:
    """Whether `Run:` is one step among instructions, and not the command that makes the task's change."""
    if any(field.name.startswith("expect") for field in fields):
        return True
    opening = takewhile(lambda paragraph: paragraph.line <= run.line, span.body.paragraphs)
    labels = {field.line for field in fields if field.name in FIELDS}
    return not all(p.line in labels for p in opening) and (not run.item or bool(span.boxes))


def _entries(field: Field) -> list[tuple[str, int]]:
    """A field's values, with their lines. One runs on to the next line only after a comma or in backticks."""
    value, *more = field.value.split("\n")
    for line in more:
        unfinished = value.endswith((",", "\\", " and")) or value.count("`") % 2
        if not (unfinished or line.startswith(("`", "→"))):
            break
        value = f"{value} {line}"
    items = field.items if field.item or not value else []
    if not field.item:  # the list under a bare label may run on into other fields, or into steps
        items = list(takewhile(lambda item: not item.mark and not _is_field(item.text), items))
    return [(value, field.line)] * bool(value) + [(item.text, item.line) for item in items]


def _is_field(text: str) -> bool:
    label, colon, value = text.replace("*", "").partition(":")
    return bool(colon) and label.lower() in FIELDS and not is_path(value.strip(" `"))


def _tests(text: str) -> list[str]:
    names = code_spans(text) or [name.strip() for name in re.split(r"[,;](?![^\[\]]{0,200}\])", text)]
    return [name.removeprefix("./") for name in names if name and name.lower() != "none"]


def _literal(name: str, field: Field) -> dict[str, Any]:
    value = field.value.split("\n")[0].strip() or (field.fence.text.strip() if field.fence else "")
    wrapped = re.fullmatch(r"`([^`]+)`|\"([^\"]+)\"|“([^”]+)”", value)
    value = wrapped[wrapped.lastindex or 0] if wrapped else value
    return {name: value} if value and not (name == "model" and " " in value) else {}


def _verification(fields: list[Field], *, exact: bool) -> dict[str, Any]:
    checks: list[Check] = []
    criteria: list[Remark] = []
    for field in fields:
        for text, line in _entries(field):
            found = stated_checks(text, line, exact=exact)
            checks += found
            criteria += [] if found else [Remark(text, line)]
        if field.fence and not field.value:
            commands = fenced_commands(field.fence, stated=True)
            checks += [Check(command, line=line) for command, _, line in commands]
    return {"verify": tuple(checks), "criteria": tuple(criteria)}
