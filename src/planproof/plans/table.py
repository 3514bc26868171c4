"""Every plan format, in the order in which they are asked about a file."""

from collections.abc import Iterator
from pkgutil import resolve_name

from planproof.plans.format import Format

_CLASSES = {
    "pytest-optimizer": "workflows.optimizer.format:Optimizer",
    "tasks-json": "workflows.tasks_json.format:TasksJson",
    "improve": "workflows.improve.format:Improve",
    "pwk": "workflows.pwk.format:Pwk",
    "gsd": "formats.gsd:Gsd",
    "cursor": "formats.cursor:Cursor",
    "backlog": "formats.backlog:Backlog",
    "bmad": "formats.bmad:Bmad",
    "conductor": "formats.conductor:Conductor",
    "ralph-prd": "formats.ralph_prd:RalphPrd",
    "taskmaster": "formats.taskmaster:TaskMaster",
    "kiro": "formats.kiro:Kiro",
    "openspec": "formats.openspec:OpenSpec",
    "spec-kit": "formats.spec_kit:SpecKit",
    "superpowers": "formats.superpowers:Superpowers",
    "ralphex": "formats.ralphex:Ralphex",
    "native": "formats.native:Native",
}


def format_named(name: str) -> Format:
    found: type[Format] = resolve_name(f"planproof.plans.{_CLASSES[name]}")
    return found(name)


def formats() -> Iterator[Format]:
    return map(format_named, _CLASSES)
