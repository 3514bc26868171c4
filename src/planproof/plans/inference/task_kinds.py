"""Recognises tasks that are no ordinary change. In doubt a task is a change, so that no work is dropped."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from planproof.markdown.document import split_code
from planproof.model.plan import Remark, Task, TaskKind
from planproof.plans.inference.checks import commands_in, is_routine
from planproof.text.shell import split_at_and

_TAGS = re.compile(r"^(?:\W*\[[^\]]{1,20}\])*\W*(?:step \d+\w?\W*|\d+(?:\.\d+)*\W+)?", re.I)
_ASKS_FOR_EDITS = re.compile(
    r"(?:^|[.,;:&+—–(/-] ?|\b(?:and|then|to|or) )"
    r"(?:implement|write|add|create|update|modify|replace|remove|delete"
    r"|rename|move|refactor|extract|wire|edit|rewrite|document|record|generate|regenerate|install|configure"
    r"|migrate|bump|extend|define|introduce|change|set up|convert|optimi[sz]e|improve|clean ?up|fix|resolve"
    r"|address|capture|commit the|apply|handle|enforce|reject|support|make(?! sure| test| lint| check))\b",
    re.I | re.M,
)
_IF_NEEDED = re.compile(
    r"\b(?:fix|resolve|address) (?:any|all|remaining|every|whatever)\b[^.;\n]{0,60}"
    r"|\b(?:fix|resolve|address) (?:\w+ )?(?:issues|errors|failures|warnings|offen[cs]es|regressions)\b",
    re.I,
)
_SUITE = (
    r"(?:(?:the|all|full|entire|whole|existing|complete|project|unit|integration|final|new|of) )*"
    r"(?:tests?(?: suites?)?|suites?|lint(?:ers?|ing)?|type ?-?check\w*|build|checks|regression\w*)\b"
)
# What may follow without making it a feature, as "Run the tests in parallel" would be.
_AND_NO_MORE = (
    r"(?: (?:locally|again|once more|one (?:last|more) time))?(?:\W*$| ?[:;,.(`—–-]| (?:with|via|using) `"
    r"| (?:and|to) (?:verify|confirm|ensure|check|make sure|see|watch|fix|resolve|(?:the )?lint|type|build))"
)
_RUNS_THE_SUITE = re.compile(
    rf"(?:re-?)?run {_SUITE}{_AND_NO_MORE}|(?:verify|confirm|ensure|check|make sure) (?:that )?{_SUITE} "
    r"(?:still |all )?(?:pass|succeed|fail|are green|is green|is clean)|all (?:\w+ )?tests (?:still )?pass",
    re.I,
)
_TESTS_PASS = re.compile(r"\btests (?:in \S+ )?(?:still |all )?pass\b", re.I)
_SUMS_UP = re.compile(
    r"(?:(?:final|full|overall|regression) (?:\w+ )?(?:verification|validation|checkpoint|checks?|gates?)"
    r"|verify (?:the )?acceptance criteria|verify everything)(?: (?:pass|gate|sweep|run))?(?:$| ?[:(\[—–-])"
    r"|checkpoint ?[—–-]|verification$",
    re.I,
)
_MAY_SUM_UP = re.compile(r"(?:validation|checkpoint|checks?|quality gates?|verify)$", re.I)
_RUNS = re.compile(
    r"(?:re-?)?run\b|execute|expect|`|(?:verify|depends on|requirements|files|commit|review)\W{0,2}:|none|$",
    re.I,
)
_LOOKS = re.compile(r"verify|confirm|ensure (?:all|no)|check|make sure|review|inspect|ask the user", re.I)
_BY_HAND = re.compile(
    r"^(?:(?:perform|do|run|final|quick|an?) )*manual(?:ly)? (?:\w+ )?"
    r"(?:test|verif|check|smoke|qa\b|validat|inspect|confirm|run\b|try\b)"
    r"|^(?:check|test|verify|confirm|try|inspect|review|smoke|look)\b.{0,200}\b(?:by hand|manually|by eye)\b"
    r"|^(?:visually (?:check|verify|inspect|confirm)|(?:manual|human)(?: step| task)?:)"
    r"|\((?:manual|by hand)\)",
    re.I,
)
_TAGGED_MANUAL = re.compile(r"\[(?:manual|human)\]|\((?:manual|human) (?:only|step|task)\)", re.I)
_OBSERVES = re.compile(
    r"(?:verify|confirm) that\b|run quickstart|smoke[ -]test|run .{0,80}\b(?:tests|suites?|verification)\W*$"
    r"|(?:verify|confirm) .{1,120}\b(?:works?|still|unchanged|pass(?:es)?|correctly|as expected)\b",
    re.I,
)
_WRITES_RED = re.compile(
    r"^(?:(?:write|add|create|author) (?:[\w-]+ ){0,3})?(?:failing|red) (?:[\w/-]+ ){0,3}(?:tests?|specs?)\b"
    r"|^(?:write|add|create)\b.{0,200}\btests?\b.{0,200}\b(?:must|should|will|that|which|they|to) fail"
    r"(?: (?:first|initially|before|until|for now)|\W*$|\))"
    r"|^(?-i:RED)\b.{0,200}\btest|\btests?\b.{0,200}\(red\)",
    re.I,
)
_ALSO_GREEN = re.compile(
    r"(?:\band|\bthen|[,;+]) (?:implement|fix|make (?:it|them)|add the)\b|\bgreen\b", re.I
)
_MAY_ONLY_LOOK = re.compile(
    r"(?:(?:final|full|manual|quick|end-to-end|e2e) ){0,2}(?:(?:re-?)?run|verif\w+|confirm|validat\w+|ensure"
    r"|(?:double|sanity|smoke|spot)[ -](?:check|test)|check|make sure|test|review|audit|inspect)\b"
    r"|final\b|checkpoint\b|commit(?:$| and )|clean ?up(?:$| and move)|move (?:th\w+ )?plan to"
    r"|(?:[\w-]+ ){1,3}(?:verification|smoke(?: tests?)?)(?:$| and | \()",
    re.I,
)
_TIDYING = re.compile(r"\bclean ?up\b|\bmove (?=(?:th\w+ )?plan)", re.I)
_PERHAPS = re.compile(r"\b(?:if|as|where) (?:needed|necessary|applicable|required|any|new)\b", re.I)
_TESTS_COME_FIRST = re.compile(
    r"\btests? first\b|\btests?\b.*\b(?:must fail|TDD)\b|^\W*tests for user story", re.I
)


def kind_of(task: Task, steps: Sequence[str], *, under: str = "", has_code: bool = False) -> TaskKind | None:
    """A task's kind, from its title, its prose (`steps`) and the heading above it (`under`).

    None means that it asks to observe something that no command shows. `with_kinds` decides who does that.
    """
    title = _bare(task.title[:400])
    if _WRITES_RED.search(title) and not _ALSO_GREEN.search(title):
        implements = any(re.match(r"implement|write (?:the )?minimal", _bare(step), re.I) for step in steps)
        return "change" if implements else "red"
    if _TESTS_COME_FIRST.search(under) and re.search(r"test|spec", title, re.I):
        return "red"
    if _TAGGED_MANUAL.search(task.title) or (is_by_hand(under) and not _asks_for_edits(title)):
        return "manual"
    # "Browser manual testing" may name a feature, but not if all of its steps only look.
    if is_by_hand(title.partition(" ")[2]) and steps and all(_LOOKS.match(_bare(step)) for step in steps):
        return "manual"
    kind = _kind_of_title(title, task)
    if kind == "change" or task.files or has_code or _asks_for_edits(title):
        return "change"
    return _confirmed_by_steps(kind, title, task, [_bare(step) for step in steps])


def _confirmed_by_steps(kind: TaskKind | None, title: str, task: Task, steps: list[str]) -> TaskKind | None:
    """The kind that the title suggests, if the steps agree. The vaguer the title, the less they may say."""
    sums_up = _SUMS_UP.match(title)
    orders = [_IF_NEEDED.sub("", step) for step in steps if not _LOOKS.match(step)]
    if any(_ASKS_FOR_EDITS.match(step) if sums_up else _asks_for_edits(step) for step in orders):
        return "change"
    if kind != "check":
        return kind
    said = [text[:400] for text in (title, *steps)]
    runs = task.verify or any(_RUNS_THE_SUITE.search(text) or _TESTS_PASS.search(text) for text in said)
    if sums_up:
        return "check" if runs or not steps else None
    if _MAY_SUM_UP.match(title):
        only_runs = all(_RUNS.match(step) or _RUNS_THE_SUITE.match(step) for step in steps)
        return "check" if runs and only_runs else "change"
    return "check"


def _kind_of_title(title: str, task: Task) -> TaskKind | None:
    """What the title alone suggests."""
    if _BY_HAND.search(title):
        return "manual"
    commands = [command for command, _ in commands_in(title)]
    if commands and re.match(r"(?:re-?)?run\b|verify|confirm|ensure|check|validate|execute|`", title, re.I):
        checked = tuple(split_at_and(check.command)[-1] for check in task.verify)
        if all(split_at_and(command)[-1].startswith(checked) for command in commands):
            return "check" if title[:3].lower() == "run" or all(map(is_routine, commands)) else None
    elif any(pattern.match(title) for pattern in (_RUNS_THE_SUITE, _SUMS_UP, _MAY_SUM_UP)):
        return "check"
    return None if _OBSERVES.match(title) else "change"


def with_kinds(tasks: Sequence[Task], kinds: Sequence[TaskKind | None], *, batched: bool) -> list[Task]:
    """The tasks with their kinds settled in the light of the whole plan.

    A task that writes failing tests is an ordinary change if no change follows it. One that only observes is
    done by the agent if it is in a batch of changes, and otherwise by a person.
    """
    busy = {task.phase for task, kind in zip(tasks, kinds, strict=True) if batched and kind == "change"}
    last_change = max((place for place, kind in enumerate(kinds) if kind == "change"), default=-1)
    result = []
    for place, (task, kind) in enumerate(zip(tasks, kinds, strict=True)):
        if kind is None:
            kind = "change" if task.phase in busy else "manual"
        elif kind == "red" and place > last_change:
            kind = "change"
        idle = kind == "change" and may_change_nothing(task)
        result.append(replace(task, kind=kind, may_change_nothing=idle) if idle or kind != "change" else task)
    return result


def may_change_nothing(task: Task) -> bool:
    """Whether honest work on it could leave no diff, as on "Verify the links" or "Update docs if needed"."""
    title = _bare(task.title[:400])
    if task.run or task.tests in ("first", "required"):
        return False
    if re.match(r"update (?:the )?(?:project )?(?:doc|readme)", title, re.I):
        return bool(_PERHAPS.search(f"{title}\n{task.text}"))
    is_closing = _SUMS_UP.match((task.phase or "").rpartition(": ")[2]) and not task.files
    return bool(is_closing or _MAY_ONLY_LOOK.match(title)) and not _asks_for_edits(_TIDYING.sub("", title))


def is_an_order(text: str) -> bool:
    """Whether the text begins by asking for an edit, as a task does and a criterion does not."""
    return bool(_ASKS_FOR_EDITS.match(_bare(text[:200])))


def only_looks(title: str) -> bool:
    """Whether a title is one of checking, like "Verification checklist"."""
    return bool(_MAY_ONLY_LOOK.match(_bare(title[:200])))


def is_by_hand(step: str) -> bool:
    """Whether only a person can take this step."""
    text = _bare(step[:400])
    return bool(_TAGGED_MANUAL.search(step) or (_BY_HAND.search(text) and not _asks_for_edits(text)))


def observations(steps: Sequence[Remark]) -> tuple[Remark, ...]:
    """What a check task says beyond running things. Nobody does it, so it is shown as unchecked."""
    prose = (step for step in steps if not _RUNS.match(_bare(step.text)) and not commands_in(step.text))
    return tuple(step for step in prose if not _RUNS_THE_SUITE.search(step.text[:400]))


def other_script(tasks: Sequence[Task]) -> tuple[Remark, ...]:
    """A warning if most open tasks have titles in a script other than Latin, which no rule here reads."""
    titles = [task.title for task in tasks if task.status not in ("done", "skipped")]
    # The Latin blocks and punctuation lie outside these ranges.
    others = [title for title in titles if re.search(r"(?:(?![\0-\u036f\u1e00-\u2bff])\w){2}", title)]
    text = "The tasks are not in English, so a step for a person, a push or a deploy in them is not noticed."
    mend = "Put [manual] in each step that you will take yourself."
    return (Remark(text, mend=mend),) if len(others) > len(titles) / 2 else ()


def _bare(text: str) -> str:
    """The text without leading tags, numbers and emphasis."""
    text = text.replace("**", "").strip()
    return text if text.startswith("`") else _TAGS.sub("", text, count=1)


def _asks_for_edits(text: str) -> bool:
    prose = "`".join(split_code(_bare(text))[::2])
    return bool(_ASKS_FOR_EDITS.search(_IF_NEEDED.sub("", prose)))
