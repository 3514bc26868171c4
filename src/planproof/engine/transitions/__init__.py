"""How each event and each step's outcome changes a run's state."""
