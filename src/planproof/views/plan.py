"""What was understood of a plan, as plain text and as JSON, and what is shown before it is approved."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from planproof.model.config import AgentChoice, Project
from planproof.model.display import counted, one_line, printable
from planproof.model.errors import located
from planproof.model.plan import Check, Plan, Remark, Task
from planproof.model.result import RunResult
from planproof.model.rules import Rules
from planproof.text.secrets import mask

_WIDTH = 80
_KINDS = {
    "red": "writes failing tests; lands with the task that makes them pass",
    "check": "changes nothing; its commands run, and no agent does",
    "manual": "waits for a person",
    "setup": "prepares for the tasks",
    "acceptance": "proves the whole plan",
}
_STOPS = {"spec": "red tests", "full": "red tests, and before the commit"}
_EXPECTATIONS = {"success": "", "failure": "must fail", "nothing": "must find nothing"}


def describe_plan(plan: Plan) -> str:
    lines = [*_header(plan)]
    previous = None
    sizes = Counter(task.phase for task in plan.tasks)
    for task in plan.tasks:
        if task.phase and task.phase != (previous and previous.phase) and _is_named(task, sizes):
            lines += ["", *_wrapped("== ", task.phase)]
        elif previous is None or (previous.status != "done" and lines[-1].startswith("    ")):
            lines.append("")
        lines += _task(task, previous)
        previous = task
    for title, checks in (("Set-up", map(Check, plan.setup)), ("On the final tree", plan.acceptance)):
        lines += _block(title, [line for check in checks for line in _command("  ", check)])
    if plan.unfinished and not plan.unplaced:
        lines += _block("Left for a person", _wrapped("  ", plan.unfinished))
    lines += _block("Open, but taken as criteria or notes", _remarks(plan, plan.set_aside))
    lines += _block("Not placed, so the run cannot end as done", _remarks(plan, plan.unplaced))
    lines += _block("Warnings", _remarks(plan, plan.warnings))
    lines += _block("Needs your own approval, which --yes does not give", _remarks(plan, plan.consents))
    lines += _block("Must be mended before it can run", _remarks(plan, plan.faults))
    return mask(printable("\n".join(lines)))


def describe_tasks(tasks: Sequence[Task]) -> str:
    return mask(printable("\n\n".join("\n".join(_task(task, None)) for task in tasks)))


def plan_document(plan: Plan) -> dict[str, Any]:
    warnings = (*plan.faults, *plan.unplaced, *plan.warnings)
    return {
        "schema": 1,
        "format": plan.format,
        "plan": plan.path,
        "title": mask(plan.title),
        "tasks": [_task_document(task) for task in plan.tasks if task.listed],
        "setup": [mask(command) for command in plan.setup],
        "acceptance": [_check_document(check) for check in plan.acceptance],
        "warnings": [_remark_document(plan, remark) for remark in warnings],
        "unplaced": [_remark_document(plan, remark) for remark in plan.unplaced],
        "set_aside": [_remark_document(plan, remark) for remark in plan.set_aside],
        "consents": [_remark_document(plan, remark) for remark in plan.consents],
        "runnable": not plan.faults,
    }


def _task_document(task: Task) -> dict[str, Any]:
    return {
        "id": task.id,
        "title": mask(task.title),
        "status": task.status,
        "line": task.line,
        "kind": task.kind,
        "phase": task.phase,
        "files": None if task.files is None else list(task.files),
        "depends_on": [*task.depends_on, *task.needs],
        "after": list(task.after),
        "run": task.run and mask(task.run),
        "verify": [_check_document(check) for check in task.verify],
        "unchecked": [{"text": mask(remark.text), "line": remark.line} for remark in task.criteria],
    }


def _check_document(check: Check) -> dict[str, Any]:
    output = check.output and mask(check.output)
    return {"command": mask(check.command), "expect": check.expect, "output": output, "line": check.line}


def _remark_document(plan: Plan, remark: Remark) -> dict[str, Any]:
    file = remark.path or plan.path
    return {"text": mask(remark.text), "file": file, "line": remark.line, "mend": remark.mend}


def _is_named(task: Task, sizes: Counter[str | None]) -> bool:
    """Whether to show the task's phase: not if it is the only one, or only repeats the task's title."""
    return len(sizes) > 1 and (sizes[task.phase] > 1 or not (task.phase or "").endswith(task.title))


def _header(plan: Plan) -> Iterator[str]:
    tasks = [task for task in plan.tasks if task.listed]
    statuses = Counter(task.status for task in tasks)
    parts = [counted(len(tasks), "task")]
    parts += [f"{n} {status}" for status, n in statuses.items() if status != "pending"]
    parts += [f"{counted(len(plan.unplaced), 'open item')} not placed"] if plan.unplaced else []
    if plan.title:
        yield from _wrapped("", plan.title)
    yield f"{one_line(plan.path, 500)} ({plan.format}): {', '.join(parts)}"
    if others := [path for path in plan.documents if path != plan.path]:
        yield from _wrapped("Read with: ", ", ".join(others))
    if plan.policy.batch == "phase":
        yield "The tasks of a phase are verified together and land as one commit."
    left = [task for task in tasks if task.status != "done" and task.kind in ("change", "red")]
    if unscoped := sum(task.files is None for task in left):
        which = "any task" if unscoped == len(left) else f"{unscoped} of the {len(left)} changes to make"
        yield f"No files are listed for {which}, so scope is unchecked there."


def _task(task: Task, previous: Task | None) -> Iterator[str]:
    label = f"{one_line(task.id, 40)}  "
    if task.status == "done":
        yield f"{label}[done] {one_line(mask(task.title), _WIDTH - len(label) - 7)}"
        return
    state = "" if task.status == "pending" else f"[{task.status}] "
    place = f" (line\xa0{task.line})" if task.line else ""
    yield from _wrapped(label, f"{state}{one_line(mask(task.title))}{place}")
    kind = (
        "changes nothing; the suite and the checks run" if task.kind == "check" and not task.verify else None
    )
    if task.may_change_nothing:
        kind = "may only be a check; an empty change is flagged"
    scope = task.files and ", ".join(task.files) + ("" if task.files_complete else ", and perhaps more")
    independent = previous and task.listed and not task.after
    settings = {
        "kind": kind or _KINDS.get(task.kind),
        "needs": ", ".join((*task.depends_on, *task.needs)) or ("nothing" if independent else ""),
        "files": scope,
        "may change": ", ".join(task.changes_tests),
        "tests": task.tests,
        "stops at": _STOPS.get(task.checkpoints or ""),
        "review": task.review,
        "examine": {True: "yes", False: "no", None: ""}[task.examine],
        "model": task.model,
        "commit": task.commit and task.commit.split("\n")[0],
    }
    for name, value in settings.items():
        yield from _wrapped(_label(name), value) if value else ()
    if task.run:
        yield from _command(_label("runs"), Check(task.run))
    for check in task.verify:
        yield from _command(_label("verify"), check)
    if task.feedback:  # a stranger's words, which are in no file that the user has read
        yield from (f"    {line}" for line in task.text.split("\n") if line.startswith(">"))
    for remark in task.criteria:
        place = f" (line\xa0{remark.line})" if remark.line else ""
        yield from _wrapped(_label("unchecked"), one_line(mask(remark.text), 160) + place)


def _label(name: str) -> str:
    return f"    {name:<11}"


def _command(label: str, check: Check) -> list[str]:
    """Render a command in full. It is never shortened or rewrapped, since it is what is approved."""
    notes = [_EXPECTATIONS[check.expect], check.output and f"must print “{one_line(check.output)}”"]
    note = ", ".join(filter(None, [*notes, f"line {check.line}" if check.line else ""]))
    indent = " " * len(label)
    first, *rest = check.command.split("\n")
    lines = [f"{label}$ {first}", *(f"{indent}  {line}" for line in rest)]
    if note and len(lines[-1]) + len(note) + 4 > _WIDTH:
        return [*lines, f"{indent}  ({note})"]
    return [*lines[:-1], f"{lines[-1]}  ({note})"] if note else lines


def _remarks(plan: Plan, remarks: Sequence[Remark]) -> list[str]:
    lines = []
    for remark in sorted(remarks, key=lambda remark: (remark.path or "", remark.line or 0)):
        place = f"line {remark.line}: " if remark.line else ""
        text = located(remark.path, remark.line, remark.text) if remark.path else place + remark.text
        lines += _wrapped("  ", f"{text} {remark.mend}", hang=2)
    return lines


def _block(title: str, lines: list[str]) -> list[str]:
    return ["", f"{title}:", *lines] if lines else []


def _wrapped(label: str, text: str, hang: int = 0) -> list[str]:
    """Wrap text after a label. A no-break space keeps two words together, and is shown as a plain one."""
    text = " ".join(filter(None, mask(printable(text)).replace("\n", " ").replace("\t", " ").split(" ")))
    if len(label) + len(text) <= _WIDTH:
        return [label + text.replace("\xa0", " ")]
    indent = " " * (len(label) + hang)
    wrapper = textwrap.TextWrapper(_WIDTH, label, indent, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\xa0", " ") for line in wrapper.wrap(text)]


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
    lines += ["", "This run", *(f"  {line}" for line in _this_run(rules, commits))]
    for project in rules.config.projects:
        heading = "The project's commands" if project.dir == "." else f"The commands of {project.dir}"
        lines += ["", heading, *(f"  {line}" for line in _project_commands(project))]
    if result.notes:
        lines += ["", "Notes", *(f"  {note}" for note in result.notes)]
    return mask(printable("\n".join(lines)))


def _this_run(rules: Rules, commits: int) -> Iterator[str]:
    landing = (
        "nothing, as it is a dry run" if rules.dry_run else f"{counted(commits, 'commit')} on {rules.branch}"
    )
    yield f"Lands:     {landing}"
    if rules.agent or rules.hosted:
        ladder = f", with {' then '.join(rules.ladder)}" if rules.ladder else ""
        yield f"Agent:     {_agent(rules.agent)}{ladder}; {counted(rules.policy.attempts, 'attempt')} a task"
    if examined := sum(bool(task.examine) and task.status != "done" for task in rules.plan.tasks):
        more = counted(examined, "more full run")
        yield f"Examiner:  {_agent(rules.examiner)}, which adds {more}"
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


def _project_commands(project: Project) -> Iterator[str]:
    for key, commands in (("setup", project.setup), ("checks", project.checks), ("test", (project.test,))):
        origin = "  (detected)" if key in project.detected else ""
        for command in filter(None, commands):
            yield f"{key + ':':<10} {command}{origin}"
