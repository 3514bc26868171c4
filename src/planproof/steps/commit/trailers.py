"""Writes commit messages, and reads the trailers that say which task a commit carries out."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from planproof.model.content import content_digest, short_digest, title_words
from planproof.model.display import one_line, printable
from planproof.model.events import Trailer
from planproof.model.plan import Plan, Task
from planproof.model.steps import Move
from planproof.plans.identity import TASK_TRAILER, trailer_prefixes
from planproof.text.secrets import mask
from planproof.workspace.git.repository import Repository

DIGEST = "Planproof-Digest"
OVERRIDDEN = "Planproof-Overridden"
REVISION = "Planproof-Revision"
LONGEST_LINE = 100
"""What commitlint's conventional rules allow, for every line of a message."""
_CUT_SUBJECT = 72
_REVERTS = "This reverts commit "


class Digest(NamedTuple):
    """Short hashes by which a task is recognised, since its trailer has no room for what it says."""

    plan_name: str
    plan_title: str
    title: str
    content: str

    @classmethod
    def of(cls, plan: Plan, task: Task) -> "Digest":
        plan_name, plan_title = short_digest(plan.name, length=4), short_digest(plan.title, length=4)
        return cls(plan_name, plan_title, short_digest(*title_words(task.title)), content_digest(task))

    @classmethod
    def parse(cls, text: str) -> "Digest":
        plan_name, plan_title, title, *content = text.split(".")
        return cls(plan_name, plan_title, title, "".join(content))

    def __str__(self) -> str:
        return ".".join(filter(None, self))


def commit_message(
    plan: Plan,
    task: Task,
    members: Sequence[Task],
    overridden: str | None,
    revision: int = 0,
    *,
    narrow: bool = False,
) -> str:
    """Return the whole message. If `narrow`, a trailer's title is cut to the width of a subject."""
    text = mask(printable(task.commit or task.title or f"Task {task.id}")).strip()
    subject, _, body = text.partition("\n")
    subject, body = one_line(subject, 1000), re.sub(r"(?m)^\s*Planproof-.*$", "", body).strip()
    first, *rest = _wrapped(subject)
    if rest:  # the body has it whole
        first, body = f"{_wrapped(subject, _CUT_SUBJECT - 2)[0]} …", f"{subject}\n\n{body}".strip()
    trailers = []
    for member in members:
        named = trailer_prefixes(plan.path)[0] + mask(f"{member.id} {one_line(member.title)}").rstrip()
        up_to_title = len(f"{trailer_prefixes(plan.path)[0]}{member.id} ...".encode(errors="replace"))
        width = min(max(_CUT_SUBJECT, up_to_title), LONGEST_LINE) if narrow else LONGEST_LINE
        trailers += [_cut(named, width), f"{DIGEST}: {Digest.of(plan, member)}"]
    if revision:
        trailers.append(f"{REVISION}: {revision}")
    if overridden:
        trailers.append(_overridden(overridden))
    lines = (piece for line in body.splitlines() for piece in _wrapped(line))
    return "\n\n".join(filter(None, [first, "\n".join(lines), "\n".join(trailers)])) + "\n"


def moved_message(move: Move, overridden: str | None) -> str:
    """Return the message of a commit that a sync makes again. Only an override is added to it."""
    if not overridden or f"\n{OVERRIDDEN}: " in move.message:
        return move.message
    gap = "\n" if move.members else "\n\n"  # a task's message ends with trailers
    return f"{move.message.rstrip()}{gap}{_overridden(overridden)}\n"


def _overridden(reason: str) -> str:
    return "\n".join(_wrapped(f"{OVERRIDDEN}: {one_line(mask(reason), 400)}", indent=" "))


def _wrapped(line: str, width: int = LONGEST_LINE, indent: str = "") -> list[str]:
    width -= min(sum(ord(letter) > 0xFFFF for letter in line), width // 2)  # JavaScript counts these twice
    if len(line) <= width:
        return [line]
    return textwrap.wrap(line, width, subsequent_indent=indent, break_on_hyphens=False)


def _cut(line: str, width: int) -> str:
    data = line.encode(errors="replace")
    return line if len(data) <= width else data[: width - 3].decode(errors="ignore") + "..."


class History(NamedTuple):
    trailers: list[Trailer]
    """Oldest first, even where a squash has moved them. None is of a commit that has been reverted."""
    reverted: set[str]


def read_history(repository: Repository, plan_path: str, *revisions: str) -> History:
    """Return what these commits say of the plan's tasks. A revision that no longer exists is ignored."""
    prefixes = trailer_prefixes(plan_path)
    searches = (f"--grep={text}" for text in (*prefixes, _REVERTS))
    layout = ("-z", "--topo-order", "--no-show-signature", "--format=%H%n%B")
    log = repository.git.raw(
        "log", *layout, "--ignore-missing", "--fixed-strings", *searches, *revisions, "--"
    )
    history = History([], set())
    for entry in log.decode(errors="replace").split("\0")[:-1]:
        commit, _, message = entry.partition("\n")
        if commit not in history.reverted:
            history.reverted.update(re.findall(rf"{_REVERTS}([0-9a-f]{{40,64}})", message))
            history.trailers.extend(reversed([*_trailers_in(commit, message, prefixes)]))
    return History([*_with_earlier(reversed(history.trailers))], history.reverted)


def _with_earlier(trailers: Iterable[Trailer]) -> Iterator[Trailer]:
    """Give the trailer of each further commit its task's commits before it."""
    commits_of: dict[tuple[str, str], tuple[tuple[str, str | None], ...]] = {}
    for trailer in trailers:
        earlier = commits_of.get((trailer.id, trailer.title), ()) if trailer.revision else ()
        commits_of[trailer.id, trailer.title] = (*earlier, (trailer.commit, trailer.overridden))
        yield replace(trailer, earlier=earlier)


def _trailers_in(commit: str, message: str, prefixes: Sequence[str]) -> Iterator[Trailer]:
    found = re.search(rf"(?m)^([ \t]*){OVERRIDDEN}: (.*(?:\n\1 \S.*)*)", message)
    overridden = " ".join(found[2].split()) if found else None
    revision = re.search(rf"(?m)^{REVISION}: (\d{{1,6}})", message)
    task = rf"^[ \t]*(?:{'|'.join(map(re.escape, prefixes))})(\S+) ?(.*?)\r?$"
    digest = rf"\s*{DIGEST}: (\w+(?:\.\w+){{2,3}})"
    for id, title, said in re.findall(rf"(?m){task}(?:{digest})?", message):
        yield Trailer(id, title, commit, overridden, said, int(revision[1]) if revision else 0)


def has_task_commits(repository: Repository, *revisions: str) -> bool:
    """Whether any of these commits carries out a task, of whatever plan."""
    search = ("--fixed-strings", f"--grep={TASK_TRAILER}: ")
    return bool(repository.git.text("log", "-1", "--format=%H", *search, *revisions, "--"))
