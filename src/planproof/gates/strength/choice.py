"""Chooses the mutants of a change: in its new statements, spread over them, and the same every time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from pathlib import PurePosixPath

from planproof.changes.diff import ChangedFile
from planproof.gates.inputs import Subject
from planproof.languages.table import mutator_of
from planproof.model.mutation import Mutant
from planproof.mutation.exemptions import is_message
from planproof.mutation.mutator import Mutator
from planproof.mutation.operators import mutants_in
from planproof.syntax.code import Code
from planproof.syntax.node import Node
from planproof.syntax.source import parse


def changed_code(subject: Subject) -> list[ChangedFile]:
    """Return the source files with new lines, without build scripts and examples that no new test names."""
    tests = b"\n".join(file.new or b"" for file in subject.edits.test_side)
    return [
        file
        for file in subject.edits.source
        if file.is_code and file.added_lines
        if not _is_tooling(file) or PurePosixPath(file.path).stem.encode() in tests
    ]


def _is_tooling(file: ChangedFile) -> bool:
    source = parse(file.path, file.new)
    return source is not None and Code(file.path, source, is_test=False).is_tooling


def can_mutate(file: ChangedFile) -> bool:
    """Whether its language has mutants, and people write it. No one tests a generator's output by line."""
    source = parse(file.path, file.new)
    if source is None or mutator_of(file.path) is None:
        return False
    return not Code(file.path, source, is_test=False).is_generated


def mutants_of(subject: Subject, files: Iterable[ChangedFile]) -> list[Mutant]:
    """Return every mutant of the files' new lines. Code that only moved or was reformatted is not new."""
    gained: Counter[str] = Counter()
    for file in subject.edits.source:
        gained.update(text for _, text in _statements(file.path, file.new))
        gained.subtract(text for _, text in _statements(file.path, file.old))
    mutants = []
    for file in filter(can_mutate, files):
        source, mutator = parse(file.path, file.new), mutator_of(file.path)
        if source and mutator:
            statements = _statements(file.path, file.new)
            new = {line for lines, text in statements if gained[text] > 0 for line in lines}
            mutants += mutants_in(file.path, source, file.added_lines & new, mutator)
    return mutants


def _statements(path: str, content: bytes | None) -> Iterator[tuple[set[int], str]]:
    """The lines and the text of each statement, without those of the blocks inside it."""
    source, mutator = parse(path, content), mutator_of(path)
    if source is None or mutator is None:
        return
    for block in source.root.find("block"):
        for statement in block.parts:
            words = [each for each in statement.walk(stop=("block",)) if _is_word(each)]
            lines = {line for each in words for line in range(each.line, each.last_line + 1)}
            yield lines, " ".join(each.text for each in words if not _is_wording(each, mutator))


def _is_word(node: Node) -> bool:
    return node.value is not None and node.kind != "block"


def _is_wording(word: Node, mutator: Mutator) -> bool:
    """Whether it is the text of a message, which can be reworded without making its statement new."""
    return word.kind == "string" and any(is_message(each, mutator) for each in word.ancestors())


def spread(mutants: Iterable[Mutant], sources: Mapping[str, bytes], most: int) -> tuple[Mutant, ...]:
    """Take one mutant of every statement before a second of any. Line numbers play no part in the choice."""

    def lot(mutant: Mutant) -> bytes:
        around = sources[mutant.path][max(mutant.start - 40, 0) : mutant.end]
        return sha256(around + mutant.replacement.encode()).digest()

    taken: Counter[tuple[str, tuple[int, int]]] = Counter()
    rounds = {}
    for mutant in sorted(mutants, key=lot):
        statement = mutant.path, mutant.statement_lines
        rounds[mutant] = taken[statement]
        taken[statement] += 1
    chosen = sorted(rounds, key=rounds.__getitem__)[:most]
    return tuple(sorted(chosen, key=lambda mutant: (mutant.path, mutant.start, mutant.operator)))
