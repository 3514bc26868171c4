"""tasks.json: one small task a run, test first."""
