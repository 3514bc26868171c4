"""Which packages a change can reach, and the commands that test only those."""

import json

import pytest
from support.monorepo import FOLDERS, WORKSPACES, with_workspace_tools, workspace
from support.toolchains import GO_MOD, Suite, link_node_modules, outcomes, with_cargo, with_go

from planproof.model.config import Project
from planproof.project.affected import PackageGraph

GO_TEST = 'package {0}\n\nimport "testing"\n\nfunc TestIt(t *testing.T) {{}}\n'
GO = {
    "go.mod": GO_MOD,
    "core/core.go": "package core\n",
    "app/app.go": 'package app\n\nimport (\n\t_ "example.invalid/shop/core"\n)\n',
    "lone/lone.go": 'package lone\n\nconst Path = "example.invalid/shop/core"\n',
} | {f"{name}/a_test.go": GO_TEST.format(name) for name in FOLDERS}
CRATE = '[package]\nname = "the-{}"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n'
CARGO = (
    {f"{name}/Cargo.toml": CRATE.format(name) for name in FOLDERS}
    | {f"{name}/src/lib.rs": "#[test]\nfn it() {}\n" for name in FOLDERS}
    | {
        "Cargo.toml": '[workspace]\nmembers = ["core", "app", "lone"]\n'
        '[workspace.dependencies]\nbase = { package = "the-core", path = "core" }\n',
        "app/Cargo.toml": CRATE.format("app") + "[dev-dependencies]\nbase.workspace = true\n",
    }
)
UV = (
    {f"{name}/pyproject.toml": f'[project]\nname = "the_{name}"\n' for name in FOLDERS}
    | {f"{name}/test_{name}.py": "def test_it(): pass\n" for name in FOLDERS}
    | {
        "pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["core", "app", "lone"]\n',
        "app/pyproject.toml": '[project]\nname = "app"\n[dependency-groups]\ndev = ["The.Core>=1"]\n',
    }
)


@pytest.fixture
def suite(tmp_path, sealed):
    return Suite(tmp_path, sealed)


def affected(suite, test, *changed):
    return PackageGraph(suite.directory).affected([Project(test=test)], changed)


@pytest.mark.parametrize(
    ("changed", "left_out"),
    [
        ("packages/core/i.js", ["lone"]),
        ("packages/core/test/fixtures/one/i.js", ["lone"]),
        ("packages/app/package.json", ["core", "lone"]),
        ("packages/more/tools/lone/i.js", ["app", "core"]),
        ("packages/app/yarn.lock", []),
        ("packages/tsconfig.json", []),
        ("README.md", []),
    ],
)
def test_a_change_reaches_its_package_and_those_that_depend_on_it(suite, changed, left_out):
    suite.write(workspace("npm") | {"packages/core/test/fixtures/one/package.json": "{}"})
    assert affected(suite, "npm test", changed).left_out == tuple(FOLDERS[name] for name in left_out)


@pytest.mark.parametrize("needs", [{"alias": "workspace:core@*"}, {"other": "file:../core"}])
def test_a_dependency_is_found_under_another_name(suite, needs):
    suite.write(workspace("npm") | {"packages/app/package.json": json.dumps({"peerDependencies": needs})})
    assert affected(suite, "npm test", "packages/core/i.js").left_out == (FOLDERS["lone"],)


def test_what_the_root_depends_on_reaches_every_member(suite):
    files = workspace("npm")
    root = json.loads(files["package.json"]) | {"devDependencies": {"lone": "*"}}
    suite.write(files | {"package.json": json.dumps(root)})
    assert affected(suite, "npm test", f"{FOLDERS['lone']}/i.js").left_out == ()


@pytest.mark.parametrize(
    ("whole", "narrow"),
    [
        ("npm run lint -ws --if-present", "npm run lint --workspace=packages/app --if-present"),
        ("pnpm -r build && pnpm -r test", "pnpm -r build && pnpm --filter=./packages/app --if-present test"),
        ("pnpm --filter=./packages/core run types", None),
        (
            "(cd packages/core && yarn test) && (cd packages/app && yarn test)",
            "(cd packages/app && yarn test)",
        ),
        ("make test", "make test"),
        ("npm test -ws | tee log", "npm test -ws | tee log"),
    ],
)
def test_a_command_is_narrowed_only_where_that_is_safe(suite, whole, narrow):
    found = affected(suite.write(workspace("npm")), whole, "packages/app/i.js")
    assert (found.projects[0].test, bool(found.left_out)) == (narrow, narrow != whole)


def test_a_project_that_cannot_be_reached_has_no_commands(suite):
    projects = [Project(name, "pytest", ("ruff check",)) for name in (*FOLDERS, "java")]
    found = PackageGraph(suite.write(UV).directory).affected(projects, ["core/a.py"])
    assert found.projects == (*projects[:2], Project("lone"), projects[3]) and found.left_out == ("lone",)


def ran(suite, test, changed):
    run = suite.run(affected(suite, test, changed).projects[0].test)
    assert run.completed.ok, run.completed.output
    return sorted(name for name in FOLDERS if any(name in id for id in outcomes(run)))


def test_pytest_passes_over_a_package(suite):
    assert ran(suite.write(UV), "python -m pytest", "core/a.py") == ["app", "core"]


@pytest.mark.programs
@pytest.mark.parametrize("tool", WORKSPACES)
def test_each_workspace_tool_passes_over_a_package(suite, tool):
    suite.environment = with_workspace_tools(suite.environment)
    suite.write(workspace(tool))
    if tool in ("turbo", "nx"):
        link_node_modules(suite.directory)
    assert ran(suite, f"{tool if tool in ('pnpm', 'yarn') else 'npm'} test", "packages/core/i.js") == [
        "app",
        "core",
    ]


@pytest.mark.programs
@pytest.mark.parametrize(
    ("files", "test", "with_tools"),
    [(GO, "go test ./...", with_go), (CARGO, "cargo test --workspace -- --nocapture", with_cargo)],
    ids=["go", "cargo"],
)
def test_each_compiler_passes_over_a_package(suite, files, test, with_tools):
    suite.environment = with_tools(suite.environment)
    assert ran(suite.write(files), test, "core/new") == ["app", "core"]
