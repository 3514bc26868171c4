"""Whole runs in repositories whose worktrees need more than a checkout."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from support.programs import HOST_ENVIRONMENT, program
from support.shop import NO_SUITE, UNATTENDED, task

PACKAGE = {
    "pyproject.toml": (
        "[build-system]\nrequires = ['flit_core']\nbuild-backend = 'flit_core.buildapi'\n"
        "[project]\nname = 'till'\nversion = '1'\ndescription = ''\n"
    ),
    "src/till/__init__.py": "",
    "tests/test_cart.py": "import till\n\n\ndef test_loads():\n    assert till.__name__ == 'till'\n",
}
NEW_MODULE = {
    "src/till/rate.py": "RATE = 20\n",
    "tests/test_rate.py": "from till.rate import RATE\n\n\ndef test_rate():\n    assert RATE == 20\n",
}


def landed_files(shop, turn, *fields, config=NO_SUITE):
    if config is None:
        shop.write({"planproof.toml": None})
    shop.plan(task("T1", *fields), config=config)
    shop.script({"T1:implement": [turn]})
    shop.ran = shop.run(*UNATTENDED, "--attempts", "1")
    assert shop.ran.code == 0, shop.ran
    return shop.git("diff", "--name-only", "main", "planproof/plan").split()


def reach_registries(shop):
    wanted = ("PIP_", "UV_", "NPM_", "SSL_", "REQUESTS_", "NODE_EXTRA", "HTTP", "NO_PROXY")
    shop.env |= {name: value for name, value in HOST_ENVIRONMENT.items() if name.upper().startswith(wanted)}


def test_copies_and_setup_come_first_and_never_land(shop):
    shop.commit({".gitignore": ".env\n"})
    shop.write({".env": "PORT=1\n"})
    config = 'test = "test -s built"\nchecks = []\nsetup = ["cp .env built"]\ncopy = [".env"]\n'
    turn = {"sh": "cp built note.txt; git add -f .env built"}
    assert landed_files(shop, turn, config=config) == ["note.txt"]


def test_unrelated_changes_only_warn_and_stay(shop):
    shop.plan(task("T1", "Run: `touch note.txt`"), config=NO_SUITE)
    shop.write({"scratch": "mine", "README.md": "edited"})
    ran = shop.run(*UNATTENDED)
    assert ran.code == 0, ran
    assert "scratch" in ran.text, ran
    assert (shop.read("scratch"), shop.read("README.md")) == ("mine", "edited")


def test_an_initialised_submodule_is_there_and_another_is_named(shop):
    for name in ("present", "absent"):
        shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(shop.repo), name)
    shop.commit({})
    shop.git("submodule", "deinit", "-q", "-f", "absent")
    turn = {"sh": "cp present/README.md note.txt"}
    assert landed_files(shop, turn, "Verify: `test -s present/README.md`") == ["note.txt"]
    assert "submodule absent is not initialised" in shop.ran.text


def test_an_edit_inside_a_submodule_is_kept_and_sent_back(shop):
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(shop.repo), "lib")
    shop.plan(task("T1"), config=NO_SUITE)
    shop.script(
        {"T1:implement": [{"write": {"lib/README.md": "mended", "note.txt": ""}}, {"say": "Undone."}]}
    )
    ran = shop.run(*UNATTENDED)
    assert (ran.code, ran.json["tasks"][0]["attempts"]) == (0, 2), ran
    assert "submodule cannot land" in shop.calls()[1]["prompt"]
    assert shop.git("show", re.search(r"git show (\w+:lib/README.md)", ran.out)[1]) == "mended"


def test_signing_that_cannot_work_stops_the_run_before_the_agent(shop):
    shop.plan(task("T1"), config=NO_SUITE)
    shop.git("config", "commit.gpgSign", "true")
    shop.git("config", "gpg.program", "false")
    ran = shop.run(*UNATTENDED)
    assert (ran.code, shop.calls()) == (2, []), ran
    assert "commit.gpgSign" in ran.text


@pytest.mark.programs
@pytest.mark.parametrize("options", [(), ("--skip-smudge",)])
def test_lfs_files_are_real_and_the_worktree_is_clean(shop, options):
    shop.git("lfs", "install", *options)
    shop.commit({".gitattributes": "*.bin filter=lfs -text\n", "logo.bin": "real content"})
    check = 'grep -q real logo.bin && test -z "$(git status --porcelain)"'
    assert landed_files(shop, {"sh": f"{check} && touch note.txt"}, f"Verify: `{check}`") == ["note.txt"]


@pytest.mark.programs
@pytest.mark.parametrize(
    "config", [None, 'test = "pytest"\nchecks = []\nsetup = []\n'], ids=["own", "borrowed"]
)
def test_an_agents_editable_install_leaves_the_users_environment_alone(shop, config):
    reach_registries(shop)
    shop.commit(PACKAGE)
    venv = shop.root / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    install = [venv / "bin/pip", "install", "-q", "-e", shop.repo, "pytest"]
    subprocess.run(install, env=shop.env, check=True)
    shop.env |= {"VIRTUAL_ENV": str(venv), "UV_PROJECT_ENVIRONMENT": str(venv)}
    shop.env["PATH"] = f"{venv}/bin:{shop.env['PATH']}"
    # A virtualenv that uv made has no pip module, so the first may fail.
    installs = "python -m pip install -e .; pip install -e . && uv pip install -e ."
    assert landed_files(shop, {"write": NEW_MODULE, "sh": installs}, config=config) == sorted(NEW_MODULE)
    where = subprocess.check_output(
        [venv / "bin/python", "-c", "import till; print(till.__file__)"], text=True
    )
    assert where.strip() == str(shop.repo / "src/till/__init__.py")


@pytest.mark.programs
def test_an_npm_workspace_needs_no_config_and_lands_no_lock(shop):
    shop.env["PATH"] = f"{program('node').parent}:{shop.env['PATH']}"
    shutil.rmtree(shop.repo / "tests")
    shop.commit(
        {
            "package.json": json.dumps({"workspaces": ["ui"], "scripts": {"test": "node --test"}}),
            "ui/package.json": json.dumps({"name": "ui", "version": "1.0.0"}),
            "ui/index.js": "exports.size = 1\n",
        }
    )
    test = "require('node:test')('size', () => require('node:assert').equal(require('ui').size, 2))\n"
    files = {"size.test.js": test, "ui/index.js": "exports.size = 2\n"}
    assert landed_files(shop, {"write": files}, config=None) == sorted(files)
