"""Says what a `retry` or a `skip` costs, from the run's results before and after it."""

from collections.abc import Iterator

from planproof.model.display import listed
from planproof.model.result import RunResult
from planproof.views.phrases import safe_line


def consequences(before: RunResult, after: RunResult, decided: str) -> Iterator[str]:
    """Yield a sentence for each piece of work or message that is given up, and one for what is blocked."""
    later = {task.id: task for task in after.all_tasks}
    for task in before.all_tasks:
        name, now = safe_line(task.id, 40), later[task.id]
        is_given_up = task.id == decided
        if task.history and task.candidate and (is_given_up or not now.candidate):
            work = f"The {'further ' if task.commits else ''}work on {name}"
            if task.status == "waiting" and any(gate.result == "pass" for gate in task.gates):
                work += ", which no gate has failed,"
            yield f"{work} will not land. `git show {task.candidate[:10]}` still shows it."
        if task.revision and task.revision.reply is None and (is_given_up or not now.revision):
            yield f"The agent has not answered your message on {name}, and it will not be sent again."
    if blocked := [safe_line(id, 40) for id in blocked_by(after, decided)]:
        yield f"{listed(blocked, 20)} cannot start without {safe_line(decided, 40)}."


def blocked_by(result: RunResult, cause: str) -> list[str]:
    """Return the blocked tasks that depend on this one, directly or through each other."""
    blocked, causes = [task for task in result.all_tasks if task.status == "blocked"], {cause}
    while more := {task.id for task in blocked if not causes.isdisjoint(task.depends_on)} - causes:
        causes |= more
    return [task.id for task in blocked if task.id in causes and task.id != cause]
