"""Helpers for text: masking secrets, and making it safe and short enough to show."""
