import tomllib

import pytest

from planproof.changes.diff import ChangedFile
from planproof.changes.settings import OF_CHECKS, OF_TESTS, restored
from planproof.model.config import Project

OLD = b"[project]\ndependencies = []\n[tool.ruff]\nline-length = 99\n"
DEPENDENCIES = '[project]\ndependencies = ["attrs"]\n'


def overlay(new, settings=OF_CHECKS):
    return restored([ChangedFile("pyproject.toml", OLD, new.encode())], settings, Project(), ())


@pytest.mark.parametrize(
    "new",
    [
        DEPENDENCIES + '[tool.ruff.lint]\nignore = ["F401"]\n',
        DEPENDENCIES + '[tool]\nruff.lint.ignore = ["F401"]\n[tool.ruff.format]\n',
        DEPENDENCIES + '[tool.ruff]\nline-length = 99\n[tool."mypy"]\nignore_errors = true\n',
        'tool = { ruff = { lint = { ignore = ["F401"] } } }\n' + DEPENDENCIES,
    ],
)
def test_a_checkers_settings_are_restored_however_they_are_spelled(new):
    assert tomllib.loads(overlay(new)["pyproject.toml"].decode()) == {
        "project": {"dependencies": ["attrs"]},
        "tool": {"ruff": {"line-length": 99}},
    }


def test_the_same_settings_in_another_spelling_need_no_restoring():
    assert overlay(DEPENDENCIES + "[tool]\nruff.line-length = 99  # wide\n") == {}


def test_a_checkers_settings_are_not_a_test_runners():
    assert overlay(DEPENDENCIES + '[tool.ruff.lint]\nignore = ["F401"]\n', OF_TESTS) == {}


def test_a_file_that_is_not_toml_is_left_for_its_tools_to_refuse():
    assert overlay("[tool.ruff\n") == {}
