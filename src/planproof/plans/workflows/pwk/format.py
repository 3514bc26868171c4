"""Finds and reads pi-workflow-kit plans."""

import re
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import Document, parse
from planproof.model.errors import PlanproofError
from planproof.model.plan import Plan, Remark, Task
from planproof.model.result import RunResult
from planproof.plans.accounting import accounted
from planproof.plans.format import Format
from planproof.plans.identity import digest_of, distinct, slug
from planproof.plans.text.outline import TaskSpan
from planproof.plans.text.source import Documents, read_documents, read_markdown, shown
from planproof.plans.workflows.pwk import writing
from planproof.plans.workflows.pwk.dialects import DESIGN, REQUIREMENTS, TASKS, dialect_of, spans_of, task_of
from planproof.plans.workflows.pwk.progress import Progress, progress_path
from planproof.workspace.git.repository import Repository

_DATE = re.compile(r"\d{4}-\d\d-\d\d-?")
_NO_ACCEPTANCE = (
    "The plan has no `## Feature acceptance` section, so nothing shows that its requirements work together. "
    "Add one that describes an end-to-end test, and run it again."
)


class Pwk(Format):
    def find(self, root: Path) -> list[Path]:
        patterns = ("*implementation.md", "*design.md", "*/*implementation.md", "*/*design.md")
        found = (path for pattern in patterns for path in sorted(root.glob(f"docs/plans/{pattern}")))
        current = (path for path in found if path.parent.name != "completed")
        return [path for path in current if not path.name.endswith("design.md") or _is_a_plan(path)]

    def claims(self, path: Path, text: str) -> bool:
        if path.suffix.lower() == ".json":
            return False
        document = parse(text)
        dialect, whole = dialect_of(document), document.whole
        commented = any(re.match(r"(?i)<!--\s*(?:tdd|checkpoint):", note.text) for note in whole.comments)
        tagged = commented or whole.section("(?:checkpoints|review):|feature acceptance")
        if dialect is None or dialect.noun != TASKS.noun:
            return bool(dialect and (tagged or path.stem.endswith(("implementation", "design"))))
        # Other formats have `## Task N:` too, and tick their steps off.
        boxes = all(span.boxes for span in spans_of(document, dialect))
        foreign = boxes or re.search(r"(?im)^>.*superpowers:", text) or whole.section("validation commands")
        usual = path.stem.endswith("-implementation") and _DATE.match(path.name) and not foreign
        return bool(
            usual or (path.stem.endswith("implementation") and (tagged or progress_path(path).exists()))
        )

    def stands_for(self, path: Path, text: str) -> list[Path]:
        if not path.name.endswith("progress.md"):
            return []
        plans = (plan for kind in ("implementation", "design") for plan in path.parent.glob(f"*{kind}.md"))
        return [plan for plan in plans if progress_path(plan) == path][:1]

    def read(self, root: Path, path: Path, text: str) -> Plan:
        name = shown(root, path)
        document = parse(text, name)
        dialect = dialect_of(document) or REQUIREMENTS
        spans = spans_of(document, dialect)
        faults = _duplicates(spans)
        ids = distinct([span.id for span in spans])
        listed = [replace(task_of(span, dialect, faults), id=id) for id, span in zip(ids, spans, strict=True)]
        design = _design(root, path, document)
        setup, acceptance = _setup(document, spans), _acceptance(document, ids, design.text)
        if dialect is DESIGN:  # its requirements go unreviewed because the whole is reviewed
            acceptance = [replace(task, review="inline") for task in acceptance]
        tasks = [*setup, *_in_order(listed, setup), *acceptance]
        context = _context(document, spans)
        warnings = list(design.warnings)
        record = progress_path(path)
        if record.exists():
            progress = Progress(read_markdown(root, record))
            faults += progress.faults(listed, shown(root, record))
            tasks = _resumed(tasks, progress, warnings)
        plan = Plan(
            path=name,
            format=self.name,
            name=_topic(path),
            title=document.title,
            digest=digest_of(document.unmarked, design.text),
            tasks=tuple(tasks),
            context=context,
            policy=dialect.policy,
            unfinished=None if acceptance else _NO_ACCEPTANCE,
            documents=(name, *design.paths),
            status_files=(shown(root, record),),
            warnings=tuple(warnings),
            faults=tuple(faults),
        )
        return accounted(plan, document, spans, document.whole.sections("setup$|feature acceptance"))

    def check(self, plan: Plan, repository: Repository, *, resuming: bool) -> None:
        branch, git = repository.current_branch(), repository.git
        remote = git.maybe("symbolic-ref", "-q", "refs/remotes/origin/HEAD") or ""
        defaults = ("main", "master", "trunk", remote.removeprefix("refs/remotes/origin/"))
        is_default = branch and branch in (*defaults, git.maybe("config", "init.defaultBranch"))
        if is_default and plan.policy.land == "current":
            raise PlanproofError(
                f"This plan lands on the current branch, and {branch} is the default branch.",
                f"Start a branch for the feature: `git switch -c {plan.name}`.",
            )

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        if not result.dry_run:
            dialect = dialect_of(read_markdown(root, root / plan.path)) or REQUIREMENTS
            writing.write_progress(root, plan, result, noun=dialect.noun, design=dialect is DESIGN)

    def closing(self, root: Path, plan: Plan, result: RunResult) -> str:
        return writing.closing(plan, result)


def _is_a_plan(design: Path) -> bool:
    """Whether a design is a plan by itself, as in 2.x."""
    beside = design.with_name(design.name.replace("design.md", "implementation.md"))
    try:
        return not beside.exists() and dialect_of(read_markdown(design.parent, design)) is DESIGN
    except PlanproofError:
        return False


def _topic(path: Path) -> str:
    stem = re.sub(r"-?(?:implementation|design)$", "", path.stem)
    return slug(_DATE.sub("", stem or path.parent.name))


def _duplicates(spans: list[TaskSpan]) -> list[Remark]:
    counts = Counter(span.id for span in spans)
    again = {span.id: span.line for span in spans if counts[span.id] > 1}
    return [
        Remark(f"The number {id} is used twice.", line, mend="Renumber one.") for id, line in again.items()
    ]


def _in_order(tasks: list[Task], setup: list[Task]) -> list[Task]:
    """Order the requirements so that a failed one does not stop the next, but a failed set-up stops all."""
    needed = tuple(task.id for task in setup)
    previous = [(), *((task.id,) for task in tasks)]
    return [replace(task, after=previous[place], depends_on=needed) for place, task in enumerate(tasks)]


def _setup(document: Document, spans: list[TaskSpan]) -> list[Task]:
    inside = [range(span.body.start, span.body.end) for span in spans]
    sections = [s for s in document.whole.sections("setup$") if not any(s.line in lines for lines in inside)]
    return [Task("setup", "Setup", section.text, section.line, kind="setup") for section in sections[:1]]


def _acceptance(document: Document, ids: list[str], design: str) -> list[Task]:
    section = document.whole.section("feature acceptance")
    if section is None or not section.text:
        return []
    text = f"{section.text}\n\n{design}".strip()
    return [
        Task("acceptance", "Feature acceptance", text, section.line, kind="acceptance", depends_on=tuple(ids))
    ]


def _design(root: Path, path: Path, document: Document) -> Documents:
    """The design that the plan names, or the one on its stem, and the overview of a feature in parts."""
    names = re.findall(r"(?im)^\W*design\b[^\n:]{0,8}:\W*?([\w./-]+\.md)", document.text)
    named = [root / name for name in names[:1]]
    inside = [file for file in named if ".." not in file.parts and file.is_relative_to(root)]
    same_stem = path.with_name(path.name.replace("implementation.md", "design.md"))
    return read_documents(root, path, dict.fromkeys([*inside, same_stem, path.with_name("overview.md")]))


def _context(document: Document, spans: list[TaskSpan]) -> str:
    """All that stands outside the requirements."""
    starts = [document.whole.start, *(span.body.end for span in spans)]
    ends = [*(span.line for span in spans), document.whole.end]
    return "\n\n".join(filter(None, (document.between(*gap).text for gap in zip(starts, ends, strict=True))))


def _resumed(tasks: list[Task], progress: Progress, warnings: list[Remark]) -> list[Task]:
    rows = progress.paired([task for task in tasks if task.listed])
    own = {"setup": progress.says("setup", "done"), "acceptance": progress.says("Feature phase", "done")}
    resumed = []
    for task in tasks:
        row = rows.get(task.id)
        status = progress.status_of(row) if row else "done" if own.get(task.kind) else None
        task = replace(task, status=status or "pending")
        # The kit commits before it reviews. We review first, so such a row is never one of ours.
        if row and status == "running" and "review" in row.cell(progress.status) and progress.commit_of(row):
            task = replace(task, kind="check")
            text = f"{task.id} is committed already: it is verified, but not reviewed again."
            warnings.append(Remark(text, task.line))
        resumed.append(task)
    return resumed
