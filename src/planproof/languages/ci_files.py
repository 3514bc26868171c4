"""Reads the shell steps out of a repository's CI configuration."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from planproof.languages.listing import Folder, table
from planproof.languages.table import LANGUAGES

_OTHER_SERVICES = (
    ".gitlab-ci.yml",
    ".circleci/config.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    ".buildkite/pipeline.yml",
    ".travis.yml",
    ".woodpecker.yml",
)
_SHELL_KEYS = ("run", "script", "command", "commands", "bash")
_ON_CHANGES = frozenset({"pull_request", "merge_group", "push", "workflow_call"})
_EXPRESSION = re.compile(r"\$\{\{.*?\}\}", re.DOTALL)
_ACTIONS = dict(action for language in LANGUAGES for action in language.commands.actions)


class Step(NamedTuple):
    file: str
    job: str
    script: str
    """Shell text or, for an action whose command we do not know, its name."""
    directory: str = "."


def ci_steps(root: Folder) -> list[Step]:
    """Return the steps that must pass for a change to be accepted, in the order of their files."""
    workflows = [f".github/workflows/{name}" for name in (root / ".github/workflows").names("*.y*ml")]
    steps = [step for file in workflows for step in _github_steps(file, _load(root.text(file)))]
    for file in filter(root.has, _OTHER_SERVICES):
        document = _load(root.text(file))
        jobs = table(document, "jobs") or document
        steps += [Step(file, name, "\n".join(_scripts({name: job}, set()))) for name, job in jobs.items()]
    return steps


@lru_cache(maxsize=128)  # each project asks
def _load(text: str) -> dict[str, Any]:
    import yaml

    try:
        # This loader keeps every value as text, GitHub's key `on` too, and accepts GitLab's `!reference`.
        return table(yaml.load(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader)))
    except (yaml.YAMLError, RecursionError):
        return {}


def _github_steps(file: str, workflow: dict[str, Any]) -> Iterator[Step]:
    if not _runs_on_changes(workflow.get("on")):
        return
    for name, job in table(workflow, "jobs").items():
        steps = table(job).get("steps")
        defaults = table(workflow, "defaults", "run") | table(job, "defaults", "run")
        for step in map(table, steps) if isinstance(steps, list) and not _may_fail(job) else ():
            settings = defaults | step if "run" in step else table(step, "with")
            script = str(step["run"]) if "run" in step else _action_command(step)
            if script and not _may_fail(step):
                # An expression is filled in only by GitHub, so it becomes a variable that nothing sets.
                script = _EXPRESSION.sub("$EXPRESSION", script)
                yield Step(file, name, script, str(settings.get("working-directory", ".")))


def _runs_on_changes(triggers: Any) -> bool:
    names = {triggers} if isinstance(triggers, str) else set(map(str, triggers or ()))
    if table(triggers, "push").keys() == {"tags"}:
        names.remove("push")
    return not names.isdisjoint(_ON_CHANGES)


def _may_fail(job_or_step: Any) -> bool:
    return "true" in map(table(job_or_step).get, ("continue-on-error", "allow_failure"))


def _action_command(step: dict[str, Any]) -> str:
    name = str(step.get("uses", "")).partition("@")[0]
    inputs = {key: value for key, value in table(step, "with").items() if isinstance(value, str)}
    # In `{args=check}`, the action's input `args` takes the place of the default `check`.
    return re.sub(r"\{(\w+)=(.*?)\}", lambda found: inputs.get(found[1], found[2]), _ACTIONS.get(name, name))


def _scripts(value: Any, seen: set[int], *, is_shell: bool = False) -> Iterator[str]:
    """Yield the shell text under a job of any service but GitHub."""
    if isinstance(value, str):
        yield from [value] if is_shell else []
    elif id(value) not in seen and not _may_fail(value):  # an alias may repeat a part without end
        seen.add(id(value))
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from _scripts(inner, seen, is_shell=key in _SHELL_KEYS)
        else:
            for inner in value:
                yield from _scripts(inner, seen, is_shell=is_shell)
