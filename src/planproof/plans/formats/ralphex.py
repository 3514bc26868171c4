"""ralphex: `docs/plans/*.md`, with `### Task N:` sections of checkboxes and validation commands for all."""

import re
from pathlib import Path

from msgspec.structs import replace

from planproof.model.plan import Check, Plan, Remark, Task
from planproof.model.policy import Policy
from planproof.model.text import one_line
from planproof.plans.commands import commands_in, fenced_commands, is_search, looks_like_command, read_check
from planproof.plans.inference import inferred
from planproof.plans.markdown import Document, parse
from planproof.plans.markdown_format import MarkdownFormat
from planproof.plans.ordering import Ids, chained
from planproof.plans.outline import labelled, loose_units, task_headings
from planproof.plans.paths import paths_in
from planproof.plans.unit import Unit

_TASK = labelled("task", "iteration")
_VALIDATION = r"validation commands"
_STAYS = "Leave the plan's own file where it is, even where a step says to move it."
_TEMPLATE = r"development approach|progress tracking|post-completion"
_NATIVE_FIELD = re.compile(
    r"^### .*\n+[-*+] \**(?:files|depends on|verify|run|tests|checkpoints|review|commit)\**:", re.I | re.M
)


class Ralphex(MarkdownFormat):
    name = "ralphex"
    policy = Policy(implied_order=True, new_tests_in_scope=True)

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
        return usual and "/docs/plans/" in path.as_posix() and not _NATIVE_FIELD.search(text)

    def units(self, document: Document) -> list[Unit]:
        return task_headings(document, _TASK) or loose_units(document)

    def understand(self, root: Path, plan: Plan, document: Document, units: list[Unit], ids: Ids) -> Plan:
        plan = inferred(root, plan, units, scoped=True)
        checks, unusable = _validation(document)
        return replace(
            plan,
            tasks=tuple(chained(_validated(plan.tasks, checks))),
            context=f"{plan.context}\n\n{_STAYS}".strip(),
            acceptance=tuple(checks),
            warnings=(*plan.warnings, *unusable),
        )


def _validation(document: Document) -> tuple[list[Check], list[Remark]]:
    section = document.whole.section(_VALIDATION)
    if section is None:
        return [], []
    found = [row for fence in section.fences for row in fenced_commands(fence, stated=True)]
    for item in section.items:
        whole = re.match(r"`([^`]+)`(.*)", item.text, re.S)
        bare = [(item.text, "")] if looks_like_command(item.text) and "`" not in item.text else []
        commands = commands_in(item.text) or ([(whole[1], whole[2])] if whole else bare)
        found += [(command, expected, item.line) for command, expected in commands]
    read = [(read_check(*row), row) for row in found]
    unusable = [
        Remark(f"This is not run, since no exit status would settle it: {one_line(command, 80)}", line)
        for check, (command, _, line) in read
        if check is None
    ]
    return [check for check, _ in read if check], unusable


def _validated(tasks: tuple[Task, ...], checks: list[Check]) -> list[Task]:
    """Each command guards every task, but not before the files that it names are written.

    One that looks at files describes the finished work, so it waits for the last task that names them.
    """
    named = [{*(task.files or ()), *task.hints} for task in tasks]
    starts = []
    for check in checks:
        paths = paths_in(check.command)
        places = [place for place, own in enumerate(named) if any(name.endswith(paths) for name in own)]
        if is_search(check.command):
            starts.append(max(places, default=len(tasks) - 1))
        else:
            starts.append(min(places, default=0))
    result = []
    for place, task in enumerate(tasks):
        own = {check.command for check in task.verify}
        due = [c for c, start in zip(checks, starts, strict=True) if start <= place and c.command not in own]
        result.append(task if task.kind in ("red", "manual") else replace(task, verify=(*task.verify, *due)))
    return result


FORMAT = Ralphex()
