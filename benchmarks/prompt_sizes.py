"""Measures the prompts of one fixed run: tests first, a retry, four reviewers, a lock file."""

import hashlib
import json
import shlex
import subprocess
import sys
from pathlib import Path

from workload import PYTEST, Checkout

FIRST_RELEASE = "8812ce6"
_CONTEXT = """The shop sells books and prints. Prices are whole cents, and are never floats. Orders arrive as
JSON from the web front end, and are checked before anything is stored. Keep to the standard library."""
_TASK = """
## Task T{n}: Read the {name} of an order
- Files: `shop/{name}.py`, `tests/test_{name}.py`, `uv.lock`
- Tests: first

`{name}(text)` reads an order from JSON, and returns its `{name}`.

1. A missing `{name}` counts as 0.
2. Empty text is an order with no fields.
"""
_TESTS = """import pytest

from shop.{name} import {name}


@pytest.mark.parametrize("text", ["", " "])
def test_empty_text(text):
    assert {name}(text) == 0


def test_a_given_value():
    assert {name}('{{"{name}": 250}}') == 250
"""
_CODE = 'import json\n\n\ndef {name}(text):\n    return json.loads({text}).get("{name}", 0)\n'
_AGENT = """
name=$PLANPROOF_TASK-$PLANPROOF_PHASE-$PLANPROOF_ATTEMPT
cat > "$1/prompts/$name-$PLANPROOF_LENS"
if [ "$PLANPROOF_PHASE" = review ]; then echo '{"verdict": "approve", "findings": []}'; exit; fi
cp -R "$1/turns/$name/." .
echo "I have done what the task asks, and run the tests."
"""
_NAMES = ("total", "postage", "discount")


def _lock(packages):
    """As uv writes it, with one source and one wheel for each package."""
    entry = '[[package]]\nname = "lib{0}"\nversion = "1.{0}"\nsdist = {1}\nwheels = [\n    {1},\n]\n\n'
    file = '{{ url = "https://example.invalid/packages/{0}/lib.tar.gz", hash = "sha256:{0}", size = 9000 }}'
    digests = (hashlib.sha256(bytes([n])).hexdigest() for n in range(packages))
    return "".join(entry.format(n, file.format(digest)) for n, digest in enumerate(digests))


def _turns(packages):
    """Each task's files for each turn. T1 first fails inside a library, and T2 adds packages."""
    for n, name in enumerate(_NAMES, 1):
        wrong, right = (_CODE.format(name=name, text=text) for text in ("text", 'text.strip() or "{}"'))
        yield f"T{n}-tests-1/tests/test_{name}.py", _TESTS.format(name=name)
        for attempt, code in enumerate([wrong, right] if n == 1 else [right], 1):
            yield f"T{n}-implement-{attempt}/shop/{name}.py", code
    yield "T2-implement-1/uv.lock", _lock(10 + packages)


def characters(program, packages):
    """Run the plan with this `planproof`, and return each prompt's length by name."""
    tasks = "".join(_TASK.format(n=n, name=name) for n, name in enumerate(_NAMES, 1))
    files = {
        "plan.md": f"# Plan: Orders\n\n{_CONTEXT}\n{tasks}",
        "planproof.toml": f"test = {json.dumps(PYTEST)}\nchecks = []\nsetup = []\n",
        "uv.lock": _lock(10),
        "shop/__init__.py": "",
        "tests/test_shop.py": "import shop\n\n\ndef test_it_loads():\n    assert shop.__name__\n",
    }
    with Checkout(files, _AGENT) as checkout:
        checkout.write(
            {f"../turns/{path}": text for path, text in _turns(packages)} | {"../prompts/.keep": ""}
        )
        flags = ("--yes", "--review", "parallel", "--agent-cmd", checkout.agent)
        checkout.call(shlex.join([str(program), "run", "plan.md", *flags]))
        return {path.name: len(path.read_text()) for path in (checkout.folder / "prompts").glob("T*")}


def install_first_release(folder):
    """Install it from this clone's history, and return its program."""
    python, source = (
        folder / "bin/python",
        f"git+{Path(__file__).resolve().parents[1].as_uri()}@{FIRST_RELEASE}",
    )
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", python, source], check=True)
    return folder / "bin/planproof"
