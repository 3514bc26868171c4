"""The names that a file defines and uses."""

from collections.abc import Iterator
from functools import lru_cache

from planproof.syntax.interface import function_name, parameters
from planproof.syntax.node import Kind, Node
from planproof.syntax.source import parse


@lru_cache(maxsize=1024)
def defined_in(
    path: str, content: bytes | None, kinds: tuple[Kind, ...] = ("function", "class", "assign")
) -> frozenset[str]:
    """The names of a file's functions and classes; with `assign`, also parameters, fields and constants."""
    source = parse(path, content)
    names = set()
    for node in source.root.find(*kinds) if source else ():
        if node.kind != "assign":
            names |= {function_name(node), *(parameters(node) if "assign" in kinds else ())}
        elif node.target and (node.target.kind == "member" or not node.enclosing("function")):
            names.add(node.target.dotted.rpartition(".")[2])
    return frozenset(names - {"", "?"})


def references(root: Node) -> Iterator[Node]:
    """The names in a file, and the strings that name something to patch."""
    for node in root.find("name", "string"):
        call = node.parent.parent if node.parent and node.parent.kind == "arguments" else None
        if node.kind == "name" or (call and call.method in ("patch", "object", "setattr", "spyOn")):
            yield node
