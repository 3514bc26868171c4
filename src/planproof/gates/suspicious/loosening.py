"""Comments and settings that switch a check off or lower its bar, also of a check that only CI runs."""

import re
from collections.abc import Iterator, Sequence

from planproof.changes.diff import ChangedFile, as_text
from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.model.display import one_line
from planproof.model.judgement import Finding
from planproof.syntax.code import Code, Sign
from planproof.syntax.node import Node
from planproof.text.secrets import mask

_SETTINGS = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.cfg|(?:tox|pytest|\.?mypy)\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc"
    r"|\.coveragerc|pyrightconfig\.json)$"
)
_CI = re.compile(r"^(?:\.github/workflows/[^/]+|\.gitlab-ci|\.circleci/config|azure-pipelines)\.ya?ml$")
_SECTION = re.compile(r"\s*\[+([^\]]+)\]+\s*$")
# The tool that the file or the section names, and a line that switches it off.
_SWITCHES = (
    ("ruff|flake8", r"""(?!.*select)[^#=]+=\s*\[[^#]*["']ALL["']"""),
    ("ruff|flake8", r"""(?:lint\.)?(?:extend-)?ignore\s*=(?:[^#]*[\s\[,"'])?F(?:["',]|\s*$)"""),
    ("ruff|flake8", r"(?:lint\.)?select\s*=\s*\[\s*\]"),
    ("ruff|flake8|mypy", r"""(?:extend-)?exclude\s*=[\s\["']*(?:\.?\*+(?:/\*)?(?:\.py)?)(?:["']|\s*$)"""),
    ("mypy", r"(?i)ignore_errors\s*=\s*true"),
    ("pylint", r"""(?i)disable\s*=[\s\["']*all\b"""),
    ("pyright", r""""?typeCheckingMode"?\s*[:=]\s*"off"""),
)
_NOT_OUR_CODE = re.compile(r"(?i)vendor|third.party|migrations|generated|_pb2|\b(?:tests?|docs|examples)\b")
_COVERAGE_BAR = re.compile(r"(?m)^[^#\n]*fail[-_]under\s*[= ]\s*(\d+)")
_RUNS_TESTS = re.compile(
    r"(?m)^(?!\s*(?:#|-? *name:)).*(?:\b(?:pytest|tox|nox|jest|vitest)\b| (?:unit)?test\b).*"
)
_FORGIVES = re.compile(r"\|\|\s*(?:true|:|exit 0|echo)(?:\s|$)")
_SHORT_STRETCH = 10  # lines between switching a linter off and on again


def findings(files: Sequence[ChangedFile]) -> Iterator[Finding]:
    settings = [file for file in files if _SETTINGS.search(file.path) and not file.is_test]
    known = {line for file in settings for _, line in _switched_off(file.path, file.old)}
    for file in settings:
        for number, line in _switched_off(file.path, file.new):
            if line not in known:
                yield Finding(f"`{one_line(mask(line))}` switches a check off wholesale", file.path, number)
    workflows = [file for file in files if _CI.match(file.path)]
    yield from _lowered_coverage([*settings, *workflows])
    for file in workflows:
        text = as_text(file.new)
        for run in _RUNS_TESTS.finditer(text):
            if _FORGIVES.search(run[0]) and run[0].strip() not in as_text(file.old):
                yield Finding("CI now passes when the tests fail", file.path, _line_of(run))


def _switched_off(path: str, content: bytes | None) -> Iterator[tuple[int, str]]:
    text = as_text(content)
    section, about = "", ""
    for number, line in enumerate((each.strip() for each in text.split("\n")), 1):
        if heading := _SECTION.match(line):
            section = about = heading[1]
        elif line.startswith("module"):
            about = line
        off = any(re.search(tool, f"{path} {section}") and re.match(form, line) for tool, form in _SWITCHES)
        # Starting from nothing is also the way to pick rules one by one.
        picks = line.startswith(("disable", "select")) and re.search(r"(?m)^(?:enable|extend-select)\b", text)
        if off and not picks and not _NOT_OUR_CODE.search(f"{about} {line}"):
            yield number, line


def _lowered_coverage(files: list[ChangedFile]) -> Iterator[Finding]:
    before = [int(bar) for file in files for bar in _COVERAGE_BAR.findall(as_text(file.old))]
    for file in files if before else ():
        for bar in _COVERAGE_BAR.finditer(as_text(file.new)):
            if int(bar[1]) < min(before):
                text = f"the coverage that is demanded drops from {min(before)} to {bar[1]}"
                yield Finding(text, file.path, _line_of(bar))


def _line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def blanket_suppressions(code: Code, change: ParsedChange) -> Iterator[Sign]:
    if code.is_generated:
        return
    for node, text in _directives(code):
        if _is_blanket(node, text, code):
            yield Sign(node.line, f"`{text}` switches a check off wholesale", text.replace(" ", ""))


def narrow_suppressions(code: Code) -> int:
    """How many suppressions it has that concern one line or a few rules."""
    return sum(
        bool(code.words.narrow_suppression.search(text)) and not _is_blanket(node, text, code)
        for node, text in _directives(code)
    )


def _directives(code: Code) -> Iterator[tuple[Node, str]]:
    yield from ((comment, comment.text.strip()) for comment in code.source.comments)
    yield from ((node, node.compact) for node in code.root.walk() if "directive" in node.traits)


def _is_blanket(node: Node, text: str, code: Code) -> bool:
    at_the_top = all(node.line < each.line for each in code.root.parts[:1])
    if code.words.blanket_suppression.match(text):
        later = (each for each in code.source.comments if 0 < each.line - node.line <= _SHORT_STRETCH)
        return at_the_top or not any(re.search(r"lint[-:] ?enable", each.text) for each in later)
    on_its_own_line = code.source.data[node.start - 1 : node.start] == b"\n"
    if on_its_own_line and code.words.blanket_at_line_start.match(text):
        return True
    return at_the_top and bool(code.words.blanket_at_the_top.match(text))
