import pytest

from planproof.operations.init import config_text
from planproof.project.config import load_config
from planproof.project.detect import detect_projects

TEST = {"tests/test_a.py": "def test_a():\n    assert 1\n"}
PACKAGE = "[build-system]\n[project]\nname = 'a'\n"
GROUPS = PACKAGE + "[dependency-groups]\ntests = ['pytest']\nlint = ['ruff']\ndocs = ['sphinx']\n"
TOX = """[testenv]
deps =
    pytest>=8  # for subtests
    six
    old: attrs<20
    {[other]deps}
    -r{toxinidir}/ci-requirements.txt
"""
SITE = {"manage.py": "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site.settings')"}
APP = {"tests/settings.py": "INSTALLED_APPS = []"}


def test_uv_installs_the_groups_that_hold_the_configured_tools(detect):
    files = TEST | {"pyproject.toml": GROUPS + "[tool.ruff]\nfix = true\n[tool.mypy]\n", "uv.lock": ""}
    (project,) = detect(files, "uv")
    assert project.setup == ("uv sync --frozen --group tests --group lint",)
    assert project.checks == ("ruff check --no-fix .",), "nothing would install mypy"
    assert project.test == "python -m pytest"


@pytest.mark.parametrize(
    ("tools", "command"), [(["pipenv"], "pipenv sync --dev"), ([], "python -m pip install six pytest")]
)
def test_a_pipfile_is_installed_by_pipenv_or_else_by_name(detect, tools, command):
    pipfile = "[packages]\nsix = '*'\n[dev-packages]\npytest = '*'\n"
    (project,) = detect(TEST | {"Pipfile": pipfile, "Pipfile.lock": "{}"}, *tools)
    assert project.setup == (command,)


def test_pip_does_the_same_where_uv_is_missing(detect):
    (project,) = detect(TEST | {"pyproject.toml": GROUPS, "uv.lock": ""})
    assert project.setup == ("python -m pip install 'pip>=25.1'", "python -m pip install -e . --group tests")


def test_a_ban_on_the_index_that_only_pip_reads_keeps_uv_out(detect, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    (project,) = detect(TEST | {"pyproject.toml": GROUPS, "uv.lock": ""}, "uv")
    assert project.setup == ("python -m pip install -e . pytest",)


@pytest.mark.parametrize(
    ("files", "installed"),
    [
        (
            {"pyproject.toml": PACKAGE + "[project.optional-dependencies]\ndev = ['pytest-cov']"},
            "-e '.[dev]'",
        ),
        ({"pyproject.toml": "[project]\ndependencies = ['six']"}, "six pytest"),
        ({"setup.py": "setup(extras_require={'test': ['pytest']})"}, "-e '.[test]'"),
        ({"setup.cfg": "[metadata]\n[options.extras_require]\ntesting =\n pytest"}, "-e '.[testing]'"),
        (
            {"requirements.txt": "six", "requirements-dev.txt": "pytest"},
            "-r requirements.txt -r requirements-dev.txt",
        ),
        ({"pyproject.toml": "not toml ["}, "pytest"),
        ({"pyproject.toml": PACKAGE + "[tool.pdm.dev-dependencies]\ntest = ['six']"}, "-e . six pytest"),
        ({"setup.py": "", "hatch.toml": "envs.default.dependencies = ['pytest', 'six']"}, "-e . pytest six"),
        (
            {"setup.py": "", "ci-requirements.txt": "mock", "tox.ini": TOX},
            "-r ci-requirements.txt -e . 'pytest>=8' six",
        ),
        (
            {"setup.py": "setup(extras_require={'fast': []})", "tox.toml": "env_run_base.extras = ['fast']"},
            "-e '.[fast]' pytest",
        ),
    ],
)
def test_pip_projects(detect, files, installed):
    assert detect(TEST | files)[0].setup == (f"python -m pip install {installed}",)


@pytest.mark.parametrize(
    ("files", "tools", "test"),
    [
        (SITE, "", "manage.py test"),
        ({"manage.py": "import flask"}, "", "-m pytest"),
        (SITE, "pytest-django", "-m pytest --ds=site.settings"),
        (SITE | {"pytest.ini": "DJANGO_SETTINGS_MODULE = a"}, "pytest-django", "-m pytest"),
        (APP, "", "-m django test --settings=tests.settings"),
        (
            APP | {"tox.ini": "setenv = DJANGO_SETTINGS_MODULE=a"},
            "pytest-django",
            "-m pytest --ds=tests.settings",
        ),
        (APP | {"runtests.py": "import django"}, "", "runtests.py"),
        (APP | {"tests/conftest.py": "django.setup()"}, "pytest", "-m pytest"),
        ({"tests/test_settings.py": ""}, "", "-m pytest"),
    ],
)
def test_django_sites_and_apps(detect, files, tools, test):
    assert detect(TEST | files | {"requirements.txt": f"django\n{tools}"})[0].test == f"python {test}"


MANIFEST = (
    "STORAGES = {'staticfiles': {'BACKEND': 'whitenoise.storage.CompressedManifestStaticFilesStorage'}}\n"
)
STATIC_ROOT = "STATIC_ROOT = BASE_DIR / 'collected'\n"


@pytest.mark.parametrize(
    ("settings", "collects"),
    [
        (MANIFEST + STATIC_ROOT, True),
        (STATIC_ROOT, False),
        (f"# {MANIFEST}{STATIC_ROOT}", False),
        (MANIFEST + "STATIC_ROOT = '/srv/collected'\n", False),
        (MANIFEST + "STATIC_ROOT = BASE_DIR / 'committed'\n", False),
        (
            MANIFEST + STATIC_ROOT + "if BUCKET:\n    STORAGES['staticfiles']['BACKEND'] = 'cdn.Bucket'\n",
            False,
        ),
        (MANIFEST + STATIC_ROOT + "from .local import *\n", False),
    ],
)
def test_static_files_are_collected_if_pages_need_them_and_they_stay_here(detect, settings, collects):
    manage = "import django\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'web.settings')\n"
    files = {"manage.py": manage, "web/settings.py": settings, ".gitignore": "/collected/\n\n"}
    (project,) = detect(TEST | files | {"requirements.txt": "django\n"})
    collect = "python manage.py collectstatic --noinput --settings=web.settings && "
    assert project.test == collect * collects + "python manage.py test"


def test_compiled_modules_are_built_before_each_run(detect):
    (project,) = detect(TEST | {"setup.py": "setup(ext_modules=[Extension('a', ['a.c'])])"}, "uv")
    assert project.test == "uv pip install --quiet --no-deps -e . && python -m pytest"


def test_poetry(detect):
    files = TEST | {"pyproject.toml": "[tool.poetry.group.test.dependencies]\npytest = '*'"}
    assert detect(files, "poetry")[0].setup == ("poetry install --no-interaction --with test",)


def test_unittest_needs_nothing_installed(detect):
    (project,) = detect({"tests/test_a.py": "import unittest\n"})
    assert (project.test, project.setup) == ("python3 -m unittest discover -s tests", ())


def test_bare_tests_use_the_users_pytest(shop):
    (project,) = detect_projects(shop.repo)
    assert (project.test, project.setup) == ("python -m pytest", ())


@pytest.mark.parametrize(
    ("lock", "setup", "test"),
    [
        ("README", "npm install --no-package-lock --no-audit --no-fund", "npm test"),
        ("package-lock.json", "npm ci --no-audit --no-fund", "npm test"),
        ("pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test"),
        ("yarn.lock", "yarn install --frozen-lockfile", "yarn test"),
        ("bun.lock", "bun install --frozen-lockfile", "bun run test"),
    ],
)
def test_node_package_managers(detect, lock, setup, test):
    (project,) = detect({"package.json": {"scripts": {"test": "jest"}, "devDependencies": {}}, lock: ""})
    assert (project.setup, project.test) == ((setup,), test)


@pytest.mark.parametrize(
    ("scripts", "test", "checks"),
    [
        ({"test": 'echo "Error: no test specified" && exit 1', "lint": "eslint ."}, None, ("npm run lint",)),
        ({"test": "jest --watchAll", "lint": "eslint --fix ."}, "npx --no -- jest", ()),
        ({"test": "jest --watch", "test:ci": "jest"}, "npm run test:ci", ()),
        ({"test": "jest", "lint": "npm run tidy", "tidy": "prettier --write ."}, "npm test", ()),
        ({"test": "react-scripts test"}, "CI=true npm run test", ()),
    ],
)
def test_no_script_that_watches_edits_or_stands_in(detect, scripts, test, checks):
    (project,) = detect({"package.json": {"scripts": scripts}})
    assert (project.test, project.checks) == (test, checks)


@pytest.mark.parametrize(
    ("script", "files", "builds"),
    [
        ("jest", {"test/a.js": "require('../dist/cart.js')"}, True),
        ("jest", {"test/a.js": "import shop from '..'"}, True),
        ("jest", {"src/a.test.ts": 'import { cart } from "shop"'}, True),
        ("jest", {"packages/web/package.json": {"dependencies": {"shop": "*"}}}, True),
        ("jest", {"test/a.js": "require('../src/cart'); require('build')"}, False),
        ("jest", {"test/a.js": "require('../lib/cart')", "lib/cart.js": ""}, False),
        ("jest", {"test/a.js": "require('shop')", "jest.config.js": "moduleNameMapper"}, False),
        ("tsc && jest", {"test/a.js": "require('../dist/cart.js')"}, False),
    ],
)
def test_tests_of_built_files_get_a_fresh_build(detect, script, files, builds):
    scripts = {"test": script, "build": "tsc", "prepare": "npm run build"}
    package = {"name": "shop", "main": "./dist/index.js", "scripts": scripts, "workspaces": ["packages/*"]}
    (project,) = detect({"package.json": package} | files)
    assert project.test == "npm run build && " * builds + "npm test"


def test_a_monorepo_counts_workspaces_once_and_leaves_examples_out(detect, tmp_path):
    tested = {"scripts": {"test": "node --test"}}
    projects = detect(
        {
            "web/package.json": {"workspaces": ["packages/*"]},
            "web/packages/ui/package.json": tested,
            "examples/one/package.json": tested,
            "api/go.mod": "",
            "api/tools/go.mod": "",
            "api/tools/go.sum": "",
            "api/tools/tools.go": "//go:build tools\npackage tools",
            "api/vendor/other/go.mod": "",
            "core/Cargo.toml": "[workspace]\nmembers = ['crates/*']",
            "core/crates/a/Cargo.toml": "",
            "ml/pyproject.toml": "[project]\n[tool.uv.workspace]\nmembers = ['libs/*']",
            "ml/libs/a/pyproject.toml": PACKAGE,
            "ml/libs/a/tests/test_a.py": "",
            "ml/tests/fixtures/b/pyproject.toml": PACKAGE,
        },
        "uv",
    )
    assert {project.dir: project.test for project in projects} == {
        "api": "go test ./...",
        "core": "cargo test --workspace",
        "ml": "python -m pytest",
        "web": "npm test --workspaces --if-present",
    }
    (tmp_path / "repo/planproof.toml").write_text(config_text(projects))
    written = load_config(tmp_path / "repo").projects
    assert [(p.dir, p.test, p.checks, p.setup) for p in written] == [
        (p.dir, p.test, p.checks, p.setup) for p in projects
    ]


def test_an_untracked_manifest_is_no_project(shop):
    shop.write({"scratch/go.mod": ""})
    assert [project.dir for project in detect_projects(shop.repo)] == ["."]


CHECKSTYLE = "<plugin><artifactId>maven-checkstyle-plugin</artifactId>{}</plugin>"
JAVA_TEST = "src/test/java/ATest.java"


def pom(plugin):
    return f'<project xmlns="http://maven.apache.org/POM/4.0.0"><build><plugins>{plugin}</plugins></build></project>'


@pytest.mark.parametrize(
    ("files", "commands"),
    [
        ({"pom.xml": "not xml"}, ["mvn --batch-mode test"]),
        (
            {"pom.xml": "", "mvnw": "", ".mvn/wrapper/maven-wrapper.properties": ""},
            ["sh mvnw --batch-mode test"],
        ),
        ({"pom.xml": "<module>a</module>", "a/pom.xml": "", f"a/{JAVA_TEST}": ""}, ["mvn --batch-mode test"]),
        (
            {"pom.xml": pom(CHECKSTYLE.format("<configuration/>"))},
            ["mvn --batch-mode test", "mvn --batch-mode checkstyle:check"],
        ),
        (
            {"pom.xml": pom(CHECKSTYLE.format("<executions><configuration/></executions>"))},
            ["mvn --batch-mode test"],
        ),
        (
            {"build.gradle.kts": 'plugins { id("com.diffplug.spotless") }', "gradlew": ""},
            ["gradle --no-daemon test", "gradle --no-daemon spotlessCheck"],
        ),
        ({"server/build.gradle": "", f"server/{JAVA_TEST}": ""}, ["gradle --no-daemon test"]),
        ({"android/settings.gradle": "", "android/app/build.gradle": ""}, []),
    ],
)
def test_maven_and_gradle(detect, files, commands):
    assert [each for project in detect(files) for each in (project.test, *project.checks)] == commands
