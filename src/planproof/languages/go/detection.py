"""Detects Go modules and their commands."""

import re
from shutil import which

from planproof.languages.listing import Folder
from planproof.languages.stated_checks import Check, stated_checks, usual_checks
from planproof.model.config import Project

_FOR_TOOLS = re.compile(r"(?m)^//(go:build| \+build) (tools|ignore)\b")


def is_project(folder: Folder) -> bool:
    return folder.has("go.mod")


def covers(folder: Folder, nested: Folder) -> bool:
    """Return False: `./...` stops at a nested module, even under a go.work."""
    return False


def detect(folder: Folder, subprojects: list[str]) -> Project:
    if folder.path != "." and _only_pins_tools(folder):
        return Project(folder.path)
    usual = ["golangci-lint run"] if folder.names(".golangci.*") else []
    stated = stated_checks(folder, subprojects, _can_run, defaults=usual_checks(usual))
    checks = ["go vet ./...", *(check.command() for check in stated)]
    setup = () if folder.has("vendor/modules.txt") or not folder.has("go.sum") else ("go mod download",)
    return Project(folder.path, "go test ./...", tuple(checks), setup)


def _can_run(check: Check) -> bool:
    program = check.checker.program
    return check.checker.tool.language == "go" and program != "go" and bool(which(program))


def _only_pins_tools(folder: Folder) -> bool:
    return folder.has("go.sum") and all(_FOR_TOOLS.search(folder.text(path)) for path in folder.files(".go"))
