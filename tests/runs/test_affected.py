"""Whole runs with `suite = "affected"`, on three packages of which `app` depends on `core`."""

import json

import pytest
from support.shop import PYTEST, UNATTENDED, task

pytestmark = pytest.mark.slow

SLY = "def test_sly():\n    assert open('core/value.txt').read() == open('lone/copy.txt').read()\n"


@pytest.fixture
def packages(shop):
    files = {"tests/test_cart.py": None, "core/value.txt": "1", "lone/copy.txt": "1", "lone/test_sly.py": SLY}
    for name in ("core", "app", "lone"):
        needs = ["core"] * (name == "app")
        files[f"{name}/pyproject.toml"] = f'[project]\nname = "{name}"\ndependencies = {json.dumps(needs)}\n'
        log = f"open({str(shop.root / 'ran')!r}, 'a').write('{name} ')"
        files[f"{name}/test_{name}.py"] = f"def test_it():\n    assert {log}\n"
    shop.commit(files)
    return shop


def start(shop, *changes):
    config = f'test = {json.dumps(PYTEST)}\nsetup = []\nmutants = 0\nsuite = "affected"\nchecks = []\n'
    shop.plan(*(task(f"T{n}") for n in range(len(changes))), config=config)
    shop.script({f"T{n}:implement": [{"write": change}] for n, change in enumerate(changes)})


def test_each_package_is_tested_only_when_it_can_be_reached_and_at_the_end(packages):
    start(packages, {"core/a.txt": ""}, {"lone/a.txt": ""}, {"app/a.txt": ""})
    part = packages.run(*UNATTENDED, "--only", "T0")
    assert part.gate("other packages")["result"] == "unchecked", part
    (packages.root / "ran").unlink()
    ran = packages.run(*UNATTENDED)
    assert ran.code == 0 and ran.gate("suite", 2)["result"] == "pass", ran
    everything = ["app", "core", "lone"]
    assert (packages.root / "ran").read_text().split() == [*everything, "lone", "app", *everything]
    assert ran.gate("other packages")["result"] == "pass" and "lone" in ran.gate("other packages")["detail"]


def test_a_break_is_traced_to_its_task_whatever_excused_it_since(packages):
    start(packages, {"app/a.txt": ""}, {"core/value.txt": "2"}, {"lone/a.txt": ""}, {"NOTES.md": ""})
    packages.run(*UNATTENDED, "--only", "T0", "--only", "T1")
    for _ in range(2):
        ran = packages.run(*UNATTENDED, "--attempts", "1")
        assert (ran.code, ran.statuses) == (1, ["done", "failed", "done", "done"]), ran
        assert "lone/test_sly.py::test_sly" in ran.json["tasks"][1]["reason"] and len(packages.landed()) == 4

    packages.script({"T1:implement": [{"write": {"core/a.txt": ""}}, {"write": {"lone/copy.txt": "2"}}]})
    assert packages.cli("retry", "T1").code == 0
    ran = packages.run(*UNATTENDED, "--attempts", "2")
    assert (ran.code, ran.json["tasks"][1]["attempts"], len(packages.landed())) == (0, 2, 5), ran
    assert "test_sly" in packages.calls()[-2]["prompt"]


def test_a_check_that_was_left_out_is_traced_too(packages):
    projects = "".join(
        f'[[project]]\ndir = "{name}"\ntest = "true"\nchecks = ["{check}"]\nsetup = []\n'
        for name, check in (("core", "true"), ("lone", "cmp copy.txt ../core/value.txt"))
    )
    start(packages, {"core/a.txt": ""}, {"core/value.txt": "2"}, {"core/b.txt": ""})
    packages.commit({"planproof.toml": f'suite = "affected"\nmutants = 0\n{projects}'})
    ran = packages.run(*UNATTENDED)
    assert (ran.code, ran.statuses) == (1, ["done", "failed", "done"]), ran
    assert "lone: cmp" in ran.json["tasks"][1]["reason"]


@pytest.mark.parametrize(("tasks", "is_suggested"), [(1, False), (120, True)])
def test_it_is_suggested_when_a_run_would_gain_much(packages, tasks, is_suggested):
    packages.commit({"lone/test_slow.py": "import time\n\n\ndef test_slow():\n    time.sleep(1)\n"})
    config = f"test = {json.dumps(PYTEST)}\nsetup = []\nmutants = 0\nchecks = []\n"
    packages.plan(*(task(f"T{n}") for n in range(tasks)), config=config)
    packages.script({"T0:implement": [{"write": {"core/a.txt": ""}}]})
    ran = packages.run(*UNATTENDED, "--only", "T0")
    assert ran.code == 0 and ('suite = "affected"' in " ".join(ran.json["notes"])) == is_suggested, ran
