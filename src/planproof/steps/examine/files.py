"""Takes the examiner's test files from its worktree, and finds them a place beside the implementer's."""

import re
from collections.abc import Iterator
from itertools import count
from posixpath import split

from planproof.changes.diff import ChangedFile
from planproof.languages.table import LANGUAGES, is_hook, is_test_path
from planproof.model.exam import Exam, ExamTest
from planproof.syntax.removal import without
from planproof.syntax.tests import tests_in
from planproof.workspace.git.repository import Repository

_NAME = re.compile(r"(?P<stem>.+?)(?P<ending>(?:[_-](?:tests?|spec))?(?:\..*)?)", re.DOTALL)
"""A file's name, split where a word can be added without hiding the file from its runner."""


def written_tests(repository: Repository, before: str, after: str) -> tuple[dict[str, bytes], list[str]]:
    """Return the test files that the examiner wrote between two trees, and the other files that it changed.

    Of a file that was there before, only its own tests are taken.
    """
    taken, refused = {}, []
    for file in repository.changes(before, after):
        old, new = (repository.read([id])[0] if id else None for id in (file.old_id, file.new_id))
        is_test = is_test_path(file.path) and file.new_mode.startswith("100")
        own = _own_tests(file.path, old, new) if is_test and new is not None else None
        if own is None or _steers_the_runner(file.path, own):
            refused.append(file.path)
        else:
            taken[file.path] = own
    return taken, refused


def _steers_the_runner(path: str, content: bytes) -> bool:
    return is_hook(path) or any(code in content for language in LANGUAGES for code in language.hook_code)


def _own_tests(path: str, old: bytes | None, new: bytes) -> bytes | None:
    if old is None:
        return new
    known = {test.fingerprint for test in tests_in(path, old) or ()}
    if known and tests_in(path, new) is None:
        return new  # it does not parse, which the examiner should be told
    return without(path, new, lambda test: test.fingerprint in known)


def places(repository: Repository, exam: Exam, tree: str) -> dict[str, str]:
    """Return the path that each file gets in this tree, where it never takes that of another."""
    taken = set(repository.git.fields("ls-tree", "-rtz", "--name-only", tree))
    found: dict[str, str] = {}
    for file in exam.files:
        others = {*exam.files, *found.values()} - {file}
        found[file] = next(path for path in _names(file) if path not in taken and path not in others)
    return found


def _names(path: str) -> Iterator[str]:
    yield path
    folder, name = split(path)
    parts = _NAME.fullmatch(name)
    assert parts
    for number in count(1):
        word = "examined" if number == 1 else f"examined{number}"
        yield f"{folder}/{parts['stem']}_{word}{parts['ending']}".removeprefix("/")


def as_written(repository: Repository, exam: Exam) -> dict[str, bytes]:
    contents = repository.read(f"{exam.commit}:{file}" for file in exam.files)
    return {file: content or b"" for file, content in zip(exam.files, contents, strict=True)}


def files_to_add(repository: Repository, exam: Exam, tree: str) -> dict[str, bytes]:
    """Return the examiner's files by their paths in this tree, less what is withheld or disputed."""
    paths, files = places(repository, exam, tree), {}
    for file, content in as_written(repository, exam).items():
        is_copy = paths[file] != file and repository.read([f"{tree}:{file}"]) == [content]
        if is_copy and not tests_in(file, content):
            continue  # such as an `__init__.py` that both have made
        if (kept := _in_force(exam, file, content)) is not None:
            files[paths[file]] = kept
    return files


def in_candidate(repository: Repository, exam: Exam, tree: str, commit: str) -> dict[str, ChangedFile]:
    """Return the files that were added to the work in `tree` to make `commit`, as its hooks left them."""
    paths = places(repository, exam, tree)
    contents = repository.read(f"{commit}:{path}" for path in paths.values())
    files = zip(paths.items(), contents, strict=True)
    return {file: ChangedFile(path, None, content) for (file, path), content in files if content is not None}


def _in_force(exam: Exam, file: str, content: bytes) -> bytes | None:
    names = {test.name for test in (*exam.withheld, *exam.disputed) if test.file == file}
    if not names:
        return content
    declared = {test.name for test in tests_in(file, content) or ()}
    if exam.leaves_out(ExamTest(file)) or not names <= declared:
        return None
    return without(file, content, lambda test: test.name in names)
