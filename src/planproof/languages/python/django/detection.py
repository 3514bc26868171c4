"""Finds how a Django site or a reusable Django app starts its tests, and checks its migrations."""

import re
import shlex

from planproof.languages.listing import Folder

_SETTINGS = re.compile(r"(?:\w+/)*(?:tests?(?:_?app|_?project)?/(?:\w+/)*(?:test_)?|test_)settings\.py")
_LAUNCHERS = ("runtests.py", "run_tests.py", "tests/runtests.py")


def own_runner(folder: Folder) -> str | None:
    if "django" in folder.text("manage.py").lower():
        return "python manage.py test"
    if script := next((name for name in _LAUNCHERS if "django" in folder.text(name)), None):
        return f"python {script}"
    settings = settings_for_tests(folder)
    return settings and shlex.join(["python", "-m", "django", "test", f"--settings={settings}"])


def checks(folder: Folder) -> list[str]:
    """Return the check for a model without its migration, if this is a site that has migrations."""
    has_migrations = any("migrations/0" in path for path in folder.files(".py"))
    is_site = "django" in folder.text("manage.py").lower()
    return ["python manage.py makemigrations --check --dry-run"] if is_site and has_migrations else []


def pytest_options(folder: Folder) -> list[str]:
    """Return the option that gives pytest-django the settings, unless the project's files do."""
    files = ("pyproject.toml", "pytest.toml", "pytest.ini", "setup.cfg", "conftest.py", "tests/conftest.py")
    tox = "".join(folder.text("tox.ini").partition("[pytest]")[1:]).partition("\n[")[0]
    text = "\n".join([*map(folder.text, files), tox])
    if re.search(r"DJANGO_SETTINGS_MODULE|--ds\b|settings\.configure", text):
        return []
    site = re.search(r"""DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)""", folder.text("manage.py"))
    settings = settings_for_tests(folder) or (site and site[1])
    return [f"--ds={settings}"] if settings else []


def settings_for_tests(folder: Folder) -> str | None:
    """Return the name of the settings module that is meant for tests."""
    paths = filter(_SETTINGS.fullmatch, folder.files("settings.py"))
    named = sorted(paths, key=lambda path: (len(path), path))
    found = next((path for path in named if re.search(r"(?m)^INSTALLED_APPS\b", folder.text(path))), None)
    return found and found.removeprefix("src/").removesuffix(".py").replace("/", ".")
