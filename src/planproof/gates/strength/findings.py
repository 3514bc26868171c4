"""Words what the tests missed, for the agent that is to strengthen them."""

from collections.abc import Iterable, Iterator, Mapping

from planproof.model.config import Project, in_repository
from planproof.model.display import one_line
from planproof.model.judgement import Finding
from planproof.model.mutation import MutantResult


def of_mutants(missed: Iterable[MutantResult], sources: Mapping[str, bytes]) -> Iterator[Finding]:
    """One finding for each line, which quotes it."""
    by_line: dict[tuple[str, int], list[MutantResult]] = {}
    for result in missed:
        by_line.setdefault((result.mutant.path, result.mutant.line), []).append(result)
    for (path, line), results in sorted(by_line.items()):
        quoted = one_line(sources[path].split(b"\n")[line - 1].decode(errors="replace"), 160)
        alterations = dict.fromkeys(each.mutant.description for each in results if each.fate != "never_ran")
        text = f"no test failed when {', or when '.join(alterations)}" if alterations else "no test ran it"
        yield Finding(f"`{quoted}`: {text}", path, line)


def of_order(project: Project, ids: Iterable[str]) -> Iterator[Finding]:
    for id in ids:
        owner, _, name = id.partition("::")
        yield Finding(f"{name} fails when the tests run in another order", in_repository(project, owner))
