"""What a plan's other sections ask of the executor: criteria, tests, set-up, branch and commit."""

import re

from planproof.model.plan import Check, Remark
from planproof.model.policy import TestsMode
from planproof.plans.commands import checks_in, fenced_commands, looks_like_command, read_check
from planproof.plans.markdown import Document, code_spans, plain, split_code

_STATUS_ROW = re.compile(
    r"(?:README|\bindex\b).{0,60}\b(?:row|status)\b|\bstatus (?:row|cell)|\brow\b.{0,40}README"
)
_OF_THE_CHECKOUT = re.compile(r"\bgit (?:-C \S+ )?(?:status|diff|log|show|branch)\b")
_OPTIONAL = re.compile(
    r"\b(?:operator|manual(?:ly)?|optional|if (?:available|installed|the|it))\b|\(or |^\W*live\b", re.I
)
_SETTLED_BY_A_RUN = re.compile(
    r"\b(?:and|all|both|each|tests?|still|exits?|with|code|status|0|pass(?:es|ed)?|succeeds?|green|clean|returns?"
    r"|finds?|prints?|shows?|no|zero|nothing|empty|match(?:es)?|output|errors?|results?|hits?|is|are|ok)\b|[\W_]",
    re.I,
)
_NO_NEW_TESTS = re.compile(
    r"\bno (?:new |additional )?(?:[\w/-]+ ){0,2}(?:tests?|harness|runner)\b|^\W*(?:none|n/a)\b"
    r"|\b(?:do not|don't) (?:add|write)|\btests? (?:are|is) not (?:needed|required)",
    re.I,
)
_NEW_TESTS = re.compile(
    r"\b(?:new|add|write|create|extend)\b[^.\n]{0,80}\b(?:tests?|cases?|coverage|spec)|\bregression tests?\b"
    r"|^\W*(?:cover|(?:required |test )?cases)\b|\b(?:tests?|spec)\S* \((?:create|new)",
    re.I | re.M,
)
_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|e2e)/|(?:^|/)(?:test_|conftest)|[._](?:test|spec)\."
)
_CONVENTIONAL = re.compile(r"[a-z]+(?:\([^()]+\))?!?: \S")
_COMMIT_TYPES = {"bug": "fix", "security": "fix", "perf": "perf", "tests": "test", "docs": "docs"}
_COMMIT_TYPES |= {"tech-debt": "refactor", "direction": "feat"}


def status_field(document: Document, *names: str) -> str:
    """From the Status section, or in a plan that has none, from its opening."""
    second = next(
        (heading.line for heading in document.whole.headings if heading.level > 1), document.whole.end
    )
    section = document.whole.section("status$") or document.between(1, second)
    found = section.field(*names)
    return found.value if found else ""


def done_criteria(document: Document) -> tuple[tuple[Check, ...], tuple[Remark, ...]]:
    """The commands to run again, and the criteria that those commands do not settle."""
    section = document.whole.section(r"(?:\d+\.\s*)?(?:done criteria|definition of done|done when)")
    if section is None:
        return (), ()
    checks: list[Check | None] = []
    prose = []
    for item in section.items:
        text = " ".join(item.text.split())
        if not text or (_STATUS_ROW.search(text) and not checks_in(text)) or _STATUS_ROW.match(text):
            continue
        found = [] if _OPTIONAL.search(" ".join(split_code(text)[::2])) else checks_in(text, item.line)
        found = [check for check in found if _is_a_criterion(check, text)]
        checks += found
        if not _settled(text, found):
            prose.append(Remark(text, item.line))
    checks += [read_check(*command) for fence in section.fences for command in fenced_commands(fence)]
    return tuple({check.command: check for check in checks if check}.values()), tuple(prose)


def _is_a_criterion(check: Check, text: str) -> bool:
    """Not a command that the sentence only talks about, nor one about the executor's uncommitted work."""
    before, _, after = text.partition(f"`{check.command}`")
    if _OF_THE_CHECKOUT.search(check.command) or ("README.md" in check.command and _STATUS_ROW.search(text)):
        return False
    leads = not re.sub(
        r"`[^`]*`|\b(?:and|run|running|both)\b|\W", "", re.split(r"[;:]\s", before)[-1], flags=re.I
    )
    judged = re.match(
        r"(?:\W|`[^`]*`|\band\b)*?(?:→|->|(?:all |both |still )?(?:exit|pass|succeed|return))", after
    )
    talked_about = re.match(r"\W*(?:is gone|is removed|no longer|command|recipe|script|is documented)", after)
    return bool(leads or judged) and not talked_about


def _settled(text: str, checks: list[Check]) -> bool:
    for check in checks:
        text = text.replace(f"`{check.command}`", "").replace(f"`{check.output}`", "")
    return bool(checks) and not _SETTLED_BY_A_RUN.sub("", text)


def tests_mode(document: Document, files: tuple[str, ...]) -> TestsMode | None:
    """Tests of behaviour that exists already cannot fail first, so they are not required to."""
    section = document.whole.section(r"test(?:ing)? plan|tests$")
    text = plain(section.text) if section else ""
    only_tests = files and all(_TEST_FILE.search(name) for name in files)
    if (
        only_tests
        or re.match("test", status_field(document, "category"))
        or re.search("(?i)characteri[sz]", text)
    ):
        return None
    asked = section and _NEW_TESTS.search(section.text) and not _NO_NEW_TESTS.search(text)
    return "required" if asked else None


def install_commands(document: Document) -> tuple[str, ...]:
    """Only a row that installs what the project has. One that adds a package is a step of the work."""
    rows = (
        row
        for section in document.whole.sections("commands")
        for table in section.tables
        for row in table.rows
        if re.fullmatch(
            r"(?i)(?:install|sync|bootstrap|set ?up|deps|dependencies)(?: [\w/ ]*| \([\w/ ]*\))?",
            plain(row.cell(0)),
        )
    )
    commands = (code.replace("\\|", "|") for row in rows for code in code_spans(row.cell(1))[:1])
    adds = re.compile(r"\b(?:add|get)\s|\b(?:npm|pnpm|bun) (?:install|i)(?: -\S+)* [@a-z]|<\w")
    return tuple(command for command in commands if looks_like_command(command) and not adds.search(command))


def _git_workflow(document: Document) -> list[str]:
    section = document.whole.section("git workflow")
    return [" ".join(paragraph.text.split()) for paragraph in section.paragraphs] if section else []


def branch_of(document: Document, plan_id: str, slug: str) -> str:
    for text in _git_workflow(document):
        for lead, name in _named(text):
            name = re.sub(r"<(?:short-)?slug>", slug, name.replace("NNN", plan_id))
            usable = re.fullmatch(r"\w[\w.-]*(?:/\w[\w.-]*)*", name) and not re.search(
                r"\.\.|\.lock|\.$", name
            )
            base = re.search(r"(?i)\b(?:from|off|of|not)\b", lead) or name in (
                "main",
                "master",
                "develop",
                "HEAD",
            )
            if usable and not base:
                return name
    return f"improve/{plan_id}-{slug}"


def _named(text: str) -> list[tuple[str, str]]:
    quoted = re.findall(r"(?i)\b(branch\b[^`;]{0,40})`([^`]+)`", text)
    return quoted or re.findall(r"(?i)^\W*(branch)\W+([\w.-]+/[\w./-]*\w)", text)


def commit_subject(document: Document, title: str) -> str:
    """The plan's own message. An example that is about something else gives only the style."""
    workflow = " ".join(_git_workflow(document))
    parts = split_code(workflow)
    words = set(re.findall(r"\w{4,}", title.lower()))
    for before, code in zip(parts[::2], parts[1::2], strict=False):
        if " " not in code or looks_like_command(code) or re.search(r"<\w|…|\.\.\.|^type\b", code):
            continue
        example = re.search(r"(?i)example|e\.g\.|style|like|such as|\blog\b|history", before[-60:])
        offered = re.search(r"(?i)suggest\w*(?: \w+){0,2}\W*$", before) or (
            re.search("(?i)message|commit", before) and not example
        )
        if offered or (example and words & set(re.findall(r"\w{4,}", code.lower()))):
            return code
    if "conventional" in workflow.lower() or any(map(_CONVENTIONAL.match, parts[1::2])):
        category = re.split(r"[^\w-]", status_field(document, "category").lower())[0]
        return f"{_COMMIT_TYPES.get(category, 'chore')}: {title[:1].lower()}{title[1:]}"
    return title
