"""Stores an agent's reply as soon as the call ends, so that a kill does not make us pay for it twice."""

from collections.abc import Collection
from pathlib import Path
from typing import TypeVar

import msgspec

from planproof.model.value import Value

V = TypeVar("V", bound=Value)


class Receipts:
    """Holds one value for each step and type, until the journal has the step's outcome."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def put(self, step: str, value: Value) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f"{step}.draft"
        draft.write_bytes(msgspec.json.encode(value))
        draft.replace(self.folder / f"{step}.{type(value).__name__}")

    def get(self, step: str, kind: type[V]) -> V | None:
        try:
            return msgspec.json.decode((self.folder / f"{step}.{kind.__name__}").read_bytes(), type=kind)
        except (OSError, msgspec.DecodeError):
            return None

    def keep_only(self, steps: Collection[str]) -> None:
        for receipt in self.folder.glob("*"):
            if receipt.stem not in steps:
                receipt.unlink(missing_ok=True)
