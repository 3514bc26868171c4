"""The user's config, and what is detected where it is silent."""
