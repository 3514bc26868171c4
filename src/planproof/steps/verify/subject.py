"""Reads from git what the gates judge."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from planproof.changes.diff import ChangedFile
from planproof.gates.inputs import Subject
from planproof.languages.table import LANGUAGES, is_test_path, syntax_of
from planproof.model.plan import Task
from planproof.model.rules import Rules
from planproof.model.steps import Change, Verify
from planproof.workspace.git.repository import Repository

_LINK_MODES = {"120000", "160000"}
_INDEX_STEMS = {stem for language in LANGUAGES for stem in language.index_stems}
_MOST_RELATED = 20


def read_change(repository: Repository, task: Task, change: Change) -> Subject:
    """Return the change by itself, with no plan and the default policy."""
    files = tuple(_files(repository, change))
    return Subject(task, files, related_tests=lambda: _related_tests(repository, change, files))


def subject_of(step: Verify, rules: Rules, repository: Repository) -> Subject:
    """Return the step's change, with the run's rules and the tests that were frozen for it."""
    frozen = tuple(_files(repository, step.frozen)) if step.frozen and step.stage == "green" else ()
    now = repository.read(f"{step.change.tree}:{file.path}" for file in frozen)
    since = (replace(file, old=file.new, new=new) for file, new in zip(frozen, now, strict=True))
    return replace(
        read_change(repository, step.task, step.change),
        plan=rules.plan,
        policy=rules.policy,
        stage=step.stage,
        frozen=frozen,
        since_frozen=tuple(file for file in since if file.new != file.old),
        red=step.red,
        strengthened=step.strengthened,
    )


def _files(repository: Repository, change: Change) -> Iterator[ChangedFile]:
    for each in repository.changes(change.base, change.tree):
        old, new = (repository.read([id])[0] if id else None for id in (each.old_id, each.new_id))
        yield ChangedFile(each.path, old, new, is_link=bool(_LINK_MODES & {each.old_mode, each.new_mode}))


def _related_tests(
    repository: Repository, change: Change, files: Sequence[ChangedFile]
) -> list[tuple[str, bytes]]:
    """Return the unchanged tests that name a changed module or sit beside it, the likeliest first."""
    changed = {file.path for file in files}
    sources = [PurePosixPath(file.path) for file in files if not file.is_test and syntax_of(file.path)]
    names = {path.parent.name if path.stem in _INDEX_STEMS else path.stem for path in sources}
    folders = {path.parent for path in sources}
    listed = repository.git.fields("ls-tree", "-r", "-z", "--name-only", change.tree)
    tests = [path for path in listed if is_test_path(path) and syntax_of(path) and path not in changed]

    def distance(path: str) -> tuple[bool, bool]:
        test = PurePosixPath(path)
        return not any(name and name in test.stem for name in names), test.parent not in folders

    nearest = sorted(tests, key=distance)[: _MOST_RELATED * 10]
    contents = zip(nearest, repository.read(f"{change.tree}:{path}" for path in nearest), strict=True)
    words = [word.encode() for word in (*names, *(folder.name for folder in folders)) if word]
    return [
        (path, content)
        for path, content in contents
        if content and (not all(distance(path)) or any(word in content for word in words))
    ][:_MOST_RELATED]
