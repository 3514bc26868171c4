"""What stands for the hidden parts of a JavaScript or TypeScript file."""

from planproof.syntax.node import Node
from planproof.syntax.stubs import Stubs

_HOLDERS = ("map", "pair", "call", "arguments", "cast")


class NodeStubs(Stubs):
    def __init__(self, nothing: bytes) -> None:
        self._nothing = nothing

    def body(self, function: Node) -> bytes:
        return b'{ throw new Error("hidden"); }'

    def value(self, value: Node, target: Node | None) -> bytes | None:
        if _names_a_part(value) or _is_required(value):
            return None
        is_exported = target is None or target.dotted.partition(".")[0] in ("module", "exports")
        if value.kind == "pair" or (is_exported and value.kind in ("name", "map")):
            return None
        # Such an object or call is how functions are exported, and each of them is reduced in its turn.
        holds_functions = value.kind in _HOLDERS and any(value.find("function"))
        return None if holds_functions and not _is_computed(value) else self._nothing


def _names_a_part(node: Node) -> bool:
    """Whether it is a key, a type or what is called, and so is no value that could be replaced."""
    if node.type == "shorthand_property_identifier":
        return True
    for each in (node, *node.ancestors()):
        is_type = each.parent and each.parent.kind == "cast" and each is not each.parent.parts[0]
        if is_type or each.role in ("key", "function", "constructor", "type_arguments"):
            return True
        if each.kind in ("assign", "export", "block"):
            break
    return False


def _is_required(node: Node) -> bool:
    """Whether it is `require("a")`, a member of that, or a part of either."""
    around = (each for each in (node, *node.ancestors()) if each.kind in ("call", "member"))
    return any(each.dotted.startswith("require()") and each.dotted.count("(") == 1 for each in around)


def _is_computed(value: Node) -> bool:
    """Whether it calls a method of data, as `[1, 2].map(f)` does, where a wrapper is called by its name."""
    return value.kind == "call" and value.parts[0].kind != "function" and bool(set(value.callee) & set("?("))
