"""What a caller asks of one run. Each option overrides the plan and the config."""

from typing import Literal

from msgspec.structs import asdict

from planproof.model.policy import Batch, Checkpoints, Landing, ReviewMode
from planproof.model.value import Value

IfChanged = Literal["keep", "redo"]
"""What becomes of a finished task when it is unclear whether the plan still asks for the same thing."""


class Options(Value, frozen=True, kw_only=True):
    """The flags of `planproof run`, by the same names."""

    agent: str | None = None
    agent_cmd: str | None = None
    model: str | None = None
    reviewer: str | None = None
    review: ReviewMode | None = None
    checkpoints: Checkpoints | None = None
    land: Landing | None = None
    attempts: int | None = None
    jobs: int | None = None
    batch: Batch | None = None
    only: tuple[str, ...] = ()
    start: str | None = None
    """`--from`."""
    all: bool = False
    one: bool = False
    selfcheck: bool = False
    timing: bool = False
    examine: bool = False
    ahead: bool = False
    dry_run: bool = False
    accept_baseline: bool = False
    memory_dir: str | None = None
    cluster: str | None = None
    remote: str | None = None
    allow_plaintext: bool = False
    if_changed: IfChanged | None = None
    wait: bool = False

    def as_flags(self) -> tuple[str, ...]:
        words: list[str] = []
        for name, value in asdict(self).items():
            flag = "--from" if name == "start" else f"--{name.replace('_', '-')}"
            for each in value if isinstance(value, tuple) else [value] if value else []:
                words += [flag] if each is True else [flag, str(each)]
        return tuple(words)
