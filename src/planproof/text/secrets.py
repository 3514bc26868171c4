"""Finds secrets in text, and masks their values.

Every log line passes through here. So each pattern starts with a literal, which the regex engine finds
quickly, is compiled only once that literal has been seen, and cannot backtrack far.
"""

import re
from binascii import a2b_base64
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

MASK = "[masked]"
JWT = "a signed web token"
PRIVATE_KEY = "a private key"
RANDOM_VALUE = "a random value under a secret's name"
_SHORTEST_VALUE = 8  # masking anything shorter wherever it appears would garble ordinary text

# What it is, how it starts, and what follows.
_SHAPES = (
    ("an AWS access key", ("AKIA", "ASIA"), r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("a GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"[A-Za-z0-9]{30,}"),
    ("a GitHub token", ("github_pat_",), r"\w{40,}"),
    ("a GitLab token", ("glpat-", "glrt-", "gldt-"), r"[\w-]{20,}"),
    ("a Slack token", ("xox",), r"[abeprs]-\d[A-Za-z0-9-]{18,}"),
    ("a Slack token", ("xapp-",), r"\d-[A-Za-z0-9-]{20,}"),
    ("a Slack webhook", ("hooks.slack.com/services/",), r"T\w{6,14}/B\w{6,14}/\w{20,}"),
    ("a Stripe key", ("sk_live_", "rk_live_", "whsec_"), r"[A-Za-z0-9]{20,}"),
    ("a model provider's key", ("sk-",), r"(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    ("a model provider's key", ("gsk_", "xai-", "hf_"), r"[A-Za-z0-9]{34,}"),
    ("a Google API key", ("AIza",), r"[\w-]{35}"),
    ("a Google OAuth secret", ("GOCSPX-", "ya29."), r"[\w-]{28,}"),
    ("an npm token", ("npm_",), r"[A-Za-z0-9]{36,}"),
    ("a PyPI token", ("pypi-AgE",), r"[\w-]{50,}"),
    ("a SendGrid key", ("SG.",), r"[\w-]{22}\.[\w-]{43}"),
    (
        "a service token",
        ("dop_v1_", "shpat_", "shpss_", "dckr_pat_", "lin_api_", "hvs."),
        r"[A-Za-z0-9]{27}[\w-]*",
    ),
    ("an age key", ("AGE-SECRET-KEY-1",), r"[A-Z0-9]{58}"),
)
_JWT = r"eyJ(?<![^\\][\w-]eyJ)[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{20,}"
_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_KEY_LINE = r"(?<!\\)[A-Za-z0-9+/]{20,}={0,2}"
_URL = r"""://([^\s/:@"'\\]{0,100}+):([^\s/@"'\\]{3,200}+)@([\w.-]{1,200})"""
_REST_OF_NAME = r"""[\w-]{0,24}+(?:\\?["'`]\]?)?(?:: ?&?(?:'static )?(?:str|string)| string)?[ \t]{0,40}+"""
# Searched for apart, because a default's name is part of an assignment's value: `key = env.API_KEY ?? "…"`.
_ASSIGNMENT = r"""(?::=|=>|[=:]|,(?= ?\\?["']))"""
_DEFAULT = r"""\)? ?(?:or|\|\||\?\?)(?= ?\\?["'])"""
_VALUE = (
    r"[ \t]{0,40}+"
    r"""(?:\(?\r?\n[ \t]{1,40}+(?=[bru]?["'`][^\n"'`]{10,400}+["'`](?!:)))?"""  # wrapped by a formatter
    r"""(?:[bru]?\\?(["'`]))?(?:bearer |basic |token )?"""
    r"""([^\s"'`\\]{10,400}+)"""
)
_NAME_HINTS = ("secret", "token", "pass", "pwd", "key", "credential", "authorization")
_SECRET_NAME = (
    r"(?:^|_)(?:\w*(?:secret|token|password|passwd|passphrase)|pwd|pass|credentials?|authorization"
    r"|(?:api|access|secret|private|signing|encryption|auth|master|license|account|app|client|service"
    r"|admin|subscription|hmac|jwt|aes|stripe|openai)_?key)(?:_(?:base|value|prod|production|live|\d+))?$"
)
_HARMLESS_NAME = r"(?:^|_)(?:hash(?:ed)?|sha\d*|digest|public|page|next|continuation|csrf|xsrf|expected)_"
_PLACEHOLDER = (
    r"(?i)example|placeholder|dummy|fake|sample|redacted|masked|change.?me|your[_-]|not.?(?:a.?)?real"
    r"|(?<![a-z0-9])(?:test|mock)|x{6}|0{8}|\*{3}|\.{3}|…"
)
_EXPRESSION = r"^[$%<{\[(/~.]|\$\{|\{\{|%\(|://|^[\w.]+[(\[]|^sha\d+[-:]|^(?:pbkdf2|argon2|scrypt)"
_UUID = r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_COUNTING = r"(?i)abcdefg|1234567|abc123|deadbeef|eyJzdWIiOiIxMjM0NTY3ODkw"
_NO_REAL_HOST = (
    r"(?i)[^.]+|127\.0\.0\.1|0\.0\.0\.0|(?:.*\.)?(?:example(?:\.\w+)?|test|invalid|local(?:host)?)"
)


class Secret(NamedTuple):
    kind: str
    start: int
    end: int
    likely: bool = True
    """False for what is worth masking but no cause for alarm, such as a token that counts 1234567."""


def find(text: str) -> list[Secret]:
    """The secrets in the text, in order and without overlaps."""
    found: list[Secret] = []
    candidates = (*_shaped(text), *_private_keys(text), *_in_urls(text), *_assigned(text))
    for secret in sorted(candidates, key=lambda secret: secret.start):
        if found and secret.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(secret.end, found[-1].end))
        else:
            found.append(secret)
    return found


def mask(text: str, values: Iterable[str] = ()) -> str:
    """Hide whatever looks like a secret, and the given values wherever they appear."""
    pieces, position = [], 0
    for secret in find(text):
        pieces += [text[position : secret.start], MASK]
        position = secret.end
    text = "".join([*pieces, text[position:]])
    for value in sorted(values, key=len, reverse=True):
        if len(value) >= _SHORTEST_VALUE:
            text = text.replace(value, MASK)
    return text


def values_in(text: str) -> tuple[str, ...]:
    """The secret values in the text, for `mask` to hide where they appear without their context."""
    return tuple(dict.fromkeys(text[secret.start : secret.end] for secret in find(text)))


def values_of(environment: Mapping[str, str]) -> tuple[str, ...]:
    """The values of the variables that are named like keys, and the secrets inside the others."""
    values: list[str] = []
    for name, value in environment.items():
        named = name != "PWD" and (_is_secret_name(name) or name.endswith("_KEY"))
        plain_word = value.isalpha() and value.islower() and len(value) < 16
        if named and len(value) >= _SHORTEST_VALUE and not plain_word and not value.startswith(("/", "~")):
            values.append(value)
        values += values_in(value)
    return tuple(dict.fromkeys(values))


def _shaped(text: str) -> Iterator[Secret]:
    patterns = [
        (kind, len(prefix), re.escape(prefix) + rest)
        for kind, prefixes, rest in _SHAPES
        for prefix in prefixes
        if prefix in text
    ]
    for kind, skipped, pattern in [*patterns, (JWT, 0, _JWT)] if "eyJ" in text else patterns:
        for match in re.finditer(pattern, text, re.ASCII):
            body = match[0][skipped:]
            if _starts_a_word(text, match.start()) and not re.search(_PLACEHOLDER, body):
                phrase = len(body) > 20 and _wordiness(body) > 0.8
                counts = re.search(_COUNTING, body) and not _ends_at_random(body)
                likely = len(set(body)) > 6 and not counts and not phrase
                yield Secret(kind, *match.span(), likely)


def _ends_at_random(body: str) -> bool:
    """The account numbers at the start of a token may count; its last part is what is secret."""
    _, dash, last = body.rpartition("-")
    return bool(dash) and "." not in body and _is_random(last, 20) and not re.search(_COUNTING, last)


def _starts_a_word(text: str, start: int) -> bool:
    """In a log, a word may also follow an escaped newline or a colour code."""
    before = text[max(0, start - 3) : start]
    return not before[-1:].isalnum() or bool(re.search(r"(?:\\[nrt]|[\d\[]m|%\w\w)$", before))


def _private_keys(text: str) -> Iterator[Secret]:
    """Each line of a key on its own, so that masking keeps the lines and quoting around them."""
    position = 0
    for header in re.finditer(_KEY_HEADER, text) if "PRIVATE KEY" in text else ():
        position, reach = max(position, header.end()), 120  # an encrypted key starts with two fields
        while line := re.compile(_KEY_LINE).search(text, position, position + reach + 20):
            if "-----" in text[position : line.start()]:
                break
            whole = re.compile(_KEY_LINE).match(text, line.start()) or line
            if not whole[0].isalpha() or _wordiness(whole[0]) < 0.6:
                yield Secret(PRIVATE_KEY, *whole.span(), len(set(whole[0])) > 10)
            position, reach = whole.end(), 60


def _in_urls(text: str) -> Iterator[Secret]:
    for match in re.finditer(_URL, text) if "@" in text and "://" in text else ():
        user, password, host = match.groups()
        if password == user or re.search(
            f"{_PLACEHOLDER}|{_EXPRESSION}|^(?:my)?(?:pass|pwd|secret|token)[a-z]*$", password
        ):
            continue
        password = re.sub(r"%[0-9A-Fa-f]{2}", "_", password)
        chosen = len(password) >= 6 and bool(re.search(r"\d", password)) and not password.isdigit()
        real = _is_random(password, 12) or (chosen and not re.fullmatch(_NO_REAL_HOST, host))
        yield Secret("a password in a URL", *match.span(2), real and not re.search(_COUNTING, password))


def _assigned(text: str) -> Iterator[Secret]:
    lowered = text.encode("ascii", "replace").decode().lower()  # unlike text.lower(), keeps every offset
    for hint, operator in product([hint for hint in _NAME_HINTS if hint in lowered], (_ASSIGNMENT, _DEFAULT)):
        for match in re.finditer(hint + _REST_OF_NAME + operator + _VALUE, lowered):
            start, quoted = match.start(2), bool(match[1])
            value = text[start : match.end(2)]
            if not quoted:
                value = re.split(r"[,;&)}\]]", value)[0]
            name = _name_at(text, match.start())
            in_code = not quoted and not (name.isupper() and text[start - 1] == "=")
            # A bare `key` is mostly a map's, but hardly one that is a long and random constant.
            named = _is_secret_name(name) or (name == "KEY" and len(value) >= 24 and not value.islower())
            if named and _is_credential(name.lower(), value, in_code=in_code):
                likely = not re.search(_COUNTING, value) and not _encodes_words(value)
                yield Secret(RANDOM_VALUE, start, start + len(value), likely)


def _name_at(text: str, position: int) -> str:
    before = re.split(r"\\[nrt]|[^\w-]", text[max(0, position - 40) : position])[-1]
    return before + re.split(r"[^\w-]", text[position : position + 40], maxsplit=1)[0]


def _is_secret_name(name: str) -> bool:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|-", "_", name).lower()
    return bool(re.search(_SECRET_NAME, words)) and not re.search(_HARMLESS_NAME, words)


def _is_credential(name: str, value: str, *, in_code: bool) -> bool:
    if re.search(_PLACEHOLDER, value) or re.search(_EXPRESSION, value) or re.fullmatch(_UUID, value):
        return False
    if value.startswith(("eyJ", "pk_", "0x")) or not value.isascii():
        return False
    if in_code and re.fullmatch(
        r"[A-Za-z_]\w*(?:(?:\.|::|->)[A-Za-z_]\w*)+|[A-Za-z_]+\d{0,3}[A-Za-z_]*", value
    ):
        return False
    if re.fullmatch(r"[0-9a-fA-F]+", value):
        return len(value) >= 32 and len(set(value)) > 8 and (name != "token" or len(value) == 40)
    return _is_random(value, 12 if "pass" in name or "pwd" in name else 16)


def _encodes_words(value: str) -> bool:
    """Whether it is Base64 for a dummy such as `username:password`."""
    try:
        return bool(re.fullmatch(rb"(?:[ :_-]?[A-Za-z][a-z]++){1,8}+\d{0,3}", a2b_base64(value)))
    except ValueError:
        return False


def _is_random(value: str, shortest: int) -> bool:
    if len(value) < shortest or len(set(value)) < min(len(value) * 0.6, 14):
        return False
    changes = len(re.findall(r"[a-z](?=[A-Z0-9])|[A-Z](?=[0-9])|[0-9](?=[A-Za-z])", value))
    return changes >= max(3, len(value) // 12) and _wordiness(value) < 0.6


def _wordiness(value: str) -> float:
    """The share of it that could be pronounced, or separates what could."""
    words = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])", value)
    spoken = [word for word in words if not re.search(r"(?i)[^aeiouy]{4}|^[^aeiouy]*$|q[^u]", word)]
    return (sum(map(len, spoken)) + value.count("-") + value.count("_")) / len(value)
