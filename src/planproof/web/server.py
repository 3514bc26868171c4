"""Serves one run's page on the loopback interface."""

import os
import secrets
import socket
from typing import Self

import uvicorn

from planproof.model.errors import PlanproofError
from planproof.runner.run import Run
from planproof.web.app import application
from planproof.web.guard import Guard

LOOPBACK = "127.0.0.1"


class Server:
    """The page's server. It listens as soon as it is made, so its address works when it is shown."""

    def __init__(self, run: Run, port: int) -> None:
        token = secrets.token_urlsafe(24)
        self._app = Guard(application(run), token)
        try:
            self._socket = socket.create_server((LOOPBACK, port))
        except OSError as error:
            raise PlanproofError(
                f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}.",
                "Name another with --port, or leave that out to get a free one.",
            ) from None
        self.url = f"http://{LOOPBACK}:{self._socket.getsockname()[1]}/?token={token}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def serve(self) -> None:
        """Serve until a signal arrives. Requests are not logged, since the first one holds the token."""
        config = uvicorn.Config(
            self._app,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        uvicorn.Server(config).run([self._socket])
