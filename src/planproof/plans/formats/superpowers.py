"""superpowers: `### Task N:` sections with files and test-first steps, and a ledger of finished tasks."""

import re
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import Document
from planproof.model.content import content_digest
from planproof.model.display import one_line
from planproof.model.plan import Plan, Task
from planproof.model.policy import Policy
from planproof.model.result import RunResult
from planproof.plans.formats.markdown_format import MarkdownFormat
from planproof.plans.inference.paths import paths_in
from planproof.plans.ordering import Ids
from planproof.plans.records import add_lines, text_of
from planproof.plans.text.outline import TaskSpan

_LEDGERS = ".superpowers/sdd"
_COMPLETE = re.compile(
    r"^(?:- )?Task ([\w.-]+): complete\b(?:.*?(?:, text (\w+))?, by Planproof\) (.*))?", re.M
)


class Superpowers(MarkdownFormat):
    policy = Policy(implied_order=True, new_tests_in_scope=True)
    lists_files = True
    places = ("docs/superpowers/plans/*.md", "docs/superpowers/plans/*/*.md")

    def claims(self, path: Path, text: str) -> bool:
        names_the_skill = re.search(r"^>.*\bsuperpowers:", text[:5000], re.M)
        return "/superpowers/plans/" in path.as_posix() or bool(names_the_skill)

    def siblings(self, root: Path, path: Path, document: Document) -> list[Path]:
        """The design that the opening names, or the one that shares the plan's name."""
        first = next(iter(self.spans(document)), None)
        opening = document.between(1, first.line if first else 1)
        fields = [field for field in opening.fields() if re.match(r"spec|design", field.name)]
        named = [root / name for field in fields for name in paths_in(field.value) if name.endswith(".md")]
        design = f"{path.stem.removesuffix('-implementation').removesuffix('-plan')}-design.md"
        return [*named, path.with_name(design), path.parent.parent / "specs" / design]

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        complete = _complete(root, plan)
        tasks = [replace(task, status="done") if _is_listed(complete, task) else task for task in plan.tasks]
        plan = replace(plan, tasks=tuple(tasks), status_files=(_ledger(plan), f"{_LEDGERS}/.gitignore"))
        return super().interpret(root, plan, document, spans, ids)

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        complete = _complete(root, plan)
        commits = {
            task.id: task.commit for task in result.tasks if task.status == "done" and task.finished_at
        }
        tasks = (task for task in plan.tasks if task.id in commits and not _is_listed(complete, task))
        lines = [_line(task, commits[task.id]) for task in tasks]
        if lines and not result.dry_run:
            add_lines(root, f"{_LEDGERS}/.gitignore", "", opening="*\n")
            heading = f"# SDD ledger — plan: {plan.path}\n\n"
            foreign = not _is_about(text_of(root, _ledger(plan)), plan)
            add_lines(root, _ledger(plan), (heading if foreign else "") + "".join(lines))


def _line(task: Task, commit: str | None) -> str:
    work = f"commit {commit[:7]}" if commit else "no change"
    return f"Task {task.id}: complete ({work}, text {_text(task)}, by Planproof) {one_line(task.title)}\n"


def _text(task: Task) -> str:
    return content_digest(replace(task, files=None)) or "none"


def _ledger(plan: Plan) -> str:
    return f"{_LEDGERS}/{Path(plan.path).stem}/progress.md"


def _is_about(ledger: str, plan: Plan) -> bool:
    names = re.findall(r"^(?:# SDD ledger\W+)?plan: *`?([^`\n]+)", ledger, re.I | re.M)
    return any(
        f"/{name.strip()}".endswith(f"/{plan.path}") or plan.path.endswith(f"/{name.strip()}")
        for name in names
    )


def _complete(root: Path, plan: Plan) -> set[tuple[str, str, str]]:
    """The id, the digest of the text and the title of each task that a ledger lists as complete.

    Ids repeat across plans, so a ledger counts only if it names this one. Older ledgers lie in no folder.
    """
    ledgers = (text_of(root, name) for name in (_ledger(plan), f"{_LEDGERS}/progress.md"))
    return {entry for ledger in ledgers if _is_about(ledger, plan) for entry in _COMPLETE.findall(ledger)}


def _is_listed(complete: set[tuple[str, str, str]], task: Task) -> bool:
    """Whether a ledger lists the task. Our own lines must match all that they say of it.

    Superpowers writes only the id, and release 0.1.0 wrote no digest.
    """
    title = one_line(task.title)
    return any((task.id, *said) in complete for said in (("", ""), ("", title), (_text(task), title)))
