"""The formatter, linter, type checker and suite that AGENTS.md or CLAUDE.md tell an agent to run."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from planproof.languages.checkers import as_check, checker_in, starts_tests, without_fixing
from planproof.languages.table import LANGUAGES, SUFFIXES
from planproof.markdown.document import Document
from planproof.model.config import Project
from planproof.model.errors import PlanproofError
from planproof.text.encoding import decode
from planproof.text.shell import split_at_and, split_comment

_COMMANDS = [language.commands for language in LANGUAGES]
_TASK = "|".join(pattern for each in _COMMANDS for pattern in each.task_runners)
_TASK_NAMES = {
    "format": r"(format|fmt).check|check.format",
    "lint": r"lint",
    "types": r"type-?check|check[:-]types|mypy",
    "test": r"tests?",
}
# An example of how to run one test, a placeholder, a watcher or a pipeline is not the project's command.
_UNFIT = re.compile(
    r"[<>{}|;$`\\]|\[\w+\]|path/to|::| \.\.\.|…|watch|--(lf|last-failed|pdb|help|version|\S*update\S*)\b"
)
_SOME_TESTS = re.compile(rf" (-k|-t|-run) |({'|'.join(map(re.escape, SUFFIXES))})\b")
_FORBIDDING = re.compile(r"(?i)\b(never|don['’]t|do not|avoid|instead of|not)\b[^`.;]*$")


def with_declared(root: Path, found: Project) -> Project:
    """Return the project with each detected command replaced by the one declared for the same purpose."""
    declared: dict[str, str] = {}
    for name in ("AGENTS.md", "CLAUDE.md"):
        try:
            document = Document(decode((root / found.dir / name).read_bytes()), name)
        except (OSError, PlanproofError):
            continue
        # A bare `pytest` in a sentence names the tool; one with arguments, or in a block, is the command.
        for command in sorted(_commands(document), key=lambda command: " " not in command):
            if kind := _kind(command):
                declared.setdefault(kind, command if kind == "test" else _as_check(command))
    checks = [declared[kind] for kind in _TASK_NAMES if kind in declared and kind != "test"]
    checks += [check for check in found.checks if _kind(check) not in declared]
    return replace(found, test=declared.get("test", found.test), checks=tuple(checks))


def _commands(document: Document) -> Iterator[str]:
    """The commands in code blocks and code spans, in order, but for those that come after a `cd`."""
    fenced = {line for fence in document.blocks.fences for line in range(fence.line, fence.end)}
    for number, line in enumerate(document.lines, start=1):
        for code in [line] if number in fenced else _recommended_spans(line):
            script = split_comment(code.strip().removeprefix("$ "))[0]
            if not script.startswith("cd "):
                yield from (" ".join(part.split()) for part in split_at_and(script))


def _recommended_spans(line: str) -> list[str]:
    spans = re.finditer(r"`([^`]+)`", line)
    return [span[1] for span in spans if not _FORBIDDING.search(line[: span.start()])]


def _kind(command: str) -> str | None:
    if _UNFIT.search(command):
        return None
    if checker := checker_in(command):
        return checker.tool.kind if checker.tool.kind in _TASK_NAMES else None
    tasks = (
        kind
        for kind, names in _TASK_NAMES.items()
        if re.match(rf"(\w+=\S+ )*({_TASK}) ({names})( |$)", command)
    )
    kind = "test" if starts_tests(command) else next(tasks, None)
    return None if kind == "test" and _SOME_TESTS.search(command) else kind


def _as_check(command: str) -> str:
    """Return the command, changed to report problems and not to fix them."""
    checker = checker_in(command)
    return as_check(command, checker.tool) if checker else without_fixing(command)
