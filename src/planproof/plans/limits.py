"""How large a plan may be. Each is far above real use, and docs/formats.md states them."""

MAX_BYTES = 10_000_000
MAX_LINES = 250_000
MAX_TASKS = 20_000
MAX_NESTING = 40
"""JSON objects and arrays within each other."""
MAX_CONTEXT = 60_000
"""Characters of the documents beside a plan that go into every brief."""
