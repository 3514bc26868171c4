"""Builds the prompts of an agent that writes or mends a plan."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from planproof.model.config import Project
from planproof.model.display import trimmed
from planproof.model.judgement import GateResult, having
from planproof.model.plan import Plan
from planproof.model.result import TaskResult
from planproof.text.secrets import mask

LONGEST_EVIDENCE = 48_000


def _text(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8").strip()


def plan_brief(goal: str) -> tuple[str, str]:
    """Return the instructions for a new plan, and the material that closes the prompt."""
    return _text("plan"), f"## The request\n\n{goal.strip()}"


def reconcile_brief(
    plan: Plan, finished: Sequence[str], commit: str, evidence: Sequence[str]
) -> tuple[str, str]:
    """Return the instructions for a rewrite, and the material that closes the prompt."""
    instructions = _text("reconcile").format(
        path=plan.path, format=plan.format, finished=", ".join(finished) or "none", commit=commit[:12]
    )
    share = max(LONGEST_EVIDENCE // len(evidence), 1000)
    parts = "\n\n".join(trimmed(part, share) for part in evidence)
    return instructions, f"## The evidence\n\n{trimmed(parts, 2 * LONGEST_EVIDENCE)}"


def task_evidence(task: TaskResult) -> str:
    """Say why a task cannot go on, and what became of its last attempt."""
    lines = [f"### Task {task.id} is {task.status}", task.question.text if task.question else task.reason]
    if task.history:
        last = task.history[-1]
        lines.append(last.work and f"Its last attempt: `git diff {last.base} {last.work}`")
        lines += [
            f"Attempt {each.number} was sent back: {each.rejected}" for each in task.history if each.rejected
        ]
        lines += [f"A reviewer found: {finding}" for review in last.reviews for finding in review.findings]
        lines += [*gate_evidence(last.gates), f"The agent's own report:\n{last.report}"]
    return "\n\n".join(filter(None, lines))


def gate_evidence(gates: Sequence[GateResult]) -> list[str]:
    return [f"The {gate.name} gate failed: {gate.detail}\n{gate.output}" for gate in having("fail", gates)]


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
