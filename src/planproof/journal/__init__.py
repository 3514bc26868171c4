"""What a run stores: its events, logs and cached evidence."""
