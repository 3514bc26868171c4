"""`planproof serve`, for the length of a block."""

import subprocess
from contextlib import contextmanager

from support.shop import PLANPROOF


@contextmanager
def serving(shop):
    """Yields the address that it prints."""
    options = {"cwd": shop.repo, "env": shop.env, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([PLANPROOF, "serve"], **options) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
