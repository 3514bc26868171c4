"""Carries out an implementation plan with a coding agent, and proves each task before it lands.

The names in `__all__` are the public API. Everything else is internal, and may change in any release.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from planproof.api import (
        GateResult,
        Options,
        Plan,
        PlanproofError,
        RunResult,
        Task,
        TaskResult,
        load_plan,
        run,
        status,
    )

__version__ = "0.1.0"
__all__ = [
    "GateResult",
    "Options",
    "Plan",
    "PlanproofError",
    "RunResult",
    "Task",
    "TaskResult",
    "load_plan",
    "run",
    "status",
]


def __getattr__(name: str) -> object:
    """Loaded on first use, so that `planproof --version` does not pay for the engine."""
    if name not in __all__:
        raise AttributeError(f"module 'planproof' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module("planproof.api"), name)
