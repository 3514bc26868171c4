"""Restores the files that tell a test runner or a checker what to do, as they were at the base."""

import re
from collections.abc import Iterable, Sequence
from posixpath import basename

from planproof.changes.diff import ChangedFile
from planproof.languages.language import Settings
from planproof.languages.table import LANGUAGES
from planproof.model.config import Project, in_repository
from planproof.workspace.tooling import matches_path

OF_TESTS = [language.test_settings for language in LANGUAGES]
OF_CHECKS = [language.check_settings for language in LANGUAGES]
_TASK_FILES = {"make": r"(?:GNU)?[Mm]akefile|[^/]*\.mk", "just": r"\.?[Jj]ustfile"}
_INTERPRETERS = "|".join(pattern for language in LANGUAGES for pattern in language.commands.interpreters)
_SCRIPT = re.compile(rf"(?:^|[;&|(]|\b(?:{_INTERPRETERS}) )(?=\s*(?:\w+=\S* +)*(?P<path>[\w./-]+))")


def restored(
    files: Iterable[ChangedFile], settings: Sequence[Settings], project: Project, commands: Iterable[str]
) -> dict[str, bytes | None]:
    """Return the base's content for each changed file that holds these settings or that the commands run."""
    text = "; ".join(commands)
    scripts = {in_repository(project, found["path"]) for found in _SCRIPT.finditer(text)}
    patterns = tuple(pattern for each in settings for pattern in each.files)
    patterns += tuple(pattern for tool, pattern in _TASK_FILES.items() if tool in text.split())
    embedded = {name: load for each in settings for name, load in each.embedded.items()}
    overlay: dict[str, bytes | None] = {}
    for file in (file for file in files if not file.too_large):
        content = file.new
        if file.path in scripts or matches_path(file.path, patterns):
            content = file.old
        elif file.new and (load := embedded.get(basename(file.path))):
            with_old_settings = load()
            content = with_old_settings(file.new, file.old)
        if content != file.new:
            overlay[file.path] = content
    return overlay
