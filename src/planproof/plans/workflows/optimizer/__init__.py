"""pytest-optimizer: speed-ups that land as separate commits."""
