"""Finds the ways in which a rewritten plan asks for less than the plan before it."""

from collections.abc import Iterable, Iterator

from planproof.markdown.document import parse, plain
from planproof.model.content import content_digest
from planproof.model.display import one_line
from planproof.model.plan import Check, Plan, Remark, Task
from planproof.model.policy import Overrides, Policy
from planproof.model.scope import Scope, is_glob
from planproof.plans.criteria import criteria_of
from planproof.plans.identity import counterparts
from planproof.plans.open_questions import open_questions

_WEAKEST_FIRST: dict[str, tuple[object, ...]] = {
    "tests": ("optional", "required", "first"),
    "review": ("none", "flagged", "inline", "parallel"),
    "checkpoints": ("none", "spec", "full"),
    "examine": (False, True),
}


def lowerings(old: Plan, new: Plan, configured: Overrides) -> list[Remark]:
    """Return one remark for each. `configured` holds for the tasks that state no rule of their own."""
    successors = _successors(old, new)
    found = [Remark(f"The rewrite {text}") for text in _of_plan(old, new)]
    for task in old.tasks:
        if task.listed and task.id not in successors:
            found.append(Remark(f"The rewrite drops task {task.id}: {one_line(task.title, 200)}"))
    earlier = {successors[task.id].id: task for task in old.tasks if task.id in successors}
    for task in new.tasks:
        # A new task is held to the rules of one that states none.
        before = earlier.get(task.id) or Task(task.id, task.title, kind=task.kind, run=task.run)
        ways = (*_demands(before, task), *_permissions(before, task))
        ways += tuple(_rules(before, task, old.policy, configured))
        found += [Remark(f"The rewrite of task {task.id} {text}", task.line) for text in ways]
    return found


def _successors(old: Plan, new: Plan) -> dict[str, Task]:
    """Return what each task has become. Its id alone tells that only if it is more than a title."""
    found = {before.id: after for before, after in counterparts(old.tasks, new.tasks)}
    taken = {task.id for task in found.values()}
    free = {task.id: task for task in new.tasks if task.id not in taken}
    return {task.id: free[task.id] for task in old.tasks if task.id in free and content_digest(task)} | found


def _of_plan(old: Plan, new: Plan) -> Iterator[str]:
    yield from _lost("acceptance command", _commands(old.acceptance), _commands(new.acceptance))
    yield from _lost("set-up command", old.setup, new.setup)
    yield from _lost("entry", _shared_entries(old), _shared_entries(new))
    if len(old.unplaced) - len(new.unplaced) > max(len(new.tasks) - len(old.tasks), 0):
        yield "drops open items that no task covered, without making tasks of them."
    elif old.unfinished and not (new.unfinished or old.unplaced):
        yield f"drops what was left for a person: {one_line(old.unfinished, 200)}"
    if old.policy != new.policy:
        yield "changes the rules of the workflow."


def _shared_entries(plan: Plan) -> list[str]:
    """The open questions and other list entries outside the tasks, such as constraints for them all."""
    document = parse(plan.context, plan.path)
    asked = {question.line: question.text for question in open_questions(document)}
    listed = {each.line: plain(each.text) for each in document.whole.paragraphs if each.item}
    entries = (listed | asked).values()
    return [entry for entry in entries if not any(check.command in entry for check in plan.acceptance)]


def _demands(old: Task, new: Task) -> Iterator[str]:
    yield from _lost("criterion", _criteria(old), _criteria(new))
    yield from _lost("command", _commands(old.verify), _commands(new.verify))
    yield from _lost("type check of", old.types_cover, new.types_cover)
    yield from _lost("dependency on plan", old.needs, new.needs)
    if old.run != new.run:
        yield f"has the change made by {_maker(new)}, and not by {_maker(old)}."
    if old.kind != new.kind:
        yield f"changes its kind from {old.kind} to {new.kind}."
    if old.text and new.may_change_nothing and not old.may_change_nothing:
        yield "lets it change nothing."


def _permissions(old: Task, new: Task) -> Iterator[str]:
    if old.files is not None and (new.files is None or old.files_complete > new.files_complete):
        yield "lets it change any file."
    elif old.files is not None and (wider := _beyond(old.files, new.files or ())):
        yield f"widens its scope to {wider}."
    if tests := _beyond(old.changes_tests, new.changes_tests):
        yield f"lets it change the existing tests {tests}."


def _rules(old: Task, new: Task, policy: Policy, configured: Overrides) -> Iterator[str]:
    for name, order in _WEAKEST_FIRST.items():
        default = getattr(policy if getattr(configured, name) is None else configured, name)
        before, after = (
            default if getattr(task, name) is None else getattr(task, name) for task in (old, new)
        )
        if order.index(after) < order.index(before):
            yield f"lowers `{name.capitalize()}` from {before} to {after}."


def _lost(what: str, old: Iterable[str], new: Iterable[str]) -> Iterator[str]:
    kept = {tuple(text.split()) for text in new}
    for text in dict.fromkeys(old):
        if tuple(text.split()) not in kept:
            yield f"drops or changes the {what}: {one_line(text, 300)}"


def _beyond(old: tuple[str, ...], new: tuple[str, ...]) -> str:
    """Name the entries that may cover more than the old ones. A glob is only sure to lie within a folder."""
    scope, folders = Scope(old), Scope(entry for entry in old if not is_glob(entry))
    added = (entry for entry in new if entry not in old)
    return ", ".join(f"`{e}`" for e in added if not (folders if is_glob(e) else scope).covers(e))


def _criteria(task: Task) -> list[str]:
    listed = task.listed_criteria or criteria_of(task)
    return [*(each.text for each in listed), *(plain(each.text) for each in task.criteria)]


def _commands(checks: Iterable[Check]) -> Iterator[str]:
    for check in checks:
        expected = ", ".join(filter(None, [check.expect * (check.expect != "success"), check.output]))
        yield f"`{check.command}` (expecting {expected})" if expected else f"`{check.command}`"


def _maker(task: Task) -> str:
    return f"`{one_line(task.run, 200)}`" if task.run else "an agent"
