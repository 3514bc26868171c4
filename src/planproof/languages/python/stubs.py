"""What stands for the hidden parts of a Python file."""

from planproof.syntax.node import Node
from planproof.syntax.stubs import Stubs

_DECLARE_A_TYPE = ("NewType", "TypeVar", "ParamSpec", "TypeVarTuple", "NamedTuple", "namedtuple", "TypedDict")


class PythonStubs(Stubs):
    no_statement = b"pass"

    def body(self, function: Node) -> bytes:
        return b"..." if function.type == "lambda" else b"raise NotImplementedError"

    def value(self, value: Node, target: Node | None) -> bytes | None:
        if target is None or _is_interface(target):
            return None
        return b", ".join([b"..."] * (len(target.parts) if target.kind == "list" else 1))

    def is_directive(self, comment: Node) -> bool:
        return comment.type == "line_continuation"


def _is_interface(target: Node) -> bool:
    """Whether the name is `__all__` or that of a type, so that its value says nothing of behaviour."""
    value = target.parent.assigned if target.parent else None
    if value is None or target.kind != "name":
        return False
    is_named_as_a_type = target.text[0].isupper() and not target.text.isupper()
    is_alias = is_named_as_a_type and value.kind in ("name", "member", "index", "binary")
    declares_a_type = value.method in _DECLARE_A_TYPE or (is_alias and not any(value.find("number", "call")))
    return target.text == "__all__" or declares_a_type
