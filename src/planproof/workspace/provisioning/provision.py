"""Makes a checkout ready to work in. Where nothing has changed, it only reads a few files."""

import re
import shutil
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

from planproof.model.config import Project
from planproof.model.errors import PlanproofError
from planproof.text.display import printable, trimmed
from planproof.text.secrets import mask
from planproof.workspace.git.staging import pattern_for
from planproof.workspace.git.submodules import fill_lfs, fill_submodules
from planproof.workspace.manifests import PYTHON, is_aside, is_manifest
from planproof.workspace.pool.worktree import BUILD_CACHES, Worktree
from planproof.workspace.provisioning import virtualenvs
from planproof.workspace.provisioning.copies import copy_in
from planproof.workspace.provisioning.environment import users_environment
from planproof.workspace.provisioning.imports import prove_node, prove_python, python_packages
from planproof.workspace.provisioning.setup_output import output_set_aside
from planproof.workspace.provisioning.setup_state import digest, keep, kept_by, note, noted

if TYPE_CHECKING:
    from planproof.workspace.workspace import Workspace

_CACHES = [f"--exclude={cache}" for cache in BUILD_CACHES]
# Worktrees share the user's git settings and hooks, which these would rewrite on `npm install`.
_NO_HOOK_INSTALLERS = {"HUSKY": "0", "HUSKY_SKIP_INSTALL": "1", "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "1"}


class SetupError(PlanproofError):
    """Set-up failed on this tree. On a candidate that is the change's fault; on a base it stops the run."""


def provision(workspace: "Workspace", worktree: Worktree) -> None:
    if problem := fill_submodules(worktree):
        raise SetupError(problem, "Fetch it: git submodule update --init --recursive")
    fill_lfs(worktree)
    copy_in(worktree, workspace.config.copy)
    # A project's folder may be gone, or not there yet, in this tree.
    projects = [project for project in workspace.config.projects if (worktree.path / project.dir).is_dir()]
    crates = [Path(p.dir, "target") for p in projects if (worktree.path / p.dir / "Cargo.toml").exists()]
    keep(worktree, "cargo", (pattern_for(f"{folder}/") for folder in crates))
    _shield_the_users_python(worktree, projects)
    for project in projects:
        manifests = _set_up(workspace, worktree, project)
        _prove_imports(workspace, worktree, project, manifests)


def _shield_the_users_python(worktree: Worktree, projects: list[Project]) -> None:
    if projects and not any(_may_be_python(worktree, project) for project in projects):
        return
    environment = users_environment(worktree)
    seen = [digest(environment["PATH"])]
    if noted(worktree, "layer") != seen:
        virtualenvs.write_guards(worktree, environment["PATH"])
        virtualenvs.build_layer(worktree, environment)
        note(worktree, "layer", seen)
        for project in projects:  # what set-up put in the old layer is gone
            if not virtualenvs.own_virtualenv(worktree, project):
                note(worktree, f"set-up of {project.dir}", [])


def _may_be_python(worktree: Worktree, project: Project) -> bool:
    commands = " ".join((project.test or "", *project.setup, *project.checks))
    files = (worktree.path / project.dir / name for name in (*PYTHON, "requirements.txt"))
    return bool(re.search(r"python|pytest|\b(pip3?|uv|poetry)\b", commands)) or any(map(Path.exists, files))


def _set_up(workspace: "Workspace", worktree: Worktree, project: Project) -> list[str]:
    """Run the set-up unless it has seen these manifests. Returns their paths."""
    state = f"set-up of {project.dir}"
    seen, *manifests = noted(worktree, state) or [""]
    if seen == _inputs(worktree, project, manifests):
        return manifests
    manifests = _manifests(worktree, project, workspace.config.projects)
    if project.setup:
        note(worktree, state, [])  # so that an interrupted set-up is done again
        note(worktree, f"imports of {project.dir}", [])
        note(worktree, f"roots of {project.dir}", [])
        creation = virtualenvs.creation_command(project)
        if (own := virtualenvs.own_virtualenv(worktree, project)) and (creation or not seen):
            shutil.rmtree(own, ignore_errors=True)  # half made, or pip would leave what is no longer declared
        _drop_generated_locks(worktree, project)
        with output_set_aside(worktree):
            for command in filter(None, (creation, *project.setup)):
                _run(workspace, worktree, project, command)
    note(worktree, state, [_inputs(worktree, project, manifests), *manifests])
    return manifests


def _drop_generated_locks(worktree: Worktree, project: Project) -> None:
    """An installer refuses, or keeps to, the lock file that it wrote for an earlier manifest."""
    made = kept_by(worktree, "set-up")
    names = (Path(project.dir, entry.name).as_posix() for entry in (worktree.path / project.dir).iterdir())
    for name in [name for name in names if is_manifest(name) and pattern_for(name) in made]:
        if not worktree.git.text("ls-files", "--", name):
            (worktree.path / name).unlink()


def _run(workspace: "Workspace", worktree: Worktree, project: Project, command: str) -> None:
    done = workspace.execute(worktree, project, command, env=_NO_HOOK_INSTALLERS)
    if done.ok:
        return
    place = "" if project.dir == "." else f" in {project.dir}"
    ending = "ran out of time" if done.timed_out else f"failed (exit {done.exit_code})"
    mend = "Mend the command, or give another as `setup` in planproof.toml; `setup = []` uses your own tools."
    if done.timed_out:
        mend = "Raise `check_timeout` in planproof.toml."
    elif done.exit_code == 127:
        mend = "Install the missing program, or give another command as `setup` in planproof.toml."
    output = trimmed(printable(done.output).strip(), 3000)
    raise SetupError(mask(f"The set-up command `{command}`{place} {ending}:\n{output}"), mend)


def _manifests(worktree: Worktree, project: Project, projects: tuple[Project, ...]) -> list[str]:
    """The project's own, those of its workspace's members, and those in the folders above it."""
    home = Path(project.dir)
    others = [Path(other.dir) for other in projects if home in Path(other.dir).parents]
    found = []
    for name in filter(
        is_manifest, worktree.git.fields("ls-files", "-z", "-co", "--exclude-standard", *_CACHES)
    ):
        folder = Path(name).parent
        if folder.is_relative_to(home):
            inner = folder.relative_to(home).as_posix()
            if not is_aside(inner) and not any(map(folder.is_relative_to, others)):
                found.append(name)
        elif folder in home.parents and any(command.startswith("cd ..") for command in project.setup):
            found.append(name)
    return sorted(name for name in found if pattern_for(name) not in worktree.state.kept)


def _inputs(worktree: Worktree, project: Project, manifests: list[str]) -> str:
    """A digest of the commands, the manifests, and the files that the commands name."""
    home = worktree.path / project.dir
    named = (word for command in project.setup for word in re.findall(r"[\w./-]+\.\w+", command))
    makefiles = ("Makefile", "justfile") if re.search(r"\b(make|just)\b", " ".join(project.setup)) else ()
    own = (entry.name for entry in home.iterdir() if is_manifest(entry.name))
    names = {*manifests, *(Path(project.dir, name).as_posix() for name in (*named, *makefiles, *own))}
    # A workspace's new member is most likely beside those that it has.
    members = (Path(name) for name in manifests if Path(project.dir) in Path(name).parent.parents)
    for folder, name in {(member.parent.parent, member.name) for member in members}:
        names |= {
            path.relative_to(worktree.path).as_posix() for path in (worktree.path / folder).glob(f"*/{name}")
        }
    paths = {
        name: worktree.path / name for name in sorted(names) if pattern_for(name) not in worktree.state.kept
    }
    contents = [(name, crc32(path.read_bytes())) for name, path in paths.items() if path.is_file()]
    own_venv = virtualenvs.own_virtualenv(worktree, project)
    installed = [(home / "node_modules").is_dir(), own_venv and (own_venv / "bin/python").exists()]
    return digest(project.setup, project.env, contents, installed if project.setup else None)


def _prove_imports(
    workspace: "Workspace", worktree: Worktree, project: Project, manifests: list[str]
) -> None:
    packages = python_packages(worktree, project, manifests)
    state, seen = (
        f"imports of {project.dir}",
        [digest(project.test, sorted(packages), noted(worktree, "layer"))],
    )
    if noted(worktree, state) != seen:
        prove_python(worktree, project, packages, partial(workspace.execute, worktree, project))
        prove_node(worktree, project)
        note(worktree, state, seen)
    elif "node_modules" in " ".join(workspace.config.copy):  # copied links are restored on every call
        prove_node(worktree, project)
