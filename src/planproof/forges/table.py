"""Finds the forge that a remote is on."""

import re
from pathlib import Path

from planproof.forges.forge import Forge
from planproof.forges.github import GitHub
from planproof.forges.gitlab import GitLab
from planproof.model.forge import NoForgeError
from planproof.workspace.processes.processes import Processes

FORGES = (GitHub, GitLab)
# Either `scheme://user@host:port/path`, or `user@host:path`.
_ADDRESS = re.compile(
    r"(?:(\w+)://)?(?:[^/]*@)?(?P<host>\w[\w.-]*)(?(1)(?::\d+)?/|:/?)"
    r"(?P<project>[\w.-]+(?:/[\w.-]+?)+)(?:\.git)?/?"
)


def forge_at(url: str, source_url: str, processes: Processes, cwd: Path) -> Forge:
    """Return the forge for pull requests from one repository to another, which is usually the same."""
    target, source = _ADDRESS.fullmatch(url), _ADDRESS.fullmatch(source_url)
    if not (target and source and target["host"] == source["host"]):
        raise NoForgeError("The remote is not on GitHub or GitLab.")
    host = target["host"].lower()
    forges = [forge(host, target["project"], source["project"], processes, cwd) for forge in FORGES]
    named = (forge for forge in forges if forge.name in host)
    # Asked for its login, a program sends no token to a host that it does not know.
    if found := next(named, None) or next((forge for forge in forges if forge.has_login()), None):
        return found
    raise NoForgeError(
        f"Neither gh nor glab has a working login for {host}.",
        f"If that is a GitHub or a GitLab, use `auth login --hostname {host}` of the one or the other.",
    )
