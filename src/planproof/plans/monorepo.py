"""A plan that lies in one project of a monorepo may give its paths and commands from that project."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from planproof.languages.table import LANGUAGES
from planproof.model.plan import Check, Plan, Remark, Task

_NESTED = re.compile(r"([^./][^/]*(?:/[^./][^/]*)*?)/(?:docs/(?:superpowers/)?plans|specs|\.kiro|openspec)/")
_MANIFESTS = {name for language in LANGUAGES for name in language.project_files}


def rooted(root: Path, plan: Plan) -> Plan:
    """The plan with its paths and commands given from the repository's root. What exists where decides."""
    found = _NESTED.match(plan.path)
    if not found:
        return plan
    folder = found[1]
    at_root, inside = ({entry.name for entry in place.iterdir()} for place in (root, root / folder))

    def leaning(paths: Iterable[str]) -> int:
        """Above zero when more of them begin with a name that only the project has than only the root has."""
        firsts = {path.removeprefix("./").partition("/")[0] for path in paths}
        return len(firsts & (inside - at_root)) - len(firsts & (at_root - inside))

    relative = leaning(path for task in plan.tasks for path in (*(task.files or ()), *task.hints)) > 0
    manifests = inside & _MANIFESTS
    if not manifests or (manifests & at_root and not relative):
        return plan

    def check(one: Check) -> Check:
        stays = re.match(r"\W*(?:cd|git)\s", one.command) or leaning(one.command.split()) < 0
        return one if stays else replace(one, command=f"cd {shlex.quote(folder)} && {one.command}")

    def paths(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(f"{folder}/{name}" if relative and leaning([name]) >= 0 else name for name in names)

    def task(one: Task) -> Task:
        files = one.files and paths(one.files)
        return replace(one, files=files, hints=paths(one.hints), verify=tuple(map(check, one.verify)))

    note = Remark(f"The plan's paths are taken to start at {folder}/, since that is where they exist.")
    return replace(
        plan,
        tasks=tuple(map(task, plan.tasks)),
        acceptance=tuple(map(check, plan.acceptance)),
        context=f"{plan.context}\n\nThis plan is about the project in `{folder}/`.".strip(),
        warnings=(*plan.warnings, note) if relative else plan.warnings,
    )
