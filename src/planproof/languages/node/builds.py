"""Finds out whether a Node package's tests load its build output, so that the build must run first."""

import json
import posixpath
import re

from planproof.languages.listing import Folder, table

_TEST_FILE = re.compile(r"(?:(?:^|/)(?:tests?|spec|__tests__)/.*|[._-](?:test|spec)|^test)\.[cm]?[jt]sx?$")
_IMPORTED = re.compile(r"""(?:\bfrom |\bimport ?\(?|\brequire\()["']([^"'\n]+)["']""")
_OUTPUT = r"(?:dist|lib|build|out)"
_TO_THE_SOURCE = re.compile(r"(?i)alias|moduleNameMapper|tsconfig-?paths|conditions")


def tests_need_a_build(root: Folder, members: list[Folder]) -> bool:
    packages = {str(each.json("package.json").get("name")): each for each in (root, *members)}
    built = {name: each for name, each in packages.items() if _entry_is_built(each)}
    for package in (root, *members):
        if _TO_THE_SOURCE.search(_runner_settings(root) + _runner_settings(package)):
            continue
        manifest = package.json("package.json")
        if package is not root and built.keys() & {*table(manifest, "dependencies")}:
            return True
        for test in sorted(filter(_TEST_FILE.search, package.files("")))[:40]:
            for name in _IMPORTED.findall(package.text(test)):
                place = posixpath.normpath(posixpath.join(posixpath.dirname(test), name))
                if name in built or (name.startswith(".") and _is_output(package, place)):
                    return True
    return False


def members_need_a_build(members: list[Folder]) -> bool:
    """Whether a member depends on one whose entry point, and so its types, only a build makes."""
    built = {each.json("package.json").get("name") for each in members if _entry_is_built(each)}
    return any(built & table(each.json("package.json"), "dependencies").keys() for each in members)


def _is_output(package: Folder, path: str) -> bool:
    if path == ".":
        return _entry_is_built(package)
    top = path.partition("/")[0]
    if not re.fullmatch(_OUTPUT, top):
        return False
    return not any((package / top).files("")) and not package.names(f"{top}.*")


def _entry_is_built(package: Folder) -> bool:
    manifest = package.json("package.json")
    entries = json.dumps(manifest.get("exports") or manifest.get("main"))
    return any(_is_output(package, top) for top in re.findall(rf'"(?:\./)?({_OUTPUT})/', entries))


def _runner_settings(package: Folder) -> str:
    names = (*package.names("vite*.*"), *package.names("jest*.*"))
    return "".join(map(package.text, names)) + json.dumps(package.json("package.json").get("jest"))
