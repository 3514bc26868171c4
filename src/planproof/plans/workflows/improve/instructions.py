"""What a plan asks of the executor beside its steps: tests, set-up, branch and commit."""

import re

from planproof.markdown.document import Document, code_spans, plain, split_code
from planproof.model.policy import TestsMode
from planproof.plans.inference.checks import looks_like_command

_NO_NEW_TESTS = re.compile(
    r"\bno (?:new |additional )?(?:[\w/-]+ ){0,2}(?:tests?|harness|runner)\b|^\W*(?:none|n/a)\b"
    r"|\b(?:do not|don't) (?:add|write)|\b(?:new )?tests? (?:are|is) not (?:needed|required)",
    re.I,
)
_NEW_TESTS = re.compile(
    r"\b(?:new|add|write|create|extend)\b(?:[^.\n]|\.\w){0,80}\b(?:tests?|cases?|coverage|spec)"
    r"|\bregression tests?\b|^\W*(?:cover|(?:required |test )?cases)\b|\b(?:tests?|spec)\S* \((?:create|new)",
    re.I | re.M,
)
_TEST_FILE = re.compile(
    r"(?:^|/)(?:tests?|__tests__|specs?|e2e)/|(?:^|/)(?:test_|conftest)|[._](?:test|spec)\."
)
_INSTALL = re.compile(r"(?:install|sync|bootstrap|set ?up|deps|dependencies)(?: [\w/ ]*| \([\w/ ]*\))?", re.I)
_ADDS_A_PACKAGE = re.compile(r"\b(?:add|get)\s|\b(?:npm|pnpm|bun) (?:install|i)(?: -\S+)* [@a-z]|<\w")
_BRANCH = re.compile(r"(?!origin/)(?!.*(?:\.\.|\.lock|\.$))\w[\w.-]*(?:/\w[\w.-]*)*")
_CONVENTIONAL = re.compile(r"[a-z]+(?:\([^()]+\))?!?: \S")
_COMMIT_TYPES = {
    "bug": "fix",
    "security": "fix",
    "perf": "perf",
    "tests": "test",
    "docs": "docs",
    "tech-debt": "refactor",
    "direction": "feat",
}


def status_field(document: Document, name: str) -> str:
    """A field of the Status section or, in a plan that has none, of its opening."""
    whole = document.whole
    end_of_opening = next((heading.line for heading in whole.headings if heading.level > 1), whole.end)
    found = (whole.section("status$") or document.between(1, end_of_opening)).field(name)
    return found.value if found else ""


def tests_mode(document: Document, files: tuple[str, ...]) -> TestsMode | None:
    """`required` if the plan asks for new tests, unless they test old behaviour and so cannot fail."""
    section = document.whole.section(r"test(?:ing)? plan|tests$")
    text = section.text.replace("**", "") if section else ""
    only_tests = files and all(_TEST_FILE.search(name) for name in files)
    if only_tests or status_field(document, "category").startswith("test") or "characteri" in text.lower():
        return None
    asked, waived = _NEW_TESTS.search(text), _NO_NEW_TESTS.search(text)
    return "required" if asked and (not waived or asked.start() < waived.start()) else None


def install_commands(document: Document) -> tuple[str, ...]:
    """The commands that install the project's dependencies. Adding a package is work, and is left out."""
    tables = (table for section in document.whole.sections("commands") for table in section.tables)
    rows = (row for table in tables for row in table.rows if _INSTALL.fullmatch(plain(row.cell(0))))
    commands = (code.replace("\\|", "|") for row in rows for code in code_spans(row.cell(1))[:1])
    return tuple(command for command in commands if not _ADDS_A_PACKAGE.search(command))


def _git_workflow(document: Document) -> list[str]:
    section = document.whole.section("git workflow")
    if section is None:
        return []
    end = next((heading.line for heading in section.headings), section.end)
    return [plain(paragraph.text) for paragraph in section.paragraphs if paragraph.line < end]


def branch_of(document: Document, plan_id: str, slug: str) -> str:
    for text in _git_workflow(document):
        quoted = re.findall(r"(?i)\b(branch\b[^`;]{0,40})`([^`]+)`", text)
        for lead, written in quoted or re.findall(r"(?i)^\W*(branch)\W+([\w.-]+/[\w./-]*\w)", text):
            name: str = re.sub(r"<(?:short-)?slug>", slug, written.replace("NNN", plan_id))
            # A single word, like `dev`, is a branch that people share.
            is_own = _BRANCH.fullmatch(name) and re.search("[-/_]", name)
            if is_own and not re.search(r"(?i)\b(?:from|off|of|not)\b", lead):
                return name
    return f"improve/{plan_id}-{slug}"


def commit_subject(document: Document, title: str) -> str:
    """The plan's own commit subject, or else its title in the style of its examples."""
    workflow = " ".join(_git_workflow(document))
    parts = split_code(workflow)
    for before, code in zip(parts[::2], parts[1::2], strict=False):
        if " " in code and not looks_like_command(code) and _is_offered(before, code, title):
            return code
    if "conventional" in workflow.lower() or any(map(_CONVENTIONAL.match, parts[1::2])):
        category = re.split(r"[^\w-]", status_field(document, "category").lower())[0]
        lowered = title[:1].lower() + title[1:] if title[1:2].islower() else title
        return f"{_COMMIT_TYPES.get(category, 'chore')}: {lowered}"
    return title


def _is_offered(before: str, message: str, title: str) -> bool:
    if re.search(r"<\w|…|\.\.\.|^type\b|^[\w-]+-By:", message):
        return False
    if re.search(r"(?i)suggest\w*(?: \w+){0,2}\W*$", before):
        return True
    if not re.search(r"(?i)example|e\.g\.|style|like|such as|\blog\b|history", before[-60:]):
        return bool(re.search("(?i)message|commit", before))
    ours, theirs = (set(re.findall(r"\w{4,}", text.lower())) for text in (title, message))
    return bool(ours & theirs) and not re.search(r"(?i)\blog\b|history|^\W*e\.g\.\W*$", before[-60:])
