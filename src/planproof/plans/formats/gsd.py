"""GSD: `.planning/**/*PLAN.md`, with `<task>` elements. A finished plan has a `SUMMARY.md` beside it."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

from msgspec.structs import replace

from planproof.markdown.document import Document, Section, parse, plain
from planproof.markdown.front_matter import Entry, entry, front_matter
from planproof.model.display import one_line
from planproof.model.errors import PlanproofError, located
from planproof.model.plan import Check, Plan, Remark, Task, TaskKind
from planproof.model.policy import Policy
from planproof.model.result import RunResult
from planproof.plans.criteria import list_entries, with_closing_criteria, with_criteria
from planproof.plans.formats.markdown_format import MarkdownFormat
from planproof.plans.inference.checks import is_routine, is_search, looks_like_command, read_check
from planproof.plans.inference.instructions import read_instructions
from planproof.plans.inference.paths import read_scope
from planproof.plans.inference.task_kinds import kind_of, with_kinds
from planproof.plans.ordering import Ids, chained
from planproof.plans.records import add_lines, has_landed, text_of
from planproof.plans.text.loose_outline import whole_span
from planproof.plans.text.outline import TaskSpan, labelled
from planproof.plans.text.source import read_markdown, shown
from planproof.plans.validation import is_outside
from planproof.workspace.git.repository import Repository

_SIGNATURE = "Carried out and verified by Planproof."
_OURS = "Do not write the summary or any other file in .planning/ that your task does not list."
_COMMIT = re.compile(r"`[0-9a-f]{7}`")
_LABEL = labelled("task")


class Gsd(MarkdownFormat):
    policy = Policy(implied_order=True, new_tests_in_scope=True)
    places = (".planning/phases/*/*PLAN.md", ".planning/quick/*/*PLAN.md")

    def claims(self, path: Path, text: str) -> bool:
        if ".planning" in path.parts[-6:] and path.name.endswith("PLAN.md"):
            return True
        has_tasks = "<tasks>" in text and path.suffix.lower() == ".md" and _elements(parse(text), "tasks")
        return bool(has_tasks and _elements(parse(text), "task") and not super().spans(parse(text)))

    def siblings(self, root: Path, path: Path, document: Document) -> list[Path]:
        return sorted(path.parent.glob("*CONTEXT.md"))

    def spans(self, document: Document) -> list[TaskSpan]:
        spans = []
        # A test-first plan has one `<feature>` in place of tasks.
        for place, body in enumerate(_elements(document, "task") or _elements(document, "feature"), start=1):
            text = re.sub(r"<options>.*</options>", "", body.text, flags=re.S)
            names = (_field(text, name) for name in ("name", "title", "decision", "what-built", "action"))
            title = one_line(plain(html.unescape(next(filter(None, names), ""))))
            id, title = _LABEL(title) or ("", title)
            id = id or "".join(re.findall(r"""\A[^>]*\bid=["']([\w.-]+)""", text)) or str(place)
            spans.append(TaskSpan(id, title or f"Task {id}", body.start, body, []))
        spans = spans or super().spans(document)
        return spans or ([whole_span(document)] if document.whole.paragraphs else [])

    def not_work(self, document: Document) -> list[Section]:
        return [part for name in ("verification", "success_criteria") for part in _elements(document, name)]

    def verification(self, document: Document, spans: list[TaskSpan]) -> list[Section]:
        return _elements(document, "verification") or super().verification(document, spans)

    def interpret(self, root: Path, plan: Plan, document: Document, spans: list[TaskSpan], ids: Ids) -> Plan:
        summary = _summary(root / plan.path)
        said = text_of(root, shown(root, summary)) if summary.is_file() else None
        read = [_task(root, task, said) for task in plan.tasks]
        tasks = with_kinds(read, [_kind(task) for task in read], batched=False)
        is_open = any(task.status != "done" for task in tasks)
        return replace(
            plan,
            tasks=with_closing_criteria(chained(tasks), _closing_criteria(document)),
            context="\n\n".join([front_matter(document).strip("-\n"), plan.context, _OURS]).strip(),
            status_files=(shown(root, summary),),
            warnings=(*plan.warnings, *(_user_setup(document) if is_open else ())),
            faults=(*plan.faults, *(_unmet_dependencies(root / plan.path, document) if is_open else ())),
        )

    def check(self, plan: Plan, repository: Repository, *, resuming: bool) -> None:
        """Refuse to build on a plan that we finished on a branch which is not merged yet."""
        root = repository.root
        if resuming or all(task.status == "done" for task in plan.tasks):
            return
        for other, line in _dependencies(root / plan.path, read_markdown(root, root / plan.path)):
            summary = text_of(root, shown(root, _summary(other)))
            if (
                _SIGNATURE in summary
                and _COMMIT.search(summary)
                and not has_landed(shown(root, other), repository)
            ):
                cause = f"this plan depends on {other.name}, whose commits are not in the current branch."
                mend = "Merge its branch first. If its work is here already, take it out of `depends_on`."
                raise PlanproofError(located(plan.path, line, cause), mend)

    def write_back(self, root: Path, plan: Plan, result: RunResult) -> None:
        """Write the summary, but only at the very end: GSD takes a plan that has one as finished."""
        (name,) = plan.status_files
        if result.dry_run or result.state != "done" or any(task.status != "done" for task in result.tasks):
            return
        summary = text_of(root, name) if (root / name).exists() else None
        lines = [
            f"{_entry(task.title)}{f'`{task.commit[:7]}`' if task.commit else 'no change'}\n"
            for task in result.tasks
            if not _is_summarised(task.title, summary)
        ]
        opening = f"# Summary of {Path(plan.path).name}\n\n{_SIGNATURE}\n\n## Task Commits\n\n"
        if lines:
            add_lines(root, name, "".join(lines), opening=opening)


def _elements(document: Document, name: str) -> list[Section]:
    """The lines of each element that begins a line outside a code fence.

    The text is not well-formed XML, so an element that is never closed ends where the next begins.
    """
    opens, closes = re.compile(rf"\s*(?:<{name}s>\s*)?<{name}[\s>]"), re.compile(rf"</{name}s?>\s*$")
    ends = {number for number, line in document.text_lines if closes.search(line)}
    starts = [number for number, line in document.text_lines if opens.match(line)]
    found = []
    for start, limit in zip(starts, [*starts[1:], document.whole.end], strict=False):
        end = next((n + 1 for n in range(start, limit) if n in ends), limit)
        found.append(document.between(start, end))
    return found


def _field(text: str, name: str) -> str:
    found = re.search(rf"<{name}(?: [^<>]*)?>(.*?)</{name}>", text, re.S)
    return dedent(found[1]).strip() if found else ""


def _task(root: Path, task: Task, summary: str | None) -> Task:
    # GSD lets its executor mend what it finds on the way, so a file outside the list is only flagged.
    listed = re.sub(r"(?s)\A\[(.*)\]\Z", r"\1", _field(task.text, "files"))
    scope = read_scope(line.strip(" -*") for line in listed.split("\n"))
    checks, unchecked = _verification(_from_root(root, _field(task.text, "verify")), task.line)
    task = replace(
        task,
        status="done" if _is_summarised(task.title, summary) else task.status,
        files=tuple(path for path in scope.files if not is_outside(path)) or None,
        files_complete=False,
        verify=checks,
        criteria=unchecked,
    )
    fields = (_field(task.text, name) for name in ("acceptance_criteria", "done", "behavior"))
    return with_criteria(task, _criteria(next(filter(None, fields), "")))


def _kind(task: Task) -> TaskKind:
    if re.match(r"""[^>]*\btype=["']?(?:checkpoint|manual|human)""", task.text):
        return "manual"
    return kind_of(task, _field(task.text, "action").split("\n")) or "change"


def _criteria(text: str) -> list[str]:
    """The entries of a field's list or, if it has none, its lines."""
    text = re.sub(r"</?success_criteria>", "", html.unescape(text))
    lines = [line.strip() for line in text.split("\n")]
    return list_entries(Document("\n".join(lines), "The plan").whole) or lines


def _closing_criteria(document: Document) -> list[str]:
    """What must be true of the whole plan: its `truths`, or else its `<success_criteria>`."""
    stated = _stated(document, "must_haves")
    if stated and (truths := stated.keys.get("truths")) and truths.texts:
        return truths.texts
    return [text for part in _elements(document, "success_criteria") for text in _criteria(part.text)]


def _from_root(root: Path, text: str) -> str:
    """The text with each `cd` to the checkout made relative, since commands run in a worktree."""
    path = re.escape(str(root))
    text = re.sub(rf"""\bcd (["']?){path}/?\1 *(?:&&|&amp;&amp;) *""", "", text)
    return re.sub(rf"""\bcd (["']?){path}/""", r"cd \1", text)


def _verification(text: str, line: int | None) -> tuple[tuple[Check, ...], tuple[Remark, ...]]:
    """The commands of a `<verify>`, and what it asks for that no exit status settles."""
    stated = [html.unescape(each).strip() for each in re.findall(r"<automated>(.*?)</automated>", text, re.S)]
    checks = [_check(command, line) for command in stated]
    beside = re.sub(r"<automated>.*?</automated>|</?[\w-]+>", "", text, flags=re.S).strip()
    if stated and beside:  # such as a `<manual>` element
        stated, checks = [*stated, html.unescape(beside)], [*checks, None]
    elif not stated and text:
        stated = [html.unescape(text)]
        # A bare line may go on in words, as in "npm run build succeeds".
        is_bare = not re.search(r"\n|`|\s[a-z]+(?:s|ed|ly)\b(?<!\stests)(?![./:-])|\s[(—–]|\s- ", stated[0])
        checks = [_check(stated[0], line) if is_bare else None]
        found = read_instructions(Document(stated[0], "The plan").whole, asked=True).checks
        if found and not is_bare:
            return tuple(replace(check, line=line) for check in found), ()
    unchecked = (Remark(said, line) for said, check in zip(stated, checks, strict=True) if not check)
    return tuple(filter(None, checks)), tuple(unchecked)


def _check(command: str, line: int | None) -> Check | None:
    """The check for a command, unless it is a search whose output is meant to be read."""
    command = command.strip("`")
    is_read = (
        is_search(command) and not is_routine(command) and re.search(r"\b(?:grep|rg) (?!-\w*q)", command)
    )
    return read_check(command, "", line) if looks_like_command(command) and not is_read else None


def _summary(plan: Path) -> Path:
    return plan.with_name(f"{re.sub(r'(?i)plan$', '', plan.stem)}SUMMARY.md")


def _entry(title: str) -> str:
    return f"- **{one_line(title)}** - "


def _is_summarised(title: str, summary: str | None) -> bool:
    """Whether a summary covers a task. Our own lists its tasks, so that one added later is still open."""
    return summary is not None and (_SIGNATURE not in summary or _entry(title) in summary)


def _stated(document: Document, key: str) -> Entry | None:
    """A value of the front matter. One that is no valid YAML still reaches the agent, as text."""
    try:
        return entry(document, key)
    except PlanproofError:
        return None


def _user_setup(document: Document) -> Iterator[Remark]:
    if (stated := _stated(document, "user_setup")) and stated.items:
        yield Remark("The plan lists set-up that only a person can do, and no task covers it.", stated.line)


def _unmet_dependencies(path: Path, document: Document) -> Iterator[Remark]:
    for other, line in _dependencies(path, document):
        if not _summary(other).is_file():
            text = f"This plan depends on {other.name}, which has no summary, so it is not done."
            yield Remark(text, line, mend="Run that plan first, and merge its branch.")


def _dependencies(path: Path, document: Document) -> Iterator[tuple[Path, int]]:
    """The plans that `depends_on` names, each with the line that does so."""
    stated = _stated(document, "depends_on")
    plans = {plan.name.removesuffix("-PLAN.md"): plan for plan in path.parent.parent.glob("*/*-PLAN.md")}
    phase = path.name.partition("-")[0]
    for name in stated.texts if stated else ():
        other = plans.get(name.removesuffix(".md").removesuffix("-PLAN")) or plans.get(f"{phase}-{name:0>2}")
        if stated and other and other != path:
            yield other, stated.line
