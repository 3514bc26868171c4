"""A run as Markdown for a pull request's body: why, where to look first and what changed, then the detail."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from textwrap import dedent

from planproof.changes.fitted_diff import Part, parts_of
from planproof.languages.table import TOOLING, is_migration
from planproof.markdown.document import Document, plain
from planproof.model.display import counted, listed
from planproof.model.errors import PlanproofError
from planproof.model.judgement import having
from planproof.model.plan import Plan
from planproof.model.result import RunResult, TaskResult
from planproof.views import phrases
from planproof.views.concerns import UNTESTED, Concern, concerns, untested
from planproof.views.markdown_text import code, escape, gate_list, nested
from planproof.views.phrases import Patches

LARGEST = 60_000
"""Bytes. GitHub takes 65,536 characters in a body, and the author may want to add a few."""
_LIMITS = ((400, 400), (400, 40), (400, 10), (200, 0), (100, 0), (50, 0), (20, 0), (5, 0), (1, 0))
"""Entries in a list, and tasks with their evidence. Each pair is tried until the report fits."""
_CONCERNS_IN_VIEW, _TASKS_IN_VIEW, _CRITERIA_IN_VIEW = 3, 10, 6

_LOOK_FIRST = {
    "waiting": "Waiting",
    "failed": "Failed",
    "overridden": "Overridden",
    "blocked": "Blocked",
    "skipped": "Skipped",
    "flag": "Flagged",
    "migration": "Migrations",
    "dependency": "Dependencies",
    "unchecked": "Unchecked",
    "follow-up": "Follow-up",
}
_PURPOSE_FIELDS = ("goal", "purpose", "why", "summary", "description")
_SEE_HTML = "`planproof report --html FILE` has everything"


def markdown(
    result: RunResult,
    plan: Plan | None = None,
    patches: Patches | None = None,
    *,
    titled: bool = True,
    largest: int = LARGEST,
) -> str:
    """Render the run. A long report is shortened until it fits in `largest` bytes, evidence first."""
    files = parts_of(patches(result.base, result.tip)) if patches and result.base and result.tip else []
    heading = [f"## {escape(result.title or result.plan)}"] if titled else []
    report = _Report(phrases.without_stale_stages(result), plan, files)
    for most, detailed in _LIMITS:
        blocks = (heading, *report.overview(most), *report.detail(most, detailed))
        text = "\n\n".join("\n".join(lines) for lines in blocks if lines) + "\n"
        if len(text.encode()) <= largest:
            break
    return text


@dataclass(frozen=True)
class _Report:
    result: RunResult
    plan: Plan | None
    files: Sequence[Part]

    @property
    def tasks(self) -> list[TaskResult]:
        return [*self.result.tasks, *(task for task in self.result.own_tasks if task.status != "pending")]

    def overview(self, most: int) -> Iterator[list[str]]:
        """Yield the blocks of the first screen. What a long list has beyond that is folded."""
        result = self.result
        yield [purpose] if (purpose := _purpose(self.plan.context if self.plan else "", 600)) else []
        yield [" ".join(self._headline())]
        yield [f"> {escape(result.reason, 1000)}"] if result.reason else []
        yield [f"**{UNTESTED}**"] if untested(result) else []
        kinds = [[_concern(each) for each in found] for found in self._concerns().values()]
        if shown := [entry for kind in kinds for entry in kind[:_CONCERNS_IN_VIEW]]:
            yield ["### Look first", "", *shown]
        rest = [entry for kind in kinds for entry in kind[_CONCERNS_IN_VIEW:]]
        yield _folded(f"{len(rest)} more to look at", _at_most(rest, min(most, 40)))
        texts = {task.id: task.text for task in self.plan.tasks} if self.plan else {}
        tasks = [_task(task, texts.get(task.id, "")) for task in self.tasks[:most]]
        yield ["### What changed", "", *tasks[:_TASKS_IN_VIEW]]
        rest = [*tasks[_TASKS_IN_VIEW:], *_left_out(len(self.tasks) - most)]
        yield _folded("The other tasks", rest)

    def detail(self, most: int, detailed: int) -> Iterator[list[str]]:
        result, by_hand_first = self.result, sorted(self.files, key=lambda part: bool(part.bulk))
        files = [f"- {code(part.path)}{str(part).removeprefix(part.path)}" for part in by_hand_first]
        yield _folded(counted(len(files), "changed file"), _at_most(files, min(most, 100)))
        worked = [task for task in self.tasks if task.gates or task.history]
        evidence = [line for task in worked[:detailed] for line in (*_evidence(task), "")]
        if left_out := worked[detailed:]:
            evidence += [f"The evidence for {counted(len(left_out), 'task')} does not fit; {_SEE_HTML}.", ""]
        if final := [
            *gate_list(result.final_gates),
            *([f"- {phrases.timing(result)}"] * bool(result.timing)),
        ]:
            evidence += ["#### The final tree", "", *_at_most(final, most)]
        yield _folded("The gates and reviews", evidence)
        yield _folded("The run", _at_most([f"- {fact}" for fact in _facts(result)], most))

    def _headline(self) -> Iterator[str]:
        result = self.result
        yield f"**{phrases.state_label(result)}: {phrases.task_counts(result)}.**"
        if sizes := [part.size for part in self.files if not part.bulk]:
            added, removed = map(sum, zip(*sizes, strict=True))
            yield f"{counted(len(sizes), 'file')} to read, +{added} -{removed}."
        if proven := phrases.count_red_to_green(result):
            yield f"{counted(proven, 'test')} went from red to green."
        if passed := dict.fromkeys(escape(gate.name) for gate in having("pass", result.final_gates)):
            yield f"Passed on {(result.tip or 'the last commit')[:40]}: {listed(passed, 5)}."

    def _concerns(self) -> dict[str, list[Concern]]:
        found: dict[str, list[Concern]] = {kind: [] for kind in _LOOK_FIRST}
        found |= concerns(self.result)
        for task in self.result.tasks:
            if task.status in ("blocked", "skipped"):
                found[task.status].append(Concern(task.status, task.reason or "", tasks=(task.id,)))
        if migrations := [f"`{part.path}`" for part in self.files if is_migration(part.path)]:
            found["migration"].append(Concern("migration", listed(migrations, 5)))
        for part in self.files:
            if TOOLING.declares_dependencies(part.path) and not part.bulk:
                lines = tuple(f"`{line}`" for line in _new_lines(part))
                text = f"`{part.path}` {'gains these lines' if lines else 'has changed'}"
                found["dependency"].append(Concern("dependency", text, lines))
        return found


def _purpose(text: str, limit: int) -> str:
    """Return what a plan or a task is for: a field such as `Goal`, or else its first paragraph of prose."""
    with suppress(PlanproofError):  # text from a JSON plan need not be Markdown that can be read
        whole = Document(dedent(text), "").whole
        labelled = {field.line for field in whole.fields() if field.value}
        stated = (field.value for field in whole.fields() if field.name in _PURPOSE_FIELDS and field.value)
        prose = (each.text for each in whole.paragraphs if not each.depth and each.line not in labelled)
        sentences = (each for each in map(plain, (*stated, *prose)) if len(each.split()) > 2)
        return escape(next(sentences, ""), limit)
    return ""


def _new_lines(part: Part) -> list[str]:
    """Return the lines that a file gained, without those that only moved or got a comma."""
    lines = [(line[:1], line[1:].strip(", \t\r")) for line in part.text.partition("\n@@")[2].split("\n")]
    removed = {text for sign, text in lines if sign == "-"}
    return [text for sign, text in lines if sign == "+" and text not in removed and text.strip("[]{}()")]


def _folded(summary: str, lines: Sequence[str]) -> list[str]:
    return [f"<details><summary>{summary}</summary>", "", *lines, "", "</details>"] if lines else []


def _at_most(entries: Sequence[str], most: int) -> list[str]:
    return [*entries[:most], *_left_out(len(entries) - most)]


def _left_out(count: int) -> list[str]:
    return [f"- And {count} more; {_SEE_HTML}."] if count > 0 else []


def _concern(concern: Concern) -> str:
    about = listed([escape(task, 40) for task in concern.tasks], 5)
    lead = f"- **{_LOOK_FIRST[concern.kind]}**" + (f" ({about})" if about else "")
    return "\n".join([f"{lead}: {escape(concern.text, 400)}", *nested(map(escape, concern.details))])


def _task(task: TaskResult, text: str) -> str:
    label = phrases.status_label(task)
    state = (
        " ".join(id[:7] for id in task.commits or [task.commit])
        if task.commit and label == "landed"
        else label
    )
    lead = f"- **{escape(task.id, 40)}** {escape(task.title, 100)} ({state})"
    proofs = _criteria(task)
    if task.red_to_green and task.status == "done":
        proofs.insert(0, f"✓ Red to green: {listed(map(code, task.red_to_green), 2)}")
    purpose = _purpose(text, 300)
    return "\n".join([f"{lead}: {purpose}" if purpose else lead, *nested(proofs, _CRITERIA_IN_VIEW)])


def _criteria(task: TaskResult) -> list[str]:
    return [
        f"✓ {escape(each.text, 300)} — proven by {listed(map(code, each.tests), 2)}"
        if each.tests
        else f"Unchecked: {escape(each.text, 300)}"
        for each in task.criteria
    ]


def _evidence(task: TaskResult) -> Iterator[str]:
    yield from (f"#### {escape(task.id, 40)}: {escape(task.title)}", "")
    if len(task.criteria) >= _CRITERIA_IN_VIEW:
        yield from (f"- {phrases.criteria_count(task)}", *nested(_criteria(task), 50))
    if task.red_to_green:
        yield from (f"- {phrases.red_to_green_heading(task)}", *nested(map(code, task.red_to_green), 10))
    yield from gate_list(task.gates)
    for review in task.reviews:
        yield f"- {review.lens} review: {review.verdict}, {escape(phrases.reviewer(review))}".rstrip(", ")
        yield from nested(escape(str(finding), 400) for finding in review.findings)
    for attempt in task.history:
        if attempt.rejected:
            name = phrases.attempt_name(attempt).capitalize()
            yield f"- {name} was rejected: {escape(attempt.rejected, 300)}"
    for heading, entries in (("Self-check", task.selfcheck), ("Notes", task.notes)):
        if entries:
            yield from (f"- {heading}", *nested(escape(entry, 400) for entry in entries))


def _facts(result: RunResult) -> Iterator[str]:
    yield f"Planproof ran {code(result.plan)} on {code(result.branch)} in {phrases.duration(result.seconds)}."
    if rejected := phrases.count_rejections(result):
        yield f"Work was sent back {counted(rejected, 'time')}."
    if spent := phrases.cost_or_tokens(result.usage):
        yield f"It cost {_price(spent)}."
    yield from (f"{escape(model)}: {_price(cost)}" for model, cost in phrases.model_costs(result))
    yield from (escape(note, 600) for note in result.notes)


def _price(text: str) -> str:
    return text.replace("$", r"\$").replace("<", r"\<")
