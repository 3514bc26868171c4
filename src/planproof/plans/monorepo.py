"""Adapts a plan that lies in one project of a monorepo, and gives its paths and commands from there."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from planproof.languages.table import LANGUAGES
from planproof.model.plan import Check, Plan, Remark, Task

_PROJECT = re.compile(
    r"([^./][^/]*(?:/[^./][^/]*)*?)/"
    r"(?:docs/(?:superpowers/)?plans|specs|\.kiro|openspec|\.planning|_bmad-output|conductor|\.cursor|backlog)/"
)
_MANIFESTS = {name for language in LANGUAGES for name in language.project_files}


def from_repository_root(root: Path, plan: Plan) -> Plan:
    """Rewrite a project's plan so that its paths and commands start at the repository's root.

    Whether a path starts at the project or at the root is told by which of the two has its first folder.
    """
    found = _PROJECT.match(plan.path)
    if not found:
        return plan
    project = found[1]
    at_root, in_project = ({entry.name for entry in place.iterdir()} for place in (root, root / project))

    def votes_for_project(paths: Iterable[str]) -> int:
        """How many of their first folders only the project has, less how many only the root has."""
        firsts = {path.removeprefix("./").partition("/")[0] for path in paths}
        return len(firsts & (in_project - at_root)) - len(firsts & (at_root - in_project))

    named = (path for task in plan.tasks for path in (*(task.files or ()), *task.hints))
    relative = votes_for_project(named) > 0
    manifests = in_project & _MANIFESTS
    if not manifests or (manifests & at_root and not relative):
        return plan

    def moved_check(check: Check) -> Check:
        stays = re.match(r"\W*(?:cd|git)\s", check.command) or votes_for_project(check.command.split()) < 0
        return check if stays else replace(check, command=f"cd {shlex.quote(project)} && {check.command}")

    def moved_path(path: str) -> str:
        return f"{project}/{path}" if relative and votes_for_project([path]) >= 0 else path

    def moved_task(task: Task) -> Task:
        files, hints = task.files and tuple(map(moved_path, task.files)), tuple(map(moved_path, task.hints))
        return replace(task, files=files, hints=hints, verify=tuple(map(moved_check, task.verify)))

    note = Remark(f"The plan's paths are taken to start at {project}/, since that is where they exist.")
    return replace(
        plan,
        tasks=tuple(map(moved_task, plan.tasks)),
        acceptance=tuple(map(moved_check, plan.acceptance)),
        context=f"{plan.context}\n\nThis plan is about the project in `{project}/`.".strip(),
        warnings=(*plan.warnings, note) if relative else plan.warnings,
    )
