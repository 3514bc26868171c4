"""Puts the old settings of test runners or checkers back into a changed package.json."""

import json


def with_old_test_settings(new: bytes, old: bytes | None) -> bytes:
    return _with_keys(new, old, ("scripts", "jest", "mocha", "ava")) if old else new


def with_old_check_settings(new: bytes, old: bytes | None) -> bytes:
    return _with_keys(new, old, ("scripts", "eslintConfig", "prettier")) if old else new


def _with_keys(new: bytes, old: bytes, keys: tuple[str, ...]) -> bytes:
    try:
        now, then = json.loads(new), json.loads(old)
        merged = {key: value for key, value in now.items() if key not in keys}
        merged |= {key: then[key] for key in keys if key in then}
        if "scripts" in now:  # a further script changes none of the others, unless it runs around one
            scripts = then.get("scripts", {})
            around = {when + name for name in scripts for when in ("pre", "post")}
            further = {name: script for name, script in now["scripts"].items() if name not in around}
            merged["scripts"] = further | scripts
    except (ValueError, AttributeError, TypeError):
        return new
    return new if merged == now else json.dumps(merged, indent=2).encode() + b"\n"
