"""Makes a worktree's `node_modules` serve that worktree, and not the user's checkout."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from planproof.model.config import Config, Project
from planproof.model.errors import PlanproofError
from planproof.model.suite_run import Completed
from planproof.testing.scripts import small_text
from planproof.workspace.provisioning.provisioner import Provisioner
from planproof.workspace.provisioning.setup_state import recall, record

_PNPM_STORE = ".local/share/pnpm/store"


class NodeProvisioner(Provisioner):
    def is_installed(self, project: Project) -> bool:
        return self._modules(project).is_dir()

    def begin_setup(self, project: Project, *, first: bool) -> list[str]:
        record(self.worktree, f"links of {project.dir}", [])
        return []

    def setup_variables(self) -> dict[str, str]:
        # Worktrees share the user's git settings and hooks, which these tools rewrite on `npm install`.
        variables = {"HUSKY": "0", "HUSKY_SKIP_INSTALL": "1", "SKIP_INSTALL_SIMPLE_GIT_HOOKS": "1"}
        root = self.worktree.path
        if any(root.glob("*lefthook.*")) or any(root.glob(".config/lefthook.*")):
            # Lefthook has no such switch, so it gets a folder whose hooks nothing runs.
            variables["GIT_CONFIG_PARAMETERS"] = "'core.hooksPath=node_modules/.unused-hooks'"
        return variables

    def check_imports(
        self, project: Project, config: Config, manifests: list[str], run: Callable[[str], Completed]
    ) -> None:
        key = f"links of {project.dir}"
        # `copy` restores the user's links each time that the worktree is provisioned.
        if not recall(self.worktree, key) or "node_modules" in " ".join(config.copy):
            self._redirect_links(self._modules(project))
            record(self.worktree, key, ["checked"])

    def activate(self, environment: dict[str, str], projects: Sequence[Project]) -> None:
        # Last, so that a package of the project's cannot stand in for git or for an agent.
        folders = filter(Path.is_dir, (self._modules(project) / ".bin" for project in projects))
        environment["PATH"] = os.pathsep.join([environment["PATH"], *map(str, folders)])
        # From a linked worktree, Turborepo would use the cache in the user's own checkout.
        environment["TURBO_CACHE_DIR"] = ".turbo/cache"
        if (store := Path.home() / _PNPM_STORE).is_dir() and self._leaves_the_store_to_pnpm():
            # In the sandbox pnpm cannot link to its store, and would fetch everything into the worktree.
            environment.setdefault("pnpm_config_store_dir", str(store))
            if (self.worktree.path / "pnpm-lock.yaml").exists():  # for pnpm 10 and older. npm warns of it
                environment.setdefault("npm_config_store_dir", str(store))

    def _leaves_the_store_to_pnpm(self) -> bool:
        files = [self.worktree.path / name for name in (".npmrc", "pnpm-workspace.yaml")]
        files += [Path.home() / name for name in (".npmrc", ".config/pnpm/rc", ".config/pnpm/config.yaml")]
        settings = (*os.environ, *map(small_text, files))
        return not any(re.search(r"(?i)store[-_]?dir", text) for text in settings)

    def _modules(self, project: Project) -> Path:
        return self.worktree.path / project.dir / "node_modules"

    def _redirect_links(self, modules: Path) -> None:
        """Point the links to workspace packages at the worktree, where they lead to the user's checkout."""
        checkout, own = self.worktree.repository.root, self.worktree.path
        for link in (*modules.glob("[!.@]*"), *modules.glob("@*/*")):
            target = link.resolve() if link.is_symlink() else own
            if target.is_relative_to(own) or not target.is_relative_to(checkout):
                continue
            if "node_modules" in target.relative_to(checkout).parts:
                continue
            if not link.parent.resolve().is_relative_to(own):
                raise PlanproofError(
                    f"In a worktree, the package {link.relative_to(modules)} loads from {target} through "
                    "a linked node_modules, so tests would not run a task's code.",
                    'Install in place of linking, in planproof.toml: setup = ["npm ci"]',
                )
            link.unlink()
            link.symlink_to(own / target.relative_to(checkout))
