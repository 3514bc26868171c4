"""Tells the code that no sensible person tests, by its structure."""

from planproof.mutation.mutator import Mutator
from planproof.syntax.interface import function_name
from planproof.syntax.node import Node


def is_exempt(node: Node, mutator: Mutator) -> bool:
    """Whether to make no mutant in this node or below it."""
    if mutator.is_exempt(node) or _is_remark(node, mutator):
        return True
    if node.kind == "function":
        return bool(mutator.display_functions.fullmatch(function_name(node)))
    if node.kind == "if":
        condition = node.get("condition")
        return bool(condition and mutator.environment_checks.search(condition.compact))
    return is_message(node, mutator)


def _is_remark(node: Node, mutator: Mutator) -> bool:
    """Whether it only logs or marks a place as unreachable, or is a branch that holds nothing else."""
    if node.kind == "call" and mutator.logging.fullmatch(node.callee):
        return True
    if node.kind in ("call", "raise") and mutator.unreachable.match(node.text):
        return True
    if node.kind in ("if", "else", "block"):
        inner = [part for part in node.parts if part.role not in ("condition", "initializer")]
        return bool(inner) and all(_is_remark(part, mutator) for part in inner)
    return False


def is_message(node: Node, mutator: Mutator) -> bool:
    parent = node.parent
    if parent is None:
        return False
    return parent.kind == "raise" or (
        node.kind == "arguments" and bool(mutator.messages.fullmatch(parent.callee))
    )
