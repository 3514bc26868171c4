"""The steps that make a commit and land it."""
