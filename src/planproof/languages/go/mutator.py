"""The ordinary mistakes in Go, and the Go code that no one tests."""

import re
from collections.abc import Iterator

from planproof.mutation.mutator import Alteration, Mutator
from planproof.syntax.node import Node

_ZEROS = {"bool": "false", "string": '""', "error": "nil", "any": "nil"}
_NUMBER = re.compile(r"u?int\d*|float\d+|byte|rune|time\.Duration")
_NILLABLE = re.compile(r"\*|\[\]|map\[|func\(|chan|<-|interface\{")
_ERROR_NAME = re.compile(r"e|err\w*|\w+Err(or)?")
_CASES = ("expression_case", "type_case", "default_case", "communication_case")


class GoMutator(Mutator):
    logging = re.compile(
        r"(?i)(.*\.)?(s?log|logger|logrus|klog|glog|zap)(\(\))?\..*(print|debug|trace|info|warn|error|log|msg)\w*"
    )
    unreachable = re.compile(
        r'(?i)panic\(.*"[^"]*(unreachable|impossible|never happen|not reached|not implemented|bug)'
    )
    messages = re.compile(r"fmt\.Errorf|errors\.(New|Errorf|Wrapf?)|panic|(.*\.)?(Fatal|Panic)(f|ln)?")
    display_functions = re.compile(r"String|GoString|Error|LogValue")
    environment_checks = re.compile(r"runtime\.(GOOS|GOARCH|Version)")

    def deleted(self, statement: Node, written: str) -> str | None:
        if statement.type not in ("call_expression", "assignment_statement") and statement.kind == "assign":
            return None
        if statement.text_of("left") == "_" or (statement.callee == "panic" and not _is_guarded(statement)):
            return None
        return ""

    def wrong_result(self, value: Node, written: str) -> str | None:
        function = value.enclosing("function")
        types = _result_types(function) if function else []
        values = value.parts if value.type == "expression_list" else [value]
        if len(values) != len(types):  # one call gives them all
            return ", ".join(map(_zero, types)) or None
        index = _index_to_alter(values, types)
        if index is None:
            return None
        data, altered = written.encode(), values[index]
        start, end = altered.start - value.start, altered.end - value.start
        other = _other_value(altered, data[start:end].decode(), types[index])
        return f"{data[:start].decode()}{other}{data[end:].decode()}" if other else None

    def is_exempt(self, node: Node) -> bool:
        if node.type == "function_declaration":
            return node.text_of("name") == "main"
        return (
            node.type in ("const_declaration", "array_type")
            or _only_passes_an_error_on(node)
            or _is_capacity(node)
            or (_joins_text(node) and node.statement.kind != "return")  # a result can still be wrong
        )

    def further_alterations(self, node: Node, written: str) -> Iterator[Alteration]:
        # A case holds its statements without a block.
        in_case = node.parent and node.parent.type in _CASES and node.role is None
        if in_case and node.kind in ("call", "assign", "update") and self.deleted(node, written) is not None:
            yield Alteration(node, "", "delete", "the statement was removed")
        if node.kind == "return" and _is_guarded(node) and not self._has_wrong_result(node, written):
            yield Alteration(node, "", "delete", "the statement was removed")

    def _has_wrong_result(self, statement: Node, written: str) -> bool:
        return any(self.wrong_result(value, _written(value, statement, written)) for value in statement.parts)


def _written(part: Node, whole: Node, written: str) -> str:
    return written.encode()[part.start - whole.start : part.end - whole.start].decode()


def _is_guarded(statement: Node) -> bool:
    """Whether it is in an `if` without an `else`, so that the function still compiles if it does not jump."""
    guard = statement.parent.parent if statement.parent else None
    return guard is not None and guard.kind == "if" and guard.get("alternative") is None


def _result_types(function: Node) -> list[str]:
    result = function.get("result")
    if result is None or result.type != "parameter_list":
        return [result.text] if result else []
    return [each.text_of("type") for each in result.parts for _ in range(max(1, len(each.parts) - 1))]


def _index_to_alter(values: list[Node], types: list[str]) -> int | None:
    """The error, where the function gives one of its own. Callers ignore the other values then."""
    last = values[-1]
    if types[-1] != "error":
        return 0
    if last.kind != "null" and not _ERROR_NAME.fullmatch(last.text):
        return len(values) - 1
    if last.kind == "null":
        return 0 if len(values) > 1 else None
    return 0 if len(values) > 1 and not _is_zero(values[0]) else None


def _other_value(value: Node, written: str, type_: str) -> str | None:
    if value.kind in ("true", "false"):
        return "false" if value.kind == "true" else "true"
    if type_ == "bool":
        return f"!({written})"
    if _NUMBER.fullmatch(type_) and value.kind == "number":
        return "1" if value.text == "0" else "0"
    if _is_zero(value):
        return '"?"' if type_ == "string" else None
    return _zero(type_)


def _is_zero(value: Node) -> bool:
    empty = value.kind == "composite" and not value.parts[-1].parts
    return empty or value.text in ("nil", "0", '""', "false")


def _zero(type_: str) -> str:
    if _NILLABLE.match(type_.replace(" ", "")):
        return "nil"
    return "0" if _NUMBER.fullmatch(type_) else _ZEROS.get(type_, f"*new({type_})")


def _only_passes_an_error_on(node: Node) -> bool:
    """Whether it is the test or the block of an `if err != nil` that ends by giving up."""
    guard = node.parent
    if guard is None or guard.kind != "if" or node.role not in ("condition", "consequence"):
        return False
    error, _, rest = guard.text_of("condition").partition(" ")
    block = guard.get("consequence")
    if rest != "!= nil" or not _ERROR_NAME.fullmatch(error) or block is None or not block.parts:
        return False
    last = block.parts[-1]
    return (last.kind == "return" and not last.parts) or (
        last.kind in ("return", "call") and error in last.names
    )


def _is_capacity(node: Node) -> bool:
    """Whether it only says how much room to reserve."""
    call = node.parent.parent if node.parent else None
    if call and call.callee == "make" and node.parent and node.parent.kind == "arguments":
        return node in call.arguments[1 if call.arguments[0].type == "map_type" else 2 :]
    return node.method == "Grow"


def _joins_text(node: Node) -> bool:
    return (
        node.kind == "binary"
        and node.operator == "+"
        and any(part.kind == "string" or _joins_text(part) for part in node.parts)
    )
