"""The lists of dependencies that a Python project declares, wherever it keeps them."""

import ast
import configparser
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from planproof.languages.listing import Folder, strings, table


class Needs(NamedTuple):
    kind: Literal["main", "group", "extra", "poetry", "pipenv", "file", "loose"]
    """A `loose` list is one that no installer reads, so its packages are named one by one."""
    name: str
    requirements: tuple[str, ...]

    def holds(self, package: str) -> bool:
        names = {package_name(requirement) for requirement in self.requirements}
        return package in names or (package == "pytest" and any(name.startswith("pytest-") for name in names))


def package_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0]).lower()


def declared_needs(folder: Folder, pyproject: dict[str, Any]) -> list[Needs]:
    project, poetry = table(pyproject, "project"), table(pyproject, "tool", "poetry")
    groups = table(pyproject, "dependency-groups")
    main = (*strings(project.get("dependencies")), *table(poetry, "dependencies"))
    needs = [Needs("main", "", main)]
    needs += [Needs("group", name, tuple(_group(groups, name, ()))) for name in groups]
    if legacy := strings(table(pyproject, "tool", "uv").get("dev-dependencies")):
        needs.append(Needs("group", "dev", tuple(legacy)))
    extras = _setuptools_extras(folder) | table(poetry, "extras") | table(project, "optional-dependencies")
    needs += [Needs("extra", name, tuple(strings(listed))) for name, listed in extras.items()]
    poetry_groups = {name: table(group, "dependencies") for name, group in table(poetry, "group").items()}
    if "dev-dependencies" in poetry:
        poetry_groups["dev"] = poetry_groups.get("dev", {}) | table(poetry, "dev-dependencies")
    needs += [Needs("poetry", name, tuple(listed)) for name, listed in poetry_groups.items()]
    pipfile = folder.toml("Pipfile")
    if listed_there := (*table(pipfile, "packages"), *table(pipfile, "dev-packages")):
        needs.append(Needs("pipenv", "", listed_there))
    pdm = table(pyproject, "tool", "pdm", "dev-dependencies")
    needs += [Needs("loose", name, _plain(strings(listed))) for name, listed in pdm.items()]
    for name, env in table(folder.toml("hatch.toml") or table(pyproject, "tool", "hatch"), "envs").items():
        lines = [*strings(table(env).get("dependencies")), *strings(table(env).get("extra-dependencies"))]
        needs += [Needs("loose", name, _plain(lines))] * bool(lines)
    return needs + [Needs("file", path, tuple(_file(folder, path, ()))) for path in requirement_files(folder)]


def tox_needs(folder: Folder, pyproject: dict[str, Any], declared: list[Needs]) -> list[Needs]:
    """Return what tox installs in every environment: some of the `declared` lists and its own packages."""
    settings = table(folder.toml("tox.toml") or table(pyproject, "tool", "tox"), "env_run_base")
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    with suppress(configparser.Error):
        parser.read_string(folder.text("tox.ini"))
        settings = {key: text.strip().split("\n") for key, text in parser.items("testenv")}
    lines = [re.sub(r"\{tox_?(inidir|root)\}/", "", line) for line in strings(settings.get("deps"))]
    named = {("file", file[1]) for line in lines if (file := re.match(r"-r\s*(?:\./)?(\S+)", line))}
    for kind, key in (("extra", "extras"), ("group", "dependency_groups")):
        listed = (line for line in strings(settings.get(key)) if ":" not in line)
        named |= {(kind, name) for line in listed for name in re.findall(r"[\w.-]+", line)}
    found, packages = [needs for needs in declared if (needs.kind, needs.name) in named], _plain(lines)
    return found + [Needs("loose", "", packages)] * bool(packages)


def _plain(lines: list[str]) -> tuple[str, ...]:
    """Return the plain requirements, without options, addresses, substitutions and conditional lines."""
    return tuple(line for line in lines if re.fullmatch(r"\w[^:{]*", line))


def requirement_files(folder: Folder) -> list[str]:
    return [
        *folder.names("*requirements*.txt"),
        *(f"requirements/{name}" for name in (folder / "requirements").names("*.txt")),
        *(path for path in ("tests/requirements.txt", "test/requirements.txt") if folder.has(path)),
    ]


def _group(groups: dict[str, Any], name: str, seen: tuple[str, ...]) -> Iterator[str]:
    entries = groups.get(name)
    for entry in entries if isinstance(entries, list) and name not in seen else ():
        if isinstance(entry, str):
            yield entry
        else:
            yield from _group(groups, str(table(entry).get("include-group")), (*seen, name))


def _file(folder: Folder, path: str, seen: tuple[str, ...]) -> Iterator[str]:
    for line in folder.text(path).split("\n") if path not in seen else ():
        if included := re.match(r"(?:-r|--requirement)[ =]*(\S+)", line):
            inner = posixpath.normpath(posixpath.join(posixpath.dirname(path), included[1]))
            yield from _file(folder, inner, (*seen, path))
        elif line[:1].isalnum() or line.startswith("--hash") or "--hash=" in line:
            yield line


def _setuptools_extras(folder: Folder) -> dict[str, list[str]]:
    extras = {}
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    with suppress(configparser.Error):
        parser.read_string(folder.text("setup.cfg"))
        extras = {name: text.split() for name, text in parser.items("options.extras_require")}
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(folder.text("setup.py"))):
            given = node.value if isinstance(node, ast.keyword) and node.arg == "extras_require" else None
            if isinstance(given, ast.Dict):
                for key, listed in zip(given.keys, given.values, strict=True):
                    if isinstance(key, ast.Constant):
                        texts = (part.value for part in ast.walk(listed) if isinstance(part, ast.Constant))
                        extras[str(key.value)] = strings(list(texts))
    return extras
