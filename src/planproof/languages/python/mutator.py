"""How mistakes are spelled in Python, and which Python code no one tests."""

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from planproof.mutation.mutator import Alteration, Mutator
from planproof.syntax.node import Node

_IMPORT_ERRORS = {"ImportError", "ModuleNotFoundError"}


class PythonMutator(Mutator):
    swaps: ClassVar[Mapping[str, str]] = {
        "+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "//", "+=": "-=", "-=": "+=", "*=": "/=",
        "/=": "*=", "//=": "*=", "and": "or", "or": "and",
    }  # fmt: skip
    opposites: ClassVar[Mapping[str, str]] = {
        "==": "!=", "!=": "==", "is": "is not", "is not": "is", "in": "not in", "not in": "in",
    }  # fmt: skip
    any_value = "object()"
    logging = re.compile(
        r"(?i)(.*[._])?(log|logger|logging|getLogger\(\))\."
        r"(debug|info|warn|warning|error|exception|critical|log)|(warnings\.)?warn"
    )
    unreachable = re.compile(r"raise \(?(AssertionError|NotImplementedError)\b|(\w+\.)?assert_never\(")
    display_functions = re.compile(r"__(repr|rich_repr|dir|del)__|_repr_\w+_")
    environment_checks = re.compile(
        r"TYPE_CHECKING|\bsys\.(version_info|platform|implementation)|\bos\.name\b|\bplatform\.\w+\(|__name__=="
    )

    def negated(self, condition: Node, written: str) -> str | None:
        return f"(not ({written}))"

    def deleted(self, statement: Node, written: str) -> str | None:
        declares_only = statement.kind == "assign" and statement.assigned is None
        return None if declares_only or any(statement.find("yield")) else "pass"

    def wrong_result(self, value: Node, written: str) -> str | None:
        if value.kind == "null" or value.text == "NotImplemented" or any(value.find("yield")):
            return None
        return {"true": "False", "false": "True"}.get(value.kind, "None")

    def is_exempt(self, node: Node) -> bool:
        if node.kind == "handler":
            return any(part.names & _IMPORT_ERRORS for part in node.parts if part.kind != "block")
        return node.type == "assert_statement" or node.role in ("type", "return_type")

    def further_alterations(self, node: Node, written: str) -> Iterator[Alteration]:
        if node.type == "if_clause" and node.parts:  # the filter of a comprehension
            yield Alteration(
                node, f"if not ({written.removeprefix('if')})", "negate", "the filter was negated"
            )
        elif node.type == "delete_statement" and any(node.find("index", "member")):
            yield Alteration(node, "pass", "delete", "the statement was removed")
