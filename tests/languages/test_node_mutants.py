"""Mutants under the real Vitest, Jest, Mocha and node:test."""

import json

import pytest
from support.mutants import Tried
from support.toolchains import Suite, link_node_modules, with_node

pytestmark = pytest.mark.programs

COMMANDS = {
    "vitest": "vitest --globals",
    "jest": "jest",
    "mocha": "mocha '*.test.js'",
    "mocha on modules": "mocha '*.test.js'",
    "node:test": "node --test",
}
EVERY_FATE = """
function fee(weight) {
  if (weight > 100) {
    return 9;
  }
  return weight * 2;
}
function unused(a) {
  return a - 1;
}
function digits(n) {
  let count = 1;
  for (; n > 9; count++) {
    n = Math.trunc(n / 10);
  }
  return count;
}
function rates() {
  return [7];
}
const RATES = rates();
"""
PRICE = "function price(n) {\n  return n * 3;\n}\n"
PRICE_IS_TESTED = {"return undefined;": "killed", "return n / 3;": "killed"}


class Shop(Suite):
    """A package with the module `shop.js`, in the module system that suits its runner."""

    def __init__(self, root, environment, runner):
        super().__init__(root, with_node(environment))
        link_node_modules(root)
        self.runner, self.is_esm = runner, runner in ("vitest", "mocha on modules")
        self.script(COMMANDS[runner])

    def script(self, test):
        manifest = {"type": "module" if self.is_esm else "commonjs", "scripts": {"test": test}}
        return self.write({"package.json": json.dumps(manifest)})

    def source(self, text, names):
        exports = f"export {{ {names} }};" if self.is_esm else f"module.exports = {{ {names} }};"
        return self.write({"shop.js": f"{text}\n{exports}\n"})

    def tests(self, **bodies):
        if self.is_esm:
            head = 'import * as shop from "./shop.js";\nimport { strictEqual as same } from "node:assert";\n'
        else:
            head = 'const shop = require("./shop.js");\nconst same = require("node:assert").strictEqual;\n'
        head += 'const { describe, it } = require("node:test");\n' * (self.runner == "node:test")
        return self.write({f"{name}.test.js": head + body for name, body in bodies.items()})

    def tried(self, *new_tests, **options):
        return Tried(self, "npm test", "shop.js", new_tests=new_tests, **options)


@pytest.fixture(params=COMMANDS)
def shop(request, tmp_path, sealed):
    return Shop(tmp_path, sealed, request.param)


@pytest.fixture
def shop_with(tmp_path, sealed):
    return lambda runner: Shop(tmp_path, sealed, runner)


def test_every_fate_from_one_start_for_the_changed_tests_and_one_for_the_rest(shop):
    shop.source(EVERY_FATE, "fee, digits, RATES").tests(
        fee='describe("fee", () => {\n  it("light", () => same(shop.fee(3), 6));\n'
        '  it("heavy", () => { shop.fee(500); });\n  it("broken", () => same(shop.fee(1), 0));\n});\n',
        other='it("digits", () => same(shop.digits(100), 3));\nit("rates", () => same(shop.RATES[0], 7));\n',
    )
    tried = shop.tried("fee.test.js::fee::light", "fee.test.js::fee::heavy")
    assert tried.fates == {
        "if (!((weight > 100))) {": "killed",
        "if (weight >= 100) {": "survived",
        "return 0;": "survived",
        "return weight / 2;": "killed",
        "return a + 1;": "never_ran",
        "for (; !(n > 9); count++) {": "killed",
        "for (; n >= 9; count++) {": "survived",
        "for (; n > 9; count--) {": "killed",
        "{}": "timed_out",
        "n = Math.trunc(n * 10);": "timed_out",
        "return undefined;": "killed",
    }
    assert [each.fate for each in tried.run.results if each.mutant.line == 9] == ["never_ran"] * 2
    heavy = next(each for each in tried.run.results if each.mutant.line == 4)
    assert [id.rpartition("::")[2] for id in heavy.reached_by] == ["heavy"]
    assert (tried.builds, tried.run.unchecked, tried.run.order_dependent) == (2, None, ())


def test_a_new_test_that_needs_the_one_before_it(shop):
    shop.source(PRICE, "price").tests(
        cart='let total\nit("fills", () => { total = shop.price(2) })\nconst want = 6\n'
        'it("sums", () => same(total, want))\n'
    )
    before = (shop.directory / "cart.test.js").read_text()
    tried = shop.tried("cart.test.js::fills", "cart.test.js::sums")
    assert (tried.run.order_dependent, tried.fates) == (("cart.test.js::sums",), PRICE_IS_TESTED)
    assert (shop.directory / "cart.test.js").read_text() == before


def test_a_mutant_that_hangs_elsewhere_or_ends_the_process_is_noticed(shop):
    shop.source(
        "function ready() {\n  return true;\n}\nfunction code() {\n  return 0;\n}\n" + PRICE,
        "ready, code, price",
    )
    shop.tests(
        wait='it("waits", () => { const ready = shop.ready(), kept = [];\n'
        "  while (!ready) kept.push([kept.length]); });\n"
        'it("ends", () => { if (shop.code()) process.kill(process.pid, "SIGKILL"); });\n'
        'it("prices", () => same(shop.price(1), 3));\n'
    )
    fates = shop.tried("wait.test.js::waits").fates
    assert fates.pop("return false;") in ("timed_out", "killed")
    assert fates == {"return 1;": "killed", **PRICE_IS_TESTED}


@pytest.mark.parametrize("runner", ["vitest", "mocha"])
def test_what_a_killed_mutant_leaves_behind_kills_no_other(shop_with, runner):
    shop = shop_with(runner).source(PRICE + "function spare() {\n  return 5;\n}\n", "price, spare")
    shop.tests(
        lock='it("locks", () => { same(globalThis.locked, undefined); globalThis.locked = true;\n'
        "  shop.spare(); same(shop.price(1), 3); delete globalThis.locked; });\n"
    )
    assert shop.tried("lock.test.js::locks").fates == {**PRICE_IS_TESTED, "return 0;": "survived"}


@pytest.mark.parametrize("runner", ["vitest", "node:test"])
def test_only_the_tests_that_reach_a_mutant_run_but_a_cache_hides_nothing(shop_with, runner):
    cached = "let kept;\nfunction total() {\n  return 4;\n}\n"
    cached += "const cached = { get value() { return (kept ??= total()); } };\n"
    shop = shop_with(runner).source(PRICE + cached, "price, cached")
    count = 'process.getBuiltinModule("fs").appendFileSync("../slow runs", "x")'
    shop.tests(
        cart='it("fills", () => { shop.cached.value; });\nit("prices", () => same(shop.price(1), 3));\n'
        f'it("slow", async () => {{ {count}; await new Promise((done) => setTimeout(done, 400)); }});\n'
        'it("reads", () => same(shop.cached.value, 4));\n'
    )
    assert shop.tried().fates.items() >= {"return 0;": "killed", "return n / 3;": "killed"}.items()
    # The baseline, the ordinary run, and the cached mutant with its controls.
    assert len((shop.root / "slow runs").read_text()) <= 5


@pytest.mark.parametrize(
    ("runner", "options"),
    [("vitest", "--pool=threads --no-isolate --maxWorkers=1"), ("jest", "--maxWorkers=2 --no-cache")],
)
def test_mocks_snapshots_and_fake_timers_need_no_new_start(shop_with, runner, options):
    shop = shop_with(runner).script(f"{COMMANDS[runner]} {options}")
    shop.source(PRICE + "function spare() {\n  return 5;\n}\n", "price, spare")
    body = """
    KIT.mock("./bank.js", () => ({ pay: KIT.fn() }));
    it("pays", async () => {
      KIT.useFakeTimers();
      const { pay } = await BANK;
      pay(shop.price(1));
      expect(pay.mock.calls.flat().join()).toMatchInlineSnapshot(`"3"`);
      KIT.useRealTimers();
    });
    it("waits", async () => { shop.spare(); await new Promise((done) => setTimeout(done, 1)); });
    """
    kit, load = ("vi", "import") if runner == "vitest" else ("jest", "require")
    body = body.replace("KIT", kit).replace("BANK", f'{load}("./bank.js")')
    tried = shop.write({"bank.js": ""}).tests(pay=body, again=body).tried()
    assert (tried.fates, tried.builds) == ({**PRICE_IS_TESTED, "return 0;": "survived"}, 1)


def test_vitest_projects_with_an_environment_like_a_browsers(shop_with):
    shop = (
        shop_with("vitest").source(PRICE, "price").tests(cart='it("prices", () => same(shop.price(1), 3));')
    )
    page = 'export default { name: "page", viteEnvironment: "client", setup: () => ({ teardown() {} }) };'
    project = '{ test: { name: "web", globals: true, environment: "./page.js" } }'
    shop.write(
        {"page.js": page, "vitest.config.js": f"export default {{ test: {{ projects: [{project}] }} }};"}
    )
    tried = shop.tried()
    assert (tried.fates, tried.builds) == (PRICE_IS_TESTED, 1)


def test_a_file_that_node_runs_by_itself_gets_coverage_and_the_slow_way(shop_with):
    shop = shop_with("node:test").script("node cart.test.js")
    shop.source(PRICE + "function spare() {\n  return 5;\n}\n", "price")
    tried = shop.tests(cart='it("prices", () => same(shop.price(1), 3));').tried()
    assert tried.fates == {**PRICE_IS_TESTED, "return 0;": "never_ran"}


@pytest.mark.parametrize(("variables", "starts"), [("process.env", 1), ("{}", 4)])
def test_code_that_runs_in_a_process_that_a_test_starts(shop_with, variables, starts):
    shop = shop_with("jest").source(PRICE, "price")
    call = (
        f"""execFileSync(process.execPath, ["-p", "require('./shop.js').price(2)"], {{ env: {variables} }})"""
    )
    shop.tests(cli=f'it("prints", () => same(`${{require("child_process").{call}}}`, "6\\n"));')
    tried = shop.tried("cli.test.js::prints")
    assert (tried.fates, tried.builds) == (PRICE_IS_TESTED, starts)


def test_tests_that_the_switches_break_get_the_slow_way(shop_with):
    shop = shop_with("node:test").source(PRICE, "price")
    shop.tests(text='it("sent", () => same(require("vm").runInNewContext(`(${shop.price})(2)`), 6));')
    assert shop.tried("text.test.js::sent").fates == PRICE_IS_TESTED


def test_tests_that_pass_only_once_are_no_evidence(shop_with):
    shop = shop_with("node:test").source(PRICE, "price")
    shop.tests(once='it("once", () => { shop.price(1); require("fs").mkdirSync("../made"); });')
    tried = shop.tried("once.test.js::once")
    assert set(tried.fates.values()) == {"not_tried"} and "without a mutant" in tried.run.unchecked


def test_no_mutant_starts_after_the_deadline(shop_with):
    shop = (
        shop_with("node:test")
        .source(PRICE, "price")
        .tests(cart='it("prices", () => same(shop.price(1), 3));')
    )
    tried = shop.tried("cart.test.js::prices", seconds=0)
    assert set(tried.fates.values()) == {"not_tried"} and "time" in tried.run.unchecked


def test_a_workspace_whose_tests_load_a_build_and_whose_script_lints(shop_with):
    shop = shop_with("node:test").script("node node_modules/eslint/lint.js && npm test --workspaces")
    lint = 'process.exitCode = +require("fs").readFileSync("prices/shop.js", "utf8").includes("@ts-nocheck");'
    head = 'const test = require("node:test"), assert = require("assert");\n'
    build = "mkdir -p dist && cp shop.js dist/shop.js && NODE_OPTIONS=--no-warnings node --test"
    manifest = json.loads((shop.directory / "package.json").read_text()) | {"workspaces": ["prices", "cart"]}
    shop.write(
        {
            "package.json": json.dumps(manifest),
            "node_modules/eslint/lint.js": lint,
            "prices/package.json": json.dumps({"name": "prices", "scripts": {"test": build}}),
            "prices/shop.js": f"{PRICE}exports.price = price;\n",
            "prices/own.test.js": head + 'test("some", () => assert.ok(require("./dist/shop.js").price(2)));',
            "cart/package.json": json.dumps({"name": "cart", "scripts": {"test": "node --test"}}),
            "cart/cart.test.js": head
            + 'test("six", () => assert.equal(require("../prices/dist/shop.js").price(2), 6));',
        }
    )
    tried = Tried(shop, "npm test", "prices/shop.js", new_tests=["prices/own.test.js::some"])
    assert (tried.fates, tried.builds) == (PRICE_IS_TESTED, 2)
