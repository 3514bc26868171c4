"""BMAD: a story, whose tasks are the outer checkboxes under `Tasks / Subtasks` and cite its criteria."""

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import Document, Section, parse, plain
from planproof.markdown.front_matter import front_matter
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy
from planproof.model.result import RunResult
from planproof.plans.criteria import acceptance_criteria, last_change, with_criteria
from planproof.plans.formats.markdown_format import RecordedFormat
from planproof.plans.identity import digest_of
from planproof.plans.ordering import Ids
from planproof.plans.records import rewrite, text_of
from planproof.plans.text.loose_outline import checklist_spans, whole_span
from planproof.plans.text.outline import TaskSpan
from planproof.plans.text.source import shown, within
from planproof.text.encoding import Edit, decode, patched

_FOLDERS = ("_bmad-output/implementation-artifacts", "docs/sprint-artifacts", "docs/stories")
_TASKS = r"\W*tasks? ?(?:/|&|and) ?(?:sub-?tasks|acceptance)"
_STATUS = re.compile(
    r"^(?:#+ |[-*>] )?\**status\**(?::\**[ \t]*|[ \t]*\n\s*)[^\w\n]*(\w[\w -]*\w)", re.I | re.M
)
_CITED = re.compile(r"\bACs?(?![A-Za-z])[\s:#]*+((?:(?:AC)?[\s#,&.–-]*+\d+)+)")
_CRITERION = re.compile(r"\W*AC[\s#-]*\d+\W*")
_FINDING = re.compile(r"\**\[(?:AI-)?Review\](\[Decision\])?", re.I)
"""What a review adds to the story, as further work or as a question for a person."""


class Bmad(RecordedFormat):
    # BMAD builds and reviews a story as a whole, and its tests often come in the last task.
    policy = Policy(batch="phase", implied_order=True)
    places = tuple(
        f"{folder}/{name}.md" for folder in _FOLDERS for name in ("[0-9]*", "stories/[0-9]*", "spec-*")
    )

    def claims(self, path: Path, text: str) -> bool:
        if path.suffix.lower() != ".md":
            return False
        whole = parse(text).whole
        if any(f"/{folder}/" in path.as_posix() for folder in _FOLDERS) and _STATUS.search(text):
            # Reviews and retrospectives lie beside the stories, and have a status too.
            return whole.section(r"\W*(?:tasks?\b|story|acceptance criteria|intent$)") is not None
        return bool(whole.section(_TASKS) and whole.section("story"))

    def spans(self, document: Document) -> list[TaskSpan]:
        section = document.whole.section(_TASKS) or document.whole.section(r"\W*tasks$")
        findings = (box for box in document.whole.boxes if _FINDING.match(box.text))
        spans = checklist_spans(section, findings) if section else super().spans(document)
        return spans or [whole_span(document)]

    def digest(self, document: Document) -> str:
        return digest_of(_STATUS.sub("", document.unmarked, count=len(_statuses(document)) or 1))

    def not_work(self, document: Document) -> list[Section]:
        return document.whole.sections("dev notes|testing requirements|dev agent record|qa results")

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        path = root / plan.path
        sprint = _sprint_file(path)
        recorded = (*_statuses(document), _row(path, text_of(root, shown(root, sprint))))
        words = {found[1].lower() for found in recorded if found}
        if "done" in words or ("review" in words and not any(span.boxes for span in spans)):
            plan = replace(plan, tasks=tuple(replace(task, status="done") for task in plan.tasks))
        plan = super().interpret(root, plan, document, spans, ids)
        tasks = [_task(task, document) for task in plan.tasks]
        return replace(
            plan,
            tasks=_with_cited_criteria(tasks, _criteria(document)),
            context=_STATUS.sub("", plan.context, count=1),
            status_files=within(root, [sprint] if sprint.is_file() else []),
        )

    def mark(self, data: bytes, done: Sequence[Task]) -> bytes:
        """Tick the tasks, and move the story on as BMAD's developer does: `done` is its reviewer's to set."""
        data = super().mark(data, done)
        document = parse(decode(data))
        statuses = [status for status in _statuses(document) if status[1].lower() != "done"]
        if not done or not statuses:
            return data
        spans = self.spans(document)
        is_over = (
            all(span.task(span.id).status == "done" for span in spans) or spans[0].body is document.whole
        )
        # BMAD's newer template, the spec, has another word for it.
        review = "in-review" if document.whole.section("tasks & acceptance") else "review"
        word = review if is_over else "in-progress"
        return patched(data, [Edit(*status.span(1), word) for status in statuses])

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        if result.dry_run or not plan.status_files or not any(task.commit for task in result.tasks):
            return
        is_over = result.state == "done" and all(task.status == "done" for task in result.tasks)

        def moved_on(data: bytes) -> bytes:
            row = _row(root / plan.path, decode(data))
            if not row or row[1] == "done" or (row[1] == "review" and result.state == "running"):
                return data
            return patched(data, [Edit(*row.span(1), "review" if is_over else "in-progress")])

        rewrite(root / plan.status_files[0], moved_on)


def _statuses(document: Document) -> list[re.Match[str]]:
    """Where the story states its status, which it may do both in its front matter and beneath its title."""
    found = list(_STATUS.finditer(document.text))
    in_front_matter = bool(found) and found[0].start() < len(front_matter(document))
    sections = [heading.line for heading in document.whole.headings if heading.level > 1]
    is_repeated = (
        in_front_matter and sections and found[1:] and found[1].start() <= document.starts[sections[0] - 1]
    )
    return found[: 2 if is_repeated else 1]


def _task(task: Task, document: Document) -> Task:
    if task.line == document.whole.start:  # the whole story is one task, and its text has the status
        task = replace(task, text=_STATUS.sub("", task.text, count=1))
    finding = _FINDING.match(task.title)
    if finding and finding[1]:
        task = replace(task, kind="manual", verify=(), tests=None, may_change_nothing=False)
    # The phase names the commit, and `Tasks / Subtasks` would say nothing there.
    return replace(task, phase=document.title or task.phase)


def _with_cited_criteria(tasks: list[Task], criteria: list[str]) -> tuple[Task, ...]:
    """Give each criterion to the last change that cites it, or the last of all: only then can it hold."""
    cited = [(task, _cited(task)) for task in tasks]
    owners = [
        last_change([task for task, numbers in cited if number in numbers]) or last_change(tasks)
        for number in range(1, len(criteria) + 1)
    ]
    pairs = list(zip(criteria, owners, strict=True))
    return tuple(with_criteria(task, [text for text, owner in pairs if owner is task]) for task in tasks)


def _sprint_file(story: Path) -> Path:
    beside, above = (folder / "sprint-status.yaml" for folder in (story.parent, story.parent.parent))
    return above if story.parent.name == "stories" and not beside.exists() else beside


def _row(story: Path, sprint: str) -> re.Match[str] | None:
    return re.search(rf"""^[ \t]+["']?{re.escape(story.stem)}["']?:[ \t]*["']?([\w-]+)""", sprint, re.M)


def _criteria(document: Document) -> list[str]:
    """The story's criteria: sections or paragraphs like `AC1: …`, Given/When/Then paragraphs, or a list."""
    section = document.whole.section(r"\W*acceptance criteria")
    if section is None:
        return acceptance_criteria(document.whole)
    loose = [p for p in section.paragraphs if not p.item]
    blocks = [(h.line, h.text) for h in section.headings] + [(p.line, p.text) for p in loose]
    starts = sorted(line for line, text in blocks if _CRITERION.match(text))
    if not starts and not any(item.number for item in section.items):
        starts = [p.line for p in loose if plain(p.text).startswith("Given")]
    parts = (document.between(*lines).text for lines in zip(starts, [*starts[1:], section.end], strict=False))
    return [plain(part).strip("#- ") for part in parts] or acceptance_criteria(document.whole)


def _cited(task: Task) -> list[int]:
    """The numbers in `(AC: #1, #3-5)`. Of one like `4.8.2`, which begins with the story's, the last part."""
    first = task.text.partition("\n")[0]
    said = re.sub(r"\d+\.(?=\d)", "", " ".join(_CITED.findall(f"{task.title} {first}")))
    ranges = re.findall(r"(\d{1,3})(?:\s*[–-]\s*(?:AC|#)?(\d{1,3}))?", said)
    return [number for low, high in ranges for number in range(int(low), int(high or low) + 1)]
