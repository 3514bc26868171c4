"""Reads which Python packages depend on each other, as in a uv workspace, and keeps pytest out of some."""

import re
import shlex
from collections.abc import Iterator, Mapping

from planproof.languages.language import Package
from planproof.languages.listing import Folder, table
from planproof.languages.python.dependencies import declared_needs, package_name
from planproof.text.shell import simple_commands

_PYTEST = re.compile(r"(.*/)?py\.?test")


def packages(root: Folder) -> Iterator[Package]:
    for folder in root.having("pyproject.toml"):
        pyproject = folder.toml("pyproject.toml")
        needs = (each for listed in declared_needs(folder, pyproject) for each in listed.requirements)
        if name := table(pyproject, "project").get("name"):
            yield Package(folder.path, package_name(str(name)), frozenset(map(package_name, needs)))


def narrowed(command: str, folder: Folder, left_out: Mapping[str, str]) -> str:
    if not any(_PYTEST.fullmatch(word) for words in simple_commands(command) for word in words):
        return command
    # A folder that the command or `testpaths` names is collected even if it is ignored.
    options = (each for place in left_out for each in (f"--ignore={place}", f"--deselect={place}/"))
    return f"{command} {shlex.join(options)}"
