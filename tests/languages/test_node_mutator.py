"""The mistakes that are made in JavaScript and TypeScript, and the rewriting of files that hold them."""

from pathlib import Path

import pytest
from support.mutants import altered_lines, mutants_of

from planproof.languages.node.mutants.instrumenting import instrumented
from planproof.languages.node.mutants.reordering import reversed_tests
from planproof.syntax.source import parse

AWKWARD = """#!/usr/bin/env node
class Cart extends Base {
  constructor(items) {
    super(items)
    this.items = items
    ;[this.first] = items
    items.length > 1 ? this.many() : this.one()
  }
  async *pages(size) {
    for (let i = 0; i < size; i++) if (i % 2) continue
    else yield await this.items.filter((x) => x).slice(i).sort()
    do size--
    while (size > 0 && (this.a ?? this.b) || this.c)
    switch (size + 1) {
      case 1: this.one(); break
      default: throw new Error("many")
    }
    const make = () => ({ size: size * 2, name: this.name?.trim().toLowerCase() })
    return(make)
  }
}
"""


def altered(body, path="shop.ts"):
    return altered_lines(path, f"function f(a, b) {{\n{body}\n}}\n")


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("const c = a === b;", ["const c = a !== b;"]),
        ("return a >= b;", ["return a > b;"]),
        ("return a.sort();", ["return undefined;", "return a;"]),
        ("const c = a.some(b) + Math.min(a, b);", [
            "const c = a.some(b) - Math.min(a, b);",
            "const c = a.every(b) + Math.min(a, b);",
            "const c = a.some(b) + Math.max(a, b);",
        ]),
        ("if (a) throw new Error(a + b);", ["if (!((a))) throw new Error(a + b);", "if (a) {}"]),
        ("switch (a) { case 1: b(); }", ["switch (a) { case 1: {} }"]),
        ("const c = a + `${b}` + a;", []),
        ("return null;", []),
        ("if (a) return;", ["if (!((a))) return;", "if (a) {}"]),
        ("const c = b(a);", ["const c = undefined;"]),
        ("const c = (): number => b;", ["const c = (): number => 0;"]),
        ("const c = (): boolean => b;", ["const c = (): boolean => !(b);"]),
        ("const c = (): Cart => b;", ["const c = (): Cart => undefined as never;"]),
    ],
)  # fmt: skip
def test_the_mistakes_in_a_line(body, lines):
    assert altered(body) == lines


@pytest.mark.parametrize(
    "body",
    [
        "if (a > 1) { console.warn(a - 1); }",
        "this.logger.info(a * 2); debug('%d', a - b);",
        "const message = a > 1 ? 'many' : 'one';",
        "const error = new RangeError(`${a - 1}`);",
        "if (!a) throw new Error('unreachable');",
        "assertNever(a);",
        "switch (a) { default: { const c: never = a; throw new Error(c); } }",
        "if (process.platform === 'win32') { a(); }",
        "enum Size { Large = 2 * 2 }",
        "type Below = -1 | 2; interface Cart { total(a: 1): 2 }",
        "class CartError extends Error { constructor() { super(a > 1 ? 'a' : 'b'); } }",
    ],
)
def test_what_no_one_tests_gets_no_mutant(body):
    assert altered(body) == []


def test_markup_is_mutated_but_not_its_styling():
    line = 'const c = <p className={a ? "x" : "y"}>{b && <br />}</p>;'
    assert altered(line, "shop.tsx") == [line.replace("&&", "||")]


@pytest.mark.parametrize("path", ["cart.js", "cart.ts", "cart.tsx"])
def test_each_mutant_parses_by_itself_and_beside_all_others(path):
    data, mutants = AWKWARD.encode(), mutants_of(path, AWKWARD)
    assert len(mutants) > 25 and [each for each in mutants if not parse(path, each.applied_to(data))] == []
    switched = instrumented(path, parse(path, data), dict(enumerate(mutants)), Path("/probe.cjs"))
    assert switched.startswith(b"#!") and parse(path, switched)
    assert all(switched.count(b"__planproof(%d)" % number) == 1 for number in range(len(mutants)))


def test_tests_and_groups_are_reversed_but_not_the_steps_of_a_test():
    text = b"""
    test("a", async (t) => { await t.test("first", () => {}); await t.test("second", () => {}); })
    const rows = [1]
    describe("group", () => { beforeEach(fill); it.each(rows)("b", () => {}); it("c", () => {}); })
    for (const row of rows) test("d", () => {})
    """
    rewritten = reversed_tests(parse("a.test.js", text))
    source = parse("a.test.js", rewritten)
    assert [test.name for test in source.syntax.tests(source.root)] == ["d", "c", "b", "a", "first", "second"]
    assert rewritten.index(b"const rows") < rewritten.index(b"of rows")
