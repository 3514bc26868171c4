"""A plan's done criteria: the commands to run again, and the prose that only a reviewer can judge."""

import re

from planproof.markdown.document import Document, plain, split_code
from planproof.model.display import one_line
from planproof.model.plan import Check, Remark
from planproof.plans.inference.checks import checks_in, fenced_commands, read_check
from planproof.plans.inference.paths import is_path

_STATUS_ROW = re.compile(
    r"(?:plans/README|\bindex\b(?!\.)).{0,60}\b(?:row|status)\b|\bstatus (?:row|cell)|\brow\b.{0,40}README"
)
# These describe uncommitted work, and the gates run on a commit. The scope gate covers what they are after.
_OF_THE_CHECKOUT = re.compile(r"\bgit (?:-C \S+ )?(?:status|diff|log|show|branch)\b")
_NOT_ALWAYS = re.compile(
    r"\b(?:operator|manual(?:ly)?|optional|if (?:available|installed))\b|\(or |^\W*live\b", re.I
)
_SEARCH = re.compile(r"\b(?:[ef]?grep|rg|ls-files|find)\s")
_OUTCOME = re.compile(
    r"\b(?:exit|pass|succe|green|clean|ok\b|print|output|error|fail|work|build|complet|return|report)", re.I
)
_STATED_EXIT = re.compile(r"`([\w./][^`]*)` *((?:→|->)? *exits?\b(?: with)?(?: code| status)? \d[^`]*)")
_TALKED_ABOUT = re.compile(
    r"\W*(?:is|exists|has|carries|no longer|command|recipe|script)\b(?! (?:green|clean|empty))"
)
_SETTLED_BY_A_RUN = re.compile(
    r"\b(?:and|all|both|each|tests?|still|exits?|with|code|status|0|pass(?:es|ed)?|succeeds?|green|clean"
    r"|returns?|finds?|prints?|shows?|no|zero|nothing|empty|match(?:es)?|output|errors?|results?|hits?|is"
    r"|are|ok)\b|[\W_]",
    re.I,
)


def done_criteria(document: Document) -> tuple[tuple[Check, ...], tuple[Remark, ...]]:
    """The checks and the prose criteria. One that asks for more than its commands can show is in both."""
    section = document.whole.section(r"(?:\d+\.\s*)?(?:done criteria|definition of done|done when)")
    if section is None:
        return (), ()
    checks: list[Check] = []
    prose = []
    for item in section.items:
        text = " ".join(item.text.split())
        found = _checks(text, item.line)
        checks += found
        if text and not is_settled_by(text, found) and (found or not _STATUS_ROW.search(text)):
            prose.append(Remark(text, item.line))
    for command, expected, line in (row for fence in section.fences for row in fenced_commands(fence)):
        if (check := read_check(command, expected, line)) and not _is_about_the_checkout(command):
            checks.append(check)
        else:
            prose.append(Remark(f"`{one_line(command)}` {expected}".strip(), line))
    return tuple({check.command: check for check in checks}.values()), tuple(prose)


def _is_about_the_checkout(command: str) -> bool:
    return bool(_OF_THE_CHECKOUT.search(command)) or "plans/README.md" in command


def words_around(command: str, text: str) -> tuple[str, str]:
    """The words before and after a command, which may have been read without its `| tail`."""
    whole = f"`{command}`"
    found = re.search(re.escape(whole) if whole in text else rf"`{re.escape(command)}[^`]*`", text)
    return (text[: found.start()], text[found.end() :]) if found else (text, "")


def _checks(text: str, line: int) -> list[Check]:
    if _NOT_ALWAYS.search(plain(" ".join(split_code(text)[::2]))):
        return []
    found = checks_in(text, line)
    # Whatever is said to exit with a status is a command, also one whose program we do not know.
    stated = None if found else _STATED_EXIT.match(text)
    if stated and not is_path(stated[1]) and "()" not in stated[1]:
        found = [check] if (check := read_check(stated[1], stated[2], line)) else []
    return [check for check in found if _is_a_criterion(check, text)]


def _is_a_criterion(check: Check, text: str) -> bool:
    """Whether the sentence asks to run the command, and its exit status settles the result."""
    before, after = words_around(check.command, text)
    if _is_about_the_checkout(check.command) or _TALKED_ABOUT.match(after):
        return False
    clause = re.split(r"[;:]\s", before)[-1]
    leads = not re.sub(r"(?i)`[^`]*`|\b(?:and|run|running|both)\b|\W", "", clause)
    judged = re.match(
        r"(?:\W|`[^`]*`|\band\b)*?(?:→|->|(?:all |both |still )?(?:exit|pass|succeed|return))", after
    )
    expected = re.sub("`[^`]*`", "", after).split(";")[0]
    by_status = _SEARCH.search(check.command) or _OUTCOME.search(expected) or not re.search(r"\w", expected)
    return bool((leads or judged) and (by_status or check.expect != "success"))


def is_settled_by(text: str, checks: list[Check]) -> bool:
    """Whether the sentence asks for nothing but the results of these commands."""
    for check in checks:
        text = "".join(words_around(check.command, text)).replace(f"`{check.output}`", "")
    return bool(checks) and not _SETTLED_BY_A_RUN.sub("", text)
