"""The files that tell a test runner or a checker what to do, and how to put the base's back."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from posixpath import basename

from planproof.changes.diff import ChangedFile
from planproof.model.config import Project, in_repository


@dataclass(frozen=True)
class Settings:
    files: str
    """A pattern for the names of files that hold nothing else."""
    tools: str
    """A pattern for the `[tool.*]` tables of pyproject.toml."""
    keys: tuple[str, ...]
    """The keys of package.json."""


OF_TESTS = Settings(
    r"\.?pytest\.(?:ini|toml)|tox\.(?:ini|toml)|setup\.cfg|noxfile\.py|sitecustomize\.py|\.coveragerc"
    r"|(?:jest|vitest|vite|ava)\.(?:config|workspace)\.\w+|\.mocharc.*|nextest\.toml",
    r"pytest|tox|coverage",
    ("scripts", "jest", "mocha", "ava"),
)
OF_CHECKS = Settings(
    r"\.?ruff\.toml|\.?mypy\.ini|ty\.toml|\.flake8|setup\.cfg|tox\.ini|pyrightconfig\.json|\.?pylintrc"
    r"|\.eslint.*|eslint\.config\.\w+|biome\.jsonc?|tsconfig.*\.json|\.prettier.*|\.golangci\.\w+"
    r"|\.?(?:clippy|rustfmt)\.toml|\.pre-commit-config\.yaml",
    r"ruff|mypy|(?:based)?pyright|ty|black|isort|pylint|flake8",
    ("scripts", "eslintConfig", "prettier"),
)
_TASK_FILES = {"make": r"(?:GNU)?[Mm]akefile|.*\.mk", "just": r"\.?[Jj]ustfile"}
_SCRIPT = re.compile(r"(?:^|[;&|(]|\b(?:(?:ba|z)?sh|python[\d.]*|node) )(?=\s*(?:\w+=\S* +)*([\w./-]+))")


def restored(
    files: Iterable[ChangedFile], kind: Settings, project: Project, commands: Iterable[str]
) -> dict[str, bytes | None]:
    """The changed settings and scripts of these commands, as they were at the base."""
    text = "; ".join(commands)
    scripts = {in_repository(project, word) for word in _SCRIPT.findall(text)}
    names = "|".join([kind.files, *(each for tool, each in _TASK_FILES.items() if tool in text.split())])
    overlay: dict[str, bytes | None] = {}
    for file in files:
        name, content = basename(file.path), file.new
        if file.path in scripts or re.fullmatch(names, name):
            content = file.old
        elif name == "pyproject.toml" and file.new:
            content = _with_tables(file.new, file.old or b"", kind.tools)
        elif name == "package.json" and file.new and file.old:
            content = _with_keys(file.new, file.old, kind.keys)
        if content != file.new:
            overlay[file.path] = content
    return overlay


def _with_tables(new: bytes, old: bytes, tools: str) -> bytes:
    """Only these tables go back, as the new code needs the new dependencies."""
    header = re.compile(rf"\[+\s*tool\.(?:{tools})[.\]]".encode())
    before, after = (re.split(rb"(?m)^(?=\[+[\w.\"' -]+\]+\s*(?:#.*)?$)", text) for text in (old, new))
    then, now = ([table.strip() for table in tables if header.match(table)] for tables in (before, after))
    return new if then == now else b"\n".join([*(table for table in after if not header.match(table)), *then])


def _with_keys(new: bytes, old: bytes, keys: tuple[str, ...]) -> bytes:
    try:
        now, then = json.loads(new), json.loads(old)
        merged = {key: value for key, value in now.items() if key not in keys}
        merged |= {key: then[key] for key in keys if key in then}
        if "scripts" in now:  # a further script changes none of the others, unless it runs around one
            scripts = then.get("scripts", {})
            around = {when + name for name in scripts for when in ("pre", "post")}
            merged["scripts"] = {
                name: s for name, s in now["scripts"].items() if name not in around
            } | scripts
    except (ValueError, AttributeError, TypeError):
        return new
    return new if merged == now else json.dumps(merged, indent=2).encode() + b"\n"
