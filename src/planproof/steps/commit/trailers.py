"""Writes and reads the commit trailers that say which task a commit carries out."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from msgspec.structs import replace

from planproof.model.display import one_line, printable
from planproof.model.events import Trailer
from planproof.model.plan import Plan, Task
from planproof.text.secrets import mask
from planproof.workspace.git.repository import Repository

TASK = "Planproof-Task"
OVERRIDDEN = "Planproof-Overridden"


def _prefix(plan: Plan) -> str:
    path = PurePosixPath(plan.path)
    # The place of a plan outside the repository is nobody else's business.
    return f"{TASK}: {'/'.join(path.parts[-2:]) if path.is_absolute() else path}#"


def commit_message(plan: Plan, task: Task, members: Sequence[Task], overridden: str | None) -> str:
    subject, _, body = printable(task.commit or task.title or f"Task {task.id}").strip().partition("\n")
    body = re.sub(r"(?m)^\s*Planproof-.*$", "", body).strip()
    trailers = [f"{_prefix(plan)}{member.id} {one_line(member.title)}".rstrip() for member in members]
    trailers += [f"{OVERRIDDEN}: {one_line(overridden, 400)}"] if overridden else []
    return mask("\n\n".join(filter(None, [one_line(subject), body, "\n".join(trailers)]))) + "\n"


def landed_tasks(repository: Repository, plan: Plan, tip: str) -> tuple[Trailer, ...]:
    """Return the plan's tasks on this branch, oldest first, even where a squash moved their trailers."""
    prefix = _prefix(plan)
    layout = ("-z", "--reverse", "--no-show-signature", "--format=%H%n%B")
    log = repository.git.raw("log", *layout, "--fixed-strings", f"--grep={prefix}", tip, "--")
    found = []
    for entry in log.decode(errors="replace").split("\0")[:-1]:
        commit, _, message = entry.partition("\n")
        overridden = re.search(rf"(?m)^\s*{OVERRIDDEN}: (.*)$", message)
        for id, title in re.findall(rf"(?m)^\s*{re.escape(prefix)}(\S+) ?(.*)$", message):
            found.append(Trailer(id, title, commit, overridden[1] if overridden else None))
    return tuple(found)


def squashed_tasks(repository: Repository, lost: Sequence[Trailer], tip: str) -> tuple[Trailer, ...]:
    """Return the tasks whose trailers are gone but whose work is there, each with a commit that has it."""
    if not lost:
        return ()
    git, commits = repository.git, {each.commit for each in lost}
    earlier = {commit for commit in commits if repository.is_ancestor(commit, tip)}  # found so before
    holders = {commit: commit for commit in earlier}
    for last in (git.maybe("merge-base", "--independent", *commits - earlier) or "").split():
        if git.maybe("merge-tree", "--write-tree", tip, last) == repository.tree_of(tip):
            holders |= dict.fromkeys(git.text("rev-list", last, f"^{tip}", "--").split(), tip)
    return tuple(replace(each, commit=holders[each.commit]) for each in lost if each.commit in holders)
