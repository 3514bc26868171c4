"""Reads from git what the gates judge."""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import replace
from pathlib import PurePosixPath

from planproof.agents.answers import Answer
from planproof.changes.diff import ChangedFile
from planproof.gates.inputs import Subject
from planproof.languages.table import LANGUAGES, is_test_path, syntax_of
from planproof.model.limits import CHANGE_SIZE, FILE_SIZE
from planproof.model.plan import Task
from planproof.model.rules import Rules
from planproof.model.steps import Change, Verify
from planproof.workspace.git.repository import Repository

_LINK_MODES = {"120000", "160000"}
_INDEX_STEMS = {stem for language in LANGUAGES for stem in language.index_stems}
_MOST_RELATED = 20


def read_change(repository: Repository, task: Task, change: Change) -> Subject:
    """Return the change by itself, with no plan and the default policy."""
    files = tuple(_files(repository, change.base, change.tree))
    return Subject(task, files, related_tests=lambda: _related_tests(repository, change, files))


def subject_of(step: Verify, rules: Rules, repository: Repository) -> Subject:
    """Return the step's change, with the run's rules and the tests that were frozen for it."""
    frozen: tuple[ChangedFile, ...] = ()
    since: Iterable[ChangedFile] = ()
    if step.frozen and step.stage == "green":
        frozen = tuple(_files(repository, step.frozen.base, step.frozen.tree))
        since = _files(repository, step.frozen.tree, step.change.tree, {file.path for file in frozen})
    named = Answer("\n".join(step.reports), prompt="").labelled("COVERED BY")
    return replace(
        read_change(repository, step.task, step.change),
        plan=rules.plan,
        policy=rules.policy,
        stage=step.stage,
        frozen=frozen,
        since_frozen=tuple(file for file in since if file.new != file.old),
        red=step.red,
        named_tests=tuple(name.strip("`*. ") for name in named),
        strengthened=step.strengthened,
        must_pass=step.must_pass,
        also_in_scope=frozenset(each.path for pair in step.in_scope for each in repository.changes(*pair)),
    )


def _files(repository: Repository, old: str, new: str, only: Set[str] | None = None) -> Iterator[ChangedFile]:
    """Read the files that differ between two trees, or only those among them that are named."""
    largest = repository.largest_read(old, new)
    for each in repository.changes(old, new):
        if only is not None and each.path not in only:
            continue
        ids = each.old_id, each.new_id
        size = max(map(repository.size, ids))
        if size > largest:
            limit = FILE_SIZE if size > FILE_SIZE.most else f"{CHANGE_SIZE} for a whole change"
            yield ChangedFile.unread(each.path, *ids, why=f"over the limit of {limit}")
        else:
            before, after = (repository.read([id])[0] if id else None for id in ids)
            is_link = bool(_LINK_MODES & {each.old_mode, each.new_mode})
            yield ChangedFile(each.path, before, after, is_link=is_link)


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
