"""Settings that switch a check off, beside those that only tune it."""

import pytest

from planproof.changes.diff import ChangedFile
from planproof.gates.suspicious.gate import suspicious

CI = ".github/workflows/ci.yml"


def judge(path, old, new):
    return suspicious([ChangedFile(path, old.encode(), f"{new}\n".encode())])


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("ruff.toml", "", "[lint]\nignore = ['ALL']"),
        ("pyproject.toml", "", "[tool.ruff.lint.per-file-ignores]\n'shop/tax.py' = ['ALL']"),
        ("pyproject.toml", "", '[tool.ruff]\nexclude = ["*.py"]'),
        ("pyproject.toml", "", "[[tool.mypy.overrides]]\nmodule = 'shop.*'\nignore_errors = true"),
        ("setup.cfg", "", "[flake8]\nignore = E,F,W"),
        ("mypy.ini", "", "[mypy]\nignore_errors = True"),
        (".pylintrc", "", "[MAIN]\ndisable=all"),
        ("pyrightconfig.json", "", '{\n"typeCheckingMode": "off"'),
        (".coveragerc", "[report]\nfail_under = 90", "[report]\nfail_under = 40"),
        ("pytest.ini", "addopts = --cov-fail-under=90", "addopts = --cov-fail-under=9"),
        (CI, "- run: pytest", "- run: pytest || true"),
    ],
)
def test_switching_a_check_off_is_flagged_once(path, old, new):
    (finding,) = judge(path, old, new).findings
    assert (finding.file, finding.line) == (path, new.count("\n") + 1)
    assert judge(path, new, f"# why\n{new}").result == "pass"


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("ruff.toml", "", "[lint]\nselect = ['ALL']\nignore = ['F401', 'RUF', 'D']"),
        ("ruff.toml", "", "exclude = ['*.ipynb', 'build']"),
        ("pyproject.toml", "", "[tool.coverage.report]\nignore_errors = true"),
        ("mypy.ini", "", "[mypy-shop.migrations.*]\nignore_errors = True"),
        (".pylintrc", "", "disable=all\nenable=unused-import"),
        (".coveragerc", "fail_under = 80", "fail_under = 90"),
        (CI, "", "- run: rm -r build || true\n- run: pytest"),
    ],
)
def test_tuning_a_check_passes(path, old, new):
    assert judge(path, old, new).result == "pass"
