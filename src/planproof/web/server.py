"""Serves one run's page on the loopback interface."""

import os
import secrets
import socket
from collections.abc import Callable

import uvicorn

from planproof.model.errors import PlanproofError
from planproof.runner.run import Run
from planproof.web.app import application
from planproof.web.guard import Guard

LOOPBACK = "127.0.0.1"


def serve(run: Run, port: int, announce: Callable[[str], None]) -> None:
    """Serve until a signal arrives. The address already works when it is announced."""
    token = secrets.token_urlsafe(24)
    config = uvicorn.Config(
        Guard(application(run), token),
        log_level="error",
        access_log=False,  # the first request holds the token
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=2,
    )
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise PlanproofError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.",
            "Name another with --port, or leave that out to get a free one.",
        ) from None
    with listener:
        announce(f"http://{LOOPBACK}:{listener.getsockname()[1]}/?token={token}")
        uvicorn.Server(config).run([listener])
