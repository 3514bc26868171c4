"""Makes text safe and short enough to show. Defined in the model, since the fold uses it too."""

from planproof.model.display import counted, one_line, printable, trimmed

__all__ = ["counted", "one_line", "printable", "trimmed"]
