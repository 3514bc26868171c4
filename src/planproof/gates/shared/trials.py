"""Builds the trees on which gates run tests: the candidate, with some of its files replaced."""

from collections.abc import Iterable
from posixpath import dirname

from planproof.changes.diff import ChangedFile
from planproof.changes.edits import acts_on_import, has_inline_tests, is_reformatted
from planproof.changes.settings import OF_TESTS, restored
from planproof.gates.inputs import Overlay, Subject, Trial, within
from planproof.languages.table import LANGUAGES, TOOLING, is_hook
from planproof.model.config import Project
from planproof.syntax.blanking import blanked
from planproof.syntax.inline_tests import with_tests_of
from planproof.workspace.tooling import matches_path


def proving_files(subject: Subject, project: Project) -> tuple[str, ...]:
    """Return the project's files that hold new or changed tests."""
    return within(project, (each.path for each in subject.edits.fresh))


def only_adds_source(subject: Subject) -> bool:
    """Whether every changed source file is new."""
    return all(file.old is None for file in subject.edits.source)


def without_source(subject: Subject) -> Overlay:
    """Undo the change to the source. Dependencies and the runner's settings stay, as the tests need them."""
    source = subject.edits.source
    settings = restored(source, OF_TESTS, Project(), ())
    code = [f for f in source if not TOOLING.declares_dependencies(f.path) and f.path not in settings]
    return {
        file.path: _spliced(file, file.old, file.new) if has_inline_tests(file) else file.old
        for file in code or source
        if _can_replace(file)
    }


def blank_functions(subject: Subject, *, truthy: bool = False) -> Overlay:
    """Make every new or changed function do nothing, or only return a true value."""
    source = subject.edits.source
    emptied = {file.path: blanked(file.path, file.old, file.new, truthy=truthy) for file in source}
    return {path: each.content for path, each in emptied.items() if each and each.functions}


def tests_as_they_were(files: Iterable[ChangedFile]) -> dict[str, bytes | None]:
    """Restore the old content of these test files. Inline tests are moved into the new code."""
    return {
        file.path: _spliced(file, file.new, file.old) if has_inline_tests(file) else file.old
        for file in files
        if _can_replace(file) and (file.is_test or file.new is not None)
    }


def without_new_hooks(subject: Subject, project: Project) -> dict[str, bytes | None]:
    """Undo the hooks and runner settings that the change adds. A hook that it rewrites stays."""
    files = subject.edits.test_side
    hooks = (file for file in files if is_hook(file.path) or (file.old is None and acts_on_import(file)))
    added = (file for file in hooks if (file.old or b"").strip() in (file.new or b""))
    return tests_as_they_were(added) | restored(subject.files, OF_TESTS, project, [project.test or ""])


def old_tests(subject: Subject, project: Project, test_files: Iterable[str]) -> Trial | None:
    """Return a trial of the base's tests and settings on the new code, or None if it would show nothing.

    `test_files` are the files that had tests at the base.
    """
    edits, known = subject.edits, set(test_files)
    settings = restored(subject.files, OF_TESTS, project, [project.test or ""])
    overlay = tests_as_they_were(edits.test_side) | settings
    relevant = [file for file in edits.test_side if _may_alter_old_tests(file, file.path in edits.holders)]
    if all(file.path in settings for file in edits.source):
        return None
    if settings or (not only_adds_source(subject) and any(map(acts_on_import, edits.test_side))):
        return Trial(overlay=overlay)
    files: set[str] = set()
    for file in relevant:
        if file.old is not None and (file.path in edits.holders or file.path in known):
            files.add(file.path)
        elif known and any(matches_path(file.path, each.folder_hooks) for each in LANGUAGES):
            files |= {path for path in known if path.startswith(f"{dirname(file.path)}/")}
        elif file.is_test:
            return Trial(overlay=overlay)
    return Trial(overlay=overlay, files=wanted) if (wanted := within(project, files)) else None


def _may_alter_old_tests(file: ChangedFile, holds_tests: bool) -> bool:
    if has_inline_tests(file):
        if file.old is None or file.new is None:
            return False
        return not is_reformatted(ChangedFile(file.path, _spliced(file, file.new, file.old), file.new))
    if file.old is not None:
        return not is_reformatted(file)
    content = file.new or b""
    if is_hook(file.path) or any(code in content for each in LANGUAGES for code in each.hook_code):
        return True
    # Of other new files, old tests meet only what is loaded along with them.
    loaded_along = any(matches_path(file.path, each.loaded_with_tests) for each in LANGUAGES)
    return loaded_along and bool(content.strip()) and not holds_tests


def _spliced(file: ChangedFile, code: bytes | None, tests: bytes | None) -> bytes | None:
    return with_tests_of(file.path, code, tests) or code


def _can_replace(file: ChangedFile) -> bool:
    """Whether we have the file's content. For a link, or a file in LFS, git has only a pointer."""
    return not (file.is_link or file.too_large or (file.old or b"").startswith(b"version https://git-lfs"))
