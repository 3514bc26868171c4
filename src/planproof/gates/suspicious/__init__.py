"""The `suspicious` gate: one module for each kind of suspicious code, with `signs(code, change)`."""
