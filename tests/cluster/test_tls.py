"""Mutual TLS, through a relay in front of the development server, which has none of its own."""

import asyncio
import ssl
import subprocess
import threading
from contextlib import closing, suppress

import pytest

from planproof.cluster.connection import Connection, settings_for
from planproof.model.errors import PlanproofError

pytestmark = pytest.mark.cluster


def certify(folder, name, *options):
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
    command += ["-keyout", f"{name}.key", "-out", f"{name}.pem", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


async def pipe(reader, writer):
    with closing(writer), suppress(OSError):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()


@pytest.fixture
def relay(server, tmp_path):
    certify(tmp_path, "ca")
    leaf = ("-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
    for name in ("server", "client"):
        certify(tmp_path, name, *leaf, "-addext", "subjectAltName=IP:127.0.0.1")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "ca.pem")
    context.load_cert_chain(tmp_path / "server.pem", tmp_path / "server.key")
    context.verify_mode = ssl.CERT_REQUIRED
    context.set_alpn_protocols(["h2"])

    async def carry(reader, writer):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", server.port)
        await asyncio.gather(pipe(reader, to_server), pipe(from_server, writer))

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        listener = runner.run(asyncio.start_server(carry, "127.0.0.1", 0, ssl=context))
        loop = runner.get_loop()
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        yield f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        listener.close()


def test_a_client_certificate_comes_from_temporals_settings(relay, tmp_path, monkeypatch):
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", str(tmp_path / "ca.pem"))
    with pytest.raises(PlanproofError, match="cannot be used"):
        Connection(settings_for(relay, allow_plaintext=False))

    monkeypatch.setenv("TEMPORAL_TLS_CLIENT_CERT_PATH", str(tmp_path / "client.pem"))
    monkeypatch.setenv("TEMPORAL_TLS_CLIENT_KEY_PATH", str(tmp_path / "client.key"))
    with closing(Connection(settings_for(relay, allow_plaintext=False))) as connection:
        assert connection.client.namespace == "default"


def test_an_unknown_namespace_is_named(server, monkeypatch):
    monkeypatch.setenv("TEMPORAL_NAMESPACE", "nowhere")
    with pytest.raises(PlanproofError, match="nowhere"):
        Connection(settings_for(server.address, allow_plaintext=False))
