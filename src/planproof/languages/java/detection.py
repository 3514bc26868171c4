"""Detects Maven and Gradle builds, and their commands."""

import os
import re
from contextlib import suppress
from shutil import which
from xml.etree.ElementTree import ParseError, fromstring

from planproof.languages.java import GRADLE_BUILDS, GRADLE_SETTINGS
from planproof.languages.listing import Folder
from planproof.model.config import Project

_MAVEN_CHECKS = {"spotless-maven-plugin": "spotless:check", "maven-checkstyle-plugin": "checkstyle:check"}
_GRADLE_CHECKS = {
    r"com\.diffplug\.(gradle\.)?spotless|plugins\.spotless": "spotlessCheck",
    r"""(id|plugin)\W+checkstyle["']|^\s*checkstyle\s*$""": "checkstyleMain",
}


def is_project(folder: Folder) -> bool:
    return folder.has("pom.xml", *GRADLE_BUILDS, *GRADLE_SETTINGS)


def covers(folder: Folder, nested: Folder) -> bool:
    """Whether `nested` is a module of this build. One with a wrapper of its own stands alone."""
    has_modules = folder.has(*GRADLE_SETTINGS) or "<module>" in folder.text("pom.xml")
    return has_modules and not nested.has("mvnw", "gradlew")


def detect(folder: Folder, subprojects: list[str]) -> Project:
    # Such as the Android shell of a mobile app, whose build needs an SDK and tests nothing.
    if folder.path != "." and not any("src/test/" in path for path in folder.files("")):
        return Project(folder.path)
    maven = _program(folder, "mvn", ".mvn/wrapper/maven-wrapper.properties")
    has_gradle = folder.has(*GRADLE_BUILDS, *GRADLE_SETTINGS)
    if folder.has("pom.xml") and (maven != "mvn" or which("mvn") or not has_gradle):
        start, goals = f"{maven} --batch-mode", _maven_checks(folder)
    else:
        # A daemon would outlive the command, and serve other worktrees from this one's sandbox.
        start = f"{_program(folder, 'gradle', 'gradle/wrapper/gradle-wrapper.jar')} --no-daemon"
        script = "\n".join(map(folder.text, GRADLE_BUILDS))
        goals = [task for plugin, task in _GRADLE_CHECKS.items() if re.search(plugin, script, re.MULTILINE)]
    return Project(folder.path, test=f"{start} test", checks=tuple(f"{start} {goal}" for goal in goals))


def _program(folder: Folder, name: str, needed_by_wrapper: str) -> str:
    """Return the project's wrapper script, which pins the tool's version, or else the tool itself."""
    wrapper = f"{name}w"
    if not (folder.has(wrapper) and folder.has(needed_by_wrapper)):
        return name
    return f"./{wrapper}" if os.access(folder.directory / wrapper, os.X_OK) else f"sh {wrapper}"


def _maven_checks(folder: Folder) -> list[str]:
    """Return the goals of the checkers that are configured as a whole.

    A goal that is named on the command line does not see the settings of a single execution.
    """
    with suppress(ParseError):
        plugins = fromstring(folder.text("pom.xml")).iterfind("{*}build/{*}plugins/{*}plugin")
        names = [each.findtext("{*}artifactId") for each in plugins if each.findall("{*}configuration")]
        return [goal for name, goal in _MAVEN_CHECKS.items() if name in names]
    return []
