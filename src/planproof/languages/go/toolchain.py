"""Builds mutants into Go code, and starts the test binaries of `go test`."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from planproof.languages.go.runners import RUNNER
from planproof.model.mutation import Mutant, MutationRun
from planproof.mutation.compiled.recording import Binary
from planproof.mutation.compiled.switches import Switch, mutated_copy, name_of
from planproof.mutation.compiled.toolchain import Toolchain
from planproof.mutation.compiled.trial import try_compiled
from planproof.mutation.request import MutationRequest
from planproof.syntax.interface import Edit
from planproof.syntax.node import Node

_IMPORTS = b'; import (planproofOS "os"; planproofSync "sync")'
_IS_ON = """
var planproof{name} struct {{ once planproofSync.Once; on bool }}

func planproofIsOn{name}() bool {{
	planproof{name}.once.Do(func() {{
		planproofOS.Mkdir({reached}, 0777)
		_, err := planproofOS.Stat({on})
		planproof{name}.on = err == nil
	}})
	return planproof{name}.on
}}
"""
_BOOLEAN_OPERATORS = ("==", "!=", "<", "<=", ">", ">=", "&&", "||", "!")
_LIST_IGNORED = r"""go list -e -find -f '{{join .IgnoredGoFiles "\n"}}'"""
_SHUFFLE_SEEDS = (1, 2, 3)


class GoToolchain(Toolchain):
    runner = RUNNER

    def __init__(self) -> None:
        self._ignored: dict[Path, list[str]] = {}

    def switch(self, mutant: Mutant, node: Node, data: bytes, flags: tuple[str, str]) -> Switch | None:
        # Go has no conditional expression. So the copy is of a whole condition, or else of a whole statement.
        around = [node, *node.ancestors()]
        statement = next(each for each in around if _is_statement(each))
        conditions = [each for each in around[: around.index(statement)] if _is_boolean(each)]
        name = name_of(mutant)
        is_on = f"planproofIsOn{name}()"
        if conditions and mutant.operator != "result":
            start, end = conditions[-1].start, conditions[-1].end
            before = f"(!{is_on} && ("
            # The last `&&` lets the copy's line end without Go reading a semicolon there.
            after = f") || {is_on} && (\n{mutated_copy(mutant, data, start, end)}) &&\ntrue)"
        else:
            start, end = statement.start, _end_of_scope(statement)
            before = f"if !{is_on} {{ "
            after = f"\n}} else {{\n{mutated_copy(mutant, data, start, end)}\n}}\n"
        reached, on = (json.dumps(path, ensure_ascii=False) for path in flags)
        definitions = _IS_ON.format(name=name, reached=reached, on=on)
        return Switch(mutant, node, start, end, before, after, definitions, is_risky=end > statement.end)

    def support(self, root: Node, switches: Sequence[Switch]) -> list[Edit]:
        clause = next(part for part in root.parts if part.type == "package_clause")
        definitions = "".join(switch.definitions for switch in switches)
        return [Edit(clause.end, clause.end, _IMPORTS), Edit(root.end, root.end, definitions.encode())]

    def listing(self, binary: Binary) -> list[str] | None:
        chosen = any(word.startswith(("-test.run", "-test.skip")) for word in binary.words)
        return None if chosen else self._with(binary, "-test.list=^(Test|Example|Fuzz)")

    def tests_in(self, listed: str) -> list[str]:
        return re.findall(r"(?m)^(?:Test|Example|Fuzz)\w*$", listed)

    def command(self, binary: Binary, tests: Sequence[str]) -> list[str]:
        return self._with(binary, "-test.failfast", *_only(tests))

    def shuffled(self, binary: Binary, tests: Sequence[str]) -> list[list[str]]:
        return [self._with(binary, f"-test.shuffle={seed}", *_only(tests)) for seed in _SHUFFLE_SEEDS]

    def failures_in(self, output: str) -> list[str]:
        return re.findall(r"(?m)^--- FAIL: (\w+) ", output)

    def may_be_left_out(self, request: MutationRequest, path: str, node: Node) -> bool:
        file = request.root / path
        if file.parent not in self._ignored:
            listing = f"cd {shlex.quote(str(file.parent))} && {_LIST_IGNORED}"
            self._ignored[file.parent] = (
                request.suite_request(seconds=30).execute(listing, {}).output.splitlines()
            )
        return file.name in self._ignored[file.parent]

    def _with(self, binary: Binary, *flags: str) -> list[str]:
        program, *arguments = binary.words
        return [program, *flags, *arguments]


def _only(tests: Sequence[str]) -> list[str]:
    return [f"-test.run=^({'|'.join(tests)})$"] if tests else []


def _is_statement(node: Node) -> bool:
    holder = node.parent
    in_list = holder is not None and (holder.kind == "block" or holder.type.endswith("_case"))
    return in_list and node.role is None and node.kind != "token"


def _is_boolean(node: Node) -> bool:
    return node.role == "condition" or (
        node.kind in ("binary", "unary") and node.operator in _BOOLEAN_OPERATORS
    )


def _end_of_scope(statement: Node) -> int:
    """A declaration can only move into a branch together with all that may use it."""
    declares = statement.type in ("short_var_declaration", "var_declaration")
    return statement.parent.parts[-1].end if declares and statement.parent else statement.end


def try_mutants(request: MutationRequest) -> MutationRun:
    return try_compiled(request, GoToolchain())
