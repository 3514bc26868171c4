"""What Planproof knows about one programming language. Each language's `__init__.py` fills this in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from planproof.syntax.language import Language as Syntax


def lazy(module: str, attribute: str) -> Callable[[], Any]:
    """Return a function that imports an attribute of a module in this package, to keep start-up fast."""
    return lambda: getattr(import_module(f"planproof.languages.{module}"), attribute)


@dataclass(frozen=True)
class Language:
    """A language may leave out any part but its name."""

    name: str
    suffixes: tuple[str, ...] = ()
    """The suffixes of its source files."""
    syntax: Mapping[str, Callable[[], "type[Syntax]"]] = field(default_factory=dict)
    """The class that reads the files with each suffix."""
