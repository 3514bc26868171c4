"""Makes a checkout ready to work in. Where nothing has changed, it only reads a few files."""

import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

from planproof.model.config import Project
from planproof.model.display import printable, trimmed
from planproof.model.errors import PlanproofError
from planproof.text.secrets import mask
from planproof.workspace.git.staging import pattern_for
from planproof.workspace.git.submodules import fill_lfs, fill_submodules
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.copies import copy_in
from planproof.workspace.provisioning.setup_output import output_set_aside
from planproof.workspace.provisioning.setup_state import digest, kept_by, recall, record, setup_key

if TYPE_CHECKING:
    from planproof.workspace.workspace import Workspace


class SetupError(PlanproofError):
    """Set-up failed on this tree. On a candidate that is the change's fault; on a base it stops the run."""


def provision(workspace: "Workspace", worktree: Worktree) -> None:
    if problem := fill_submodules(worktree):
        raise SetupError(problem, "Fetch it: git submodule update --init --recursive")
    fill_lfs(worktree)
    copy_in(worktree, workspace.config.copy)
    # A project's folder may be gone, or not there yet, in this tree.
    projects = [project for project in workspace.config.projects if (worktree.path / project.dir).is_dir()]
    for provisioner in worktree.provisioners:
        provisioner.prepare(projects)
    for project in projects:
        manifests = _set_up(workspace, worktree, project)
        run = partial(workspace.execute, worktree, project)
        for provisioner in worktree.provisioners:
            provisioner.finish_setup(project, manifests)
            provisioner.check_imports(project, workspace.config, manifests, run)


def _set_up(workspace: "Workspace", worktree: Worktree, project: Project) -> list[str]:
    """Run the set-up unless it has seen these manifests. Returns their paths."""
    state = setup_key(project)
    seen, *manifests = recall(worktree, state) or [""]
    if seen == _inputs(worktree, project, manifests):
        return manifests
    manifests = _manifests(worktree, project, workspace.config.projects)
    if project.setup:
        record(worktree, state, [])  # so that an interrupted set-up is done again
        commands = [
            command for each in worktree.provisioners for command in each.begin_setup(project, first=not seen)
        ]
        _drop_generated_locks(worktree, project)
        with output_set_aside(worktree):
            for command in (*commands, *project.setup):
                _run(workspace, worktree, project, command)
    record(worktree, state, [_inputs(worktree, project, manifests), *manifests])
    return manifests


def _drop_generated_locks(worktree: Worktree, project: Project) -> None:
    """Remove the lock files that an earlier set-up wrote, which would hold an installer to old versions."""
    made = kept_by(worktree, "set-up")
    names = (Path(project.dir, entry.name).as_posix() for entry in (worktree.path / project.dir).iterdir())
    for name in filter(worktree.tooling.affects_setup, list(names)):
        if pattern_for(name) in made and not worktree.git.text("ls-files", "--", name):
            (worktree.path / name).unlink()


def _run(workspace: "Workspace", worktree: Worktree, project: Project, command: str) -> None:
    variables = dict(item for each in worktree.provisioners for item in each.setup_variables().items())
    stamps = [worktree.repository.common_dir / name for name in worktree.tooling.setup_stamps]
    done = workspace.execute(worktree, project, command, env=variables, writable=stamps)
    if done.ok:
        return
    place = "" if project.dir == "." else f" in {project.dir}"
    ending = "ran out of time" if done.timed_out else f"failed (exit {done.exit_code})"
    mend = "Mend the command, or give another as `setup` in planproof.toml; `setup = []` uses your own tools."
    if done.timed_out:
        mend = "Raise `check_timeout` in planproof.toml."
    elif workspace.confined and re.search(r"Read-only file system|\bEROFS\b", done.output):
        mend = (
            "It ran in the sandbox. List the folder that it needs under `sandbox_writable` in planproof.toml."
        )
    elif done.exit_code == 127:
        mend = "Install the missing program, or give another command as `setup` in planproof.toml."
    output = trimmed(printable(done.output).strip(), 3000)
    raise SetupError(mask(f"The set-up command `{command}`{place} {ending}:\n{output}"), mend)


def _manifests(worktree: Worktree, project: Project, projects: tuple[Project, ...]) -> list[str]:
    """Return the manifests of the project, of its workspace's members and of the folders above it."""
    home = Path(project.dir)
    others = [Path(other.dir) for other in projects if home in Path(other.dir).parents]
    found = []
    excludes = (f"--exclude={cache}" for cache in worktree.tooling.caches)
    files = worktree.git.fields("ls-files", "-z", "-co", "--exclude-standard", *excludes)
    for name in filter(worktree.tooling.affects_setup, files):
        folder = Path(name).parent
        if folder.is_relative_to(home):
            inner = folder.relative_to(home).as_posix()
            if not worktree.tooling.is_auxiliary(inner) and not any(map(folder.is_relative_to, others)):
                found.append(name)
        elif folder in home.parents and any(command.startswith("cd ..") for command in project.setup):
            found.append(name)
    return sorted(name for name in found if pattern_for(name) not in worktree.state.kept)


def _inputs(worktree: Worktree, project: Project, manifests: list[str]) -> str:
    """Return a digest of the commands, the manifests, and the files that the commands name."""
    root, home = worktree.path, worktree.path / project.dir
    named = (word for command in project.setup for word in re.findall(r"[\w./-]+\.\w+", command))
    makefiles = ("Makefile", "justfile") if re.search(r"\b(make|just)\b", " ".join(project.setup)) else ()
    own = (entry.name for entry in home.iterdir() if worktree.tooling.affects_setup(entry.name))
    names = {*manifests, *(Path(project.dir, name).as_posix() for name in (*named, *makefiles, *own))}
    # A workspace's new member is most likely beside those that it has.
    members = (Path(name) for name in manifests if Path(project.dir) in Path(name).parent.parents)
    for folder, name in {(member.parent.parent, member.name) for member in members}:
        beside = (worktree.path / folder).glob(f"*/{name}")
        names |= {path.relative_to(worktree.path).as_posix() for path in beside}
    files = (name for name in sorted(names) if pattern_for(name) not in worktree.state.kept)
    contents = [(name, crc32(path.read_bytes())) for name in files if (path := root / name).is_file()]
    installed = [provisioner.is_installed(project) for provisioner in worktree.provisioners]
    return digest(project.setup, project.env, contents, installed if project.setup else None)
