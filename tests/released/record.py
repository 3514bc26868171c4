"""Records the installed version's behaviour in tests/journal/released/<version>/, once, at its release.

From the tests folder, with the Python of an install of that release: `python -m released.record`.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from support.shop import Shop, sealed_environment

import planproof
from released import interfaces, journals, stored_types
from released.product import as_json, journal_entries, replay
from released.real_runs import RUNS
from released.simulated_runs import simulations


def _shop(scratch, name):
    root = scratch / name
    root.mkdir()
    return Shop(root, sealed_environment(root))


def _real_entries(run, shop):
    """A real run's entries, without this machine's paths."""
    statuses = run(shop).statuses
    assert "done" in statuses, f"{run.__name__} landed nothing: {statuses}"
    text = json.dumps(journal_entries(shop.repo / ".git/planproof"))
    names = {shop.agent: "agent", str(shop.root): "/trial", sys.prefix: "/venv", sys.base_prefix: "/python"}
    for local, name in names.items():
        text = text.replace(local, name)
    entries = json.loads(text)
    *_, (result, _, _) = replay(entries)
    assert [task["status"] for task in result["tasks"]] == statuses, "replacing paths changed the run"
    return entries


def _write_snapshot(path, document):
    """One line a key, which keeps the file short and easy to search."""
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def record(folder, scratch):
    types = stored_types.describe()
    _write_snapshot(folder / "types.json", types)
    _write_snapshot(folder / "commands.json", interfaces.commands())
    _write_snapshot(folder / "api.json", interfaces.api())
    for name, run in simulations().items():
        journals.write(folder / f"simulated_{name}.jsonl", as_json(run.entries), types)
    _write_snapshot(folder / "documents.json", interfaces.documents(_shop(scratch, "documents")))
    for run in RUNS:
        entries = _real_entries(run, _shop(scratch, run.__name__))
        journals.write(folder / f"{run.__name__}.jsonl", entries, types)


if __name__ == "__main__":
    target = journals.FOLDER / planproof.__version__
    if target.exists():
        sys.exit(
            f"{target} exists, and what a release recorded is never regenerated. Raise the version first."
        )
    with tempfile.TemporaryDirectory() as name:
        draft = Path(name, "draft").resolve()
        draft.mkdir()
        record(draft, draft.parent)
        shutil.copytree(draft, target)
