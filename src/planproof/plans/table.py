"""Every plan format, in the order in which they are asked about a file."""

from collections.abc import Iterator
from importlib import import_module

from planproof.plans.format import Format

_MODULES = {
    "pytest-optimizer": "workflows.optimizer.format",
    "tasks-json": "workflows.tasks_json.format",
    "improve": "workflows.improve.format",
    "pwk": "workflows.pwk.format",
    "ralph-prd": "formats.ralph_prd",
    "taskmaster": "formats.taskmaster",
    "kiro": "formats.kiro",
    "openspec": "formats.openspec",
    "spec-kit": "formats.spec_kit",
    "superpowers": "formats.superpowers",
    "ralphex": "formats.ralphex",
    "native": "formats.native",
}


def format_named(name: str) -> Format:
    found: Format = import_module(f"planproof.plans.{_MODULES[name]}").FORMAT
    return found


def formats() -> Iterator[Format]:
    return map(format_named, _MODULES)
