"""The ordinary mistakes in Rust, and the Rust code that no one tests."""

import re
from collections.abc import Iterator

from planproof.mutation.mutator import Alteration, Mutator
from planproof.syntax.node import Node

_INTEGER = re.compile(r"[iu](8|16|32|64|128|size)")
_HAS_EMPTY_VALUE = re.compile(
    r"&('\w+)?(str|\[[^;]*\])|Cow<('\w+,)?str>"
    r"|(\w+::)*(String|OsString|PathBuf|Duration|(Vec|VecDeque|(Hash|BTree)(Map|Set))<.*>)"
)
_CAPACITY = ("with_capacity", "reserve", "reserve_exact", "shrink_to_fit")


class RustMutator(Mutator):
    logging = re.compile(r"(\w+\.)*(trace|debug|info|warn|error|log|event|eprintln|eprint|dbg)!")
    unreachable = re.compile(
        r"(\w+::)*((unreachable|unimplemented|todo|(debug_)?assert\w*)!|unreachable_unchecked)"
    )
    messages = re.compile(r"(.*\.)?((panic|bail|anyhow)!|expect|context|with_context)")
    display_functions = re.compile(r"expecting|description|size_hint")
    environment_checks = re.compile(r"\bcfg!")

    def negated(self, condition: Node, written: str) -> str | None:
        return None if condition.type in ("let_condition", "let_chain") else f"!({written})"

    def deleted(self, statement: Node, written: str) -> str | None:
        if statement.type == "let_declaration" or statement.method == "drop" or _gives_a_value(statement):
            return None
        return None if _jumps(statement) and not _is_guarded(statement) else "()"

    def wrong_result(self, value: Node, written: str) -> str | None:
        function = value.enclosing("function")
        if function is None or _jumps(value) or value.kind == "loop" or value.type == "let_declaration":
            return None
        type_ = function.get("return_type")
        if type_ is None and function.type == "function_item":
            return "()" if value.kind in ("call", "assign", "update") else None
        # Where no other value can be spelled, this still tells whether a test comes here.
        unwritten = "todo!()" if type_ and value.compact != "Ok(())" else None
        return _other_value(value, written, type_) or unwritten

    def is_exempt(self, node: Node) -> bool:
        if node.type == "impl_item":
            trait = node.text_of("trait").rpartition("::")[2].strip()
            return trait == "Debug" or (trait in ("Display", "Error") and "Err" in node.text_of("type"))
        if node.type == "function_item":
            return node.text_of("name") == "main"
        return (
            node.type in ("const_item", "static_item", "const_block", "type_arguments")
            or node.role == "length"
            or node.method in _CAPACITY
            or _only_passes_an_error_on(node)
        )

    def further_alterations(self, node: Node, written: str) -> Iterator[Alteration]:
        outer = node.parent.type if node.parent else ""
        has_no_result = node.type == "try_expression" or (node.kind == "return" and not node.parts)
        if has_no_result and outer == "block" and self.deleted(node, written):
            yield Alteration(node, "()", "delete", "the statement was removed")
        is_guard = outer == "match_pattern" and node.role == "condition"
        if is_guard and (opposite := self.negated(node, written)):
            yield Alteration(node, opposite, "negate", "the condition was negated")
        if outer == "index_expression" and node.type == "range_expression" and len(node.parts) == 2:
            token = node.children[1]
            other = "..=" if token.text == ".." else ".."
            yield Alteration(token, other, "boundary", f"`{token.text}` became `{other}`")


def _jumps(node: Node) -> bool:
    return node.kind in ("break", "continue", "return") or node.method in ("panic!", "bail!", "exit")


def _gives_a_value(statement: Node) -> bool:
    is_last = statement.parent is not None and statement is statement.parent.children[-1]
    return is_last and statement.kind not in ("assign", "update") and not _jumps(statement)


def _is_guarded(statement: Node) -> bool:
    """Whether it is in an `if` without an `else`, whose block has no value to give if it does not jump."""
    guard = statement.parent.parent if statement.parent else None
    return guard is not None and guard.kind == "if" and guard.get("alternative") is None


def _other_value(value: Node, written: str, type_: Node | None) -> str | None:
    """Return another value of the type, where the type's name is enough to make one."""
    if value.kind in ("true", "false"):
        return "false" if value.kind == "true" else "true"
    if type_ is None:
        return None
    name = type_.compact
    if name == "bool":
        return f"!({written})"
    if _INTEGER.fullmatch(name):
        return "1" if value.text == "0" else "0"
    if name in ("f32", "f64"):
        return "1.0" if value.text == "0.0" else "0.0"
    if re.match(r"(\w+::)*Option<", name):
        return None if value.text == "None" else "None"
    if _HAS_EMPTY_VALUE.fullmatch(name):
        return None if _is_empty(value) else "Default::default()"
    return _other_result(value, written, type_) if re.match(r"(\w+::)*Result\b", name) else None


def _other_result(value: Node, written: str, type_: Node) -> str | None:
    arguments = type_.get("type_arguments")
    success = arguments.parts[0] if arguments else None
    if success is None or success.compact == "()":
        return None if value.callee == "Ok" else "Ok(())"
    if value.callee == "Ok" and value.arguments:
        inner = value.arguments[0]
        text = written.encode()[inner.start - value.start : inner.end - value.start].decode()
        other = _other_value(inner, text, success)
    else:
        other = "false" if success.compact == "bool" else _other_value(value, written, success)
    return other and f"Ok({other})"


def _is_empty(value: Node) -> bool:
    return value.compact in ('""', "&[]", "vec![]") or (
        value.method in ("new", "default") and not value.arguments
    )


def _only_passes_an_error_on(node: Node) -> bool:
    """Whether it is an arm such as `Err(e) => return Err(e.into())`, which is a `?` written out."""
    caught = (
        re.fullmatch(r"Err\((\w+)\)", node.text_of("pattern").replace(" ", ""))
        if node.kind == "case"
        else None
    )
    given = node.get("value")
    return bool(
        caught and given and re.match(r"\{?(return)?Err\(", given.compact) and caught[1] in given.names
    )
