"""Turns a command and its expected result, as a plan words them, into a Check. If in doubt, into none."""

import re
from collections.abc import Iterator
from typing import Literal

from planproof.languages.table import LANGUAGES
from planproof.markdown.blocks import Fence
from planproof.markdown.document import split_code
from planproof.model.plan import Check
from planproof.text.shell import replace_quoted, split_comment

_PROGRAMS = {name for language in LANGUAGES for name in language.commands.programs.split()}
_WHOLE_ALONE = re.compile(
    r"ctest|flake8|jest|make|mocha|mypy|[nt]ox|phpunit|pyright|pytest|rspec|rubocop|tsc"
)
_PREFIX = re.compile(r"(?:[!(]\s*|[A-Za-z_]\w*=(?:\"[^\"]*\"|'[^']*'|\$\([^()]*\)|\S*)\s+)*+")
_SCRIPT = re.compile(r"\./[\w./-]+|(?:[\w./-]*/)?bin/[\w.-]+|[\w./-]+/[\w-]+\.sh")
_NOT_A_SCRIPT = re.compile(r"/$|\.(?:md|json|ya?ml|toml|txt|[jt]sx?|css|html|go|rs)$|\.\.\.$")
_LONGEST = 4000
_PLACEHOLDER = re.compile(r"<[A-Za-z][\w ./:|-]{0,60}(?<! )>|(?:^|\s)(?:\.\.\.|…)(?:\s|$)|\bpath/to/(?!test)")
# A path into its author's own checkout would test that, and not the task's tree.
_ONE_MACHINE = re.compile(
    r"(?:^|[\s=\"'])(?:/(?:Users|home|root|workspaces?|mnt|Volumes|private)/|~/|[A-Z]:[\\/])"
    r"|\bcd [\"']?/(?!tmp\b(?!/\w))|^/tmp/|^cd \.\.|(?:\.claude/|\.)worktrees/"
)
_VARIABLE = re.compile(r"(?<!\\)\$\{?(?!(?:PWD|HOME|PATH|PYTHONPATH|TMPDIR)\b)([A-Z][A-Z\d_]+)")
_PROGRAM_PATH = re.compile(r"^[\w./-]*/bin/")
_NEVER_A_CHECK = re.compile(
    r"""(?:^|[;&|(\n])[ \t]*+(?:\w+=\S*\s+){0,9}(?:
        git\s+(?:-C\s+\S+\s+)?(?:add|commit|push|pull|fetch|checkout|switch|stash|reset|rebase|merge|tag
            |rm|mv|restore|clean|clone|init|worktree|cherry-pick|revert|apply|branch)(?![\w-])
      | (?:gh|sudo|ssh|scp|kubectl|rm|mv|cp|mkdir|touch|chmod|kill|pkill|open|xdg-open|code|vim?|nano|watch
            |curl|wget|brew|apt|apt-get|uvicorn|gunicorn|nodemon)(?:\s|$)
      | sleep\s+\w+$ | (?:docker\s+\w+|git\s+grep)$ | sed\s+-i | tail\s+-[fF] | terraform\s+(?:apply|destroy)
      | docker[ -](?:compose\s+)?(?:-f\s+\S+\s+)?(?:up|down|push|logs|restart|start|stop|exec)\b
      | (?:npm|pnpm|yarn|bun|pip3?|uv|cargo|go|poetry|dotnet)\s+
            (?:add|remove|uninstall|publish|get|init|new)\b
      | (?:npm|pnpm|yarn|bun|deno|make|just|task|npx|bunx|ng|cargo|mkdocs|hugo|next|astro|vite)\s
            (?:[^;&|\n]{0,80}\s)?(?:[\w-]+:)?
            (?:dev|start|serve|server|preview|watch|storybook|deploy|release|(?:db-)?(?:migrate|seed))(?::[\w-]+)?(?:\s|$)
      | (?:npx\s+)?vite\s*$ | (?:flask|flutter|streamlit|dotnet)\s+run\b | (?:bin/)?rails\s+s(?:erver)?\b
    )
    | \s--watch(?:All)?(?![\w=-]) | \s--(?:ui|headed|reload)\b | \brunserver\b | \bhttp\.server\b
    | \b(?:uvicorn\s|bootRun|spring-boot:run|phx\.server) | (?<![&>])&[ \t]*(?:$|\n) | \s\.?\w+\\\w+[\\.]\w
    """,
    re.X,
)
_TESTS = re.compile(
    r"(?<![\w/.-])(?:pytest|jest|vitest|rspec|mocha|phpunit|ctest|unittest|[nt]ox|nextest|bats)\b"
    r"|[ :-]test(?:s|:[\w:-]+|-[\w-]+)?(?: |$)(?!-[defnsz] )|[._-](?:test|spec)\.\w+(?: |$)|/test[_-][\w-]+\."
)
_QUALITY = re.compile(
    r"(?<![\w/.])(?:\w*lint|build|check|typecheck|type-check|vet|clippy|tsc|mypy|pyright|flake8|rubocop|verify"
    r"|validate|compile|analyze|shellcheck)(?![\w/.])"
)
_SEARCH = re.compile(r"(?:^|[;&|]\s*)(?:git\s+grep|[ef]?grep|rg|ag)\s[^;&|]*$")
_LISTING = re.compile(r"(?:^|[;&|]\s*)(?:find|fd|gofmt\s+-l|git\s+(?:diff|status|ls-files))\b[^;&|]*$")
_NOTHING = re.compile(
    r"\b(?:no|zero|0)\s+(?:\w+\s+)?(?:match|hit|result|output|occurrence|line|reference|file)(?:e?s)?\b"
    r"|(?<!non-)(?<!not )\b(?:nothing|empty|none)\b",
    re.I,
)
_SOME_MAY_STAY = re.compile(r"\bno (?:code|bare|live|real) |\b(?:allowed|acceptable|may)\b", re.I)
_NONE_IN = re.compile(
    r"\bno (?:match|hit)\w* (?:in|inside|within|for|describing) (?:the )?`?(?!any|th[eio])(\w+)", re.I
)
_HIDES_THE_STATUS = re.compile(r"(?: 2>&1)? *\| *(?:head|tail)(?: -n)?(?: ?-?\d+)? *$")
_ECHOES_THE_STATUS = re.compile(r"; *echo [^;&|]*\$\?[^;&|]*$")
_COUNTS_LINES = re.compile(r" *\| *wc -l *$")
_EXCEPTION = re.compile(
    r"\b(?:except|other than|only|outside|besides|apart from|unless|beyond|or|but|if|either)\b", re.I
)
_FAILURE = re.compile(
    r"^\W*(?:(?:it|this|they|both|all|now|still|should|must|will|to|the|new|tests?|build|compile|compilation"
    r"|and|confirm|verify|expect(?:ed|s)?|is|are|\d*[1-9]\d*)\W+){0,6}(?:fail(?:s|ed|ing|ures?)?|red)\b"
    r"|(?<!no )(?<!not )\bnon-?zero\b(?=\W*$| ?[(,;]| (?:exit|status|code|return))"
    r"|\bexit(?:s|ed)?\W+(?:with\W+)?(?:an? )?(?:(?:code|status)\W+)?(?:[1-9]|non-?zero)",
    re.I,
)
_SUCCESS = re.compile(r"\bnow pass|\bexit(?:s|ed)?\W+(?:with\W+)?(?:(?:code|status)\W+)?0", re.I)
_TOLERATED = re.compile(r"\b(?:pre-?existing|may fail|might fail|known fail|still fail|fails? only)", re.I)
_PRINTS = re.compile(r"^\W*(?:prints?|outputs?)(?: exactly)?:?\s+`([^`]+)`[\s.]*$", re.I)
_COUNTS_NONE = re.compile(r"^\W*(?:(?:returns?|prints?|outputs?|is)\W+)?0\b", re.I)
_ANY_PROGRAM = re.compile(r"[\w./-]+(?: [^=(]|(?<!\.md)$)")
_SENTENCE = re.compile(r"(?:^|\s)(?:the|that|sure|it|is|are|should|must|an?|with|works)(?=\s|$)", re.I)
_TAKES_WORDS = re.compile(r"(?:echo|grep|rg) ")
_SHELL_SIGNS = re.compile(r"\s--?\w|[|&<>$=]|^[\w./-]+(?<!\.)$")
SHELL_LANGUAGES = ("", "bash", "sh", "shell", "zsh", "console", "shell-session", "terminal")


def looks_like_command(text: str) -> bool:
    """Whether backticks in prose hold a command rather than a path, a name or code."""
    text = text[:300]
    prefix = _PREFIX.match(text)
    program, *arguments = text[prefix.end() if prefix else 0 :].split() or [""]
    if program in _PROGRAMS:
        return arguments[0][0] not in "=({:" if arguments else bool(_WHOLE_ALONE.fullmatch(program))
    if program == "exit":
        return len(arguments) == 1 and arguments[0].isdigit()
    if program == "[" or re.fullmatch(r"python3\.\d+", program):
        return len(arguments) > 1
    return bool(_SCRIPT.fullmatch(program)) and not _NOT_A_SCRIPT.search(program)


def can_be_check(command: str) -> bool:
    """Whether a command is fit to be a check.

    It is not if it changes things, never ends, needs a running server or has a blank to fill in.
    """
    if len(command) > _LONGEST or _ONE_MACHINE.search(_PROGRAM_PATH.sub("", command)):
        return False
    bare = _without_strings(command)
    return not (_NEVER_A_CHECK.search(bare) or _PLACEHOLDER.search(bare) or _needs_a_variable(command))


def _without_strings(command: str) -> str:
    """The command with its quoted strings emptied, so that no pattern matches inside one."""
    return replace_quoted(command, lambda quoted: "''")


def _needs_a_variable(command: str) -> bool:
    """Whether it reads a variable that it does not set, which only its author's shell would have."""
    expanded = replace_quoted(command, lambda quoted: quoted if quoted[0] == '"' else "")
    return any(not re.search(rf"\b{name}(?:=|:-| in )", command) for name in _VARIABLE.findall(expanded))


def is_search(command: str) -> bool:
    return bool(
        re.search(r"(?:^|[;&|!] *)(?:git grep|[ef]?grep|rg|ag|ls|cat|find|wc|head|test|\[) ", command)
    )


def runs_tests(command: str) -> bool:
    return bool(_TESTS.search(_PROGRAM_PATH.sub("", command))) and not is_search(command.split("|")[0])


def is_routine(command: str) -> bool:
    """Whether it runs tests, a linter or a build, which should succeed on any finished tree."""
    rewrites = re.search(r"\s--(?:fix|write|update\w*)\b|:fix\b", command)
    checks = _QUALITY.search(_PROGRAM_PATH.sub("", command)) and not is_search(command.split("|")[0])
    return not rewrites and (runs_tests(command) or bool(checks))


def expects_failure(expected: str) -> bool:
    prose = " ".join(split_code(expected)[::2]) if expected.count("`") > 2 else expected
    return bool(_FAILURE.search(prose)) and not _SUCCESS.search(prose)


def read_check(command: str, expected: str = "", line: int | None = None) -> Check | None:
    """The check for a command, or None if its exit status would not settle what the plan expects."""
    command, expected = command.strip().removeprefix("$ "), expected[:1000]
    if not command or not can_be_check(command) or _TOLERATED.search(expected):
        return None
    printed = _PRINTS.match(expected)
    absent = _NOTHING.search("`".join(split_code(expected)[::2])) or _COUNTS_NONE.match(expected)
    # What only shortens or reports the result would make any result a pass.
    command = _HIDES_THE_STATUS.sub("", command if printed else _ECHOES_THE_STATUS.sub("", command))
    if _COUNTS_LINES.search(command):
        command = _COUNTS_LINES.sub("", command)
        if not absent or not _SEARCH.search(_without_strings(command)):
            return None
    bare = _without_strings(command)
    searches = bool(_SEARCH.search(bare)) and not bare.startswith("!")
    if searches or _LISTING.search(bare):
        if absent and (_EXCEPTION.search(expected) or (not searches and len(expected.split()) > 5)):
            return None  # more is expected than that it prints nothing
        if absent:
            counts = searches and re.search(r"\s(?:-[a-zA-Z]*c[a-zA-Z]*|--count)\s", bare)
            check = Check(command, "failure" if counts else "nothing", line=line)
            return None if _allows_some(command, expected) else check
        if _EXCEPTION.search(expected) or re.search(r"\b(?:no|not|without)\b", expected, re.I):
            return None
        if searches and is_routine(command) and re.search(r"\|.*\|.*(?:fail|error)", command, re.I):
            return None  # it picks out the result, good or bad
        if not (searches or printed or re.search(r"\s--(?:check|exit-code|quiet|error-unmatch)\b", bare)):
            return None  # a listing succeeds whatever it lists
    expect: Literal["success", "failure"] = "failure" if expects_failure(expected) else "success"
    return Check(command, expect, printed[1] if printed else None, line)


def _allows_some(command: str, expected: str) -> bool:
    """Whether some matches may remain, as with "no matches in the parser" for a search of all files."""
    place = _NONE_IN.search(expected)
    narrower = place and place[1].lower() not in f"{command} file repository source".lower()
    return bool(narrower or _SOME_MAY_STAY.search(expected))


def checks_in(text: str, line: int | None = None) -> list[Check]:
    """The checks in a line like "`make lint` → exit 0; `grep -r TODO src` finds nothing"."""
    found = (read_check(command, expected, line) for command, expected in commands_in(text))
    return [check for check in found if check]


def is_wrapped(line: str, below: str) -> bool:
    """Whether what a command should give has slipped onto the next line."""
    return line.rstrip().endswith(("`", "→")) and bool(re.match(r"\s*(?:→|->|[a-z]+ )", below))


def commands_in(text: str) -> list[tuple[str, str]]:
    """Each command in backticks, with the words that follow it up to the next one."""
    found: list[tuple[str, list[str]]] = []
    parts = split_code(text)
    for code, prose in zip(parts[1::2], parts[2::2], strict=True):
        if looks_like_command(code.removeprefix("$ ")):
            found.append((code, [prose]))
        elif found:
            found[-1][1].append(f"`{code}`{prose}")
    return [(command, "".join(words).strip()) for command, words in found]


def fenced_commands(fence: Fence, *, stated: bool = False) -> Iterator[tuple[str, str, int]]:
    """Each command of a shell block, the comment on it and its line.

    A block whose lines rely on each other, through `cd`, a variable or a loop, is one command.
    `stated`: commands are expected here, so any program will do even in a block with no language.
    """
    if fence.language not in SHELL_LANGUAGES or fence.text.startswith("#!"):
        return
    lines = list(enumerate(fence.text.split("\n"), start=fence.line + 1))
    if any(text.startswith("$ ") for _, text in lines):
        lines = [(number, text[2:]) for number, text in lines if text.startswith("$ ")]
    commands: list[tuple[str, str, int]] = []
    above = ""
    for number, text in lines:
        code, comment = split_comment(text.strip())
        if not code and commands and comment.lower().startswith("expect"):
            commands[-1] = (commands[-1][0], comment, commands[-1][2])
        elif not code:
            above = comment
        elif is_search(code):  # only words tell whether it should find something
            comment = comment or above
        if commands and commands[-1][0].endswith(("\\", "&&", "|")):
            start, _, number = commands.pop()
            code = f"{start.removesuffix(chr(92)).rstrip()} {code}"
        if code:
            commands.append((code, comment, number))
    if len(commands) > 1 and any(_shares_state(command) for command, _, _ in commands):
        yield "\n".join(["set -e", *(text for _, text in lines)]).strip(), "", commands[0][2]
    else:
        yield from (row for row in commands if stated or fence.language or looks_like_command(row[0]))


def _shares_state(command: str) -> bool:
    """Whether later lines depend on this one: it sets a folder or a variable, or is unfinished."""
    bare = replace_quoted(command, lambda quoted: "")
    opens = re.match(r"(?:cd|export|source|\.|set|for|if|while|case|pushd)\s|\w+=\S*$|\w+=\$\(", bare)
    return bool(opens and not re.match(r"cd\s.*&&", bare)) or "<<" in bare or '"' in bare or "'" in bare


def listed_commands(text: str) -> list[tuple[str, str]]:
    """The commands of a list entry, each with what is expected of it. One that it only mentions is none."""
    if "`" not in text:
        return [(text, "")] if looks_like_command(text) else []
    lead, code, rest = [*split_code(text), "", ""][:3]
    if not lead.strip():
        return commands_in(text) or ([(code, rest)] if _ANY_PROGRAM.match(code) else [])
    offered = re.search(r"(?i)[:—–-]\W*$|\brun\b", lead)
    return [row for row in commands_in(text) if offered or is_routine(row[0])]


def _is_bare_command(text: str) -> bool:
    """Whether text without backticks is a command, like `make test` and unlike "make sure that it works"."""
    if _TAKES_WORDS.match(text):
        return True
    bare = replace_quoted(text, lambda quoted: "")
    return bool(looks_like_command(text) or _SHELL_SIGNS.search(bare)) and not _SENTENCE.search(bare)


def stated_checks(text: str, line: int, *, exact: bool) -> list[Check]:
    """Read a place where a command is expected. In an `exact` plan any program will do."""
    checks = _offered_checks(text, line)
    if exact:
        return checks
    known = (check for check in checks if looks_like_command(check.command) and can_be_check(check.command))
    alone = len(split_code(text)) <= 3 and text.startswith("`")
    return [c for c in known if alone or c.command == text or is_routine(c.command) or is_search(c.command)]


def _offered_checks(text: str, line: int) -> list[Check]:
    parts = split_code(text)
    if len(parts) == 1:
        command = text[1:-1] if re.fullmatch("“[^“”]*”", text) else text
        return [Check(command, line=line)] if _is_bare_command(command) else []
    if not any(re.sub(r"\band\b|\bthen\b|[\s,;.]", "", prose) for prose in parts[::2]):
        return [Check(command.removeprefix("$ "), line=line) for command in parts[1::2] if command]
    if len(parts) == 3 and not parts[0].strip() and re.match(r"(?![A-Z]+ )[\w./-]+ [^=(]", parts[1]):
        return list(filter(None, [read_check(parts[1], parts[2], line)]))
    return checks_in(text, line)
