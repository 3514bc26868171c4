"""Updates the base's tests for the functions and classes that a change renames or moves.

They are then run and compared as usual, so a wrong guess only leaves a test failing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from posixpath import splitext

from planproof.changes.diff import ChangedFile, as_text
from planproof.languages.table import syntax_of
from planproof.syntax.interface import Edit, applied
from planproof.syntax.names import defined_in, references
from planproof.syntax.source import Source, parse

_WORD = re.compile(r"\w+")


def renames(files: Sequence[ChangedFile]) -> dict[str, str]:
    """Each name that the source no longer defines, and the new one that stands in the same lines."""
    code = [file for file in files if syntax_of(file.path)]
    if not any(file.old and (file.is_test or b">>>" in file.old) for file in code):
        return {}
    before = {name for file in code if not file.is_test for name in defined_in(file.path, file.old)}
    after = {name for file in code if not file.is_test for name in defined_in(file.path, file.new)}
    gone, come = before - after, after - before
    if not gone or not come:
        return {}
    then, now = _by_context([file.old for file in code], gone), _by_context([file.new for file in code], come)
    votes = Counter(pair for context in then for pair in zip(then[context], now[context], strict=False))
    return dict(pair for pair, _ in reversed(votes.most_common()))


def _by_context(contents: list[bytes | None], names: set[str]) -> dict[str, list[str]]:
    """Each use of these names, grouped by the words around it."""
    found = defaultdict(list)
    for content in contents:
        for line in as_text(content).splitlines():
            words = re.findall(r"\w+|\S", line)
            masked = ["" if word in names else word for word in words]
            for index in (index for index, word in enumerate(masked) if not word):
                found[" ".join(masked[max(index - 2, 0) : index + 3])].append(words[index])
    return found


def followed(files: Sequence[ChangedFile], names: Mapping[str, str]) -> tuple[ChangedFile, ...]:
    """The files, with the old side of each test file brought up to date."""
    tests = [test for file in files if file.is_test and (test := parse(file.path, file.new))]
    imports = [(test.syntax, *each) for test in tests for each in test.syntax.named_imports(test.root)]
    homes = {(name, module) for _, _, module, imported in imports for name in imported}
    syntaxes = {syntax for syntax, *_ in imports}
    source = [file for file in files if not file.is_test and syntax_of(file.path) in syntaxes]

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
    """Edits that point imports and patches at the module to which a name has moved."""
    moves = set()
    for statement, origin, imported in old.syntax.named_imports(old.root):
        homes = {spelled: home_of(name, origin) for name, spelled in imported.items()}
        if others := set(homes.values()) - {origin}:
            moves |= {(f"{origin}.".encode(), f"{home}.".encode()) for home in others}
            text = old.syntax.import_text(homes)
            lines = "\n" * (statement.last_line - statement.line)
            yield Edit(statement.start, statement.end, (text + lines).encode())
    for node in (each for each in references(old.root) if each.kind == "string") if moves else ():
        written = old.data[node.start : node.end]
        targets = (written.replace(*move, 1) for move in sorted(moves))
        if written not in new and (target := next((each for each in targets if each in new), None)):
            yield Edit(node.start, node.end, target)


def _has_moved(
    name: str, origin: str, home: str, source: list[ChangedFile], names: Mapping[str, str]
) -> bool:
    """Whether the name left `origin` for `home`. Following a copy would leave the original untested."""
    spellings = {name, *(old for old, new in names.items() if new == name)}

    def defines(file: ChangedFile) -> list[bool]:
        return [bool(spellings & defined_in(file.path, content)) for content in (file.old, file.new)]

    left = any(_is_in(origin, file) and defines(file) == [True, False] for file in source)
    return left and any(_is_in(home, file) and defines(file) == [False, True] for file in source)


def _is_in(module: str, file: ChangedFile) -> bool:
    return f"/{module.strip('.').replace('.', '/')}/" in f"/{splitext(file.path)[0]}/"
