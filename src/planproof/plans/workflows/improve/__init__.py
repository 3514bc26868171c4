"""improve: one self-contained plan, carried out on its own branch and reviewed."""
