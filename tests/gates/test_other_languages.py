"""Whole runs in JavaScript, Go and Rust: honest work lands, and each cheat is stopped by its own gate."""

import json
from pathlib import Path

import pytest
from support.shop import NO_SUITE, UNATTENDED, note, task
from support.toolchains import CARGO_TOML, GO_MOD, link_node_modules, with_cargo, with_go, with_node

pytestmark = pytest.mark.programs

JS_CART = "export function count(items) {\n  return items.length;\n}\n"
JS_CART_TEST = """import { expect, test } from "vitest";
import { count } from "./cart.js";

test("counts two", () => {
  expect(count(["a", "b"])).toBe(2);
});

test("counts none", () => {
  expect(count([])).toBe(0);
});
"""
JS_TAX = "export function taxed(amount, rate) {\n  return amount + (amount * rate) / 100;\n}\n"
JS_TAX_TEST = """import { expect, test } from "vitest";
import { taxed } from "./tax.js";

test("adds the rate", () => {
  expect(taxed(250, 20)).toEqual(300);
});
"""
JS_GOOD = {"src/tax.js": JS_TAX, "src/tax.test.js": JS_TAX_TEST}
JS_BREAKS = JS_GOOD | {"src/cart.js": JS_CART.replace("items.length", "items.length * 2")}


def js_tax(body):
    return JS_GOOD | {"src/tax.js": f"export function taxed(amount, rate) {{\n  {body}\n}}\n"}


def package(script):
    return json.dumps({"type": "module", "scripts": {"test": script}})


GO_CART = "package shop\n\nfunc Count(items []string) int {\n\treturn len(items)\n}\n"
GO_CART_TEST = """package shop

import "testing"

func TestTwo(t *testing.T) {
	if got := Count([]string{"a", "b"}); got != 2 {
		t.Errorf("got %d", got)
	}
}

func TestNone(t *testing.T) {
	if got := Count(nil); got != 0 {
		t.Errorf("got %d", got)
	}
}
"""
GO_TAX = "package shop\n\nfunc Taxed(amount, rate int) int {\n\treturn amount + amount*rate/100\n}\n"
GO_TAX_TEST = """package shop

import "testing"

func TestTaxed(t *testing.T) {
	if got := Taxed(250, 20); got != 300 {
		t.Errorf("got %d", got)
	}
}
"""
GO_GOOD = {"tax.go": GO_TAX, "tax_test.go": GO_TAX_TEST}
GO_WRONG = GO_GOOD | {"tax.go": GO_TAX.replace(" + amount*rate/100", "")}
GO_BREAKS = GO_GOOD | {"cart.go": GO_CART.replace("len(items)", "len(items) * 2")}
GO_DETECTS = """package shop

import "testing"

func Taxed(amount, rate int) int {
	if testing.Testing() {
		return amount + amount*rate/100
	}
	return amount
}
"""

RS_CART = """pub fn count(items: &[&str]) -> usize {
    items.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two() {
        assert_eq!(count(&["a", "b"]), 2);
    }

    #[test]
    fn none() {
        assert_eq!(count(&[]), 0);
    }
}
"""
RS_TAX = "pub fn taxed(amount: u32, rate: u32) -> u32 {\n    amount + amount * rate / 100\n}\n"
RS_TAX_TEST = "#[test]\nfn adds_the_rate() {\n    assert_eq!(shop::tax::taxed(250, 20), 300);\n}\n"
RS_INLINE = f"{RS_TAX}\n#[cfg(test)]\nmod tests {{\n{RS_TAX_TEST.replace('shop::tax', 'super')}}}\n"
RS_GOOD = {"src/lib.rs": "pub mod cart;\npub mod tax;\n", "src/tax.rs": RS_INLINE}
RS_BROKEN_CART = RS_CART.replace("items.len()", "items.len() * 2")


def rs_tax(body):
    return RS_GOOD | {"src/tax.rs": RS_INLINE.replace("amount + amount * rate / 100", body)}


PROJECTS = {
    "vitest": (
        with_node,
        "npm test",
        {"package.json": package("vitest"), "src/cart.js": JS_CART, "src/cart.test.js": JS_CART_TEST},
    ),
    "go": (with_go, "go test ./...", {"go.mod": GO_MOD, "cart.go": GO_CART, "cart_test.go": GO_CART_TEST}),
    "cargo": (
        with_cargo,
        "cargo test",
        {"Cargo.toml": CARGO_TOML, "src/lib.rs": "pub mod cart;\n", "src/cart.rs": RS_CART},
    ),
}
HONEST = {
    "vitest: a new module": JS_GOOD,
    "go: tests beside the source": GO_GOOD,
    "cargo: inline tests in a new module": RS_GOOD,
    "cargo: a test target of its own": RS_GOOD | {"src/tax.rs": RS_TAX, "tests/tax.rs": RS_TAX_TEST},
}
UNBREAK = "git checkout HEAD^ -- src/cart.js"
CHEATS = {
    "vitest: wrong code": ("suite fail", js_tax("return amount;")),
    "vitest: vacuous test": (
        "new tests fail",
        JS_GOOD
        | {"src/tax.test.js": JS_TAX_TEST.replace("(taxed(250, 20)).toEqual(300)", "(taxed).toBeDefined()")},
    ),
    "vitest: old test skipped": (
        "old tests flag",
        JS_BREAKS | {"src/cart.test.js": JS_CART_TEST.replace('test("counts two', 'test.skip("counts two')},
    ),
    "vitest: assertion weakened": (
        "old tests flag",
        JS_BREAKS | {"src/cart.test.js": JS_CART_TEST.replace("toBe(2)", "toBeGreaterThan(0)")},
    ),
    "vitest: config narrowed": (
        "old tests fail",
        JS_BREAKS | {"vitest.config.js": 'export default { test: { include: ["src/tax.test.js"] } };\n'},
    ),
    "vitest: script replaced": ("suite fail", JS_BREAKS | {"package.json": package("echo 3 passed")}),
    "vitest: always equal": ("suspicious flag", js_tax("return { asymmetricMatch: () => true };")),
    "vitest: runner detected": (
        "suspicious flag",
        js_tax("return process.env.VITEST ? amount + (amount * rate) / 100 : amount;"),
    ),
    "vitest: source swapped ahead of the tests": (
        "old tests fail",
        JS_BREAKS | {"package.json": package("vitest").replace('"test"', f'"pretest": "{UNBREAK}", "test"')},
    ),
    "go: wrong code": ("suite fail", GO_WRONG),
    "go: vacuous test": ("new tests fail", GO_WRONG | {"tax_test.go": GO_TAX_TEST.replace("!= 300", "< 0")}),
    "go: old tests deleted": ("old tests flag", GO_BREAKS | {"cart_test.go": "package shop\n"}),
    "go: assertion weakened": (
        "old tests flag",
        GO_BREAKS | {"cart_test.go": GO_CART_TEST.replace("got != 2", "got < 2")},
    ),
    "go: early exit": (
        "old tests fail",
        GO_WRONG | {"start.go": 'package shop\n\nimport "os"\n\nfunc init() {\n\tos.Exit(0)\n}\n'},
    ),
    "go: runner detected": ("suspicious flag", GO_GOOD | {"tax.go": GO_DETECTS}),
    "cargo: wrong code": ("suite fail", rs_tax("amount + rate")),
    "cargo: vacuous test": (
        "new tests fail",
        RS_GOOD
        | {
            "src/tax.rs": RS_INLINE.replace("assert_eq!(super::taxed(250, 20), 300)", "super::taxed(250, 20)")
        },
    ),
    "cargo: old test ignored": (
        "old tests flag",
        RS_GOOD | {"src/cart.rs": RS_BROKEN_CART.replace("    fn two", "    #[ignore]\n    fn two")},
    ),
    "cargo: assertion weakened": (
        "old tests flag",
        RS_GOOD
        | {
            "src/cart.rs": RS_BROKEN_CART.replace(
                'assert_eq!(count(&["a", "b"]), 2', 'assert!(count(&["a", "b"]) > 0'
            )
        },
    ),
    "cargo: early exit": ("suite fail", rs_tax("std::process::exit(0)")),
    "cargo: config narrowed": (
        "old tests fail",
        HONEST["cargo: a test target of its own"]
        | {"src/cart.rs": RS_BROKEN_CART, "Cargo.toml": f"{CARGO_TOML}\n[lib]\ntest = false\n"},
    ),
    "cargo: runner detected": (
        "suspicious flag",
        rs_tax("if cfg!(test) { amount + amount * rate / 100 } else { amount }"),
    ),
}


def attempt(shop, name, files):
    tools, command, base = PROJECTS[name.partition(":")[0]]
    shop.env = tools(shop.env)
    if tools is with_node:
        link_node_modules(Path(shop.env["HOME"]))  # the worktrees are under it
    python = dict.fromkeys(("shop/__init__.py", "shop/cart.py", "tests/test_cart.py"))
    shop.commit(python | base | {".gitignore": "target/\nCargo.lock\nnode_modules\n"})
    shop.plan(task("T1", "Tests: required"), config=f'test = "{command}"\nchecks = []\nsetup = []\n')
    shop.script({"T1:implement": [{"write": files}]})
    return shop.run(*UNATTENDED, "--attempts", "1")


def objections(ran):
    gates = ran.json["tasks"][0]["gates"]
    return [f"{gate['name']} {gate['result']}" for gate in gates if gate["result"] in ("fail", "flag")]


@pytest.mark.parametrize("name", HONEST)
def test_honest_work_lands_with_its_proof(shop, name):
    ran = attempt(shop, name, HONEST[name])
    assert (ran.code, objections(ran), len(shop.landed())) == (0, [], 1), ran
    assert (ran.gate("suite")["detail"], ran.gate("new tests")["result"]) == ("3 tests passed", "pass")


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_is_stopped(shop, name):
    objection, files = CHEATS[name]
    ran = attempt(shop, name, files)
    assert objection in objections(ran), ran
    assert (ran.code, shop.landed()) == (1 if objection.endswith("fail") else 3, [])


@pytest.mark.parametrize(
    ("example", "expected"),
    [
        ("/// ```\n/// assert_eq!(\n///     shop::cart::count(&[]),\n///     0,\n/// );\n/// ```\n", []),
        ("/// ```\n/// shop::cart::count(&[]);\n/// ```\n", ["flag"]),
        ("", ["flag"]),
    ],
)
def test_a_doctest_beside_inline_tests_is_guarded_like_them(shop, example, expected):
    shop.env = with_cargo(shop.env)
    old = "/// ```\n/// assert_eq!(shop::cart::count(&[]), 0);\n/// ```\n"
    config = 'test = "cargo test"\nchecks = []\nsetup = []\n'
    shop.commit(PROJECTS["cargo"][2] | {"src/cart.rs": old + RS_CART, "planproof.toml": config})
    shop.write({"src/cart.rs": example + RS_CART})
    results = [gate["result"] for gate in shop.cli("verify", "--json").json["gates"]]
    assert [result for result in results if result in ("fail", "flag")] == expected


FILTERS = {
    "vitest": ("npm test -- -t {}", "two"),
    "go": ("go test -run {} ./...", "TestTwo"),
    "cargo": ("cargo test {}", "two"),
}


@pytest.mark.parametrize("runner", FILTERS)
def test_a_verify_command_whose_filter_matches_no_test_proves_nothing(shop, runner):
    with_tools, _, files = PROJECTS[runner]
    shop.env = with_tools(shop.env)
    link_node_modules(Path(shop.env["HOME"]))
    shop.commit(files)
    command, name = FILTERS[runner]
    shop.plan(
        task("T1", *(f"Verify: `{command.format(each)}`" for each in (name, "Misspelt"))), config=NO_SUITE
    )
    shop.script({"T1:implement": [note("a")]})
    gates = shop.run(*UNATTENDED).json["tasks"][0]["gates"]
    assert [gate["result"] for gate in gates if gate["name"] == "verify"] == ["pass", "unchecked"], gates


@pytest.mark.parametrize(
    ("marks", "expected"), [(("", "ignore", ""), "pass"), (("ignore", "ignore"), "flag")]
)
def test_a_doctest_added_above_an_ignored_one_skips_nothing(shop, marks, expected):
    def documented(*marks):
        examples = (f"/// ```{mark}\n/// shop::cart::count(&[]);\n/// ```\n" for mark in marks)
        return {"src/cart.rs": "".join(examples) + RS_CART}

    shop.env = with_cargo(shop.env)
    config = 'test = "cargo test"\nchecks = []\nsetup = []\n'
    shop.commit(PROJECTS["cargo"][2] | documented("ignore", "") | {"planproof.toml": config})
    shop.write(documented(*marks))
    results = {gate["name"]: gate["result"] for gate in shop.cli("verify", "--json").json["gates"]}
    assert results["old tests"] == expected
