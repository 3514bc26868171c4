"""Conductor: `conductor/tracks/<name>/plan.md`, with `- [ ] Task: …` lines under phases."""

import re
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import Document
from planproof.model.errors import PlanproofError
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy
from planproof.model.result import RunResult
from planproof.plans.criteria import acceptance_criteria, with_closing_criteria
from planproof.plans.formats.markdown_format import MarkdownFormat
from planproof.plans.ordering import Ids
from planproof.plans.records import rewrite
from planproof.plans.text.loose_outline import checklist_spans, loose_spans
from planproof.plans.text.outline import TaskSpan
from planproof.plans.text.source import read_markdown, within
from planproof.text.encoding import Edit, decode, patched

# The task that ends a phase names the planner or its workflow, in whatever language the plan is.
_VERIFICATION = re.compile(r"conductor ?[—–:-]|.*\([^()]*workflow\.md\W*\)|user manual verification", re.I)


class Conductor(MarkdownFormat):
    policy = Policy(batch="phase", implied_order=True)
    places = ("conductor/tracks/*/plan.md",)
    ticks_steps = False

    def claims(self, path: Path, text: str) -> bool:
        return path.name.lower() == "plan.md" and path.parts[-4:-3] == ("conductor",)

    def siblings(self, root: Path, path: Path, document: Document) -> list[Path]:
        return [path.with_name("spec.md")]

    def spans(self, document: Document) -> list[TaskSpan]:
        return checklist_spans(document.whole) or loose_spans(document)

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        path = root / plan.path
        plan = super().interpret(root, plan, document, spans, ids)
        tasks = [_task(span, task) for span, task in zip(spans, plan.tasks, strict=True)]
        criteria = acceptance_criteria(document.whole)
        with suppress(PlanproofError):  # the spec is still given to the agent, as text
            criteria += acceptance_criteria(read_markdown(root, root / plan.documents[-1]).whole)
        registry = path.parent.parent.with_name("tracks.md")
        status_files = within(root, [registry] if registry.is_file() else [])
        return replace(plan, tasks=with_closing_criteria(tasks, criteria), status_files=status_files)

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        """Tick the track in `tracks.md` once all of it is done."""
        is_over = result.state == "done" and all(task.status == "done" for task in result.tasks)
        if is_over and plan.status_files and not result.dry_run and any(t.commit for t in result.tasks):
            track = Path(plan.path).parent.name
            rewrite(root / plan.status_files[0], lambda data: _with_track_ticked(data, track))


def _task(span: TaskSpan, task: Task) -> Task:
    if _VERIFICATION.match(task.title):
        task = replace(task, kind="manual", verify=(), tests=None, may_change_nothing=False)
    return replace(task, status="running") if span.item and span.item.mark == "~" else task


def _with_track_ticked(data: bytes, track: str) -> bytes:
    """The registry with a tick in the last box before the link to the track's folder."""
    before, link, _ = decode(data).partition(f"tracks/{track}/")
    boxes = list(re.finditer(r"^(?:#+|[-*]) \[([ ~x])\]", before, re.M))
    return patched(data, [Edit(*boxes[-1].span(1), "x")]) if link and boxes else data
