"""The commands that need no run: verify, doctor, clean, init and demo."""
