"""A run's page, for the length of a block."""

import secrets
import socket
import subprocess
import threading
from contextlib import contextmanager

import uvicorn

from planproof.runner.run import Run
from planproof.web.app import application
from planproof.web.server import LOOPBACK, Guard
from support.shop import PLANPROOF


@contextmanager
def serving(shop):
    """Yields the address that `planproof serve` prints."""
    options = {"cwd": shop.repo, "env": shop.env, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([PLANPROOF, "serve"], **options) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


@contextmanager
def serving_here(shop, port=0):
    """The same from a thread, which saves starting a process."""
    token = secrets.token_urlsafe()
    with Run.find(cwd=shop.repo) as run, socket.create_server((LOOPBACK, port)) as listener:
        app = Guard(application(run), token)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}"
        finally:
            server.should_exit = True
            thread.join()
