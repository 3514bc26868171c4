"""The ledgers and logs that some formats keep beside a plan."""

from pathlib import Path

from planproof.model.errors import PlanproofError
from planproof.plans.text.source import read_bytes, read_text
from planproof.text.encoding import appended
from planproof.text.secrets import mask
from planproof.workspace.files import write_atomically


def text_of(root: Path, name: str) -> str:
    """A status file's text, or nothing if it does not exist."""
    return read_text(root / name, name) if (root / name).exists() else ""


def add_lines(root: Path, name: str, lines: str, *, opening: str = "") -> None:
    """Append lines to a status file, with secrets masked. A new file begins with `opening`."""
    path = root / name
    if not Path(name).is_absolute() and not path.resolve().is_relative_to(root.resolve()):
        raise PlanproofError(f"{name} leads out of the repository, so it is not written.", "Remove the link.")
    old = read_bytes(path, name) if path.exists() else None
    if old is None or lines:
        write_atomically(path, appended(opening.encode() if old is None else old, mask(lines)))
