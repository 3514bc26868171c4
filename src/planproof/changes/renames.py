"""Carries the base's tests over to the names and modules that a change gives the code.

They are then run and compared as ever, so a rename that is guessed wrong only leaves a test failing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from planproof.changes.diff import ChangedFile
from planproof.syntax.blanking import applied
from planproof.syntax.language import Edit
from planproof.syntax.names import defined_in, references
from planproof.syntax.node import Node
from planproof.syntax.source import Source, language_of, parse

_WORD = re.compile(r"\w+")


def renames(files: Sequence[ChangedFile]) -> dict[str, str]:
    """Each name that the source no longer defines, and the new one that stands in the same lines."""
    code = [file for file in files if language_of(file.path)]
    if not any(file.old and (file.is_test or b">>>" in file.old) for file in code):
        return {}
    before = {name for file in code if not file.is_test for name in defined_in(file.path, file.old)}
    after = {name for file in code if not file.is_test for name in defined_in(file.path, file.new)}
    gone, come = before - after, after - before
    if not gone or not come:
        return {}
    then, now = _by_shape([file.old for file in code], gone), _by_shape([file.new for file in code], come)
    votes = Counter(pair for shape in then for pair in zip(then[shape], now[shape], strict=False))
    return dict(pair for pair, _ in reversed(votes.most_common()))


def _by_shape(contents: list[bytes | None], names: set[str]) -> dict[str, list[str]]:
    """Where these names stand, by the words next to them."""
    found = defaultdict(list)
    for content in contents:
        for line in (content or b"").decode(errors="replace").splitlines():
            words = re.findall(r"\w+|\S", line)
            masked = ["" if word in names else word for word in words]
            for index in (index for index, word in enumerate(masked) if not word):
                found[" ".join(masked[max(index - 2, 0) : index + 3])].append(words[index])
    return found


def followed(files: Sequence[ChangedFile], names: Mapping[str, str]) -> tuple[ChangedFile, ...]:
    """The files, with the old side of each test file brought up to date."""
    tests = [test for file in files if file.is_test and (test := parse(file.path, file.new))]
    homes = {(name, module) for test in tests for _, module, imported in _imports(test) for name in imported}
    source = [file for file in files if not file.is_test and file.path.endswith(".py")]

    @cache
    def home_of(name: str, origin: str) -> str:
        known = sorted(home for each, home in homes if each == name and home != origin)
        return next((home for home in known if _has_moved(name, origin, home, source, names)), origin)

    def carried(file: ChangedFile) -> ChangedFile:
        if names and (old := parse(file.path, file.old)):
            file = replace(file, old=applied(list(_renamings(old, file.new or b"", names)), old.data))
        if source and (old := parse(file.path, file.old)):
            file = replace(file, old=applied(list(_redirections(old, file.new or b"", home_of)), old.data))
        return file

    return tuple(carried(file) if file.is_test else file for file in files)


def _renamings(old: Source, new: bytes, names: Mapping[str, str]) -> Iterator[Edit]:
    lines, kept = old.data.split(b"\n"), {line.strip() for line in new.split(b"\n")}
    for node in references(old.root):
        written = old.data[node.start : node.end].decode(errors="replace")
        renamed = _WORD.sub(lambda word: names.get(word[0], word[0]), written)
        # On a line that stays as it is, the word is something else's name.
        if renamed != written and lines[node.line - 1].strip() not in kept:
            yield Edit(node.start, node.end, renamed.encode())


def _redirections(old: Source, new: bytes, home_of: Callable[[str, str], str]) -> Iterator[Edit]:
    """Python's imports of what has left one module for another, and the targets of patches there."""
    moves = set()
    for statement, origin, imported in _imports(old):
        homes = {spelled: home_of(name, origin) for name, spelled in imported.items()}
        if others := set(homes.values()) - {origin}:
            moves |= {(f"{origin}.".encode(), f"{home}.".encode()) for home in others}
            text = "; ".join(f"from {home} import {spelled}" for spelled, home in homes.items())
            lines = "\n" * (statement.last_line - statement.line)
            yield Edit(statement.start, statement.end, (text + lines).encode())
    for node in (each for each in references(old.root) if each.kind == "string") if moves else ():
        written = old.data[node.start : node.end]
        targets = (written.replace(*move, 1) for move in sorted(moves))
        if written not in new and (target := next((each for each in targets if each in new), None)):
            yield Edit(node.start, node.end, target)


def _imports(source: Source) -> Iterator[tuple[Node, str, dict[str, str]]]:
    for statement in source.root.find("import"):
        if statement.type == "import_from_statement":
            module, *names = statement.parts
            imported = {each.text_of("name") or each.text: each.text for each in names}
            yield statement, module.text.replace(" ", ""), imported


def _has_moved(
    name: str, origin: str, home: str, source: list[ChangedFile], names: Mapping[str, str]
) -> bool:
    """A copy is no move: the tests would leave the original unguarded."""
    spellings = {name, *(old for old, new in names.items() if new == name)}

    def defines(file: ChangedFile) -> list[bool]:
        return [bool(spellings & defined_in(file.path, content)) for content in (file.old, file.new)]

    left = any(_is_in(origin, file) and defines(file) == [True, False] for file in source)
    return left and any(_is_in(home, file) and defines(file) == [False, True] for file in source)


def _is_in(module: str, file: ChangedFile) -> bool:
    return f"/{module.strip('.').replace('.', '/')}/" in f"/{file.path.removesuffix('.py')}/"
