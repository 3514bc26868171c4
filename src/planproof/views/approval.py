"""What a person is shown before approving a plan."""

from collections.abc import Iterator

from planproof.model.config import AgentChoice, Project
from planproof.model.display import counted, printable
from planproof.model.result import RunResult
from planproof.model.rules import Rules
from planproof.text.secrets import mask
from planproof.views.plan import describe_plan


def opening_lines(result: RunResult) -> str:
    """Say which plan is about to start or resume, and how many of its tasks are done."""
    done = sum(task.status == "done" for task in result.tasks)
    begun, total = any(task.history for task in result.tasks), counted(len(result.tasks), "task")
    verb, counts = ("Resuming", f"{done} of {total} done") if done or begun else ("Found", total)
    line = f"{verb} {result.plan} ({result.format}): {counts}."
    # On a resume the progress view skips the notes as old, but one may warn of API charges.
    notes = result.notes if begun else ()
    return "\n".join([line, *(f"Note: {note}" for note in notes)])


def approval(rules: Rules, result: RunResult) -> str:
    left = [task for task in result.tasks if task.id in result.selected and task.status == "pending"]
    commits = len({frozenset((task.id, *task.lands_with)) for task in left})
    lines = [describe_plan(rules.plan).rstrip()]
    lines += ["", "This run", *(f"  {line}" for line in _run(rules, commits))]
    for project in rules.config.projects:
        heading = "The project's commands" if project.dir == "." else f"The commands of {project.dir}"
        lines += ["", heading, *(f"  {line}" for line in _commands(project))]
    if result.notes:
        lines += ["", "Notes", *(f"  {note}" for note in result.notes)]
    return mask(printable("\n".join(lines)))


def _run(rules: Rules, commits: int) -> Iterator[str]:
    landing = (
        "nothing, as it is a dry run" if rules.dry_run else f"{counted(commits, 'commit')} on {rules.branch}"
    )
    yield f"Lands:     {landing}"
    if rules.agent or rules.hosted:
        ladder = f", with {' then '.join(rules.ladder)}" if rules.ladder else ""
        yield f"Agent:     {_agent(rules.agent)}{ladder}; {counted(rules.policy.attempts, 'attempt')} a task"
    reviewed = any(task.review != "none" for task in rules.plan.tasks)
    yield f"Reviewer:  {_agent(rules.reviewer) if reviewed else 'none, so whatever is flagged waits for you'}"
    if any(project.test for project in rules.config.projects):
        yield f"Suite:     {counted(commits + 1, 'full run')} if no attempt is sent back"
    else:
        yield "Suite:     no tests were found, so the suite gate is unchecked"


def _agent(choice: AgentChoice | None) -> str:
    if choice is None:
        return "the agent that calls `planproof next`"
    return (choice.command or choice.name) + (f" ({choice.model})" if choice.model else "")


def _commands(project: Project) -> Iterator[str]:
    for key, commands in (("setup", project.setup), ("checks", project.checks), ("test", (project.test,))):
        origin = "  (detected)" if key in project.detected else ""
        for command in filter(None, commands):
            yield f"{key + ':':<10} {command}{origin}"
