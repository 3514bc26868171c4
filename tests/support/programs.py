"""Where the tests find outside programs: only among those that .ci/install-programs put in place."""

import os
from pathlib import Path

HOST_ENVIRONMENT = dict(os.environ)
"""As it was before the tests sealed it. Only for installing packages from a registry."""

TOOLS = Path(os.environ.get("PLANPROOF_TEST_TOOLS") or Path.home() / ".cache" / "planproof-ci")
FOLDERS = ("agents/node_modules/.bin", "runners/node_modules/.bin", "conda/bin", "forges/bin")


def program(name):
    for folder in FOLDERS:
        if (TOOLS / folder / name).exists():
            return TOOLS / folder / name
    raise AssertionError(f"{name} is not under {TOOLS}: run .ci/install-programs")
