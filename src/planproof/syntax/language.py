"""What the shared machinery asks of each language."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar

from planproof.syntax.node import Kind, Node


@dataclass(frozen=True)
class Declared:
    """A test as its language declares it."""

    name: str
    groups: tuple[str, ...]
    function: Node
    heading: tuple[Node, ...] = ()
    """Decorators, attributes and tables of cases."""
    marks: tuple[str, ...] = ()


@dataclass(frozen=True)
class Claim:
    """What one assertion says."""

    text: str
    relation: str = "opaque"
    """`true`, `false`, a comparison such as `==`, `exists`, `weak`, `fail` (if reached) or `opaque`."""
    operands: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: bytes


def kinds(**types: str) -> Mapping[str, Kind]:
    """Turn `if_="if_statement elif_clause"` into a table from the grammar's types to kinds."""
    return {name: kind.rstrip("_") for kind, names in types.items() for name in names.split()}  # type: ignore[misc]


class Language(ABC):
    name: ClassVar[str]
    kinds: ClassVar[Mapping[str, Kind]]
    wrappers: ClassVar[frozenset[str]]
    """Types that only group, and are replaced by what they hold."""
    skips: ClassVar[re.Pattern[str] | None] = None
    """Calls that end a test as skipped."""

    @abstractmethod
    def grammar(self) -> object:
        """Import the tree-sitter grammar."""

    def spellings(self, data: bytes) -> Iterator[bytes]:
        """Texts of equal length to parse, the most telling first."""
        yield data

    @abstractmethod
    def tidy(self, node: Node) -> Node | None:
        """Undo the choices that a formatter makes. None drops the node."""

    def live_comments(self, comments: list[Node]) -> list[str]:
        """What comments hold that the compiler or the test runner acts on."""
        return []

    @abstractmethod
    def tests(self, root: Node) -> Iterator[Declared]: ...

    @abstractmethod
    def claim(self, node: Node) -> Claim | None:
        """None unless the node is an assertion."""

    def implied_claims(self, test: Declared, comments: list[Node]) -> list[Claim]:
        """Assertions that stand outside a test's statements."""
        return []

    def is_inline_test(self, node: Node) -> bool:
        """Whether this is test code, although it may be in a source file."""
        return False

    @abstractmethod
    def blank(self, function: Node, data: bytes) -> list[Edit] | None:
        """Edits that make a function do nothing, on the same lines. None if it could not compile then."""

    def made_truthy(self, blanking: list[Edit]) -> list[Edit]:
        """The same edits with a true value for a result, where the language's types allow any."""
        return []

    def wrappers_of(self, test: Declared) -> Iterator[str]:
        """What stands between a test's statements and the runner, other than the runner's own marks."""
        return iter(())


def function_name(function: Node) -> str:
    """Its own name or, for a lambda, the last name of what it is bound to."""
    holder = function.parent
    if (
        holder
        and holder.kind in ("assign", "pair", "keyword")
        and holder.assigned is function
        and holder.target
    ):
        return holder.target.value or holder.target.dotted.rpartition(".")[2]
    name = function.get("name")
    return (name.value or name.text) if name else ""


def parameters(function: Node) -> list[str]:
    listed = function.get("parameters", "parameter")
    names: list[str] = []
    for parameter in [] if listed is None else listed.parts or [listed]:
        named = [part for part in parameter.parts if part.role in ("name", "pattern")] or parameter.parts[:1]
        names += [name.text for part in named or [parameter] for name in part.find("name")]
    return names
