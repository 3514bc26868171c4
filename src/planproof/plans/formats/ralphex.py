"""ralphex: `docs/plans/*.md`, with `### Task N:` sections of checkboxes and validation commands for all."""

import re
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import Document, parse
from planproof.model.display import one_line
from planproof.model.plan import Check, Plan, Remark, Task
from planproof.model.policy import Policy
from planproof.plans.formats.markdown_format import MarkdownFormat
from planproof.plans.inference.checks import fenced_commands, is_search, listed_commands, read_check
from planproof.plans.inference.paths import cleaned, paths_in
from planproof.plans.ordering import Ids
from planproof.plans.text.outline import TaskSpan

_VALIDATION = r"validation commands"
_STAYS = "Leave the plan's own file where it is, even where a step says to move it."
_TEMPLATE = r"development approach|progress tracking|post-completion"
_NATIVE_FIELD = re.compile(r"\**(?:files|depends on|verify|run|tests|checkpoints|review|commit)\**:", re.I)


class Ralphex(MarkdownFormat):
    task_words = ("task", "iteration")
    policy = Policy(implied_order=True, new_tests_in_scope=True)
    lists_files = True

    def find(self, root: Path) -> list[Path]:
        return sorted(root.glob("docs/plans/*.md"))

    def claims(self, path: Path, text: str) -> bool:
        document = parse(text)
        if document.whole.section(_VALIDATION):
            return True
        if document.whole.section("implementation steps") and document.whole.section(_TEMPLATE):
            return True
        # Its early plans have `### 1. Title`, and only the sections around those tell them from any other.
        early = all(document.whole.section(f"{title}$") for title in ("overview", "context", "tasks"))
        title = r"(?:task |iteration )?\d" if early else r"(?:task|iteration) \d"
        numbered = [heading for heading in document.whole.headings if re.match(title, heading.text, re.I)]
        usual = any(heading.level == 3 and document.under(heading).boxes for heading in numbered)
        return usual and "/docs/plans/" in path.as_posix() and not _has_native_fields(document)

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        plan = super().interpret(root, plan, document, spans, ids)
        checks, unusable = _validation(document, spans)
        return replace(
            plan,
            tasks=tuple(_validated(plan.tasks, checks)),
            context=f"{plan.context}\n\n{_STAYS}".strip(),
            acceptance=tuple(checks) or plan.acceptance,
            warnings=(*plan.warnings, *unusable),
        )


def _has_native_fields(document: Document) -> bool:
    """Whether a `###` section opens with a list entry like `- Files:`."""
    firsts = (p for h in document.whole.headings if h.level == 3 for p in document.under(h).paragraphs[:1])
    return any(p.item and not p.item.mark and _NATIVE_FIELD.match(p.text) for p in firsts)


def _validation(document: Document, spans: list[TaskSpan]) -> tuple[list[Check], list[Remark]]:
    whole = document.whole.section(_VALIDATION)
    if whole is None:
        return [], []
    # In ralphex's own template the tasks follow as this section's sub-headings.
    end = next((span.line for span in spans if whole.line < span.line < whole.end), whole.end)
    section = document.between(whole.start, end)
    found = [row for fence in section.fences for row in fenced_commands(fence, stated=True)]
    found += [(*row, item.line) for item in section.items for row in listed_commands(item.text)]
    read = [(read_check(*row), row) for row in found]
    unusable = [
        Remark(f"This is not run, since no exit status would settle it: {one_line(command, 80)}", line)
        for check, (command, _, line) in read
        if check is None
    ]
    return [check for check, _ in read if check], unusable


def _validated(tasks: tuple[Task, ...], checks: list[Check]) -> list[Task]:
    """Add each validation command to every task, from the one that writes the files that it names."""
    named = [{*(task.files or ()), *task.hints} for task in tasks]
    starts = [_first_due(check.command, named) for check in checks]
    result = []
    for place, task in enumerate(tasks):
        own = {check.command for check in task.verify}
        due = [c for c, start in zip(checks, starts, strict=True) if start <= place and c.command not in own]
        result.append(task if task.kind in ("red", "manual") else replace(task, verify=(*task.verify, *due)))
    return result


def _first_due(command: str, named: list[set[str]]) -> int:
    """The index of the first task that a command applies to.

    A search waits for the last task on its files.
    """
    folders = (cleaned(word).removesuffix("...").rstrip("/") for word in command.split() if "/" in word)
    starts = []
    for path in filter(None, {*paths_in(command), *folders}):
        inside = re.compile(rf"(?:^|/){re.escape(path).replace(re.escape('*'), '.*')}(?:/|$)").search
        if places := [place for place, own in enumerate(named) if any(map(inside, own))]:
            starts.append(places[-1] if is_search(command) else places[0])
    return max(starts, default=len(named) - 1 if is_search(command) else 0)
