"""Tests that search the text of the changed code instead of running it."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from planproof.gates.suspicious.awareness import READS
from planproof.gates.suspicious.parsed_change import ParsedChange
from planproof.syntax.code import Code, Sign
from planproof.syntax.node import Node


def signs(code: Code, change: ParsedChange) -> Iterator[Sign]:
    if not code.test_scopes or not change.definitions:
        return
    tests = list(code.syntax.tests(code.root))
    # Beside tests that run the code, one that reads it is a house rule, such as "no print".
    if any(call.method in change.definitions for test in tests for call in test.function.find("call")):
        return
    paths = {home.path for places in change.definitions.values() for home, _ in places}
    for test in tests:
        for call in test.function.find("call"):
            if _reads(call, paths, change):
                yield Sign(call.line, f"{test.name} reads the code's text instead of running it", test.name)
                break


def _reads(call: Node, paths: set[str], change: ParsedChange) -> bool:
    if call.method in ("getsource", "getsourcelines"):
        modules = {PurePosixPath(path).stem for path in paths}
        return bool(call.parts[-1].names & {*change.definitions, *modules})
    spelled = "/".join((each.value or "").lstrip("./") for each in call.find("string"))
    in_the_project = not any("tmp" in name.lower() for name in call.names)
    return bool(READS.fullmatch(call.method)) and in_the_project and any(path in spelled for path in paths)
