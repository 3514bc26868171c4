"""Runs a command beside the scripted servers, in a new network namespace that has nothing but loopback.

Usage: unshare --net python offline.py FOLDER COMMAND...
"""

import fcntl
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

from forge_server import ForgeServer
from model_server import ModelServer

GET_INTERFACE_FLAGS, SET_INTERFACE_FLAGS, UP = 0x8913, 0x8914, 1


def main(folder, *command):
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    with socket.socket() as handle:
        request = struct.pack("16sH22x", b"lo", 0)
        flags = struct.unpack("16sH22x", fcntl.ioctl(handle, GET_INTERFACE_FLAGS, request))[1]
        if routes or flags & UP:
            sys.exit("This is not a new network namespace, so no agent was started.")
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", flags | UP))
    for script, server in (("script.json", ModelServer), ("forge.json", ForgeServer)):
        if Path(folder, script).exists():
            threading.Thread(target=server(Path(folder)).serve_forever, daemon=True).start()
    sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main(*sys.argv[1:])
