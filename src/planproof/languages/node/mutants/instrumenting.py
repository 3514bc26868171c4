"""Rewrites a source file so that it holds all of its mutants, each behind a switch."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from planproof.languages.node.mutator import is_statement
from planproof.model.mutation import Mutant
from planproof.syntax.node import Node
from planproof.syntax.source import Source

# A function declaration can be called from anywhere in its file, even in a cycle of imports. A process that
# a test starts has to load the probe itself, and a build's output may outlive the probe.
_SWITCH = """
;__planproof(%(path)s);
function __planproof(site) {
  if (!globalThis.__planproofProbe) {
    var load = globalThis.process.getBuiltinModule("module").createRequire(%(probe)s);
    var absent = { reach: function () {} };
    globalThis.__planproofProbe = load("fs").existsSync(%(probe)s) ? load(%(probe)s) : absent;
  }
  return globalThis.__planproofProbe.reach(site);
}
"""
_PREAMBLE = re.compile(rb"(\xef\xbb\xbf)?(#!.*\n)?")


def instrumented(path: str, source: Source, mutants: Mapping[int, Mutant], probe: Path) -> bytes:
    """Return the file with each mutant switched by its number, which the code passes to `probe`."""
    hosts: dict[Node, dict[int, Mutant]] = defaultdict(dict)
    for number, mutant in mutants.items():
        hosts[_host(source.root, mutant)][number] = mutant
    data = source.data
    preamble = _PREAMBLE.match(data)
    start = preamble.end() if preamble else 0
    code = _Rewriter(data, hosts, typed=path.endswith(("ts", "tsx"))).between(start, len(data), list(hosts))
    switch = _SWITCH % {"path": json.dumps(path), "probe": json.dumps(str(probe))}
    # A switch around a condition hides from the compiler what the condition says about types.
    return data[:start] + b"// @ts-nocheck\n" + code + switch.encode()


def _host(root: Node, mutant: Mutant) -> Node:
    """Return the smallest expression or statement around a mutant that an altered copy can replace."""
    *_, node = (each for each in root.walk() if each.start <= mutant.start and mutant.end <= each.end)
    # The copy must be parsed as the altered text would be, and a method must keep its `this`.
    while node.parent and (node.kind == "token" or node.parent.kind == "binary" or _is_callee(node)):
        node = node.parent
    # A line that starts with a parenthesis would continue the one above it.
    leading = (each for each in (node, *node.ancestors()) if each.start == node.start)
    return next(filter(is_statement, leading), node)


def _is_callee(node: Node) -> bool:
    return node.role in ("function", "property") or (
        node.role == "object" and node.kind in ("call", "member")
    )


class _Rewriter:
    def __init__(self, data: bytes, hosts: Mapping[Node, Mapping[int, Mutant]], *, typed: bool) -> None:
        self._data, self._hosts = data, hosts
        # So that a mutant does not widen the type that other files see.
        self._cast = b" as never" if typed else b""

    def between(self, start: int, end: int, hosts: list[Node]) -> bytes:
        """Return a range of the file, with switches at these hosts, which lie inside it."""
        pieces = []
        for host in sorted(hosts, key=lambda each: (each.start, -each.end)):
            if host.start >= start:
                inner = [each for each in hosts if each is not host and host.holds(each)]
                pieces += [self._data[start : host.start], self._switched(host, inner)]
                start = host.end
        return b"".join([*pieces, self._data[start:end]])

    def _switched(self, host: Node, inner: list[Node]) -> bytes:
        data = self._data
        original = self.between(host.start, host.end, inner)
        copies = [
            (number, data[host.start : each.start] + each.replacement.encode() + data[each.end : host.end])
            for number, each in self._hosts[host].items()
        ]
        if is_statement(host):
            branches = b"".join(b"if (__planproof(%d)) {%s} else " % each for each in copies)
            return b"{%s{%s}}" % (branches, original)
        # The condition of a `for` loop may include its semicolon.
        ending = b";" if original.endswith(b";") else b""
        choices = b"".join(
            b"__planproof(%d) ? (%s)%s : " % (number, copy.rstrip().removesuffix(ending), self._cast)
            for number, copy in copies
        )
        return b"(%s(%s))%s" % (choices, original.removesuffix(ending), ending)
