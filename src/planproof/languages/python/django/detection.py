"""Finds how a Django site or a reusable Django app starts its tests, and checks its migrations."""

import re
import shlex

from planproof.languages.listing import Folder

_SETTINGS = re.compile(r"(?:\w+/)*(?:tests?(?:_?app|_?project)?/(?:\w+/)*(?:test_)?|test_)settings\.py")
_LAUNCHERS = ("runtests.py", "run_tests.py", "tests/runtests.py")
_STATIC_STORAGE = re.compile(r"""\bSTATICFILES_STORAGE\b|["']staticfiles["']\s*[:\]]|\bimport \*""")
"""Each place that may choose where static files go."""
_LOCAL_MANIFEST = re.compile(r"""["'](?:whitenoise|django\.contrib\.staticfiles)\.storage\.\w*Manifest""")
_STATIC_ROOT = re.compile(r"""(?m)^\s*STATIC_ROOT\s*=(?:[^#\n"']*\bBASE_DIR[^#\n"']*["']([\w-]+)["'])?""")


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


def collect_static(folder: Folder) -> str | None:
    """Return the command that writes the manifest of static files, if no page renders in a test without it.

    The same command can upload to a live site, so the settings must keep the files in an ignored folder here.
    """
    if not (module := _site_settings(folder)) or settings_for_tests(folder):
        return None
    settings = re.sub(r"(?m)^\s*#.*", "", folder.text(module.replace(".", "/") + ".py"))
    is_local = 0 < len(_STATIC_STORAGE.findall(settings)) == len(_LOCAL_MANIFEST.findall(settings))
    roots = _STATIC_ROOT.findall(settings)
    ignored = {line.strip("/") for line in folder.text(".gitignore").splitlines()} - {""}
    if is_local and roots and ignored.issuperset(roots):
        return f"python manage.py collectstatic --noinput --settings={module}"
    return None


def pytest_options(folder: Folder) -> list[str]:
    """Return the option that gives pytest-django the settings, unless the project's files do."""
    files = ("pyproject.toml", "pytest.toml", "pytest.ini", "setup.cfg", "conftest.py", "tests/conftest.py")
    tox = "".join(folder.text("tox.ini").partition("[pytest]")[1:]).partition("\n[")[0]
    text = "\n".join([*map(folder.text, files), tox])
    if re.search(r"DJANGO_SETTINGS_MODULE|--ds\b|settings\.configure", text):
        return []
    settings = settings_for_tests(folder) or _site_settings(folder)
    return [f"--ds={settings}"] if settings else []


def _site_settings(folder: Folder) -> str | None:
    named = re.search(r"""DJANGO_SETTINGS_MODULE["'],\s*["']([\w.]+)""", folder.text("manage.py"))
    return named[1] if named else None


def settings_for_tests(folder: Folder) -> str | None:
    """Return the name of the settings module that is meant for tests."""
    paths = filter(_SETTINGS.fullmatch, folder.files("settings.py"))
    named = sorted(paths, key=lambda path: (len(path), path))
    found = next((path for path in named if re.search(r"(?m)^INSTALLED_APPS\b", folder.text(path))), None)
    return found and found.removeprefix("src/").removesuffix(".py").replace("/", ".")
