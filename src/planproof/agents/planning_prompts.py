"""Builds the prompts of an agent that writes or mends a plan."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from planproof.model.config import Project
from planproof.model.display import trimmed
from planproof.text.secrets import mask

LONGEST_EVIDENCE = 48_000


def _text(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8").strip()


def plan_brief(goal: str) -> tuple[str, str]:
    """Return the instructions for a new plan, and the material that closes the prompt."""
    return _text("plan"), f"## The request\n\n{goal.strip()}"


def draft_prompts(
    brief: tuple[str, str], projects: Sequence[Project], output: Path, faults: Sequence[str]
) -> tuple[str, str]:
    """Return the full prompt, and the shorter one for an agent that remembers its earlier drafts."""
    instructions, material = brief
    rules = _text("draft").format(output=output, begun=" It holds the latest version." * output.exists())
    found = "".join(f"\n- {fault}" for fault in faults)
    again = f"## Why this comes back to you\n\nMend this in `{output}`:\n{trimmed(found)}" if faults else ""
    detected = "\n".join(_detected(projects)) or "No command to test or check it was found."
    parts = (instructions, rules, f"## What is known of the project\n\n{detected}", material, again)
    return mask("\n\n".join(filter(None, parts))) + "\n", mask(again)


def _detected(projects: Sequence[Project]) -> Iterator[str]:
    for project in projects:
        where = "" if project.dir == "." else f" in {project.dir}"
        for kind, commands in (
            ("Set-up", project.setup),
            ("Tests", [project.test]),
            ("Check", project.checks),
        ):
            yield from (f"- {kind}{where}: `{command}`" for command in commands if command)
