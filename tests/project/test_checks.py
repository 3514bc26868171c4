"""Checks are known by what they run, and those that will not be run are named."""

import json

import pytest
from support.shop import task

from planproof.project.gaps import gaps

NODE_TOOLS = dict.fromkeys(("typescript", "eslint", "prettier", "@biomejs/biome"), "*")
PYTHON = {
    "pyproject.toml": "[project]\n[dependency-groups]\ndev = ['ruff', 'mypy', 'flake8']\n",
    "tests/test_a.py": "",
}


def package(scripts, **more):
    return {"scripts": scripts, "devDependencies": NODE_TOOLS} | more


def workflow(*steps, on="pull_request", **job):
    """JSON is YAML too."""
    steps = [{"run": step} if isinstance(step, str) else step for step in steps]
    return {".github/workflows/ci.yml": json.dumps({"on": on, "jobs": {"all": job | {"steps": steps}}})}


@pytest.fixture
def checks(detect):
    return lambda files, *programs: [each for project in detect(files, *programs) for each in project.checks]


@pytest.fixture
def notes(detect, tmp_path):
    return lambda files: list(gaps(tmp_path / "repo", detect(files)))


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ({"types": "tsc --noEmit"}, ["npm run types"]),
        ({"static": "biome check"}, ["npm run static"]),
        ({"format": "prettier -c .", "tidy": "prettier --write ."}, ["npm run format"]),
        ({"lint": "biome check --write --unsafe ."}, ["npx --no -- biome check ."]),
        ({"build": "tsc"}, ["npx --no -- tsc --noEmit"]),
        ({"build": "tsc -b && vite build"}, ["npx --no -- tsc -b"]),
        ({"build": "tsc -p tsconfig.lib.json", "types": "tsc --noEmit"}, ["npm run types"]),
        ({"dev": "tsc -w", "watch": "tsc --noEmit --watch"}, []),
        ({"build": "tsc -b", "clean": "tsc -b --clean", "plan": "tsc -b --dry"}, ["npm run build"]),
        ({"ship": "eslint 'src/**' && gh-pages -d dist"}, ["npx --no -- eslint 'src/**'"]),
        ({"check": "eslint . && wrangler deploy"}, ["npx --no -- eslint ."]),
        ({"check": "eslint . && jest"}, ["npx --no -- eslint ."]),
        ({"lint": "eslint .", "postlint": "git push"}, ["npx --no -- eslint ."]),
        ({"check": "svelte-kit sync && svelte-check"}, ["npm run check"]),
        ({"lint": "node tools/lint.js", "check:links": "node tools/links.js"}, ["npm run lint"]),
        ({"lint:report": "eslint -f json .", "lint": "eslint .", "fix": "eslint --fix ."}, ["npm run lint"]),
        (
            {"check": "npm run a && npm run b", "a": "eslint .", "b": "tsc --noEmit"},
            ["npm run a", "npm run b"],
        ),
    ],
)
def test_a_script_is_known_by_what_it_runs(checks, scripts, expected):
    assert checks({"package.json": package(scripts)}) == expected


@pytest.mark.parametrize(
    ("root", "lock", "expected"),
    [
        ({}, "package-lock.json", ["npm run types --workspaces --if-present"]),
        ({}, "pnpm-lock.yaml", ["pnpm --no-bail --recursive run types"]),
        ({}, "yarn.lock", ["(cd libs/a && yarn run types)", "(cd libs/b && yarn run types)"]),
        ({"all": "pnpm --filter a run types"}, "pnpm-lock.yaml", ["pnpm --no-bail --recursive run types"]),
        ({"all": "pnpm -r types"}, "pnpm-lock.yaml", ["pnpm --no-bail -r types"]),
        ({"all": "turbo run types"}, "pnpm-lock.yaml", ["pnpm exec turbo run types --continue"]),
        ({"typecheck": "tsc -b"}, "pnpm-lock.yaml", ["pnpm run typecheck"]),
    ],
)
def test_each_package_of_a_workspace_is_checked(checks, root, lock, expected):
    members = {f"libs/{name}/package.json": package({"types": "tsc --noEmit"}) for name in "ab"}
    assert checks(members | {"package.json": package(root, workspaces=["libs/*"]), lock: ""}) == expected


def test_a_member_is_built_before_another_reads_its_types(checks):
    files = {
        "package.json": {"workspaces": ["libs/*"]},
        "pnpm-lock.yaml": "",
        "libs/a/package.json": package({"build": "tsup"}, name="a", main="dist/index.js"),
        "libs/b/package.json": package({"build": "tsc"}, dependencies={"a": "*"}),
    }
    assert checks(files) == ["pnpm --recursive run build && cd libs/b && pnpm exec tsc --noEmit"]


def test_only_the_checkers_are_taken_from_a_makefile(checks):
    makefile = (
        "SOURCES = shop tests\n"
        "tidy:\n\truff check --fix .\n\truff format .\n"
        "migrate:\n\tpython manage.py makemigrations\n\tpython manage.py migrate\n"
        "deploy: verify\n\tcd tests && ./upload\n\t@poetry run mypy shop/*.py\n"
        "verify:\n\tuv run --group dev ruff format --check $(SOURCES)\n\t.venv/bin/ruff check $(SOURCES)\n"
        "\tpython manage.py makemigrations --check\n\tflake8 $$(git diff --name-only)\n\tpylint shop\n"
    )
    assert checks(PYTHON | {"Makefile": makefile, "manage.py": ""}) == [
        "ruff format --check shop tests",
        "ruff check shop tests",
        "python manage.py makemigrations --check --dry-run",
        "mypy shop/*.py",
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"justfile": "types:\n    mypy shop\n"},
        {"tox.ini": "[testenv:types]\ncommands =\n    mypy {posargs:shop}\n"},
        {"tox.toml": "env.types.commands = [['mypy', 'shop']]"},
        {"hatch.toml": "envs.types.scripts.check = ['mypy {args:shop}']"},
        {"scripts/lint.sh": 'CODE="shop"\nmypy $CODE\n'},
        {".gitlab-ci.yml": "types:\n  script:\n    - !reference [.setup, script]\n    - mypy shop\n"},
        {".circleci/config.yml": "jobs: {a: {steps: [run: {name: mypy all, command: mypy shop}]}}"},
        {"Makefile": "lint:\n\tmypy .\n"} | workflow("python -m mypy \\\n  shop"),
    ],
)
def test_a_stated_command_replaces_the_usual_one(checks, files):
    assert checks(PYTHON | {"mypy.ini": ""} | files) == ["mypy shop"]


@pytest.mark.parametrize(
    "files",
    [
        workflow("mypy shop || true"),
        workflow("flake8 --exit-zero"),
        workflow({"run": "mypy shop", "continue-on-error": True}),
        workflow("mypy shop", on={"push": {"tags": ["v*"]}}),
        workflow("mypy ${{ matrix.package }}"),
        {".github/workflows/ci.yml": "on: [push\n\t"},
        {".github/workflows/ci.yml": "on: push\njobs: {a: {steps: [1, [], {run: {}}]}, b: 2}"},
        {".gitlab-ci.yml": "a: &loop\n  script: [*loop]\n"},
    ],
)
def test_a_step_that_decides_nothing_or_cannot_be_read_is_no_check(checks, files):
    assert checks(PYTHON | files) == []


def test_each_project_gets_the_ci_steps_of_its_own_folder(detect):
    files = {f"api/{name}": text for name, text in PYTHON.items()} | {"web/package.json": package({})}
    steps = ("mypy app", {"run": "npx tsc --noEmit", "working-directory": "web"})
    api, web = detect(files | workflow(*steps, defaults={"run": {"working-directory": "api"}}))
    assert (api.checks, web.checks) == (("mypy app",), ("npx --no -- tsc --noEmit",))


@pytest.mark.parametrize(
    ("evidence", "folders"),
    [
        ({}, ["."]),
        ({"old/a/yarn.lock": ""}, [".", "old/a"]),
        (workflow("cd old/a && npm test"), [".", "old/a"]),
    ],
)
def test_a_package_that_a_workspace_leaves_out_needs_a_lock_file_or_a_ci_step(detect, evidence, folders):
    files = {"package.json": package({"test": "jest"}, workspaces=["libs/*"])}
    files |= {"old/a/package.json": package({"test": "jest"})}
    assert [project.dir for project in detect(files | evidence)] == folders


def test_a_uv_workspaces_members_have_their_own_checks(checks):
    member = "[project]\nname = 'b'\n[dependency-groups]\ndev = ['mypy']\n[tool.mypy]\n"
    root = "[project]\nname = 'a'\n[tool.uv.workspace]\nmembers = ['libs/*']\n"
    files = {"pyproject.toml": root, "libs/b/pyproject.toml": member, "libs/b/src/b.py": ""}
    assert checks(files, "uv") == ["cd libs/b && mypy src"]


def test_go_and_rust_run_what_their_ci_runs_if_it_is_installed(checks):
    steps = ('test -z "$(gofmt -s -l .)"', "staticcheck ./...", {"uses": "golangci/golangci-lint-action@v8"})
    steps += ("cargo +nightly fmt --check", "cargo clippy --all-features -- -D warnings")
    files = {"go.mod": "", "Cargo.toml": ""} | workflow(*steps)
    assert checks(files, "gofmt", "golangci-lint", "cargo-clippy", "cargo-fmt") == [
        "go vet ./...",
        "golangci-lint run",
        "! gofmt -s -l . | grep -v ^vendor/",
        "cargo clippy --all-features -- -D warnings",
        "cargo test",
    ]


def test_the_checks_of_ci_that_will_not_run_are_named(notes):
    steps = ("pip install pylint", "ruff check .", "pytest", "git ls-files | xargs pylint", "./deploy")
    steps += ({"uses": "actions/checkout@v5"}, {"uses": "pre-commit/action@v3"}, "make check-links")
    steps += ("find logs -type f",)
    (note,) = notes(PYTHON | {"Makefile": "check-links:\n\tlychee ."} | workflow(*steps))
    assert "will not run: `xargs pylint`, `pre-commit/action`, `make check-links`. " in note


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"package.json": package({"test": "jest"}), "tsconfig.json": ""}, "(tsconfig.json)"),
        ({"package.json": package({"test": "tsc && jest"}), "tsconfig.json": ""}, None),
        ({"package.json": package({"test": "jest", "typecheck": "nx typecheck"}), "tsconfig.json": ""}, None),
        ({"package.json": package({"test": "jest"}), "examples/a/tsconfig.json": ""}, None),
        (PYTHON | {"pyproject.toml": "[project]\n[tool.mypy]\n"}, "(pyproject.toml)"),
        (PYTHON | {"mypy.ini": ""}, None),
        (PYTHON | {"mypy.ini": "", "web/tsconfig.json": ""}, "(web/tsconfig.json)"),
    ],
)
def test_a_type_checkers_config_without_a_type_check_is_named(notes, files, named):
    assert [named in note for note in notes(files)] == ([True] if named else [])


def test_the_approval_shows_what_is_left_unchecked(shop):
    shop.commit({"planproof.toml": None, "tsconfig.json": "{}"} | workflow("npx tsc"))
    shop.plan(task("T1"))
    asked = shop.cli("run", "plan.md", "--agent-cmd", shop.agent)
    text = " ".join(asked.text.split())
    assert asked.code == 3
    assert "No type check is run" in text
    assert "will not run: `npx tsc`" in text


def test_an_unknown_stack_is_shown_the_two_lines_to_write(shop):
    shop.git("rm", "-rq", "shop", "tests", "planproof.toml")
    shop.commit({"mix.exs": ""})
    shop.plan(task("T1"))
    for shown in (shop.cli("run", "plan.md", "--agent-cmd", shop.agent), shop.cli("init")):
        assert 'test = "make test"\n' in shown.text
        assert 'junit = "reports/*.xml"\n' in shown.text
