"""Runs the gates on any change, with no plan, agent or journal."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from planproof.gates.change import NAME as CHANGE
from planproof.journal.evidence_cache import EvidenceCache
from planproof.languages.table import TOOLING
from planproof.model.errors import PlanproofError
from planproof.model.judgement import SETUP_GATE, GateResult, Proof, having
from planproof.model.plan import Task
from planproof.model.steps import Change
from planproof.project.config import load_config
from planproof.steps.verify.evidence_runner import EvidenceRunner
from planproof.steps.verify.step import run_gates
from planproof.steps.verify.subject import read_change
from planproof.workspace.differences import link_siblings
from planproof.workspace.git.repository import Repository
from planproof.workspace.git.staging import stage_everything
from planproof.workspace.processes.processes import Processes
from planproof.workspace.workspace import Workspace

# The commit that holds uncommitted work is never shown, and a CI job may have no identity.
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Planproof"), ("EMAIL", "planproof@localhost"))
}


@dataclass(frozen=True)
class Verification:
    base: str
    head: str | None
    """None for uncommitted work."""
    proof: Proof
    paths: tuple[str, ...] = ()
    """The files that the change adds or edits."""

    @property
    def exit_code(self) -> int:
        return 1 if having("fail", self.proof.gates) else 3 if having("flag", self.proof.gates) else 0


def verify_range(
    folder: Path, revisions: str, on_activity: Callable[[str], None], *, staged: bool = False
) -> Verification:
    """Judge what the head has added since it left the base.

    With no head, uncommitted work is included: all of it, or only what is `staged`.
    """
    repository = Repository.require(folder)
    base_name, _, head_name = revisions.replace("...", "..").partition("..")
    if staged and head_name:
        raise PlanproofError(f"--staged does not go with the range {revisions}.", "Name a base alone.")
    named, head = (_resolved(repository, name or "HEAD") for name in (base_name, head_name))
    base = repository.git.maybe("merge-base", named, head) or named
    config = load_config(repository.root)
    with tempfile.TemporaryDirectory(prefix="planproof-") as name:
        scratch = Path(name)
        commit = head if head_name else _with_uncommitted_work(repository, head, scratch, staged=staged)
        change = Change(base, repository.tree_of(commit), commit)
        if change.tree == repository.tree_of(base):
            proof = Proof((GateResult(CHANGE, "unchecked", "there is no change to judge"),))
        else:
            task = Task("change", revisions, tests=config.rules.tests)
            processes = Processes(uuid.uuid4().hex[:12], scratch / "processes")
            workspace = Workspace.open(
                repository, config, processes, TOOLING, confined=config.sandbox == "on"
            )
            link_siblings(repository.root, workspace.pool.root, config.projects)
            cache = EvidenceCache(scratch / "evidence")
            evidence = EvidenceRunner(workspace, cache, on_activity, commit=commit, base=base)
            proof = run_gates(read_change(repository, task, change), evidence, thorough=True)
            if any(gate.name == SETUP_GATE for gate in proof.gates):
                with workspace.gate_worktree(base):  # raises if set-up was broken before the change
                    pass
    paths = tuple(each.path for each in repository.changes(base, commit) if each.new_id)
    return Verification(base, head if head_name else None, proof, paths)


def _resolved(repository: Repository, revision: str) -> str:
    if commit := repository.resolve(revision):
        return commit
    shallow = repository.git.maybe("rev-parse", "--is-shallow-repository") == "true"
    raise PlanproofError(
        f"git knows no commit {revision!r} here.",
        "This clone is shallow: fetch its history with `git fetch --unshallow`."
        if shallow
        else "Name a range such as main..HEAD, or a base alone to include uncommitted work.",
    )


def _with_uncommitted_work(repository: Repository, head: str, scratch: Path, *, staged: bool) -> str:
    """Return a commit of the files as they are. Uses a copy of the index, so that nothing is staged."""
    git, index, excludes = repository.git, scratch / "index", scratch / "excludes"
    own = Path(git.text("rev-parse", "--path-format=absolute", "--git-path", "index"))
    if staged:  # in a hook, `git commit -a` or with paths has an index of its own
        own = repository.root / os.environ.get("GIT_INDEX_FILE", own)
    if own.exists():
        shutil.copy2(own, index)
    patterns = repository.user_excludes + os.fsencode("\n".join(("", *TOOLING.generated)))
    env = {"GIT_INDEX_FILE": str(index), **_IDENTITY}
    if not staged:
        stage_everything(git, env, excludes, patterns, TOOLING)
    tree = git.text("write-tree", env=env)
    return git.text("commit-tree", "--no-gpg-sign", "-p", head, "-m", "Uncommitted work", tree, env=env)
