"""`Mutator`, through which a language says how its mistakes are spelled and which code no one tests."""

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar, NamedTuple

from planproof.model.mutation import Operator
from planproof.syntax.node import Node

_NOTHING = re.compile("(?!)")


class Alteration(NamedTuple):
    """Replaces one node. Line breaks that the replacement lacks are added after it."""

    node: Node
    replacement: str
    operator: Operator
    description: str


class Mutator:
    """The defaults suit a language that is written like C."""

    boundaries: ClassVar[Mapping[str, str]] = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
    swaps: ClassVar[Mapping[str, str]] = {
        "+": "-", "-": "+", "*": "/", "/": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "/=", "/=": "*=",
        "&&": "||", "||": "&&",
    }  # fmt: skip
    opposites: ClassVar[Mapping[str, str]] = {"==": "!=", "!=": "=="}
    """Used for a comparison that is no condition, since a condition is negated as a whole."""

    any_value: ClassVar[str | None] = None
    """A true value that equals nothing, where the types let any function return one."""

    logging: ClassVar[re.Pattern[str]] = _NOTHING
    """Matches the whole `Node.callee` of a call that only logs or warns."""
    unreachable: ClassVar[re.Pattern[str]] = _NOTHING
    """Matches the start of the `Node.text` of a statement that marks a place as never reached."""
    messages: ClassVar[re.Pattern[str]] = _NOTHING
    """Matches the whole `Node.callee` of a call whose arguments are an error's message."""
    display_functions: ClassVar[re.Pattern[str]] = _NOTHING
    """Matches the whole name of a function that shows a value to a programmer, such as `__repr__`."""
    environment_checks: ClassVar[re.Pattern[str]] = _NOTHING
    """Is found in the `Node.compact` of a condition that asks for the platform or a version."""

    def negated(self, condition: Node, written: str) -> str | None:
        """The opposite of a condition, or None if it has none, as when it binds a name."""
        return f"(!({written}))"

    def deleted(self, statement: Node, written: str) -> str | None:
        """What stands in for a call, an assignment, a `raise` or a jump. None if it must stay."""
        return None

    def wrong_result(self, value: Node, written: str) -> str | None:
        """Another value of the same type, for a function to return. None if there is none."""
        return {"true": "false", "false": "true"}.get(value.kind)

    def is_exempt(self, node: Node) -> bool:
        """Whether no sensible person tests this node and all below it, for a reason of this language."""
        return False

    def further_alterations(self, node: Node, written: str) -> Iterator[Alteration]:
        """Mistakes in this node that only this language can spell."""
        return iter(())
