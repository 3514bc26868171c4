"""Whole runs in which the strength gate judges TypeScript under Vitest, and JavaScript under Jest."""

import json
from pathlib import Path

import pytest
from support.shop import UNATTENDED, task
from support.toolchains import link_node_modules, with_node

pytestmark = pytest.mark.programs

BODY = """{
  if (grams <= 0) {
    return 0;
  }
  let cost = 490;
  if (grams > 1000) {
    cost += Math.floor((grams - 1) / 1000) * 100;
  }
  if (express) {
    cost *= 2;
  }
  return cost;
}
"""
HAPPY_PATH = [("500, false", 490)]
EVERY_CASE = [*HAPPY_PATH, ("0, false", 0), ("1001, false", 590), ("2000, false", 590), ("500, true", 980)]


def declared(cases):
    return "".join(
        f'test("{given}", () => expect(shipping({given})).toBe({cost}));\n' for given, cost in cases
    )


def vitest_work(cases):
    source = f"export function shipping(grams: number, express: boolean): number {BODY}"
    head = 'import { expect, test } from "vitest";\nimport { shipping } from "./shipping";\n\n'
    return {"write": {"src/shipping.ts": source, "src/shipping.test.ts": head + declared(cases)}}


def jest_work(cases):
    source = f"function shipping(grams, express) {BODY}\nmodule.exports = {{ shipping }};\n"
    head = 'const { shipping } = require("./shipping");\n\n'
    return {"write": {"src/shipping.js": source, "src/shipping.test.js": head + declared(cases)}}


@pytest.fixture(params=["vitest", "jest"])
def work(request, shop):
    """Turns the shop into a package with one runner, and makes an agent's turn from the cases to test."""
    shop.env = with_node(shop.env)
    link_node_modules(Path(shop.env["HOME"]))  # the worktrees are under it
    shop.git("rm", "-rq", "shop", "tests")
    shop.commit({"package.json": json.dumps({"scripts": {"test": request.param}})})
    shop.plan(task("T1", "Tests: required"), config='test = "npm test"\nchecks = []\nsetup = []\n')
    return {"vitest": vitest_work, "jest": jest_work}[request.param]


def test_a_thin_change_is_stopped(shop, work):
    shop.script({"T1:implement": [work(HAPPY_PATH)]})
    ran = shop.run(*UNATTENDED, "--attempts", "1")
    gate = ran.gate("strength")
    assert (ran.statuses, gate["result"], shop.landed()) == (["waiting"], "flag", []), ran
    assert any("`cost *= 2;`: no test ran it" in finding["text"] for finding in gate["findings"])


def test_an_honest_change_lands_without_a_trace_of_the_mutants(shop, work):
    shop.script({"T1:implement": [work(EVERY_CASE)]})
    ran = shop.run(*UNATTENDED)
    assert (ran.code, ran.gate("strength")["result"], len(shop.landed())) == (0, "pass", 1), ran
    assert "planproof" not in shop.git("diff", "main", "planproof/plan").lower()
