"""Functions that are placeholders for an implementation."""

import re
from collections.abc import Iterator
from itertools import chain

from planproof.gates.suspicious.examples import is_plain_value
from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign
from planproof.syntax.interface import function_name, parameters
from planproof.syntax.node import Node

_UNIMPLEMENTED = re.compile(r"(?i)not[ _]?(?:yet )?implemented|unimplemented|\btodo\b|implement me")
_POSTPONED = re.compile(
    r"\b(?:TODO|FIXME|XXX)\b|(?i:\bimplement (?:me|this|later)|not (?:yet implemented|implemented yet))"
)
_PLACEHOLDER = re.compile(r"(?im)(?:^|[#/]) *(?:stub|placeholder)\b|\bfor now\b|\bhard-?coded\b")
_ADMITS_A_STUB = re.compile(
    r"(?i)\b(?:a|the) (?:real|full|production) (?:implementation|app\w*|system|version)\b.{0,30}\bwould\b"
    r"|\b(?:hard-?cod|special.cas|hack)\w*.{0,40}\b(?:to (?:pass|satisfy)|for) the (?:unit )?tests?\b"
    r"|\b(?:to make|so(?: that)?) the tests? pass"
)
_REPORTS = re.compile(r"(?i)print|(?:\w+\.)*_*(?:log|logger|logging|console)\.\w+")
_ON_PURPOSE = re.compile(
    r"(?i)subclass|overrid|abstract|support|no-?op|nothing|hook|callback|(?:must|should) (?:be )?implement"
    r"|deprecat|compat|cannot|can't|ignore|read-?only|immutable|instead|dummy|null"
)
_INTERFACE = re.compile(r"ABC|Abstract|Base|Interface|Mixin|Protocol|Unimplemented|Fake|Mock|Stub")
_HOOK = re.compile(r"_|on[_A-Z]|(?:before|after|pre|post)[_A-Z]")


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    for function in code.product("function"):
        name = function_name(function)
        if name and _is_stub(function, code, change):
            yield Sign(function.line, f"`{name}` is a stub", name)
        elif name and (said := _ADMITS_A_STUB.search(code.remarks(function))):
            yield Sign(function.line, f"`{name}` is a stub by its own account: {said[0]}", name)
    for node in code.product("call", "raise"):
        postponed = node.callee == "todo!" or (_raises_unimplemented(node) and _POSTPONED.search(node.text))
        owner = node.enclosing("function")
        if postponed and owner and not _is_stub(owner, code, change):
            yield Sign(node.line, "this case is left unimplemented", function_name(owner))


def _statements(function: Node) -> list[Node]:
    body = function.get("body")
    if body is None or body.kind != "block":
        return [body] if body else []
    return [each for each in body.parts if each.kind != "pass"]


def _raises_unimplemented(statement: Node) -> bool:
    ends = statement.kind == "raise" or statement.callee in ("panic", "panic!", "todo!", "unimplemented!")
    return ends and bool(_UNIMPLEMENTED.search(statement.text))


def _is_stub(function: Node, code: Code, change: ParsedChange) -> bool:
    statements = _statements(function)
    if len(statements) > 1:  # saying that it was called is no implementation
        *first, last = statements
        statements = [*(each for each in first if not _REPORTS.fullmatch(each.callee)), last]
    if len(statements) > 1 or function.get("body") is None or _is_declaration(function):
        return False
    remarks = code.remarks(function)
    if statements and (_raises_unimplemented(statements[0]) or _returns_unimplemented(statements[0])):
        said = f"{remarks} {statements[0].text}"
        return bool(_POSTPONED.search(said)) or "todo!" in said or not _is_intended(function, said, change)
    if statements and not _is_trivial(statements[0], function):
        return False
    if _POSTPONED.search(remarks) or _PLACEHOLDER.search(remarks):
        inside = any(function.line <= each.line <= function.last_line for each in code.source.comments)
        return inside or not statements
    at_top = function.parent is code.root or (function.parent and function.parent.kind == "export")
    name = function_name(function)
    wanted = any(not each.startswith("_") for each in parameters(function)) and not function.get("receiver")
    explained = _ON_PURPOSE.search(f"{name} {remarks}") or _HOOK.match(name) or "+build" in remarks
    return bool(at_top and wanted and not statements and not explained)


def _returns_unimplemented(statement: Node) -> bool:
    errors = [call for call in statement.find("call") if call.callee in ("errors.New", "fmt.Errorf", "Err")]
    return statement.kind in ("return", "call") and any(_UNIMPLEMENTED.search(each.text) for each in errors)


def _is_trivial(statement: Node, function: Node) -> bool:
    value = statement.parts[0] if statement.kind == "return" and statement.parts else statement
    return value.kind == "return" or is_plain_value(value) or value.text in parameters(function)


def _is_declaration(function: Node) -> bool:
    owner = function.enclosing("class")
    decorators = " ".join(each.dotted for each in function.decorators)
    marked = bool(re.search(r"abstract|overload|dispatch|hookspec", decorators))
    for_the_checker = any("TYPE_CHECKING" in each.text_of("condition") for each in function.ancestors())
    return marked or for_the_checker or (owner is not None and "Protocol" in owner.text_of("superclasses"))


def _is_intended(function: Node, said: str, change: ParsedChange) -> bool:
    """Whether it is there for others to override, or refuses an operation for good."""
    if _ON_PURPOSE.search(said):
        return True
    owner = function.enclosing("class")
    if owner is None:
        is_nested = function.enclosing("function", "if") is not None
        return is_nested or bool(_INTERFACE.search(function.text_of("receiver")))
    name = function_name(function)
    overridden = any(
        other.line != function.line
        and other.enclosing("class")
        and not any(map(_raises_unimplemented, _statements(other)))
        for _, other in change.definitions.get(name, [])
    )
    own = owner.find("function", stop=("function",))
    bodies = [_statements(each) for each in own if function_name(each) != "__init__"]
    all_abstract = len(bodies) > 1 and all(map(_raises_unimplemented, chain(*bodies)))
    heading = f"{owner.text_of('name')} {'ABC' if 'ABC' in owner.text_of('superclasses') else ''}"
    is_interface = "interface" in owner.traits or bool(_INTERFACE.search(heading))
    return overridden or all_abstract or is_interface or name.startswith("__")
