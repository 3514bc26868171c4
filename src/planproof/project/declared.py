"""The formatter, linter, type checker and suite that AGENTS.md or CLAUDE.md tell an agent to run."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from planproof.markdown.document import Document
from planproof.model.config import Project
from planproof.model.errors import PlanproofError
from planproof.text.encoding import decode
from planproof.text.shell import split_at_and, split_comment

_LAUNCHER = (
    r"(?:\w+=\S+ )*"
    r"(?:(?:uv|poetry|pdm|pipenv|hatch) run (?:--\S+ )*|uvx |npx |bunx |pnpm exec )?"
    r"(?:\S*python[\d.]* -m |\S*/)?"
)
_TASK = r"(?:make|just|task|(?:npm|pnpm|yarn|bun)(?: run)?) "
_KINDS = {
    "format": rf"ruff format|black|isort|prettier|cargo fmt|{_TASK}(?:(?:format|fmt).check|check.format)",
    "lint": rf"ruff check|flake8|pylint|eslint|biome check|cargo clippy|go vet|golangci-lint run|{_TASK}lint",
    "types": rf"mypy|(?:based)?pyright|ty check|pyrefly check|tsc|{_TASK}(?:type-?check|mypy|check[:-]types)",
    "test": rf"pytest|py\.test|unittest|jest|vitest|go test|cargo test|cargo nextest run|{_TASK}tests?",
}
# An example of how to run one test, a placeholder, a watcher or a pipeline is not the project's command.
_UNFIT = re.compile(
    r"[<>{}|;$`\\]|\[\w+\]|path/to|::| \.\.\.|…|watch|--(lf|last-failed|pdb|help|version|\S*update\S*)\b"
)
_SOME_TESTS = re.compile(r" (-k|-t|-run) |\.(py|[jt]sx?)\b")
_EDITING = re.compile(r" (--fix|--fix-only|--unsafe-fixes|--show-fixes|--write|-w|--allow-dirty)(?= |$)")
_FORBIDDING = re.compile(r"(?i)\b(never|don['’]t|do not|avoid|instead of|not)\b[^`.;]*$")


def with_declared(root: Path, found: Project) -> Project:
    """The project with each declared command in place of the one detected for the same purpose."""
    declared: dict[str, str] = {}
    for name in ("AGENTS.md", "CLAUDE.md"):
        try:
            document = Document(decode((root / found.dir / name).read_bytes()), name)
        except (OSError, PlanproofError):
            continue
        # A bare `pytest` in a sentence names the tool; one with arguments, or in a block, is the command.
        for command in sorted(_commands(document), key=lambda command: " " not in command):
            if kind := _kind(command):
                declared.setdefault(kind, _harmless(kind, command))
    checks = [declared[kind] for kind in _KINDS if kind in declared and kind != "test"]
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
    return [
        span[1] for span in re.finditer(r"`([^`]+)`", line) if not _FORBIDDING.search(line[: span.start()])
    ]


def _kind(command: str) -> str | None:
    if _UNFIT.search(command):
        return None
    for kind, tools in _KINDS.items():
        if re.match(rf"{_LAUNCHER}(?:{tools})(?: |$)", command):
            return None if kind == "test" and _SOME_TESTS.search(command) else kind
    return None


def _harmless(kind: str, command: str) -> str:
    """The same command, made to report what it would otherwise change."""
    if kind == "test":
        return command
    command = _EDITING.sub("", command)
    if re.search(r"\b(black|isort|prettier)$", command):
        command += " ."
    if kind == "format" and "check" not in command:
        return re.sub(r"\b(ruff format|black|isort|prettier|cargo fmt)\b", r"\1 --check", command, count=1)
    if re.search(r"\btsc\b", command) and not re.search(r"--noEmit|--build| -b\b", command):
        return f"{command} --noEmit"
    return command
