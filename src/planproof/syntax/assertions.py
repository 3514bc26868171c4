"""The assertions that a test reaches, and whether each can fail."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import takewhile

from planproof.languages.table import syntax_of
from planproof.syntax.constants import AND, DIFFERS, EQUALS, OR, compared, is_basic_type, is_constant, truth
from planproof.syntax.interface import Claim, Declared, function_name, parameters
from planproof.syntax.node import Node
from planproof.syntax.source import Source

_CHECKS_BY_NAME = re.compile(r"_?(assert|check|verify|expect|ensure|require|must|should)(_|[A-Z]|$)")
_ASKS_EXISTENCE = re.compile(r"callable|hasattr|(inspect\.)?is(function|class|module|method)|.*\bfind_spec")
_ASKS_FOR_A_FILE = re.compile(r"exists|is_?file")
_CATCHES_FAILURES = {"AssertionError", "Exception", "BaseException"}
_DECIMAL = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
_DEEPEST_HELPER = 3

CONSTANT = "it is always true"
EXISTENCE = "it checks only that something exists"
SWALLOWED = "its failure is caught and ignored"
UNREACHABLE = "it is never reached"


@dataclass(frozen=True)
class Assertion:
    text: str
    """Without layout or failure message. One inside a helper is preceded by the call that leads to it."""
    line: int
    flaw: str | None = None
    """Why it cannot fail, in words for a message."""
    weak: bool = False
    """It can fail, but asks only for a built-in type, for something other than null, or for no error."""
    conditional: bool = False
    """It stands in a branch, a loop, a handler or an inner function, or after a way out."""
    has_an_alternative: bool = False
    """It stands in a branch, and another branch asserts too."""
    managed: bool = False
    """A context manager sees its failure first."""

    @property
    def can_fail(self) -> bool:
        return self.flaw is None


class Assertions:
    """Reads the assertions of one file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.helpers = {function_name(each): each for each in source.root.find("function")}
        self.helpers.pop("", None)
        self.imported = {name for each in source.root.find("import") for name in each.names}
        self._first_exits: dict[Node, Node | None] = {}

    def of(self, test: Declared) -> Iterator[Assertion]:
        for claim in self.source.syntax.implied_claims(test, self.source.comments):
            yield Assertion(claim.text, test.function.line)
        if test.function.kind != "function" and (named := self.helpers.get(test.function.text)):
            yield from self.within(named)
        yield from self.within(test.function)

    def helper_for(self, call: Node) -> Node | None:
        owner, _, name = call.callee.rpartition(".")
        helper = self.helpers.get(name)
        if helper and owner not in ("", "self", "cls", "this") and not helper.get("receiver"):
            return None
        return helper

    def within(self, function: Node, callers: tuple[Node, ...] = ()) -> Iterator[Assertion]:
        path = (*callers, function)
        exits = [each.end for each in function.find("return", stop=("function",))]
        for node in function.walk():
            for assertion in self._made_by(node, function, path):
                yield self._placed(assertion, node, function, exits)

    def _made_by(self, node: Node, function: Node, path: tuple[Node, ...]) -> Iterable[Assertion]:
        helper = self.helper_for(node) if node.kind == "call" else None
        if helper and helper not in path and len(path) <= _DEEPEST_HELPER:
            return self._through(node, helper, path)
        if claim := self.source.syntax.claim(node):
            return [self._judged(claim, node, function)]
        if not helper and _checks_by_name(node, self.source.syntax.words.test_handle):
            return [Assertion(node.text, node.line, self._why_ineffective(node, function))]
        return ()

    def _placed(self, assertion: Assertion, node: Node, function: Node, exits: list[int]) -> Assertion:
        around = list(takewhile(lambda each: each is not function, node.ancestors()))
        managers = [each.parts[0] for each in around if each.kind == "with"]
        managers = [each for each in managers if not each.holds(node)]
        expects_an_error = any(re.search(r"(?i)raises|suppress", each.text) for each in managers)
        choices = [each for each in around if each.kind == "if" and each.get("alternative")]
        return replace(
            assertion,
            conditional=expects_an_error
            or any(each.kind in ("if", "loop", "case", "try", "function") for each in around)
            or any(end <= node.start for end in exits),
            has_an_alternative=any(
                sum(bool(self.source.syntax.claim(each)) for each in choice.walk()) > 1 for choice in choices
            ),
            managed=bool(managers),
        )

    def _through(self, call: Node, helper: Node, path: tuple[Node, ...]) -> Iterator[Assertion]:
        flaw = self._why_ineffective(call, path[-1])
        for inner in dict.fromkeys(self.within(helper, path)):
            yield replace(inner, text=f"{call.text}: {inner.text}", line=call.line, flaw=flaw or inner.flaw)

    def _judged(self, claim: Claim, node: Node, function: Node) -> Assertion:
        flaw = self._why_ineffective(node, function) or self._why_trivial(claim)
        if not flaw and self._only_when_absent(node):
            flaw = EXISTENCE
        if claim.relation != "fail":
            asks_little = claim.relation == "true" and all(map(_is_weak, claim.operands))
            return Assertion(claim.text, node.line, flaw, asks_little or claim.relation == "weak")
        guards = conditions(node, function)
        return Assertion(f"fails {guards}".strip(), node.line, flaw, guards == "if err != nil")

    def _why_trivial(self, claim: Claim) -> str | None:
        operands, relation = claim.operands, claim.relation
        if relation == "exists":
            return EXISTENCE
        if not operands:
            return None
        if all(map(is_constant, operands)):
            fails = relation == "true" and truth(operands[0]) is False
            return None if fails else CONSTANT
        if relation in ("true", "false") and truth(operands[0]) is (relation == "true"):
            return CONSTANT
        if len(operands) == 2 and compared(operands[0], relation, operands[1]):
            return CONSTANT
        if relation in ("true", "weak"):
            return EXISTENCE if self._asks_existence(operands[0]) else None
        return EXISTENCE if len(operands) == 2 and self._compares_existence(operands, relation) else None

    def _only_when_absent(self, node: Node) -> bool:
        """Whether it stands where an import has just failed, or something was found missing."""
        holder = node.parent.parent if node.parent else None
        if holder and holder.kind == "handler" and holder.parent:
            attempt = holder.parent.get("body")
            return attempt is not None and all(step.kind == "import" for step in attempt.parts)
        condition = holder.get("condition") if holder and holder.kind == "if" else None
        negated = condition.parts[0] if condition and condition.operator == "not" else None
        in_its_body = node.parent is not None and node.parent.role == "consequence"
        return negated is not None and in_its_body and self._asks_existence(negated)

    def _asks_existence(self, node: Node) -> bool:
        if node.kind == "binary" and node.operator in AND:
            return all(self._asks_existence(part) or truth(part) for part in node.parts)
        if node.kind == "binary" and len(node.parts) == 2:
            return self._compares_existence(tuple(node.parts), node.operator)
        if node.callee == "isinstance" and node.arguments:
            return self._is_imported(node.arguments[0])
        if _ASKS_FOR_A_FILE.fullmatch(node.method):
            own = node.names <= {"os", "path", "pathlib", "Path", node.method}
            return own and any(syntax_of(each.value or "") for each in node.find("string"))
        return bool(_ASKS_EXISTENCE.fullmatch(node.callee)) or self._is_imported(node)

    def _compares_existence(self, operands: tuple[Node, ...], relation: str) -> bool:
        left, right = operands
        if relation in DIFFERS:
            return right.kind == "null" and self._is_imported(left)
        if relation == "in":
            return right.callee in ("dir", "vars") or (
                right.dotted.endswith(".__dict__") and right.dotted.partition(".")[0] in self.imported
            )
        if relation in EQUALS and right.kind == "true":
            return left.kind == "call" and self._asks_existence(left)
        names_itself = left.dotted.endswith(".__name__") and self._is_imported(left)
        is_a_function = left.operator == "typeof" and right.value == "function"
        return relation in EQUALS and (names_itself or is_a_function)

    def _is_imported(self, node: Node) -> bool:
        """Whether it names a function or a class of another module; a setting is a value like any other."""
        if node.callee == "getattr" and len(node.arguments) > 1 and node.arguments[1].kind == "string":
            return self._is_imported(node.arguments[0]) and not (node.arguments[1].value or "").isupper()
        first, *rest = node.dotted.split(".")
        plain = node.kind in ("name", "member") and "(" not in node.dotted
        return plain and first in self.imported and not (rest or [first])[-1].isupper()

    def _why_ineffective(self, node: Node, function: Node) -> str | None:
        for step in takewhile(lambda each: each is not function, (node, *node.ancestors())):
            holder = step.parent
            if holder is None:
                break
            if (
                holder.kind == "block"
                and (way_out := self._first_exit(holder))
                and way_out.start < step.start
            ):
                return UNREACHABLE
            if _is_dead_branch(step, holder) or _is_never_called(step, function):
                return UNREACHABLE
            if step.role == "body" and self._swallows(holder):
                return SWALLOWED
        return None

    def _first_exit(self, block: Node) -> Node | None:
        """Return the first statement after which nothing more of the block runs."""
        if block not in self._first_exits:
            self._first_exits[block] = next(filter(self._leaves, block.parts), None)
        return self._first_exits[block]

    def _leaves(self, statement: Node) -> bool:
        condition, then = statement.get("condition"), statement.get("consequence")
        if statement.kind == "if" and condition and then and truth(condition):
            return any(map(self._leaves, then.statements))
        words = self.source.syntax.words
        if words.skips.fullmatch(statement.callee):
            return statement.method not in words.conditional_skips
        return statement.kind in ("return", "continue", "break")

    def _swallows(self, statement: Node) -> bool:
        if statement.kind == "with":
            calls = statement.parts[0].find("call")
            return any(call.method == "suppress" and call.names & _CATCHES_FAILURES for call in calls)
        for handler in (part for part in statement.parts if part.kind == "handler"):
            caught = handler.get("value")
            if caught is None or caught.names & _CATCHES_FAILURES:
                body = handler.parts[-1]
                passes_on = any(body.find("raise")) or any(map(self.source.syntax.claim, body.walk()))
                return not passes_on and not body.names & {"append", "push", "done", "reject"}
        return False


def conditions(node: Node, function: Node) -> str:
    """The conditions under which a statement of this function runs, outermost first."""
    found = []
    for step in takewhile(lambda each: each is not function, (node, *node.ancestors())):
        holder = step.parent
        if holder and holder.kind == "if" and step.role in ("consequence", "alternative"):
            condition = "; ".join(filter(None, (holder.text_of("initializer"), holder.text_of("condition"))))
            found.append(f"{'if' if step.role == 'consequence' else 'unless'} {condition}")
        elif holder and holder.kind == "case":
            found.append(f"in case {holder.parts[0].text}")
    return " ".join(reversed(found))


def _checks_by_name(node: Node, test_handle: str | None) -> bool:
    """Whether it calls a helper that asserts, going by the helper's name or by its first argument."""
    if node.kind != "call" or node.parent is None or node.parent.kind != "block":
        return False
    passes_the_handle = not node.traits and [each.text for each in node.arguments[:1]] == [test_handle]
    bare_expect = node.callee in ("expect", "require")
    return passes_the_handle or (bool(_CHECKS_BY_NAME.match(node.method)) and not bare_expect)


def _is_weak(condition: Node) -> bool:
    operator = condition.operator if condition.kind == "binary" else ""
    if operator in (*AND, *OR):
        return (all if operator in AND else any)(map(_is_weak, condition.parts))
    not_null = operator in DIFFERS and condition.parts[-1].kind == "null"
    compared = condition.parts if operator in (*EQUALS, "in") else []
    types = compared[1:] if compared and compared[0].callee == "type" else []
    types += condition.arguments[1:] if condition.callee == "isinstance" else []
    return not_null or any(map(is_basic_type, types)) or any(map(_is_any_number, compared))


def _is_any_number(node: Node) -> bool:
    """Whether it is an `approx` whose tolerance is at least half of what it expects."""
    if node.method != "approx":
        return False
    numbers = {
        each.text_of("name"): abs(float(value.text))
        for each in node.arguments[::-1]
        if (value := each.assigned if each.kind == "keyword" else each) and _DECIMAL.fullmatch(value.text)
    }
    expected = numbers.get("", 0)
    return expected > 2 and max(numbers.get("rel", 0), numbers.get("abs", 0) / expected) >= 0.5


def _is_dead_branch(step: Node, holder: Node) -> bool:
    condition = holder.get("condition")
    if holder.kind == "if" and condition and step.role in ("consequence", "alternative"):
        return truth(condition) is (step.role == "alternative")
    if holder.kind == "loop" and step.role == "body":
        over = condition or holder.get("right", "value")
        return over is not None and (truth(over) is False or over.text == "range(0)")
    return False


def _is_never_called(step: Node, function: Node) -> bool:
    holder = step.parent
    if step.kind != "function" or holder is None or step.get("name") is None:
        bound = step.kind == "function" and holder is not None and "variable" in holder.traits
        if not bound:
            return False
    elif holder.kind != "block" or (holder.parent and holder.parent.kind == "class"):
        return False
    name = function_name(step)
    return name not in parameters(function) and sum(each.text == name for each in function.find("name")) == 1
