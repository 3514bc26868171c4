"""Reads from git which commits a sync has to move, and makes a task of each."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from msgspec.structs import replace

from planproof.agents.prompt_builder import move_text
from planproof.engine.grouping import merged
from planproof.engine.lifecycle import Progress
from planproof.engine.state import State
from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.model.events import Base
from planproof.model.options import Options
from planproof.model.plan import Task
from planproof.model.steps import Change, Move
from planproof.steps.commit.seal import without_status_edits
from planproof.steps.turn.worktree import save
from planproof.workspace.git.repository import Repository

_MOST_PATHS, _MOST_COMMITS = 200, 20
_LOG = ("log", "--no-show-signature", "--encoding=UTF-8")


def moves_onto(repository: Repository, state: State, base: Base, left_behind: Collection[str]) -> list[Move]:
    """Return the branch's commits that the base lacks, oldest first. A task's is never `left_behind`."""
    members, landed = defaultdict[str | None, tuple[Task, ...]](tuple), {}
    for unit, holder in state.commit_holders:
        members[holder.commit] += unit.members
        landed[holder.commit] = holder.progress
    layout = ("-z", "--reverse", "--topo-order", "--format=%H%n%P%n%an%n%ae%n%aI%n%B")
    log = repository.git.raw(*_LOG, *layout, state.tip, f"^{base.commit}", "--").decode(errors="replace")
    moves = []
    for entry in log.split("\0")[:-1]:
        commit, parents, name, email, date, message = entry.split("\n", 5)
        if commit in left_behind and commit not in landed:
            continue
        if len(parents.split()) != 1:
            _require_plain_merge(repository, commit, parents.split(), base)
            continue
        sealed = _as_sealed(repository, commit, landed[commit]) if commit in landed else None
        change = sealed or _change_of(repository, state, commit, parents, has_ticks=commit in landed)
        failing_before = state.failed_at.get(parents, ()) if commit in state.failed_at else ()
        mended = tuple(id for id in failing_before if id not in state.failed_at[commit])
        author = name, email, date
        moves.append(Move(commit, change, message, author, members[commit], bool(sealed), mended))
    onto = base.commit
    if moves and left_behind:  # so that what is left behind does not count as work that the base lacks
        onto = repository.commit(repository.tree_of(onto), f"{moves[0].commit}^", "The new base\n")
    return _without_work_in(repository, onto, moves)


def _without_work_in(repository: Repository, holder: str, moves: list[Move]) -> list[Move]:
    """Empty the first moves if `holder` has all their work. One by one, they could conflict with a squash."""
    held = (n for n in range(len(moves), 0, -1) if repository.has_work_of(holder, moves[n - 1].commit))
    count = next(held, 0)
    return [*(replace(move, change=None) for move in moves[:count]), *moves[count:]]


def _as_sealed(repository: Repository, commit: str, progress: Progress) -> Change | None:
    """Return the work that the run made this very commit of, unless git no longer has all its parts."""
    candidate, exam = progress.proof.candidate, progress.exam.tests
    if not (candidate and candidate.commit == commit):
        return None
    is_kept = all(repository.resolve(part.commit) for part in (candidate.change, exam) if part)
    return candidate.change if is_kept else None


def _change_of(
    repository: Repository, state: State, commit: str, parent: str, *, has_ticks: bool
) -> Change | None:
    tree = repository.tree_of(commit)
    tree = without_status_edits(repository, state.rules, parent, tree) if has_ticks else tree
    return save(repository, f"{state.nonce}-move-{commit[:12]}", parent, tree)


def _require_plain_merge(repository: Repository, commit: str, parents: list[str], base: Base) -> None:
    """Refuse a commit that cannot be moved, unless it is a merge that git would make by itself."""
    if repository.git.maybe("merge-tree", "--write-tree", *parents) != repository.tree_of(commit):
        what = "a merge with edits of its own" if parents else f"a first commit that {base.name} lacks"
        raise PlanproofError(
            f"The run's branch holds {commit[:10]}, {what}, which a sync would lose.",
            f"Merge {base.name} into the branch yourself. `planproof run` then proves the result.",
        )


def tasks_of(
    repository: Repository, state: State, base: Base, moves: list[Move], options: Options
) -> Iterator[Task]:
    """Yield a task for each move, which depends on the one before. A task's first commit keeps its id."""
    new = (f"-n{_MOST_COMMITS}", base.commit, f"^{state.tip}", "--")
    latest = repository.git.text(*_LOG, "--format=%h %s", *new)
    seen, before = Counter[str](), ""
    for move in moves:
        paths = tuple(change.path for change in repository.changes(f"{move.commit}^", move.commit))
        touching = repository.git.text(*_LOG, "--format=%h %B", *new, *paths[:_MOST_PATHS]) if paths else ""
        task = merged(move.members) if move.members else _persons_task(move, paths)
        id = f"{task.id}+{seen[task.id]}" if seen[task.id] else task.id
        yield replace(
            task,
            id=id,
            text=f"{task.text}\n\n{move_text(move, base.name, touching, latest)}".strip(),
            status="pending",
            kind="setup" if task.kind == "setup" else "change",
            depends_on=(before,) if before else (),
            after=(),
            obstacle=None,
            examine=None,
            may_change_nothing=True,  # the base may have done the same thing in its own way
            tests="optional",  # its tests were proven once, and a change to them is flagged
            checkpoints=options.checkpoints or task.checkpoints,
            review=options.review or task.review or state.rules.policy.review,
            model=None if options.model else task.model,
        )
        seen[task.id] += 1
        before = id


def _persons_task(move: Move, paths: tuple[str, ...]) -> Task:
    """The task of a commit that is no task's. Whatever it changed, it was allowed to."""
    title = one_line(move.message.partition("\n")[0])
    return Task(move.commit[:7], title, files=paths, files_complete=False, changes_tests=paths)
