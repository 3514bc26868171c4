import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.monorepo import with_workspace_tools

from planproof.languages.table import TOOLING
from planproof.model.config import Config, Project
from planproof.model.errors import PlanproofError
from planproof.workspace.git.repository import Repository
from planproof.workspace.git.submodules import edits_in_submodules
from planproof.workspace.processes.processes import Processes
from planproof.workspace.provisioning.environment import agent_environment, command_environment
from planproof.workspace.provisioning.provision import SetupError, provision
from planproof.workspace.workspace import Workspace

WHERE = "cd / && python -c 'import till; print(till.__file__)'"


def opened(shop, copy=(), confined=False, **project):
    config = Config(projects=(Project(**project),), copy=copy)
    return Workspace.open(
        Repository.require(shop.repo),
        config,
        Processes("test", shop.root / "ledger"),
        TOOLING,
        confined=confined,
    )


def output(workspace, command, commit="main"):
    with workspace.gate_worktree(workspace.repository.resolve(commit)) as worktree:
        done = workspace.execute(worktree, workspace.config.projects[0], command)
    assert done.ok, done.output
    return done.output.strip().replace(str(worktree.path), "WORKTREE")


@pytest.fixture
def users_venv(shop, monkeypatch):
    """Active, with a src layout installed editable from the user's checkout."""
    shop.commit({"src/till/__init__.py": "", "pyproject.toml": ""})
    venv = shop.root / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (next(venv.glob("lib/*/site-packages")) / "till.pth").write_text(f"{shop.repo}/src\n")
    monkeypatch.setenv("PATH", f"{venv}/bin:{os.environ['PATH']}")
    monkeypatch.setenv("VIRTUAL_ENV", str(venv))
    return venv


def test_setup_runs_once_and_again_for_a_manifest_or_a_new_command(shop):
    count = "echo run >> ../log"
    workspace = opened(shop, setup=(count,))
    log, runs = workspace.pool.root / "log", []
    for files in ({}, {"shop/new.py": ""}, {"requirements.txt": "six"}, {"examples/a/package.json": "{}"}):
        shop.commit(files)
        output(workspace, "true")
        runs.append(len(log.read_text().split()))
    output(opened(shop, setup=(count, "true")), "true")
    assert (runs, len(log.read_text().split())) == ([1, 1, 2, 2], 3)


def test_only_setup_is_told_to_leave_the_users_hooks_alone(shop):
    workspace = opened(shop, setup=('[ "$HUSKY" = 0 ] || git config core.hooksPath .husky/_',))
    assert output(workspace, 'echo "$HUSKY"') == ""
    assert "hookspath" not in shop.git("config", "--list")


def test_an_unchanged_worktree_costs_no_process(shop, users_venv, monkeypatch):
    shop.write({".env": "A=1"})
    workspace = opened(shop, copy=(".env",), setup=("touch made",), test="python -m pytest")
    with workspace.gate_worktree(shop.git("rev-parse", "HEAD")) as worktree:
        started = []
        monkeypatch.setattr(subprocess, "Popen", lambda *args, **options: started.append(args))
        provision(workspace, worktree)
    assert started == []


def test_a_new_workspace_member_is_installed_without_the_old_generated_lock(shop):
    workspace = opened(shop, setup=("test ! -e yarn.lock && ls packages > yarn.lock",))
    for member, listed in (("a", "a"), ("b", "a\nb")):
        shop.commit({f"packages/{member}/package.json": "{}"})
        assert output(workspace, "cat yarn.lock") == listed


def test_a_failed_setup_is_done_again(shop):
    workspace = opened(shop, setup=("echo no network; test -e ../ready",))
    with pytest.raises(SetupError, match="no network"):
        output(workspace, "true")
    with pytest.raises(SetupError):
        output(workspace, "true")
    (workspace.pool.root / "ready").touch()
    assert output(workspace, "echo fine") == "fine"


def test_setups_output_survives_and_never_mixes_with_an_agents_work(shop):
    base = shop.git("rev-parse", "HEAD")
    work = shop.commit({"mine.txt": "mine", "shop/cart.py": "edited", "gen/mine.txt": ""})
    script = "mkdir -p local many; touch local/db gen/out a.lock; (cd many; touch $(seq 60)); "
    workspace = opened(shop, setup=(script + "echo x | tee README.md mine.txt shop/cart.py; rm tests/*",))
    with workspace.pool.lease("agent") as worktree:
        worktree.open_for_agent(base, work)
        provision(workspace, worktree)
        assert worktree.snapshot() == shop.git("rev-parse", "HEAD^{tree}")
        assert sorted(worktree.state.kept) == ["/a.lock", "/gen/out", "/local/", "/many/"]
        worktree.open_for_agent(base, None)
        assert (worktree.path / "local/db").exists()
        assert not (worktree.path / "mine.txt").exists()


def test_copies_are_fresh_and_never_replace_tracked_files(shop):
    shop.commit({".env.example": "committed"})
    shop.write({".env": "one", ".env.example": "edited", "local/a/key": "k"})
    workspace = opened(shop, copy=(".env*", "local"))
    assert (
        output(workspace, "cat .env .env.example local/a/key; echo x | tee .env > local/b") == "onecommittedk"
    )
    assert output(workspace, "cat .env; ls local") == "onea"
    shop.write({".env": None})
    assert output(workspace, "ls .env*") == ".env.example"


def test_cargos_target_is_a_cache(shop):
    shop.commit({"Cargo.toml": ""})
    workspace = opened(shop)
    output(workspace, "mkdir target; touch target/built")
    assert output(workspace, "ls target") == "built"


def test_an_editable_install_of_the_checkout_is_corrected(shop, users_venv):
    workspace = opened(shop, test="python -m pytest")
    assert output(workspace, WHERE) == "WORKTREE/src/till/__init__.py"
    assert output(workspace, "python -c 'import sys; print(sys.prefix)'") == str(users_venv)


def test_an_import_that_cannot_be_corrected_stops_the_run(shop, users_venv):
    with pytest.raises(PlanproofError, match=r"`import till` loads .*the shop/src/till"):
        output(opened(shop, test="python -I -m pytest"), "true")


def test_the_users_pythonpath_leads_into_the_worktree(shop, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{shop.repo}/shop:/elsewhere")
    assert output(opened(shop), "echo $PYTHONPATH") == "WORKTREE/shop:/elsewhere"


def test_only_agents_get_the_agents_keys(shop, monkeypatch):
    for name in (
        "ANTHROPIC_API_KEY",
        "CLAUDE_CODE_OAUTH_TOKEN",
        "OPENAI_API_KEY",
        "GEMINI_API_KEY",
        "SHOP_KEY",
    ):
        monkeypatch.setenv(name, "dummy")
    workspace = opened(shop, env=(("OPENAI_API_KEY", "for tests"), ("GEMINI_API_KEY", "${GEMINI_API_KEY}")))
    with workspace.pool.lease("gate") as worktree:
        commands = command_environment(worktree, workspace.config.projects[0])
        agents = agent_environment(worktree, workspace.config.projects)
    assert {name: value for name, value in commands.items() if name.endswith(("KEY", "TOKEN"))} == {
        "OPENAI_API_KEY": "for tests",
        "GEMINI_API_KEY": "dummy",
        "SHOP_KEY": "dummy",
    }
    assert agents["ANTHROPIC_API_KEY"] == agents["OPENAI_API_KEY"] == "dummy"


def test_node_packages_that_link_to_the_checkout(shop):
    shop.commit({"packages/ui/index.js": ""})
    (shop.repo / "node_modules").mkdir()
    (shop.repo / "node_modules/ui").symlink_to(shop.repo / "packages/ui")
    theirs = shlex.quote(str(shop.repo / "node_modules"))
    assert (
        output(opened(shop, setup=(f"cp -a {theirs} .",)), "readlink node_modules/ui")
        == "WORKTREE/packages/ui"
    )
    with pytest.raises(PlanproofError, match="the package ui loads from"):
        output(opened(shop, setup=(f"rm -r node_modules; ln -s {theirs} .",)), "true")


def test_a_submodule_is_filled_reset_and_needs_no_origin(shop):
    origin = shop.root / "origin"
    shop.git("clone", "-q", ".", str(origin))
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(origin), "my lib")
    shop.commit({})
    shutil.rmtree(origin)
    workspace = opened(shop)
    output(workspace, "cd 'my lib'; echo x | tee README.md litter")
    assert output(workspace, "cat 'my lib/README.md'; git status --porcelain") == "# Shop"
    shop.git("update-index", "--cacheinfo", f"160000,{'1' * 40},my lib")
    shop.git("commit", "-qm", "Name a commit that nobody has")
    with pytest.raises(SetupError, match="submodule my lib"):
        output(workspace, "true")


@pytest.mark.parametrize(
    ("command", "edits"),
    [
        ("mkdir lib/__pycache__; touch lib/__pycache__/a.pyc; git -C lib checkout -q HEAD^", {}),
        (
            "printf a >lib/new; rm lib/README.md; printf b >empty/new",
            {"lib/new": (b"a", False), "lib/README.md": (None, True), "empty/new": (b"b", False)},
        ),
        ("cd lib; printf c >README.md; git commit -qam Edit", {"lib/README.md": (b"c", True)}),
    ],
)
def test_edits_inside_submodules_are_found(shop, command, edits):
    shop.commit({"later.txt": ""})
    for name in ("lib", "empty"):
        shop.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(shop.repo), name)
    shop.commit({})
    shop.git("submodule", "deinit", "-q", "-f", "empty")
    workspace = opened(shop)
    with workspace.gate_worktree(workspace.repository.resolve("HEAD")) as worktree:
        assert workspace.execute(worktree, Project(), command).ok
        assert edits_in_submodules(worktree, "HEAD") == edits


@pytest.mark.programs
def test_a_confined_command_writes_only_to_its_worktree(shop):
    theirs = shlex.quote(str(shop.repo / "intruder"))
    assert output(opened(shop, confined=True), f"touch mine; touch {theirs} 2>/dev/null; ls mine") == "mine"
    assert not (shop.repo / "intruder").exists()


@pytest.mark.programs
def test_a_confined_command_can_fill_caches_that_are_new_or_moved(shop, monkeypatch):
    home = Path.home()
    (home / ".rustup").mkdir()
    monkeypatch.setenv("CARGO_HOME", f"{home}/crates")
    monkeypatch.setenv("GOPATH", f"{home}/first:{home}/second")
    opened_up = [".rustup", ".m2/repository", ".m2/wrapper", "crates/registry", "first/pkg", ".npm"]
    closed = [".m2", "crates", "first", "second/pkg", ".gradle"]
    tries = "".join(f"touch ~/{folder}/probe; " for folder in (*opened_up, *closed))
    output(opened(shop, confined=True), f"{tries} : ./mvnw test, cargo fetch, go test, npm ci")
    assert [each for each in (*opened_up, *closed) if (home / each / "probe").exists()] == opened_up


@pytest.mark.programs
def test_a_set_up_that_the_sandbox_stops_names_the_mend(shop):
    with pytest.raises(SetupError) as error:
        output(opened(shop, confined=True, setup=("mkdir ~/.other",)), "true")
    assert "sandbox_writable" in error.value.mend


@pytest.mark.programs
def test_a_confined_pnpm_fills_the_users_store_unless_another_is_chosen(shop, sealed, monkeypatch):
    for name, value in with_workspace_tools(sealed).items():
        monkeypatch.setenv(name, value)
    shop.write({"../package/package.json": json.dumps({"name": "coin", "version": "1.0.0"})})
    subprocess.run(["tar", "czf", shop.repo / "coin.tgz", "package"], cwd=shop.root, check=True)
    shop.commit({"package.json": json.dumps({"dependencies": {"coin": "file:coin.tgz"}})})
    workspace = opened(shop, confined=True, setup=("pnpm install",))
    store = Path.home() / ".local/share/pnpm/store"
    assert str(store) in output(workspace, "grep storeDir node_modules/.modules.yaml")
    assert any(store.glob("*/files/*/*"))
    shop.commit({"pnpm-workspace.yaml": "storeDir: node_modules/.own\n"})
    assert "node_modules/.own" in output(workspace, "pnpm store path")
