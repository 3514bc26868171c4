"""Tells paths from prose, in a list of files and in running text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from planproof.markdown.document import plain, split_code
from planproof.plans.inference.checks import looks_like_command

_LINES = re.compile(r"(?::~?L?\d[\d,~+ L–-]*|#L\d+(?:-L?\d+)?|::[\w:.\[\]-]+)$")
_PATH = re.compile(r"[\w@.*?/\[\](){},+$~%=#-]+")
_PLAIN_PATH = re.compile(r"\w[\w-]*+(?:[./]\w[\w-]*+)*+")
_EXTENSION = re.compile(r"[\w*\])}-]\.(?:[A-Za-z][A-Za-z0-9]{0,11}|\*|\{[\w,]+\})$")
_KNOWN_EXTENSION = re.compile(
    r"\.(?:pyi?|[cm]?[jt]sx?|go|mod|sum|rs|rb|java|kts?|swift|cs|csproj|sln|[ch](?:pp)?|cc|php|exs?|sh|sql|vue"
    r"|svelte|s?css|html?|mdx?|rst|txt|jsonc?|ya?ml|toml|ini|cfg|lock|xml|proto|dart|lua|tf|gradle|csv)$"
)
_BARE_NAMES = re.compile(
    r"(?:Makefile|Dockerfile|Gemfile|Rakefile|Procfile|Justfile|justfile|LICENSE|README|CHANGELOG|CODEOWNERS"
    r"|\.[a-z][\w.-]+)$"
)
_PRODUCTS = re.compile(r"(?:node|next|vue|nuxt|react|express|three|chart|d3|nest)\.js$", re.I)
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ASIDE = re.compile(r"(?:^|(?<=\s))\([^()]*\)(?![/\w])")
_EXPLANATION = re.compile(r"\s(?:[—–]|--?|#|//)\s|:\s")
_VAGUE = re.compile(
    r"\b(?:etc|others?|related|any|as needed|wherever|whatever|their|its|callers|and tests?|tbd)\b|\.\.\.|…",
    re.I,
)
_ACTION = re.compile(r"[*_]{0,2}([A-Za-z][^:`]{0,60}?)[*_]{0,2}:[*_]{0,2}(?:\s+|$)")
_NO_FILE = re.compile(r"[\s*_]*(?:$|(?:none|n/a)[*_]*(?:\.?\s*$| [(—–-]))", re.I)
_FILLER = re.compile(
    r"\b(?:and|or|plus|new|create[ds]?|modif(?:y|ied)|edit|update|delete|test|to|only)\b|\W", re.I
)


class FileList(NamedTuple):
    files: tuple[str, ...]
    complete: bool
    """False when some of it is prose, which may stand for more files."""


def read_scope(entries: Iterable[str]) -> FileList:
    """Read a list whose entries are meant to be paths, perhaps with a remark after each."""
    files: list[str] = []
    complete = True
    for entry in map(_unlabelled, entries):
        if _NO_FILE.match(entry):
            continue
        found, whole = _quoted_entry(entry) if "`" in entry else _bare_entry(plain(entry))
        files += found
        complete = complete and whole and bool(found)
    return FileList(tuple(dict.fromkeys(name for path in files for name in _expanded(path))), complete)


def _unlabelled(entry: str) -> str:
    """The entry without a label like `Modify:`. In `Makefile: add`, the first word is a file and stays."""
    action = _ACTION.match(entry)
    if not action or paths_in(action[1]) or is_path(action[1]):
        return entry
    rest = entry[action.end() :]
    return rest if not rest or action[1][0].isupper() or "`" in rest or paths_in(rest) else entry


def _quoted_entry(entry: str) -> tuple[list[str], bool]:
    parts = split_code(entry)
    if not "".join(parts[::2]).strip(", ") and all(map(_PLAIN_PATH.fullmatch, parts[1::2])):
        return parts[1::2], True
    outline = "".join("\0" if index % 2 else part for index, part in enumerate(parts))
    # Blank out the remarks, keeping each span's place: what they name is a path only if it clearly is one.
    listing = _ASIDE.sub(lambda aside: re.sub("[^\1]", " ", aside[0].replace("\0", "\1")), outline)
    first = listing.find("\0")
    remark = _EXPLANATION.search(listing, first) if first >= 0 else None
    listing, rest = (listing[: remark.start()], listing[remark.start() :]) if remark else (listing, "")
    listed = [sign == "\0" for sign in listing if sign in "\0\1"] + [False] * len(parts)
    words = _FILLER.sub(" ", listing).split()
    files = [
        path
        for code, in_list in zip(parts[1::2], listed, strict=False)
        if (path := cleaned(code))
        and (is_path(path) or (in_list and not words and not re.search(r"\(\)|[<>]", path)))
    ]
    commands = [code for code in parts[1::2] if looks_like_command(code) and not is_path(cleaned(code))]
    files = [path for path in files if path not in map(cleaned, commands)]
    files += [path for command in commands for path in paths_in(command) if not path.endswith("/")]
    bare = [path for prose in parts[::2] for path in paths_in(prose)]
    vague = bool(re.search(r"\betc\b|\band (?:its|their) ", rest)) or any(_has_blank(c) for c in parts[1::2])
    return files + bare, not words and not vague


def _has_blank(code: str) -> bool:
    return "/" in code and bool(re.search(r"<\w|\.\.\.(?!\w)|…|XXX|NNN|YYYY", code))


def _bare_entry(entry: str) -> tuple[list[str], bool]:
    listing = _EXPLANATION.split(_ASIDE.sub(" ", entry))[0]
    files, whole = [], True
    for piece in re.split(r"[,;](?![^{}]{0,200}\})|\sand\s", listing):
        words = [cleaned(word.strip("\"'“”‘’").removesuffix(".") or word) for word in piece.split()]
        if len(words) == 1 and _PATH.fullmatch(words[0]) and not _VAGUE.fullmatch(words[0]):
            files += words
        else:
            found = [word for word in words if is_path(word)]
            files += found
            whole = whole and len(found) == len(words)
    return files, whole


def _expanded(path: str) -> list[str]:
    """The files that braces stand for: `a.{c,h}` is two. A path with very many is left as it is."""
    braces = _BRACES.search(path)
    if not braces or path.count(",") > 16:
        return [path]
    before, after = path[: braces.start()], path[braces.end() :]
    return [name for choice in braces[1].split(",") for name in _expanded(before + choice.strip() + after)]


def cleaned(path: str) -> str:
    """The path without line numbers and a leading `./`, and with forward slashes."""
    path = path.strip().replace("\\_", "_").replace("\\*", "*").replace("\\", "/")
    return (_LINES.sub("", path) if len(path) < 1000 else path).removeprefix("./")


def is_path(text: str) -> bool:
    """Whether a word is a file or a folder, rather than a symbol, a route or `and/or`."""
    if len(text) > 500 or not _PATH.fullmatch(text) or text.startswith(("@", "-")) or text.endswith(")"):
        return False
    name = text.rpartition("/")[2]
    if "/" not in text:
        return bool(_BARE_NAMES.match(name) or _KNOWN_EXTENSION.search(name)) and not _PRODUCTS.match(name)
    folder = not text.startswith("/") and name in ("", "*", "**")
    return folder or bool(_EXTENSION.search(name) or _BARE_NAMES.match(name))


def paths_in(text: str) -> tuple[str, ...]:
    """The files that running text names, within the repository."""
    words = (word for word in re.split(r"[\s`\"'“”]+", text) if "." in word or "/" in word)
    found = (cleaned(word.lstrip("(").rstrip(".,;:)")) for word in words if len(word) < 500)
    inside = (path for path in found if is_path(path) and not path.startswith(("/", "~", "../")))
    return tuple(dict.fromkeys(inside))
