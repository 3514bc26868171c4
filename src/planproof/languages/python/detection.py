"""Detects Python projects: their test runner, their checks, and the dependency lists to install."""

import re
import shlex
import subprocess
from posixpath import dirname
from shutil import which

from planproof.languages.listing import Folder, matches, strings, table
from planproof.languages.python import PACKAGE_MANIFESTS
from planproof.languages.python.checks import command_of, configures, find_checks, package_of
from planproof.languages.python.dependencies import Needs, declared_needs, requirement_files, tox_needs
from planproof.languages.python.django import detection as django
from planproof.languages.python.setup import rebuild_command, setup_commands
from planproof.languages.table import TOOLING
from planproof.model.config import Project

_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests?)\.py$")
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|e2e)(?=/|$)")
_FOR_TESTS = re.compile(r"(?:^|[-_/.])test(?:s|ing)?(?:$|[-_/.])")
_FOR_DEVELOPMENT = re.compile(r"(?:^|[-_/.])dev(?:el|elop|elopment)?(?:$|[-_/.])")
_MAIN_FILES = (
    "requirements.txt",
    "requirements/base.txt",
    "requirements/common.txt",
    "requirements/main.txt",
)


def is_project(folder: Folder) -> bool:
    lists_at_the_root = folder.path == "." and bool(requirement_files(folder))
    return lists_at_the_root or folder.has(*PACKAGE_MANIFESTS, "requirements.txt", "Pipfile")


def covers(folder: Folder, nested: Folder) -> bool:
    # Beside a package's own manifest, a lone requirements file or setup.py is seldom another project.
    has_manifest = nested.has("pyproject.toml", "setup.cfg")
    part = not has_manifest and (nested.has("__init__.py") or not _tests(nested, []))
    return part or matches(folder.relative(nested.path) or "", _member_patterns(folder))


def detect(folder: Folder, subprojects: list[str]) -> Project:
    pyproject = folder.toml("pyproject.toml")
    needs = declared_needs(folder, pyproject)
    tests = _tests(folder, subprojects)
    if not any(_sources(folder, subprojects)) and (subprojects or "project" not in pyproject):
        return Project(folder.path)  # only settings for tools
    chosen = [each for each in needs if each.kind in ("main", "pipenv") or each.name in _MAIN_FILES]
    chosen += _for_tests(needs, chosen)
    if not _holder("pytest", chosen):  # then tox's settings may be all that says what the tests need
        chosen += [each for each in tox_needs(folder, pyproject, needs) if each not in chosen]
    declared = _holder("pytest", chosen) or configures(folder, "pytest")
    test = django.own_runner(folder) if tests and not declared else None
    if not test and tests and not declared and _only_unittest(folder, tests):
        test = _unittest(folder, tests, "python")
    # With no tests yet there is still a suite, so that the first ones that a task writes are run.
    if not test and (tests or declared):
        ignored = [f"--ignore={path}" for path in subprojects if _tests(folder / path, [])]
        options = django.pytest_options(folder) if _holder("pytest-django", chosen) else []
        test = shlex.join(["python", "-m", "pytest", *options, *ignored])
    checks = find_checks(
        folder, subprojects, _members(folder), lambda tool: bool(_holder(tool, [*chosen, *needs]))
    )
    for tool in map(package_of, checks):
        if not _holder(tool, chosen) and (holder := _holder(tool, needs)):
            chosen.append(holder)
    more = [line for each in chosen if each.kind == "loose" for line in each.requirements]
    more += ["pytest"] if test and "pytest" in test and not _holder("pytest", chosen) else []
    setup = setup_commands(folder, pyproject, chosen, more)
    if test and (collect := django.collect_static(folder)):
        test = f"{collect} && {test}"
    if test and (rebuild := rebuild_command(folder, pyproject, setup)):
        test = f"{rebuild} && {test}"
    return Project(folder.path, test, tuple(command_of(check, folder) for check in checks), tuple(setup))


def detect_without_manifest(folder: Folder) -> Project | None:
    """Return a project for tests that have no manifest, on the user's interpreter if that can run them."""
    if not (tests := _tests(folder, [])):
        return None
    python = "python" if which("python") else "python3"
    if _has_pytest(python):
        return Project(folder.path, f"{python} -m pytest")
    if _only_unittest(folder, tests) and (command := _unittest(folder, tests, python)):
        return Project(folder.path, command)
    return Project(folder.path, "python -m pytest", setup=tuple(setup_commands(folder, {}, [], ["pytest"])))


def _member_patterns(folder: Folder) -> list[str]:
    workspace = table(folder.toml("pyproject.toml"), "tool", "uv", "workspace")
    return [*strings(workspace.get("members")), *(f"!{p}" for p in strings(workspace.get("exclude")))]


def _members(folder: Folder) -> list[str]:
    places, patterns = sorted(map(dirname, folder.files("pyproject.toml"))), _member_patterns(folder)
    return [
        place for place in places if place and matches(place, patterns) and not TOOLING.is_auxiliary(place)
    ]


def _has_pytest(python: str) -> bool:
    script = "import importlib.util, sys; sys.path.pop(0); sys.exit(not importlib.util.find_spec('pytest'))"
    try:
        return not subprocess.run(
            [python, "-c", script], input=b"", capture_output=True, timeout=20
        ).returncode
    except (OSError, subprocess.TimeoutExpired):
        return False


def _sources(folder: Folder, subprojects: list[str]) -> list[str]:
    others = tuple(f"{path}/" for path in subprojects)
    return [path for path in folder.files(".py") if not path.startswith(others)]


def _tests(folder: Folder, subprojects: list[str]) -> list[str]:
    named = sorted(filter(_TEST_FILE.search, _sources(folder, subprojects)))
    return [path for path in named if not TOOLING.is_auxiliary(_TEST_FOLDER.sub("", dirname(path)))]


def _only_unittest(folder: Folder, tests: list[str]) -> bool:
    texts = [folder.text(path) for path in tests[:40]]
    needs_pytest = re.compile(r"(?m)^(import pytest|from pytest|(async )?def test|class Test\w*:)")
    return any("unittest" in text for text in texts) and not any(map(needs_pytest.search, texts))


def _unittest(folder: Folder, tests: list[str], python: str) -> str | None:
    """Return a unittest command, or None if discovery, which enters only packages, would miss tests."""
    places = {path.rpartition("/")[0] for path in tests}
    if not all(path.rpartition("/")[2].startswith("test") for path in tests):
        return None
    if all(_is_package(folder, place) for place in places):
        return f"{python} -m unittest discover"
    return f"{python} -m unittest discover -s {shlex.quote(places.pop())}" if len(places) == 1 else None


def _is_package(folder: Folder, place: str) -> bool:
    return not place or (folder.has(f"{place}/__init__.py") and _is_package(folder, place.rpartition("/")[0]))


def _for_tests(needs: list[Needs], main: list[Needs]) -> list[Needs]:
    """Return the list that is named for tests, the one with pytest in it, or else the one for development."""
    named = [each for each in needs if _FOR_TESTS.search(each.name)]
    chosen = sorted(named, key=lambda each: (not each.holds("pytest"), len(each.name)))[:1]
    if not _holder("pytest", main + chosen) and (holder := _holder("pytest", needs)):
        chosen.append(holder)
    return chosen or [each for each in needs if _FOR_DEVELOPMENT.search(each.name)][:1]


def _holder(package: str, needs: list[Needs]) -> Needs | None:
    holders = [each for each in needs if each.holds(package)]
    holders.sort(key=lambda each: (not _FOR_DEVELOPMENT.search(each.name), len(each.name)))
    return holders[0] if holders else None
