"""Tries likely survivors several at a time, since the slow way costs a command for each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from msgspec import structs

from planproof.model.mutation import Mutant
from planproof.model.suite_run import SuiteRun
from planproof.mutation.one_by_one import try_one_by_one
from planproof.mutation.request import MutationRequest
from planproof.syntax.interface import Edit, applied
from planproof.testing.runner import SuiteRequest


def survivors(
    request: MutationRequest, run: Callable[[SuiteRequest], SuiteRun], test_files: tuple[str, ...]
) -> set[Mutant]:
    """Return the mutants that these tests pass with in a group. The others have yet to be tried alone."""
    groups = {_merged(group, request.sources): group for group in _groups(request.mutants) if len(group) > 1}
    tried = try_one_by_one(replace(request, mutants=tuple(groups)), run, dict.fromkeys(groups, test_files))
    return {mutant for each in tried.results if each.fate == "survived" for mutant in groups[each.mutant]}


def _groups(mutants: tuple[Mutant, ...]) -> Iterator[list[Mutant]]:
    """Groups of one file's mutants. Two in one statement could overlap or undo each other, so they part."""
    left = sorted(mutants, key=lambda mutant: (mutant.path, mutant.start))
    while left:
        group = left[:1]
        for mutant in left[1:]:
            last = group[-1]
            if mutant.path == last.path and mutant.statement_lines[0] > last.statement_lines[1]:
                group += [mutant] if mutant.start >= last.end else []
        left = [mutant for mutant in left if mutant not in group]
        yield group


def _merged(group: list[Mutant], sources: Mapping[str, bytes]) -> Mutant:
    first, last = group[0], group[-1]
    edits = [
        Edit(each.start - first.start, each.end - first.start, each.replacement.encode()) for each in group
    ]
    text = applied(edits, sources[first.path][first.start : last.end])
    return structs.replace(first, end=last.end, replacement=text.decode(errors="replace"))
