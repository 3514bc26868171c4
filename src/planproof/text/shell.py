"""Reads shell commands without running them. Text that is not valid shell is read as far as it can be."""

import re
import shlex
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

Words = tuple[str, ...]

_SIMPLE = ("command", "declaration_command", "unset_command")
_JOINING = ("program", "list", "pipeline", "redirected_statement")
_OPERATORS = (";", "&", "&&", "||", "|", "|&")
_QUOTED = ("string", "raw_string")
_HARMLESS_BUILTINS = ("", ":", "[", "command", "echo", "exit", "false", "set", "test", "true", "type", "wait")
_CHANGE_THE_SHELL = (
    *(".", "alias", "cd", "eval", "exec", "export", "local", "popd", "pushd", "read", "source", "trap"),
    *("ulimit", "umask", "unset"),
)


class Statement(NamedTuple):
    """One part of a line like `a && b | c`."""

    operator: str
    """What joins it to the statement before. The first has `;`, as has one that begins a line."""
    text: str
    """As written, without redirections."""
    words: Words
    """Without their quotes. Empty unless it is a simple command, so for a loop or a group."""


def statements(script: str) -> list[Statement]:
    """The outermost statements, in order."""
    found, operator = [], ";"
    for node in _nodes(script, enter=lambda node: node.type in _JOINING):
        if node.type in _OPERATORS:
            operator = node.type
        elif node.type not in (*_JOINING, "comment") and not node.type.endswith("_redirect"):
            found.append(Statement(operator, _text(script, node), _words(script, node)))
            operator = ";"
    return found


@lru_cache(maxsize=32)  # each test runner asks before each run
def simple_commands(script: str) -> tuple[Words, ...]:
    """The words of every simple command, also within loops, groups and `$(...)`."""
    return tuple(words for node in _nodes(script) if (words := _words(script, node)))


def programs(script: str) -> Iterator[str]:
    """The programs that a script cannot do without, for as long as that can be told without running it."""
    found = statements(script)
    if any(statement.operator == "||" for statement in found):
        return
    for statement in found:
        name = next((word for word in statement.words if not re.match(r"(?!PATH=)\w+=", word)), "")
        if not statement.words or name in _CHANGE_THE_SHELL or re.search(r"[$`=]", name):
            return
        if name not in _HARMLESS_BUILTINS:
            yield name


@lru_cache(maxsize=32)
def commands_as_written(script: str) -> tuple[str, ...]:
    """The same commands with their quotes and globs, each on one line and without redirections."""
    commands = (_parts(node) for node in _nodes(script))
    return tuple(" ".join(_text(script, part) for part in parts) for parts in commands if parts)


def fails_if_any_command_does(script: str) -> bool:
    """Whether it is a single command, or commands that only `&&` joins."""
    hides_failure = {*_OPERATORS, "!", "command_substitution", "ERROR"} - {"&&"}
    return "\n" not in script.strip() and not any(node.type in hides_failure for node in _nodes(script))


def split_comment(line: str) -> tuple[str, str]:
    """The code of one line, and its comment without the `#`."""
    start = next((node.start_byte for node in _nodes(line) if node.type == "comment"), len(line))
    return line[:start].rstrip(), line[start + 1 :].strip()


def split_at_and(line: str) -> list[str]:
    """The parts of a line between its outermost `&&` operators, as written."""
    ands = [node for node in _nodes(line, enter=lambda node: node.type in _JOINING) if node.type == "&&"]
    starts, ends = [0, *(node.end_byte for node in ands)], [*(node.start_byte for node in ands), len(line)]
    return [line[start:end].strip() for start, end in zip(starts, ends, strict=True)]


def replace_quoted(script: str, replacement: Callable[[str], str]) -> str:
    """Replace each quoted string, quotes included. One that is never closed stays."""
    pieces, position = [], 0
    for node in _nodes(script, enter=lambda node: node.type not in _QUOTED):
        if node.type in _QUOTED and not node.has_error:
            pieces += [script[position : node.start_byte], replacement(_text(script, node))]
            position = node.end_byte
    return "".join([*pieces, script[position:]])


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _nodes(script: str, enter: "Callable[[Node], bool]" = lambda node: True) -> "Iterator[Node]":
    """The syntax tree's nodes in order, with the children of those that `enter` accepts."""
    from tree_sitter import Parser

    # Shell syntax is all ASCII. With one byte for each character, a node's offsets are the script's too.
    waiting = [Parser(_bash()).parse(script.encode("ascii", "replace")).root_node]
    while waiting:
        node = waiting.pop()
        yield node
        if enter(node):
            waiting += reversed(node.children)


def _text(script: str, node: "Node") -> str:
    return script[node.start_byte : node.end_byte]


def _parts(node: "Node") -> "list[Node]":
    return (
        [part for part in node.children if not part.type.endswith("_redirect")]
        if node.type in _SIMPLE
        else []
    )


def _words(script: str, node: "Node") -> Words:
    return tuple(_unquoted(_text(script, part)) for part in _parts(node))


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:  # its quote is never closed
        return word
