"""Finds, before any agent is paid, what would stop a run later."""

import os
import re
from pathlib import Path
from shutil import which

from planproof.model.config import Config
from planproof.model.display import one_line
from planproof.model.errors import PlanproofError
from planproof.text.encoding import decode
from planproof.text.secrets import mask
from planproof.workspace.differences import differences, link_siblings
from planproof.workspace.git.command import inherited_environment
from planproof.workspace.git.repository import Repository
from planproof.workspace.git.submodules import submodules
from planproof.workspace.pool.pool import Pool
from planproof.workspace.processes.processes import Processes
from planproof.workspace.provisioning.copies import sources
from planproof.workspace.provisioning.environment import is_agent_key
from planproof.workspace.tooling import Tooling

OLDEST_GIT = (2, 38)
SIGNING_SECONDS = 20.0


def preflight(repository: Repository, config: Config) -> list[str]:
    """Check git and the config. Returns warnings, and raises for whatever would stop a run."""
    git_version(repository)
    head = repository.resolve("HEAD")
    if head is None:
        raise PlanproofError(
            "The repository has no commit yet, so there is nothing to build on.",
            'Make one: git add -A && git commit --allow-empty -m "Start"',
        )
    _check_identity(repository)
    if repository.settings.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1"):
        _check_signing(repository, head)
    _check_lfs(repository)
    link_siblings(repository.root, Pool(repository, Tooling()).root, config.projects)
    return [
        *_submodule_warnings(repository),
        *_copy_warnings(repository, config),
        *differences(repository, config),
    ]


def git_version(repository: Repository) -> str:
    version = repository.git.text("version").removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT:
        raise PlanproofError(f"git {version} is too old.", "Install git 2.38 or later.")
    return version


def _check_identity(repository: Repository) -> None:
    if repository.settings.get("user.name") and repository.settings.get("user.email"):
        return
    # Git would make an address up from the host's name, and nobody wants that in their history.
    strict = () if os.environ.get("EMAIL") else ("-c", "user.useConfigOnly=true")
    if not all(repository.git.maybe(*strict, "var", f"GIT_{who}_IDENT") for who in ("AUTHOR", "COMMITTER")):
        raise PlanproofError(
            "git has no identity to commit with.",
            'Set one: git config --global user.name "Your Name" && '
            "git config --global user.email you@example.com",
        )


def _check_signing(repository: Repository, head: str) -> None:
    """Sign a commit that no ref will ever name, with no terminal to ask on."""
    done = Processes(f"{repository.key}_signing", repository.state_dir / "signing").run(
        ["git", "commit-tree", "--gpg-sign", "-m", "Try signing", f"{head}^{{tree}}"],
        cwd=repository.root,
        env=inherited_environment(),
        timeout=SIGNING_SECONDS,
    )
    if not done.ok:
        silence = f"the signer gave no answer in {SIGNING_SECONDS:g} s."
        said = silence if done.timed_out else mask(one_line(done.output, 400))
        raise PlanproofError(
            f"Commits must be signed (commit.gpgSign), but signing does not work unattended: {said}",
            "Unlock the key in gpg-agent or ssh-agent so that `git commit -S` asks nothing, "
            "or switch signing off here: git config commit.gpgSign false",
        )


def _check_lfs(repository: Repository) -> None:
    filtered = repository.settings.get("filter.lfs.process") or repository.settings.get("filter.lfs.clean")
    if filtered and which("git-lfs"):
        return
    search = ("grep", "--cached", "-lE", "^[^#]*filter=lfs", "--", ":(glob)**/.gitattributes")
    found = repository.git.attempt(*search, env={"GIT_LITERAL_PATHSPECS": "0"})
    if found.returncode or (filtered and repository.git.maybe("lfs", "version")):
        return
    name = os.fsdecode(found.stdout).split("\n")[0]
    raise PlanproofError(
        f"{name} keeps files in Git LFS, which is not installed, so a worktree would hold only pointers.",
        "Install git-lfs, then run: git lfs install && git lfs pull",
    )


def _submodule_warnings(repository: Repository) -> list[str]:
    return [
        f"The submodule {path} is not initialised, so it stays empty. If the tests need it: "
        "git submodule update --init --recursive"
        for path, _ in submodules(repository.root, "ls-files", "-z", "--stage")
        if not (repository.root / path / ".git").exists()
    ]


def _copy_warnings(repository: Repository, config: Config) -> list[str]:
    if not config.copy:
        return []
    root, warnings = repository.root, []
    for entry in config.copy:
        if Path(entry).is_absolute() or not (root / entry).parent.resolve().is_relative_to(root.resolve()):
            mend = "Name a path inside it. A link there to a file elsewhere will do."
            raise PlanproofError(f"`copy` names {entry}, which is outside the repository.", mend)
    tracked = set(repository.git.fields("ls-files", "-z"))
    for entry in config.copy:
        files = list(sources(root, entry))
        if entry in tracked or (files and tracked.issuperset(files) and (root / entry).is_dir()):
            raise PlanproofError(
                f"`copy` names {entry}, which git tracks, so every worktree has it already.",
                "Take it out of `copy`, which is for ignored files.",
            )
        if not (files := [name for name in files if name not in tracked]):
            warnings.append(f"`copy` names {entry}, but your checkout has no such untracked file.")
        warnings += [
            f"{name} holds {key} and is copied into worktrees, where agents and tests can read it, "
            "and an agent that loads it may bill that key."
            for name in files
            for key in _agent_keys(root / name)
        ]
    return warnings


def _agent_keys(file: Path) -> list[str]:
    if not re.match(r"\.env|.*\.env$", file.name) or not file.is_file() or not os.access(file, os.R_OK):
        return []
    text = decode(file.read_bytes())
    return list(filter(is_agent_key, re.findall(r"""(?m)^\s*(?:export +)?(\w+) *= *["']?[^\s"'#]""", text)))
