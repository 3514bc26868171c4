"""`Syntax`, through which shared code reads and rewrites a language, and the values that it returns."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from planproof.syntax.node import Kind, Node, Trait

if TYPE_CHECKING:
    from planproof.syntax.code import Code, Sign
    from planproof.syntax.source import Source
    from planproof.syntax.stubs import Stubs

STRING = r'"(?:\\.|[^"\\])*"'
_LAYOUT = re.compile(rf"({STRING})|[\s()]")
_BINDINGS = ("assign", "pair", "keyword")
_NOTHING = re.compile("(?!)")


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
    """Replaces a range of a file's bytes."""

    start: int
    end: int
    text: bytes


def applied(edits: list[Edit], data: bytes) -> bytes:
    """The data after the edits. An edit that starts inside an earlier one is left out."""
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        if edit.start >= position:
            pieces += [data[position : edit.start], edit.text]
            position = edit.end
    return b"".join([*pieces, data[position:]])


def kinds(**types: str) -> Mapping[str, Kind]:
    """Turn `if_="if_statement elif_clause"` into a table from the grammar's types to kinds."""
    return {name: kind.rstrip("_") for kind, names in types.items() for name in names.split()}  # type: ignore[misc]


@dataclass(frozen=True, kw_only=True)
class Vocabulary:
    """The names of one language's libraries and tools. What a language leaves out matches nothing."""

    skips: re.Pattern[str] = _NOTHING  # calls that end a test as skipped
    conditional_skips: tuple[str, ...] = ()  # the names of those that do so only when something is missing
    test_handle: str | None = None  # the argument through which a helper can fail a test
    inline_test_signs: tuple[bytes, ...] = ()  # a source file without these holds no test
    doc_comment: re.Pattern[str] = _NOTHING  # a comment that must stay with the item below it
    tests_share_a_process: bool = False  # what one test file does on import holds for all

    constructors: tuple[str, ...] = ()
    run_on_load: tuple[str, ...] = ()  # functions that run without being called
    main_guard: re.Pattern[str] = _NOTHING  # a condition that holds only when the file runs as a program
    equality: tuple[str, ...] = ()  # the methods behind the comparison operators

    runner_names: re.Pattern[str] = _NOTHING
    runner_variables: re.Pattern[str] = _NOTHING
    runner_probes: re.Pattern[str] = _NOTHING  # expressions that ask whether a test runner is at work
    test_modules: re.Pattern[str] = _NOTHING  # imported modules that belong to the tests
    process: re.Pattern[str] = _NOTHING  # the process's modules, arguments and variables
    environment: re.Pattern[str] = _NOTHING  # its arguments and variables only
    call_stack: re.Pattern[str] = _NOTHING

    assertions: re.Pattern[str] = _NOTHING  # what tests assert with, and code could assign to
    patches: re.Pattern[str] = _NOTHING  # calls that replace a member with a mock

    # Comments that switch a linter off: for everything wherever they stand, for everything only at the top
    # of the file or at the start of a line, and for one line or a few rules.
    blanket_suppression: re.Pattern[str] = _NOTHING
    blanket_at_the_top: re.Pattern[str] = _NOTHING
    blanket_at_line_start: re.Pattern[str] = _NOTHING
    narrow_suppression: re.Pattern[str] = _NOTHING

    def is_under_main_guard(self, node: Node) -> bool:
        guards = (each.text_of("condition") for each in node.ancestors() if each.kind == "if")
        return any(self.main_guard.search(guard.replace(" ", "")) for guard in guards)


class Syntax(ABC):
    """A language needs `grammar`, `kinds` and the abstract methods. Every other member has a default."""

    grammar: ClassVar[str]
    """The function that returns its tree-sitter grammar, as `module:name`."""
    kinds: ClassVar[Mapping[str, Kind]]
    traits: ClassVar[Mapping[Trait, str]] = {}
    """For each trait, a regular expression for the types that have it."""
    wrappers: ClassVar[frozenset[str]] = frozenset()
    """Types that only group, and are replaced by what they hold."""
    words: ClassVar[Vocabulary] = Vocabulary()
    truthy: ClassVar[tuple[bytes, bytes] | None] = None
    """The neutral result that `blank` writes and a true one for its place, where types allow any."""
    stubs: ClassVar["Stubs | None"] = None
    """Without them, the examiner sees nothing of what a change adds to a file."""

    @abstractmethod
    def tests(self, root: Node) -> Iterator[Declared]:
        """The tests that a file declares."""

    @abstractmethod
    def claim(self, node: Node) -> Claim | None:
        """What the node asserts, or None if it is no assertion."""

    @abstractmethod
    def blank(self, function: Node, data: bytes) -> list[Edit] | None:
        """Edits that make a function do nothing, on the same lines. None if it could not compile then."""

    def spellings(self, data: bytes) -> Iterator[bytes]:
        """Texts of the file's length to try in turn, until one parses."""
        yield data

    def tidy(self, node: Node) -> Node | None:
        """Undo the choices that a formatter makes. None drops the node."""
        return node

    def live_comments(self, comments: list[Node]) -> list[str]:
        """The parts of comments that the compiler or the test runner acts on."""
        return []

    def implied_claims(self, test: Declared, comments: list[Node]) -> list[Claim]:
        """Assertions that stand outside a test's statements."""
        return []

    def doc_assertions(self, path: str, content: bytes | None) -> Iterator[tuple[str, int]]:
        """The text and the line of each assertion in a file's documentation."""
        return iter(())

    def implied_by(self, assertions: frozenset[str]) -> Callable[[str], bool]:
        """A function that says whether these assertions imply another, as `x == 3` implies `x > 0`."""
        said = set(map(plain, assertions))
        return lambda assertion: plain(assertion) in said

    def is_inline_test(self, node: Node) -> bool:
        """Whether this is test code, although it may be in a source file."""
        return False

    def wrappers_of(self, test: Declared) -> Iterator[str]:
        """What stands between a test's statements and the runner, other than the runner's own marks."""
        return iter(())

    def is_wrapper(self, function: Node) -> bool:
        """Whether it only holds other functions. By default, an anonymous one that is called at once does."""
        call = function.enclosing("call")
        if call is None or function_name(function) or not any(inner_functions(function)):
            return False
        return call.callee == "define" or call.parts[0].kind == "function" or "?" in call.callee

    def planted(self, source: "Source", lines: Mapping[int, int]) -> bytes | None:
        """The file with a failure put in some tests, or None if the language cannot do that.

        `lines` maps the first line of each test to the line at which it is to fail, or to 0 for its top.
        """
        return None

    def named_imports(self, root: Node) -> Iterator[tuple[Node, str, dict[str, str]]]:
        """Each statement that imports from a dotted module, that module, and how it spells each name."""
        return iter(())

    def import_text(self, modules: Mapping[str, str]) -> str:
        """One line that imports each name from its module. Needed with `named_imports`."""
        raise NotImplementedError

    def mocked_modules(self, node: Node, path: str) -> list[str]:
        """The paths, without suffix, of the modules that this node in the file `path` replaces."""
        return []

    def signs(self, code: "Code") -> Iterator["Sign"]:
        """Suspicious code that only this language can spell."""
        return iter(())


def inner_functions(scope: Node) -> Iterator[Node]:
    return (each for each in scope.find("function", stop=("function",)) if each is not scope)


def function_name(function: Node) -> str:
    """Its own name or, for a lambda, the last name of what it is bound to."""
    holder = function.parent
    if holder and holder.kind in _BINDINGS and holder.assigned is function and holder.target:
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


def inputs(function: Node) -> list[str]:
    """Its parameters other than the object or class that it is called on."""
    return [name for name in parameters(function) if name not in ("self", "cls")]


def plain(text: str) -> str:
    """One spelling for `x is True`, `x == True` and `x`, since a table of cases always uses `==`."""
    text = re.sub(r" is (None|True|False)$", r" == \1", text).removesuffix(" == True")
    if text.endswith(" == False"):
        text = f"not {text.removesuffix(' == False')}"
    return _LAYOUT.sub(lambda found: found[1] or "", text)
