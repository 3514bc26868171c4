"""Mutants a second, by Planproof and by Stryker, on the same TypeScript code and Vitest tests.

Needs Node 22 or later. It installs Stryker and Vitest from npm into a temporary folder.
Each tool makes its own mutants of the whole source and tries every one. Each time is from a cold start,
and includes a run of the tests without mutants.
"""

import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from run import show
from workload import environment

from planproof.languages.node.mutants.trial import try_mutants
from planproof.languages.node.mutator import JavaScriptMutator
from planproof.languages.table import runners
from planproof.model.config import Project
from planproof.mutation.operators import mutants_in
from planproof.mutation.request import MutationRequest
from planproof.syntax.source import parse
from planproof.testing.runner import SuiteRequest
from planproof.testing.suite import run_suite
from planproof.workspace.processes.processes import Processes

PACKAGES = ("@stryker-mutator/core@10.1.1", "@stryker-mutator/vitest-runner@10.1.1", "vitest@5.1.2")
MODULES = 4
SOURCE = """export interface Item { name: string; price: number; count: number }

export function total(items: Item[], coupon = 0): number {
  let sum = 0;
  for (const item of items) {
    if (item.count <= 0) {
      throw new RangeError("count");
    }
    sum += item.price * item.count;
  }
  return Math.max(sum - coupon, 0);
}

export function shipping(grams: number, express: boolean): number {
  const base = grams > 1000 ? 5 + Math.ceil((grams - 1000) / 500) : 5;
  return express && grams < 20000 ? base * 2 : base;
}

export function cheapest(items: Item[], most: number): string[] {
  const inStock = items.filter((item) => item.count > 0).sort((a, b) => a.price - b.price);
  return inStock.slice(0, most).map((item) => item.name);
}

export function digits(n: number): number {
  let count = 1;
  while (n >= 10) {
    n = Math.floor(n / 10);
    count += 1;
  }
  return count;
}
"""
TESTS = """import { expect, test } from "vitest";
import { cheapest, digits, shipping, total } from "./MODULE";

const items = [{ name: "tea", price: 4, count: 2 }, { name: "cup", price: 3, count: 1 }];
const soldOut = { name: "pot", price: 1, count: 0 };

test("total", () => expect(total(items)).toBe(11));
test("coupon", () => expect([total(items, 3), total(items, 50)]).toEqual([8, 0]));
test("no count", () => expect(() => total([soldOut])).toThrow(RangeError));
test.each([[1000, false, 5], [1001, false, 6], [2100, true, 16]])("shipping %i", (grams, express, want) =>
  expect(shipping(grams, express)).toBe(want));
test("cheapest", () => expect(cheapest([...items, soldOut], 1)).toEqual(["cup"]));
test("digits", () => expect([9, 10, 100].map(digits)).toEqual([1, 2, 3]));
"""


def write(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)


def planproof(root, env):
    project = Project(test="npm test")

    def suite_request(files=(), *, seconds):
        def execute(command, variables):
            processes = Processes("benchmark", root.parent / "processes")
            return processes.run(command, cwd=root, env=env | variables, timeout=seconds)

        scratch = Path(tempfile.mkdtemp(dir=root.parent))
        return SuiteRequest(project, project.test, root, scratch, env, execute, files)

    sources = {f"src/{path.name}": path.read_bytes() for path in sorted(root.glob("src/shop?.ts"))}
    lines = range(SOURCE.count("\n") + 1)
    mutants = [
        mutants_in(path, parse(path, data), lines, JavaScriptMutator()) for path, data in sources.items()
    ]
    baseline = run_suite(suite_request(seconds=300), runners())
    request = MutationRequest(
        project=project,
        root=root,
        mutants=tuple(mutant for own in mutants for mutant in own),
        sources=sources,
        baseline=baseline,
        changed_tests=tuple(sorted({case.file for case in baseline.cases})),
        new_tests=tuple(case.id for case in baseline.cases),
        suite_request=suite_request,
        write=lambda files: write(root, files),
        deadline=time.monotonic() + 600,
        exact=True,
    )
    return Counter(result.fate for result in try_mutants(request).results)


def stryker(root, env):
    # A short wait for endless loops, in place of its 5 s, is in its favour.
    options = [
        "--testRunner",
        "vitest",
        "--reporters",
        "json",
        "--mutate",
        "src/shop?.ts",
        "--timeoutMS",
        "1000",
    ]
    subprocess.run(["npx", "stryker", "run", *options], cwd=root, env=env, check=True, capture_output=True)
    report = json.loads((root / "reports/mutation/mutation.json").read_text())
    return Counter(mutant["status"] for file in report["files"].values() for mutant in file["mutants"])


def rate(tool, root, env):
    began, cpu = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    fates = tool(root, env)
    seconds, cpu = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - cpu
    if "not_tried" in fates:
        raise SystemExit(f"This is not the run that was to be measured: {fates}")
    print(f"  {tool.__name__}: {dict(fates)}, with {cpu:.1f} s of CPU time in its processes")
    show(f"{tool.__name__}, {fates.total()} mutants in {seconds:.1f} s", fates.total() / seconds, unit="/s")
    return fates.total() / seconds


def main():
    with tempfile.TemporaryDirectory(prefix="planproof-benchmark-") as folder:
        root = Path(folder).resolve() / "shop"
        write(root, {"package.json": b'{"type": "module", "scripts": {"test": "vitest run"}}'})
        for n in range(MODULES):
            tests = TESTS.replace("MODULE", f"shop{n}")
            write(root, {f"src/shop{n}.ts": SOURCE.encode(), f"src/shop{n}.test.ts": tests.encode()})
        install = ["npm", "install", "--silent", "--no-audit", "--no-fund", "--ignore-scripts", *PACKAGES]
        subprocess.run(install, cwd=root, check=True)
        env = environment(root.parent) | {"npm_config_update_notifier": "false"}
        env["PATH"] = f"{Path(shutil.which('node')).parent}{os.pathsep}{env['PATH']}"
        ours, theirs = rate(planproof, root, env), rate(stryker, root, env)
    show("mutants a second against Stryker's", ours / theirs, 1, "x", least=True)


if __name__ == "__main__":
    main()
