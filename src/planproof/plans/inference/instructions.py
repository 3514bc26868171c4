"""What the steps of a task say to run, and which of that must still hold once the task is finished."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from msgspec.structs import replace

from planproof.markdown.blocks import Fence, Paragraph
from planproof.markdown.document import Section, code_spans
from planproof.model.display import one_line
from planproof.model.plan import Check, Remark
from planproof.plans.inference.checks import (
    commands_in,
    expects_failure,
    fenced_commands,
    is_routine,
    is_wrapped,
    read_check,
    runs_tests,
)
from planproof.plans.inference.paths import cleaned, is_path

_EXPECTED = re.compile(r"(?:^|(?<=[.`)—–-] ))[*_]{0,2}Expect(?:ed)?\b(?: [\w ]{1,20}(?=:))?[*_:]*", re.M)
_STEP = re.compile(r"\W*step \d+\w?\W*", re.I)
_SAYS_RUN = re.compile(r"(?:^|[.:;,—–(] ?|\band |\bthen )[\W\d]{0,12}(?:(?:re-?)?run|execute)\b", re.I)
_SAYS_CHECK = re.compile(r"(?:^|[.:;—–(] ?)[\W\d]{0,12}(?:verif|confirm|ensure|validat|check|test)", re.I)
_WORK = re.compile(
    r"\W*(?:implement|write|add|create|fix|make|update|modify|replace|remove|delete|restore|revert|rename|move"
    r"|refactor|extract|wire|apply|change|edit|rewrite|green|minimal)\b",
    re.I,
)
_PASSES = re.compile(
    r"\b(?:pass(?:es|ed|ing)?|succe\w+|green|clean(?:ly)?|ok|compiles|builds|exits? (?:with )?(?:code )?`?0"
    r"|(?:no|zero|0) (?:\w+ )?(?:errors?|failures?|warnings?|issues))\b",
    re.I,
)
_VERDICT = re.compile(
    r"\W*(?:\w+ ){0,2}(?:pass|succe|green|clean|exit|fail|return|print|find)|\s*(?:→|->|=>)", re.I
)
_HEDGED = re.compile(
    r"\b(?:or|if|unless|except|may|might|until|no new|skip\w*|optional\w*|remaining|reports? (?:only|\d+))\b",
    re.I,
)
_ONLY_IF = re.compile(r"\W*(?:if|optional(?:ly)?)\b", re.I)
_SEES_RED = re.compile(r"\b(?:to|and|must|should|it|they|tests?) (?:\w+ ){0,3}fail(?:s|ure|ing)?\b|\bRED\b")
_FOLDER = re.compile(r"\b(?:from|in|inside|under) (?:the )?`([\w./-]+)`", re.I)
_ABOUT_A_COMMAND = re.compile(r"[\W\d]*(?:verify|test|ensure|assert|expect)(?![^`]*commit)", re.I)
CLOSING = r"(?:\d+\. )?(?:final )?verification\b"
_COMMIT_SHELLS = ("", "bash", "sh", "shell", "powershell")
_COMMIT = re.compile(
    r"""git commit\b[^\n"']{0,100}?-\w*m\s*(?:"\$\(cat <<-?'?(\w+)'?\n(.*?)\n\s*\1|"([^"]+)"|'([^']+)')""",
    re.S,
)


@dataclass(slots=True)
class _Run:
    command: str
    expected: str
    line: int
    step: str
    asked: bool
    """The plan says to run it, and does not just mention it."""
    alone: bool = True
    """No other command shares its `Expected:`."""
    last: bool = True
    """Of those that do, it is the one whose output is meant."""


@dataclass(slots=True)
class Instructions:
    checks: list[Check] = field(default_factory=list)
    unchecked: list[Remark] = field(default_factory=list)
    """Commands whose expected result no exit status settles."""
    sees_red: bool = False
    """A step watches tests fail."""
    ends_red: bool = False
    """And that is the last step, but for a commit."""


def read_instructions(body: Section, *, asked: bool = False) -> Instructions:
    """The checks in a task's steps. `asked` says that its heading already asks to run its code blocks."""
    found = Instructions()
    if not any("`" in paragraph.text for paragraph in body.paragraphs) and not body.fences:
        return found
    steps = [paragraph for paragraph in body.paragraphs if _is_step(paragraph)]
    last_work = max((step.line for step in steps if _is_work(step.text)), default=0)
    last_step = max((step.line for step in steps if "ommit" not in step.text[:40]), default=0)
    for run in _runs(body, "Run" if asked else ""):
        final = run.line >= last_work
        if not run.asked:
            continue
        if _meant_to_fail(run) and (runs_tests(run.command) or not final):
            found.checks = [check for check in found.checks if check.command != run.command]
            found.sees_red |= runs_tests(run.command)
            found.ends_red = runs_tests(run.command) and 0 < last_work <= last_step <= run.line
        elif check := _check(run, final=final):
            found.checks.append(check)
            found.ends_red &= not runs_tests(run.command)
        elif final and re.search(r"\w\w", run.expected) and not run.command.startswith("git "):
            text = f"`{one_line(run.command, 120)}` {one_line(run.expected)}"
            found.unchecked.append(Remark(text, run.line))
    latest = {check.command: check for check in found.checks}
    found.checks = list(latest.values())
    return found


def closing_checks(sections: Sequence[Section]) -> tuple[Check, ...]:
    """The tests, linters and builds that sections like `## Verification` ask for."""
    found = (read_instructions(section, asked=True).checks for section in sections)
    routine = (c for checks in found for c in checks if c.expect == "success" and is_routine(c.command))
    return tuple({check.command: check for check in routine}.values())


def _meant_to_fail(run: _Run) -> bool:
    if expects_failure(run.expected):
        return True
    said = f"{run.step} {run.expected[:200]}"
    return is_routine(run.command) and bool(_SEES_RED.search(said)) and not _PASSES.search(run.expected)


def _check(run: _Run, *, final: bool) -> Check | None:
    """The check for a command. Before the last step of work, only a routine command becomes one."""
    check = read_check(run.command, run.expected, run.line)
    if check is None or _HEDGED.search(run.expected) or (check.expect == "failure" and not run.alone):
        return None
    if check.output and not run.last:
        check = replace(check, output=None)
    if is_routine(run.command) and check.expect == "failure" and "exit" not in run.expected.lower():
        return None  # a build that is red for now, which a later task mends
    if is_routine(run.command) and check.expect == "success":
        mentions_failure = re.search(r"\b(?:errors?|fail\w*)\b", run.expected, re.I)
        return None if mentions_failure and not _PASSES.search(run.expected) else check
    settled = check.expect != "success" or check.output or _PASSES.search(run.expected)
    of_another = not run.alone and ";" in run.expected
    return check if final and settled and not of_another else None


def _is_step(paragraph: Paragraph) -> bool:
    item = paragraph.item
    begins_entry = item is not None and item.line == paragraph.line and bool(item.mark or item.number)
    return begins_entry or bool(_STEP.match(paragraph.text))


def _is_work(step: str) -> bool:
    label = _STEP.match(step)
    return bool(_WORK.match(step, label.end() if label else 0))


def _runs(body: Section, step: str) -> list[_Run]:
    """The commands that the steps name. An `Expected:` applies to those before it in the same step."""
    runs: list[_Run] = []
    answered, lead = 0, ""
    blocks: list[Paragraph | Fence] = [*body.paragraphs, *body.fences]
    for block in sorted(blocks, key=attrgetter("line")):
        if isinstance(block, Fence):
            said = (words for words in (lead, step) if not _WORK.match(lead))
            asked = any(_SAYS_RUN.search(words) or _SAYS_CHECK.search(words) for words in said)
            if not _ONLY_IF.match(lead):
                runs += [_Run(*row, step, asked) for row in fenced_commands(block)]
            continue
        if _is_step(block):
            answered, step = len(runs), block.text.split("\n")[0][:200]
        lead, offset = block.text[-300:].split("\n")[-1], 0
        for index, part in enumerate(_EXPECTED.split(block.text)):
            expected, again, rest = (
                re.split(r"(\n\W{0,2}Run\b|\Z)", part, maxsplit=1) if index else ("", "", part)
            )
            if index:
                for run in runs[answered:]:
                    run.expected, run.asked, run.alone = expected.strip(), True, len(runs) == answered + 1
                    run.last = run is runs[-1]
                answered, lead = len(runs), ""
            runs += _inline(again + rest, block.line + offset + expected.count("\n"), step)
            offset += part.count("\n")
    return runs


def _inline(text: str, line: int, step: str) -> Iterator[_Run]:
    lines = text.split("\n")
    for offset, (said, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        commands = commands_in(f"{said} {below.partition('`')[0]}" if is_wrapped(said, below) else said)
        lead = said.partition(f"`{commands[0][0]}")[0][:300] if commands else ""
        for command, words in commands:
            # In "`a`, `b` and `c` pass", the last words speak of all.
            expected = words if re.sub(r"\b(?:and|then)\b|\W", "", words) else commands[-1][1]
            folder = _FOLDER.match(expected) or _FOLDER.search(lead)
            if folder and not is_path(folder[1].rstrip("/")) and not command.startswith("cd "):
                command = f"cd {folder[1]} && {command}"
            yield _Run(command, expected, line + offset, step, _is_asked(lead, expected))


def _is_asked(lead: str, expected: str) -> bool:
    """Whether a command is to be run, by the words before it (`lead`) and after it (`expected`)."""
    if re.search(r"\b(?:not|never|don't|if|optional\w*|e\.g)\b", lead, re.I):
        return False
    stands_first = not re.search(r"[^\W\d]", lead)
    if _SAYS_RUN.search(lead) or (stands_first and not expected.strip(".")):
        return True
    checks = _SAYS_CHECK.search(lead)
    introduced = checks and re.search(r"(?:[:(]|\bwith|\bvia|\busing)\W*$", lead)
    return bool(introduced or ((checks or stands_first) and _VERDICT.match(expected)))


def commit_step(body: Section) -> tuple[str | None, list[str]]:
    """The message of the task's one commit, and the files that it stages."""
    said = (p.text for p in body.paragraphs if "git " in p.text and not _ABOUT_A_COMMAND.match(p.text))
    inline = (code for text in said for code in code_spans(text))
    shell = (fence.text for fence in body.fences if fence.language in _COMMIT_SHELLS)
    script = "\n".join([*shell, *inline]).replace("\\\n", " ")[:50_000]
    messages = [found[2] or found[3] or found[4] or "" for found in _COMMIT.finditer(script)]
    staged = (line.split() for line in re.findall(r"\bgit (?:add|rm|mv) ([^\n&;|]+)", script))
    files = [path for words in staged for word in words if is_path(path := cleaned(word.strip("\"'")))]
    if len(messages) != 1 or re.search(r"\$[({]|<\w+>(?:\s|$)", messages[0].split("\n")[0]):
        return None, files
    # The plan's author did not write this commit, so its credits do not apply.
    lines = [line.strip() for line in messages[0].split("\n")]
    kept = (line for line in lines if not line.lower().startswith("co-authored-by:"))
    return "\n".join(kept).strip() or None, files
