"""Folds events into a run's state and names the steps that are due. Pure. Start at `lifecycle.py`."""
