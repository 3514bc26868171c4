"""Recorded journals: each line holds an entry, and how it changed what the release computed.

A change is `[path, value]`, or `[path]` for a key that went away.
"""

import json
from pathlib import Path

from released.product import replay
from released.stored_types import as_released

FOLDER = Path(__file__).parents[1] / "journal" / "released"
RELEASES = sorted(path for path in FOLDER.iterdir() if path.is_dir())


def snapshot(release, name):
    return json.loads((release / f"{name}.json").read_text())


def computed(entries, types):
    """What this version computes after each entry, cut down to the fields in `types`."""
    for result, live, steps in replay(entries):
        result, live = (as_released(each, "result", types) for each in (result, live))
        yield {
            "result": result,
            "live": changes(result, live),
            "due": " ".join(step["id"] for step in steps),
            "steps": {step["id"]: as_released(step, "step", types) for step in steps},
        }


def changes(old, new, path=()):
    if old == new:
        return []
    if isinstance(old, list) and isinstance(new, list) and len(old) <= len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    elif not (isinstance(old, dict) and isinstance(new, dict)):
        return [[list(path), new]]
    found = [[[*path, key]] for key in old if key not in new]
    for key, value in new.items():
        found += changes(old[key], value, (*path, key)) if key in old else [[[*path, key], value]]
    return found


def _apply(document, path, *value):
    *parents, last = path
    for key in parents:
        document = document[key]
    if not value:
        del document[last]
    elif isinstance(document, list):
        document[last : last + 1] = value
    else:
        (document[last],) = value


def write(path, entries, types):
    before = {}
    with path.open("w") as file:
        for entry, after in zip(entries, computed(entries, types), strict=True):
            line = {"entry": entry, "changes": changes(before, after)}
            print(json.dumps(line, separators=(",", ":")), file=file)
            before = after


def entries_of(path):
    return [json.loads(line)["entry"] for line in path.read_text().splitlines()]


def first_mismatch(path, types):
    """The first entry after which this version differs from the release, and how. None if there is none."""
    expected, results = {}, computed(entries_of(path), types)
    for line in map(json.loads, path.read_text().splitlines()):
        for change in line["changes"]:
            _apply(expected, *change)
        place = f"{path.name}, entry {json.dumps(line['entry'])}"
        try:
            actual = next(results)
        except Exception as error:
            error.add_note(f"At {place}")
            raise
        if differences := changes(expected, actual):
            return "\n".join([f"After {place}", *(_told(expected, *change) for change in differences)])
    return None


def _told(expected, path, *now):
    try:
        for key in path:
            expected = expected[key]
        was = json.dumps(expected)
    except LookupError:
        was = "absent or at its default"
    now = json.dumps(*now) if now else "absent or at its default"
    return f"{'.'.join(map(str, path))}\n  released: {was}\n  now:      {now}"
