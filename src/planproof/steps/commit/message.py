"""Words a task's commit message in the way of the repository."""

import re
import textwrap
from collections.abc import Sequence

from msgspec.structs import replace

from planproof.languages.table import is_test_path
from planproof.model.display import one_line, printable
from planproof.model.plan import Plan, Task
from planproof.model.rules import CommitStyle, Rules
from planproof.steps.commit.trailers import commit_message
from planproof.workspace.git.repository import Repository

_LONGEST_BODY = 400
_WIDTH = 72
_TYPED = re.compile(r"(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\(.*?\))?!?: ")
_COMMIT_FIELD = re.compile(r"(?im)^\W*commit(?: message)?\W*:[*_ ]*`?(\w[^`\n]*)`?\s*$")
_TYPE_OF_VERB = {"fix": "fix", "refactor": "refactor", "rename": "refactor", "speed": "perf"}


def commit_style(repository: Repository) -> CommitStyle:
    """Return the style that the commitlint config asks for, or else that most recent commits have."""
    if any(repository.root.glob("*commitlint*")):
        return "conventional"
    log = repository.git.maybe("log", "-n40", "--no-merges", "--no-show-signature", "--format=%s") or ""
    subjects = log.splitlines()
    if sum(bool(_TYPED.match(subject)) for subject in subjects) * 2 > len(subjects):
        return "conventional"
    is_lower = len(subjects) >= 5 and sum(subject[:1].islower() for subject in subjects) > 0.8 * len(subjects)
    return "lower case" if is_lower else "plain"


def wordings(
    rules: Rules,
    task: Task,
    members: Sequence[Task],
    paths: Sequence[str] = (),
    overridden: str | None = None,
    revision: int = 0,
) -> list[str]:
    """Return the message in the repository's style and, for a hook that refuses it, others."""
    stated = _COMMIT_FIELD.search(task.text)
    given = task.commit or (stated[1] if stated else "")
    subject, _, body = printable(given or task.title or f"Task {task.id}").strip().partition("\n")
    typed = subject if _TYPED.match(subject) else f"{_type_of(subject, paths)}: {_lower_case(subject)}"
    styled = {"conventional": typed, "lower case": _lower_case(subject), "plain": subject}
    first = subject if given and not revision else styled[rules.committing.style]
    subjects = dict.fromkeys([first, typed, _with_scope(typed, rules.plan.name)])
    body = body.strip() or _reason(rules.plan, task)
    worded = (replace(task, commit=f"{each}\n\n{body}") for each in subjects)
    messages = (
        commit_message(rules.plan, each, members, overridden, revision, narrow=narrow)
        for each in worded
        for narrow in (False, True)
    )
    return list(dict.fromkeys(messages))


def _with_scope(subject: str, name: str) -> str:
    """Give a conventional subject that has no scope the words of this name, without a date or a number."""
    scope = "-".join(re.findall(r"[a-z]+", name.lower())[:3]) or "plan"
    return re.sub(r"^\w+(?=!?: )", rf"\g<0>({scope})", subject)


def _type_of(subject: str, paths: Sequence[str]) -> str:
    if paths and all(path.endswith((".md", ".rst")) or path.startswith("docs/") for path in paths):
        return "docs"
    if paths and all(map(is_test_path, paths)):
        return "test"
    return _TYPE_OF_VERB.get(subject.partition(" ")[0].lower(), "feat")


def _lower_case(subject: str) -> str:
    """Start with a small letter, unless the first word is a name like `API`, and drop a final full stop."""
    first = subject.partition(" ")[0]
    return (first.lower() + subject[len(first) :] if first[1:].islower() else subject).rstrip(".")


def _reason(plan: Plan, task: Task) -> str:
    """Return the task's first paragraph of prose, or else the plan that it belongs to."""
    for paragraph in re.split(r"\n\s*\n", task.text.partition("```")[0]):
        if re.match(r"(?!\d+[.)]|\w+:)[\w`]", paragraph):
            prose = re.split(r"\n\s*(?:[-*+]|\d+[.)]) ", paragraph)[0]
            return textwrap.fill(textwrap.shorten(printable(prose), _LONGEST_BODY, placeholder=" …"), _WIDTH)
    return textwrap.fill(f"Part of the plan: {one_line(plan.title)}", _WIDTH) if plan.title else ""
