"""Pushes a run's branch, and opens or updates its pull request."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from planproof.forges.forge import Forge
from planproof.forges.table import forge_at
from planproof.model.display import counted
from planproof.model.errors import PlanproofError
from planproof.model.forge import NoForgeError, PullRequest
from planproof.model.judgement import having
from planproof.model.result import RunResult
from planproof.plans.identity import TASK_TRAILER
from planproof.runner.paths import RunPaths
from planproof.runner.run import Run
from planproof.workspace.files import sweep_drafts, take_lock, write_atomically
from planproof.workspace.git.remote import Remote
from planproof.workspace.git.repository import Repository

_PUSHED, _SYNCED = "refs/planproof/pushed", "refs/planproof/synced"
_ONE_LINE = ("--no-show-signature", "--format=%h %an: %s")
_OUR_PART = re.compile(r"(?s)<!-- planproof: (draft|ready) -->.*<!-- planproof: end -->")
"""The report within a body, and how it left the pull request. What people write around it is theirs."""


@dataclass(frozen=True)
class Destination:
    remote: Remote
    """Where the branch is pushed."""
    upstream: Remote
    """Where the pull request goes: the remote that the base branch follows. It differs for a fork."""
    folder: Path

    def forge(self) -> Forge:
        return forge_at(
            self.upstream.url, self.remote.url, self.remote.processes, self.remote.repository.root
        )


@contextmanager
def destination(run: Run, remote: str | None, base: str | None) -> Iterator[Destination]:
    """Find the run's remotes, and keep any other `pr` of this run out meanwhile."""
    repository, settings = run.repository, run.repository.settings
    if run.rules.dry_run:
        raise PlanproofError("That was a dry run, which has landed nothing.", "Run the plan for real first.")
    names = repository.git.text("remote").split()
    branch = f"branch.{run.rules.branch}"
    chosen = (settings.get(key) for key in (f"{branch}.pushremote", "remote.pushdefault", f"{branch}.remote"))
    name = remote or next((each for each in (*chosen, "origin") if each in names), " or ".join(names))
    if name not in names:
        cause = f"The remote should be {' or '.join(names)}." if names else "This repository has no remote."
        raise PlanproofError(cause, "Name one with --remote, or add one with `git remote add origin URL`.")
    followed = _followed(repository, base or run.base)[0]
    paths = RunPaths(repository, f"{run.name}#pr")
    if not (lock := take_lock(paths.lock)):
        raise PlanproofError("Another `planproof pr` is at work on this run.", "Wait for it to end.")
    with lock:
        processes = paths.processes()
        processes.end_orphans()
        sweep_drafts(paths.folder)
        own = upstream = Remote(repository, name, processes)
        if followed in names and followed != name:
            upstream = Remote(repository, followed, processes, is_pushed_to=False)
        yield Destination(own, upstream, paths.folder)


def _followed(repository: Repository, base: str | None) -> tuple[str | None, str | None]:
    """Return the remote and the branch there that a local or a remote-tracking branch stands for."""
    if base and repository.resolve(f"refs/remotes/{base}"):
        remote, _, branch = base.partition("/")
        return remote, branch
    # Not `branch.NAME.merge`: a branch that was made from `origin/main` follows that, and is not `main`.
    return repository.settings.get(f"branch.{base}.remote"), base


@dataclass(frozen=True)
class Proposal:
    """What `pr` is about to do. Finding that out changes nothing."""

    to: Destination
    branch: str
    tip: str
    remote_tip: str | None
    base: str
    draft_because: str | None
    forge: Forge | NoForgeError
    pull: PullRequest | None
    """The open pull request, or the one that has merged this very commit."""
    notes: tuple[str, ...]
    pushed_as: str


def propose(run: Run, result: RunResult, to: Destination, base: str | None, *, new: bool) -> Proposal:
    repository, branch, tip = run.repository, result.branch, result.tip
    if not (tip and any(task.commits for task in result.all_tasks)):
        raise PlanproofError("The run has landed no commit, so there is nothing to push.", "Run it first.")
    if not repository.resolve(f"refs/heads/{branch}"):
        raise PlanproofError(
            f"The branch {branch} is gone.", "If it was merged, there is nothing left to do."
        )
    default = to.upstream.default_branch()
    base, base_tip = _base(to.upstream, base, run.base, default)
    if branch in (base, default):
        raise PlanproofError(
            f"The run landed on {branch}, so a push would go past any pull request.",
            "Push it yourself, or give its commits a branch of their own with `git switch -c NAME`.",
        )
    forge: Forge | NoForgeError
    try:
        forge = to.forge()
        pull = _current(forge.pull_requests(branch), run, tip, new=new)
    except NoForgeError as error:
        forge, pull = error, None
    remote_tip = to.remote.fetch(branch)
    notes = []
    if remote_tip and not repository.is_ancestor(remote_tip, tip) and not (pull and pull.state == "merged"):
        _refuse_to_lose_commits(to.remote, branch, tip, remote_tip)
        notes.append(f"That replaces {remote_tip[:7]}, which stays under refs/planproof/replaced/.")
    if base_tip and (others := _not_of_a_task(repository, tip, f"^{base_tip}")):
        notes.append(f"{counted(len(others), 'commit')} of no task would go with it:{_listed(others)}")
    pushed_as = f"pushed/{run.nonce}-{tip[:12]}"
    return Proposal(to, branch, tip, remote_tip, base, _unfinished(result), forge, pull, (*notes,), pushed_as)


def _base(
    upstream: Remote, asked: str | None, runs: str | None, default: str | None
) -> tuple[str, str | None]:
    """Return the branch to merge into and its tip: the run's base if the remote has that, or its default."""
    for local in filter(None, [asked] if asked else [runs, default]):
        name = _followed(upstream.repository, local)[1] or local
        if tip := upstream.fetch(name):
            return name, tip
    if asked:
        raise PlanproofError(f"{upstream.name} has no branch {asked}.", "Push that first, or name another.")
    return runs or "main", None  # an empty remote can still be pushed to


def _current(pulls: list[PullRequest], run: Run, tip: str, *, new: bool) -> PullRequest | None:
    """Return the pull request to go on with. An earlier plan's, from a branch of the same name, is none."""
    if found := next((pull for pull in pulls if pull.state == "open"), None):
        return found
    pushed = run.repository.git.text("for-each-ref", "--format=%(objectname)", f"{_PUSHED}/{run.nonce}-*")
    ended = next((pull for pull in pulls if pull.head in (tip, *pushed.split())), None)
    if ended is None or new:
        return None
    if (ended.state, ended.head) == ("merged", tip):
        return ended
    first = "Reopen it there" if ended.state == "closed" else "Move what is left with `planproof sync`"
    joint = "or" if ended.state == "closed" else "and"
    raise PlanproofError(
        f"{ended.url} was {ended.state}, so nothing was pushed.", f"{first}, {joint} open another with --new."
    )


def _refuse_to_lose_commits(remote: Remote, branch: str, tip: str, remote_tip: str) -> None:
    """Allow a push to drop only the tasks' commits that we pushed, and what was carried over to `tip`."""
    git, dropped = remote.repository.git, ("--cherry-pick", "--right-only", f"{tip}...{remote_tip}")
    unsynced = (*dropped, "--not", f"--glob={_SYNCED}/*")
    never_pushed = git.text("log", *_ONE_LINE, *unsynced, f"--glob={_PUSHED}/*", "--").splitlines()
    if lost := [*dict.fromkeys([*never_pushed, *_not_of_a_task(remote.repository, *unsynced)])]:
        raise PlanproofError(
            f"A push would lose {counted(len(lost), 'commit')} of {branch} on {remote.name}:{_listed(lost)}",
            f"Nothing was pushed. On {branch}, take that work in with `git cherry-pick` or `git merge`. "
            "Then `planproof run` proves the result, and this command pushes it.",
        )


def _not_of_a_task(repository: Repository, *revisions: str) -> list[str]:
    search = ("--invert-grep", f"--grep={TASK_TRAILER}: ")
    return repository.git.text("log", *_ONE_LINE, *search, *revisions, "--").splitlines()


def _listed(commits: list[str]) -> str:
    return "".join(f"\n  {line[:100]}" for line in commits[:10]) + "\n  …" * (len(commits) > 10)


def _unfinished(result: RunResult) -> str | None:
    """Return the reason for which the work is not ready to be merged, if there is one."""
    if left := [task for task in result.all_tasks if task.status not in ("done", "skipped")]:
        return f"task {left[0].id} is {left[0].status}"
    if flagged := having("flag", result.final_gates):
        return f"the final gate {flagged[0].name} has flagged it"
    if result.state == "done" and result.final_gates:
        return None
    return (result.reason or "its last commit is not proven").rstrip(".")


def written_by_people(pull: PullRequest | None) -> str:
    """Return the body without the report."""
    return _OUR_PART.sub("", pull.body) if pull else ""


def push(proposal: Proposal, report: str) -> Path:
    """Push the branch, and return the file that holds the body."""
    file, remote = proposal.to.folder / "pull-request.md", proposal.to.remote
    write_atomically(file, report.encode())
    if proposal.remote_tip != proposal.tip:
        if proposal.remote_tip and not remote.repository.is_ancestor(proposal.remote_tip, proposal.tip):
            remote.repository.keep(f"replaced/{proposal.remote_tip[:12]}", proposal.remote_tip)
        # Recorded first, so that a push which a kill cut off from its record is still known to be ours.
        remote.repository.keep(proposal.pushed_as, proposal.tip)
        remote.push(proposal.tip, proposal.branch, proposal.remote_tip)
    return file


def publish(proposal: Proposal, forge: Forge, title: str, report: str) -> PullRequest:
    """Open the pull request, or bring its report and whether it is a draft up to date."""
    pull, is_draft = proposal.pull, proposal.draft_because is not None
    ours = f"<!-- planproof: {'draft' if is_draft else 'ready'} -->\n{report}\n<!-- planproof: end -->"
    if pull is None:
        return forge.create(proposal.branch, proposal.base, title, ours, draft=is_draft)
    before = _OUR_PART.search(pull.body)
    # A person's choice holds until the run itself becomes ready, or stops being so.
    if is_draft != bool(before and before[1] == "draft") and is_draft != pull.is_draft:
        forge.set_draft(pull, draft=is_draft)
    body = pull.body.replace(before[0], ours) if before else f"{pull.body}\n\n{ours}".lstrip()
    if body != pull.body:
        forge.set_body(pull, body)
    return pull
