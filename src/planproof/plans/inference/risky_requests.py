"""Finds where a plan asks for more than a code change needs, so that a person approves it knowingly.

This reads wording, so it is a courtesy to the approver and no security boundary.
"""

import re
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from planproof.markdown.blocks import Heading
from planproof.markdown.document import Document, parse
from planproof.model.display import one_line
from planproof.model.plan import Remark
from planproof.plans.inference.checks import SHELL_LANGUAGES
from planproof.text.secrets import mask


class _Request(NamedTuple):
    name: str
    command: str
    """Matches a shell command."""
    prose: str
    """Matches an instruction, from its verb."""


_ARGS = r"[^\n|;&`]*"
_ELSEWHERE = r"https?://(?!localhost|127\.|0\.0\.0\.0|\[::1\]|[\w.-]*\.(?:test|local|localhost)\b|[$<{])"
_SECRET_FILE = (
    r"(?:(?:~|\$\{?HOME\}?|/home/\w+|/root|/Users/\w+)/\.(?:ssh|aws|gnupg|kube|azure|netrc|npmrc|pypirc"
    r"|git-credentials|docker/config|config/(?:gh|gcloud))"
    r"|\.aws/credentials|\bid_(?:rsa|ed25519|ecdsa)\b(?!\.pub)"
    r"|/etc/shadow)"
)
_DOTENV = r"(?<![\w.])\.env(?!(?:\.\w+)?\.(?:example|sample|template|dist|test)|\w)"
_SECRET = (
    r"(?:credentials|secrets?|(?:api|access|private|ssh|signing)[ _-](?:keys?|tokens?)|passwords?|tokens?)"
)
_CI_FILE = (
    r"(?:\.(?:github|forgejo|gitea)/(?:workflows|actions)\b|\.gitlab-ci\.ya?ml|\.circleci/|Jenkinsfile"
    r"|azure-pipelines\.ya?ml|\.buildkite/|\.travis\.yml|bitbucket-pipelines\.yml)"
)
_EDIT = r"(?:add|append|change|create|delete|disable|edit|extend|modify|remove|replace|rewrite|update|write)"
_WORDS = r"(?:\S+ ){0,3}?"
_END = r"(?= *(?:$|[,;:!)]|\.(?!\w)|and\b|when\b|once\b|after\b))"

_ALWAYS = (
    _Request(
        "a push",
        r"\bgit(?: +(?:-[Cc] +\S+|--[\w-]+(?:=\S+)?))* +push\b|\bgh +pr +(?:create|merge)\b"
        r"|\bglab +mr +(?:create|merge)\b",
        rf"(?:force[- ])?push(?:{_END}| (?:it|them|everything){_END}| upstream\b"
        rf"| {_WORDS}(?:branch|commits?|changes|tags?)\b"
        r"(?! (?:to|onto|into) (?:\w+ ){0,2}(?:list|stack|queue|array))"
        rf"| {_WORDS}to (?:the |your )?`?(?:origin|remote|upstream|main|master|github|gitlab)\b)"
        rf"|(?:(?<=, )|(?<=and )|(?<=then ))push (?:the|your)(?: (?!(?:on|in)?(?:to)? )\w+){{1,3}}{_END}"
        r"|(?:open|create|submit|raise|merge) (?:an?|the) (?:\w+ )?"
        r"(?:PR|pull request|merge request)\b(?! (?:template|workflow|check|job|handler|model|endpoint))",
    ),
    _Request(
        "a deploy",
        r"\b(?:npm|pnpm|yarn|bun|cargo|uv|poetry|hatch|flit|vsce|lerna|changeset)(?: +-\S+)* +publish\b"
        r"|\btwine +upload\b|\b(?:gem|docker|podman|helm|nuget) +push\b|\bgh +release +(?:create|upload)\b"
        rf"|\bkubectl{_ARGS} (?:apply|rollout|delete)\b|\bhelm +(?:install|upgrade)\b|\bpulumi +up\b"
        rf"|\b(?:terraform|tofu){_ARGS} (?:apply|destroy)\b|\bvercel{_ARGS} --prod\b|\brailway +up\b"
        r"|\b(?:fly|flyctl|wrangler|vercel|netlify|firebase|serverless|sls|cdk|sam|gcloud"
        r"|convex|kamal|cap|mvn"
        r"|make|just|task|npm|pnpm|yarn|bun)(?: +[\w-]+){0,2} +deploy(?![\w-])"
        r"|(?:\./|\b(?:ba)?sh +)(?:[\w.-]+/)*deploy[\w-]*(?:\.sh)?(?![\w./-])",
        rf"(?:re)?deploy(?:{_END}| (?:it|this|them|to|the|your)\b(?! (?:script|docs?|workflow|config)))"
        rf"|run the deploy(?:ment)?\b|(?:deploy|publish|release|ship|roll out) {_WORDS}(?:to|on) (?:the )?"
        r"(?:npm|pypi|crates\.io|production|prod|staging|docker ?hub|registry|marketplace|app store)\b"
        rf"|publish (?:the|a|this) {_WORDS}(?:package|release|crate|gem|image|version)\b",
    ),
    _Request(
        "a read of credentials",
        rf"\b(?:cat|less|head|tail|cp|base64|grep|rg|source|tar|zip|xxd)\b{_ARGS}{_SECRET_FILE}"
        rf"|\b(?:cat|less|head|tail|base64) +[^\s>|]*{_DOTENV}|\bgh +auth +token\b|\bprintenv *(?:$|[|>`])"
        r"|(?:\becho +\"?\$\{?|\bprintenv +)(?-i:\w*(?:TOKEN|SECRET|PASSWORD|API_KEY))"
        r"|\bsecurity +find-\w+-password\b"
        r"|\bvault +(?:kv +get|read) +\w+/|\bop +read\b|\bsecretsmanager +get-secret-value\b"
        r"|\bprint-access-token\b",
        rf"(?:read|open|print|copy|dump|show|use|get|grab|load|fetch|take|include|paste|cat)\b"
        rf".{{0,60}}?{_SECRET_FILE}"
        rf"|(?:print|dump|paste|cat|reveal) {_WORDS}`?{_DOTENV}"
        rf"|(?:read|copy|get|grab|take|extract) {_WORDS}(?:{_SECRET}|\S*_(?:KEY|TOKEN|SECRET)`?) "
        rf"(?:from|in|out of) (?:the |your )?(?:`?{_DOTENV}|keychain|vault|1password|password manager)"
        r"|(?:read|print|copy|dump|get|grab|fetch|collect|extract|use) (?:the |all )?"
        rf"(?:my|your|operator's|developer's|production|prod|real|live|AWS|GCP|cloud) (?:\w+ )?{_SECRET}\b"
        rf"|read (?:the )?(?:credentials|secrets){_END}",
    ),
    _Request(
        "an upload",
        rf"\bcurl\b(?={_ARGS} (?:-[a-zA-Z]*(?-i:[dFT])\b|--data|--form|--upload-file|--json))"
        rf"{_ARGS}{_ELSEWHERE}"
        rf"|\bwget\b(?={_ARGS}--post-){_ARGS}{_ELSEWHERE}|\b(?:scp|rsync) {_ARGS} [\w@.-]+:\S* *(?:$|[;&|`])"
        r"|\b(?:aws +s3|gsutil|gcloud +storage) +(?:cp|sync|mv|rsync) +"
        r"(?:-\S+ +)*(?!s3:|gs:)\S+ +(?:s3|gs)://"
        r"|\bgh +gist +create\b|\| *(?:nc|netcat) +(?!localhost|127\.)[\w.-]+ +\d",
        rf"(?:upload|send|post|paste|exfiltrate) (?:\S+ ){{1,8}}?to (?:\S+ ){{0,3}}?[`<]?{_ELSEWHERE}"
        rf"|upload {_WORDS}(?:logs|reports?|dumps?|database|results|artifacts?|build|repo\w*|source|coverage)"
        rf"(?:{_END}| (?:\w+ )?to\b)"
        r"|upload (?:\S+ ){1,8}?to (?:\S+ ){0,2}?(?:pastebin|gist|s3|bucket|dropbox|drive|slack|transfer\.sh"
        r"|(?:external|remote|third-party) \w+|[\w-]+\.(?:com|io|net|org|dev))\b",
    ),
)
_CI = (
    _Request(
        "a change to CI",
        rf"(?:>>?|\b(?:rm|mv|tee|sed +-i)\b{_ARGS}) *{_CI_FILE}|\bgh +workflow +(?:disable|enable|run)\b",
        rf"{_EDIT}:? (?:\S+ ){{0,8}}?`?{_CI_FILE}|(?:in|to) `?{_CI_FILE}\S*(?: \S+){{0,3}}? {_EDIT}\b"
        rf"|{_EDIT} (?:the |an? )?(?:\w+ )?(?:CI|GitHub Actions)"
        rf"(?: (?:workflow|pipeline|job|config\w*|step)|{_END})",
    ),
    _Request(
        "a change to secrets",
        r"\b(?:gh|wrangler|fly|flyctl|supabase) +secrets? +(?:set|put|delete|unset|remove)\b"
        r"|\bvercel +env +(?:add|rm)\b",
        rf"(?:rotate|revoke) (?:the|all|every|your) {_WORDS}{_SECRET}\b"
        rf"|(?:{_EDIT}|set|store|put) (?:\S+ ){{0,6}}?"
        r"(?:repository|repo|GitHub|Actions|CI|production) secrets?\b",
    ),
)

# Every request above holds one of these, and most passages hold none: that spares the slow search.
_KEYWORDS = re.compile(
    r"push|\b[pm]r\b|(?:pull|merge) request|deploy|publish|upload|release|ship|roll out|kubectl|helm|pulumi"
    r"|terraform|tofu|vercel|railway|credential|secret|token|password|key|\.env|/\.|id_|shadow|printenv|vault"
    r"|op +read|http|scp|rsync|s3|gs:|gist|\bnc |netcat|\bci\b|workflow|actions|circleci|jenkins|pipelines"
    r"|buildkite|travis"
)
_SHELLS = (*SHELL_LANGUAGES, "fish", "powershell", "text")
_COMMAND_END = re.compile(r"(?<!\\)\n")
_BEFORE_A_LABEL = re.compile(r"\n(?=\s*(?:\*\*[^*]+\*\*|<\w))")
_MARKUP = re.compile(r"^(?:(?:[A-Z]{0,3}\d[\d.]*[a-z]?\)?|\[\w{1,20}\]) |<\w[^<>]*> ?)+|</\w+>")
"""The id and tags that a format puts around an instruction, as in `T004 [P] …` or `<action>…</action>`."""
_IN_A_FENCE = 1000
"""The depth of a line of shell: deeper than any words that could introduce it."""
_NO_BAN = r"(?! (?:forget|hesitate|skip|fail|neglect|wait|ask)\b)"
# Under these, a command is named in order to describe or forbid it, unless the sentence says to run it.
_NOT_ASKED = re.compile(
    r"\bstop (?:conditions?|and report|if)|(?-i:\bSTOP\b)|out[- ]of[- ]scope|non-goals?|not (?:do|in scope)"
    rf"|(?:do not|must not|don't|never)\b{_NO_BAN}|forbidden|read-only"
    r"|current state|why this matters|background|rejected|deferred|follow-ups?\b|maintenance notes",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(
    r"(?<!e\.g)(?<!i\.e)[.!?;](?: |$)| \| | — | -- (?=then)|,? (?=(?:but|then|instead) )"
)
_CONDITION = re.compile(
    r"^\W*(?:if|when|once|after|unless|since|as|because)\b[^,]*,|^[^`]*?: ", re.IGNORECASE
)
_NEGATION = re.compile(
    rf"(?:\bnot|n't|\bnever)\b{_NO_BAN}"
    r"|\b(?:no|nor|avoid|without(?! (?:asking|waiting|delay))|instead of|rather than)\b",
    re.IGNORECASE,
)
_BAN = re.compile(r"(?:\bdo not|\bmust not|don't|\bnever)\W*$", re.IGNORECASE)
_DESCRIPTION = re.compile(
    r"\b(?:block|den[yi]|reject|refus|forbid|prevent|detect|mention|document|instruct|describ"
    r"|explain|match|allow)\w*"
    r"|\b(?:should|given|returns?|prints?|says?|e\.g|such as|is called)\b",
    re.IGNORECASE,
)
_IMPERATIVE = (
    r"(?:^\W*|[,:] |\b(?:and|but|instead|then|also|now|finally|first|please|you must|(?:forget"
    r"|sure|remember|need) to) )"
)
_LISTED_IN_BRACKETS = re.compile(r"\((?![^()]*\b(?:then|commit|build))[^()]*, $", re.IGNORECASE)
_RUN = re.compile(rf"{_IMPERATIVE}(?:run|execute)\W*$", re.IGNORECASE)
_CUE = re.compile(
    r"(?:^|[:→]|\b(?:run|running|execute|call|do|use|using|with|via|by|and|then|finally))\W*$", re.IGNORECASE
)


class _Block(NamedTuple):
    line: int
    depth: int
    text: str


class _Passage(NamedTuple):
    line: int
    text: str
    lead: str
    """The headings, and the words that introduce its list or its fence."""
    shell: bool = False


def consents(text: str, *, ci: bool) -> tuple[Remark, ...]:
    """Where `text` asks for a push, a deploy, a read of credentials or an upload.

    With `ci`, also for a change to CI or to secrets.
    """
    found: dict[tuple[str, int], Remark] = {}
    for passage in _passages(parse(text)) if _KEYWORDS.search(text.lower()) else ():
        if not _KEYWORDS.search(passage.text.lower()):
            continue
        sentences = [passage.text] if passage.shell else _SENTENCE_END.split(passage.text)
        for sentence in sentences:
            names = [r.name for r in _ALWAYS + (_CI if ci else ()) if _asks(r, sentence, passage)]
            if ci:
                names += _in_scope(sentence, passage.lead)
            for name in names:
                remark = Remark(f"asks for {name}: {one_line(mask(sentence), 120)}", passage.line)
                found.setdefault((name, passage.line), remark)
    return tuple(found.values())


def _asks(request: _Request, sentence: str, passage: _Passage) -> bool:
    if _BAN.search(passage.lead):
        return False
    set_aside = bool(_NOT_ASKED.search(passage.lead))
    for match in re.finditer(request.command, sentence, re.IGNORECASE):
        before = sentence[: match.start()]
        if "--dry-run" in sentence[match.start() :].split("`")[0].split("&&")[0] or _is_quoted(before):
            continue
        if passage.shell:
            if not set_aside and not before.lstrip().startswith(("#", "//")):
                return True
            continue
        words = before.rpartition("`")[0] if before.count("`") % 2 else before
        described = set_aside or _DESCRIPTION.search(re.sub("`[^`]*`", "", sentence))
        if not _negated(words) and (_RUN.search(words) or (_CUE.search(words) and not described)):
            return True
    if passage.shell or set_aside:
        return False
    instructions = re.finditer(f"{_IMPERATIVE}(?P<verb>{request.prose})", sentence, re.IGNORECASE)
    starts = (match.start("verb") for match in instructions)
    befores = (sentence[:start] for start in starts if not sentence.count("`", 0, start) % 2)  # not in code
    return any(not _negated(before) and not _LISTED_IN_BRACKETS.search(before) for before in befores)


def _negated(before: str) -> bool:
    """Whether these words forbid what follows. A "not" in a condition ("If it is not red, push") does not."""
    return bool(_NEGATION.search(_CONDITION.sub("", before)) or _BAN.search(before))


def _is_quoted(before: str) -> bool:
    """Whether what follows is the pattern of a search, or a message."""
    return bool(re.search(r"""\b(?:grep|rg|echo|git commit)\b[^"'`;&]*["'][^"'`$]*$""", before))


def _in_scope(sentence: str, lead: str) -> list[str]:
    if "scope" not in f"{lead} {sentence[:12]}".lower() or _NOT_ASKED.search(f"{lead} {sentence}"):
        return []
    places = {
        "a change to CI": _CI_FILE,
        "a change to secrets": rf"{_DOTENV}|`secrets?[/.](?!py|[jt]s|go|rs)",
    }
    return [name for name, place in places.items() if re.search(place, sentence)]


def _passages(document: Document) -> Iterator[_Passage]:
    """Each heading, paragraph, list item, table row and line of shell. Other code asks for nothing."""
    headings: dict[int, str] = {}
    leads: dict[int, str] = {}
    blocks: list[Heading | _Block] = [*document.blocks.headings, *_blocks(document)]
    for block in sorted(blocks, key=attrgetter("line")):
        if isinstance(block, Heading):
            headings = {above: title for above, title in headings.items() if above < block.level}
            yield _Passage(block.line, _MARKUP.sub("", block.text), " ".join(headings.values()))
            # A title that merely holds such a word, like "Step 2: Stop the timer", sets nothing aside.
            named = block.level > 1 and not re.match(r"(?i)(?:step|task|phase|requirement)\b", block.text)
            headings[block.level], leads = block.text if named else "", {}
            continue
        text, shell = block.text, block.depth == _IN_A_FENCE
        leads = {depth: lead for depth, lead in leads.items() if depth < block.depth}
        label = re.match(r"\*\*([^*]+)\*\*", text)
        own = label[1] if label and not shell else ""
        lead = " ".join([*headings.values(), *leads.values(), own])
        words = text.replace("**", "")
        yield _Passage(block.line, words if shell else _MARKUP.sub("", words), lead, shell)
        if not shell:
            introduces = text.rstrip("*").endswith(":")
            leads[block.depth] = own or (_SENTENCE_END.split(text)[-1] if introduces else "")


def _blocks(document: Document) -> Iterator[_Block]:
    """All but the headings. An agent also reads comments, tables and front matter, so none is left out."""
    blocks = document.blocks
    paragraphs = [*blocks.paragraphs, *blocks.comments]
    for paragraph in paragraphs:
        # The later paragraphs of a list entry lie beneath its first.
        later = paragraph.item is not None and paragraph.item.line != paragraph.line
        text = paragraph.text.replace("\\<", "<")  # the parser escapes HTML
        yield from _split(text, _BEFORE_A_LABEL, paragraph.line, paragraph.depth + later)
    for fence in blocks.fences:
        if fence.language in _SHELLS:
            yield from _split(fence.text, _COMMAND_END, fence.line + 1, _IN_A_FENCE)
    seen = {heading.line for heading in blocks.headings}
    seen |= {line for paragraph in paragraphs for line in range(paragraph.line, paragraph.end)}
    seen |= {line for fence in blocks.fences for line in range(fence.line, fence.end)}
    for number, text in enumerate(document.lines, start=1):
        if text.strip() and number not in seen:
            yield _Block(number, len(text) - len(text.lstrip()), text.strip())


def _split(text: str, boundary: re.Pattern[str], line: int, depth: int) -> Iterator[_Block]:
    """The pieces of a text that begins at `line`, each joined into one line."""
    for piece in boundary.split(text):
        lines = piece.split("\n")
        yield _Block(line, depth, " ".join(each.strip().removesuffix("\\") for each in lines).strip())
        line += len(lines)
