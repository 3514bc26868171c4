"""Reads which Go packages import each other, and narrows `./...` to some of them."""

import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from posixpath import dirname, normpath

from planproof.languages.language import Package
from planproof.languages.listing import Folder

_MODULE = re.compile(r'(?m)^module\s+"?([^\s"]+)')
_IMPORTS = re.compile(r"(?ms)^import\s*(?:\(.*?^\)|[^\n]*)")
_EVERY_PACKAGE = re.compile(r"(?<= )\./\.\.\.(?= |$)")
# As for the go command, these hold no packages of the module.
_IGNORED = re.compile(r"(^|/)(testdata|vendor|[._][^/]+)(/|$)")


def packages(root: Folder) -> Iterator[Package]:
    for module in root.having("go.mod"):
        if not (declared := _MODULE.search(module.text("go.mod"))):
            continue
        for place in _package_folders(module):
            folder = module / place
            imports = (each for name in folder.names("*.go") for each in _IMPORTS.findall(folder.text(name)))
            needs = frozenset(re.findall(r'"([^"]+)"', " ".join(imports)))
            yield Package(folder.path, normpath(f"{declared[1]}/{place}"), needs)


def narrowed(command: str, folder: Folder, left_out: Mapping[str, str]) -> str:
    if not (_EVERY_PACKAGE.search(command) and folder.has("go.mod")):
        return command
    # A folder whose files are all behind build tags is an error by its own name, but not under `...`.
    places = _package_folders(folder)
    mixed = {str(above) for place in left_out for above in PurePosixPath(place).parents}
    kept = [place for place in places if place not in left_out]
    patterns = [f"./{place}".removesuffix("/.") if place in mixed else f"./{place}/..." for place in kept]
    return _EVERY_PACKAGE.sub(lambda _: shlex.join(patterns), command) if kept else ""


def _package_folders(module: Folder) -> list[str]:
    nested = tuple(f"{module.relative(each.path)}/" for each in module.having("go.mod"))
    files = (path for path in module.files(".go") if not path.startswith(nested))
    return sorted(place for place in {dirname(path) or "." for path in files} if not _IGNORED.search(place))
