"""What stands for the hidden parts of a Rust file."""

from planproof.syntax.node import Node
from planproof.syntax.stubs import Stubs

_ZEROS = {"&str": b'""', "&'staticstr": b'""', "bool": b"false", "char": b"' '", "f32": b"0.0", "f64": b"0.0"}


class RustStubs(Stubs):
    def body(self, function: Node) -> bytes:
        return b"{ unimplemented!() }"

    def value(self, value: Node, target: Node | None) -> bytes | None:
        # A constant is evaluated even if nothing uses it, so it compiles only with a value of its type.
        declared = value.parent.text_of("type").replace(" ", "") if value.parent else ""
        if declared[:1] in ("i", "u") and (declared[1:].isdigit() or declared[1:] == "size"):
            return b"0 /* hidden */"
        is_slice = declared.startswith(("&[", "&'static[")) and ";" not in declared
        return (b"&[]" if is_slice else _ZEROS.get(declared, b"unimplemented!()")) + b" /* hidden */"

    def is_code(self, statement: Node) -> bool:
        return statement.type == "macro_definition" or super().is_code(statement)
