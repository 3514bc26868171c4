"""Tries the commit hooks on a harmless change, so that no agent is paid for work that they would refuse."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from posixpath import splitext

from planproof.model.errors import PlanproofError
from planproof.model.judgement import SETUP_GATE, GateResult
from planproof.model.rules import Committing
from planproof.steps.commit.hooks import Hooks, MessageRefusedError
from planproof.workspace.git.repository import Repository
from planproof.workspace.workspace import Workspace

_MOST_FILES = 8
_NOT_FOUND = re.compile(r"(?i)\bnot found\b|no such file|cannot find")


def try_hooks(
    workspace: Workspace, committing: Committing, branch: str, tip: str, messages: Sequence[Sequence[str]]
) -> list[str]:
    """Return warnings, and raise if a hook refuses only because of how we run it.

    `messages` has each task's wordings, of which the message hooks must take one.
    """
    repository = workspace.repository
    tree = repository.tree_of(tip)
    base = repository.commit(repository.edited(tree, dict.fromkeys(_sample(repository, tip))), tip, "Base\n")

    def refusals(hooks: Hooks) -> tuple[GateResult | None, MessageRefusedError | None]:
        """Return what the pre-commit hook objects to, and what the message hooks do."""
        with hooks.on(base, tree) as staged:
            of_change = staged.run_pre_commit()
            try:
                for wordings in () if of_change and of_change.name == SETUP_GATE else messages:
                    staged.run_message_hooks(wordings)
            except MessageRefusedError as error:
                return of_change, error
            return of_change, None

    hooks = Hooks(workspace, committing, branch)
    refused, refused_message = refusals(hooks)
    if refused_message:
        for other, difference, mend in _other_ways(hooks):
            if not refusals(other)[1]:
                cause = f"{refused_message.cause.rstrip()}\nIt fails {difference}."
                raise PlanproofError(cause, mend)
        raise refused_message
    if not refused or refused.name == SETUP_GATE:  # the baseline reports on set-up
        return []
    for other, difference, mend in _other_ways(hooks):
        if not refusals(other)[0]:
            raise PlanproofError(f"The pre-commit hook fails {difference}:\n{refused.output}", mend)
    if missing := _missing_files(repository, refused.output):
        raise PlanproofError(
            f"The pre-commit hook needs {missing[0]}, which a worktree lacks:\n{refused.output}",
            f'Have `setup` in planproof.toml make it, or add `copy = ["{missing[0]}"]` there.',
        )
    return [
        f"On files that are committed already, {refused.detail}. Until that is mended, it may fail tasks."
    ]


def _sample(repository: Repository, tip: str) -> list[str]:
    """Return a recently changed file of each type. Adding these back as they are is the harmless change."""
    log = ("log", "-n20", "-z", "--no-show-signature", "--format=", "--name-only", tip, "--")
    present = set(repository.git.fields("ls-tree", "-r", "-z", "--name-only", tip))
    by_type: dict[str, str] = {}
    for path in repository.git.fields(*log):
        if path in present and (suffix := splitext(path)[1]):
            by_type.setdefault(suffix, path)
    return list(by_type.values())[:_MOST_FILES]


def _other_ways(hooks: Hooks) -> Iterator[tuple[Hooks, str, str]]:
    """Yield ways of running the hooks that differ from ours in one respect, each with its mend."""
    if hooks.workspace.confined:
        mend = 'List what it writes to under `sandbox_writable` in planproof.toml, or set sandbox = "off".'
        yield replace(hooks, workspace=replace(hooks.workspace, confined=False)), "only in the sandbox", mend
    current = hooks.workspace.repository.current_branch()
    if current == hooks.branch:
        yield replace(hooks, branch="planproof/plan"), f"only on {current}", "Give --land branch."
        return
    mend = "Switch to a branch that the hook allows, and give --land current."
    for branch in filter(None, (current, "feature/plan")):
        yield replace(hooks, branch=branch), f"on the branch {hooks.branch}, but not on {branch}", mend


def _missing_files(repository: Repository, output: str) -> list[str]:
    """Return the checkout's ignored files and folders that a failing hook says it cannot find."""
    complaints = "\n".join(line for line in output.splitlines() if _NOT_FOUND.search(line))
    words = set(re.findall(r"[\w.-]+", complaints))
    found = []
    for entry in repository.ignored if words else ():
        tools = (tool.name for tool in (repository.root / entry).glob("*bin/*"))
        if entry.rpartition("/")[2] in words or not words.isdisjoint(tools):
            found.append(entry)
    return found
