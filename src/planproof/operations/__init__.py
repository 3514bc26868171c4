"""What the commands do besides driving a run: find plans, verify, diagnose, clean, initialise, notify."""
