"""Marks a child process so that its descendants can be recognised, wherever they go.

There are two marks. One is a variable, which `env -i` drops. On Linux the other is a number in the soft limit
on file locks: the kernel has long ignored that limit, but still hands it down through every fork and exec.
"""

import os
import resource
import secrets
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import psutil

_RLIMIT_LOCKS = 10
_COMMAND_BITS = 29


@dataclass(frozen=True)
class Mark:
    owner: str
    command: int | None = None
    """Tells one command from the owner's others. None stands for any of them."""

    @classmethod
    def for_new_command(cls, owner: str) -> "Mark":
        return cls(owner, secrets.randbits(_COMMAND_BITS))

    @property
    def environment(self) -> dict[str, str]:
        return {f"PLANPROOF_OWNER_{self.owner}": str(self.command)}

    @property
    def _owner_number(self) -> int:
        return 1 << 32 | zlib.crc32(self.owner.encode())  # far above any limit that a person would set

    def limit_setter(self) -> Callable[[], None] | None:
        """Return what marks the child between fork and exec, or None where the limit cannot serve."""
        if sys.platform != "linux" or resource.getrlimit(_RLIMIT_LOCKS)[1] != resource.RLIM_INFINITY:
            return None
        number = self._owner_number << _COMMAND_BITS | (self.command or 0)
        # One call into C, which takes no lock that another thread could have held at the fork.
        return partial(resource.setrlimit, _RLIMIT_LOCKS, (number, resource.RLIM_INFINITY))

    def is_on(self, pid: int) -> bool:
        if sys.platform == "linux":
            owner, command = divmod(resource.prlimit(pid, _RLIMIT_LOCKS)[0], 1 << _COMMAND_BITS)
            if owner == self._owner_number and self.command in (None, command):
                return True
        value = "" if self.command is None else f"{self.command}\0"
        return has_variable(pid, f"PLANPROOF_OWNER_{self.owner}={value}")


def has_variable(pid: int, assignment: str) -> bool:
    """Whether the process's environment holds this text. Each variable there ends in a NUL."""
    if psutil.LINUX:  # several times faster than psutil's parsed form, and this runs after every command
        with open(f"/proc/{pid}/environ", "rb") as environ:  # noqa: PTH123
            return os.fsencode(assignment) in environ.read()
    return assignment in "".join(f"{name}={value}\0" for name, value in psutil.Process(pid).environ().items())
