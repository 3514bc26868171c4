import json

import pytest

from planproof.languages.table import runners
from planproof.testing.scripts import calls

SCRIPTS = {
    "test": "npm run build && run-s check:*",
    "build": "tsc",
    "check:unit": "cross-env A=1 vitest",
    "old": "jest",
    "preplain": "node --import tsx --test",
    "plain": "true",
    "loop": "npm run loop",
}
FILES = {
    "package.json": json.dumps({"scripts": SCRIPTS}),
    "packages/web/package.json": json.dumps({"scripts": {"unit": "jest"}}),
    "Makefile": (
        ".PHONY: all\nCARGO ?= cargo\nall: lint \\\n  unit\nlint: ; ruff check\n"
        "unit: all\n\t# quick\n\n\t@$(CARGO) test\nweb:\n\t$(MAKE) -C sub test\n"
    ),
    "sub/Makefile": "test:\n\tcd .. && npm run old\n",
    "justfile": 'go := "go"\n\ntest *flags:\n    {{go}} test ./...\n',
    "bin/check": "#!/usr/bin/env bash\n# it's time\ngo test ./...\necho it's over\n",
}


def claimants(command, directory):
    return [runner.name for runner in runners() if runner.claims(calls(command, directory))]


@pytest.mark.parametrize(
    ("command", "runners"),
    [
        ("npm test", ["vitest"]),
        ("CI=1 pnpm t", ["vitest"]),
        ("yarn old --silent", ["jest"]),
        ("bun run plain", ["node:test"]),
        ("pnpm -r unit", ["jest"]),
        ("npm --prefix packages/web run unit", ["jest"]),
        ("cd packages/web && npm run unit", ["jest"]),
        ("npx vitest@latest run", ["vitest"]),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", ["jest"]),
        ("make", ["cargo"]),
        ("make web", ["jest"]),
        ("just test", ["go"]),
        ("./bin/check", ["go"]),
        ("sh -c 'cargo +nightly test'", ["cargo"]),
        ("uv run coverage run -m unittest discover", ["unittest"]),
        ("python manage.py test", ["unittest"]),
        ("go vet ./... && go test ./... && cargo test", ["go", "cargo"]),
        ("make lint", []),
        ("npm run loop", []),
        ("cargo nextest run", []),
        ("go build ./... && npm run build", []),
        ("", []),
    ],
)
def test_a_runner_is_found_behind_scripts_and_targets(tmp_path, command, runners):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert claimants(command, tmp_path) == runners


@pytest.mark.parametrize(
    "data", [b"", b"[]", b'{"scripts": 1}', b"\xff\xfe{", b"[" * 100_000, b"A=$(A)$(A)\n:\0"]
)
def test_broken_scripts_are_claimed_by_nobody(tmp_path, data):
    for name in ("package.json", "Makefile"):
        (tmp_path / name).write_bytes(data)
    assert claimants("npm test && make 'test", tmp_path) == []


@pytest.mark.parametrize(
    ("command", "heeded"),
    [("a && b 2>&1", True), ("a || true", False), ("a | tee log", False), ("a; b", False), ("a & b", False)],
)
def test_whether_a_failure_reaches_the_exit_code(tmp_path, command, heeded):
    assert all(call.heeded for call in calls(command, tmp_path)) == heeded
