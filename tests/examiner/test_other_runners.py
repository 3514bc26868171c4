"""A misreading caught, and a wrong test disputed, with the real runners of the other languages."""

import json
from pathlib import Path

import pytest
from support import toolchains
from support.examined import ledger
from support.shop import UNATTENDED, task

pytestmark = pytest.mark.programs

TEXT = "Add `fee(cents)`.\n\n1. It is one percent.\n2. It is at most 50.\n3. It is never 7."
TESTS = (("percent", 1000, 10), ("limit", 10000, 50), ("mistaken", 100, 7))


def node(command, imports):
    return {
        "command": command,
        "tools": toolchains.with_node,
        "base": {"package.json": '{"type": "module"}\n'},
        "source": ("src/fee.js", "export function fee(cents) {{\n  return {};\n}}\n"),
        "bodies": ("cents / 100", "Math.min(cents / 100, 50)"),
        "file": "test/fee.test.js",
        "head": f"import assert from 'node:assert';\n{imports}\nimport {{ fee }} from '../src/fee.js';\n",
        "test": "\ntest('the {} case', () => {{\n  assert.equal(fee({}), {});\n}});\n",
        "id": "test/fee.test.js > the {} case",
    }


PROJECTS = {
    "node": node("node --test", "import { test } from 'node:test';"),
    "vitest": node("npx vitest run", "import { test } from 'vitest';"),
    "go": {
        "command": "go test ./...",
        "tools": toolchains.with_go,
        "base": {"go.mod": toolchains.GO_MOD, "doc.go": "package shop\n"},
        "source": ("fee.go", "package shop\n\nfunc Fee(cents int) int {{\n\treturn {}\n}}\n"),
        "bodies": ("cents / 100", "min(cents/100, 50)"),
        "file": "fee_test.go",
        "head": 'package shop\n\nimport "testing"\n',
        "test": '\nfunc Test_{}(t *testing.T) {{\n\tif Fee({}) != {} {{\n\t\tt.Fatal("wrong")\n\t}}\n}}\n',
        "id": "Test_{}",
    },
    "cargo": {
        "command": "cargo test",
        "tools": toolchains.with_cargo,
        "base": {"Cargo.toml": toolchains.CARGO_TOML, "src/lib.rs": "", ".gitignore": "target\nCargo.lock\n"},
        "source": ("src/lib.rs", "pub fn fee(cents: u32) -> u32 {{\n    {}\n}}\n"),
        "bodies": ("cents / 100", "(cents / 100).min(50)"),
        "file": "tests/fee.rs",
        "head": "use shop::fee;\n",
        "test": "\n#[test]\nfn {}() {{\n    assert_eq!(fee({}), {});\n}}\n",
        "id": "tests/fee.rs::{}",
    },
}


@pytest.mark.parametrize("name", PROJECTS)
def test_the_mend_lands_with_the_tests_that_were_right(shop, name):
    project = PROJECTS[name]
    shop.env = project["tools"](shop.env)
    if name == "vitest":
        toolchains.link_node_modules(Path(shop.env["HOME"]))  # the worktrees are under it
    shop.git("rm", "-rq", "shop", "tests")
    shop.write(project["base"])
    config = f"test = {json.dumps(project['command'])}\nchecks = []\nsetup = []\nmutants = 0\n"
    shop.plan(task("T1", text=TEXT), config=config)
    path, source = project["source"]
    misread, right = ({path: source.format(body)} for body in project["bodies"])

    def tests(*rows):
        return {project["file"]: project["head"] + "".join(project["test"].format(*row) for row in rows)}

    claims = "\n".join(f"COVERS {n}: {project['id'].format(row[0])}" for n, row in enumerate(TESTS, 1))
    mends = {"write": right, "say": "STATUS: TESTS WRONG\nBECAUSE: one percent of 100 is 1."}
    implementing = [{"write": misread | tests(("own", 300, 3))}, mends]
    shop.script({"T1:implement": implementing, "T1:examine": [{"write": tests(*TESTS), "say": claims}]})

    held = shop.run(*UNATTENDED, "--examine")
    assert held.statuses == ["waiting"] and "limit" in shop.calls("implement")[1]["prompt"], held
    assert shop.cli("approve").code == 0
    ran = shop.run(*UNATTENDED)

    assert (ran.code, ledger(ran), len(shop.calls("examine"))) == (0, ["pass", "pass", "unchecked"], 1), ran
    (examined,) = (
        file
        for file in shop.git("ls-tree", "-r", "--name-only", "planproof/plan").split()
        if "_examined" in file
    )
    assert shop.git("show", f"planproof/plan:{examined}") == tests(*TESTS[:2])[project["file"]].strip()
