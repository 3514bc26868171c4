"""The specs and designs beside a plan, as context for its tasks."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from planproof.model.errors import PlanproofError
from planproof.model.plan import Remark
from planproof.plans.limits import MAX_CONTEXT
from planproof.plans.text.source import read_text, shown


class Documents(NamedTuple):
    paths: tuple[str, ...]
    text: str
    warnings: tuple[Remark, ...]


def read_documents(root: Path, candidates: Iterable[Path]) -> Documents:
    """The text of those candidates that exist, cut to MAX_CONTEXT characters in all.

    Each gets an equal share, and what a short one does not use goes to the longer ones.
    """
    texts: dict[str, str] = {}
    warnings = []
    for path in candidates:
        name = shown(root, path)
        try:
            # A link must not bring a file from elsewhere on this machine into a prompt.
            if path.is_file() and path.resolve().is_relative_to(_allowed_folder(root, path)):
                texts[name] = read_text(path, name).strip()
        except (PlanproofError, OSError):
            warnings.append(Remark("This file cannot be read, so no task is given it.", path=name))
    left = MAX_CONTEXT
    for count, name in enumerate(sorted(texts, key=lambda name: len(texts[name]))):
        share = left // (len(texts) - count)
        left -= min(share, len(texts[name]))
        if len(texts[name]) > share:
            texts[name] = f"{texts[name][:share]}\n[… the rest is in {name} …]"
    text = "\n\n".join(f"From {name}:\n\n{text}" for name, text in texts.items() if text)
    return Documents(tuple(texts), text, tuple(warnings))


def _allowed_folder(root: Path, path: Path) -> Path:
    return (root if path.is_relative_to(root) else path.parent).resolve()
