"""Warns where a copied `.env` file lets commands reach a database that is the user's own."""

import re
from collections.abc import Iterator
from pathlib import Path

from planproof.model.config import Config
from planproof.model.plan import Plan
from planproof.testing.scripts import small_text
from planproof.workspace.pool.slots import VARIABLE
from planproof.workspace.provisioning.copies import sources

_ENV_FILE = re.compile(r"(?:^|/)(?:\.env(?:rc|\.[^/]*)?|[^/]*\.env)$")
_SETTING = re.compile(r"""(?m)^[ \t]*(?:export +)?(\w+) *= *["']?([^\s"'#]+)""")
_SERVER_ADDRESS = re.compile(
    r"(?i)(postgres(ql)?|postgis|psql|mysql\d?|mariadb|mssql|sqlserver|mongodb|rediss?|libsql)(\+\w+)?://"
    r"|jdbc:(?!h2:mem)|sqlite\S*?:////"
)
_DATABASE_NAME = re.compile(r"(?i)(\w+_)?(PGDATABASE|POSTGRES_DB|DATABASE|(DB|DATABASE)_NAME)")


def database_warnings(root: Path, config: Config, plan: Plan) -> Iterator[str]:
    """Yield a warning for each copied file that names a database. It shows no value, which may be secret."""
    replaced = {name for project in config.projects for name, _ in project.env}
    for file in dict.fromkeys(name for entry in config.copy for name in sources(root, entry)):
        settings = dict(_SETTING.findall(small_text(root / file))) if _ENV_FILE.search(file) else {}
        names = [
            name for name, value in settings.items() if _is_database(name, value) and name not in replaced
        ]
        if names:
            yield (
                f"{file} is copied into each worktree, and names a database in {', '.join(names)}. "
                f"The agent and {_commands(plan)} can change that database, in a dry run too. "
                f"If it is one that you use, set {names[0]} under `env` in planproof.toml to another, "
                f"with ${{{VARIABLE}}} in its name."
            )


def _is_database(name: str, value: str) -> bool:
    return bool(_SERVER_ADDRESS.match(value) or _DATABASE_NAME.fullmatch(name))


def _commands(plan: Plan) -> str:
    commands = [each for task in plan.tasks for each in (task.run, *task.verify) if each]
    return f"the plan's commands, such as `{commands[0]}`," if commands else "any command"
