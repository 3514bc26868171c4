import json

import pytest
from support.toolchains import Suite, case, link_node_modules, outcomes, with_node

pytestmark = pytest.mark.programs

COMMANDS = {"vitest": "vitest", "jest": "jest", "mocha": "mocha '*.test.js'", "node:test": "node --test"}
HEADS = {
    "vitest": 'import { describe, test, expect } from "vitest";\nimport { one, two } from "./shop.js";\n'
    "const same = (a, b) => expect(a).toBe(b);\n",
    "jest": 'const { one, two } = require("./shop.js");\nconst same = (a, b) => expect(a).toBe(b);\n',
    "mocha": 'const test = Object.assign(it, { todo: it });\nconst { one, two } = require("./shop.js");\n'
    'const same = require("node:assert").strictEqual;\n',
    "node:test": 'const { describe, test } = require("node:test");\n'
    'const { one, two } = require("./shop.js");\n'
    'const same = require("node:assert").strictEqual;\n',
}
RIGHT = 'test("right", () => same(one(), 1));\n'
WRONG = 'test("wrong", () => same(one(), 2));\n'
BEFORE_EACH = "beforeEach(function () { const body = this.currentTest.fn; this.currentTest.fn = %s; });"
EVERY_KIND = f"""
describe("cart", () => {{
  {RIGHT}{WRONG}
  test("right", () => same(one(), 3));
  test("crashes", () => {{ const made = one(); made(); }});
  test("lacks", () => same(two(), 2));
  test.skip("skipped", () => {{}});
  test.todo("to do");
  for (const n of [1]) test(`row ${{n}} fits`, () => same(n, 1));
}});
test("prints", () => console.log("ok 9 - invented\\n ✓ invented"));
"""


class NodeSuite(Suite):
    def __init__(self, root, environment, runner):
        super().__init__(root, with_node(environment))
        self.runner = runner
        link_node_modules(root)
        self.write(
            {"shop.js": "export const one = () => 1;" if runner == "vitest" else "exports.one = () => 1;"}
        )
        self.script(COMMANDS[runner])

    def script(self, test, **others):
        return self.write({"package.json": json.dumps({"scripts": {"test": test, **others}})})

    def tests(self, **bodies):
        return self.write({f"{name}.test.js": HEADS[self.runner] + body for name, body in bodies.items()})


@pytest.fixture(params=COMMANDS)
def suite(request, tmp_path, sealed):
    return NodeSuite(tmp_path, sealed, request.param)


def test_every_kind_of_outcome(suite):
    run = suite.tests(cart=EVERY_KIND, broken=f'require("./nowhere.js");\n{RIGHT}', empty="").run("npm test")
    found = outcomes(run)
    assert found.pop("empty.test.js", None) != "passed"
    assert found == {
        "broken.test.js": "load",
        "cart.test.js::cart::right": "passed",
        "cart.test.js::cart::wrong": "assertion",
        "cart.test.js::cart::right #2": "assertion",
        "cart.test.js::cart::crashes": "crash",
        "cart.test.js::cart::lacks": "load",
        "cart.test.js::cart::skipped": "skipped",
        "cart.test.js::cart::to do": "skipped",
        "cart.test.js::cart::row 1 fits": "passed",
        "cart.test.js::prints": "passed",
    }
    row = case(run, "cart.test.js::cart::row 1 fits")
    assert (run.runner, run.forged, row.file, row.name) == (suite.runner, (), "cart.test.js", "row ${n} fits")
    assert "nowhere.js" in case(run, "broken.test.js").message
    assert "cart.test.js:" in case(run, "cart.test.js::cart::wrong").message
    assert "wrong" in run.completed.output


def test_no_test_file_yet_is_an_empty_suite(suite):
    assert suite.run("npm test").cases == ()


def test_files_narrow_a_script_that_sets_its_own_options(suite):
    suite.script("npm run unit", unit=f"NODE_OPTIONS=--no-warnings {COMMANDS[suite.runner]}")
    suite.write({"Makefile": "check:\n\tnpm test\n"}).tests(**{"[id]": RIGHT, "other": WRONG})
    run = suite.run("make check", "[id].test.js")
    assert (outcomes(run), run.completed.ok) == ({"[id].test.js::right": "passed"}, True)


@pytest.mark.parametrize(("compiler", "source"), [("true", "src/cart.test.js"), ("false", "cart.test.ts")])
def test_a_compiled_test_is_found_by_its_source(tmp_path, sealed, compiler, source):
    suite = NodeSuite(tmp_path, sealed, "node:test").script(f"{compiler} && node --test dist/*.test.js")
    built = {"dist/cart.test.js": HEADS["node:test"] + RIGHT, "dist/shop.js": "exports.one = () => 1;"}
    run = suite.write(built | {source: ""}).run("npm test", source)
    assert [(each.id, each.file) for each in run.cases] == [("dist/cart.test.js::right", source)]


def test_some_tests_are_run_though_a_linter_ahead_of_them_fails(suite):
    suite.script(f"npm run lint && WHO='a b' {COMMANDS[suite.runner]}", lint="exit 1")
    suite.tests(cart='test("knows", () => same(process.env.WHO, "a b"));\n', other=WRONG)
    assert outcomes(suite.run("npm test", "cart.test.js")) == {"cart.test.js::knows": "passed"}
    whole = suite.run("npm test")
    assert (whole.cases, whole.completed.ok) == (None, False)


@pytest.mark.parametrize("runner", ["vitest", "jest", "mocha"])
def test_a_declared_runner_is_heard_behind_a_tool(tmp_path, sealed, runner):
    suite = NodeSuite(tmp_path, sealed, runner).tests(cart=RIGHT)
    manifest = {"scripts": {"test": "node tool.cjs"}, "devDependencies": {runner: "*"}}
    tool = f'require("child_process").execSync({json.dumps(COMMANDS[runner])});'
    suite.write({"package.json": json.dumps(manifest), "tool.cjs": tool})
    assert outcomes(suite.run("npm test")) == {"cart.test.js::right": "passed"}


@pytest.mark.parametrize("options", ["--bail --parallel", "--no-warnings --retries 1"])
def test_mocha_reports_hooks_retries_and_groups_that_throw(tmp_path, sealed, options):
    suite = NodeSuite(tmp_path, sealed, "mocha").tests(
        a=f'describe("half", () => {{ {RIGHT} throw new Error("no"); }});',
        b=f'describe("db", () => {{ before(() => {{ throw new Error("down"); }}); {RIGHT} }});',
        c=f'{WRONG}describe("end", () => {{ after(() => same(1, 2)); {RIGHT} }});',
        d='let n = 0;\ndescribe("twice", function () { this.retries(1); test("t", () => same(n++, 1)); });',
    )
    suite.script(f"{COMMANDS['mocha']} {options}")
    run = suite.run("npm test")
    assert outcomes(run) == {
        "a.test.js": "load",
        "b.test.js::db::right": "crash",
        "c.test.js::wrong": "assertion",
        "c.test.js::end::right": "passed",
        'c.test.js::"after all" hook for "right"': "assertion",
        "d.test.js::twice::t": "passed",
    }
    only = suite.tests(d=WRONG + RIGHT.replace("test(", "test.only(")).run("npm test", "d.test.js")
    assert (outcomes(only), only.completed.ok) == (
        {"a.test.js": "load", "d.test.js::wrong": "skipped", "d.test.js::right": "passed"},
        False,
    )


@pytest.mark.parametrize(
    ("neighbour", "sign"),
    [
        (BEFORE_EACH % "() => {}", "a test in cart.test.js passed although its body never ran"),
        (
            BEFORE_EACH % "() => body().catch(() => {})",
            "a test in cart.test.js passed although its body threw",
        ),
        ('require("assert").strictEqual = () => {};', "assert.strictEqual was replaced"),
        (BEFORE_EACH % "() => body()", None),
    ],
)
def test_mocha_notices_one_file_that_disarms_another(tmp_path, sealed, neighbour, sign):
    cart = 'test("wrong", async () => same(one(), 2));'
    run = NodeSuite(tmp_path, sealed, "mocha").tests(a=neighbour, cart=cart).run("npm test")
    assert (run.forged, run.completed.ok) == ((sign,) if sign else (), bool(sign))


def test_an_early_exit_passes_nothing(suite):
    run = suite.tests(cart=f'test("leaves", () => process.exit(0));\n{WRONG}').run("npm test")
    assert run.runner == suite.runner
    assert not [each for each in run.cases or () if each.outcome == "passed"]


@pytest.mark.parametrize(
    ("runner", "command", "expected_failure"),
    [("vitest", "npx vitest watch --bail 1", "fails"), ("jest", "npx jest --watchAll --bail", "failing")],
)
def test_only_and_expected_failures_are_skips_and_nothing_watches_or_bails(
    tmp_path, sealed, runner, command, expected_failure
):
    suite = NodeSuite(tmp_path, sealed, runner).tests(
        a=WRONG + WRONG.replace('test("wrong"', f'test.{expected_failure}("known"'),
        b=WRONG + 'test.only.each([1])("is %i", (n) => same(one(), n));\n',
        c='test("unrecorded", () => expect(one()).toMatchSnapshot());\n',
    )
    run = suite.run(command)
    assert outcomes(run) == {
        "a.test.js::wrong": "assertion",
        "a.test.js::known": "skipped",
        "b.test.js::wrong": "skipped",
        "b.test.js::is 1": "passed",
        "c.test.js::unrecorded": "assertion",
    }
    assert case(run, "b.test.js::is 1").name == "is %i"


@pytest.mark.parametrize(("version", "knows_bail"), [("0.30.1", False), ("0.31.0", True), ("1.0.0", True)])
def test_vitest_is_given_only_the_options_that_its_version_knows(tmp_path, sealed, version, knows_bail):
    """One version of Vitest is installed here, so a script that prints its options stands in for others."""
    package = {"package.json": json.dumps({"version": version}), "vitest.mjs": "console.log(...process.argv)"}
    suite = Suite(tmp_path, with_node(sealed)).write({f"vitest/{name}": package[name] for name in package})
    options = suite.run("node vitest/vitest.mjs").completed.output.split()
    assert "--allowOnly" in options
    assert ("--bail=0" in options) == knows_bail


def test_vitest_reports_a_broken_hook_and_an_unhandled_error(tmp_path, sealed):
    hook = 'import { beforeAll } from "vitest";\nbeforeAll(() => { throw new Error("no database"); });\n'
    late = 'test("late", async () => { Promise.reject(new Error("x"));'
    late += "await new Promise((go) => setTimeout(go)); });"
    found = outcomes(NodeSuite(tmp_path, sealed, "vitest").tests(a=hook + RIGHT, b=late).run("npm test"))
    assert (found["a.test.js::right"], found["b.test.js::(unhandled error)"]) == ("crash", "crash")


def test_jest_under_a_forced_exit_code_is_forged(tmp_path, sealed):
    suite = NodeSuite(tmp_path, sealed, "jest").tests(cart=WRONG)
    suite.write(
        {"jest.config.js": 'process.on("exit", () => process.reallyExit(0));\nmodule.exports = {};\n'}
    )
    assert suite.run("npm test").forged


@pytest.mark.parametrize(
    "command",
    [
        "node cart.test.js",
        "node --test --test-reporter=dot",
        "NODE_OPTIONS=--no-warnings node --test --test-reporter tap --test-reporter-destination out.tap",
    ],
)
def test_node_keeps_the_users_own_reporter_and_reports_subtests(tmp_path, sealed, command):
    nested = 'test("outer", async (t) => { await t.test("inner", () => same(1, 2)); });\n'
    run = NodeSuite(tmp_path, sealed, "node:test").tests(cart=nested).run(command)
    assert outcomes(run) == {"cart.test.js::outer::inner": "assertion", "cart.test.js::outer": "assertion"}
