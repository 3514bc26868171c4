"""Python."""

from planproof.languages.language import Commands, Language, Settings, TypeProbe, lazy
from planproof.workspace.tooling import Tooling

PACKAGE_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")

LANGUAGE = Language(
    name="python",
    suffixes=(".py",),
    project_files=("pyproject.toml",),
    test_files=(r"test_[^/]*\.py", r"[^/]*_tests?\.py", r"tests\.py", r"conftest\.py", r"[^/]*\.ambr"),
    hooks=(r"conftest\.py", r"sitecustomize\.py"),
    folder_hooks=(r"[^/]+/conftest\.py",),
    loaded_with_tests=(r"__init__\.py",),
    index_stems=("__init__",),
    syntax_errors=("SyntaxError", "IndentationError"),
    undefined_name=(r"NameError: name '(?P<name>\w+)' is not defined",),
    type_probe=TypeProbe(
        code=b'\n\nplanted_error: int = "text"\n', complaint=r"\b(?:str|Literal)\b.*\bint\b|\bint\b.*\bstr\b"
    ),
    type_settings=(
        *((name, "") for name in ("mypy.ini", ".mypy.ini", "pyrightconfig.json", "ty.toml", "pyrefly.toml")),
        ("pyproject.toml", r"(?m)^\[tool\.(mypy|(based)?pyright|ty|pyrefly)[\].]"),
        ("setup.cfg", r"(?m)^\[mypy\]"),
    ),
    test_settings=Settings(
        files=(
            r"\.?pytest\.(ini|toml)|tox\.(ini|toml)|setup\.cfg|noxfile\.py|sitecustomize\.py|\.coveragerc",
        ),
        embedded={"pyproject.toml": lazy("python.settings", "with_old_test_settings")},
    ),
    check_settings=Settings(
        files=(
            r"\.?(ruff\.toml|mypy\.ini|pylintrc)|ty\.toml|\.flake8|setup\.cfg|tox\.ini|pyrightconfig\.json",
        ),
        embedded={"pyproject.toml": lazy("python.settings", "with_old_check_settings")},
    ),
    commands=Commands(
        programs="behave black coverage flake8 hatch isort maturin mkdocs mypy nox pdm pip pip3 pipenv pixi "
        "poetry pylint pyright pytest python python3 ruff sphinx-build tox ty uv uvx",
        interpreters=(r"python[\d.]*",),
        launchers=(
            r"(uv|poetry|pdm|pipenv|hatch) run( --((only-)?group|extra|with|python) \S+| --\S+| -q)*",
            "uvx",
            r"\S*python[\d.]* -m",
        ),
        formatters=("ruff format", "black", "isort"),
        linters=("ruff check", "flake8", "pylint"),
        type_checkers=("mypy", "(based)?pyright", "ty check", "pyrefly check"),
        other_checks=(
            *("bandit", "deptry", "lint-imports", "pycodestyle", "pydocstyle", "pyflakes", "vulture"),
            r"(python[\d.]* \S*)?manage(\.py)? makemigrations(?=.* --check)",
        ),
        needs_implementation=("pylint", "isort", r"\bI001\b", "deptry"),
        test_runners=(r"py\.?test", "unittest"),
        actions=(
            ("astral-sh/ruff-action", "ruff {args=check} {src=.}"),
            ("psf/black", "black {options=--check} {src=.}"),
        ),
        as_check=(
            (" --diff(?= |$)", ""),
            (r"\b(black|isort)$", r"\1 ."),
            (r"^(?:python[\d.]* )?(\S*manage)(?:\.py)? makemigrations", r"python \1.py makemigrations"),
            # Before Django 4.2, `--check` writes the migrations that it finds missing.
            (r"^(?!.*--dry-run).* makemigrations .*", r"\g<0> --dry-run"),
        ),
    ),
    tooling=Tooling(
        manifests=(
            r"pyproject\.toml|setup\.(py|cfg)|Pipfile",
            r"environment\.ya?ml",
            r"([^/]*(requirements|constraints)[^/]*|requirements/[^/]+)\.(txt|in)",
        ),
        locks=(
            *((lock, "pyproject.toml") for lock in ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")),
            ("Pipfile.lock", "Pipfile"),
        ),
        installer_settings=(r"uv\.toml", r"\.python-version"),
        auxiliary_folders=("site-packages", "venv"),
        build_caches=(".mypy_cache/", ".ruff_cache/", ".venv/"),
        bytecode_caches=("__pycache__/",),
        litter=(".pytest_cache/", ".hypothesis/", ".tox/", ".nox/", ".coverage", "*.egg-info/", "*.pyc"),
        private_folders=("layer", "django"),
        caches_in_cache_home=("uv", "pip", "pypoetry"),
        download_caches=(
            ("uvx?", "~/.local/share/uv/python $XDG_DATA_HOME/uv/python"),
            ("uvx?", "$UV_PYTHON_INSTALL_DIR $UV_CACHE_DIR"),
            ("pip3?", "$PIP_CACHE_DIR"),
            ("poetry", "$POETRY_CACHE_DIR"),
            ("pre-commit", "$PRE_COMMIT_HOME"),
        ),
        dropped_variables=(
            *("VIRTUAL_ENV", "VIRTUAL_ENV_PROMPT", "POETRY_ACTIVE", "PIPENV_ACTIVE", "PYTHONPYCACHEPREFIX"),
            *("UV_PROJECT_ENVIRONMENT", "UV_PROJECT", "UV_WORKING_DIR", "UV_SYSTEM_PYTHON"),
            *("PIP_PYTHON", "PIP_PREFIX", "PIP_TARGET", "PIP_USER", "PIP_ROOT"),
        ),
        search_paths=("PYTHONPATH", "MYPYPATH"),
        environment_markers=(("pyvenv.cfg", "bin/python"),),
        provisioners=(
            lazy("python.provisioning", "PythonProvisioner"),
            lazy("python.django.provisioning", "DjangoProvisioner"),
        ),
    ),
    detection=lazy("python.detection"),
    workspaces=lazy("python.workspaces"),
    detect_without_manifest=lazy("python.detection", "detect_without_manifest"),
    runners=(
        lazy("python.runners.pytest_runner", "RUNNER"),
        lazy("python.runners.unittest_runner", "RUNNER"),
    ),
    syntax={".py": lazy("python.syntax", "Python")},
    mutator=lazy("python.mutator", "PythonMutator"),
    mutant_runners={
        "pytest": lazy("python.runners.mutants", "with_pytest"),
        "unittest": lazy("python.runners.mutants", "with_unittest"),
    },
)
