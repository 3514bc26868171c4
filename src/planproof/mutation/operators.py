"""Makes the ordinary mistakes in some lines of a file."""

from collections.abc import Collection, Iterator

from planproof.model.mutation import Mutant
from planproof.mutation.exemptions import is_exempt
from planproof.mutation.mutator import Alteration, Mutator
from planproof.syntax.code import results, ternary
from planproof.syntax.node import Node
from planproof.syntax.source import Source

_DELETABLE = ("call", "await", "assign", "update", "raise", "break", "continue")


def mutants_in(path: str, source: Source, lines: Collection[int], mutator: Mutator) -> list[Mutant]:
    """Return every mutant of these lines, in source order."""
    finder = _Finder(source, mutator)
    return [
        _mutant(path, source.data, alteration)
        for node in finder.nodes(source.root, lines)
        for alteration in finder.alterations(node)
        if _is_changed(alteration.node, lines)
    ]


def _is_changed(node: Node, lines: Collection[int]) -> bool:
    """Whether one of the lines is the node's own, and not part of a block inside it."""
    own = (each for each in node.walk(stop=("block",)) if each.kind != "block" and not each.children)
    return node.line in lines or any(each.line in lines for each in own)


class _Finder:
    def __init__(self, source: Source, mutator: Mutator) -> None:
        self._source, self._mutator = source, mutator
        self._results: set[Node] = set()

    def nodes(self, node: Node, lines: Collection[int], *, in_body: bool = False) -> Iterator[Node]:
        """The nodes in functions' bodies that touch the lines, and are neither exempt nor test code."""
        if not any(line in lines for line in range(node.line, node.last_line + 1)):
            return
        if is_exempt(node, self._mutator) or self._source.syntax.is_inline_test(node):
            return
        if in_body:
            yield node
        body = node.get("body") if node.kind == "function" else None
        if body:
            self._results.update(results(body))
        for part in node.parts:
            yield from self.nodes(part, lines, in_body=in_body or part is body)

    def alterations(self, node: Node) -> Iterator[Alteration]:
        mutator = self._mutator
        written = self._source.data[node.start : node.end].decode(errors="replace")
        if _is_condition(node) and (opposite := mutator.negated(node, written)):
            yield Alteration(node, opposite, "negate", "the condition was negated")
        if node.kind in ("binary", "update"):
            yield from self._operators(node)
        if node in self._results:
            if (other := mutator.wrong_result(node, written)) is not None:
                yield Alteration(node, other, "result", f"the result became `{other}`")
        elif (
            node.kind in _DELETABLE
            and node.statement is node
            and (nothing := mutator.deleted(node, written)) is not None
        ):
            yield Alteration(node, nothing, "delete", "the statement was removed")
        yield from mutator.further_alterations(node, written)

    def _operators(self, node: Node) -> Iterator[Alteration]:
        mutator = self._mutator
        swaps = mutator.swaps if _is_condition(node) else {**mutator.swaps, **mutator.opposites}
        on_text = any(part.kind == "string" for part in node.parts)
        for token in node.children:
            old = token.text if token.kind == "token" else ""
            if new := mutator.boundaries.get(old):
                yield Alteration(token, new, "boundary", f"`{old}` became `{new}`")
            elif (new := swaps.get(old)) and not (on_text and old in ("+", "+=", "*", "%")):
                yield Alteration(token, new, "operator", f"`{old}` became `{new}`")


def _is_condition(node: Node) -> bool:
    parent = node.parent
    if parent is None or node.kind in ("true", "false"):
        return False
    if parent.kind == "ternary":
        return ternary(parent)[0] is node
    return node.role == "condition" and parent.kind in ("if", "loop")


def _mutant(path: str, data: bytes, alteration: Alteration) -> Mutant:
    node, replacement, operator, description = alteration
    replacement += "\n" * (data.count(b"\n", node.start, node.end) - replacement.count("\n"))
    return Mutant(path, node.line, node.start, node.end, replacement, operator, description, _heading(node))


def _heading(node: Node) -> tuple[int, int]:
    """The lines of the node's statement, without the blocks that the statement holds."""
    statement = next(
        each
        for each in (node, *node.ancestors())
        if each.parent is None or each.parent.kind == "block" or each.kind == "if"
    )
    inner = (each for each in statement.find("block") if each.start >= node.end)
    block = next(inner, None)
    before = [each.last_line for each in statement.children if block and each.end <= block.start]
    return statement.line, max(node.last_line, *before, 0) if block else statement.last_line
