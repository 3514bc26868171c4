"""Hands a worktree to a hosting agent, which starts outside it and with the user's own environment."""

import os
import re
import shlex

from planproof.agents.prompt_builder import hosted_preface
from planproof.model.config import Project
from planproof.workspace.pool.worktree import Worktree
from planproof.workspace.provisioning.environment import agent_environment


def hosted_prompt(worktree: Worktree, projects: tuple[Project, ...], prompt: str) -> str:
    """Write the script that enters the worktree, and return the prompt with directions to both."""
    wanted = agent_environment(worktree, projects)
    lines = [f"unset {name}" for name in os.environ.keys() - wanted.keys() if re.fullmatch(r"\w+", name)]
    changed = {name: value for name, value in wanted.items() if os.environ.get(name) != value}
    lines += [f"export {shlex.quote(f'{name}={value}')}" for name, value in changed.items()]
    script = worktree.private / "enter.sh"
    script.touch(mode=0o600)  # the config's `env` may hold secrets
    script.write_bytes(os.fsencode("\n".join([*lines, f"cd {shlex.quote(str(worktree.path))}", ""])))
    return f"{hosted_preface(worktree.path, script)}\n\n{prompt}"
