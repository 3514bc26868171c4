"""Exceptions mean that we could not proceed. A failed check is a value instead."""


class PlanproofError(Exception):
    """Planproof refuses or is unable to work. Names the cause and, in `mend`, what to do about it."""

    def __init__(self, cause: str, mend: str = "") -> None:
        super().__init__(cause, mend)
        self.cause = cause
        self.mend = mend

    def __str__(self) -> str:
        return f"{self.cause}\n{self.mend}" if self.mend else self.cause


class CancelledError(Exception):
    """The step that was running is no longer wanted, and its processes have been ended."""


class StepLostError(Exception):
    """Whoever was performing a step has gone away. It is performed again, at no cost in attempts."""


def install_extra(name: str) -> str:
    """Say how to install a missing extra. By path, as a registry's package of our name may not be ours."""
    return f"In Planproof's own clone, install it again with that extra: `uv tool install '.[{name}]'`."


def located(path: str, line: int | None, text: str) -> str:
    """Prefix a message with its place, as compilers do."""
    return f"{path}:{line}: {text}" if line else f"{path}: {text}"
