"""The base of every model type."""

from msgspec import Struct


class Value(Struct, frozen=True, omit_defaults=True):
    """Immutable and serialisable.

    The journal stores these, so a released field keeps its name and default, and a new one has a default.
    """
