"""Empties the new and changed functions of a file, to see whether any test notices."""

from collections.abc import Iterator
from dataclasses import dataclass

from planproof.syntax.constants import truth
from planproof.syntax.language import Edit, function_name
from planproof.syntax.node import Node
from planproof.syntax.source import Source, parse

_RUN_AS_A_PROGRAM = ("__name__", "require.main", "import.meta", "process.argv")
_CONSTRUCTORS = ("__init__", "__post_init__", "constructor")


@dataclass(frozen=True)
class Function:
    name: str
    """With its class or receiver, such as `Cart.total`."""
    line: int
    last_line: int
    body_line: int
    """The line of its first statement."""


@dataclass(frozen=True)
class Blanked:
    content: bytes
    """The new file, line for line, in which each of `functions` returns a neutral value at once."""
    functions: tuple[Function, ...]
    left: tuple[Function, ...]
    """New or changed but not blanked: it runs while the file loads, or its type has no neutral value."""


def blanked(path: str, old: bytes | None, new: bytes | None, *, truthy: bool = False) -> Blanked | None:
    """Inline tests stay as they are. None when the new version is missing, unsupported or does not parse.

    With `truthy`, the functions that can return a true value always do, and the others are left as they are.
    """
    source = parse(path, new)
    if source is None:
        return None
    before = parse(path, old, tolerant=True)
    unchanged = (
        {(_qualified(each), each.text) for each in _functions(before.root, before)} if before else set()
    )
    loading = _run_while_loading(source)
    edits: list[Edit] = []
    functions: list[Function] = []
    left: list[Function] = []
    for function in _functions(source.root, source):
        if (_qualified(function), function.text) in unchanged:
            continue
        emptying = None if function in loading else source.language.blank(function, source.data)
        if truthy and emptying:
            emptying = source.language.made_truthy(emptying) if _can_be_truthy(function) else []
        if emptying is None:
            left.append(_described(function))
        elif emptying:
            functions.append(_described(function))
            edits += emptying
    return Blanked(applied(edits, source.data), tuple(functions), tuple(left))


def _can_be_truthy(function: Node) -> bool:
    body = function.get("body") or function
    given = [each.parts[0] for each in body.find("return", stop=("function",)) if each.parts]
    given += [body] if body.kind != "block" else []
    return any(truth(each) is not False for each in given)


def _functions(scope: Node, source: Source) -> Iterator[Node]:
    """The outermost functions; but of one that only wraps others, as a decorator does, the inner ones."""
    for function in scope.find("function", stop=("function",)):
        if function is scope or not function.get("body"):
            continue
        if any(map(source.language.is_inline_test, (function, *function.ancestors()))):
            continue
        if _wraps_others(function):
            yield from _functions(function, source)
        else:
            yield function


def _wraps_others(function: Node) -> bool:
    inner = [each for each in function.find("function", stop=("function",)) if each is not function]
    if function.type != "function_definition":
        return bool(inner) and not function_name(function) and _is_module_wrapper(function)
    names = {function_name(each) for each in inner if each.type == "function_definition"}
    last = function.parts[-1].parts[-1:]
    if not last or last[0].kind != "return" or not last[0].parts:
        return False
    result = last[0].parts[0]
    wrapped = result.arguments if result.method in ("cast", "update_wrapper") else [result]
    return any(each.text in names for each in wrapped)


def _is_module_wrapper(function: Node) -> bool:
    call = function.enclosing("call")
    return call is not None and (
        call.callee == "define" or call.parts[0].kind == "function" or "?" in call.callee
    )


def _run_while_loading(source: Source) -> set[Node]:
    """The functions that the file's top level calls or decorates with, and those that they call."""
    named: dict[str, list[Node]] = {}
    for function in source.root.find("function", stop=("function",)):
        name, owner = function_name(function), function.enclosing("class")
        named.setdefault(owner.text_of("name") if owner and name in _CONSTRUCTORS else name, []).append(
            function
        )
    reached: set[Node] = set()
    pending = [source.root, *named.get("init", [])] if source.language.name == "go" else [source.root]
    while pending:
        for name in _called(pending.pop()):
            found = [function for function in named.get(name, []) if name and function not in reached]
            reached.update(found)
            pending += found
    return reached


def _called(scope: Node) -> Iterator[str]:
    for node in scope.walk(stop=("function",)):
        if node.kind != "call" and node.type != "decorator":
            continue
        guards = [
            each.text_of("condition").replace(" ", "") for each in node.ancestors() if each.kind == "if"
        ]
        if any(sign in guard for guard in guards for sign in _RUN_AS_A_PROGRAM):
            continue
        owner, _, name = node.parts[0].dotted.rpartition(".")
        if not owner or owner in ("self", "cls", "this") or owner[0].isupper() or node.type == "decorator":
            yield name


def _qualified(function: Node) -> str:
    owners = [each for each in function.ancestors() if each.kind in ("class", "function")]
    names = [each.text_of("name", "type") for each in reversed(owners)]
    receiver = function.text_of("receiver").strip("()").replace("*", " ").split()[1:2]
    return ".".join(filter(None, (*receiver, *names, function_name(function) or "<anonymous>")))


def _described(function: Node) -> Function:
    body = function.get("body") or function
    first = next((each for each in body.statements if each.kind != "string"), body)
    return Function(_qualified(function), function.line, function.last_line, first.line)


def applied(edits: list[Edit], data: bytes) -> bytes:
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: edit.start):
        pieces += [data[position : edit.start], edit.text]
        position = edit.end
    return b"".join([*pieces, data[position:]])
