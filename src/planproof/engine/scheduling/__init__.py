"""Which steps are due in a run's state."""
