"""What is refused before any server is asked."""

import subprocess
import sys

import pytest
from support.cluster import free_port
from support.shop import NO_SUITE, UNATTENDED, task

from planproof.cluster.connection import Connection, settings_for
from planproof.cluster.remote import identity
from planproof.model.errors import PlanproofError
from planproof.workspace.git.repository import Repository

ELSEWHERE = ["temporal.example.invalid:7233", "192.0.2.1:7233", "[2001:db8::1]:7233", "localhost.invalid:1"]
"""Only ever given to `settings_for`, which connects to nothing."""


@pytest.mark.parametrize("address", ELSEWHERE)
def test_plain_text_beyond_loopback_is_refused_unless_allowed(address):
    with pytest.raises(PlanproofError, match="--allow-plaintext"):
        settings_for(address, allow_plaintext=False)
    assert settings_for(address, allow_plaintext=True)["target_host"] == address


@pytest.mark.parametrize("address", ["localhost:7233", "127.0.0.1:7233", "[::1]:7233"])
def test_loopback_needs_no_tls(address):
    assert not settings_for(address, allow_plaintext=False).get("tls")


@pytest.mark.parametrize(("name", "value"), [("TEMPORAL_TLS", "true"), ("TEMPORAL_API_KEY", "dummy")])
def test_temporals_own_settings_turn_tls_on(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert settings_for(ELSEWHERE[0], allow_plaintext=False)["tls"]


def test_a_key_with_tls_switched_off_is_still_plain_text(monkeypatch):
    monkeypatch.setenv("TEMPORAL_API_KEY", "dummy")
    monkeypatch.setenv("TEMPORAL_TLS", "false")
    with pytest.raises(PlanproofError, match="plain text"):
        settings_for(ELSEWHERE[0], allow_plaintext=False)


def test_a_missing_certificate_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", str(tmp_path / "gone.pem"))
    with pytest.raises(PlanproofError, match=r"gone\.pem"):
        settings_for("localhost:7233", allow_plaintext=False)


@pytest.mark.parametrize(
    "address", ["localhost", "http://localhost:7233", "a@localhost:1", "localhost:x", ":1"]
)
def test_an_address_is_a_host_and_a_port(address):
    with pytest.raises(PlanproofError, match="a host and a port"):
        settings_for(address, allow_plaintext=True)


def test_a_server_that_is_not_there():
    with pytest.raises(PlanproofError, match="nothing listens there"):
        Connection(settings_for(f"127.0.0.1:{free_port()}", allow_plaintext=False))


@pytest.mark.slow
def test_a_remote_that_is_not_there_stops_a_run_and_a_worker(shop):
    shop.plan(task("T1"), config=NO_SUITE)
    flags = ("--cluster", f"127.0.0.1:{free_port()}", "--remote", "nowhere")
    for ran in (shop.run(*UNATTENDED, *flags), shop.cli("worker", *flags)):
        assert ran.code == 2
        assert "failed with the remote nowhere" in ran.err
    assert not shop.calls()


@pytest.mark.parametrize(
    ("flags", "mend"),
    [
        (["--cluster", "localhost:1"], "Name one with --remote"),
        (["--remote", "origin"], "Give --cluster too"),
        (["--cluster", "localhost:1", "--remote", "origin"], "Name it with --agent"),
    ],
)
def test_flags_that_belong_together(shop, flags, mend):
    shop.plan(task("T1"), config=NO_SUITE)
    ran = shop.cli("run", "plan.md", *flags)
    assert ran.code == 2
    assert mend in ran.err


def test_without_the_extra_only_a_cluster_is_refused(shop):
    shop.plan(task("T1", "Run: `touch ran`"), config=NO_SUITE)
    program = "import sys; sys.modules['temporalio'] = None; from planproof.cli.main import main; main()"

    def run(*flags):
        command = [sys.executable, "-c", program, "run", "plan.md", *UNATTENDED, *flags]
        return subprocess.run(command, cwd=shop.repo, capture_output=True, text=True)

    assert ".[cluster]" in run("--cluster", "localhost:1", "--remote", "origin").stderr
    assert run().returncode == 0


def test_a_shallow_clone_has_no_identity(shop):
    shop.commit({"more.txt": "more\n"})
    shop.git("clone", "-q", "--depth=1", shop.repo.as_uri(), "../shallow")
    with pytest.raises(PlanproofError, match="--unshallow"):
        identity(Repository.require(shop.root / "shallow"))
