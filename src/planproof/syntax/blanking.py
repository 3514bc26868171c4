"""Empties the new and changed functions of a file, to see whether any test notices."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from planproof.syntax.constants import truth
from planproof.syntax.interface import Edit, Vocabulary, applied, function_name, inner_functions
from planproof.syntax.node import Node
from planproof.syntax.source import Source, parse


@dataclass(frozen=True)
class Function:
    name: str
    """With its class or receiver, such as `Cart.total`."""
    line: int
    last_line: int


@dataclass(frozen=True)
class Blanked:
    content: bytes
    """The new file, line for line, in which each of `functions` returns a neutral value at once."""
    functions: tuple[Function, ...]


def blanked(path: str, old: bytes | None, new: bytes | None, *, truthy: bool = False) -> Blanked | None:
    """Blank the new and changed functions. None when the new version is missing or cannot be parsed.

    Inline tests stay, as do functions that run while the file loads or whose type has no neutral value.
    With `truthy`, the functions that can return a true value always do, and the others are left as they are.
    """
    source = parse(path, new)
    if source is None:
        return None
    before = parse(path, old, tolerant=True)
    old_functions = _functions(before.root, before) if before else ()
    unchanged = {(_qualified(each), each.text) for each in old_functions}
    loading = _run_while_loading(source)
    edits: list[Edit] = []
    functions: list[Function] = []
    for function in _functions(source.root, source):
        if function in loading or (_qualified(function), function.text) in unchanged:
            continue
        emptying = source.syntax.blank(function, source.data) or []
        if truthy:
            swap = source.syntax.truthy if _can_be_truthy(function) else None
            emptying = [replace(each, text=each.text.replace(*swap)) for each in emptying] if swap else []
        if emptying:
            functions.append(Function(_qualified(function), function.line, function.last_line))
            edits += emptying
    return Blanked(applied(edits, source.data), tuple(functions))


def _can_be_truthy(function: Node) -> bool:
    body = function.get("body") or function
    given = [each.parts[0] for each in body.find("return", stop=("function",)) if each.parts]
    given += [body] if body.kind != "block" else []
    return any(truth(each) is not False for each in given)


def _functions(scope: Node, source: Source) -> Iterator[Node]:
    """The outermost functions; but of one that only wraps others, as a decorator does, the inner ones."""
    for function in inner_functions(scope):
        if not function.get("body"):
            continue
        if any(map(source.syntax.is_inline_test, (function, *function.ancestors()))):
            continue
        if source.syntax.is_wrapper(function):
            yield from _functions(function, source)
        else:
            yield function


def _run_while_loading(source: Source) -> set[Node]:
    """The functions that the file's top level calls or decorates with, and those that they call."""
    words = source.syntax.words
    named: dict[str, list[Node]] = {}
    for function in source.root.find("function", stop=("function",)):
        name, owner = function_name(function), function.enclosing("class")
        called_as = owner.text_of("name") if owner and name in words.constructors else name
        named.setdefault(called_as, []).append(function)
    reached: set[Node] = set()
    pending = [source.root, *(function for name in words.run_on_load for function in named.get(name, []))]
    while pending:
        for name in _called(pending.pop(), words):
            found = [function for function in named.get(name, []) if name and function not in reached]
            reached.update(found)
            pending += found
    return reached


def _called(scope: Node, words: Vocabulary) -> Iterator[str]:
    for node in scope.walk(stop=("function",)):
        if node.kind not in ("call", "decorator") or words.is_under_main_guard(node):
            continue
        owner, _, name = node.parts[0].dotted.rpartition(".")
        if not owner or owner in ("self", "cls", "this") or owner[0].isupper() or node.kind == "decorator":
            yield name


def _qualified(function: Node) -> str:
    owners = [each for each in function.ancestors() if each.kind in ("class", "function")]
    names = [each.text_of("name", "type") for each in reversed(owners)]
    receiver = function.text_of("receiver").strip("()").replace("*", " ").split()[1:2]
    return ".".join(filter(None, (*receiver, *names, function_name(function) or "<anonymous>")))
