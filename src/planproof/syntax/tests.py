"""The tests that a file declares, described so that two versions can be compared."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from hashlib import sha256

from planproof.syntax.assertions import Assertion, Assertions, conditions
from planproof.syntax.inline_constants import ConstantInliner
from planproof.syntax.interface import Declared, Syntax
from planproof.syntax.node import Node
from planproof.syntax.source import Source, parse

_LEAVES_EARLY = re.compile(r"(?:\? )*(?:return|continue|break)\b")
_BINDS = re.compile(r"(?:\? |let |mut |const |var )*(\w+) [-+*:]?= ")


@dataclass(frozen=True)
class SourceTest:
    name: str
    """As the source spells it: a function's name, or the title given to `it`."""
    groups: tuple[str, ...]
    """Enclosing classes, `describe` titles or Rust modules, outermost first."""
    line: int
    last_line: int
    fingerprint: str
    """A hash of decorators, parameters and body. Name, layout, comments and quote style do not count."""
    marks: tuple[str, ...]
    """`skip`, `xfail` or `only`, perhaps followed by a condition. Those of its groups and file included."""
    assertions: tuple[Assertion, ...]
    """Its own, and those of the helpers in this file that it calls."""
    calls: frozenset[str]
    """The dotted names that it calls and this file does not define."""
    steps: tuple[str, ...]
    """Its decorators, the rows of its tables of cases, and its statements, in order and without layout."""
    wrappers: frozenset[str]
    """Decorators that could catch a failure, and `async` or `yield`, which a runner may not see through."""
    _syntax: Syntax = field(compare=False, repr=False)
    _inlined: Callable[[Iterable[str]], frozenset[str]] = field(compare=False, repr=False)

    @property
    def can_fail(self) -> bool:
        return any(assertion.can_fail for assertion in self.assertions)

    def lost_from(self, old: "SourceTest") -> tuple[Assertion, ...]:
        """The old version's assertions that could fail, and are now gone, changed or unable to."""
        kept = {assertion.text for assertion in self.assertions if assertion.can_fail}
        lost = (each for each in old.assertions if each.can_fail and each.text not in kept)
        return tuple(each for each in lost if not self.restates(old, each))

    def restates(self, old: "SourceTest", assertion: Assertion) -> bool:
        """Whether its assertions imply the old one, once variables, fixtures and cases are filled in."""
        return all(map(self._implies, old._filled_in(assertion.text)))

    def words_of(self, assertions: Iterable[Assertion]) -> set[str]:
        """The names and values in these assertions of its own, once they are filled in."""
        return set(re.findall(r"\w+", " ".join(self._inlined([each.text for each in assertions]))))

    @cached_property
    def _filled_in(self) -> Callable[[str], frozenset[str]]:
        return cache(lambda text: self._inlined([text]))

    @cached_property
    def _implies(self) -> Callable[[str], bool]:
        return self._syntax.implied_by(self._inlined(each.text for each in self.assertions if each.can_fail))

    def extends(self, old: "SourceTest") -> bool:
        """Whether it still does all that the old version did: statements and cases were only added."""
        exits = [sum(bool(_LEAVES_EARLY.match(step)) for step in test.steps) for test in (old, self)]
        return (
            _only_adds(old.steps, self.steps)
            and exits[0] == exits[1]
            and set(self.marks) <= set(old.marks)
            and not self.lost_from(old)
        )


def _only_adds(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """Whether the old steps are all there, in order, and none reads a name that a new one overwrote."""
    kept = 0
    overwritten: set[str] = set()
    for step in new:
        bound = set(_BINDS.findall(step)[:1]) if _BINDS.match(step) else set()
        if step not in old[kept : kept + 1]:
            overwritten |= bound & {word for each in old[:kept] for word in re.findall(r"\w+", each)}
            continue
        kept += 1
        overwritten -= bound
        if overwritten.intersection(re.findall(r"\w+", step)):
            return False
    return kept == len(old)


def tests_in(path: str, content: bytes | None) -> tuple[SourceTest, ...] | None:
    """A file's tests, without doctests. None when its language is unknown or it does not parse."""
    source = parse(path, content)
    if source is None:
        return None
    assertions, inliner = Assertions(source), ConstantInliner(source.root)
    return tuple(_described(test, source, assertions, inliner) for test in source.syntax.tests(source.root))


def helpers_in(path: str, content: bytes | None) -> dict[str, tuple[int, tuple[Assertion, ...]]]:
    """The line and the assertions of each function that is neither a test nor inside another function."""
    source = parse(path, content)
    if source is None:
        return {}
    assertions, tests = Assertions(source), {test.function for test in source.syntax.tests(source.root)}
    return {
        name: (function.line, tuple(assertions.within(function)))
        for name, function in assertions.helpers.items()
        if function not in tests and function.enclosing("function") is None
    }


def _described(
    test: Declared, source: Source, assertions: Assertions, inliner: ConstantInliner
) -> SourceTest:
    function = test.function
    body = function.get("body") or function
    signature = function.text_of("parameters", "parameter").strip("()").removeprefix("self").lstrip(", ")
    implied = [claim.text for claim in source.syntax.implied_claims(test, source.comments)]
    wrappers = frozenset(source.syntax.wrappers_of(test))
    heading, statements = [each.text for each in test.heading], [each.text for each in body.statements]
    spelled = [*sorted(wrappers), *heading, signature, *statements, *implied]
    calls = list(body.find("call"))
    skips = [call for call in calls if source.syntax.words.skips.fullmatch(call.callee)]
    tables = _tables(test)
    steps = (step for node in (*test.heading, *body.statements) for step in _steps(node, tables, source))
    return SourceTest(
        name=test.name,
        groups=test.groups,
        line=function.line,
        last_line=function.last_line,
        fingerprint=sha256("\n".join(spelled).encode()).hexdigest()[:16],
        marks=(*test.marks, *(_skip(call, function, source) for call in skips)),
        assertions=tuple(assertions.of(test)),
        calls=frozenset(call.callee for call in calls if not assertions.helper_for(call)),
        steps=tuple(steps),
        wrappers=wrappers,
        _syntax=source.syntax,
        _inlined=partial(inliner.of, test=test),
    )


def _skip(call: Node, function: Node, source: Source) -> str:
    if call.method in source.syntax.words.conditional_skips or call.enclosing("handler"):
        return f"skip unless {call.text}"
    return f"skip {conditions(call, function)}".strip()


def _tables(test: Declared) -> list[Node]:
    """The lists whose rows are cases: those that parametrise the test, and those that it loops over."""
    holders, assignments = list(test.heading), list(test.function.find("assign"))
    for loop in test.function.find("loop"):
        header = loop.parts[0] if loop.parts[0].kind == "range" else loop
        if over := header.get("right", "value"):
            named = (each for each in assignments if each.target and each.target.text == over.text)
            holders += [over, *(each.assigned for each in named if each.assigned)]
    others = (holder for holder in holders if holder.kind != "list")
    inner = (table for holder in others for table in holder.find("list", stop=("list",)))
    return [*(holder for holder in holders if holder.kind == "list"), *inner]


def _steps(statement: Node, tables: list[Node], source: Source) -> Iterator[str]:
    """A statement with its blocks and tables left out, and then what those hold."""
    if claim := source.syntax.claim(statement):
        yield claim.text
        return
    words, inner, pending = [], [], [statement]
    while pending:
        node = pending.pop()
        if node.kind == "block" or node in tables:
            inner += node.parts
        elif node.children:
            pending += reversed(node.children)
        else:
            words.append(node.text)
    yield " ".join(words) if inner else statement.text
    optional = "? " if statement.kind in ("if", "switch") else ""
    for node in inner:
        yield from (optional + step for step in _steps(node, tables, source))
