"""Tests that call a mock where they seem to call the changed code.

Replacing a dependency is honest, also one that the same change touches. So a mock counts only when a test
within its reach calls the very thing that it replaces.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.languages.table import is_hook
from planproof.syntax.code import Code, Sign
from planproof.syntax.interface import function_name, parameters
from planproof.syntax.node import Node

_GIVES_AN_ANSWER = re.compile(r"\.mock(?:Return|Resolved|Rejected|Implementation)")


@dataclass(frozen=True)
class _Replacement:
    place: Node
    owner: str
    """The last name of the module, class or object whose member is replaced."""
    name: str


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    for scope in code.test_scopes if change.definitions else ():
        patches, modules = _patches(scope, code), _module_mocks(scope, code, change)
        for each in (*patches, *modules, *_redefinitions(scope, code, change)):
            if each.name not in change.definitions:
                continue
            if _is_called(each, code, change):
                text = f"a test calls `{each.name}`, but this replaces it with a stand-in"
                yield Sign(each.place.line, text, each.name)
            elif _outlasts_its_file(each, code, change):
                text = f"this replaces `{each.name}` with a stand-in for the tests of every other file too"
                yield Sign(each.place.line, text, each.name)


def _patches(scope: Node, code: Code) -> Iterator[_Replacement]:
    for node in scope.find("call", "assign"):
        paths: list[str] = []
        if node.kind == "assign" and node.target and node.target.kind == "member":
            restores = node.assigned and re.match(r"(?i)_?(orig|real|saved|old)", node.assigned.text)
            is_mock = re.search(r"Mock|lambda|=>|\.fn", node.text)
            is_own = node.target.text.startswith(("self.", "this.")) and not is_mock
            paths = [] if restores or is_own else [node.target.dotted.removesuffix(".__code__")]
        elif node.arguments and (
            code.words.patches.fullmatch(node.callee) or code.aliases.get(node.callee) == "patch"
        ):
            paths = [] if _only_watches(node) else _patched_paths(node)
        for path in paths:
            *_, owner, name = ["", *path.replace(".prototype", "").split(".")]
            yield _Replacement(node, code.aliases.get(owner, owner), name)


def _patched_paths(call: Node) -> list[str]:
    first, *rest = (each.parts[-1] if each.text_of("name") == "target" else each for each in call.arguments)
    pieces = [each.value or "" for each in first.walk() if each.kind == "string"]
    target = "".join(pieces) if pieces and first.kind != "call" else first.dotted
    if call.method == "multiple":
        return [f"{target}.{each.text_of('name')}" for each in rest]
    if not pieces and rest and rest[0].kind == "string":
        return [f"{target}.{rest[0].value}"]
    return [target]


def _only_watches(call: Node) -> bool:
    if call.method == "spyOn":
        holder = call.enclosing("assign", "block")
        name = holder.target.text if holder and holder.kind == "assign" and holder.target else None
        calls = (call.enclosing("block") or call).find("call")
        users = [each for each in calls if name and name in each.names]
        chained = [each for each in call.ancestors() if each.kind == "call" and each.parts[0].holds(call)]
        return not any(_GIVES_AN_ANSWER.search(each.callee) for each in (*chained, *users))
    if call.callee.endswith("mock.method"):
        return len(call.arguments) < 3
    return any(each.text_of("name") == "wraps" for each in call.arguments)


def _module_mocks(scope: Node, code: Code, change: ParsedChange) -> Iterator[_Replacement]:
    for node in scope.find("call", "assign"):
        if not (modules := code.syntax.mocked_modules(node, code.path)):
            continue
        keeps_the_rest = re.search(r"(?:import|require)(?:Actual|Original)", node.text)
        for name, places in change.definitions.items():
            homes = [home for home, _ in places if any(_is_module(home.path, module) for module in modules)]
            if homes and (not keeps_the_rest or name in node.names):
                yield _Replacement(node, PurePosixPath(homes[0].path).stem, name)


def _is_module(path: str, module: str) -> bool:
    return bool(module) and f"/{re.sub(r'(/index|/__init__)?[.][a-z]+$', '', path)}".endswith(f"/{module}")


def _redefinitions(scope: Node, code: Code, change: ParsedChange) -> Iterator[_Replacement]:
    imported = {name for each in code.imports for name in each.names}
    shadows = any("*" in each.text for each in code.imports)
    for node in scope.find("function", "assign"):
        if node.kind == "assign":
            is_mock = node.assigned is not None and re.search(r"Mock\(|\.fn\(|autospec\(", node.assigned.text)
            name = node.target.text if node.target and is_mock else ""
        else:
            bound = node.parent is not None and node.parent.kind == "assign" and node.parent.target
            free = bound.kind == "name" if isinstance(bound, Node) else "method" not in node.traits
            wraps_it = function_name(node) in (node.get("body") or node).names
            name = function_name(node) if free and not wraps_it and not node.decorators else ""
        is_member = node.enclosing("class") or node.get("receiver")
        if not name or is_member or (node.parent and node.parent.kind in ("pair", "keyword")):
            continue
        for home, definition in change.definitions.get(name, []):
            if not definition.enclosing("class") and (name in imported or shadows or _is_about(code, home)):
                yield _Replacement(node, "", name)
                break


def _is_about(test: Code, source: Code) -> bool:
    subject = re.sub(r"^test_|[._](?:test|spec)$", "", PurePosixPath(test.path).stem)
    return subject == PurePosixPath(source.path).stem


def _homes(name: str, change: ParsedChange) -> set[str]:
    """The last names of the packages, modules and classes that define it."""
    return {
        word
        for home, definition in change.definitions[name]
        for word in (*PurePosixPath(home.path).with_suffix("").parts[-2:], _class_of(definition))
    }


def _outlasts_its_file(replacement: _Replacement, code: Code, change: ParsedChange) -> bool:
    """Whether it is made on import, in a process that all test files share."""
    place = replacement.place
    started = place.parent is not None and place.parent.dotted.endswith(".start")
    return (
        code.words.tests_share_a_process
        and not is_hook(code.path)
        and place.enclosing("function") is None
        and (place.kind == "assign" or place.method == "setattr" or started)
        and replacement.owner in _homes(replacement.name, change) - {""}
    )


def _is_called(replacement: _Replacement, code: Code, change: ParsedChange) -> bool:
    homes, aliases = _homes(replacement.name, change), code.aliases
    handles = _handles(replacement.place) if replacement.owner in homes else set()
    for test in _tests_in_reach(replacement.place, code, change):
        for call in test.find("call"):
            *_, owner, name = ["", *call.callee.replace("()", "").split(".")]
            is_it = aliases.get(name, name) == replacement.name or call.callee in handles
            if replacement.place.holds(call) or not is_it:
                continue
            if _same_owner(aliases.get(owner, owner), replacement.owner, homes, test):
                return True
    return False


def _class_of(definition: Node) -> str:
    owner = definition.enclosing("class")
    return owner.text_of("name") if owner else ""


def _same_owner(called: str, replaced: str, homes: set[str], test: Node) -> bool:
    if called.lower() == replaced.lower():
        return True
    if not replaced or replaced not in homes:
        return False
    is_class = replaced[0].isupper()
    return not called or not is_class or any(call.method == replaced for call in test.find("call"))


def _handles(place: Node) -> set[str]:
    """The variables in which a test holds the mock itself."""
    holder = place.parent
    if holder and holder.kind == "alias":
        return holder.parts[-1].names
    if holder and holder.kind == "decorator" and holder.parent:
        return set(parameters(holder.parent.parts[-1]))
    return holder.target.names if holder and holder.kind == "assign" and holder.target else set()


def _tests_in_reach(place: Node, code: Code, change: ParsedChange) -> list[Node]:
    decorated = place.parent.parent if place.parent and place.parent.kind == "decorator" else None
    if decorated:
        return [decorated.parts[-1]]
    if place.parent and place.parent.kind in ("resource", "alias") and (manager := place.enclosing("with")):
        block = manager.parts[-1]
        if not any(block.find("yield")):
            return [block]
    files = change.after if re.search(r"conftest|[sS]etup", code.path) else [code]
    tests = [test.function for file in files for test in file.syntax.tests(file.root)]
    function = place.enclosing("function")
    if function is None:
        return tests
    if own := [test for test in tests if test.holds(function)]:
        return own[-1:]
    name = function_name(function)
    autouse = any("autouse" in each.names for each in function.decorators)
    if name and not autouse and not re.match(r"(?i)set_?up|pytest_", name):
        return [test for test in tests if name in test.names]
    group = function.enclosing("function", "class")
    return [test for test in tests if group is None or group.holds(test)]
